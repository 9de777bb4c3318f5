//! Requests to models and forges, under one policy for rate limits and passing faults.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, anyhow};
use serde_json::Value;

const ATTEMPTS: u32 = 4;
const LONGEST_WAIT: f64 = 3700.0;
const MAX_REDIRECTS: u32 = 3;

pub(crate) struct Reply {
    pub status: u16,
    pub body: Value,
    /// The next page, by the `Link` header.
    pub next: Option<String>,
    location: Option<String>,
}

pub(crate) struct Service {
    agent: ureq::Agent,
    headers: Vec<(&'static str, String)>,
    secret: String,
    /// In seconds, for a rate limit that does not say how long to wait.
    pub least_wait: f64,
}

/// The scheme, the host and the port.
pub(crate) fn origin(url: &str) -> String {
    url.split('/').take(3).collect::<Vec<_>>().join("/")
}

impl Service {
    pub fn new(headers: Vec<(&'static str, String)>, secret: &str) -> Self {
        // A redirect could carry the key to another host, so `send` follows those that stay.
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)));
        Self {
            agent: config.timeout_global(Some(Duration::from_secs(600))).build().into(),
            headers,
            secret: secret.into(),
            least_wait: 0.0,
        }
    }

    /// `may_repeat` says that a request which may have been carried out can be sent again.
    pub fn send(&self, method: &str, url: &str, body: Option<&Value>, may_repeat: bool) -> Result<Reply> {
        let mut reply = self.send_to(method, url, body, may_repeat)?;
        // A forge redirects to a repository's new name.
        for _ in 0..MAX_REDIRECTS {
            let is_moved = matches!(reply.status, 301 | 302 | 307 | 308);
            let Some(target) = reply.location.take().filter(|it| is_moved && origin(it) == origin(url)) else { break };
            reply = self.send_to(method, &target, body, may_repeat)?;
        }
        Ok(reply)
    }

    fn send_to(&self, method: &str, url: &str, body: Option<&Value>, may_repeat: bool) -> Result<Reply> {
        for attempt in 1.. {
            let request =
                ureq::http::Request::builder().method(method).uri(url).header("content-type", "application/json");
            let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
            let sent = match body {
                Some(body) => self.agent.run(request.body(body.to_string())?),
                None => self.agent.run(request.body(())?),
            };
            let was_cut =
                matches!(&sent, Err(ureq::Error::Io(error)) if error.kind() != std::io::ErrorKind::ConnectionRefused);
            if was_cut && may_repeat && attempt < ATTEMPTS {
                std::thread::sleep(Duration::from_millis(250) * attempt);
                continue;
            }
            let mut response =
                sent.map_err(|error| anyhow!("cannot reach {}: {error}", sightline_capture::redact(url)))?;
            let mut text = response.body_mut().with_config().limit(64 << 20).read_to_string()?;
            // Services quote a key that they refuse.
            if self.secret.len() >= 4 && !response.status().is_success() {
                text = text.replace(&self.secret, "[key]");
            }
            let status = response.status().as_u16();
            let header = |name: &str| response.headers().get(name).and_then(|it| it.to_str().ok());
            let number = |name| header(name).and_then(|it| it.trim().parse::<f64>().ok());
            let now = SystemTime::now().duration_since(UNIX_EPOCH)?;
            let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0.0));
            let asked = number("retry-after").or(reset.map(|at| at - now.as_secs_f64() + 1.0));
            let back_off = f64::from(1 << attempt) / 4.0 * (1.0 + f64::from(now.subsec_micros()) / 2e6);
            let wait = match status {
                429 if text.contains("insufficient_quota") => None,
                403 => asked.or(text.contains("rate limit").then_some(60.0)),
                429 => asked.or(Some(back_off.max(self.least_wait * f64::from(attempt)))),
                408 | 409 | 500.. if may_repeat => asked.or(Some(back_off)),
                _ => None,
            };
            match wait.filter(|&it| attempt < ATTEMPTS && it <= LONGEST_WAIT) {
                Some(seconds) => std::thread::sleep(Duration::from_secs_f64(seconds.max(0.0))),
                None => {
                    let next = header("link")
                        .and_then(|it| it.split(',').find(|it| it.contains("rel=\"next\""))?.split(['<', '>']).nth(1));
                    return Ok(Reply {
                        status,
                        next: next.map(Into::into),
                        location: header("location").map(Into::into),
                        body: serde_json::from_str(&text).unwrap_or(Value::String(text)),
                    });
                }
            }
        }
        unreachable!("the last attempt returns")
    }
}

impl Reply {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn checked(self, service: &str) -> Result<Self> {
        let message =
            [&self.body["error"]["message"], &self.body["message"], &self.body].into_iter().find_map(Value::as_str);
        anyhow::ensure!(
            self.is_ok(),
            "{service} answered {}: {}",
            self.status,
            sightline_model::text::one_line(message.unwrap_or_default(), 300)
        );
        Ok(self)
    }
}
