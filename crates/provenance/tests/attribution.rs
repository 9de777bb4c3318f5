//! Who is credited with a patch, and who is not.

use sightline_model::{CommitFacts, Patch, PatchHunk, PatchedFile, SessionWriting, Writing};
use sightline_provenance::attribute;

const HOUR: i64 = 3_600_000;
const REFUND: &str = "def refund(order, amount):\n    if amount > order.total:\n        raise ValueError('the refund is larger than the order')\n    ledger.book(order.customer, -amount, reason='refund of an order')\n    mail.send(order.customer, template='refund', amount=amount)";

/// The commit is at time 0.
fn wrote(session: &str, step: u32, hours: i64, path: &str, lines: &str) -> SessionWriting {
    let writing = Writing { path: path.into(), added: vec![lines.into()], removed: Vec::new() };
    SessionWriting { session: session.into(), step, time: Some(hours * HOUR), writing }
}

fn credits(added: &str, writings: &[SessionWriting]) -> Vec<String> {
    let hunk = PatchHunk { new_start: 1, added: added.lines().map(Into::into).collect(), ..PatchHunk::default() };
    let file = PatchedFile { path: "pay.py".into(), old_path: "pay.py".into(), hunks: vec![hunk] };
    let patch = Patch { commit: Some(CommitFacts::default()), files: vec![file] };
    let credits = attribute(&patch, writings, &[]).added.into_iter();
    credits.map(|it| format!("{}-{} {}#{}", it.start_line, it.end_line, it.origin.session_id, it.origin.step)).collect()
}

#[test]
fn a_later_edit_takes_its_own_line_and_a_persons_line_has_no_author() {
    let committed = REFUND.replace(", reason='refund of an order'", "").replace(" > ", " >= ");
    let writings =
        [wrote("a", 1, -2, "pay.py", REFUND), wrote("a", 4, -1, "pay.py", "    ledger.book(order.customer, -amount)")];
    assert_eq!(credits(&committed, &writings), ["1-1 a#1", "3-3 a#1", "4-4 a#4", "5-5 a#1"]);
}

#[test]
fn no_session_writes_a_commit_that_came_before_it() {
    assert_eq!(credits(REFUND, &[wrote("late", 1, 1, "pay.py", REFUND)]), [""; 0]);
}

#[test]
fn lines_are_followed_to_another_file_and_through_a_formatter() {
    let formatted = REFUND.replace('\'', "\"").replace("mail.send(", "mail.send(\n        ");
    assert_eq!(credits(&formatted, &[wrote("a", 2, -1, "old/pay.py", REFUND)]), ["1-6 a#2"]);
}

#[test]
fn a_common_line_in_old_work_is_a_coincidence() {
    let old = wrote("old", 1, -900, "pay.py", "def charge():\n    return None");
    assert_eq!(credits("def void():\n    return None", &[old]), [""; 0]);
    assert_eq!(credits("retries = 3", &[wrote("new", 1, -1, "pay.py", "retries = 3")]), ["1-1 new#1"]);
}

#[test]
fn old_work_counts_if_the_patch_has_all_of_it_and_not_if_it_copies_a_part() {
    let small = "MAX_RETRIES = settings.mail.retries";
    assert_eq!(credits(small, &[wrote("old", 1, -900, "pay.py", small)]), ["1-1 old#1"]);
    let module = [REFUND, &"ledger.close(year, month, day, books=all_books)\n".repeat(20)].join("\n");
    assert_eq!(credits(REFUND, &[wrote("old", 1, -900, "pay.py", &module)]), [""; 0]);
}
