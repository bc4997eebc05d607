//! Speaks clauses in order. One thread synthesises while another plays.

use std::{
    sync::{
        Arc,
        atomic::Ordering,
        mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use jarvis_audio::{
    DeviceError, DeviceKind, Playback, Resampler, TextToSpeech, Timeline, WavFile, speakable,
};
use jarvis_supervisor::Address;
use parking_lot::Mutex;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::watch;

use crate::{
    Status, bridge,
    events::{DeviceStatus, Reporter},
    floor::Floor,
    replies::Clause,
    threads::Threads,
};

/// The speaker is closed between replies, so that each goes to whichever device is then the default.
const CLOSE_AFTER: Duration = Duration::from_secs(2);
/// How long a clause waits for a speaker that was working a moment ago.
const SPEAKER_PATIENCE: Duration = Duration::from_secs(15);
/// After a pause, so much is said again.
const RUN_UP_SECONDS: f64 = 0.6;
const PAUSED_LOOK_EVERY: Duration = Duration::from_millis(20);
const REOPEN_EVERY: Duration = Duration::from_millis(250);

pub(crate) enum Msg {
    Say(Clause),
}

impl ractor::Message for Msg {}

#[derive(Clone)]
pub(crate) struct Arguments {
    pub text_to_speech: Arc<dyn TextToSpeech>,
    pub outlet: Outlet,
    pub floor: Floor,
    pub bridge: Address<bridge::Msg>,
    pub reporter: Reporter,
    pub threads: Threads,
}

/// Both threads end when this is dropped.
type State = Sender<Clause>;

#[derive(Clone)]
pub(crate) enum Outlet {
    /// With the name that the settings give it.
    Speaker(Timeline, watch::Receiver<Option<String>>),
    Wav(Arc<Mutex<WavFile>>),
}

type Synthesised = (Clause, Vec<f32>);

pub(crate) struct Voice;

impl Actor for Voice {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let (sender, clauses) = mpsc::channel();
        let (ready, synthesised) = mpsc::sync_channel(1);
        let (threads, for_synthesis) = (arguments.threads.clone(), arguments.clone());
        threads.spawn("synthesis", Some(myself.get_cell()), move || {
            synthesise(&for_synthesis, clauses, ready)
        })?;
        threads.spawn("playback", Some(myself.get_cell()), move || match &arguments.outlet {
            Outlet::Speaker(timeline, name) => {
                Speaker::new(&arguments, *timeline, name.clone()).run(synthesised)
            }
            Outlet::Wav(file) => write(file, synthesised, &arguments.reporter),
        })?;
        Ok(sender)
    }

    async fn handle(
        &self,
        _: ActorRef<Msg>,
        Msg::Say(clause): Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        state.send(clause).map_err(|_| "the synthesis thread has ended".into())
    }
}

fn synthesise(arguments: &Arguments, clauses: Receiver<Clause>, ready: SyncSender<Synthesised>) {
    for clause in clauses.into_iter().filter(|clause| !clause.is_hushed()) {
        match arguments.text_to_speech.synthesize(&clause.text) {
            Ok(samples) => drop(ready.send((clause, samples))),
            Err(error) => give_up(&clause, &error, &arguments.reporter),
        }
    }
}

fn write(file: &Mutex<WavFile>, synthesised: Receiver<Synthesised>, reporter: &Reporter) {
    for (clause, samples) in synthesised.into_iter().filter(|(clause, _)| !clause.is_hushed()) {
        match file.lock().append(&samples) {
            Ok(()) => clause.spoken(1.0),
            Err(error) => give_up(&clause, &error, reporter),
        }
    }
}

/// The rest of the reply would fail in the same way, and make no sense without this part.
fn give_up(clause: &Clause, error: &anyhow::Error, reporter: &Reporter) {
    clause.speech.progress.hush.store(true, Ordering::Relaxed);
    reporter.status(Status::Trouble(format!("a reply was not spoken: {error:#}")));
}

struct Speaker<'a> {
    arguments: &'a Arguments,
    timeline: Timeline,
    name: watch::Receiver<Option<String>>,
    playback: Option<Playback>,
    status: DeviceStatus,
}

impl<'a> Speaker<'a> {
    fn new(arguments: &'a Arguments, timeline: Timeline, name: watch::Receiver<Option<String>>) -> Self {
        let status = DeviceStatus::new(DeviceKind::Speaker, arguments.reporter.clone());
        Self { arguments, timeline, name, playback: None, status }
    }

    fn run(mut self, synthesised: Receiver<Synthesised>) {
        self.open();
        loop {
            match synthesised.recv_timeout(CLOSE_AFTER) {
                Ok((clause, samples)) => self.say(&clause, &samples),
                Err(RecvTimeoutError::Timeout) if self.status.is_working() && !self.is_renamed() => {
                    self.playback = None
                }
                Err(RecvTimeoutError::Timeout) => self.open(),
                Err(RecvTimeoutError::Disconnected) => return self.playback.iter().for_each(Playback::drain),
            }
        }
    }

    fn is_renamed(&self) -> bool {
        self.name.has_changed().unwrap_or(false)
    }

    fn open(&mut self) {
        let name = self.name.borrow_and_update().clone();
        self.playback = Playback::open_named(name.as_deref()).map_err(|error| self.status.failed(error)).ok();
        if let Some(playback) = &self.playback {
            self.status.ready(&playback.info().name);
        }
    }

    /// A clause that the device drops half-way is said again from its start.
    fn say(&mut self, clause: &Clause, samples: &[f32]) {
        let patience = if self.status.is_working() { SPEAKER_PATIENCE } else { Duration::ZERO };
        let mut failing_since = None;
        while !samples.is_empty() && !clause.is_hushed() {
            if self.playback.is_none() || self.is_renamed() {
                self.open();
            }
            if let Some(mut playback) = self.playback.take() {
                match self.play(&mut playback, clause, samples) {
                    Ok(()) => return self.playback = Some(playback),
                    Err(error) => self.status.failed(error),
                }
            }
            if failing_since.get_or_insert_with(Instant::now).elapsed() >= patience {
                return clause.speech.progress.hush.store(true, Ordering::Relaxed);
            }
            thread::sleep(REOPEN_EVERY);
        }
    }

    fn play(&self, playback: &mut Playback, clause: &Clause, samples: &[f32]) -> Result<(), DeviceError> {
        let Arguments { text_to_speech, bridge, floor, .. } = self.arguments;
        let rate = playback.info().sample_rate;
        let samples =
            Resampler::convert(samples, text_to_speech.sample_rate(), rate).map_err(|error| DeviceError {
                kind: DeviceKind::Speaker,
                cause: error.to_string(),
                remedy: "choose another output in the system's sound settings",
            })?;
        let length_of = |samples: usize| Duration::from_secs_f64(samples as f64 / f64::from(rate));
        let mut reached = 0;
        while reached < samples.len() && !clause.is_hushed() {
            if floor.is_claimed() {
                thread::sleep(PAUSED_LOOK_EVERY);
                continue;
            }
            let from = reached.saturating_sub((RUN_UP_SECONDS * f64::from(rate)) as usize);
            let start = (self.timeline.now() + playback.latency()).saturating_sub(length_of(from));
            bridge.send(bridge::Msg::ClauseStarted(
                speakable(&clause.text),
                start..start + length_of(samples.len()),
            ));
            let played = playback.play(
                &samples[from..],
                || clause.is_hushed() || floor.is_claimed(),
                |taken| {
                    reached = reached.max(from + taken);
                    clause.spoken(reached as f64 / samples.len() as f64);
                },
            );
            bridge.send(bridge::Msg::ClauseEnded(self.timeline.now() + playback.latency()));
            played?;
        }
        Ok(())
    }
}
