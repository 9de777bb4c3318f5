//! The Debian package.

use std::env::consts::ARCH;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{OLDEST_GLIBC, SUMMARY, VERSION, copy};
use xtask::process::{command, output, root, run};

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "bash-completion/completions/sightline"),
    ("fish", "fish/vendor_completions.d/sightline.fish"),
    ("zsh", "zsh/vendor-completions/_sightline"),
];

pub fn build(binary: &Path, dist: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let staging = scratch.path().join("package");
    let write = |path: &str, text: String| {
        let file = staging.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&staging)).and_then(|()| fs::write(file, text))
    };
    copy(binary, &staging.join("usr/bin/sightline"))?;
    copy(&root().join("LICENSE"), &staging.join("usr/share/doc/sightline/copyright"))?;
    for (shell, path) in COMPLETIONS {
        write(&format!("usr/share/{path}"), output(std::process::Command::new(binary).args(["completions", shell]))?)?;
    }
    let architecture = ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    let kibibytes = binary.metadata()?.len() >> 10;
    let control = format!(
        "Package: sightline\nVersion: {VERSION}\nArchitecture: {architecture}\nMaintainer: The Sightline project\n\
         Installed-Size: {kibibytes}\nDepends: git, postgresql (>= 13), libc6 (>= {OLDEST_GLIBC})\nSection: devel\n\
         Priority: optional\nDescription: {SUMMARY}\n"
    );
    write("DEBIAN/control", control)?;
    // Whatever the builder's umask is, others must be able to read it.
    run(command("chmod -R u=rwX,go=rX").arg(&staging))?;
    // An older dpkg cannot read zstd, which Ubuntu's would choose.
    run(command("dpkg-deb --root-owner-group -Zxz -z1 --build").arg(&staging).arg(dist))
}
