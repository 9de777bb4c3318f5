//! Scripted sessions on a small repository, sent through the same route as any agent's events. The earlier ones arrive
//! at once, and the last plays as the reader watches.

mod history;
mod repository;
mod script;
mod story;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use repository::Repository;
use script::{Act, Scene};
use serde_json::{Value, json};
use sightline_collect::{Client, DataFolder};
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(900);
/// In the sessions that are over.
const BETWEEN_STEPS: SignedDuration = SignedDuration::from_secs(20);

pub struct Demo {
    pub session: String,
    repository: Repository,
}

impl Demo {
    /// Makes the repository and its history, and sends the last session's prompt, so that there is a page to open.
    pub fn begin(folder: &DataFolder, client: &Client) -> Result<Self> {
        let now = Timestamp::now();
        let session = format!("demo-{}", now.as_second());
        let root = folder.path().join("demo").join(&session).join("shop");
        let repository = Repository::create(&root)
            .with_context(|| format!("cannot make the demo's repository in {}", root.display()))?;
        let demo = Self { session, repository };
        for (number, Scene { minutes_ago, title, model, acts }) in history::scenes().into_iter().enumerate() {
            let session = title.map(|_| format!("{}-{number}", demo.session));
            let start = now - SignedDuration::from_mins(minutes_ago);
            for (seq, act) in (0..).zip(acts) {
                let time = start + BETWEEN_STEPS * seq;
                demo.repository.perform(&act, time, |event| match &session {
                    Some(session) => demo.send(
                        client,
                        event,
                        json!({"session_id": session, "seq": seq, "title": title, "model": model}),
                        time,
                    ),
                    None => Ok(()),
                })?;
            }
        }
        demo.perform(client, 0, &story::opening()).map(|()| demo)
    }

    pub fn play(&self, client: &Client) -> Result<()> {
        for (seq, act) in (1..).zip(story::steps()) {
            std::thread::sleep(PAUSE);
            self.perform(client, seq, &act)?;
        }
        eprintln!("The demo has finished: the tests pass, and two callers are broken.");
        Ok(())
    }

    fn perform(&self, client: &Client, seq: u32, act: &Act) -> Result<()> {
        let now = Timestamp::now();
        let envelope =
            json!({"session_id": self.session, "seq": seq, "title": story::TITLE, "model": script::LARGE_MODEL});
        self.repository.perform(act, now, |event| self.send(client, event, envelope, now))
    }

    fn send(&self, client: &Client, mut event: Value, envelope: Value, time: Timestamp) -> Result<()> {
        envelope.as_object().into_iter().flatten().for_each(|(field, value)| event[field] = value.clone());
        event["cwd"] = json!(self.repository.root());
        event["timestamp"] = time.to_string().into();
        let receipt: Value = client.post("/api/events", event.to_string())?;
        ensure!(receipt["accepted"] == 1, "the server did not take the demo's event: {receipt}");
        Ok(())
    }
}
