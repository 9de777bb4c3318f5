//! What a session's calls were given and printed, whole.

use crate::{Error, Reader, Result};
use sightline_model::{Projection, SessionId, WholeCall};
use std::collections::HashMap;

impl Reader {
    /// Takes each one's session and step. The caller has made sure that the sessions may be seen.
    pub(crate) async fn calls(&self, wanted: &[(&SessionId, u32)]) -> Result<Vec<(SessionId, u32, WholeCall)>> {
        let steps = self.store.whole_steps(wanted).await?.into_iter();
        let calls = steps.map(|(own, whole)| {
            (
                own.session,
                own.step.number,
                whole.unwrap_or(WholeCall { input: own.detail.input, output: own.detail.output }),
            )
        });
        Ok(calls.collect())
    }

    pub async fn whole_call(&self, session: &SessionId, step: u32) -> Result<WholeCall> {
        let steps = self.summary(session).await?.steps;
        let found = self.calls(&[(session, step)]).await?.pop().map(|(.., call)| call);
        found.ok_or_else(|| Error::NotFound(format!("the session has no step {step}; it has {steps}")))
    }

    /// By step.
    pub async fn whole_calls(&self, projection: &Projection) -> Result<HashMap<u32, WholeCall>> {
        let wanted: Vec<_> = projection.rows().map(|row| (projection.id(), row.number)).collect();
        Ok(self.calls(&wanted).await?.into_iter().map(|(_, step, call)| (step, call)).collect())
    }
}
