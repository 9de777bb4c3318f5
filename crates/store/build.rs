//! Statements are checked against the descriptions in `.sqlx`, so a build needs no database.

/// Set by `cargo xtask sql` and `cargo xtask test`, which describe each statement anew into the folder that it names.
const DESCRIBE_INTO: &str = "SQLX_OFFLINE_DIR";

fn main() {
    println!("cargo::rerun-if-changed=../../migrations");
    println!("cargo::rerun-if-env-changed={DESCRIBE_INTO}");
    println!("cargo::rustc-env=SQLX_OFFLINE={}", std::env::var_os(DESCRIBE_INTO).is_none());
}
