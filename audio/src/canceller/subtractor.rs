//! Subtracts an echo and mutes nothing, with a Kalman filter for each frequency.
//!
//! It learns a room from about half a second of sound. WebRTC's own linear filter needs several, which a reply
//! that is being interrupted has not had.

use std::{cell::RefCell, collections::VecDeque, f64::consts::PI, sync::Arc};

use anyhow::Result;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex, num_complex::Complex64};

use super::{FRAME, Frame};

const WINDOW: usize = 3 * FRAME;
/// In frames: how long an echo it models, how much of that precedes the loudest part, and how late that may come.
const TAPS: usize = 14;
const EARLY_TAPS: usize = 2;
const LONGEST_DELAY: usize = 60;
/// How much the echo's path may change in a frame, as it does when two devices' clocks drift.
const DRIFT: f64 = 0.01;
/// An echo's peak stands out of the cross-correlation by more standard deviations than this. Unrelated speech
/// sometimes does too (7 to 18), and a later look then replaces the false echo.
const CLEAR_PEAK: f64 = 10.0;
const SMOOTHING: f64 = 0.8;
const TINY: f64 = 1e-5;

thread_local! {
    /// It keeps its plans, which cost more than the transforms.
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::default();
}

pub(super) struct Subtractor {
    /// In samples, of the echo's loudest part.
    pub delay: usize,
    /// The first `WINDOW` samples are in step with `heard`.
    played: VecDeque<f32>,
    heard: VecDeque<f32>,
    /// The sum of the windows that overlap the next frames.
    left: Vec<f64>,
    bands: Vec<Band>,
    forward: Arc<dyn RealToComplex<f64>>,
    inverse: Arc<dyn ComplexToReal<f64>>,
}

impl Subtractor {
    /// By so many frames its output follows its input.
    pub const LAG: usize = WINDOW / FRAME - 1;

    pub fn new(delay: usize) -> Self {
        PLANNER.with_borrow_mut(|planner| Self {
            delay,
            played: vec![0.0; WINDOW + delay.saturating_sub(EARLY_TAPS * FRAME)].into(),
            heard: vec![0.0; WINDOW].into(),
            left: vec![0.0; WINDOW],
            bands: vec![Band::new(); WINDOW / 2 + 1],
            forward: planner.plan_fft_forward(WINDOW),
            inverse: planner.plan_fft_inverse(WINDOW),
        })
    }

    pub fn next(&mut self, played: &Frame, heard: &Frame) -> Result<Frame> {
        let windowed = |samples: &mut VecDeque<f32>, frame: &Frame| {
            samples.drain(..FRAME);
            samples.extend(frame);
            spectrum(
                &*self.forward,
                samples.iter().enumerate().map(|(at, sample)| f64::from(*sample) * taper(at)),
            )
        };
        let (played, mut left) = (windowed(&mut self.played, played)?, windowed(&mut self.heard, heard)?);
        for ((band, played), left) in self.bands.iter_mut().zip(played).zip(&mut left) {
            *left = band.subtract(played, *left);
        }
        // The transform scales by its length, and the squared tapers add up to half the overlap.
        let scale = 2.0 * FRAME as f64 / (WINDOW * WINDOW) as f64;
        for (at, sample) in samples(&*self.inverse, left)?.into_iter().enumerate() {
            self.left[at] += sample * taper(at) * scale;
        }
        let frame = std::array::from_fn(|at| std::mem::take(&mut self.left[at]) as f32);
        self.left.rotate_left(FRAME);
        Ok(frame)
    }
}

#[derive(Clone)]
struct Band {
    /// The newest first.
    played: [Complex64; TAPS],
    path: [Complex64; TAPS],
    /// The covariance of the error in `path`.
    doubt: [[Complex64; TAPS]; TAPS],
    /// The power that is not echo. While someone talks, this slows the learning.
    unexplained: f64,
}

impl Band {
    fn new() -> Self {
        let doubt = std::array::from_fn(|row| std::array::from_fn(|column| f64::from(row == column).into()));
        Self { played: [Complex64::ZERO; TAPS], path: [Complex64::ZERO; TAPS], doubt, unexplained: 0.0 }
    }

    fn subtract(&mut self, played: Complex64, heard: Complex64) -> Complex64 {
        self.played.rotate_right(1);
        self.played[0] = played;
        let left = heard - inner(&self.path, &self.played);
        self.unexplained = SMOOTHING * self.unexplained + (1.0 - SMOOTHING) * left.norm_sqr();
        let gain = self
            .doubt
            .each_ref()
            .map(|row| row.iter().zip(&self.played).map(|(doubt, played)| doubt * played).sum());
        let variance = inner(&self.played, &gain).re + self.unexplained + TINY;
        for (tap, row) in self.doubt.iter_mut().enumerate() {
            let step = gain[tap] / variance;
            self.path[tap] += step * left.conj();
            row.iter_mut().zip(&gain).for_each(|(doubt, gain)| *doubt -= step * gain.conj());
            row[tap] = (row[tap].re + DRIFT * self.path[tap].norm_sqr()).into();
        }
        left
    }
}

/// In samples, by the peak of the cross-correlation with every frequency weighted alike. It takes frames of
/// what was played and heard.
pub(super) fn echo_delay(frames: &[(&Frame, &Frame)]) -> Result<Option<usize>> {
    let length = ((frames.len() + LONGEST_DELAY) * FRAME).next_power_of_two();
    let (forward, inverse) = PLANNER
        .with_borrow_mut(|planner| (planner.plan_fft_forward(length), planner.plan_fft_inverse(length)));
    let played = spectrum(&*forward, frames.iter().flat_map(|(played, _)| played.map(f64::from)))?;
    let heard = spectrum(&*forward, frames.iter().flat_map(|(_, heard)| heard.map(f64::from)))?;
    let phases = heard.iter().zip(played).map(|(heard, played)| heard * played.conj());
    let phases = phases.map(|product| product / (product.norm() + TINY)).collect();
    let correlation = samples(&*inverse, phases)?;
    let strength = |delay: &usize| correlation[*delay].powi(2);
    // Both recordings are cut at the same moments, which looks like an echo with no delay.
    let delays = FRAME..LONGEST_DELAY * FRAME;
    let usual = delays.clone().map(|delay| strength(&delay)).sum::<f64>() / delays.len() as f64;
    let peak = delays.max_by(|one, other| strength(one).total_cmp(&strength(other)));
    Ok(peak.filter(|peak| strength(peak) > CLEAR_PEAK.powi(2) * usual))
}

fn spectrum(forward: &dyn RealToComplex<f64>, samples: impl Iterator<Item = f64>) -> Result<Vec<Complex64>> {
    let mut padded = Vec::from_iter(samples.chain(std::iter::repeat(0.0)).take(forward.len()));
    let mut spectrum = forward.make_output_vec();
    forward.process(&mut padded, &mut spectrum)?;
    Ok(spectrum)
}

fn samples(inverse: &dyn ComplexToReal<f64>, mut spectrum: Vec<Complex64>) -> Result<Vec<f64>> {
    // The lowest and highest frequencies have no phase.
    (spectrum[0].im, spectrum[inverse.len() / 2].im) = (0.0, 0.0);
    let mut samples = inverse.make_output_vec();
    inverse.process(&mut spectrum, &mut samples)?;
    Ok(samples)
}

fn inner(one: &[Complex64; TAPS], other: &[Complex64; TAPS]) -> Complex64 {
    one.iter().zip(other).map(|(one, other)| one.conj() * other).sum()
}

fn taper(at: usize) -> f64 {
    (PI * at as f64 / WINDOW as f64).sin()
}
