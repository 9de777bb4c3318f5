//! How much of a program's output the rest of its pipeline lets through.

use super::parse::{Command, Pipeline};
use super::programs::Words;
use crate::checks::Sieve;
use sightline_model::text::file_name;

pub(super) fn of(pipeline: &Pipeline) -> Sieve {
    let is_discarded = |command: &Command| command.output_file.as_ref().is_some_and(|(path, _)| path == "/dev/null");
    if pipeline.commands.iter().any(is_discarded) {
        return Sieve::MayHideFailures;
    }
    pipeline.commands.iter().skip(1).map(of_filter).fold(Sieve::Whole, |so_far, next| match (so_far, next) {
        (Sieve::MayHideFailures, _) | (_, Sieve::Whole) => so_far,
        (Sieve::FirstLines(_), _) => Sieve::MayHideFailures,
        // A run ends by saying that it failed.
        (Sieve::KeepsFailures, Sieve::LastLines(_)) => so_far,
        _ => next,
    })
}

fn of_filter(command: &Command) -> Sieve {
    let Some((program, rest)) = command.words.split_first() else { return Sieve::Whole };
    let words = Words::split(rest, &["-n", "-A", "-B", "-C", "-m"]);
    let count = || {
        let short = words.options.iter().find_map(|(option, _)| option[1..].parse().ok());
        words.value(&["-n", "--lines"]).and_then(|it| it.parse().ok()).or(short).unwrap_or(10)
    };
    let names_failures = || rest.iter().any(|word| word.to_lowercase().contains("fail"));
    match file_name(program) {
        "tee" | "cat" => Sieve::Whole,
        "head" => Sieve::FirstLines(count()),
        "tail" => Sieve::LastLines(count()),
        "sort" | "uniq" | "cut" => Sieve::KeepsFailures,
        "grep" | "egrep" | "rg" if words.has('v') != names_failures() && !words.has('c') => Sieve::KeepsFailures,
        _ => Sieve::MayHideFailures,
    }
}
