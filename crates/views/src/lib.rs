//! Decides what each page but the session screen shows, as blocks and drawings. It knows nothing of HTTP or of Leptos.
//! Its functions wait for the database and walk graphs, so they are for threads that may block.

mod address;
pub mod blocks;
mod compare;
mod console;
mod list;
mod live;
mod map;
mod picture;
mod reviews;
mod search;
mod settings;
mod templates;

pub use address::Address;
pub use compare::compare;
pub use console::{console, console_answer};
pub use list::{Following, list};
pub use live::live;
pub use map::map;
pub use picture::picture;
pub use reviews::{review, reviews};
pub use search::{search, search_from, suggestions};
pub use settings::settings;
pub use templates::templates;
