//! Cline and its forks, such as Roo Code and Kilo Code: the messages as they went to the model.

mod results;
mod tools;
mod xml;

use super::lists::latest_list;
use super::{Format, between, log_of, split_list};
use crate::json::{Lenient, enclosed};
use crate::usage::UsageFields;
use crate::{Call, Identity, Item, Transcript};
use jiff::Timestamp;
use serde_json::{Value, json};
use sightline_model::{MessageKind, NodeId};

const USAGE: UsageFields = UsageFields {
    input: "/inputTokens",
    outputs: &["/outputTokens"],
    cache_read: "/cacheReadTokens",
    cache_write: "/cacheWriteTokens",
    cost_usd: "/cost",
    input_includes_cache: true,
    ..UsageFields::NONE
};

pub(super) const FORMAT: Format = Format {
    name: "cline",
    recognises: |first| {
        let is_task = first["role"] == "user" && first["content"].content().contains("<environment_details>");
        is_task || first["sessionId"].is_string() && first["messages"].is_array() && first["agent"].is_string()
    },
    identify,
    // Restoring a checkpoint cuts the list short.
    gather: Some(|mut values| match &values[..] {
        [session] if session["messages"].is_array() => values.remove(0),
        _ => json!({"messages": values}),
    }),
    split: |mut session| {
        if let Some(fields) = session.as_object_mut() {
            fields.retain(|key, _| key == "origin" || key == "messages");
        }
        split_list(session, "messages")
    },
    interpret,
    ..Format::LINES
};

fn identify(first: &Value) -> Identity {
    log_of(first["sessionId"].owned(), NodeId::of(&[&first["content"].content()]).to_string())
}

/// A call, and what came back.
struct Exchange {
    call: Call,
    result: Option<Value>,
}

/// An item of the transcript, or a call whose result is still to be found.
enum Entry {
    Done(Item),
    Exchange(Box<Exchange>),
}

#[derive(Default)]
struct Task {
    transcript: Transcript,
    /// What the model said and asked for in its last message.
    pending: Vec<Entry>,
}

fn interpret(records: &[Value]) -> Transcript {
    let mut task = Task::default();
    task.transcript.version = records.iter().find_map(|record| record["origin"]["version"].owned());
    for (index, message) in latest_list(records, |message| message["ts"].time(), |_| 0) {
        let time = message["ts"].time();
        let whole = [json!({"type": "text", "text": message["content"]})];
        let blocks = if message["content"].is_string() { &whole } else { message["content"].items() };
        match message["role"].text() {
            _ if message["isSummary"] == true => task.transcript.compact(&message["content"].content()),
            "assistant" => {
                task.settle();
                task.transcript.add_usage(
                    &message["metrics"],
                    &USAGE,
                    message["modelInfo"].any(&["id", "modelId"]).text(),
                );
                blocks.iter().for_each(|block| task.take_from_model(block, index, time));
            }
            "user" => task.take_from_client(blocks, index, time),
            "" if message["type"] == "reasoning" => {}
            unknown => task.transcript.count_unknown(unknown, message),
        }
    }
    task.settle();
    task.transcript
}

impl Task {
    fn ask(&mut self, id: Option<String>, tool: &str, input: Value, index: u32, time: Option<Timestamp>) {
        let id = id.unwrap_or_else(|| format!("call-{index}-{}", self.pending.len()));
        let said = input.any(&["result", "question", "response"]).owned().filter(|_| tools::talks_to_user(tool));
        let call = Call { id, tool: tool.into(), input, time, ..Call::default() };
        self.pending.push(Entry::Exchange(Box::new(Exchange { call, result: None })));
        self.say(&said.unwrap_or_default());
    }

    fn say(&mut self, text: &str) {
        let (thought, reply) = text.split_once("</thinking>").unwrap_or(("", text));
        self.add_statement(MessageKind::Reasoning, thought);
        self.add_statement(MessageKind::Reply, reply);
    }

    fn add_statement(&mut self, kind: MessageKind, text: &str) {
        let text = text.replace("<thinking>", "").replace("</thinking>", "");
        self.pending.extend(Item::statement(kind, &text, None).map(Entry::Done));
    }

    fn take_from_model(&mut self, block: &Value, index: u32, time: Option<Timestamp>) {
        match block["type"].text() {
            "tool_use" => self.ask(block["id"].owned(), block["name"].text(), block["input"].clone(), index, time),
            "text" => {
                let mut rest = block["text"].text();
                while let Some(found) = xml::first_call(rest) {
                    self.say(found.before);
                    self.ask(None, found.tool, found.input, index, time);
                    rest = found.after;
                }
                self.say(rest);
            }
            "thinking" | "reasoning" | "redacted_thinking" => {
                self.add_statement(MessageKind::Reasoning, block.any(&["thinking", "text"]).text())
            }
            unknown => self.transcript.count_unknown(unknown, block),
        }
    }

    /// Gives a result to the first call that lacks one and passes the test. Returns whether the user speaks in it.
    fn answer(&mut self, result: Value, is_its_call: impl Fn(&Call) -> bool) -> bool {
        let mut open = self.pending.iter_mut().filter_map(|entry| match entry {
            Entry::Exchange(exchange) if exchange.result.is_none() => Some(exchange),
            _ => None,
        });
        let Some(exchange) = open.find(|exchange| is_its_call(&exchange.call)) else {
            self.transcript.lost_calls += usize::from(results::tells_of_work(result.text()));
            return true;
        };
        let is_from_user = tools::talks_to_user(&exchange.call.tool) || result.text().starts_with("The user");
        exchange.result = Some(result);
        is_from_user
    }

    fn take_from_client(&mut self, blocks: &[Value], index: u32, time: Option<Timestamp>) {
        let mut spoken: Vec<String> = Vec::new();
        let mut blocks = blocks.iter();
        while let Some(block) = blocks.next() {
            let text = block.any(&["text", "content"]).content();
            let heading = results::split_heading(&text);
            let body = heading.map_or(&*text, |(_, body)| body).to_owned();
            let is_from_user = match (block["tool_use_id"].as_str(), heading) {
                (Some(id), _) if text.is_empty() => self.answer(block["content"].clone(), |call| call.id == id),
                (Some(id), _) => self.answer(body.clone().into(), |call| call.id == id),
                (_, Some((tool, ""))) => {
                    let body = blocks.next().map_or("", |next| next["text"].text());
                    let is_from_user = self.answer(body.into(), |call| call.tool.ends_with(tool));
                    spoken.extend(is_from_user.then(|| body.into()));
                    false
                }
                (_, Some((tool, _))) => self.answer(body.clone().into(), |call| call.tool.ends_with(tool)),
                _ if results::says_it_was_skipped(&text) => {
                    self.answer(body.clone().into(), |_| true);
                    false
                }
                _ => true,
            };
            spoken.extend(is_from_user.then_some(body));
        }
        // The results of parallel calls may each have a message of their own.
        if !spoken.is_empty() {
            self.settle();
        }
        for (number, text) in spoken.iter().enumerate() {
            self.take_words(text, &format!("{index}-{number}"), time);
        }
    }

    fn take_words(&mut self, text: &str, id: &str, time: Option<Timestamp>) {
        let transcript = &mut self.transcript;
        if text.trim_start().starts_with("<environment_details>") {
            let headings = ["# Current Working Directory (", "# Current Workspace Directory ("];
            let cwd = headings.iter().find_map(|heading| enclosed(text, heading, ") Files"));
            transcript.cwd = transcript.cwd.take().or(cwd.map(str::to_owned));
            return;
        }
        let mut pieces = text.split("<file_content path=\"");
        let own_words = pieces.next().unwrap_or_default();
        let typed = ["task", "feedback", "answer", "user_message"].iter().find_map(|tag| between(own_words, tag));
        let in_newer_form = || Some(enclosed(own_words, "<user_input", "</user_input>")?.split_once('>')?.1);
        transcript.prompt(typed.or_else(in_newer_form).unwrap_or_default(), time);
        for (number, (path, content)) in pieces.filter_map(|piece| piece.split_once("\">")).enumerate() {
            transcript.push_call(Call::attachment(format!("file-{id}-{number}"), path, content, time));
        }
    }

    fn settle(&mut self) {
        for entry in self.pending.drain(..) {
            match entry {
                Entry::Done(item) => self.transcript.items.push(item),
                Entry::Exchange(exchange) => tools::understand(exchange.call, exchange.result.as_ref())
                    .into_iter()
                    .for_each(|it| self.transcript.push_call(it)),
            }
        }
    }
}
