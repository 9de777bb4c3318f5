//! What runs beside an agent: it follows logs, hooks and checkouts, and hands what it finds to a server over HTTP.

mod checkouts;
mod client;
pub mod connect;
mod data_folder;
mod follower;
pub mod logs;
pub mod plain;
mod sender;
mod share;
mod spool;
mod tail;

pub use checkouts::Checkouts;
pub use client::{Client, Refusal};
pub use data_folder::{Address, DataFolder, random_token, setting};
pub use follower::{Follower, Progress, Roots};
pub use sender::{Delivery, Sender};
pub use share::{check_scope, share};
pub use spool::Spool;

fn milliseconds(time: std::time::SystemTime) -> i64 {
    time.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
