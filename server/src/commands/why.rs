//! `sightline why`. git is read here, and the server says who wrote what git shows.

use super::print_line;
use super::terminal::Page;
use anyhow::Result;
use sightline_collect::Client;
use sightline_git::Checkout;
use sightline_model::text::{count, one_line};
use sightline_model::{LineOrigin, Provenance, Repository, SessionId, Stretch, Why, url_encode};
use sightline_query::why::{Subject, agent_trace, explain};
use std::path::PathBuf;

const MAX_GROUPS: usize = 20;
const MAX_PLACES: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    /// PATH:LINE, PATH:FIRST-LAST, a file, a symbol or a commit
    #[arg(value_name = "PATH:LINE")]
    subject: String,
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The commit whose lines are meant [default: the files on disk]
    #[arg(long)]
    rev: Option<String>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    /// Print it as an Agent Trace record
    #[arg(long, conflicts_with = "json")]
    agent_trace: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let checkout = Checkout::open(&options.repo)?;
    let subject = Subject::find(&checkout, &options.subject, options.rev.as_deref(), &options.repo.canonicalize()?)?;
    let client = Client::connect()?;
    let route = format!("/api/authors?repo={}", super::query::repository(&client, &checkout)?);
    let provenance = explain(&checkout, &subject, |patches| client.post_json(&route, &patches))?;
    print_line(if options.agent_trace {
        format!("{:#}", agent_trace(&provenance, revision(&checkout, subject).as_deref(), &client.url))
    } else if options.json {
        serde_json::to_string_pretty(&provenance)?
    } else {
        render(&provenance, &client.url)
    })
}

/// The commit in which the lines have their numbers, if there is one.
fn revision(checkout: &Checkout, subject: Subject) -> Option<String> {
    match subject {
        Subject::Commit(commit) | Subject::Lines { rev: Some(commit), .. } => Some(commit),
        Subject::Lines { path, .. } => checkout.resolve("HEAD").filter(|_| !checkout.dirty_paths().contains(&path)),
    }
}

fn render(provenance: &Provenance, server: &str) -> String {
    let mut page = Page::new();
    let groups = provenance.grouped();
    for group in groups.iter().take(MAX_GROUPS) {
        let mut places: Vec<String> = group.iter().take(MAX_PLACES).map(|it| it.place()).collect();
        places.extend((group.len() > MAX_PLACES).then(|| format!("and {} more", group.len() - MAX_PLACES)));
        page.plain(places.join(", "));
        describe(&mut page, provenance, group[0], server);
        page.plain(String::new());
    }
    if groups.len() > MAX_GROUPS {
        page.plain(format!("And {}, which --json lists.", count(groups.len() - MAX_GROUPS, "more origin")));
    } else if groups.is_empty() {
        page.plain("It adds no lines.".into());
    }
    let is_shown =
        |id: &SessionId| provenance.lines.iter().any(|it| it.origin.as_ref().is_some_and(|it| it.session_id == *id));
    let others = provenance.sessions.iter().filter(|it| !is_shown(&it.session_id));
    page.section(
        "Sessions with no added line",
        others.map(|it| format!("{} ({}, by {})", it.title, it.session_id, it.matched_by)),
    );
    page.finish().trim_end().into()
}

fn describe(page: &mut Page, provenance: &Provenance, stretch: &Stretch, server: &str) {
    page.plain(format!("  Commit   {}", stretch.commit_in_words()));
    let Some(LineOrigin { session_id, step, request, reason }) = &stretch.origin else {
        return page.plain("  No stored session explains this.".into());
    };
    let title = provenance.session(session_id).map_or("", |it| &it.title);
    let quote = |why: &Why| format!("{} ({})", one_line(&why.text, Why::MAX_CHARACTERS), why.source.explain());
    page.plain(format!("  Session  {title}, step {step}"));
    page.plain(format!("  Request  {}", request.as_ref().map_or("The log has none.".into(), quote)));
    page.plain(format!("  Reason   {}", reason.as_ref().map_or("The log gives none.".into(), quote)));
    page.plain(format!("  {server}/sessions/{}?step={step}", url_encode(session_id)));
}
