//! One step of an Agent that takes time: a judgement, a model's reply or a Tool Call.
//!
//! It is a child of its Session, which learns of a panic and decides whether the step may be repeated.

use std::sync::Arc;

use jarvis_orchestrator::{
    ADD_ROUTING_EXAMPLE, DEFAULT_TOOLS_SERVER, Event, GET_SESSION_CONTEXT, Judgement, Observation, Work,
    WorkId,
};
use jarvis_protocol::*;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use serde_json::Value;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tracing::{Instrument, Span, info_span};

use crate::{
    connection_tools, default_tools::get_session_context, generating::Generation, memory_tools,
    services::Services, session,
};

/// How many of a Member's corrections routing goes by.
const ROUTING_EXAMPLES: u64 = 200;

pub(crate) enum Msg {
    Done(Result<(), String>),
}

impl ractor::Message for Msg {}

pub(crate) struct Arguments {
    pub run: Run,
    pub work: Work,
    pub span: Span,
}

/// The work is dropped with the actor.
pub(crate) struct State(#[expect(dead_code, reason = "held for its Drop")] AbortOnDropHandle<()>);

pub(crate) struct Run {
    pub id: WorkId,
    pub services: Arc<Services>,
    pub workspace: WorkspaceId,
    pub session: SessionId,
    pub report_to: ActorRef<session::Msg>,
    pub withdrawn: CancellationToken,
    /// The reply to its request, if a guess has started it.
    pub begun: Option<Generation>,
}

pub(crate) struct AgentRun;

impl Actor for AgentRun {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let work = AbortOnDropHandle::new(tokio::spawn(
            arguments.run.perform(arguments.work).instrument(arguments.span),
        ));
        Ok(State(AbortOnDropHandle::new(tokio::spawn(async move {
            let _ = myself.send_message(Msg::Done(work.await.map_err(|panic| panic.to_string())));
        }))))
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        Msg::Done(done): Msg,
        _: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        done?;
        myself.stop(None);
        Ok(())
    }
}

impl Run {
    async fn perform(mut self, work: Work) {
        let _underway = self.services.memories.as_ref().map(|memories| memories.activity().begin());
        match work {
            Work::Judge(judgement) => self.finish(judge(&self.services, self.workspace, judgement).await),
            Work::Generate(request) => {
                let observation = self.generate(request).await;
                self.finish(observation);
            }
            Work::Call { call: id, member, server, tool, arguments } => {
                let member = reader(self.workspace, member);
                let result = if server == DEFAULT_TOOLS_SERVER && tool == GET_SESSION_CONTEXT {
                    get_session_context(&self.services, member, self.session, arguments).await
                } else if server == DEFAULT_TOOLS_SERVER && tool == ADD_ROUTING_EXAMPLE {
                    // The call's own record is the example.
                    ToolResult::Succeeded { output: Value::Null }
                } else if server == DEFAULT_TOOLS_SERVER {
                    memory_tools::call(&self.services, member, self.session, &tool, arguments).await
                } else if let Some(link_id) = server.strip_prefix(CONNECTION_SERVER_PREFIX) {
                    let call = connection_tools::Call {
                        id,
                        member,
                        session: self.session,
                        link_id,
                        tool,
                        arguments,
                    };
                    connection_tools::call(&self.services, call, &self.withdrawn).await
                } else {
                    self.services.mcp_servers.call(member, &server, &tool, arguments, &self.withdrawn).await
                };
                self.finish(Observation::CallFinished(result));
            }
        }
    }

    fn finish(&self, observation: Observation) {
        let event = Event::Finished { work: self.id, observation };
        let _ = self.report_to.send_message(session::Msg::FromRun(Box::new(event)));
    }

    async fn generate(&mut self, request: ModelRequest) -> Observation {
        let reply = self.begun.take().unwrap_or_else(|| Generation::start(self.services.clone(), request));
        let forward = |text| {
            let event = Event::Streamed { work: self.id, text };
            let _ = self.report_to.send_message(session::Msg::FromRun(Box::new(event)));
        };
        match reply.finish(forward).await {
            Ok(reply) => Observation::ModelReplied(reply.text, reply.used),
            Err(error) => Observation::Failed(error.to_string()),
        }
    }
}

pub(crate) fn span_of(work: &Work, turn: &Span) -> Span {
    match work {
        Work::Judge(_) => info_span!(target: TRACES, parent: turn, "judge"),
        Work::Generate(request) => {
            info_span!(target: TRACES, parent: turn, "generate", model = request.model)
        }
        Work::Call { tool, .. } => info_span!(target: TRACES, parent: turn, "call", tool),
    }
}

/// Reading what the Member may see takes no more than the least role.
pub(crate) fn reader(workspace: WorkspaceId, user: UserId) -> Member {
    Member { workspace, user, role: MemberRole::Member }
}

pub(crate) async fn judge(
    services: &Arc<Services>,
    workspace: WorkspaceId,
    mut judgement: Judgement,
) -> Observation {
    let mut outside = None;
    if let Some(member) = judgement.wants_tools_of().map(|user| reader(workspace, user)) {
        let Services { mcp_servers, store, .. } = &**services;
        let examples = || store.recent_calls(member, &[ADD_ROUTING_EXAMPLE], ROUTING_EXAMPLES);
        let (tools, examples) = tokio::join!(mcp_servers.tools(member), services.patiently(examples));
        outside = Some((tools, mcp_servers.troubles(member), examples.unwrap_or_default()));
    }
    let services = services.clone();
    let judging = move || {
        if let Some((tools, troubles, examples)) = outside {
            judgement.supply(services.embeddings.catalogue(tools, troubles), &examples);
        }
        services.embeddings.for_judging(&judgement).map(|embeddings| judgement.decide(&embeddings))
    };
    match tokio::task::spawn_blocking(judging).await.map_err(anyhow::Error::from).flatten() {
        Ok(decision) => Observation::Judged(decision),
        Err(error) => {
            Observation::Failed(format!("The embedding model failed: {error:#}. Run `jarvis doctor`."))
        }
    }
}
