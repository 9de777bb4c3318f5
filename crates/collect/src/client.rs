//! How commands and collectors reach the server, starting one if need be.

use crate::data_folder::{DataFolder, setting};
use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use sightline_model::{ApiError, url_encode};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Client {
    pub url: String,
    token: String,
    agent: ureq::Agent,
    patience: Option<Duration>,
}

/// The server answered, and said no.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: u16,
    message: String,
}

impl Refusal {
    /// One that the server would give, made before it has been sent anything.
    pub(crate) fn foreseen(message: String) -> Self {
        Self { status: 422, message }
    }

    /// Sending the same again would not help. A token may be put right, and a busy server will not stay so.
    pub fn is_final(error: &anyhow::Error) -> bool {
        error.downcast_ref::<Self>().is_some_and(|it| matches!(it.status, 400 | 413 | 422))
    }
}

const START_TIMEOUT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

impl Client {
    pub fn new(url: &str, token: String) -> Self {
        let mut config =
            ureq::Agent::config_builder().http_status_as_error(false).timeout_connect(Some(Duration::from_secs(5)));
        if is_loopback(url) {
            config = config.proxy(None);
        }
        Self { url: url.trim_end_matches('/').into(), token, agent: config.build().into(), patience: None }
    }

    /// Whether the server has to be sent the code, since it cannot or will not read it here.
    pub fn is_elsewhere(&self, about: &sightline_model::About) -> bool {
        about.team || !is_loopback(&self.url)
    }

    /// The same, giving up on a request after this long.
    pub fn impatient(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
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

    /// The one that is named, or else the one that is running. None is started.
    pub fn existing(folder: &DataFolder) -> Result<Option<Self>> {
        Self::configured(folder).map_or_else(|| Self::running(folder), |client| Ok(Some(client)))
    }

    pub fn connect() -> Result<Self> {
        let folder = DataFolder::locate()?;
        if let Some(client) = Self::configured(&folder) {
            return Ok(client);
        }
        let deadline = Instant::now() + START_TIMEOUT;
        let mut started = None::<Child>;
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
        self.read(self.request("GET", path, &[], ())?)
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: impl ureq::AsSendBody) -> Result<T> {
        self.read(self.request("POST", path, &[], body)?)
    }

    pub fn post_stream<T: DeserializeOwned>(&self, path: &str, body: impl std::io::Read + 'static) -> Result<T> {
        self.post(path, ureq::SendBody::from_owned_reader(body))
    }

    pub fn post_json<T: DeserializeOwned>(&self, path: &str, body: &impl serde::Serialize) -> Result<T> {
        self.read(self.request("POST", path, &[("Content-Type", "application/json")], serde_json::to_vec(body)?)?)
    }

    /// The body of an answer that is no refusal.
    pub fn request<B: ureq::AsSendBody>(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: B,
    ) -> Result<ureq::BodyReader<'static>> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).body(body);
        let request = request.with_context(|| format!("{} is no URL of a server; correct SIGHTLINE_URL", self.url))?;
        let response = self.agent.run(self.agent.configure_request(request).timeout_global(self.patience).build());
        let response = response
            .with_context(|| format!("cannot reach the server at {}; start it, or correct SIGHTLINE_URL", self.url))?;
        let status = response.status();
        let body = response.into_body().into_reader();
        if status.is_success() {
            return Ok(body);
        }
        let message = serde_json::from_reader(std::io::BufReader::new(body))
            .map_or_else(|_| format!("{} answered {status}", self.url), |it: ApiError| it.error);
        bail!(Refusal { status: status.as_u16(), message })
    }

    fn read<T: DeserializeOwned>(&self, body: impl std::io::Read) -> Result<T> {
        serde_json::from_reader(std::io::BufReader::new(body))
            .with_context(|| format!("{} does not answer like a Sightline server", self.url))
    }
}

fn is_loopback(url: &str) -> bool {
    ["//127.", "//localhost", "//[::1]"].iter().any(|host| url.contains(host))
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
