//! A Session's one writer: it steps the orchestrator, commits the entries, then performs the effects.

use std::{collections::HashMap, sync::Arc, time::Duration};

use jarvis_orchestrator::{self as orchestrator, Effect, Event, Settings, WorkId};
use jarvis_protocol::*;
use jarvis_store::Claim;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    agent_run::{self, AgentRun},
    connection::{self, Snapshot},
    inbox::Place,
    services::Services,
    sessions::{Attached, Presence, Sessions},
};

/// The owner's name on the Session's row, while there is one Core.
const NODE: &str = "local";
const JOURNAL_PAGE: u64 = 500;
/// With no Connection and nothing to do for this long, a Session leaves memory.
const IDLE: Duration = Duration::from_secs(60);

pub(crate) type CallUnderWay = tokio_util::task::task_tracker::TaskTrackerToken;

pub(crate) enum Msg {
    /// Asks for a `Snapshot`, which then marks a place in the stream of events.
    Sync(ConnectionId),
    FromConnection {
        connection: Arc<Connection>,
        run: Run,
        event: ClientEvent,
        place: Place,
    },
    FromRun(Event, Option<CallUnderWay>),
    Tick,
}

jarvis_supervisor::counted_message!(Msg);

/// One run of a Session's actor. An event sent to an earlier run is ignored: its sender sends all that is
/// unanswered again, and so keeps its order.
pub(crate) type Run = ractor::ActorId;

#[derive(Clone)]
pub(crate) struct Arguments {
    pub workspace: WorkspaceId,
    pub id: SessionId,
    pub services: Arc<Services>,
    pub sessions: Sessions,
    pub attached: Attached,
    pub _presence: Arc<Presence>,
}

pub(crate) struct State {
    myself: ActorRef<Msg>,
    arguments: Arguments,
    claim: Claim,
    settings: Settings,
    turns: orchestrator::State,
    runs: HashMap<WorkId, (ActorCell, CancellationToken)>,
    timer: Option<AbortOnDropHandle<()>>,
}

pub(crate) struct SessionActor;

impl Actor for SessionActor {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let store = &arguments.services.store;
        let claim = store.claim(arguments.workspace, arguments.id, NODE).await?;
        let mut turns = orchestrator::State::settled_at(&claim.session, claim.settled_seq);
        while turns.last_seq() < claim.session.last_seq {
            let entries =
                store.journal(arguments.workspace, arguments.id, turns.last_seq(), JOURNAL_PAGE).await?;
            if entries.is_empty() {
                return Err("the journal ends before the Session's last entry".into());
            }
            entries.iter().for_each(|entry| turns.apply(entry));
        }
        let settings = arguments.services.settings_for(claim.session.user).await?;
        Ok(State { myself, arguments, claim, settings, turns, runs: HashMap::new(), timer: None })
    }

    async fn post_start(&self, _: ActorRef<Msg>, state: &mut State) -> Result<(), ActorProcessingErr> {
        let attached: Vec<ConnectionId> = state.arguments.attached.lock().keys().copied().collect();
        attached.into_iter().for_each(|connection| state.sync(connection));
        state.step(Event::Ticked, None).await
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Msg::Sync(connection) => state.sync(connection),
            Msg::FromConnection { run, place, .. } if run != myself.get_id() || place.is_free() => {}
            Msg::FromConnection { connection, event, place, .. } => {
                // An input keeps its place until its sender has had the answer.
                let is_input = matches!(event, ClientEvent::Input(_));
                state.receive(&connection, event).await?;
                if !is_input {
                    place.free();
                }
            }
            Msg::FromRun(event, _under_way) => state.step(event, None).await?,
            Msg::Tick if state.is_idle() && state.arguments.sessions.release(state.arguments.id) => {
                myself.stop(None)
            }
            Msg::Tick => state.step(Event::Ticked, None).await?,
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Msg>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let (SupervisionEvent::ActorTerminated(ended, ..) | SupervisionEvent::ActorFailed(ended, _)) = &event
        else {
            return Ok(());
        };
        if let SupervisionEvent::ActorFailed(_, cause) = &event {
            tracing::error!("an Agent run of Session {} failed: {cause}", state.arguments.id);
        }
        for (work, _) in state.runs.extract_if(|_, (run, _)| run == ended) {
            // Through the mailbox, so that a result already there comes first and makes this moot.
            myself
                .send_message(Msg::FromRun(Event::Lost { work }, None))
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}

impl State {
    fn is_idle(&self) -> bool {
        self.turns.is_settled() && self.runs.is_empty()
    }

    fn tell(&self, connection: ConnectionId, message: connection::Msg) {
        if let Some(address) = self.arguments.attached.lock().get(&connection) {
            address.send(message);
        }
    }

    fn sync(&self, connection: ConnectionId) {
        let session = Session {
            status: self.turns.status(),
            last_seq: self.turns.last_seq(),
            ..self.claim.session.clone()
        };
        let questions =
            self.turns.open_questions().map(|(user, question)| (user, question.clone())).collect();
        self.tell(
            connection,
            connection::Msg::Synced(Box::new(Snapshot { run: self.myself.get_id(), session, questions })),
        );
    }

    async fn receive(&mut self, from: &Connection, event: ClientEvent) -> Result<(), ActorProcessingErr> {
        let user = from.user;
        let event = match event {
            ClientEvent::Input(input) => {
                let Arguments { services, workspace, id, .. } = &self.arguments;
                if let Some(earlier) = services.store.message(*workspace, *id, input.id).await? {
                    self.acknowledge_again(from, &input, &earlier);
                    return Ok(());
                }
                Event::Heard { user, connector_type: from.connector_type.clone(), input }
            }
            ClientEvent::Cancel => Event::Cancelled { user },
            ClientEvent::Interrupted { reply, spoken_chars } => Event::Interrupted { reply, spoken_chars },
            ClientEvent::SetStatus { status } => Event::StatusSet { status },
            ClientEvent::Hello(_) | ClientEvent::ToolResult { .. } => return Ok(()),
        };
        self.step(event, Some(from.id)).await
    }

    fn acknowledge_again(&self, from: &Connection, input: &Input, earlier: &Message) {
        let answer = |event| self.tell(from.id, connection::Msg::Deliver(Arc::new(event)));
        if earlier.author != Some(from.user) || earlier.text != input.text {
            let refusal =
                Refusal::new(ErrorCode::Malformed, "another Message has this id; give each input a new one");
            return answer(ServerEvent::Error(refusal.of_input(input.id)));
        }
        answer(ServerEvent::Accepted { input: input.id, seq: earlier.seq });
        if input.level != Level::Background && !self.turns.is_handling(input.id) {
            let asked = self.turns.open_questions().any(|(user, _)| user == from.user);
            answer(ServerEvent::Handled {
                input: input.id,
                outcome: if asked { Outcome::Asked } else { Outcome::Repeated },
            });
        }
    }

    /// A failed commit fails the actor, whose restart loads what was committed.
    async fn step(&mut self, event: Event, from: Option<ConnectionId>) -> Result<(), ActorProcessingErr> {
        let is_token = matches!(event, Event::Streamed { .. });
        let decision = orchestrator::step(&mut self.turns, event, Timestamp::now(), &self.settings);
        if !decision.entries.is_empty() {
            self.arguments
                .services
                .store
                .append(&self.claim, &decision.entries, self.turns.is_settled())
                .await?;
        }
        for effect in decision.effects {
            self.perform(effect, from).await?;
        }
        if !is_token {
            self.set_timer();
        }
        Ok(())
    }

    async fn perform(
        &mut self,
        effect: Effect,
        from: Option<ConnectionId>,
    ) -> Result<(), ActorProcessingErr> {
        match effect {
            Effect::Publish(event) => {
                let event = Arc::new(event);
                for connection in self.arguments.attached.lock().values() {
                    connection.send(connection::Msg::Deliver(event.clone()));
                }
            }
            Effect::Answer(event) => {
                if let Some(from) = from {
                    self.tell(from, connection::Msg::Deliver(Arc::new(event)));
                }
            }
            Effect::Start { id, work } => {
                let withdrawn = CancellationToken::new();
                let run = agent_run::Run {
                    id,
                    services: self.arguments.services.clone(),
                    workspace: self.arguments.workspace,
                    session: self.arguments.id,
                    report_to: self.myself.clone(),
                    withdrawn: withdrawn.clone(),
                };
                let arguments = agent_run::Arguments { run, work };
                let actor =
                    jarvis_supervisor::spawn_under(self.myself.get_cell(), "Agent run", AgentRun, arguments)
                        .await?;
                self.runs.insert(id, (actor.get_cell(), withdrawn));
            }
            Effect::Abort(id) => self.runs.remove(&id).into_iter().for_each(|(run, _)| run.kill()),
            Effect::Withdraw(id) => {
                self.runs.get(&id).into_iter().for_each(|(_, withdrawn)| withdrawn.cancel())
            }
        }
        Ok(())
    }

    /// Never longer than `IDLE`, which also bounds how late a deadline is after the computer sleeps.
    fn set_timer(&mut self) {
        let deadline = self.turns.next_deadline();
        let wait = deadline
            .map_or(IDLE, |time| time.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        let myself = self.myself.clone();
        self.timer = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(wait.min(IDLE)).await;
            let _ = myself.send_message(Msg::Tick);
        })));
    }
}
