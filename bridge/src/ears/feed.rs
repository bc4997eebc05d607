//! The Ears' thread: from a device or files to Whisper's queue.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::Duration,
};

use anyhow::{Result, anyhow};
use jarvis_audio::{
    AudioFile, DeviceError, DeviceKind, EchoCanceller, Listener, Playing, Recorder, Resampler, SAMPLE_RATE,
    Segment, duration_of,
};
use jarvis_protocol::Track;
use parking_lot::Mutex;
use tokio::{
    runtime::Handle,
    sync::{Semaphore, watch},
};
use tokio_util::sync::CancellationToken;

use super::{Arguments, Duty, Msg, Order, Source, head_start::HeadStart};
use crate::{
    BridgeEvent,
    audience::Meter,
    events::DeviceStatus,
    floor::CONFIRMED_SPEECH,
    transcriber::{Heard, Job},
};

const READ_EVERY: Duration = Duration::from_millis(30);
/// While a turn may be about to end.
const HURRIED_READ_EVERY: Duration = Duration::from_millis(8);
const REOPEN_EVERY: Duration = Duration::from_secs(1);
const SETTLE_EVERY: Duration = Duration::from_millis(120);
/// A device that has given nothing for this long is idle, and not merely late.
const IDLE: Duration = Duration::from_secs(3);
/// Long enough to end an instruction, and short enough for "Jarvis" in one file to claim the next.
const BETWEEN_FILES: Duration = Duration::from_secs(2);
/// Segments waiting for Whisper or the Bridge. Past this a device's ring fills, and the gap is reported.
const DEVICE_BACKLOG: usize = 32;
const FILE_BACKLOG: usize = 2;

pub(super) fn listen(
    arguments: &Arguments,
    requests: &Receiver<Msg>,
    stopped: &CancellationToken,
) -> Result<()> {
    let Arguments { source, onnx, wake_front_end, settings, audience, reporter, .. } = arguments;
    let backlog = if matches!(source, Source::Files(_)) { FILE_BACKLOG } else { DEVICE_BACKLOG };
    let mut feed = Feed {
        arguments,
        listener: Listener::new(onnx, wake_front_end, source.track(), settings)?,
        head_start: HeadStart::default(),
        meter: Meter::new(source.track(), audience.clone(), reporter.clone()),
        orders: arguments.control.order.subscribe(),
        duty: Duty::Hear,
        device: String::new(),
        places: Arc::new(Semaphore::new(backlog)),
        settled: Duration::ZERO,
        is_in_speech: false,
        stopped,
    };
    match source {
        Source::Device(Track::Microphone) => feed.follow_device(DeviceKind::Microphone, requests),
        Source::Device(Track::Loopback) => feed.follow_device(DeviceKind::Loopback, requests),
        Source::Files(files) => feed.read_files(files),
    }
}

/// Why a device was closed.
enum Closing {
    Stopped,
    Ordered,
    Lost(DeviceError),
}

struct Feed<'a> {
    arguments: &'a Arguments,
    listener: Listener,
    head_start: HeadStart,
    meter: Meter,
    orders: watch::Receiver<Order>,
    /// Of the device that is open, or was last.
    duty: Duty,
    device: String,
    places: Arc<Semaphore>,
    settled: Duration,
    is_in_speech: bool,
    stopped: &'a CancellationToken,
}

impl Feed<'_> {
    fn follow_device(&mut self, kind: DeviceKind, requests: &Receiver<Msg>) -> Result<()> {
        let Arguments { timeline, reporter, played, .. } = self.arguments;
        let mut status = DeviceStatus::new(kind, reporter.clone());
        loop {
            let Order { duty, device } = self.orders.borrow_and_update().clone();
            let closing =
                match (duty != Duty::Closed).then(|| Recorder::open(kind, device.as_deref(), *timeline)) {
                    Some(Ok(recorder)) => {
                        if duty != Duty::Cancel {
                            status.ready(&recorder.info().name);
                        }
                        self.duty = duty;
                        self.record(kind, recorder, requests)
                    }
                    Some(Err(error)) => Ok(Closing::Lost(error)),
                    None => Ok(Closing::Ordered),
                };
            self.meter.show(0.0);
            if kind == DeviceKind::Loopback {
                played.close();
            }
            match closing.inspect_err(|_| status.closed())? {
                Closing::Stopped => return Ok(()),
                // Nobody asked for it, and the words of an echo are taken out all the same.
                Closing::Lost(_) if duty == Duty::Cancel => {}
                Closing::Lost(error) => status.failed(error),
                Closing::Ordered => {
                    status.closed();
                    // Half an instruction must not be acted on.
                    if kind == DeviceKind::Microphone {
                        self.listener.flush()?;
                        self.head_start = HeadStart::default();
                    }
                }
            }
            self.flush()?;
            self.pass(Heard::Deaf(timeline.now()));
            if !self.has_new_order()
                && matches!(requests.recv_timeout(REOPEN_EVERY), Err(RecvTimeoutError::Disconnected))
            {
                return Ok(());
            }
        }
    }

    fn has_new_order(&self) -> bool {
        self.orders.has_changed().unwrap_or(false)
    }

    fn record(
        &mut self,
        kind: DeviceKind,
        mut recorder: Recorder,
        requests: &Receiver<Msg>,
    ) -> Result<Closing> {
        let Arguments { timeline, reporter, played, floor, .. } = self.arguments;
        self.device.clone_from(&recorder.info().name);
        let mut resampler = Resampler::new(recorder.info().sample_rate, SAMPLE_RATE)?;
        let mut canceller = EchoCanceller::new(played.clone());
        let mut flushes = Vec::new();
        loop {
            match requests.recv_timeout(if self.head_start.is_under_way() {
                HURRIED_READ_EVERY
            } else {
                READ_EVERY
            }) {
                Ok(Msg::Flush(before)) => flushes.push(before),
                Ok(Msg::Look) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(Closing::Stopped),
            }
            let (now, block) = (timeline.now(), recorder.read());
            // After the read, so that every sample which goes on was captured before the switch.
            if self.has_new_order() {
                return Ok(Closing::Ordered);
            }
            let block = match block {
                Ok(block) => block,
                Err(error) => return Ok(Closing::Lost(error)),
            };
            let (mut start, mut samples) = (block.start, resampler.process(&block.samples));
            if kind == DeviceKind::Microphone {
                let playing = if floor.may_echo() { Playing::Reply } else { Playing::Other };
                (start, samples) = canceller.process(start, &samples, playing)?;
            } else if !samples.is_empty() {
                played.push(start, &samples);
            }
            if self.duty == Duty::Cancel {
                continue;
            }
            if block.samples.is_empty() && now > block.start + IDLE {
                self.flush()?;
                self.settle(now - IDLE);
            } else {
                self.hear(start, &samples)?;
            }
            if kind == DeviceKind::Microphone {
                self.notice_speech();
                self.start_early()?;
            }
            if self.duty == Duty::Hear && !samples.is_empty() {
                self.meter.measure(&samples);
                if let Some(preview) = self.meter.preview(&self.listener) {
                    self.send(Job::Preview(preview));
                }
            }
            if let Some(length) = block.gap {
                reporter.gap(kind, length);
            }
            // Not before the samples up to that time are in.
            if let Some(before) = flushes.extract_if(.., |before| start >= *before).max()
                && self.listener.speech_since().is_some_and(|since| since < before)
            {
                self.flush()?;
            }
        }
    }

    fn read_files(&mut self, files: &Mutex<VecDeque<PathBuf>>) -> Result<()> {
        let mut position = Duration::ZERO;
        let next_file = || files.lock().pop_front();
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

    fn notice_speech(&mut self) {
        let confirmed =
            self.listener.speech_since().filter(|_| self.listener.clear_voice() >= CONFIRMED_SPEECH);
        if let (Some(since), false) =
            (confirmed, std::mem::replace(&mut self.is_in_speech, confirmed.is_some()))
        {
            self.arguments.floor.claim(since);
            self.pass(Heard::Began);
        }
    }

    fn start_early(&mut self) -> Result<()> {
        let audience = &self.arguments.audience;
        if let Some((segment, attempt)) = self.head_start.follow(&self.listener, audience.expected()) {
            audience.make_way();
            self.send(Job::HeadStart { segment, attempt });
        }
        if self.head_start.is_complete(&self.listener, &self.arguments.settings) {
            self.flush()
        } else {
            Ok(())
        }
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
        if self.duty == Duty::Guard {
            return self.pass(Heard::Voice(segment.start..segment.end));
        }
        let (head_start, mut orders) = (self.head_start.claim(&segment), self.orders.clone());
        let place = async {
            tokio::select! {
                biased;
                () = self.stopped.cancelled() => None,
                place = self.places.clone().acquire_owned() => place.ok(),
                // A mute does not wait for a backlog.
                _ = orders.changed() => None,
            }
        };
        if let Some(place) = Handle::current().block_on(place) {
            self.arguments.audience.make_way();
            self.send(Job::Transcribe { segment, head_start, device: self.device.clone(), place });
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
