//! What happens on a platform, in the same terms for all.

use jarvis_protocol::{Capture, Level, MessageId};
use serde::{Deserialize, Serialize};

const NAME_CHARS: usize = 60;

/// A chat, channel, space or thread. Each has one Session at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub id: String,
    /// Only one person and the bot are in it.
    pub is_private: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    pub(crate) account: String,
    pub(crate) name: String,
}

impl Person {
    pub fn new(account: impl ToString, name: &str) -> Self {
        let name: String = name.replace(char::is_control, " ").trim().chars().take(NAME_CHARS).collect();
        Self { account: account.to_string(), name: if name.is_empty() { "Someone".into() } else { name } }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Incoming {
    /// The same if it is delivered again, and otherwise unique in its place.
    pub id: String,
    pub place: Place,
    pub from: Person,
    pub what: What,
}

#[derive(Clone, Debug)]
pub(crate) enum What {
    /// `is_addressed` if it mentions the bot or replies to it.
    Text {
        text: String,
        is_addressed: bool,
    },
    Edit {
        text: String,
    },
    /// Another's words, passed on.
    Quote {
        text: String,
    },
    Speech {
        text: String,
        level: Level,
        capture: Capture,
    },
    Command {
        name: String,
        argument: String,
        is_addressed: bool,
    },
    Press {
        data: String,
    },
    /// A sticker, a recording or a file, with no words.
    Attachment,
}

/// What the sender should see at once. Jarvis's own replies come through the `Room`.
#[derive(Debug, PartialEq)]
pub(crate) enum Receipt {
    Nothing,
    /// It was meant for Jarvis, and is committed.
    Taken,
    Note(String),
}

impl What {
    /// A command is `/name`, or `/name@bot` where several bots listen.
    pub fn typed(text: &str, is_addressed: bool, own_name: &str) -> Self {
        let text = text.trim();
        let (first, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (word, bot) = first.split_once('@').map_or((first, None), |(word, bot)| (word, Some(bot)));
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        match word.strip_prefix('/').filter(is_name) {
            Some(name) if bot.is_none_or(|bot| bot.eq_ignore_ascii_case(own_name)) => Self::Command {
                name: name.to_lowercase(),
                argument: argument.trim().into(),
                is_addressed: is_addressed || bot.is_some(),
            },
            _ if text.is_empty() => Self::Attachment,
            _ => Self::Text { text: text.into(), is_addressed },
        }
    }
}

/// The label and the data of each button under a question.
pub(crate) fn buttons(question: MessageId) -> [(&'static str, String); 2] {
    ["Yes", "No"].map(|label| (label, format!("{label}:{question}")))
}

pub(crate) fn pressed(data: &str) -> Option<(&'static str, MessageId)> {
    let question = data.split_once(':')?.1.parse().ok()?;
    buttons(question).into_iter().find(|(_, own)| own == data).map(|(label, _)| (label, question))
}
