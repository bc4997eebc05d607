//! Whether a tool may run: by a standing rule, or by the user's answer on this device.

mod permission;
mod question;
mod rules;

use std::collections::HashSet;

use anyhow::Result;
use jarvis_protocol::SessionId;
use parking_lot::Mutex;
pub use permission::Permission;
pub(crate) use question::TIME_TO_SWITCH;
pub use question::{ConsentQuestion, visible};
pub use rules::{Rules, Source};
use tokio::sync::{self, mpsc};

use crate::{Decision, Rule};

pub(crate) struct Consent {
    rules: Rules,
    /// `None` if there is nobody to ask.
    asker: Option<mpsc::Sender<ConsentQuestion>>,
    for_session: Mutex<HashSet<(SessionId, Permission)>>,
    /// Held by an open question, and by a tool that types or clicks, so that the two never overlap.
    pub keyboard: sync::Mutex<()>,
}

impl Consent {
    pub fn new(rules: Rules, asker: Option<mpsc::Sender<ConsentQuestion>>) -> Self {
        Self { rules, asker, for_session: Mutex::default(), keyboard: sync::Mutex::default() }
    }

    /// The decision that needs no question, if there is one.
    pub fn standing(&self, session: SessionId, permission: Permission) -> Result<Option<Decision>> {
        let is_granted = self.for_session.lock().contains(&(session, permission));
        Ok(match self.rules.of(permission)? {
            (Rule::Never, Source::Settings) => Some(Decision::ForbiddenBySettings),
            (Rule::Never, _) => Some(Decision::Forbidden),
            (Rule::Always, _) => Some(Decision::AllowedByRule),
            (Rule::Ask, _) if is_granted => Some(Decision::AllowedEarlierInSession),
            (Rule::Ask, _) => None,
        })
    }

    /// `asking` is called if a question opens. Dropping the future withdraws the question.
    pub async fn decide(
        &self,
        session: SessionId,
        permission: Permission,
        action: &str,
        asking: impl FnOnce(),
    ) -> Result<Decision> {
        if let Some(decision) = self.standing(session, permission)? {
            return Ok(decision);
        }
        let Some(asker) = &self.asker else { return Ok(Decision::NobodyToAsk) };
        let _keyboard = self.keyboard.lock().await;
        // The answer to the question before this one may have settled it.
        if let Some(decision) = self.standing(session, permission)? {
            return Ok(decision);
        }
        let (question, answer) = ConsentQuestion::new(permission, action);
        let _ = asker.send(question).await;
        asking();
        let decision = answer.await.unwrap_or(Decision::NobodyToAsk);
        match decision {
            Decision::AllowedForSession => {
                self.for_session.lock().insert((session, permission));
            }
            Decision::AllowedAlways => self.rules.remember(permission, Rule::Always)?,
            Decision::RefusedAlways => self.rules.remember(permission, Rule::Never)?,
            _ => {}
        }
        Ok(decision)
    }
}
