//! The commands for whoever runs the server.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sightline_collect::Client;
use sightline_model::text::count;
use sightline_model::{AuditEntry, Person, Role, Token, url_encode};

use super::saving::{Kind, check_is_replaceable, save};
use super::{print_line, progress};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make, list and revoke the tokens of a team's server
    #[command(subcommand)]
    Token(TokenCommand),
    /// List who changed tokens and deleted data, latest first
    Audit {
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
    /// Write everything that cannot be rebuilt to a file
    Backup { file: PathBuf },
    /// Load a backup into an empty database
    Restore { file: PathBuf },
    /// Build every graph again from the stored records
    Rebuild,
    /// Delete sessions, with the contents that no other uses
    Delete {
        #[arg(required = true, value_name = "SESSION")]
        sessions: Vec<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Make a token, and print its secret
    #[command(alias = "create")]
    Add {
        name: String,
        /// ingest, viewer, reviewer or admin
        #[arg(long)]
        role: Role,
        /// Confine it to this repository, by name or id; may be repeated
        #[arg(long, value_name = "NAME")]
        repo: Vec<String>,
    },
    /// List the tokens, without their secrets
    List,
    /// Stop a token from working, and sign out the person of that name
    Revoke { name: String },
}

pub fn run(command: Command) -> Result<()> {
    let client = Client::connect()?;
    match command {
        Command::Token(TokenCommand::Add { name, role, repo }) => {
            add_token(&client, &Person { name, role, repositories: repo })
        }
        Command::Token(TokenCommand::List) => client.get::<Vec<Token>>("/api/tokens")?.iter().try_for_each(|token| {
            let Token { person, is_revoked, .. } = token;
            let state = if *is_revoked { "\trevoked" } else { "" };
            print_line(format_args!("{}\t{}\t{}{state}", person.name, person.role.as_str(), person.scope_in_words()))
        }),
        Command::Audit { limit } => {
            client.get::<Vec<AuditEntry>>(&format!("/api/audit?limit={limit}"))?.iter().try_for_each(print_entry)
        }
        Command::Token(TokenCommand::Revoke { name }) => {
            client.post_json::<Value>("/api/tokens/revoke", &json!({"name": name})).map(drop)
        }
        Command::Backup { file } => {
            check_is_replaceable(&file, Kind::BACKUP)?;
            save(progress::reading("Backing up", client.request("GET", "/api/backup", &[], ())?), &file)
        }
        Command::Restore { file } => {
            let restore = || {
                let (backup, _) = sightline_capture::decompressed(std::fs::File::open(&file)?)?;
                client.post_stream::<u64>("/api/restore", progress::reading("Restoring", backup))
            };
            print_line(format_args!(
                "Restored {}.",
                count(restore().with_context(|| file.display().to_string())? as usize, "row")
            ))
        }
        Command::Rebuild => print_line(format_args!(
            "{} will be analysed again.",
            count(client.post::<usize>("/api/rebuild", ())?, "session")
        )),
        Command::Delete { sessions } => delete(&client, &sessions),
    }
}

fn add_token(client: &Client, person: &Person) -> Result<()> {
    print_line(client.post_json::<String>("/api/tokens", person)?)?;
    let tokens: Vec<Token> = client.get("/api/tokens")?;
    let made = tokens.iter().find(|token| token.person.name == person.name.trim() && !token.is_revoked);
    for name in made.iter().flat_map(|token| &token.unknown_repositories) {
        eprintln!("warning: the server knows no repository `{name}` yet; if that is misspelt, revoke this token");
    }
    Ok(())
}

fn print_entry(AuditEntry { time, person, action, subject }: &AuditEntry) -> Result<()> {
    let time = jiff::Timestamp::from_second(time / 1000)?;
    print_line(format_args!("{time}\t{person}\t{action}\t{}", subject.replace(char::is_control, " ")))
}

fn delete(client: &Client, sessions: &[String]) -> Result<()> {
    let mut left = 0;
    for session in sessions {
        match client.request("DELETE", &format!("/api/sessions/{}", url_encode(session)), &[], ()) {
            Ok(_) => print_line(format_args!("Deleted {session}."))?,
            Err(error) => {
                eprintln!("sightline: {session}: {error:#}");
                left += 1;
            }
        }
    }
    ensure!(left == 0, "{} could not be deleted", count(left, "session"));
    Ok(())
}
