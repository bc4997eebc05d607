//! One source of sound. Its thread reads the device or the files, and cuts the speech into segments.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    time::Duration,
};

use anyhow::{Result, anyhow};
use jarvis_audio::{
    AudioFile, DeviceError, DeviceKind, HearingSettings, Listener, Recorder, Resampler, SAMPLE_RATE, Segment,
    Timeline, duration_of,
};
use jarvis_protocol::Track;
use ort::environment::Environment;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::{runtime::Handle, sync::Semaphore};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    BridgeEvent, Status,
    events::{DeviceStatus, Reporter},
    threads::Threads,
    transcriber::{Heard, Job, Queue},
};

const READ_EVERY: Duration = Duration::from_millis(30);
const REOPEN_EVERY: Duration = Duration::from_secs(1);
const SETTLE_EVERY: Duration = Duration::from_millis(120);
/// A device that has given nothing for this long is idle, and not merely late.
const IDLE: Duration = Duration::from_secs(3);
/// Long enough to end an instruction, and short enough for "Jarvis" in one file to claim the next.
const BETWEEN_FILES: Duration = Duration::from_secs(2);
/// Segments waiting for Whisper or the Bridge. Past this a device's ring fills, and the gap is reported.
const DEVICE_BACKLOG: usize = 32;
const FILE_BACKLOG: usize = 2;

pub(crate) enum Msg {
    /// Ends speech that began before this time, without waiting for a pause.
    Flush(Duration),
}

impl ractor::Message for Msg {}

#[derive(Clone)]
pub(crate) struct Arguments {
    pub source: Source,
    pub timeline: Timeline,
    pub onnx: Environment,
    pub wake_front_end: PathBuf,
    pub settings: HearingSettings,
    pub queue: Queue,
    pub reporter: Reporter,
    pub threads: Threads,
}

pub(crate) struct State {
    flushes: Sender<Duration>,
    _running: DropGuard,
}

#[derive(Clone)]
pub(crate) enum Source {
    Device(Track),
    /// Those not yet begun.
    Files(Arc<Mutex<VecDeque<PathBuf>>>),
}

impl Source {
    pub fn track(&self) -> Track {
        match self {
            Self::Device(track) => *track,
            Self::Files(_) => Track::Microphone,
        }
    }
}

pub(crate) struct Ears;

impl Actor for Ears {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let (flushes, requests) = mpsc::channel();
        let stopped = CancellationToken::new();
        let state = State { flushes, _running: stopped.clone().drop_guard() };
        arguments.threads.clone().spawn("ears", Some(myself.get_cell()), move || {
            if let Err(error) = listen(&arguments, requests, &stopped)
                && !stopped.is_cancelled()
            {
                arguments
                    .reporter
                    .status(Status::Trouble(format!("hearing failed, and starts again: {error:#}")));
                myself.kill();
            }
        })?;
        Ok(state)
    }

    async fn handle(
        &self,
        _: ActorRef<Msg>,
        Msg::Flush(before): Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let _ = state.flushes.send(before);
        Ok(())
    }
}

fn listen(arguments: &Arguments, flushes: Receiver<Duration>, stopped: &CancellationToken) -> Result<()> {
    let Arguments { source, onnx, wake_front_end, settings, .. } = arguments;
    let backlog = if matches!(source, Source::Files(_)) { FILE_BACKLOG } else { DEVICE_BACKLOG };
    let mut feed = Feed {
        arguments,
        listener: Listener::new(onnx, wake_front_end, source.track(), settings)?,
        device: String::new(),
        places: Arc::new(Semaphore::new(backlog)),
        settled: Duration::ZERO,
        stopped,
    };
    match source {
        Source::Device(Track::Microphone) => feed.follow_device(DeviceKind::Microphone, &flushes),
        Source::Device(Track::Loopback) => feed.follow_device(DeviceKind::Loopback, &flushes),
        Source::Files(files) => feed.read_files(files),
    }
}

/// The thread's way from samples to Whisper's queue.
struct Feed<'a> {
    arguments: &'a Arguments,
    listener: Listener,
    device: String,
    places: Arc<Semaphore>,
    settled: Duration,
    stopped: &'a CancellationToken,
}

impl Feed<'_> {
    fn follow_device(&mut self, kind: DeviceKind, flushes: &Receiver<Duration>) -> Result<()> {
        let timeline = self.arguments.timeline;
        let mut status = DeviceStatus::new(self.arguments.reporter.clone());
        loop {
            match Recorder::open(kind, timeline) {
                Ok(recorder) => {
                    status.ready(kind, &recorder.info().name);
                    let Some(error) = self.record(kind, recorder, flushes)? else { return Ok(()) };
                    status.failed(error);
                    self.flush()?;
                }
                Err(error) => status.failed(error),
            }
            self.pass(Heard::Deaf(timeline.now()));
            if flushes.recv_timeout(REOPEN_EVERY) == Err(RecvTimeoutError::Disconnected) {
                return Ok(());
            }
        }
    }

    /// Returns why the device was lost, or `None` if the actor has stopped.
    fn record(
        &mut self,
        kind: DeviceKind,
        mut recorder: Recorder,
        flushes: &Receiver<Duration>,
    ) -> Result<Option<DeviceError>> {
        self.device.clone_from(&recorder.info().name);
        let mut resampler = Resampler::new(recorder.info().sample_rate, SAMPLE_RATE)?;
        let mut flush_before = None;
        loop {
            match flushes.recv_timeout(READ_EVERY) {
                Ok(before) => flush_before = Some(before),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
            }
            let now = self.arguments.timeline.now();
            let block = match recorder.read() {
                Ok(block) => block,
                Err(error) => return Ok(Some(error)),
            };
            if block.samples.is_empty() && now > block.start + IDLE {
                self.flush()?;
                self.settle(now - IDLE);
            } else {
                self.hear(block.start, &resampler.process(&block.samples))?;
            }
            if let Some(length) = block.gap {
                self.arguments.reporter.status(Status::Gap { kind, length });
            }
            // Not before the samples up to that time are in.
            if let Some(before) = flush_before.take_if(|before| block.start >= *before)
                && self.listener.speech_since().is_some_and(|since| since < before)
            {
                self.flush()?;
            }
        }
    }

    fn read_files(&mut self, files: &Mutex<VecDeque<PathBuf>>) -> Result<()> {
        let mut position = Duration::ZERO;
        let next_file = || files.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
        while let Some(file) = next_file() {
            let read = catch_unwind(AssertUnwindSafe(|| self.read_file(&file, &mut position)))
                .unwrap_or_else(|_| {
                    Err(anyhow!("{}: its decoder crashed; convert it to WAV", file.display()))
                });
            // What came before the damage still counts.
            let flushed = self.flush();
            if self.stopped.is_cancelled() {
                return Ok(());
            }
            if let Err(error) = read.and(flushed) {
                self.arguments.reporter.send(BridgeEvent::FileFailed { file, error: format!("{error:#}") });
            }
            position += BETWEEN_FILES;
            self.settle(position);
        }
        self.pass(Heard::End);
        Ok(())
    }

    fn read_file(&mut self, file: &Path, position: &mut Duration) -> Result<()> {
        self.device = file.file_name().unwrap_or(file.as_os_str()).display().to_string();
        let stopped = self.stopped;
        for samples in AudioFile::open(file)?.take_while(|_| !stopped.is_cancelled()) {
            let samples = samples?;
            self.hear(*position, &samples)?;
            *position += duration_of(samples.len());
        }
        Ok(())
    }

    fn hear(&mut self, at: Duration, samples: &[f32]) -> Result<()> {
        for segment in self.listener.feed(at, samples)? {
            self.transcribe(segment);
        }
        self.settle(self.listener.settled_until());
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if let Some(segment) = self.listener.flush()? {
            self.transcribe(segment);
        }
        Ok(())
    }

    fn transcribe(&mut self, segment: Segment) {
        // An instruction that these words do not continue is released before they are judged.
        self.pass(Heard::Settled(segment.start));
        let place = self.stopped.run_until_cancelled(self.places.clone().acquire_owned());
        if let Some(Ok(place)) = Handle::current().block_on(place) {
            self.send(Job::Transcribe { segment, device: self.device.clone(), place });
        }
    }

    fn settle(&mut self, until: Duration) {
        if until >= self.settled + SETTLE_EVERY {
            self.settled = until;
            self.pass(Heard::Settled(until));
        }
    }

    fn pass(&self, heard: Heard) {
        self.send(Job::Pass(heard));
    }

    fn send(&self, job: Job) {
        let _ = self.arguments.queue.send((self.arguments.source.track(), job));
    }
}
