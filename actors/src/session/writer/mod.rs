//! A claimed Session: it steps the orchestrator, commits the entries, then performs the effects.

mod receiving;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use jarvis_memory::Memories;
use jarvis_orchestrator::{self as orchestrator, DEFAULT_TOOLS_SERVER, Effect, Event, Work, WorkId};
use jarvis_protocol::*;
use jarvis_store::{Claim, Delivery};
use ractor::{ActorCell, ActorProcessingErr, ActorRef};
use tokio::time::Instant;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tracing::Span;

use super::{
    Arguments, CALLS_ALLOWANCE, Msg,
    preferences::TurnSettings,
    rehearsal::Rehearsal,
    seen_ids::{CEILING, SeenIds},
};
use crate::{
    agent_run::{self, AgentRun},
    connection::{News, Snapshot},
};

const JOURNAL_PAGE: u64 = 500;
/// With no Connection and nothing to do for this long, a Session leaves memory.
const IDLE: Duration = Duration::from_secs(60);

type Result<T = ()> = std::result::Result<T, ActorProcessingErr>;

pub(super) struct Writer {
    myself: ActorRef<Msg>,
    arguments: Arguments,
    claim: Claim,
    settings: TurnSettings,
    turns: orchestrator::State,
    runs: HashMap<WorkId, (ActorCell, CancellationToken)>,
    /// Calls to the outside whose results are not yet committed.
    calls: HashSet<WorkId>,
    /// Each Connection's last event that was no input, and so has no id by which to know it again.
    dealt: HashMap<ConnectionId, u64>,
    seen_ids: SeenIds,
    /// Whether a Notice waits for this Session to be free.
    has_deferred: bool,
    rehearsal: Option<Rehearsal>,
    /// Of the turn whose work has the foreground.
    trace: Option<Span>,
    leave_by: Option<Instant>,
    timer: Option<AbortOnDropHandle<()>>,
}

impl Writer {
    pub async fn load(myself: ActorRef<Msg>, arguments: Arguments) -> Result<Self> {
        let Arguments { services, seat, .. } = &arguments;
        let claim =
            services.patiently(|| services.store.claim(seat.workspace, seat.id, &services.node)).await?;
        let mut turns = orchestrator::State::settled_at(&claim.session, claim.settled_seq);
        while turns.last_seq() < claim.session.last_seq {
            let page = || services.store.journal(seat.workspace, seat.id, turns.last_seq(), JOURNAL_PAGE);
            let entries = services.patiently(page).await?;
            if entries.is_empty() {
                return Err("the journal ends before the Session's last entry".into());
            }
            entries.iter().for_each(|entry| turns.apply(entry));
        }
        let settings = TurnSettings::load(services, claim.session.user, &turns).await?;
        let seen_ids = SeenIds(
            services
                .patiently(|| services.store.greatest_message_id(seat.workspace, seat.id, CEILING))
                .await?,
        );
        let (runs, calls, dealt) = Default::default();
        Ok(Self {
            myself,
            arguments,
            claim,
            settings,
            turns,
            runs,
            calls,
            dealt,
            seen_ids,
            has_deferred: false,
            rehearsal: None,
            trace: None,
            leave_by: None,
            timer: None,
        })
    }

    pub async fn start(&mut self) -> Result {
        self.sync(None, &[]);
        self.step(Event::Ticked, None).await
    }

    pub async fn handle(&mut self, message: Msg) -> Result {
        let is_token = matches!(&message, Msg::FromRun(event) if matches!(**event, Event::Streamed { .. }));
        let forgotten = if is_token { Vec::new() } else { self.forgotten().await? };
        // First, so that a Connection which joins now is told why its question is gone.
        if let Msg::Sync(connection) = message {
            self.sync(Some(connection), &forgotten);
        }
        if !forgotten.is_empty() {
            self.step(Event::Forgotten { entries: forgotten }, None).await?;
        }
        match message {
            Msg::Sync(_) => {}
            Msg::FromConnection(sent) if sent.epoch != self.claim.epoch() => {}
            Msg::FromConnection(sent) => self.receive(*sent).await?,
            Msg::FromRun(event) => {
                if let Event::Finished { work, .. } | Event::Lost { work } = &*event {
                    self.calls.remove(work);
                }
                self.step(*event, None).await?;
            }
            Msg::Notice(delivery) => self.tell(*delivery).await?,
            Msg::Tick if self.is_idle() => self.leave_by = Some(Instant::now()),
            Msg::Tick => {
                self.rehearsal = None;
                self.dealt.retain(|connection, _| self.arguments.seat.is_listening(*connection));
                self.step(Event::Ticked, None).await?;
            }
            // It is sent again until the Session has left, so no timer is needed.
            Msg::HandOver => _ = self.leave_by.get_or_insert(Instant::now() + CALLS_ALLOWANCE),
        }
        if self.leave_by.is_some_and(|deadline| self.calls.is_empty() || deadline <= Instant::now()) {
            let Arguments { services, tenure, .. } = &self.arguments;
            services.patiently(|| services.store.release(&self.claim)).await?;
            tenure.ended.cancel();
        }
        Ok(())
    }

    /// Any Session on any node may have forgotten what a turn here still holds.
    async fn forgotten(&self) -> Result<Vec<Seq>> {
        let (Arguments { services, seat, .. }, at_stake) = (&self.arguments, self.turns.entries_at_stake());
        if at_stake.is_empty() || services.memories.is_none() {
            return Ok(Vec::new());
        }
        Ok(services
            .patiently(|| services.store.forgotten_entries(seat.workspace, seat.id, &at_stake))
            .await?)
    }

    pub fn run_ended(&mut self, ended: &ActorCell) -> Option<WorkId> {
        self.runs.extract_if(|_, (run, _)| run == ended).next().map(|(work, _)| work)
    }

    fn is_idle(&self) -> bool {
        self.turns.is_settled() && self.runs.is_empty() && !self.arguments.seat.is_wanted()
    }

    fn deliver(&self, to: Option<ConnectionId>, event: ServerEvent) {
        self.arguments.seat.tell(to, News::Event(Arc::new(event)));
    }

    fn session(&self) -> Session {
        Session { status: self.turns.status(), last_seq: self.turns.last_seq(), ..self.claim.session.clone() }
    }

    fn sync(&self, to: Option<ConnectionId>, forgotten: &[Seq]) {
        let questions =
            self.turns.open_questions().filter(|(_, question)| !forgotten.contains(&question.seq));
        let questions = questions.map(|(user, question)| (user, question.clone())).collect();
        let snapshot = Snapshot { epoch: self.claim.epoch(), session: self.session(), questions };
        self.arguments.seat.tell(to, News::Synced(Arc::new(snapshot)));
        // Notices may have been kept for whoever has joined.
        self.arguments.services.scheduler.notify_one();
    }

    async fn tell(&mut self, Delivery { notice, link_type, .. }: Delivery) -> Result {
        let Arguments { services, seat, .. } = &self.arguments;
        let has_listeners = seat.is_wanted() && self.leave_by.is_none();
        if has_listeners
            && services.patiently(|| services.store.is_waiting(seat.workspace, notice.id)).await?
        {
            self.settings.include(services, notice.user).await?;
            self.step(Event::Noticed { notice: Box::new(notice), link_type }, None).await?;
        }
        Ok(())
    }

    /// If a commit that seemed to fail went through, its repeat is fenced, and the Session is loaded afresh.
    async fn step(&mut self, event: Event, from: Option<ConnectionId>) -> Result {
        let is_token = matches!(event, Event::Streamed { .. });
        let decision = orchestrator::step(&mut self.turns, event, Timestamp::now(), &self.settings.all);
        // Their results wait in the mailbox, so nothing comes of them unless the commit succeeds.
        let (early, effects): (Vec<_>, Vec<_>) =
            decision.effects.into_iter().partition(|effect| may_overlap_commit(effect, &decision.entries));
        for effect in early {
            self.perform(effect, from).await?;
        }
        if !decision.entries.is_empty() {
            let (services, is_settled) = (&self.arguments.services, self.turns.is_settled());
            services.patiently(|| services.store.append(&self.claim, &decision.entries, is_settled)).await?;
            services.memories.iter().for_each(Memories::committed);
            let concern = match self.claim.session.shared_after {
                Some(_) => Concern::Workspace(self.claim.session.workspace),
                None => Concern::User(self.claim.session.user),
            };
            services.changes.committed(concern, &decision.entries);
            decision.entries.iter().for_each(|entry| services.tally.lock().count(&entry.fact));
            let has = |wanted: fn(&Fact) -> bool| decision.entries.iter().any(|entry| wanted(&entry.fact));
            if has(|fact| matches!(fact, Fact::TurnEnded { .. })) {
                (self.trace, self.rehearsal) = (None, None);
            }
            if has(|fact| matches!(fact, Fact::NoticePosted { .. })) {
                services.notices_posted();
            } else if std::mem::take(&mut self.has_deferred)
                || has(|fact| matches!(fact, Fact::Noticed { .. } | Fact::StatusChanged { .. }))
            {
                services.scheduler.notify_one();
            }
        }
        for effect in effects {
            self.perform(effect, from).await?;
        }
        if !is_token {
            self.set_timer();
        }
        Ok(())
    }

    async fn perform(&mut self, effect: Effect, from: Option<ConnectionId>) -> Result {
        match effect {
            Effect::Publish(event) => self.deliver(None, event),
            Effect::Answer(event) if from.is_some() => self.deliver(from, event),
            Effect::Answer(_) => {}
            Effect::Defer => self.has_deferred = true,
            Effect::Start { id, work } => {
                if matches!(&work, Work::Call { server, .. } if server != DEFAULT_TOOLS_SERVER) {
                    self.calls.insert(id);
                }
                let begun = match &work {
                    Work::Generate(request) => {
                        self.rehearsal.take().and_then(|rehearsal| rehearsal.reply_to(request))
                    }
                    _ => None,
                };
                let withdrawn = CancellationToken::new();
                let run = agent_run::Run {
                    id,
                    services: self.arguments.services.clone(),
                    workspace: self.arguments.seat.workspace,
                    session: self.arguments.seat.id,
                    report_to: self.myself.clone(),
                    withdrawn: withdrawn.clone(),
                    begun,
                };
                let turn = self.trace.get_or_insert_with(
                    || tracing::info_span!(target: TRACES, parent: None, "turn", session = %run.session),
                );
                let arguments = agent_run::Arguments { span: agent_run::span_of(&work, turn), run, work };
                let actor =
                    jarvis_supervisor::spawn_under(self.myself.get_cell(), "Agent run", AgentRun, arguments)
                        .await?;
                self.runs.insert(id, (actor.get_cell(), withdrawn));
            }
            Effect::Abort(id) => {
                self.calls.remove(&id);
                self.runs.remove(&id).into_iter().for_each(|(run, _)| run.kill());
            }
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

/// Work that changes nothing outside, and reads nothing that `entries` are about to add.
fn may_overlap_commit(effect: &Effect, entries: &[Entry]) -> bool {
    let adds_no_message = entries.iter().all(|entry| entry.message.is_none());
    match effect {
        Effect::Start { work: Work::Judge(_), .. } => true,
        // The Session is told of another model before anything is sent to it.
        Effect::Start { work: Work::Generate(request), .. } => request.model.is_none() || adds_no_message,
        Effect::Start { work: Work::Call { server, tool, .. }, .. } => {
            server == DEFAULT_TOOLS_SERVER && orchestrator::only_reads(tool) && adds_no_message
        }
        _ => false,
    }
}
