//! Whether what the computer plays stays out of the microphone, as it does with headphones.
//!
//! The echo canceller takes seconds to learn that there is no echo. Until then it silences a user who talks
//! over the others.

/// In frames of 10 ms. A block is long enough for a room's noise to have a steady level.
const BLOCK: usize = 10;
/// In blocks. It is longer than any echo takes to arrive.
const STRETCH: usize = 7;
/// In blocks of playing. Headphones that are taken off in a call are noticed after this long.
const TRUSTED_FOR: usize = 80;
/// Mean squares: 40 and 60 dB below full scale.
const LOUD: f32 = 1e-4;
const SILENT: f32 = 1e-6;
const ABOVE_NOISE: f32 = 4.0;
/// By this much a block, the estimate follows a room that has got louder.
const NOISE_RISE: f32 = 1.05;

#[derive(Default)]
pub(super) struct Headphones {
    /// The sums of the block so far, and its length.
    played: f32,
    heard: f32,
    frames: usize,
    /// The microphone's level while nothing plays.
    noise: Option<f32>,
    blocks_since_playing: usize,
    /// Loud blocks since the microphone last heard anything.
    unheard_blocks: usize,
    trusted_blocks: usize,
}

impl Headphones {
    /// Takes a frame's mean squares, and says whether they are on.
    pub fn are_on(&mut self, played: f32, heard: f32) -> bool {
        (self.played, self.heard, self.frames) = (self.played + played, self.heard + heard, self.frames + 1);
        if self.frames == BLOCK {
            self.judge(self.played / BLOCK as f32, self.heard / BLOCK as f32);
            (self.played, self.heard, self.frames) = (0.0, 0.0, 0);
        }
        self.trusted_blocks > 0
    }

    /// They must be proved again.
    pub fn doubt(&mut self) {
        (self.unheard_blocks, self.trusted_blocks) = (0, 0);
    }

    fn judge(&mut self, played: f32, heard: f32) {
        self.blocks_since_playing = if played > SILENT { 0 } else { self.blocks_since_playing + 1 };
        if self.blocks_since_playing > STRETCH {
            self.noise =
                Some(self.noise.map_or(heard, |noise| heard.min(noise.max(SILENT / 100.0) * NOISE_RISE)));
        }
        if heard > SILENT.max(ABOVE_NOISE * self.noise.unwrap_or(0.0)) {
            self.unheard_blocks = 0;
        } else if played > LOUD {
            self.unheard_blocks += 1;
        }
        if played > LOUD {
            let has_proof = self.unheard_blocks >= STRETCH;
            self.trusted_blocks = if has_proof { TRUSTED_FOR } else { self.trusted_blocks.saturating_sub(1) };
        }
    }
}
