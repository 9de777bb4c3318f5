//! Credits the lines that came back in any output: excerpts, search hits, diffs and tracebacks.
//!
//! The command says which files to consider; a line counts only if the output confirms its text.

use super::edits::agree;
use super::history::{GAP, Looseness};
use super::reads::numbered;
use super::{Replay, apply};
use crate::paths;
use crate::script::ScriptStep;
use crate::shell::{Action, View};
use regex::Regex;
use rustc_hash::FxHashMap;
use sightline_capture::{FileChange, Operation, parse_unified_diff};
use std::collections::BTreeMap;
use std::sync::LazyLock;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// `path:12:text`, `path-12-text` or `path:text`.
static HIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((?:[A-Za-z]:)?[^\s:][^:\t]{0,300}?\.\w{1,10})(?::(\d+):|-(\d+)-|:)(.*)$"));
static HIT_WITHOUT_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d+)[:-](.*)$"));
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([\w./\\@-]+\.\w{1,5})(?:", line |:)(\d+)"#));

const MAX_PLACES: usize = 200;

impl Replay<'_> {
    /// Reads the current step's output as what `step` printed, which is mostly the same step.
    pub(super) fn scan_output(&mut self, step: &ScriptStep) {
        if self.step.text().is_empty() {
            return;
        }
        let mut views = Vec::new();
        let mut searched = Vec::new();
        let mut folders = vec![step.cwd.clone()];
        let mut is_search = false;
        let mut diffs_head = false;
        for operation in &step.call.operations {
            match operation {
                Operation::Search { path, .. } => {
                    is_search = true;
                    searched.extend(path.as_ref().map(|path| paths::resolve(&step.cwd, path)));
                }
                Operation::Inspect { path, .. } => {
                    let path = paths::resolve(&step.cwd, path);
                    views.extend((self.exists(&self.key(&path)) == Some(true)).then(|| View::anywhere(path)));
                }
                // An edit tool may echo the lines around its change.
                Operation::Edit(edit) if step.succeeded() => {
                    views.push(View::anywhere(paths::resolve(&step.cwd, &edit.path)))
                }
                _ => {}
            }
        }
        for effect in &step.effects {
            folders.insert(0, effect.cwd.clone());
            match &effect.action {
                Action::View(view) => {
                    views.extend(self.expand(&view.path, false).into_iter().map(|path| View { path, ..view.clone() }))
                }
                Action::Search { paths, .. } => {
                    is_search = true;
                    searched.extend(paths.iter().cloned());
                }
                Action::Diff { against_head } => diffs_head |= *against_head && self.is_in_current_root(&effect.cwd),
                _ => {}
            }
        }
        folders.dedup();
        searched.retain(|path| {
            self.exists(&self.key(path)).unwrap_or(sightline_model::text::file_name(path).contains('.'))
        });
        let unclaimed = self.scan_hits(&folders, &searched, is_search);
        views.extend(searched.into_iter().filter(|_| unclaimed > 0).map(View::anywhere));
        if !is_search {
            views.extend(self.scan_places(&folders).into_iter().map(View::anywhere));
        }
        self.scan_diffs(diffs_head);
        self.align(&views);
    }

    /// The file that output names, trying each folder in which the step ran.
    fn named_file(&self, folders: &[String], written: &str, may_be_new: bool) -> Option<String> {
        let mut candidates = folders.iter().map(|folder| paths::resolve(folder, written));
        let unheard_of = candidates
            .clone()
            .next()
            .filter(|path| may_be_new && !written.contains(' ') && self.exists(&self.key(path)).is_none());
        candidates.find(|path| self.exists(&self.key(path)) == Some(true)).or(unheard_of)
    }

    /// Returns how many lines were not search hits.
    fn scan_hits(&mut self, folders: &[String], searched: &[String], is_search: bool) -> usize {
        let mut hits: BTreeMap<String, Vec<(Option<usize>, &str)>> = BTreeMap::new();
        let mut unclaimed = 0;
        let is_read_back = self.step.reads_output_of.is_some();
        for line in self.step.text().lines() {
            let line = numbered(line).filter(|_| is_read_back).map_or(line, |(_, text)| text);
            let with_path = HIT.captures(line).and_then(|hit| {
                let number = hit.get(2).or(hit.get(3)).and_then(|number| number.as_str().parse().ok());
                Some((self.named_file(folders, &hit[1], is_search && number.is_some())?, number, hit.get(4)?.as_str()))
            });
            if let Some((path, number, text)) = with_path {
                hits.entry(path).or_default().push((number, text));
            } else if let Some((hit, text)) =
                HIT_WITHOUT_PATH.captures(line).and_then(|hit| Some((hit[1].parse().ok(), hit.get(2)?.as_str())))
            {
                searched.iter().for_each(|path| hits.entry(path.clone()).or_default().push((hit, text)));
            } else {
                unclaimed += 1;
            }
        }
        for (path, hits) in hits {
            let may_learn =
                is_search && self.is_in_current_root(&path) && (searched.len() == 1 || !searched.contains(&path));
            let key = self.key(&path);
            let history = self.history(&key);
            if may_learn && history.current().is_exact && !history.is_complete(history.current()) {
                hits.iter()
                    .filter_map(|&(number, text)| Some((number?.checked_sub(1)?, text)))
                    .for_each(|(at, text)| history.learn(at, &[text]));
            }
            let lines = history.lines(history.current());
            let positions = hits.into_iter().flat_map(|(number, text)| locate(&lines, number, text)).collect();
            self.show(&key, positions);
        }
        unclaimed
    }

    /// Tracebacks and compilers name a line, and may quote it on the next. Returns the files named.
    fn scan_places(&mut self, folders: &[String]) -> Vec<String> {
        let text = self.step.text();
        let mut files = Vec::new();
        for place in PLACE.captures_iter(text).take(MAX_PLACES) {
            let (Some(path), Ok(number @ 1..)) = (self.named_file(folders, &place[1], false), place[2].parse::<u32>())
            else {
                continue;
            };
            let key = self.key(&path);
            let next_line = text[place.get_match().end()..].lines().nth(1).unwrap_or_default().trim();
            let history = self.history(&key);
            let position = number as usize - 1;
            match history
                .lines(history.current())
                .get(position)
                .is_some_and(|line| !next_line.is_empty() && line.trim() == next_line)
            {
                true => self.show(&key, vec![position]),
                false => self.record.mentioned.push((key, number)),
            }
            if !files.contains(&path) {
                files.push(path);
            }
        }
        files
    }

    fn scan_diffs(&mut self, is_against_head: bool) {
        let text = self.step.text();
        let is_whole =
            !text.contains("truncated") && !text.contains("\n…\n") && !self.step.call.input.to_string().contains('|');
        for edit in parse_unified_diff(text).into_iter().filter(|edit| !edit.path.is_empty()) {
            let key =
                self.key(&paths::resolve(&self.plan.roots.folders[self.plan.segments[self.segment].root], &edit.path));
            let history = self.history(&key);
            let head = history.versions[history.committed].clone();
            let is_in_doubt = !history.current().is_exact || history.looseness != Looseness::Firm;
            // A printed diff recovers what an edit that could not be replayed did.
            let recovers = is_against_head && is_whole && is_in_doubt && history.is_uncommitted();
            match &edit.change {
                FileChange::Patch { hunks, .. } => {
                    let patched =
                        apply::patch(&history.text(&head), hunks).filter(|_| recovers && history.is_complete(&head));
                    // After a commit, or with some changes staged, the diff may start from elsewhere.
                    let agrees = hunks.iter().all(|hunk| {
                        apply::find_lines(&history.lines(history.current()), &hunk.after(), 0, None).is_some()
                    });
                    if let Some(patched) = patched.filter(|_| !agrees || !history.current().is_exact) {
                        self.adopt(&key, &patched.text, true);
                    }
                    let history = self.history(&key);
                    let lines = history.lines(history.current());
                    let found = hunks.iter().filter_map(|hunk| {
                        let start =
                            apply::find_lines(&lines, &hunk.after(), 0, hunk.new_start.map(|start| start as usize))?;
                        Some(start..start + hunk.after().len())
                    });
                    let positions = found.flatten().collect();
                    self.show(&key, positions);
                }
                FileChange::Write { content, .. } => {
                    if recovers {
                        self.adopt(&key, content, true);
                    }
                    let history = self.history(&key);
                    let is_current = history.text(history.current()) == *content;
                    self.show(&key, (0..content.lines().count()).filter(|_| is_current).collect());
                }
                _ => {}
            }
        }
    }

    /// Finds runs of output lines in the viewed files. The longest run wins, so a common line is not credited elsewhere.
    pub(super) fn align(&mut self, views: &[View]) {
        let keys: Vec<String> = views.iter().map(|view| self.key(&view.path)).collect();
        keys.iter().for_each(|key| _ = self.history(key));
        let lines_of = |key: &String| {
            let history = &self.progress.done.files[key.as_str()];
            history.lines(history.current()).into_iter().map(str::trim).collect()
        };
        let files: Vec<Vec<&str>> = keys.iter().map(lines_of).collect();
        let range =
            |view: usize| views[view].first_line as usize - 1..files[view].len().min(views[view].last_line as usize);
        let mut places: FxHashMap<&str, Vec<(usize, usize)>> = FxHashMap::default();
        for (view, lines) in files.iter().enumerate() {
            range(view)
                .filter(|&at| lines[at] != GAP)
                .for_each(|at| places.entry(lines[at]).or_default().push((view, at)));
        }
        let output: Vec<[&str; 2]> =
            self.step.text().lines().map(|line| [line.trim(), without_margin(line).trim()]).collect();
        let mut runs = Vec::new();
        let mut next = 0;
        while let Some(spellings) = output.get(next) {
            let length = |&(view, at): &(usize, usize)| {
                files[view][at..range(view).end]
                    .iter()
                    .zip(&output[next..])
                    .take_while(|(line, shown)| shown.contains(line))
                    .count()
            };
            let starts = spellings.iter().find_map(|text| places.get(text)).map_or(&[][..], Vec::as_slice);
            let mut lengths: Vec<(usize, (usize, usize))> =
                starts.iter().take(400).map(|start| (length(start), *start)).collect();
            lengths.sort_by_key(|&(length, _)| std::cmp::Reverse(length));
            let best = lengths.first().copied().filter(|&(length, (view, at))| {
                let letters: usize =
                    files[view][at..at + length].iter().map(|line| line.matches(char::is_alphanumeric).count()).sum();
                let is_tied = lengths.get(1).is_some_and(|&(other, (other_view, other_at))| {
                    other == length && (&keys[other_view], other_at) != (&keys[view], at)
                });
                letters >= 6 && (!is_tied || length >= 5)
            });
            next += best.map_or(1, |(length, _)| length);
            runs.extend(best);
        }
        for (length, (view, at)) in runs {
            self.show(&keys[view], (at..at + length).collect());
        }
    }
}

/// A line without its number, or the marker that pytest, rustc and jest put before source.
fn without_margin(line: &str) -> &str {
    static MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s>]*\d+(?: \||[:-])|^>"));
    numbered(line).map(|(_, text)| text).or_else(|| Some(&line[MARGIN.find(line)?.end()..])).unwrap_or(line)
}

/// The 0-based lines that a search hit stands for. After a formatter has run, its number may be off.
fn locate(lines: &[&str], number: Option<usize>, text: &str) -> Vec<usize> {
    let stated = number.and_then(|number| number.checked_sub(1));
    if let Some(at) =
        stated.filter(|&at| lines.get(at).is_some_and(|line| agree(line, text) || line.trim() == text.trim()))
    {
        return vec![at];
    }
    let same = (0..lines.len()).filter(|&at| text.trim().len() > 6 && lines[at].trim() == text.trim());
    match stated {
        Some(stated) => {
            same.min_by_key(|at| at.abs_diff(stated)).filter(|at| at.abs_diff(stated) < 40).into_iter().collect()
        }
        None => same.collect(),
    }
}
