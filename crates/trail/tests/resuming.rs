//! Following a session record by record gives what a replay from the start does, whatever arrives and in whichever
//! order. For a longer search, set `SEEDS` to a range such as `0..500`, or `LOGS` to real logs and `CLONE` to their code.

mod support;

use fastrand::Rng;
use serde_json::Value;
use sightline_capture::LogReader;
use sightline_git::Checkout;
use sightline_model::{Correction, Repository, Source};
use sightline_trail::{Cause, Context, LookBack};
use std::path::{Path, PathBuf};
use support::follower::{Follower, Graphs};
use support::random_session::{self, FILES, Format};
use support::*;

/// Some records are held back, and some come twice.
fn as_delivered(random: &mut Rng, mut records: Vec<Source>) -> Vec<Source> {
    for position in 0..records.len() {
        let later = random.usize(position..records.len().min(position + 20));
        match random.u8(..30) {
            0..=1 => records[position..=later].rotate_left(1),
            2 => records.insert(later, records[position].clone()),
            _ => {}
        }
    }
    records
}

fn follow_random_session(seed: u64) -> Vec<LookBack> {
    let mut random = Rng::with_seed(seed);
    let repository = random_session::repository();
    let start = match seed % 3 {
        0 => context(Some(&repository), Some("c0")),
        1 => context(Some(&repository), None),
        _ => context(None, None),
    };
    let format = if seed.is_multiple_of(2) { Format::Events } else { Format::ClaudeCode };
    let records = random_session::records(&mut random, format, 30);
    let mut follower = Follower::default();
    let mut corrections = Vec::new();
    let mut look_backs = Vec::new();
    for (position, record) in as_delivered(&mut random, records).into_iter().enumerate() {
        follower.add(record);
        if random.u8(..40) == 0 {
            let id = corrections.len() as i64 + 1;
            let entry = random_session::any_remark(&mut random, start.repository_id, id);
            corrections.push(Correction { id, author: "Ada".into(), time: 0, session: None, entry });
        }
        // Records also arrive in groups.
        if random.u8(..5) > 0 {
            let context = Context { corrections: &corrections, ..start };
            look_backs.push(follower.catch_up(&context));
            follower.assert_is_as_fresh(&context, &format!("seed {seed}, record {position}"));
        }
    }
    look_backs
}

#[test]
fn late_repeated_and_rewound_records_give_what_a_fresh_replay_does() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..12".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let look_backs: Vec<LookBack> =
        (first.parse().unwrap()..end.parse().unwrap()).flat_map(follow_random_session).collect();
    for cause in [Cause::Call, Cause::Words, Cause::LaterRead, Cause::Commit, Cause::Hindsight, Cause::People] {
        assert!(look_backs.iter().any(|it| it.cause == cause), "no record reached back for the cause {cause:?}");
    }
    let steps_kept: u32 = look_backs.iter().map(|it| it.steps_kept).sum();
    assert!(steps_kept as usize > 5 * look_backs.len(), "{steps_kept} steps were kept in {} rounds", look_backs.len());
}

#[test]
fn a_record_reaches_back_no_further_than_what_it_alters() {
    let repository = random_session::repository();
    let context = context(Some(&repository), Some("c0"));
    let mut follower = Follower::default();
    let mut after = |seq: i64, event: Value| {
        follower.add(event_source(vec![event_record(seq, &event)]));
        let LookBack { steps_kept, cause } = follower.catch_up(&context);
        (steps_kept, cause)
    };
    for step in 0..20 {
        assert_eq!(after(10 * step, edit("cart.py", "return x", &format!("return x + {step}"))).0, step as u32);
    }
    assert_eq!(after(200, sh("cat pay.py", FILES[1].1)), (20, Cause::NewSteps));
    assert_eq!(after(145, sh("ls", "cart.py")), (15, Cause::Call));
    assert_eq!(after(210, sh("git commit -am Tax", "[main 1234abc] Tax")).0, 0);
    assert_eq!(after(220, sh("pytest", "3 passed in 0.1s")), (23, Cause::NewSteps));
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.into()];
    }
    let entries = std::fs::read_dir(path).unwrap();
    let mut files: Vec<_> = entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

/// Checks after each of so many groups of its records.
fn follow_real_log(log: &Path, repository: Option<&dyn Repository>, rounds: usize) {
    let mut reader = match LogReader::open(std::fs::File::open(log).unwrap()) {
        Err(error) if error.is_no_log() => return,
        reader => reader.unwrap(),
    };
    let (_, mut source) = reader.read_sessions().unwrap().remove(0);
    let records = std::mem::take(&mut source.records).into_iter();
    let records = records.map(|record| Source { records: vec![record], ..source.clone() }).collect();
    let records = as_delivered(&mut Rng::with_seed(1), records);
    let cache = Graphs::default();
    let context = Context { repository, cache: &cache, ..context(None, None) };
    let mut follower = Follower::default();
    for (round, group) in records.chunks(records.len().div_ceil(rounds)).enumerate() {
        group.iter().for_each(|record| follower.add(record.clone()));
        follower.catch_up(&context);
        follower.assert_is_as_fresh(&context, &format!("{}, round {round}", log.display()));
    }
}

#[test]
fn real_logs_give_what_a_fresh_replay_does() {
    const SHORT_LOG_BYTES: u64 = 150_000;
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/sessions");
    if let Some(logs) = std::env::var_os("LOGS") {
        let clone = std::env::var_os("CLONE").map(|folder| Checkout::open(Path::new(&folder)).unwrap());
        for log in files_under(Path::new(&logs)) {
            follow_real_log(&log, clone.as_ref().map(|it| it as &dyn Repository), 60);
        }
    } else if samples.is_dir() {
        let short = files_under(&samples).into_iter().filter(|log| log.metadata().unwrap().len() < SHORT_LOG_BYTES);
        short.for_each(|log| follow_real_log(&log, None, 5));
    } else {
        // What `eprintln!` prints, the test harness hides.
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: ../shared/sessions is absent\n").unwrap();
    }
}
