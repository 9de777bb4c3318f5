//! Getting Postgres for a machine that has none.

#[cfg(feature = "conda")]
mod conda;

use anyhow::Result;
use sightline_collect::DataFolder;
use sightline_store::{Cluster, ClusterError};

/// The version for a new cluster.
const USUAL_VERSION: &str = "18";

/// The major version whose programs are missing, if that is the fault.
fn missing_version(error: &ClusterError) -> Option<&str> {
    match error {
        ClusterError::NotInstalled => Some(USUAL_VERSION),
        ClusterError::OtherVersion { version, .. } => Some(version),
        ClusterError::Program { .. } | ClusterError::Io(..) => None,
    }
}

pub fn with_advice(error: ClusterError) -> anyhow::Error {
    match missing_version(&error).filter(|_| cfg!(feature = "conda")) {
        Some(version) => anyhow::anyhow!(
            "{error}. Or run `sightline --install-postgres`, which puts Postgres {version} in the data folder, with no root"
        ),
        None => error.into(),
    }
}

/// Sees that the private cluster has its programs. Without `is_agreed`, a person at the terminal is asked first.
#[cfg(feature = "conda")]
pub fn provide(folder: &DataFolder, is_agreed: bool) -> Result<()> {
    use anyhow::Context;

    let Err(error) = Cluster::check(folder.path()) else { return Ok(()) };
    let Some(version) = missing_version(&error) else { return Err(error.into()) };
    let target = Cluster::own_programs(folder.path()).join(format!("postgresql-{version}"));
    let question =
        format!("Sightline needs Postgres {version}. Download conda-forge's build into {}?", target.display());
    if !is_agreed && !crate::commands::confirm(&question)? {
        return Err(with_advice(error));
    }
    conda::install(version, &target, folder.path()).with_context(|| {
        let command = sightline_store::postgres_install_command();
        format!("Postgres was not installed, and nothing is left of the attempt. Try again, or install it yourself ({command})")
    })
}

/// This build installs nothing, and says what is missing.
#[cfg(not(feature = "conda"))]
pub fn provide(folder: &DataFolder, _is_agreed: bool) -> Result<()> {
    Cluster::check(folder.path()).map(drop).map_err(with_advice)
}
