//! Whisper's thread. A track's notes pass through it too, so that they keep their place among its words.

use std::{
    collections::VecDeque,
    io,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, Receiver, Sender},
    time::{Duration, Instant},
};

use anyhow::anyhow;
use jarvis_audio::{Segment, SpeechToText, Transcript};
use jarvis_protocol::{Refusal, Track};
use jarvis_supervisor::Address;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::{BridgeEvent, Status, audience::Preview, bridge, events::Reporter, threads::Threads};

/// What a track tells the Bridge, in the order of its audio.
pub(crate) enum Heard {
    /// The Ears may run only so far ahead. Dropping `place` lets them go on.
    Words { transcript: Transcript, place: OwnedSemaphorePermit },
    /// Someone spoke on a track that is not to be transcribed.
    Voice(Range<Duration>),
    /// A guess at the speech in progress. Empty if that speech will have no `Words`.
    Preview(String),
    /// All speech that began before this time has been told.
    Settled(Duration),
    /// As `Settled`, from a track that has no device just now.
    Deaf(Duration),
    /// The last file is over.
    End,
}

pub(crate) enum Job {
    Transcribe { segment: Segment, device: String, place: OwnedSemaphorePermit },
    Preview(Preview),
    Pass(Heard),
}

pub(crate) type Queue = Sender<(Track, Job)>;

/// What the Bridge has yet to read. It is not the mailbox, which a crash would empty.
pub(crate) type Unread = Receiver<(Track, Heard)>;

/// The thread ends when every `Queue` has been dropped.
pub(crate) fn start(
    mut speech_to_text: Box<dyn SpeechToText>,
    withhold: impl Fn(&Segment) -> Option<Refusal> + Send + 'static,
    bridge: &Address<bridge::Msg>,
    reporter: &Reporter,
    threads: &Threads,
    stopped: &CancellationToken,
) -> io::Result<(Queue, Unread)> {
    let (results, unread) = mpsc::channel();
    let (queue, jobs) = mpsc::channel();
    let (bridge, reporter, stopped) = (bridge.clone(), reporter.clone(), stopped.clone());
    threads.spawn("whisper", None, move || {
        let (mut waiting, mut rest_until) = (VecDeque::new(), Instant::now());
        while let Some((track, job)) = next(&jobs, &mut waiting).filter(|_| !stopped.is_cancelled()) {
            let heard = match job {
                Job::Pass(heard) => heard,
                Job::Preview(preview) => {
                    let has_work = waiting.iter().any(|(_, job)| matches!(job, Job::Transcribe { .. }));
                    let started = Instant::now();
                    if has_work || started < rest_until || !preview.is_fresh() {
                        continue;
                    }
                    let guess = || speech_to_text.preview(&preview.samples, &preview.unwanted);
                    let text = catch_unwind(AssertUnwindSafe(guess)).ok().flatten();
                    // Previews get half of the thread's time at most.
                    rest_until = Instant::now() + started.elapsed();
                    let Some(text) = text else { continue };
                    Heard::Preview(text)
                }
                Job::Transcribe { segment, device, place } => {
                    match withhold(&segment)
                        .map_or_else(|| Ok(transcribe(&segment, speech_to_text.as_mut())), Err)
                    {
                        Ok(Ok(transcript)) => Heard::Words { transcript, place },
                        Ok(Err(_)) if stopped.is_cancelled() => return,
                        Ok(Err(error)) => {
                            reporter.status(Status::Trouble(format!(
                                "some speech from {device} was not transcribed: {error:#}; say it again"
                            )));
                            Heard::Preview(String::new())
                        }
                        Err(refusal) => {
                            reporter.send(BridgeEvent::Error(refusal));
                            continue;
                        }
                    }
                }
            };
            let _ = results.send((track, heard));
            bridge.send(bridge::Msg::Heard);
        }
    })?;
    Ok((queue, unread))
}

/// The microphone goes first, so that "stop" does not wait behind a call.
fn next(jobs: &Receiver<(Track, Job)>, waiting: &mut VecDeque<(Track, Job)>) -> Option<(Track, Job)> {
    waiting.extend(jobs.try_iter());
    let first = waiting.iter().position(|(track, _)| *track == Track::Microphone).unwrap_or(0);
    waiting.remove(first).or_else(|| jobs.recv().ok())
}

fn transcribe(segment: &Segment, speech_to_text: &mut dyn SpeechToText) -> anyhow::Result<Transcript> {
    catch_unwind(AssertUnwindSafe(|| segment.transcribe(speech_to_text)))
        .unwrap_or_else(|_| Err(anyhow!("the speech model crashed")))
}
