//! What is said in a run. Each line has a number of its own, by which its reply or ticket is traced.

use jarvis_protocol::*;

use crate::Script;

pub(super) const PROJECT: &str = "JX";
const QUESTION: &str = "square root of ";
const BUG: &str = "crashes on invoice ";
/// Overheard lines are dated before what a turn reads, or embedding them would take all the processor.
const OVERHEARD_HOURS_AGO: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Line {
    Overheard(u32),
    Chat(u32),
    Ticket(u32),
    /// To "this may be a duplicate; shall I create it?".
    Yes,
}

impl Line {
    pub fn text(self) -> String {
        match self {
            Self::Overheard(number) => format!("That was item {number} on the agenda."),
            Self::Chat(number) => format!("What is the {QUESTION}{number}?"),
            Self::Ticket(number) => {
                format!("Create a ticket in project {PROJECT}: the export button {BUG}{number}.")
            }
            Self::Yes => "Yes.".into(),
        }
    }

    pub(super) fn is_instruction(self) -> bool {
        !matches!(self, Self::Overheard(_))
    }

    pub(super) fn input(self) -> Input {
        let typed = Input::typed(self.text());
        if self.is_instruction() {
            return typed;
        }
        let start = Timestamp::now() - std::time::Duration::from_hours(OVERHEARD_HOURS_AGO);
        let capture = Capture { device: "room".into(), track: Track::Microphone, start, end: start };
        Input { level: Level::Background, link_type: LinkType::Voice, capture: Some(capture), ..typed }
    }

    /// The instruction that a text repeats.
    pub(super) fn found_in(text: &str) -> Option<Self> {
        let number_after = |words| leading_digits(text.rsplit_once(words)?.1).parse().ok();
        number_after(BUG).map(Self::Ticket).or_else(|| number_after(QUESTION).map(Self::Chat))
    }
}

/// The language model: it repeats the question in its answer.
pub(super) fn script(request: &ModelRequest) -> Script {
    let asked = request.messages.last().and_then(|last| Line::found_in(&last.text));
    match asked {
        Some(Line::Chat(number)) if request.schema.is_none() => {
            Script::Text(format!("Roughly {} is the {QUESTION}{number}.", number.isqrt()))
        }
        _ => Script::plausible(request),
    }
}

pub(super) fn ticket_key(reply: &str) -> Option<&str> {
    let start = reply.find(&format!("{PROJECT}-"))?;
    let number = start + PROJECT.len() + 1;
    Some(&reply[start..number + leading_digits(&reply[number..]).len()])
}

pub(super) fn confirms(reply: &str) -> bool {
    reply.starts_with("Done.") || is_late_news(reply)
}

/// It follows "I'm not sure" some time after the turn was handled.
pub(super) fn is_late_news(reply: &str) -> bool {
    reply.starts_with("The ticket I wasn't sure about was created")
}

pub(super) fn is_unsure(reply: &str) -> bool {
    reply.starts_with("I'm not sure")
}

pub(super) fn is_failure(reply: &str) -> bool {
    reply.starts_with("I couldn't")
}

fn leading_digits(text: &str) -> &str {
    text.split(|mark: char| !mark.is_ascii_digit()).next().unwrap_or_default()
}
