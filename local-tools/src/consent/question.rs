//! A question for the person at this device.
//!
//! An answer is a letter and the question's number. The number is drawn when the question opens, and never
//! leaves the device. So keys that Jarvis typed earlier, and that reach the terminal late, allow nothing,
//! and neither does an answer that was meant for another question.

use std::{fmt, time::Duration};

use jarvis_protocol::{ConsentAnswer, ConsentView};
use tokio::sync::oneshot;

use crate::{Decision, Permission};

/// The user has just answered in a terminal, which is seldom where the keys or the click should go.
pub(crate) const TIME_TO_SWITCH: Duration = Duration::from_secs(3);

/// It prints as the question, with its answers. Dropping it refuses.
pub struct ConsentQuestion {
    permission: Permission,
    action: String,
    number: String,
    /// By which a panel names it.
    id: u32,
    answer: oneshot::Sender<Decision>,
}

impl ConsentQuestion {
    pub(crate) fn new(permission: Permission, action: &str) -> (Self, oneshot::Receiver<Decision>) {
        let (answer, answered) = oneshot::channel();
        let number = fastrand::u16(100..1000).to_string();
        (Self { permission, action: action.to_owned(), number, id: fastrand::u32(..), answer }, answered)
    }

    /// Takes a line that the user typed, and says what came of it. There is one try: a line that is not one
    /// of the answers refuses. Only a yes with no number, which is no guess, gives the question back.
    pub fn answer(self, line: &str) -> Result<Decision, Self> {
        let line = line.to_lowercase().replace(char::is_whitespace, "");
        let answer = match line.strip_suffix(&self.number) {
            Some("y") => ConsentAnswer::Once,
            Some("s") => ConsentAnswer::Session,
            Some("a") => ConsentAnswer::Always,
            Some("never") => ConsentAnswer::Never,
            None if matches!(&*line, "y" | "yes" | "s" | "a" | "never") => return Err(self),
            _ => ConsentAnswer::Refuse,
        };
        Ok(self.decide(answer))
    }

    /// For a panel to show. It leaves out the number that the terminal's answers need.
    pub fn view(&self) -> ConsentView {
        ConsentView {
            question: self.id.into(),
            permission: self.permission.name().into(),
            action: self.action.clone(),
            seconds_to_switch: self.seconds_to_switch(),
        }
    }

    /// Takes an answer that the user gave to `view`, and says what came of it.
    pub fn decide(self, answer: ConsentAnswer) -> Decision {
        let decision = match answer {
            ConsentAnswer::Once => Decision::AllowedOnce,
            ConsentAnswer::Session => Decision::AllowedForSession,
            ConsentAnswer::Always => Decision::AllowedAlways,
            ConsentAnswer::Refuse => Decision::Refused,
            ConsentAnswer::Never => Decision::RefusedAlways,
        };
        self.answer.send(decision).map_or(Decision::Withdrawn, |()| decision)
    }

    fn seconds_to_switch(&self) -> Option<u64> {
        matches!(self.permission, Permission::Tool(tool) if tool.needs_the_window())
            .then_some(TIME_TO_SWITCH.as_secs())
    }

    /// Returns once the call has been cancelled or has expired. It is safe to cancel.
    pub async fn withdrawn(&mut self) {
        self.answer.closed().await;
    }
}

impl fmt::Display for ConsentQuestion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { permission, action, number, .. } = self;
        writeln!(formatter, "Jarvis wants to {action}")?;
        if let Some(seconds) = self.seconds_to_switch() {
            writeln!(formatter, "After a yes, you have {seconds} s to bring the window forward.")?;
        }
        write!(
            formatter,
            "Type y{number} to allow it once. For every {permission}: s{number} in this Session, a{number} always, \
             never{number} never. Enter alone refuses."
        )
    }
}

/// Text for one line of a terminal, with whatever would be unseen or would move the cursor spelt out.
pub fn visible(text: &str) -> String {
    let show = |character: char| match character {
        '\n' => "⟨newline⟩".to_owned(),
        '\t' => "⟨tab⟩".to_owned(),
        '"' | '\'' | '\\' => character.to_string(),
        _ if character == '⟨' || character.escape_debug().len() > 1 => {
            format!("⟨U+{:04X}⟩", u32::from(character))
        }
        _ => character.to_string(),
    };
    text.chars().map(show).collect()
}
