//! Signing in through an OpenID Connect provider: the authorization code flow, with PKCE. Its functions block.

mod roles;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sightline_model::Person;
use sightline_model::text::one_line;
use ureq::tls::{RootCerts, TlsConfig};

use roles::{Identity, Roles};

const PATIENCE: Duration = Duration::from_secs(15);
const MAX_USER_NAME_CHARACTERS: usize = 30;

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;
type WholeIdToken = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

/// The groups are in a claim that no standard names.
#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

pub struct Provider {
    issuer: IssuerUrl,
    client: ClientId,
    secret: Option<ClientSecret>,
    scopes: Vec<Scope>,
    groups_claim: String,
    roles: Roles,
    http: ureq::Agent,
}

/// What the browser keeps between leaving for the provider and coming back.
pub struct Attempt {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

impl Provider {
    /// `None` unless an issuer is set.
    pub fn read(setting: impl Fn(&str) -> Option<String>) -> Result<Option<Self>> {
        let Some(issuer) = setting("SIGHTLINE_OIDC_ISSUER") else { return Ok(None) };
        let scopes = setting("SIGHTLINE_OIDC_SCOPES").unwrap_or_else(|| "email profile".into());
        let scopes = scopes.split([' ', ',', '\n']).filter(|scope| !matches!(*scope, "" | "openid"));
        // A company's provider often has a certificate of the company's own.
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let http = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).tls_config(tls);
        Ok(Some(Self {
            issuer: IssuerUrl::new(issuer).context("the setting `oidc_issuer` is no URL")?,
            client: ClientId::new(setting("SIGHTLINE_OIDC_CLIENT").context("`oidc_issuer` needs `oidc_client` too")?),
            secret: setting("SIGHTLINE_OIDC_SECRET").map(ClientSecret::new),
            scopes: scopes.map(|scope| Scope::new(scope.into())).collect(),
            groups_claim: setting("SIGHTLINE_OIDC_CLAIM").unwrap_or_else(|| "groups".into()),
            roles: Roles::parse(&setting("SIGHTLINE_OIDC_ROLES").unwrap_or_default())
                .context("the setting `oidc_roles`")?,
            http: http.timeout_global(Some(PATIENCE)).build().into(),
        }))
    }

    pub fn host(&self) -> &str {
        self.issuer.url().host_str().unwrap_or_default()
    }

    fn send(&self, request: HttpRequest) -> Result<HttpResponse, ureq::Error> {
        let (head, body) = request.into_parts();
        let response = match body.is_empty() {
            true => self.http.run(ureq::http::Request::from_parts(head, ())),
            false => self.http.run(ureq::http::Request::from_parts(head, body)),
        };
        let (head, mut body) = response?.into_parts();
        Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
    }

    /// The provider is asked each time, so a key that it has just changed is known.
    fn client(&self, callback: &str) -> Result<Client> {
        let metadata = CoreProviderMetadata::discover(&self.issuer, &|request| self.send(request))
            .with_context(|| format!("{} does not answer as an OpenID provider", self.issuer.as_str()))?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        Ok(CoreClient::from_provider_metadata(metadata, self.client.clone(), self.secret.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(RedirectUrl::new(callback.into()).context("the setting `public_url` is no URL")?))
    }

    /// Gives the address to send the browser to.
    pub fn begin(&self, callback: &str) -> Result<(String, Attempt)> {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (address, state, nonce) = self
            .client(callback)?
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scopes(self.scopes.iter().cloned())
            .set_pkce_challenge(challenge)
            .url();
        let attempt =
            Attempt { state: state.into_secret(), nonce: nonce.secret().clone(), verifier: verifier.into_secret() };
        Ok((address.into(), attempt))
    }

    /// The caller has checked that the code came back with this attempt's state.
    pub fn finish(&self, callback: &str, attempt: &Attempt, code: &str) -> Result<Person> {
        let client = self.client(callback)?;
        let send = |request| self.send(request);
        let tokens = client
            .exchange_code(AuthorizationCode::new(code.into()))?
            .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()))
            .request(&send)
            .context("the provider did not take the code, which may be wrong, too old or used already")?;
        let id_token: WholeIdToken = tokens.id_token().context("the provider gave no ID token")?.to_string().parse()?;
        let signed = id_token
            .claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce.clone()))
            .context("the provider's ID token is not valid")?;
        let mut sources = vec![serde_json::to_value(signed)?];
        // Many providers leave the e-mail address and the groups out of the ID token.
        if client.user_info_url().is_some() {
            let request = client.user_info(tokens.access_token().clone(), Some(signed.subject().clone()))?;
            let told: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                request.request(&send).context("the provider did not say who signed in")?;
            sources.push(serde_json::to_value(told)?);
        }
        let identity = self.identity(signed.subject(), &sources);
        match self.roles.person_for(&identity) {
            Some(person) => Ok(person),
            None => bail!("{} has no role here; an administrator can give one in `oidc_roles`", identity.name),
        }
    }

    /// Each of `sources` is an object of claims.
    fn identity(&self, subject: &str, sources: &[Value]) -> Identity {
        let verified = sources.iter().filter(|claims| claims["email_verified"] == true);
        let email =
            verified.filter_map(|claims| claims["email"].as_str()).map(str::to_lowercase).find(|it| it.contains('@'));
        let listed = sources.iter().flat_map(|claims| match &claims[&self.groups_claim] {
            Value::Array(groups) => groups.as_slice(),
            one => std::slice::from_ref(one),
        });
        // People can often choose their user name, so it alone must not say who they are.
        let user_name = sources.iter().find_map(|claims| claims["preferred_username"].as_str()).unwrap_or("user");
        let fallback = || format!("{} ({subject})", one_line(user_name, MAX_USER_NAME_CHARACTERS));
        Identity {
            name: email.clone().unwrap_or_else(fallback),
            email,
            groups: listed.filter_map(Value::as_str).map(str::to_owned).collect(),
        }
    }
}
