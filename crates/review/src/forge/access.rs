//! The token for a forge: the operator's own, or one that a GitHub App is given for an hour.

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::json;

use super::{Forge, Kind};
use crate::http::Service;

/// A token is renewed once it has less than this to live.
const MARGIN: SignedDuration = SignedDuration::from_mins(5);
/// GitHub takes a signature that lasts at most ten minutes, and advises dating it back for clocks that differ.
const SIGNED_EARLIER_SECONDS: i64 = 60;
const SIGNED_FOR_SECONDS: i64 = 540;
/// Both forges count their limits by the minute.
const RATE_LIMIT_SECONDS: f64 = 60.0;

#[derive(Deserialize)]
pub(super) struct InstallationToken {
    token: String,
    expires_at: String,
}

/// `key` is PEM, or the name of a file that is.
fn signed_claim(app: &str, key: &str) -> Result<String> {
    let read = if key.contains("-----BEGIN") {
        PrivateKeyDer::from_pem_slice(key.as_bytes())
    } else {
        PrivateKeyDer::from_pem_file(key)
    };
    let pair = match read.context("SIGHTLINE_GITHUB_APP_KEY has to be the App's private key, or its file")? {
        PrivateKeyDer::Pkcs1(der) => RsaKeyPair::from_der(der.secret_pkcs1_der()),
        other => RsaKeyPair::from_pkcs8(other.secret_der()),
    };
    let pair = pair.map_err(|cause| anyhow!("SIGHTLINE_GITHUB_APP_KEY is no RSA key: {cause}"))?;
    let now = Timestamp::now().as_second();
    let parts = [
        json!({"alg": "RS256", "typ": "JWT"}),
        json!({"iat": now - SIGNED_EARLIER_SECONDS, "exp": now + SIGNED_FOR_SECONDS, "iss": app}),
    ];
    let message = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; pair.public().modulus_len()];
    pair.sign(&RSA_PKCS1_SHA256, &ring::rand::SystemRandom::new(), message.as_bytes(), &mut signature)
        .map_err(|_| anyhow!("the App's key cannot sign"))?;
    Ok(format!("{message}.{}", URL_SAFE_NO_PAD.encode(signature)))
}

impl Forge {
    fn service_with(&self, token: &str) -> Service {
        let headers = match self.kind {
            Kind::GitHub => {
                vec![("authorization", format!("Bearer {token}")), ("accept", "application/vnd.github+json".into())]
            }
            Kind::GitLab => vec![("private-token", token.into())],
        };
        let mut service = Service::new(headers, token);
        service.least_wait = RATE_LIMIT_SECONDS;
        service
    }

    /// A forge is read for one request, so it is always asked about the same project.
    pub(super) fn token_for(&self, project: &str) -> Result<String> {
        let Some((app, key)) = &self.app else { return Ok(self.token.clone()) };
        let mut known = self.installation_token.lock();
        let is_fresh =
            |it: &&InstallationToken| it.expires_at.parse().is_ok_and(|end: Timestamp| end > Timestamp::now() + MARGIN);
        if let Some(fresh) = known.as_ref().filter(is_fresh) {
            return Ok(fresh.token.clone());
        }
        let as_app = self.service_with(&signed_claim(app, key)?);
        let installation = as_app
            .send("GET", &format!("{}/repos/{project}/installation", self.url), None, true)?
            .checked("GitHub, asked for the App's installation,")?;
        let url = format!("{}/app/installations/{}/access_tokens", self.url, installation.body["id"]);
        let granted = as_app.send("POST", &url, Some(&json!({})), true)?.checked("GitHub, asked for a token,")?;
        Ok(known.insert(serde_json::from_value(granted.body).context("GitHub's answer has no token")?).token.clone())
    }

    pub(super) fn service_for(&self, project: &str) -> Result<Service> {
        Ok(self.service_with(&self.token_for(project)?))
    }
}
