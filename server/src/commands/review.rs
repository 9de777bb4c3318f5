//! `sightline review`. It needs no server; one that is running supplies sessions and dismissals, and keeps the result.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sightline_collect::{Client, DataFolder, setting};
use sightline_git::Checkout;
use sightline_review::forge::Forge;
use sightline_review::output::Audience;
use sightline_review::{Author, Change, Host, Inputs, Settings, Severity, State, Status, output};

use super::{GateTripped, print_line, progress};
use crate::cli::CodeOptions;
use crate::service::reviews::{Context as Known, Finished, Wanted};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// The branch or commit that the change is to be merged into [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The end of the change [default: the files on disk, committed or not]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// A session that wrote the change; may be repeated [default: found among the running server's]
    #[arg(long, value_name = "FILE|SESSION")]
    session: Vec<PathBuf>,
    /// Another tool's results, as SARIF; may be repeated
    #[arg(long, value_name = "FILE")]
    sarif: Vec<PathBuf>,
    #[arg(long, value_parser = ["text", "json", "sarif", "markdown"], ignore_case = true, default_value = "text")]
    format: String,
    /// Exit with 1 if a finding is this severe or worse
    #[arg(long, value_parser = ["low", "medium", "high", "critical"], ignore_case = true, value_name = "SEVERITY")]
    fail_on: Option<String>,
    /// In GitHub Actions or GitLab CI: comment on the pull request, and set its commit's status
    #[arg(long)]
    post: bool,
}

/// Answers are kept as files, and progress goes to standard error.
struct Terminal(PathBuf);

impl Host for Terminal {
    fn answer(&self, key: &str) -> Option<String> {
        std::fs::read_to_string(self.0.join(key)).ok()
    }

    fn keep_answer(&self, key: &str, answer: &str) {
        let kept = std::fs::create_dir_all(&self.0)
            .map_err(Into::into)
            .and_then(|()| super::saving::save(answer.as_bytes(), &self.0.join(key)));
        kept.inspect_err(|error| eprintln!("warning: an answer was not cached: {error:#}")).ok();
    }

    fn checkpoint(&self, state: &State) -> bool {
        state.review.trace.last().inspect(|run| eprintln!("{}: {} -> {}", run.node, run.input, run.output));
        true
    }
}

pub fn run(options: &Options) -> Result<()> {
    let mut settings = Settings::read(setting)?;
    let gate = options.fail_on.as_deref().and_then(Severity::from_word);
    settings.fail_on = gate.unwrap_or(settings.fail_on);
    let ci_job = options.post.then(|| Forge::of_ci_job(setting)).transpose()?;
    let thread = ci_job.as_ref().map(|(forge, request)| forge.thread(request));
    // A job may have checked out a trial merge, whose lines are not the pull request's.
    let head = options.head.as_ref().or(ci_job.as_ref().map(|(_, request)| &request.head));
    let folder = DataFolder::locate()?;
    let mut inputs = Inputs::default();
    let checkout = Checkout::named(&options.repo, sightline_code::Role::is_read)?;
    let base = match (&options.base, &ci_job) {
        (Some(base), _) => base.clone(),
        (None, Some((_, request))) if !request.base_branch.is_empty() => format!("origin/{}", request.base_branch),
        (None, _) => usual_base(&checkout, head.map_or("HEAD", String::as_str))?,
    };
    let progress = progress::spinner("Reading the code");
    let change = Change::read(checkout, &base, head.map(String::as_str))?;
    drop(progress);
    thread.iter().try_for_each(|thread| thread.read_into(&mut inputs))?;
    for file in &options.sarif {
        let bytes = std::fs::read(file).with_context(|| file.display().to_string())?;
        inputs.sarif.push((file.display().to_string(), sightline_code::decode(&bytes).unwrap_or_default().into()));
    }
    let (files, stored): (Vec<&PathBuf>, Vec<_>) = options.session.iter().partition(|it| super::report::is_a_file(it));
    for file in files {
        inputs.authors.push(author_in(file, &options.repo).with_context(|| file.display().to_string())?);
    }
    let client = if stored.is_empty() { Client::existing(&folder)? } else { Some(Client::connect()?) };
    let named = stored.iter().map(|it| it.to_string_lossy().as_ref().into()).collect();
    let wanted = Wanted { repository: change.checkout.identity(), paths: change.paths(), named };
    match client.as_ref().map(|client| client.post_json::<Known>("/api/reviews/context", &wanted)) {
        Some(Ok(known)) => known.add_to(&mut inputs),
        Some(Err(error)) if !stored.is_empty() => return Err(error),
        Some(Err(error)) => eprintln!("warning: the server's sessions and dismissals are left out: {error:#}"),
        None => {}
    }
    let host = Terminal(folder.path().join("review-answers"));
    let subject = ci_job.as_ref().map(|(_, request)| request.subject()).or(head.cloned()).or(change.checkout.branch());
    let mut state = State::default();
    state.review.title = match (&ci_job, head) {
        (Some((_, request)), _) => request.title.clone(),
        (None, None) => subject.as_ref().map(|branch| format!("Work on {branch}")).unwrap_or_default(),
        (None, Some(_)) => String::new(),
    };
    let review = sightline_review::run(&change, &settings, &inputs, &host, state).context("the review was stopped")?;
    let mut finished =
        Finished { repository: wanted.repository, subject: subject.unwrap_or_else(|| "HEAD".into()), review };
    let kept = client.and_then(|client| keep(&client, &finished));
    let review = &mut finished.review;
    if let Some(thread) = thread {
        thread.publish(review, &settings, kept.as_ref().map(|(address, number)| (address.as_str(), *number)));
    }
    let audience = Audience {
        server: kept.as_ref().map(|(address, _)| address.as_str()),
        quotes_requests: settings.quotes_requests,
    };
    review.diffs.clear();
    review.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    // The gate holds even if the reader has gone, as `head` does.
    let printed = print_line(match options.format.to_lowercase().as_str() {
        "json" => serde_json::to_string_pretty(review)?,
        "sarif" => format!("{:#}", output::sarif(review)),
        "markdown" => output::markdown(review, audience, |_| true),
        _ => output::text(review),
    });
    match review.findings.iter().find(|it| gate.is_some_and(|gate| it.severity >= gate)) {
        _ if review.status == Status::Incomplete => bail!("the review is incomplete: {}", review.errors.join("; ")),
        Some(finding) => bail!(GateTripped(format!("there is a {} finding", finding.severity.as_str()))),
        None => printed,
    }
}

fn usual_base(checkout: &Checkout, head: &str) -> Result<String> {
    let base = checkout.usual_base(head).with_context(|| {
        format!("{} has no branch called main, master or trunk; name one with --base", checkout.root().display())
    })?;
    eprintln!("Reviewing against {base}; --base names another");
    Ok(base)
}

/// Gives the server's address, and the review's number there.
fn keep(client: &Client, finished: &Finished) -> Option<(String, i64)> {
    let number = client.post_json::<i64>("/api/reviews", finished);
    let number =
        number.inspect_err(|error| eprintln!("warning: the server did not keep the review: {error:#}")).ok()?;
    eprintln!("The review is at {}", output::link(&client.url, number));
    Some((crate::config::public_address(client), number))
}

fn author_in(log: &Path, repo: &Path) -> Result<Author> {
    let analysis = super::report::analyse_file(log, None, &CodeOptions { repo: Some(repo.into()), rev: None })?;
    let writings = analysis.steps.iter().flat_map(|step| step.writings(&analysis.report.session_id)).collect();
    Ok(Author::of(analysis.report, &analysis.steps, writings, true))
}
