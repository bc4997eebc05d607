//! The Agents, and the choice among them.

mod announcing;
mod chain;
mod chat;
mod claims;
mod code;
mod copilot;
mod correction;
mod defined;
pub(crate) mod desktop;
pub(crate) mod general;
mod github;
mod jira;
pub(crate) mod memory;
pub(crate) mod messaging;
mod models;
pub(crate) mod prompt;
mod reminders;

use std::convert::Infallible;

pub(crate) use chat::Recalling;
pub(crate) use claims::releasable;
pub use correction::ADD_ROUTING_EXAMPLE;
pub(crate) use correction::{RoutingExample, is_correction};
pub use defined::AgentDefinition;
use jarvis_protocol::{
    Happening, ModelRequest, READ_SCREEN, RunState, SHARE_SCREEN, Timestamp, ToolResult, code_tool,
};
pub(crate) use jira::{Picking, asks_for_a_ticket};

use crate::{
    DEFAULT_TOOLS_SERVER, Settings, State,
    reflex::reflex,
    routing::{self, Route, Routed, Specialist},
    script::{Flow, Script},
    state::Call,
};

/// A run always ends in a need, if only the need to end the turn.
pub(crate) type Run = Flow<Infallible>;

pub(crate) fn run(script: &mut Script) -> Run {
    match script.happening() {
        Some(Happening::PullRequest(news)) => return announcing::pull_request(script, news),
        Some(Happening::Ticket(news)) => return announcing::ticket(script, news),
        Some(Happening::CodeRun { device, run }) => return code::report(script, device, run),
        Some(Happening::Reminder(reminder)) => return reminders::tell(script, reminder),
        None => {}
    }
    if script.request().is_empty() {
        return script.finish("Yes?");
    }
    if reflex(&script.request()).is_none() {
        copilot::note_the_window(script)?;
    }
    jira::run_if_asked(script)?;
    correction::run_if_asked(script)?;
    // A question for another model is not split into things to do.
    models::run_if_asked(script)?;
    // Nor is what a reminder says.
    reminders::run_if_asked(script)?;
    chain::run_if_asked(script)?;
    run_one(script)
}

/// For a request with one part.
fn run_one(script: &mut Script) -> Run {
    let request = script.request();
    models::run_if_asked(script)?;
    code::run_if_asked(script)?;
    reminders::run_if_asked(script)?;
    if reflex(&request).is_some() {
        return chat::run(script);
    }
    let is_for_github = || script.settings.github_server.is_some() && routing::notes_on_github(&request);
    if let Some(command) = memory::Command::of(&request).filter(|_| !is_for_github()) {
        script.agent = "memory".into();
        return memory::obey(script, command);
    }
    if copilot::is_asked(script) {
        return chat::run(script);
    }
    let routed = routing::route(script)?;
    run_routed(script, routed)
}

fn run_routed(script: &mut Script, routed: Routed) -> Run {
    let route = match routed {
        Routed::BuiltIn(route) => route,
        Routed::Tool(choice) => {
            let is_githubs = script.settings.github_server.as_ref() == Some(&choice.tool.server);
            return match choice.agent {
                Specialist::Messaging => messaging::run(script, &choice.tool),
                _ if is_githubs => github::run(script, &choice),
                _ => general::run(script, &choice),
            };
        }
    };
    script.agent = match route {
        Route::Chat => "chat",
        Route::CreateTicket | Route::SearchTickets | Route::UpdateTicket => "jira",
        Route::Memory(_) => "memory",
        Route::Desktop(_) => "desktop",
    }
    .into();
    match route {
        Route::Chat => chat::run(script),
        Route::CreateTicket => jira::create(script),
        Route::SearchTickets => jira::search(script),
        Route::UpdateTicket => jira::update(script),
        Route::Memory(wish) => memory::run(script, wish),
        Route::Desktop(tool) => desktop::run(script, tool),
    }
}

/// The name of the Agent that has the Session's latest open turn.
pub fn agent_at_work(state: &State, now: Timestamp, settings: &Settings) -> Option<String> {
    let mut script = Script::new(state.turns.last()?, state.kind, settings, now);
    let Err(_) = run(&mut script);
    Some(script.agent).filter(|agent| !agent.is_empty())
}

/// Whether telling of it may put a question to the Member, or sound like one.
pub(crate) fn may_ask(happening: &Happening) -> bool {
    match happening {
        Happening::PullRequest(news) => announcing::offers_to_open(news),
        Happening::CodeRun { run, .. } => matches!(run.state, RunState::Asking { .. } | RunState::Ended(_)),
        Happening::Ticket(_) | Happening::Reminder(_) => false,
    }
}

/// What to say when a write succeeds after its turn was cancelled.
pub(crate) fn late_success(settings: &Settings, call: &Call, result: &ToolResult) -> Option<String> {
    if call.server == settings.ticket_server.name {
        jira::late_success(call, result)
    } else if call.server == DEFAULT_TOOLS_SERVER {
        let has_succeeded = matches!(result, ToolResult::Succeeded { .. });
        has_succeeded.then(|| "It was too late to stop: that has been done.".into())
    } else {
        desktop::late_success(call, result)
    }
}

/// Requests whose prefixes every later prompt of the same kind shares, most wanted first.
pub fn warm_up_prompts(settings: &Settings) -> Vec<ModelRequest> {
    vec![
        jira::draft_prompt(&settings.tickets.template, false, &[]),
        chat::opening(true),
        chat::opening(false),
        routing::routing_prompt(""),
    ]
}

/// The tools that Agents call, and so those that a policy can name.
pub fn tool_names() -> Vec<&'static str> {
    let others = [
        jira::CREATE,
        jira::SEARCH,
        jira::UPDATE,
        jira::COMMENT,
        crate::context::GET_SESSION_CONTEXT,
        ADD_ROUTING_EXAMPLE,
        SHARE_SCREEN,
        READ_SCREEN,
    ];
    let on_the_desktop = desktop::DesktopTool::ALL.map(desktop::DesktopTool::name);
    others
        .into_iter()
        .chain(crate::memory_tools::MEMORY_TOOLS)
        .chain(on_the_desktop)
        .chain(code_tool::ALL)
        .collect()
}
