//! Installs conda-forge's Postgres. rattler checks each package against the hash in the channel's index.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rattler::install::{IndicatifReporter, Installer};
use rattler::package_cache::PackageCache;
use rattler_conda_types::{Channel, ChannelConfig, MatchSpec, ParseStrictness, RepoDataRecord, Subdir};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{VirtualPackageOverrides, VirtualPackages};
use sightline_collect::setting;
use sightline_model::text::count;

use crate::commands::progress;

const PATIENCE: Duration = Duration::from_secs(60);

/// `target` appears once it is whole. The work is done in a folder under `scratch`, which has to be on the same disk.
pub fn install(version: &str, target: &Path, scratch: &Path) -> Result<()> {
    let draft = scratch.join("programs.new");
    // An attempt that was killed has left one.
    remove(&draft)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(install_into(&draft, version, target));
    // Until it has gone, other packages are still being unpacked.
    drop(runtime);
    let outcome = outcome.and_then(|()| {
        std::fs::create_dir_all(target.parent().unwrap_or(scratch))?;
        Ok(std::fs::rename(draft.join("prefix"), target)?)
    });
    outcome.and(remove(&draft))
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        std::fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}

async fn install_into(draft: &Path, version: &str, target: &Path) -> Result<()> {
    let client = reqwest::Client::builder().connect_timeout(PATIENCE).read_timeout(PATIENCE).build()?;
    let packages = choose_packages(&client, version, &draft.join("index")).await?;
    let megabytes = packages.iter().filter_map(|it| it.package_record.size).sum::<u64>() / 1_000_000;
    eprintln!("Downloading Postgres {version}: {}, {megabytes} MB", count(packages.len(), "package"));
    Installer::new()
        .with_download_client(client)
        .with_package_cache(PackageCache::new(draft.join("packages")))
        .with_alternative_target_prefix(target)
        .with_execute_link_scripts(false)
        .with_reporter(IndicatifReporter::builder().clear_when_done(true).finish())
        .install(draft.join("prefix"), packages)
        .await?;
    Ok(())
}

async fn choose_packages(client: &reqwest::Client, version: &str, cache: &Path) -> Result<Vec<RepoDataRecord>> {
    let name = setting("SIGHTLINE_CONDA_CHANNEL").unwrap_or_else(|| "conda-forge".into());
    let _progress = progress::spinner("Reading the list of packages");
    let channel = Channel::from_str(&name, &ChannelConfig::default_with_root_dir(std::env::current_dir()?))?;
    let wanted = MatchSpec::from_str(&format!("postgresql {version}.*"), ParseStrictness::Strict)?;
    let gateway = Gateway::builder().with_client(client.clone()).with_cache_dir(cache).finish();
    let own_platform = Subdir::current().context("conda-forge has no packages for this kind of machine")?;
    let offered = gateway.query([channel], [own_platform, Subdir::NoArch], [wanted.clone()]).recursive(true).await?;
    let machine = VirtualPackages::detect(&VirtualPackageOverrides::default(), None)?;
    let task = SolverTask {
        specs: vec![wanted],
        virtual_packages: machine.into_generic_virtual_packages().collect(),
        ..SolverTask::from_iter(&offered.repodata)
    };
    Ok(resolvo::Solver.solve(task)?.records)
}
