//! A session as Markdown: the verdict, and then every message and step, whole. It loads nothing from elsewhere.

use crate::words;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use sightline_model::text::one_line;
use sightline_model::{Happened, Message, MessageKind, ProjectedStep, Projection, WholeCall, Why};
use std::collections::HashMap;

/// Whether Markdown has no HTML, image or odd link, and leaves nothing open that would swallow what follows.
fn is_harmless(text: &str) -> bool {
    let followed = format!("{text}\n\n# next");
    let is_harmful = |event: &Event<'_>| match event {
        Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
        Event::Start(Tag::Link { dest_url, .. }) => {
            dest_url.contains(':') && !["https://", "http://"].iter().any(|it| dest_url.starts_with(it))
        }
        _ => false,
    };
    // Tables change what is code. A definition would give a meaning to words in another message.
    [Options::empty(), Options::ENABLE_TABLES].into_iter().all(|options| {
        let parser = Parser::new_ext(&followed, options);
        let defines_links = parser.reference_definitions().iter().next().is_some();
        let events: Vec<Event<'_>> = parser.collect();
        !defines_links
            && !events.iter().any(is_harmful)
            && matches!(events.last(), Some(Event::End(TagEnd::Heading(_))))
    })
}

fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}{}{fence}", if text.ends_with('\n') { "" } else { "\n" })
}

/// As it was written, or else as code. Either way, no character is changed.
fn block(text: &str) -> String {
    if is_harmless(text) { text.into() } else { fenced("text", text) }
}

fn inline(text: &str) -> String {
    let line = one_line(text, Why::MAX_CHARACTERS);
    if is_harmless(&format!("- {line}")) {
        return line;
    }
    line.chars().flat_map(|letter| letter.is_ascii_punctuation().then_some('\\').into_iter().chain([letter])).collect()
}

fn add_message(blocks: &mut Vec<String>, message: &Message) {
    let level = if message.kind == MessageKind::Prompt { "##" } else { "###" };
    blocks.push(format!("{level} {} · turn {}, message {}", message.heading(), message.turn, message.number));
    blocks.push(block(&message.text));
}

fn add_step(blocks: &mut Vec<String>, projection: &Projection, step: &ProjectedStep, call: Option<&WholeCall>) {
    let ProjectedStep { row, detail, .. } = step;
    blocks.push(format!("#### Step {}: {}", row.number, inline(&row.sentence)));
    if !detail.changes.is_empty() {
        let quote = |why: &Why| format!("{} (from {})", inline(&why.text), why.source.explain());
        blocks.push(format!("Reason: {}", detail.reason.as_ref().map_or("the log gives none.".into(), quote)));
    }
    let undone = projection.report().undone.iter().filter(|it| it.step == row.number);
    blocks.extend(undone.map(|it| format!("The change to {} was undone at step {}.", inline(&it.path), it.undone_at)));
    for change in &detail.changes {
        blocks.extend(change.diff.as_ref().map(|diff| fenced("diff", &format!("--- {}\n{diff}", change.target.path))));
    }
    for (name, text) in call.iter().flat_map(|call| [("Input", &call.input), ("Output", &call.output)]) {
        blocks.extend((!text.is_empty()).then(|| format!("{name}:\n\n{}", fenced("text", text))));
    }
}

/// `calls` are by step.
pub fn as_markdown(projection: &Projection, calls: &HashMap<u32, WholeCall>) -> String {
    let summary = &projection.summary;
    let assessment = &projection.report().assessment;
    let mut blocks =
        vec![format!("# {}", inline(&summary.title)), format!("Session: {}", inline(&words::facts(summary)))];
    blocks.push(format!("Verdict: {}.", assessment.verdict.as_str()));
    blocks.extend(assessment.reasons.iter().map(|it| format!("- {}: {}", it.rule.as_str(), inline(&it.message))));
    for happened in projection.in_order() {
        match happened {
            Happened::Message(message) => add_message(&mut blocks, message),
            Happened::Step(step) => add_step(&mut blocks, projection, step, calls.get(&step.row.number)),
        }
    }
    blocks.join("\n\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_load_run_or_spill_over_becomes_code() {
        let harmful = [
            "![a](https://a.test/a.png)",
            "a <img src=x>",
            "[a](javascript:b())",
            "```\nopen",
            "<!-- open",
            "[a]: https://a.test",
        ];
        for text in harmful {
            let written = block(text);
            assert!(written.starts_with("```") && written.contains(text) && is_harmless(&written), "{written}");
            assert!(is_harmless(&format!("# {}", inline(text))), "{text}");
        }
        let plain = "Use `Vec<T>`, as [the book](https://a.test) says:\n\n```html\n<b>\n```";
        assert_eq!(block(plain), plain);
    }
}
