//! Whether a frame holds a voice.
//!
//! webrtc-vad is nearly free but takes dishes and rain for speech, so Silero checks what it lets through.

use std::path::Path;

use anyhow::anyhow;
use ort::{environment::Environment, session::Session, value::TensorRef};
use webrtc_vad::{SampleRate, Vad, VadMode};

use super::{Frame, SAMPLE_RATE, load_small_model};

/// Silero's probability that starts a voiced stretch, and the lower one that carries it on.
const STARTS: f32 = 0.5;
const CONTINUES: f32 = 0.25;
/// The lower one holds for this many frames after a voice, to catch the next word early.
const RECENT: u32 = 20;
/// Silero drops a final "s" or "t", so webrtc-vad alone may carry a voice on for this many frames.
const TAIL: u32 = 5;
/// Silero rests once webrtc-vad has heard nothing for this many frames.
const REST_AFTER: u32 = 30;
const STATE_SHAPE: [usize; 3] = [2, 1, 64];

struct WebRtcVad(Vad);

// SAFETY: `Vad` solely owns a plain C struct that holds no thread-local or shared state.
#[allow(unsafe_code)]
unsafe impl Send for WebRtcVad {}

pub struct VoiceDetector {
    gate: WebRtcVad,
    silero: Session,
    hidden: Vec<f32>,
    cell: Vec<f32>,
    quiet_frames: u32,
    frames_since_voice: u32,
    /// How long Silero's latest run of voiced frames was.
    last_run: u32,
}

impl VoiceDetector {
    pub fn load(environment: &Environment, folder: &Path) -> anyhow::Result<Self> {
        let state = vec![0.0; STATE_SHAPE.iter().product()];
        Ok(Self {
            gate: new_gate(),
            silero: load_small_model(environment, &folder.join("silero_vad.onnx"))?,
            hidden: state.clone(),
            cell: state,
            quiet_frames: REST_AFTER,
            frames_since_voice: RECENT,
            last_run: 0,
        })
    }

    pub fn reset(&mut self) {
        self.gate = new_gate();
        self.rest();
    }

    /// Judges `Frame::SAMPLES` samples, and gives Silero's probability too.
    pub fn judge(&mut self, samples: &[f32]) -> anyhow::Result<(Frame, f32)> {
        let pcm: Vec<i16> = samples.iter().map(|sample| (sample * 32767.0) as i16).collect();
        let active = self.gate.0.is_voice_segment(&pcm).map_err(|()| anyhow!("a frame is not 30 ms long"))?;
        self.quiet_frames = if active { 0 } else { REST_AFTER.min(self.quiet_frames + 1) };
        let probability = if self.quiet_frames < REST_AFTER {
            self.ask_silero(samples)?
        } else {
            self.rest();
            0.0
        };
        let needed = if self.frames_since_voice < RECENT { CONTINUES } else { STARTS };
        if probability >= needed {
            self.last_run = if self.frames_since_voice == 0 { self.last_run.saturating_add(1) } else { 1 };
            self.frames_since_voice = 0;
        } else {
            self.frames_since_voice = RECENT.min(self.frames_since_voice + 1);
        }
        // A blip gets no tail, which would make it long enough to pass for speech.
        let tail = if active && self.last_run >= TAIL { TAIL } else { 0 };
        let voiced = self.frames_since_voice <= tail;
        let energy = samples.iter().map(|sample| sample * sample).sum();
        Ok((Frame { voiced, energy }, probability))
    }

    fn rest(&mut self) {
        self.hidden.fill(0.0);
        self.cell.fill(0.0);
        self.quiet_frames = REST_AFTER;
        self.frames_since_voice = RECENT;
    }

    fn ask_silero(&mut self, samples: &[f32]) -> ort::Result<f32> {
        let rate = [i64::from(SAMPLE_RATE)];
        let outputs = self.silero.run(ort::inputs![
            "input" => TensorRef::from_array_view(([1, samples.len()], samples))?,
            "sr" => TensorRef::from_array_view(([0usize; 0], &rate[..]))?,
            "h" => TensorRef::from_array_view((STATE_SHAPE, &self.hidden[..]))?,
            "c" => TensorRef::from_array_view((STATE_SHAPE, &self.cell[..]))?,
        ])?;
        self.hidden = outputs["hn"].try_extract_tensor::<f32>()?.1.to_vec();
        self.cell = outputs["cn"].try_extract_tensor::<f32>()?.1.to_vec();
        Ok(outputs["output"].try_extract_tensor::<f32>()?.1[0])
    }
}

/// The most lenient mode, since Silero has the last word.
fn new_gate() -> WebRtcVad {
    WebRtcVad(Vad::new_with_rate_and_mode(SampleRate::Rate16kHz, VadMode::Quality))
}
