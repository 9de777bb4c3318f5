//! `cargo xtask dist`: an archive with the binary, and the SDK's wheel.

use std::env::consts::{ARCH, OS};

use anyhow::Result;

use crate::process::{command, root, run, target_folder};
use crate::{python, setup};

pub fn build() -> Result<()> {
    let binary = setup::build("packaged")?;
    let dist = target_folder().join("dist");
    let name = format!("sightline-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let folder = dist.join(&name);
    std::fs::create_dir_all(&folder)?;
    for file in [binary, root().join("README.md"), root().join("LICENSE")] {
        std::fs::copy(&file, folder.join(file.file_name().unwrap_or_default()))?;
    }
    run(command(&format!("tar -czf {name}.tar.gz {name}")).current_dir(&dist))?;
    std::fs::remove_dir_all(folder)?;
    let mut uv = std::process::Command::new(python::installer()?);
    run(uv.args(["build", "--quiet", "--wheel", "--out-dir"]).arg(&dist).arg(root().join("sdk/python")))?;
    println!("{}", dist.display());
    Ok(())
}
