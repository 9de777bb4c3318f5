//! How the other commands reach the server, starting one if need be.

use crate::data_folder::{DataFolder, setting};
use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use sightline_model::{ApiError, url_encode};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use ureq::http::Response;

#[derive(Clone)]
pub struct Client {
    pub url: String,
    token: String,
    agent: ureq::Agent,
}

const START_TIMEOUT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

impl Client {
    pub fn new(url: &str, token: String) -> Self {
        let mut config =
            ureq::Agent::config_builder().http_status_as_error(false).timeout_connect(Some(Duration::from_secs(5)));
        if ["//127.", "//localhost", "//[::1]"].iter().any(|host| url.contains(host)) {
            config = config.proxy(None);
        }
        Self { url: url.trim_end_matches('/').into(), token, agent: config.build().into() }
    }

    /// The server that `SIGHTLINE_URL` names, if it is set.
    pub fn configured(folder: &DataFolder) -> Option<Self> {
        let token = setting("SIGHTLINE_TOKEN").or_else(|| folder.stored_token());
        Some(Self::new(&setting("SIGHTLINE_URL")?, token.unwrap_or_default()))
    }

    /// The server that owns the data folder, once it is ready.
    pub fn running(folder: &DataFolder) -> Result<Option<Self>> {
        // After a crash the address is still there, and the port may be someone else's.
        let Some(address) = folder.address() else { return Ok(None) };
        let is_alive = folder.try_lock()?.is_none() && folder.address().is_some_and(|now| now.pid == address.pid);
        Ok(folder.stored_token().filter(|_| is_alive).map(|token| Self::new(&address.url, token)))
    }

    pub fn connect() -> Result<Self> {
        let folder = DataFolder::locate()?;
        if let Some(client) = Self::configured(&folder) {
            return Ok(client);
        }
        let (deadline, mut started) = (Instant::now() + START_TIMEOUT, None::<Child>);
        let log = folder.path().join("server.log");
        while Instant::now() < deadline {
            if let Some(client) = Self::running(&folder)? {
                return Ok(client);
            }
            // Of servers started together, one gets the lock and the others leave quietly.
            match started.as_mut().map(Child::try_wait).transpose()? {
                Some(None) => {}
                Some(Some(status)) if !status.success() => {
                    let log = std::fs::read_to_string(&log).unwrap_or_default();
                    bail!("the server did not start: {}", log.rsplit("sightline: ").next().unwrap_or_default().trim());
                }
                _ if folder.try_lock()?.is_some() => started = Some(start_detached(&folder)?),
                _ => {}
            }
            std::thread::sleep(POLL);
        }
        bail!("the server did not start in time; see {}", log.display())
    }

    /// A link that signs the browser in.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}?token={}", self.url, url_encode(&self.token))
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(
            self.agent
                .get(format!("{}{path}", self.url))
                .header("Authorization", format!("Bearer {}", self.token))
                .call(),
        )
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: impl ureq::AsSendBody) -> Result<T> {
        self.read(
            self.agent
                .post(format!("{}{path}", self.url))
                .header("Authorization", format!("Bearer {}", self.token))
                .send(body),
        )
    }

    fn read<T: DeserializeOwned>(&self, response: Result<Response<ureq::Body>, ureq::Error>) -> Result<T> {
        let response = response
            .with_context(|| format!("cannot reach the server at {}; start it, or correct SIGHTLINE_URL", self.url))?;
        let (status, body) = (response.status(), std::io::BufReader::new(response.into_body().into_reader()));
        if !status.is_success() {
            bail!(
                serde_json::from_reader(body)
                    .map_or_else(|_| format!("{} answered {status}", self.url), |it: ApiError| it.error)
            );
        }
        serde_json::from_reader(body).with_context(|| format!("{} does not answer like a Sightline server", self.url))
    }
}

fn start_detached(folder: &DataFolder) -> Result<Child> {
    eprintln!("Starting the server in the background; `sightline stop` stops it.");
    let log = folder.open("server.log")?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["serve", "--no-open", "--detached"])
        .env("SIGHTLINE_DATA_DIR", folder.path())
        .current_dir(folder.path());
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log)
        .process_group(0)
        .spawn()
        .context("cannot start the server")
}
