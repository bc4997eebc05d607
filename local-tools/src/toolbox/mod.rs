//! The one path from a request to its result.

mod hosting;
mod switches;

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use jarvis_protocol::{ToolRequest, ToolResult, ToolSchema};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{MutexGuard, Semaphore, SemaphorePermit, mpsc, watch};
use tokio_util::sync::CancellationToken;
use url::Url;

use self::switches::Switches;
use crate::{
    ConsentQuestion, Decision, Desktop, DesktopSettings, Environment, Log, LogEntry, LogEvent, Permission,
    Rules, Tool,
    action::Action,
    calls::{Arrival, Calls},
    consent::{Consent, TIME_TO_SWITCH},
};

/// Running, or waiting for consent.
const CALLS_AT_ONCE: usize = 16;
/// Of arguments in the log. Valid ones are shorter, even if every byte is escaped.
const LOGGED_BYTES: usize = 64 * 1024;
/// Of an error, or an unknown tool's name. Either may quote what the Core sent.
const ERROR_BYTES: usize = 2048;
/// A timer stands still while the computer sleeps, so expiry is read from the clock.
const READ_CLOCK_EVERY: Duration = Duration::from_millis(200);

pub struct Toolbox {
    desktop: Arc<Desktop>,
    working: Vec<Tool>,
    consent: Consent,
    log: Log,
    calls: Mutex<Calls>,
    places: Semaphore,
    switches: watch::Sender<Switches>,
    is_own_pull_request: Box<dyn Fn(&Url) -> bool + Send + Sync>,
}

impl Toolbox {
    /// Finds which tools work here. Questions go to `asker`; with none, what needs asking is refused.
    pub async fn open(
        home: &Path,
        settings: &DesktopSettings,
        environment: Environment,
        asker: Option<mpsc::Sender<ConsentQuestion>>,
    ) -> Result<Self> {
        settings.validate()?;
        let desktop = Arc::new(Desktop::new(home, settings, environment));
        let working = |desktop: &Desktop| {
            Ok(Tool::ALL.into_iter().filter(|tool| desktop.check(*tool).is_ok()).collect())
        };
        let log = Log::new(home);
        let earlier =
            log.read()?.into_iter().filter(|entry| matches!(entry.event, LogEvent::Requested { .. }));
        Ok(Self {
            working: desktop.blocking(working).await?,
            desktop,
            consent: Consent::new(Rules::new(home, settings), asker),
            calls: Mutex::new(Calls::new(earlier.map(|entry| entry.call))),
            log,
            places: Semaphore::new(CALLS_AT_ONCE),
            switches: watch::Sender::default(),
            is_own_pull_request: Box::new(|_| false),
        })
    }

    /// `open_url` does not ask about the pages that `is_own` knows. A rule of "never" still holds.
    pub fn with_own_pull_requests(self, is_own: impl Fn(&Url) -> bool + Send + Sync + 'static) -> Self {
        Self { is_own_pull_request: Box::new(is_own), ..self }
    }

    /// Of the tools that work on this desktop.
    pub fn schemas(&self) -> Vec<ToolSchema> {
        self.working.iter().map(|tool| tool.schema()).collect()
    }

    /// `cancel` withdraws the question, or ends the command or the typing. A result still follows.
    pub async fn call(&self, request: &ToolRequest, cancel: &CancellationToken) -> ToolResult {
        let arrival = self.calls.lock().arrived(request.call);
        let first = match arrival {
            Arrival::First(first) => first,
            Arrival::Repeat(repeat) => {
                self.note(request, LogEvent::Repeated);
                return repeat.result().await;
            }
        };
        let result = self.conclude(request, self.attempt(request, cancel).await);
        first.send_replace(Some(result.clone()));
        result
    }

    fn conclude(&self, request: &ToolRequest, attempt: Result<Result<Value>>) -> ToolResult {
        let cause = |error: anyhow::Error| shortened(format!("{error:#}"), ERROR_BYTES).replace('\0', "");
        let (event, result) = match attempt {
            Ok(Ok(output)) => {
                (LogEvent::Succeeded { output: summary(&output) }, ToolResult::Succeeded { output })
            }
            Ok(Err(error)) => {
                let error = cause(error);
                (LogEvent::Failed { error: error.clone() }, ToolResult::Failed { error })
            }
            Err(error) => {
                let error = cause(error);
                (LogEvent::NotRun { error: error.clone() }, ToolResult::NotSent { error })
            }
        };
        self.note(request, event);
        result
    }

    /// The outer error means that nothing was done. What cannot be logged is not done.
    async fn attempt(&self, request: &ToolRequest, cancel: &CancellationToken) -> Result<Result<Value>> {
        let expires = request.expires;
        self.requested(request)?;
        let tool: Tool = request.tool.parse().map_err(|error: String| anyhow!(error))?;
        let _place = self.place()?;
        let (action, _keyboard) = tokio::select! {
            biased;
            () = cancel.cancelled() => return Err(self.lapse(request, Decision::Withdrawn)),
            () = until(expires) => return Err(self.lapse(request, Decision::Expired)),
            off = self.until_switched_off(request) => return Err(self.lapse(request, off)),
            admitted = self.admit(request, tool) => admitted?,
        };
        // The computer may have slept since the clock was last read.
        if Timestamp::now() >= expires {
            return Err(self.lapse(request, Decision::Expired));
        }
        let stop = cancel.child_token();
        let mut running = std::pin::pin!(self.desktop.run(action, &stop));
        let outcome = tokio::select! {
            outcome = &mut running => outcome,
            _ = self.until_switched_off(request) => {
                stop.cancel();
                running.await
            }
        };
        // What was seen just before the switch stays here too.
        Ok(self
            .switched_off(request)
            .filter(|_| tool.looks())
            .map_or(outcome, |off| Err(self.lapse(request, off))))
    }

    fn requested(&self, request: &ToolRequest) -> Result<()> {
        let ToolRequest { session, expires, .. } = *request;
        let arguments = shortened(request.arguments.to_string(), LOGGED_BYTES);
        self.record(request, LogEvent::Requested { session, arguments, expires })
    }

    fn place(&self) -> Result<SemaphorePermit<'_>> {
        self.places.try_acquire().ok().with_context(|| {
            format!("{CALLS_AT_ONCE} calls are already running or waiting on the device; let them end first")
        })
    }

    async fn admit(&self, request: &ToolRequest, tool: Tool) -> Result<(Action, Option<MutexGuard<'_, ()>>)> {
        self.refuse_if_forbidden(request, tool.into())?;
        let arguments = request.arguments.clone();
        let prepare = move |desktop: &Desktop| {
            desktop.check(tool).with_context(|| format!("{tool} does not work on the device"))?;
            Action::prepare(tool, arguments, desktop)
        };
        let action = self.desktop.blocking(prepare).await?;
        let decision = match &action {
            Action::OpenUrl { url } if (self.is_own_pull_request)(url) => Decision::AllowedAsOwnPullRequest,
            _ if !action.may_ask() => {
                self.consent.standing(request.session, tool.into())?.unwrap_or(Decision::NotAsked)
            }
            _ => self.consent.decide(request.session, tool.into(), &action.to_string(), || {}).await?,
        };
        self.decided(request, tool.into(), decision)?;
        if !tool.needs_the_window() {
            return Ok((action, None));
        }
        let keyboard = self.consent.keyboard.lock().await;
        if !matches!(decision, Decision::AllowedByRule | Decision::AllowedEarlierInSession) {
            tokio::time::sleep(TIME_TO_SWITCH).await;
        }
        Ok((action, Some(keyboard)))
    }

    /// Call it before the arguments are looked at, since their errors tell which files exist.
    pub fn refuse_if_forbidden(&self, request: &ToolRequest, permission: Permission) -> Result<()> {
        match self.consent.standing(request.session, permission)? {
            Some(never @ (Decision::Forbidden | Decision::ForbiddenBySettings)) => {
                self.decided(request, permission, never)
            }
            _ => Ok(()),
        }
    }

    /// Logs the decision. One that does not allow the tool is an error, with the remedy.
    fn decided(&self, request: &ToolRequest, tool: Permission, decision: Decision) -> Result<()> {
        self.record(request, LogEvent::Decided { decision })?;
        match decision {
            Decision::AllowedByRule
            | Decision::AllowedEarlierInSession
            | Decision::AllowedAsOwnPullRequest
            | Decision::AllowedOnce
            | Decision::AllowedForSession
            | Decision::AllowedAlways => Ok(()),
            Decision::Refused | Decision::Withdrawn | Decision::Expired => bail!("{tool} was {decision}"),
            Decision::NotAsked | Decision::ScreenOff | Decision::Withheld => bail!("{tool} is {decision}"),
            Decision::RefusedAlways | Decision::Forbidden | Decision::NobodyToAsk => {
                bail!("{tool} is {decision}; to allow it, run `jarvis consent allow {tool}` there")
            }
            Decision::ForbiddenBySettings => {
                bail!("{tool} is {decision}; to allow it, change [desktop.consent] in its jarvis.toml")
            }
        }
    }

    fn lapse(&self, request: &ToolRequest, decision: Decision) -> anyhow::Error {
        self.note(request, LogEvent::Decided { decision });
        let remedy = match decision {
            Decision::ScreenOff | Decision::Withheld => "switch it on in the dashboard",
            _ => "ask again if it is still wanted",
        };
        anyhow!("{} was {decision}; {remedy}", request.tool)
    }

    fn record(&self, request: &ToolRequest, event: LogEvent) -> Result<()> {
        let tool = shortened(request.tool.clone(), ERROR_BYTES);
        self.log.append(&LogEntry { time: Timestamp::now(), call: request.call, tool, event })
    }

    /// For what has already happened.
    fn note(&self, request: &ToolRequest, event: LogEvent) {
        if let Err(error) = self.record(request, event) {
            tracing::warn!("{error:#}");
        }
    }
}

async fn until(time: Timestamp) {
    while Timestamp::now() < time {
        tokio::time::sleep(READ_CLOCK_EVERY).await;
    }
}

fn summary(output: &Value) -> Value {
    let fields = output.as_object().into_iter().flatten();
    let unlogged = ["text", "output", "png", "windows", "title", "runs", "state"];
    let kept = fields.filter(|(name, _)| !unlogged.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn shortened(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
    text
}
