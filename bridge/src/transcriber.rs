//! Whisper's thread. A track's notes pass through it too, so that they keep their place among its words.

use std::{
    io,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use anyhow::anyhow;
use jarvis_audio::{AbortHandle, Segment, SpeechToText, Transcript};
use jarvis_protocol::{Refusal, Track};
use jarvis_supervisor::Address;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::{
    BridgeEvent, Status, audience::Preview, backlog::Backlog, bridge, ears::head_start::Attempt,
    events::Reporter, threads::Threads,
};

/// What a track tells the Bridge, in the order of its audio.
pub(crate) enum Heard {
    /// The Ears may run only so far ahead. Dropping `place` lets them go on.
    Words { transcript: Transcript, place: OwnedSemaphorePermit },
    /// Someone has begun to speak at the microphone.
    Began,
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
    /// Its transcript goes to the Ears, and reaches the Bridge only if the speech ends there.
    HeadStart {
        segment: Segment,
        attempt: Attempt,
    },
    Transcribe {
        segment: Segment,
        head_start: Option<Attempt>,
        device: String,
        place: OwnedSemaphorePermit,
    },
    Preview(Preview),
    Pass(Heard),
}

/// What the Bridge has yet to read. It is not the mailbox, which a crash would empty.
pub(crate) type Unread = Receiver<(Track, Heard)>;

/// The thread ends when every `Queue` has been dropped.
pub(crate) fn start(
    mut speech_to_text: Box<dyn SpeechToText>,
    withhold: impl Fn(&Segment) -> Option<Refusal> + Send + 'static,
    mut backlog: Backlog,
    bridge: &Address<bridge::Msg>,
    reporter: &Reporter,
    threads: &Threads,
    stopped: &CancellationToken,
) -> io::Result<Unread> {
    let (results, unread) = mpsc::channel();
    let (bridge, reporter, stopped) = (bridge.clone(), reporter.clone(), stopped.clone());
    threads.spawn("whisper", None, move || {
        let mut rest_until = Instant::now();
        while let Some((track, job)) = backlog.next().filter(|_| !stopped.is_cancelled()) {
            let heard = match job {
                Job::Pass(heard) => heard,
                Job::Preview(preview) => {
                    let started = Instant::now();
                    if backlog.has_speech() || started < rest_until || !preview.is_fresh() {
                        continue;
                    }
                    let text = unless(preview.unwanted, speech_to_text.as_mut(), |model| {
                        model.preview(&preview.samples)
                    });
                    // Previews get half of the thread's time at most.
                    rest_until = Instant::now() + started.elapsed();
                    let Some(text) = text else { continue };
                    Heard::Preview(text)
                }
                // A server would charge for each attempt.
                Job::HeadStart { segment, attempt } => {
                    if !attempt.unwanted.is_aborted() && !speech_to_text.is_served() {
                        let words = unless(attempt.unwanted, speech_to_text.as_mut(), |model| {
                            segment.transcribe(model).ok()
                        });
                        let _ = words.map(|words| attempt.transcript.set(words));
                    }
                    continue;
                }
                Job::Transcribe { segment, head_start, device, place } => {
                    let Segment { start, end, wake, .. } = segment;
                    if let Some(news) = backlog.news(&segment) {
                        reporter.status(Status::Trouble(news));
                    }
                    let known = head_start.and_then(|attempt| Some(attempt.transcript.get()?.text.clone()));
                    let words = || match known {
                        Some(text) => Ok(Transcript { text, start, end, wake }),
                        None => transcribe(&segment, speech_to_text.as_mut()),
                    };
                    match withhold(&segment).map_or_else(|| Ok(words()), Err) {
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
    Ok(unread)
}

/// For work that is only a guess, whose failure nobody need hear of.
fn unless<T>(
    unwanted: AbortHandle,
    model: &mut dyn SpeechToText,
    work: impl FnOnce(&mut dyn SpeechToText) -> Option<T>,
) -> Option<T> {
    model.give_up_on(Some(unwanted));
    let done = catch_unwind(AssertUnwindSafe(|| work(model)));
    model.give_up_on(None);
    done.ok()?
}

fn transcribe(segment: &Segment, speech_to_text: &mut dyn SpeechToText) -> anyhow::Result<Transcript> {
    catch_unwind(AssertUnwindSafe(|| segment.transcribe(speech_to_text)))
        .unwrap_or_else(|_| Err(anyhow!("the speech model crashed")))
}
