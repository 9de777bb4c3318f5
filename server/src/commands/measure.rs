//! The parts of the benchmark that need this binary's allocator and parsers.

use super::folder::read_folder;
use super::print_line;
use anyhow::{Context, Result};
use sightline_code::{CodeGraph, Content, Role, parse_only};
use sightline_git::Limits;
use std::path::Path;
use std::time::Instant;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Part {
    /// Parse every source file in parallel, and do nothing with the trees
    Parse,
    /// Build the graph, then edit the file that SIGHTLINE_MEASURE_FILE names five times; print the seconds for the
    /// build and for the median update
    Update,
    /// Redact each text of a file that holds a JSON list, and print the list
    Redact,
}

pub fn run(part: Part, path: &Path) -> Result<()> {
    match part {
        Part::Parse => parse(path),
        Part::Update => update(path),
        Part::Redact => redact(path),
    }
}

fn parse(folder: &Path) -> Result<()> {
    let parse = |path: &str, bytes: &[u8]| {
        std::hint::black_box(Role::of(path) != Role::Manifest && parse_only(path, &String::from_utf8_lossy(bytes)));
        Content::other()
    };
    read_folder(folder, Limits::from_environment()?, parse)?;
    Ok(())
}

fn redact(file: &Path) -> Result<()> {
    let texts: Vec<String> = serde_json::from_slice(&std::fs::read(file)?)?;
    print_line(serde_json::json!(Vec::from_iter(texts.iter().map(|text| sightline_capture::redact(text)))))
}

fn update(folder: &Path) -> Result<()> {
    let started = Instant::now();
    let mut graph = CodeGraph::build(read_folder(folder, Limits::from_environment()?, Content::parse)?);
    let build = started.elapsed().as_secs_f64();
    let path =
        std::env::var("SIGHTLINE_MEASURE_FILE").context("set SIGHTLINE_MEASURE_FILE to a Python file in the folder")?;
    let mut text = std::fs::read_to_string(folder.join(&path))?;
    let mut seconds = Vec::new();
    for number in 0..5 {
        text += &format!("\n\ndef added_for_timing_{number}():\n    return 1\n");
        let started = Instant::now();
        graph.update(vec![(path.clone(), Some(Content::parse(&path, text.as_bytes())))]);
        seconds.push(started.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    print_line(serde_json::json!({"build_s": build, "update_s": seconds[seconds.len() / 2]}))
}
