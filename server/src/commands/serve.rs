//! `sightline serve` and `sightline demo`.

use super::print_line;
use crate::cli::ServeOptions;
use crate::client::Client;
use crate::data_folder::{Address, DataFolder, setting};
use crate::{demo, http};
use anyhow::{Context, Result, bail};
use sightline_sessions::Sessions;
use sightline_store::{Cluster, Store};
use std::net::TcpListener;
use std::time::Duration;
use tokio::signal::unix::{SignalKind, signal};

pub fn run(options: &ServeOptions, plays_demo: bool) -> Result<()> {
    let folder = DataFolder::locate()?;
    // Other commands take the lock for an instant to see whether it is free, and a server may be starting or stopping.
    for _ in 0..1200 {
        if let Some(_lock) = folder.try_lock()? {
            return serve(options, &folder, plays_demo);
        } else if let Some(client) = Client::running(&folder)? {
            eprintln!("A server is already running for {}; `sightline stop` stops it.", folder.path().display());
            return greet(options, &folder, &client, plays_demo);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("another server holds {} and does not answer", folder.path().display())
}

fn serve(options: &ServeOptions, folder: &DataFolder, plays_demo: bool) -> Result<()> {
    folder.withdraw();
    let filter = setting("SIGHTLINE_LOG").unwrap_or_else(|| "warn".into());
    tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false).with_writer(std::io::stderr).init();
    let (listener, runtime) = (listen(options)?, tokio::runtime::Runtime::new()?);
    // From here on a signal waits for us, so that it never leaves Postgres running.
    let stop = runtime.block_on(async { stop_signal() })?;
    let url = setting("SIGHTLINE_DATABASE_URL");
    let cluster = url.is_none().then(|| Cluster::start(folder.path())).transpose()?;
    let result = runtime.block_on(async {
        let store = match &cluster {
            Some(cluster) => cluster.connect().await?,
            None => {
                let advice =
                    "check that the database in SIGHTLINE_DATABASE_URL is running, or unset it to use a private one";
                Store::connect(&url.unwrap_or_default()).await.map_err(|error| anyhow::anyhow!("{error}; {advice}"))?
            }
        };
        tokio::select! {
            result = answer(options, folder, listener, store.clone(), plays_demo) => result?,
            () = stop => {}
        }
        // Whatever was acknowledged is committed; what is under way gets a moment to finish.
        tokio::time::timeout(Duration::from_secs(2), store.close()).await.ok();
        Ok(())
    });
    folder.withdraw();
    runtime.shutdown_background();
    cluster.inspect(|cluster| _ = cluster.stop());
    result
}

fn listen(options: &ServeOptions) -> Result<TcpListener> {
    let ServeOptions { host, port, .. } = options;
    let bind = |port: u16| TcpListener::bind((host.trim_matches(['[', ']']), port));
    let listener = match bind(*port) {
        Err(_) if options.detached => bind(0)?,
        Err(error) if error.kind() == std::io::ErrorKind::AddrInUse => {
            bail!("port {port} on {host} is in use; stop the program that has it, or choose another with --port")
        }
        other => other.with_context(|| format!("cannot listen on {host}:{port}; check --host and --port"))?,
    };
    listener.set_nonblocking(true)?;
    Ok(listener)
}

fn stop_signal() -> Result<impl Future<Output = ()> + use<>> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
    })
}

async fn answer(
    options: &ServeOptions,
    folder: &DataFolder,
    listener: TcpListener,
    store: Store,
    plays_demo: bool,
) -> Result<()> {
    let mut address = listener.local_addr()?;
    let tokens: Vec<String> = setting("SIGHTLINE_TOKEN").into_iter().chain([folder.token()?]).collect();
    let access = http::Access::new(tokens.clone(), &options.host, address);
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            std::net::Ipv4Addr::LOCALHOST.into()
        } else {
            std::net::Ipv6Addr::LOCALHOST.into()
        });
    }
    let sessions = Sessions::new(store);
    tokio::spawn(sessions.clone().keep_analysing());
    let client = Client::new(&format!("http://{address}"), tokens[0].clone());
    folder.publish(&Address { url: client.url.clone(), pid: std::process::id() })?;
    let (options, folder) = (options.clone(), DataFolder::locate()?);
    std::thread::spawn(move || {
        greet(&options, &folder, &client, plays_demo).inspect_err(|error| eprintln!("sightline: {error:#}"))
    });
    Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, http::router(sessions, access)).await?)
}

/// Prints and opens the link, and plays the demo if that was asked for.
fn greet(options: &ServeOptions, folder: &DataFolder, client: &Client, plays_demo: bool) -> Result<()> {
    if options.detached {
        return print_line(format_args!("Sightline is at {}", client.url));
    }
    let demo = plays_demo.then(|| demo::Demo::begin(folder, client)).transpose()?;
    let link = client.link(&demo.as_ref().map_or("/".into(), |demo| format!("/sessions/{}", demo.session)));
    print_line(format_args!("Sightline is at {link}"))?;
    if !options.no_open && open::that_detached(&link).is_err() {
        eprintln!("No browser could be opened; follow the link yourself.");
    }
    demo.map_or(Ok(()), |demo| demo.play(client))
}
