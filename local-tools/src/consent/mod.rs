//! Whether a tool may run: by a standing rule, or by the user's answer on this device.

mod question;
mod rules;

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
};

use anyhow::Result;
use jarvis_protocol::SessionId;
pub(crate) use question::TIME_TO_SWITCH;
pub use question::{ConsentQuestion, visible};
pub use rules::{Rules, Source};
use tokio::sync::{self, mpsc};

use crate::{Decision, Rule, Tool};

pub(crate) struct Consent {
    rules: Rules,
    /// `None` if there is nobody to ask.
    asker: Option<mpsc::Sender<ConsentQuestion>>,
    for_session: Mutex<HashSet<(SessionId, Tool)>>,
    /// Held by an open question, and by a tool that types or clicks, so that the two never overlap.
    pub keyboard: sync::Mutex<()>,
}

impl Consent {
    pub fn new(rules: Rules, asker: Option<mpsc::Sender<ConsentQuestion>>) -> Self {
        Self { rules, asker, for_session: Mutex::default(), keyboard: sync::Mutex::default() }
    }

    /// The decision that needs no question, if there is one.
    pub fn standing(&self, session: SessionId, tool: Tool) -> Result<Option<Decision>> {
        let is_granted =
            self.for_session.lock().unwrap_or_else(PoisonError::into_inner).contains(&(session, tool));
        Ok(match self.rules.of(tool)? {
            (Rule::Never, Source::Settings) => Some(Decision::ForbiddenBySettings),
            (Rule::Never, _) => Some(Decision::Forbidden),
            (Rule::Always, _) => Some(Decision::AllowedByRule),
            (Rule::Ask, _) if is_granted => Some(Decision::AllowedEarlierInSession),
            (Rule::Ask, _) => None,
        })
    }

    /// Dropping the future withdraws the question.
    pub async fn decide(&self, session: SessionId, tool: Tool, action: &str) -> Result<Decision> {
        if let Some(decision) = self.standing(session, tool)? {
            return Ok(decision);
        }
        let Some(asker) = &self.asker else { return Ok(Decision::NobodyToAsk) };
        let _keyboard = self.keyboard.lock().await;
        // The answer to the question before this one may have settled it.
        if let Some(decision) = self.standing(session, tool)? {
            return Ok(decision);
        }
        let (question, answer) = ConsentQuestion::new(tool, action);
        let _ = asker.send(question).await;
        let decision = answer.await.unwrap_or(Decision::NobodyToAsk);
        match decision {
            Decision::AllowedForSession => {
                self.for_session.lock().unwrap_or_else(PoisonError::into_inner).insert((session, tool));
            }
            Decision::AllowedAlways => self.rules.remember(tool, Rule::Always)?,
            Decision::RefusedAlways => self.rules.remember(tool, Rule::Never)?,
            _ => {}
        }
        Ok(decision)
    }
}
