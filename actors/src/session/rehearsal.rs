//! A turn played on a guess, as far as its first request to the model, so that the reply is under way when the
//! real input comes. It commits nothing and tells nobody, and it stops at any tool but the reading of history.

use std::sync::Arc;

use jarvis_orchestrator::{
    self as orchestrator, DEFAULT_TOOLS_SERVER, Effect, Event, GET_SESSION_CONTEXT, Observation, Settings,
    State, Work,
};
use jarvis_protocol::*;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use crate::{agent_run, default_tools::get_session_context, generating::Generation, services::Services};

/// Dropping it stops the model.
pub(super) struct Rehearsal {
    begun: oneshot::Receiver<(ModelRequest, Generation)>,
    _playing: AbortOnDropHandle<()>,
}

impl Rehearsal {
    /// `session` is settled at its `last_seq`.
    pub fn start(services: Arc<Services>, session: Session, heard: Event, settings: Settings) -> Self {
        let (begin, begun) = oneshot::channel();
        let playing = tokio::spawn(async move {
            if let Some(request) = first_request(&services, &session, heard, &settings).await
                && request.model.is_none()
            {
                let _ = begin.send((request.clone(), Generation::start(services, request)));
            }
        });
        Self { begun, _playing: AbortOnDropHandle::new(playing) }
    }

    /// The reply so far, if the guess led to this very request.
    pub fn reply_to(mut self, request: &ModelRequest) -> Option<Generation> {
        self.begun.try_recv().ok().filter(|(guessed, _)| guessed == request).map(|(_, reply)| reply)
    }
}

async fn first_request(
    services: &Arc<Services>,
    session: &Session,
    mut event: Event,
    settings: &Settings,
) -> Option<ModelRequest> {
    let mut turns = State::settled_at(session, session.last_seq);
    loop {
        let effects = orchestrator::step(&mut turns, event, Timestamp::now(), settings).effects;
        let (id, work) = effects.into_iter().find_map(|effect| match effect {
            Effect::Start { id, work } => Some((id, work)),
            _ => None,
        })?;
        let observation = match work {
            Work::Generate(request) => return Some(request),
            Work::Judge(judgement) => agent_run::judge(services, session.workspace, judgement).await,
            Work::Call { member, server, tool, arguments, .. }
                if server == DEFAULT_TOOLS_SERVER && tool == GET_SESSION_CONTEXT =>
            {
                let member = agent_run::reader(session.workspace, member);
                Observation::CallFinished(get_session_context(services, member, session.id, arguments).await)
            }
            Work::Call { .. } => return None,
        };
        event = Event::Finished { work: id, observation };
    }
}
