//! The Bridge's tools, as far as choosing among them goes.

use jarvis_protocol::ModelRequest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::places;
use crate::{
    agents::prompt,
    text::{pattern, shortened},
};

/// Phrases with a tool's words in them that ask for none of the tools.
pub(crate) const NEAR_MISSES: &str = include_str!("../../../phrases/desktop/none.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DesktopTool {
    Screenshot,
    TypeText,
    Click,
    RunCommand,
    ReadFile,
    OpenUrl,
    GetActiveWindow,
}

use DesktopTool::*;

impl DesktopTool {
    pub const ALL: [Self; 7] = [Screenshot, TypeText, Click, RunCommand, ReadFile, OpenUrl, GetActiveWindow];

    pub fn name(self) -> &'static str {
        match self {
            Screenshot => "screenshot",
            TypeText => "type_text",
            Click => "click",
            RunCommand => "run_command",
            ReadFile => "read_file",
            OpenUrl => "open_url",
            GetActiveWindow => "get_active_window",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Screenshot | ReadFile | GetActiveWindow)
    }

    pub fn examples(self) -> impl Iterator<Item = &'static str> {
        let phrases = match self {
            Screenshot => include_str!("../../../phrases/desktop/screenshot.txt"),
            TypeText => include_str!("../../../phrases/desktop/type_text.txt"),
            Click => include_str!("../../../phrases/desktop/click.txt"),
            RunCommand => include_str!("../../../phrases/desktop/run_command.txt"),
            ReadFile => include_str!("../../../phrases/desktop/read_file.txt"),
            OpenUrl => include_str!("../../../phrases/desktop/open_url.txt"),
            GetActiveWindow => include_str!("../../../phrases/desktop/get_active_window.txt"),
        };
        phrases.lines()
    }

    /// Whether the sentence has a word that any request for this tool has. No model is heeded without one.
    pub fn is_cued_by(self, sentence: &str) -> bool {
        match self {
            Screenshot => pattern!(r"(?i)\b(?:screen\w*|display|monitor|desktop|snapshot|capture)\b").is_match(sentence),
            TypeText => pattern!(
                r"(?i)\b(?:typ(?:e|ing)|enter|key in|keyboard|dictate)\b|\b(?:write|put|insert|fill|input)\b.*\b(?:cursor|field|box|editor|window|bar)\b"
            )
            .is_match(sentence),
            Click => pattern!(r"(?i)\b(?:click(?:ing)?|mouse button)\b|\b(?:tap|press)\b.*\d\D+\d").is_match(sentence),
            RunCommand => pattern!(
                r"(?i)\b(?:run(?:ning)?|execut(?:e|ing)|command|terminal|shell|(?:kick|fire) off|output of)\b"
            )
            .is_match(sentence),
            ReadFile => places::path(sentence).is_some() && pattern!(r"(?i)\b(?:read(?:ing)?|show|see|look|print|dump|cat|open|view|display|says?|contents?|contains?|inside|(?:what['’]?s|is|written) in)\b").is_match(sentence) || pattern!(r"(?i)\b(?:read|show)\b.*\bfile\b").is_match(sentence),
            OpenUrl => {
                places::url(sentence).is_some()
                    && pattern!(r"(?i)\b(?:open(?:ing)?|go|head|take|pull|bring|load|launch|visit|show|navigate|browser?|look at)\b").is_match(sentence)
                    || pattern!(r"(?i)\bopen\b.*\b(?:link|url|(?:web ?)?site|web ?page|browser)\b").is_match(sentence)
            }
            GetActiveWindow => pattern!(r"(?i)\b(?:what|which|name|title|tell)\b.*\b(?:window|app|application|program|focus\w*)\b").is_match(sentence),
        }
    }

    /// What to ask when the instruction leaves something out.
    pub fn question(self) -> &'static str {
        match self {
            Screenshot => "Which part? Give its size and top left corner, such as 400 by 300 at 100, 50.",
            TypeText => "What should I type?",
            Click => "Where? I can't see the screen, so give a position such as 200, 300, or say \"here\".",
            RunCommand => "What is the exact command?",
            ReadFile => "What is the file's path?",
            OpenUrl => "What is the address? It must be an http or https one.",
            GetActiveWindow => "Which window?",
        }
    }
}

/// Asks which of `shortlist` the request is for, if any.
pub(crate) fn tool_prompt(request: &str, shortlist: &[DesktopTool]) -> ModelRequest {
    let system = "Say which tool the request tells you to use now on the user's computer: screenshot, \
        type_text, click, run_command, read_file, open_url or get_active_window. For a question, a remark or \
        any other request, say none.";
    let shown = [
        ("Save an image of my monitor.", r#"{"tool":"screenshot"}"#),
        ("My monitor is too dark.", r#"{"tool":"none"}"#),
        ("Fire off make clean.", r#"{"tool":"run_command"}"#),
        ("Which command shows free space?", r#"{"tool":"none"}"#),
        ("Enter yes please in the box.", r#"{"tool":"type_text"}"#),
        ("Suggest a name for my app.", r#"{"tool":"none"}"#),
    ];
    let choices: Vec<&str> = shortlist.iter().map(|tool| tool.name()).chain(["none"]).collect();
    let properties = json!({ "tool": { "type": "string", "enum": choices } });
    prompt::structured(system, &shown, shortened(request, 400), properties, 16)
}
