//! The same log and consent, for tools that another crate runs.

use std::time::Duration;

use anyhow::Result;
use jarvis_protocol::{CallId, SessionId, ToolRequest, ToolResult};
use jiff::Timestamp;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Toolbox, until};
use crate::{Decision, LogEvent, Permission};

impl Toolbox {
    /// Logs the request, does `work` unless it has expired, and logs the end. The outer error of `work` means
    /// that nothing was done. A call that comes again is done again, so that must be harmless.
    pub async fn host(
        &self,
        request: &ToolRequest,
        work: impl Future<Output = Result<Result<Value>>>,
    ) -> ToolResult {
        let attempt = async {
            self.requested(request)?;
            let _place = self.place()?;
            if Timestamp::now() >= request.expires {
                return Err(self.lapse(request, Decision::Expired));
            }
            if let Some(off) = self.switched_off(request) {
                return Err(self.lapse(request, off));
            }
            work.await
        };
        self.conclude(request, attempt.await)
    }

    /// Gets consent for a hosted call. `action` completes "Jarvis wants to", and must be safe to print.
    pub async fn permit(
        &self,
        request: &ToolRequest,
        permission: Permission,
        action: &str,
        cancel: &CancellationToken,
    ) -> Result<()> {
        tokio::select! {
            biased;
            () = cancel.cancelled() => Err(self.lapse(request, Decision::Withdrawn)),
            decided = self.decide_in_time(request, permission, action, || {}) => decided,
        }
    }

    /// Whether a coding agent may do `action`, which the log describes by `details`. `asking` is called if a
    /// question opens. Dropping the future withdraws it.
    pub async fn permit_agent(
        &self,
        session: SessionId,
        action: &str,
        details: Value,
        patience: Duration,
        asking: impl FnOnce(),
    ) -> Result<()> {
        let request = ToolRequest {
            call: CallId::generate(),
            session,
            tool: Permission::CodingAgent.name().into(),
            arguments: details,
            expires: Timestamp::now().saturating_add(patience)?,
        };
        self.requested(&request)?;
        let mut undecided = Undecided(self, Some(&request));
        let decided = self.decide_in_time(&request, Permission::CodingAgent, action, asking).await;
        undecided.1 = None;
        decided
    }

    async fn decide_in_time(
        &self,
        request: &ToolRequest,
        permission: Permission,
        action: &str,
        asking: impl FnOnce(),
    ) -> Result<()> {
        tokio::select! {
            biased;
            () = until(request.expires) => Err(self.lapse(request, Decision::Expired)),
            off = self.until_switched_off(request) => Err(self.lapse(request, off)),
            decision = self.consent.decide(request.session, permission, action, asking) => {
                self.decided(request, permission, decision?)
            }
        }
    }
}

struct Undecided<'a>(&'a Toolbox, Option<&'a ToolRequest>);

impl Drop for Undecided<'_> {
    fn drop(&mut self) {
        if let Some(request) = self.1 {
            self.0.note(request, LogEvent::Decided { decision: Decision::Withdrawn });
        }
    }
}
