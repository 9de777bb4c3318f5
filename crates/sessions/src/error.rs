//! What can go wrong with a request about sessions.

#[derive(Debug)]
pub enum Error {
    NotFound(String),
    /// The request is at fault, and the message says how.
    Invalid(String),
    TooLarge(String),
    /// The token is good, and its role does not allow this.
    Forbidden(String),
    /// The session is stored, and its analysis failed.
    Unanalysable(String),
    Store(sightline_store::Error),
}

impl From<sightline_store::Error> for Error {
    fn from(error: sightline_store::Error) -> Self {
        match error {
            sightline_store::Error::Refused(message) => Self::Invalid(message),
            error => Self::Store(error),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotFound(message)
            | Self::Invalid(message)
            | Self::TooLarge(message)
            | Self::Forbidden(message)
            | Self::Unanalysable(message) => f.write_str(message),
            Self::Store(error) => error.fmt(f),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

impl std::error::Error for Error {}

impl Error {
    pub fn no_session(session: &sightline_model::SessionId) -> Self {
        Self::NotFound(format!("no session has the id `{session}`"))
    }

    /// A message that is fit for a client. SQL stays in the log.
    pub fn for_client(&self) -> String {
        let Self::Store(error) = self else { return self.to_string() };
        tracing::error!(%error, "a request failed");
        match error.is_temporary() {
            true if error.is_disk_full() => "the database's disk is full; free some space, and try again".into(),
            true => "the database is not answering; try again shortly".into(),
            false => "the database refused the request; the server's log says why".into(),
        }
    }
}

/// Runs work that may block, and turns a panic in it into an error.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|panic| Err(Error::Unanalysable(format!("a fault in Sightline stopped the work: {panic}"))))
}
