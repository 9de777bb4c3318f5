//! `sightline serve` and `sightline demo`.

use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sightline_collect::{Address, Client, DataFolder, setting};
use sightline_query::Reader;
use sightline_store::{Cluster, Store};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{print_line, progress};
use crate::cli::ServeOptions;
use crate::{config, demo, http, oidc, postgres, service};

/// How long the requests that are under way get to finish.
const GRACE: Duration = Duration::from_secs(10);
/// The web layers are compiled with little optimisation, and their frames outgrow the usual 2 MiB.
const STACK_BYTES: usize = 16 << 20;

pub fn run(options: &ServeOptions, plays_demo: bool) -> Result<()> {
    sightline_sessions::prices()?;
    let folder = DataFolder::locate()?;
    // Other commands take the lock for an instant to see whether it is free, and a server may be starting or stopping.
    for _ in 0..1200 {
        if let Some(_lock) = folder.try_lock()? {
            return serve(options, &folder, plays_demo);
        } else if let Some(client) = Client::running(&folder)? {
            if (options.team || options.discover) && !options.detached {
                bail!("a server is already running for {}; `sightline stop` stops it", folder.path().display());
            }
            eprintln!("A server is already running for {}; `sightline stop` stops it.", folder.path().display());
            return greet(options, &folder, &client, plays_demo);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("another server holds {} and does not answer", folder.path().display())
}

fn serve(options: &ServeOptions, folder: &DataFolder, plays_demo: bool) -> Result<()> {
    folder.withdraw();
    service::log::start();
    sightline_allocator::do_without_huge_pages();
    let listener = listen(options)?;
    let provider = oidc::Provider::read(setting)?;
    ensure!(
        provider.is_none() || options.team,
        "sign-in through SIGHTLINE_OIDC_ISSUER is for a server started with --team"
    );
    let url = database_url();
    if url.is_none() {
        postgres::provide(folder, options.install_postgres)?;
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
    // From here on a signal waits for us, so that it never leaves Postgres running.
    let stopping = runtime.block_on(async { on_stop_signal() })?;
    let cluster = url.is_none().then(|| start_cluster(folder)).transpose()?;
    let result = runtime.block_on(async {
        let store = match &cluster {
            Some(cluster) => Store::in_cluster(cluster).await?,
            None => Store::connect(&url.unwrap_or_default()).await.map_err(|error| match error {
                sightline_store::Error::Unreachable { .. } => anyhow::anyhow!(
                    "{error}; check that the database in SIGHTLINE_DATABASE_URL is running, or unset it to use a private one"
                ),
                other => other.into(),
            })?,
        };
        let supervisor = cluster.clone().map(|it| tokio::spawn(service::keep_running(it, folder.path().into())));
        let answered = tokio::select! {
            result = answer(options, folder, listener, store.clone(), provider, plays_demo, stopping.clone()) => result,
            () = async { stopping.cancelled().await; tokio::time::sleep(GRACE).await } => Ok(()),
        };
        supervisor.inspect(|task| task.abort());
        tokio::time::timeout(Duration::from_millis(500), store.close()).await.ok();
        answered
    });
    folder.withdraw();
    runtime.shutdown_background();
    cluster.inspect(|cluster| _ = cluster.stop());
    result
}

/// With none, the server runs a Postgres of its own.
fn database_url() -> Option<String> {
    setting("SIGHTLINE_DATABASE_URL")
}

fn start_cluster(folder: &DataFolder) -> Result<Arc<Cluster>> {
    let _progress = progress::spinner("Starting Postgres");
    // Where the disk is full, that says more than Postgres's log.
    Cluster::start(folder.path()).map(Arc::new).or_else(|error| folder.check_room().and(Err(error.into())))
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

fn on_stop_signal() -> Result<CancellationToken> {
    let stopping = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let mut signals = signal(kind)?;
        let stopping = stopping.clone();
        tokio::spawn(async move { signals.recv().await.inspect(|()| stopping.cancel()) });
    }
    Ok(stopping)
}

async fn answer(
    options: &ServeOptions,
    folder: &DataFolder,
    listener: TcpListener,
    store: Store,
    provider: Option<oidc::Provider>,
    plays_demo: bool,
    stopping: CancellationToken,
) -> Result<()> {
    let mut address = listener.local_addr()?;
    let tokens: Vec<String> = setting("SIGHTLINE_TOKEN").into_iter().chain([folder.token()?]).collect();
    let access = http::Access::new(tokens.clone(), &options.host, address);
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let reader = Reader::new(store.clone(), options.team);
    let client = Client::new(&format!("http://{address}"), tokens[0].clone());
    let server = Arc::new(http::Server {
        reader: reader.clone(),
        store: store.clone(),
        access,
        provider,
        private_data: database_url().is_none().then(|| folder.clone()),
        public_address: config::public_address(&client),
        limits: http::Limits::new(config::number("SIGHTLINE_RATE_LIMIT")?.unwrap_or(if options.team {
            200
        } else {
            0
        })),
        meters: Default::default(),
        discovery: service::Discovery::new(client.clone(), folder.clone()),
        stopping: stopping.clone(),
    });
    tokio::spawn(stopping.clone().run_until_cancelled_owned(reader.sessions.analyst.clone().keep_analysing()));
    tokio::spawn(service::keep_tidy(reader.clone()));
    let has_forge = setting("SIGHTLINE_GITHUB_SECRET").or(setting("SIGHTLINE_GITLAB_SECRET")).is_some();
    if has_forge {
        sightline_review::Settings::read(setting)?;
    }
    // A team's server has no clones of its own, and leaves webhooks to a server that has the forge's settings.
    if has_forge || !reader.access().is_team {
        let address = server.public_address.clone();
        let clones = folder.path().join("clones");
        tokio::spawn(service::reviews::keep_reviewing(reader.clone(), store.clone(), clones, address));
    }
    if let Some(days) = config::number("SIGHTLINE_RETENTION_DAYS")?.filter(|&days| days > 0) {
        tokio::spawn(service::keep_retention(reader.clone(), store.clone(), days));
    }
    let by_name = format!("http://localhost:{}", address.port());
    service::collect(&reader, &client, folder.own_spool(&[&client.url, &by_name, &server.public_address]))?;
    folder.publish(&Address { url: client.url.clone(), pid: std::process::id() })?;
    let options = options.clone();
    let folder = folder.clone();
    let own = server.clone();
    std::thread::spawn(move || {
        let discovers = options.discover || own.discovery.is_remembered();
        let outcomes = [discovers.then(|| own.discovery.start()), Some(greet(&options, &folder, &client, plays_demo))];
        outcomes.into_iter().flatten().filter_map(Result::err).for_each(|error| eprintln!("sightline: {error:#}"));
    });
    let listener =
        axum::serve::ListenerExt::tap_io(tokio::net::TcpListener::from_std(listener)?, |it| _ = it.set_nodelay(true));
    Ok(axum::serve(listener, http::router(server)).with_graceful_shutdown(stopping.cancelled_owned()).await?)
}

/// Prints and opens the link, and plays the demo if that was asked for.
fn greet(options: &ServeOptions, folder: &DataFolder, client: &Client, plays_demo: bool) -> Result<()> {
    // These go to a log, where a token has no place.
    if options.detached || options.team && !plays_demo {
        return print_line(format_args!(
            "Sightline is at {} (`sightline status` prints a link that signs in)",
            client.url
        ));
    }
    let demo = plays_demo.then(|| demo::Demo::begin(folder, client)).transpose()?;
    let link = client.link(&demo.as_ref().map_or("/".into(), |demo| format!("/sessions/{}", demo.session)));
    print_line(format_args!("Sightline is at {link}"))?;
    if !options.no_open && open::that_detached(&link).is_err() {
        eprintln!("No browser could be opened; follow the link yourself.");
    }
    demo.map_or(Ok(()), |demo| demo.play(client))
}
