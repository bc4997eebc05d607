//! Takes what the computer plays out of what the microphone hears, with WebRTC's echo canceller.
//!
//! The loopback's thread fills a `Reference`, and the microphone's thread runs the `EchoCanceller`.

mod headphones;
mod interruptions;
mod reference;
mod room;
mod subtractor;

use std::time::Duration;

use anyhow::anyhow;
use headphones::Headphones;
use interruptions::Interruptions;
pub use reference::Reference;
use reference::SLIP;
use room::Room;
use sonora::{AudioProcessing, Config, StreamConfig};

use crate::{SAMPLE_RATE, duration_of};

/// The canceller takes 10 ms at a time.
const FRAME: usize = SAMPLE_RATE as usize / 100;
/// It finds an echo that comes up to half a second after its cause, and none that comes before. The
/// reference is read this far ahead, since each track's times are only good to some tens of milliseconds.
const LEAD: Duration = Duration::from_millis(100);
/// How long the microphone waits for a reference that is late, or idle because nothing plays.
const PATIENCE: Duration = Duration::from_millis(600);
/// A frame that keeps less of its energy than this was all echo. Speech to text would amplify the rest.
const ONLY_ECHO: f32 = 0.01;

type Frame = [f32; FRAME];

/// What is playing.
#[derive(Clone, Copy, PartialEq)]
pub enum Playing {
    /// A word that interrupts it must be understood, and an echo that gets through is known by its words.
    Reply,
    /// No echo may get through, since it could be taken for the user.
    Other,
}

pub struct EchoCanceller {
    reference: Reference,
    /// The canceller, and the number of the next sample of the reference for it.
    running: Option<(AudioProcessing, i64)>,
    /// The microphone's samples whose reference has not come yet.
    waiting: Vec<f32>,
    headphones: Headphones,
    /// During a reply.
    room: Option<Room>,
    interruptions: Interruptions,
}

impl EchoCanceller {
    pub fn new(reference: Reference) -> Self {
        Self {
            reference,
            running: None,
            waiting: Vec::new(),
            headphones: Headphones::default(),
            room: None,
            interruptions: Interruptions::default(),
        }
    }

    /// Takes samples of which the first was captured `at`. Returns those that are ready, and when the
    /// first of them was captured.
    pub fn process(
        &mut self,
        at: Duration,
        samples: &[f32],
        playing: Playing,
    ) -> anyhow::Result<(Duration, Vec<f32>)> {
        let waiting_since = at.saturating_sub(duration_of(self.waiting.len()));
        let start = waiting_since.saturating_sub(duration_of(self.interruptions.held_samples()));
        self.waiting.extend_from_slice(samples);
        let reference = self.reference.played();
        let Some(played) = reference.as_ref() else {
            // The next opening shifts the echo by some milliseconds, and a canceller that trusts the old delay lets it through.
            (self.running, self.room) = (None, None);
            return Ok((start, [self.interruptions.release(), std::mem::take(&mut self.waiting)].concat()));
        };
        let due = played.number_at(waiting_since + LEAD);
        let (canceller, cursor) = self.running.get_or_insert_with(|| (new_canceller(), due));
        if (*cursor - due).abs() > SLIP {
            *cursor = due;
        }
        let mut frames = Vec::new();
        for heard in self.waiting.as_chunks::<FRAME>().0 {
            let is_overdue = duration_of(self.waiting.len() - frames.len() * FRAME) > PATIENCE;
            if *cursor + FRAME as i64 > played.next && !is_overdue {
                break;
            }
            frames.push((played.frame(*cursor), *heard));
            *cursor += FRAME as i64;
        }
        // The loopback's thread need not wait for the rest.
        drop(reference);
        self.waiting.drain(..frames.len() * FRAME);
        if playing == Playing::Other {
            self.room = None;
        } else if self.room.is_none() {
            self.room = Some(Room::default());
        }
        let mut ready = Vec::new();
        for (played, heard) in frames {
            // It goes on learning while it is not needed.
            let left = cancel(canceller, &played, &heard)?;
            if let Some(room) = &mut self.room
                && room.learn(played, heard)?
            {
                self.headphones.doubt();
            }
            match (self.headphones.are_on(power(&played), power(&heard)), &self.room) {
                (false, Some(room)) => ready.extend(self.interruptions.restore(room, left)),
                (has_headphones, _) => {
                    ready.extend(self.interruptions.release());
                    ready.extend(if has_headphones { heard } else { left });
                }
            }
        }
        Ok((start, ready))
    }
}

fn new_canceller() -> AudioProcessing {
    let stream = StreamConfig::new(SAMPLE_RATE, 1);
    let config = Config { echo_canceller: Some(Default::default()), ..Config::default() };
    AudioProcessing::builder().config(config).capture_config(stream).render_config(stream).build()
}

fn cancel(canceller: &mut AudioProcessing, played: &Frame, heard: &Frame) -> anyhow::Result<Frame> {
    let mut left = [0.0; FRAME];
    canceller
        .process_render_f32(&[played], &mut [&mut left])
        .and_then(|()| canceller.process_capture_f32(&[heard], &mut [&mut left]))
        .map_err(|error| anyhow!("the echo canceller failed: {error}"))?;
    Ok(if power(&left) < ONLY_ECHO * power(heard) { [0.0; FRAME] } else { left })
}

fn power(frame: &Frame) -> f32 {
    frame.iter().map(|sample| sample * sample).sum::<f32>() / FRAME as f32
}
