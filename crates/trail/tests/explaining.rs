//! The request and the reason behind an edit, the lines that it wrote, what was undone, and what it all cost.

mod support;

use serde_json::{Value, json};
use sightline_model::{StepDetail, Why, WhySource};
use sightline_trail::Analysis;
use support::*;

const CART: &str = "def cart_total(items):\n    return sum(it.price for it in items)\n";
const MAIL: &str = "def send_mail(to):\n    return smtp.send(to)\n";

fn session(events: &[Value]) -> Analysis {
    analysed(Some(&Commits(vec![vec![("cart.py", CART), ("mail.py", MAIL)]])), Some("c0"), events)
}

fn says(text: &str) -> Value {
    json!({"reply": text})
}

fn asks(text: &str) -> Value {
    json!({"prompt": text})
}

fn count_quantities() -> Value {
    edit("cart.py", "it.price for", "it.price * it.quantity for")
}

fn retry_mail() -> Value {
    edit("mail.py", "smtp.send(to)", "smtp.send(to, retries=MAX_RETRIES)")
}

fn edits(analysis: &Analysis) -> Vec<&StepDetail> {
    analysis.steps.iter().map(|step| &step.detail).filter(|it| !it.changes.is_empty()).collect()
}

fn told(why: &Option<Why>) -> Option<(&str, WhySource)> {
    why.as_ref().map(|it| (it.text.as_str(), it.source))
}

#[test]
fn the_diagnosis_is_the_reason_and_filler_is_none() {
    let diagnosis = "The bug is that `cart_total` ignores the quantity.";
    let events = [
        asks("Totals are low"),
        says(diagnosis),
        sh("cat cart.py", CART),
        says("Now apply the fix:"),
        count_quantities(),
    ];
    let analysis =
        session(&[&events[..], &[asks("Also retry mail"), says("Now update the mailer:"), retry_mail()]].concat());
    let reasons: Vec<_> = edits(&analysis).into_iter().map(|it| told(&it.reason)).collect();
    assert_eq!(reasons, [Some((diagnosis, WhySource::EarlierStatement)), None]);
    assert_eq!(told(&analysis.report.assessment.changed[0].request), Some(("Totals are low", WhySource::Prompt)));
}

#[test]
fn each_edit_takes_its_own_item_of_the_summary() {
    let items = ["`send_mail` retries, so that a busy server loses no mail", "`cart_total` was missing the quantity"];
    let summary = format!("Done:\n\n- {}\n- {}\n\nAll tests pass.", items[0], items[1]);
    let analysis = session(&[asks("Mend both"), count_quantities(), retry_mail(), says(&summary)]);
    let reasons: Vec<_> = edits(&analysis).into_iter().map(|it| told(&it.reason)).collect();
    assert_eq!(reasons, [items[1], items[0]].map(|it| Some((it, WhySource::ClosingSummary))));
}

#[test]
fn assent_stands_for_the_plan_and_going_on_for_the_request_before() {
    let plan = "I would multiply by the quantity in `cart_total`.";
    let analysis = session(&[
        asks("Why are totals low?"),
        says(plan),
        asks("Yes, go ahead"),
        count_quantities(),
        asks("continue"),
        retry_mail(),
    ]);
    let requests: Vec<_> = edits(&analysis).into_iter().map(|it| told(&it.request)).collect();
    assert_eq!(requests, [Some((plan, WhySource::ApprovedPlan)); 2]);
}

#[test]
fn what_is_put_back_after_an_objection_is_undone_and_its_cost_is_known() {
    let paid = |mut event: Value, dollars: f64| {
        event["usage"] = json!({"output_tokens": 10, "cost_usd": dollars});
        event
    };
    for undo in [edit("cart.py", " * it.quantity", ""), sh("git checkout -- cart.py", "")] {
        let events = [
            asks("Go"),
            paid(retry_mail(), 1.0),
            paid(count_quantities(), 2.0),
            asks("No, revert the cart"),
            paid(undo, 4.0),
        ];
        let Analysis { report, steps, messages, .. } = session(&events);
        let undone: Vec<_> = report.undone.iter().map(|it| (it.step, it.undone_at, told(&it.objection))).collect();
        assert_eq!(undone, [(2, 3, Some(("No, revert the cart", WhySource::Prompt)))]);
        assert_eq!(messages.iter().map(|it| it.steps_in).collect::<Vec<_>>(), [false, true]);
        assert_eq!([report.spending.usage.cost_usd, report.spending.usage_undone.cost_usd], [Some(7.0), Some(2.0)]);
        assert_eq!(report.turns.iter().map(|it| it.usage.output_tokens).collect::<Vec<_>>(), [20, 10]);
        assert!(steps[2].bulk.writings().iter().all(|it| it.added.is_empty()), "putting a line back is not writing it");
    }
}

#[test]
fn moving_a_file_neither_writes_nor_undoes_its_lines() {
    let Analysis { report, steps, .. } = session(&[count_quantities(), sh("git mv cart.py basket.py", "")]);
    assert_eq!(steps[0].bulk.writings()[0].added, ["    return sum(it.price * it.quantity for it in items)"]);
    assert!(steps[1].bulk.writings().iter().all(|it| it.added.is_empty()));
    assert_eq!(report.undone, []);
}

fn written_paths(files: Vec<(&'static str, &'static str)>, cwd: &str, events: &[Value]) -> Vec<String> {
    let mut events = events.to_vec();
    events.iter_mut().for_each(|event| event["cwd"] = cwd.into());
    let analysis = analysed(Some(&Commits(vec![files])), Some("c0"), &events);
    analysis.steps.iter().flat_map(|it| it.bulk.writings()).map(|it| it.path.clone()).collect()
}

#[test]
fn a_nested_worktree_is_the_project_even_if_the_checkout_around_it_is_used_more() {
    let files = vec![("app/cart.py", CART), ("app/mail.py", MAIL), ("docs/notes.md", "Notes\n")];
    let events = [
        edit("/shop/app/cart.py", "sum", "max"),
        edit("/shop/app/mail.py", "smtp", "relay"),
        edit("docs/notes.md", "Notes", "Limits"),
    ];
    assert_eq!(written_paths(files, "/shop/.worktrees/1", &events), ["app/cart.py", "app/mail.py", "docs/notes.md"]);
}

#[test]
fn a_new_file_with_a_common_name_does_not_make_its_folder_the_project() {
    let files = vec![("README.md", "Shop\n"), ("docs/notes.md", "Notes\n")];
    let write = json!({"tool_name": "write", "input": {"path": "docs/api/README.md", "content": "Routes\n"}});
    assert_eq!(written_paths(files, "/shop", &[write]), ["docs/api/README.md"]);
}

#[test]
fn a_file_that_the_log_creates_is_written_even_if_the_named_commit_has_it() {
    let patch = "*** Begin Patch\n*** Add File: notes.md\n+Notes\n*** End Patch";
    let create = json!({"tool_name": "apply_patch", "input": {"patch": patch}});
    assert_eq!(written_paths(vec![("notes.md", "Notes\n")], "/shop", &[create]), ["notes.md"]);
}

#[test]
fn trouble_with_a_tool_is_no_reason() {
    let trouble = says("The issue is that the Read tool shows tabs as spaces, so `cart_total` didn't match.");
    assert_eq!(edits(&session(&[asks("Go"), trouble, count_quantities()]))[0].reason, None);
}

#[test]
fn the_reason_for_a_change_is_not_that_for_taking_it_back() {
    let diagnosis = "The bug is that `cart_total` ignores the quantity.";
    let put_back = edit("cart.py", "it.price * it.quantity for", "it.price for");
    let analysis =
        session(&[asks("Totals are low"), says(diagnosis), count_quantities(), asks("Revert that"), put_back]);
    let reasons: Vec<_> = edits(&analysis).into_iter().map(|it| told(&it.reason).map(|it| it.0)).collect();
    assert_eq!(reasons, [Some(diagnosis), None]);
}

#[test]
fn a_cue_that_is_quoted_or_explains_something_else_makes_no_reason() {
    for words in [
        r#"- "Stop here if you don't want your cart to be counted again.""#,
        "Now let me update the sum to reflect this change:",
        "I'll ignore that warning, since it is a pre-existing one.",
        "The local branch is stale, so I'm branching from the remote.",
        "I'll fix these lint errors. Let me read the file first.",
    ] {
        let analysis = session(&[asks("Reword it"), says(words), count_quantities()]);
        assert_eq!(told(&edits(&analysis)[0].reason), None);
    }
}

#[test]
fn a_comment_is_a_reason_if_it_gives_grounds() {
    let reason_with = |comment: &str| {
        let commented = edit("mail.py", "    return", &format!("    # {comment}\n    return"));
        edits(&session(&[asks("Tidy up"), commented]))[0].reason.clone().map(|it| it.source)
    };
    assert_eq!(reason_with("No retry here, because the queue has its own"), Some(WhySource::Comment));
    assert_eq!(reason_with("If the server failed with an error, pass it on"), None);
}

#[test]
fn a_symbols_reason_is_not_that_of_an_edit_that_was_undone() {
    let standing = "The total should be rounded instead.";
    let events = [
        says("The bug is that `cart_total` in cart.py ignores the quantity."),
        count_quantities(),
        asks("No, revert that"),
        edit("cart.py", " * it.quantity", ""),
        asks("Round it"),
        says(standing),
        edit("cart.py", "it.price", "round(it.price)"),
    ];
    assert_eq!(told(&session(&events).report.assessment.changed[0].why), Some((standing, WhySource::Reasoning)));
}

#[test]
fn a_repair_keeps_its_own_cause_beside_a_summary_that_names_its_symbol() {
    let cause = "The linter wants a list here.";
    let summary = says("`cart_total` in cart.py was wrong because it ignored the quantity.");
    let analysis =
        session(&[asks("Go"), says(cause), retry_mail(), edit("cart.py", "in items", "in list(items)"), summary]);
    assert_eq!(told(&edits(&analysis)[1].reason), Some((cause, WhySource::EarlierStatement)));
}

#[test]
fn a_thought_about_how_to_go_about_it_is_no_reason() {
    let reason_after = |thought: &str| {
        let analysis = session(&[asks("Go"), json!({"reasoning": thought}), count_quantities()]);
        edits(&analysis)[0].reason.is_some()
    };
    assert!(!reason_after("Since `cart_total` doesn't take a context, I can leave its parameters in cart.py alone."));
    assert!(reason_after("Totals are low because `cart_total` ignores the quantity."));
}

#[test]
fn words_about_other_work_are_not_taken_for_this_edit() {
    let closes_the_last = says("The mail tests can't be run in parallel either. Now the cart.");
    assert_eq!(told(&edits(&session(&[asks("Go"), closes_the_last, count_quantities()]))[0].reason), None);

    let cause = "The price and quantity of items are missing from the mail, so `send_mail` has to take them.";
    let events = [asks("Go"), says(cause), retry_mail(), says("Next is `cart_total`:"), count_quantities()];
    let analysis = session(&events);
    let reasons: Vec<_> = edits(&analysis).into_iter().map(|it| told(&it.reason).map(|it| it.0)).collect();
    assert_eq!(reasons, [Some(cause), None]);
}

#[test]
fn an_item_that_names_no_changed_code_is_quoted_with_its_list() {
    let list =
        "The total is off in two ways:\n\n1. It rounds twice\n2. The price of items doesn't count their quantity";
    let analysis = session(&[asks("Go"), says(list), count_quantities()]);
    assert_eq!(told(&edits(&analysis)[0].reason), Some((list, WhySource::Reasoning)));

    let own = "`cart_total` doesn't count the quantity of each item";
    let analysis =
        session(&[asks("Go"), says(&format!("Two faults:\n\n1. Mail is lost\n2. {own}")), count_quantities()]);
    assert_eq!(told(&edits(&analysis)[0].reason), Some((own, WhySource::Reasoning)));
}

#[test]
fn the_summary_of_a_turn_is_no_reason_for_the_next_edit_to_the_same_code() {
    let summary = says("`cart_total` in cart.py counts the quantity now, because the price of items was too low.");
    let events =
        [asks("Go"), count_quantities(), summary, asks("Use a list"), edit("cart.py", "in items", "in list(items)")];
    let reasons: Vec<_> = edits(&session(&events)).into_iter().map(|it| it.reason.is_some()).collect();
    assert_eq!(reasons, [true, false]);
}

#[test]
fn a_long_edit_has_words_in_common_with_its_reason() {
    let reason_for = |added: &str| {
        let cause = says("The sandbox is offline, so the packages can't be fetched.");
        let analysis = session(&[
            asks("Go"),
            cause,
            retry_mail(),
            edit("cart.py", "    return", &format!("    {added}\n    return")),
        ]);
        edits(&analysis)[1].reason.is_some()
    };
    assert!(reason_for("pass"));
    assert!(!reason_for(
        "audit(basket, buyer, coupon, country, currency, discount, invoice, ledger, margin, region, season, vendor, wallet)"
    ));
}

#[test]
fn typing_in_what_git_showed_is_not_writing_it() {
    let lost = "def void(order):\n    return ledger.book(order.customer, -order.total, reason='void')\n";
    let added = |command: &str| {
        let analysis = session(&[sh(command, lost), edit("mail.py", "def send_mail", &format!("{lost}def send_mail"))]);
        analysis.steps[1].bulk.writings().iter().map(|it| it.added.len()).sum::<usize>()
    };
    assert_eq!([added("git show HEAD~1:mail.py"), added("python suggest.py")], [0, 1]);
}

#[test]
fn a_fact_that_is_thought_just_before_is_a_reason_and_the_request_retold_is_none() {
    let reason_after = |thought: &str| {
        let mut edit = count_quantities();
        edit["reasoning"] = thought.into();
        edits(&session(&[asks("Go"), edit]))[0].reason.is_some()
    };
    assert!(reason_after("The price in `cart_total` is that of one piece. Let me fix that."));
    assert!(!reason_after("The user wants quantities in `cart_total`. This means I need to change cart.py."));
}

#[test]
fn a_plan_gives_all_of_its_context() {
    let context = "`cart_total` in cart.py adds up the prices.\n\nBuyers of several pieces pay for one.";
    let plan = format!("Implement this plan:\n\n## Context\n\n{context}\n\n## Steps\n\n{}", "Do it well. ".repeat(40));
    let analysis = session(&[asks(&plan), count_quantities()]);
    assert_eq!(told(&edits(&analysis)[0].reason), Some((context, WhySource::PlanItem)));
}

fn reasons(events: &[Value]) -> Vec<Option<String>> {
    edits(&session(events)).into_iter().map(|it| it.reason.clone().map(|it| it.text)).collect()
}

#[test]
fn what_is_stated_before_a_fix_is_its_reason_whatever_was_diagnosed_before() {
    let diagnosis = "The bug is that `cart_total` in cart.py ignores the quantity of items.";
    let slip = "The last replacement left a generator where we take a list. Let me fix that.";
    let mend = edit("cart.py", "in items", "in list(items)");
    let found = reasons(&[asks("Go"), says(diagnosis), count_quantities(), says(slip), mend]);
    assert_eq!(found, [Some(diagnosis.into()), Some(slip.into())]);
}

#[test]
fn a_diagnosis_holds_for_the_next_edit_to_its_file() {
    let diagnosis = "I see the issue. In cart.py, `cart_total` adds the price of items and ignores their quantity.";
    let next = says("Now let me update `line_items`:");
    let second = edit("cart.py", "in items", "in line_items(items)");
    let found = reasons(&[asks("Go"), says(diagnosis), count_quantities(), next, second]);
    assert_eq!(found, [Some(diagnosis.into()), Some(diagnosis.into())]);
}

#[test]
fn a_plans_context_comes_before_its_approach() {
    let context = "Buyers of several pieces pay for one.";
    let approach = "Multiply the price by the quantity in `cart_total` of cart.py.";
    let steps = "Do it well. ".repeat(40);
    let plan =
        format!("Implement this plan:\n\n## Context\n\n{context}\n\n## Approach\n\n{approach}\n\n## Steps\n\n{steps}");
    assert_eq!(reasons(&[asks(&plan), count_quantities()]), [Some(context.into())]);
}

#[test]
fn a_reply_that_is_saved_in_a_document_is_not_the_reason_for_saving_it() {
    let answer = "Refunds never reach the ledger, because the nightly export skips cancelled orders.";
    let save = json!({"tool_name": "write", "input": {"path": "faq.md", "content": answer}});
    assert_eq!(reasons(&[asks("Where are refunds?"), says(answer), asks("Write that down in a file"), save]), [None]);
}
