//! Why a line, a file, a symbol or a commit is as it is. git is asked where the checkout is, and the store who wrote
//! the patches, so a command can do the first part for a server that cannot read its files.

mod agent_trace;
mod authors;
mod subject;
mod trace;

pub use agent_trace::agent_trace;
pub use subject::Subject;
pub(crate) use subject::{is_a_hash, split_lines};
pub use trace::explain;

use crate::{Error, Reader, Result, Within, blocking};
use sightline_git::Checkout;
use sightline_model::{Provenance, RepositoryId};
use std::path::PathBuf;

impl Reader {
    /// For a checkout on the server's machine: a folder, a repository's name, or else the one that was worked on last.
    pub async fn why(&self, repository: Option<String>, subject: String, rev: Option<String>) -> Result<Provenance> {
        let (folder, repository) =
            self.folder_of(&Within { repository, ..Within::default() }).await?.ok_or_else(no_checkout)?;
        self.why_in(folder, repository, subject, rev).await
    }

    pub(crate) async fn why_in(
        &self,
        folder: PathBuf,
        repository: RepositoryId,
        subject: String,
        rev: Option<String>,
    ) -> Result<Provenance> {
        let reader = self.clone();
        blocking(move || {
            let checkout = Checkout::open(&folder).map_err(|error| Error::Invalid(error.to_string()))?;
            let subject = Subject::find(&checkout, &subject, rev.as_deref(), checkout.root())?;
            explain(&checkout, &subject, |patches| reader.wait(reader.authors(&repository, patches)))
        })
        .await
    }
}

pub(crate) fn no_checkout() -> Error {
    Error::NotFound("the server has no checkout of this repository; run `sightline why` in yours".into())
}
