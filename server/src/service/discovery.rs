//! Following the agents' own log folders, which begins when the user asks for it and not before.

use parking_lot::Mutex;
use std::sync::Arc;

use anyhow::Result;
use sightline_collect::{Client, DataFolder, Follower, Progress, Sender, logs};

/// The file that says the button was pressed.
const CONSENT: &str = "discover";

pub struct Discovery {
    client: Client,
    folder: DataFolder,
    follower: Mutex<Option<Arc<Follower>>>,
}

impl Discovery {
    pub fn new(client: Client, folder: DataFolder) -> Self {
        Self { client, folder, follower: Mutex::default() }
    }

    pub fn is_remembered(&self) -> bool {
        self.folder.path().join(CONSENT).exists()
    }

    pub fn remember(&self, is_wanted: bool) -> Result<()> {
        match is_wanted {
            true => self.folder.replace(CONSENT, "While this file exists, the server follows the agents' logs.\n"),
            false if self.is_remembered() => Ok(std::fs::remove_file(self.folder.path().join(CONSENT))?),
            false => Ok(()),
        }
    }

    pub fn start(&self) -> Result<()> {
        let mut follower = self.follower.lock();
        if follower.is_none() {
            let sender = Sender::new(self.client.clone(), None, self.folder.own_spool(&[]))?;
            *follower = Some(Follower::start(Box::new(logs::agents_paths), sender.into(), self.folder.clone())?);
        }
        Ok(())
    }

    pub fn progress(&self) -> Option<Progress> {
        self.follower.lock().as_ref().map(|follower| follower.progress())
    }
}
