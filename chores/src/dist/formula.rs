//! `cargo xtask formula URL`: the Homebrew formula for the archives of a release.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::{SUMMARY, VERSION, archive_name, folder};

const SYSTEMS: [&str; 2] = ["macos", "linux"];
/// As Rust and as Homebrew name them.
const ARCHITECTURES: [(&str, &str); 2] = [("aarch64", "arm"), ("x86_64", "intel")];

/// `project` is the address of the project on GitHub. The archives of all four platforms have to be in `target/dist`.
pub fn write(project: &str) -> Result<()> {
    Ok(fs::write(folder().join("sightline.rb"), text(&folder(), project.trim_end_matches('/'))?)?)
}

fn text(dist: &Path, project: &str) -> Result<String> {
    let mut downloads = String::new();
    for system in SYSTEMS {
        downloads += &format!("  on_{system} do\n");
        for (architecture, in_homebrew) in ARCHITECTURES {
            let name = format!("{}.tar.gz", archive_name(architecture, system));
            let archive = fs::read(dist.join(&name)).with_context(|| format!("{name} is not in {}", dist.display()))?;
            let url = format!("{project}/releases/download/v{VERSION}/{name}");
            let hash = hex::encode(Sha256::digest(archive));
            downloads += &format!("    on_{in_homebrew} do\n      url \"{url}\"\n      sha256 \"{hash}\"\n    end\n");
        }
        downloads += "  end\n\n";
    }
    Ok(format!(
        r##"class Sightline < Formula
  desc "{SUMMARY}"
  homepage "{project}"
  version "{VERSION}"
  license "MIT"

  depends_on "postgresql@18"

{downloads}  def install
    bin.install "sightline"
    generate_completions_from_executable(bin/"sightline", "completions")
  end

  test do
    assert_match version.to_s, shell_output("#{{bin}}/sightline --version")
  end
end
"##
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_needs_each_archive_and_has_its_hash() {
        let dist = tempfile::tempdir().unwrap();
        for (architecture, _) in ARCHITECTURES {
            assert!(text(dist.path(), "https://example.com").unwrap_err().to_string().contains(architecture));
            for system in SYSTEMS {
                fs::write(dist.path().join(archive_name(architecture, system) + ".tar.gz"), "abc").unwrap();
            }
        }
        let formula = text(dist.path(), "https://example.com").unwrap();
        assert_eq!(formula.matches("sha256 \"ba7816bf8f01cfea").count(), 4);
    }
}
