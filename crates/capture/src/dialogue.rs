//! What is said through tool calls: plans, questions with their answers, and refusals.

use crate::Call;
use crate::json::Lenient;
use serde_json::Value;
use sightline_model::MessageKind;

/// In lower case, and with no `_`.
const ASKING_TOOLS: [&str; 6] =
    ["askuserquestion", "askuser", "askquestion", "askquestions", "question", "requestuserinput"];
const PLANNING_TOOLS: [&str; 7] =
    ["exitplanmode", "createplan", "updateplan", "todowrite", "writetodos", "managetodolist", "updatetodolist"];

/// Clients say so at the start of the result.
const REFUSED_BY_PERSON: [&str; 7] = [
    "The user doesn't want to",
    "The user denied",
    "The user rejected",
    "User denied",
    "User rejected",
    "rejected by user",
    r#"{"status":"denied""#,
];
const REFUSED_BY_SETTINGS: [&str; 3] = ["Permission to use ", "Claude requested permissions", "denied by policy"];
const STOPPED: [&str; 3] = ["aborted by user", "[Request interrupted by user", "User cancelled"];
const OPENING_BYTES: usize = 80;

fn opens_with_any(text: &str, phrases: &[&str]) -> bool {
    let first_line = text[..text.floor_char_boundary(OPENING_BYTES)].lines().next().unwrap_or_default();
    phrases.iter().any(|phrase| first_line.contains(phrase))
}

/// Takes the text of a refusal.
pub fn is_refusal_by_person(text: &str) -> bool {
    opens_with_any(text, &REFUSED_BY_PERSON)
}

fn plan(input: &Value) -> String {
    let item = |item: &Value| {
        let mark = if item["status"] == "completed" { 'x' } else { ' ' };
        format!("- [{mark}] {}", item.any(&["content", "step", "description", "title"]).text())
    };
    let list = input.any(&["todos", "todoList", "plan"]);
    let prose = input["plan"].owned().or_else(|| list.owned()).or_else(|| input["explanation"].owned());
    prose.into_iter().chain(list.items().iter().map(item)).collect::<Vec<_>>().join("\n")
}

fn questions(input: &Value) -> String {
    let option = |option: &Value| match option["description"].as_str() {
        Some(description) => format!("\n- {}: {description}", option["label"].text()),
        None => format!("\n- {}", option.as_str().unwrap_or(option["label"].text())),
    };
    let question = |question: &Value| {
        let options = question.any(&["options", "choices"]).items().iter().map(option);
        options.fold(question.any(&["question", "prompt"]).text().to_owned(), |text, option| text + &option)
    };
    let asked = input["questions"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    asked.iter().map(question).collect::<Vec<_>>().join("\n\n")
}

impl Call {
    /// What the agent says in this call, and then what it is told.
    pub fn dialogue(&self) -> Vec<(MessageKind, String)> {
        let tool = self.tool.to_lowercase().replace('_', "");
        let said = match tool.as_str() {
            tool if ASKING_TOOLS.contains(&tool) => Some((MessageKind::Question, questions(&self.input))),
            tool if PLANNING_TOOLS.contains(&tool) => Some((MessageKind::Plan, plan(&self.input))),
            _ => None,
        };
        let awaits_answer = tool == "exitplanmode" || ASKING_TOOLS.contains(&tool.as_str());
        let told = self.output.as_ref().and_then(|output| {
            // A command that ran, or a file that was read, may have any words.
            let never_ran = output.exit_code.is_none() && (output.failed || output.text.lines().count() == 1);
            let kind = match &output.text {
                text if never_ran && opens_with_any(text, &STOPPED) => MessageKind::Interruption,
                text if never_ran && (is_refusal_by_person(text) || opens_with_any(text, &REFUSED_BY_SETTINGS)) => {
                    MessageKind::Refusal
                }
                _ if awaits_answer && !output.failed => MessageKind::Answer,
                _ => return None,
            };
            Some((kind, output.text.clone()))
        });
        said.into_iter().chain(told).filter(|(_, text)| !text.trim().is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Output;
    use serde_json::json;

    fn dialogue(tool: &str, input: Value, output: Output) -> Vec<(MessageKind, String)> {
        Call { tool: tool.into(), input, output: Some(output), ..Call::default() }.dialogue()
    }

    #[test]
    fn a_question_has_its_options_and_its_answer() {
        let input =
            json!({"questions": [{"question": "Which?", "options": [{"label": "A", "description": "Fast"}, "B"]}]});
        let expected = [(MessageKind::Question, "Which?\n- A: Fast\n- B".into()), (MessageKind::Answer, "B".into())];
        assert_eq!(dialogue("request_user_input", input, Output::of("B")), expected);
    }

    #[test]
    fn a_command_that_prints_a_refusal_was_not_refused() {
        let text = "The user denied this operation.";
        assert_eq!(dialogue("bash", Value::Null, Output::exited(text, Some(1))), []);
        let refused = Output { failed: true, ..Output::of(text) };
        assert_eq!(dialogue("bash", Value::Null, refused), [(MessageKind::Refusal, text.into())]);
    }
}
