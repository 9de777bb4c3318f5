//! Setting up and building. Every newcomer waits for this package, so what needs more libraries is in `chores`.

pub mod process;
#[path = "../../crates/store/src/programs.rs"]
pub mod programs;
pub mod setup;
pub mod wasm_toolchain;
