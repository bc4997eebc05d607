//! The text on the screen, read on this device by the `tesseract` program.
//!
//! Each window is read by itself, since one threshold does not suit both a dark terminal and a light page.

use std::{cmp::Reverse, collections::HashMap, path::PathBuf, process::Stdio, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use image::{DynamicImage, GrayImage, RgbaImage, imageops::FilterType};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio_util::sync::CancellationToken;

use crate::{
    Environment, Window,
    screen::Area,
    sight::{Sight, is_jarvis},
};

const MOST_WINDOWS: usize = 3;
/// Of one window.
const TEXT_BYTES: usize = 12 * 1024;
const DEADLINE: Duration = Duration::from_secs(30);
/// Tesseract wants letters about three times the size of a screen's, and takes a second for a few million pixels.
const ENLARGED: u32 = 3;
const MOST_PIXELS: u32 = 9_000_000;
/// How far from the background's colour a pixel must be to count as ink.
const INK: u8 = 48;
const MARGIN: u32 = 6;
/// Prime, so that the pixels that tell the background's colour do not line up in columns.
const SAMPLE_EVERY: usize = 37;

/// What shows of one window, as dark ink on white.
pub(crate) struct Page {
    window: Window,
    ink: GrayImage,
}

pub(crate) fn find_tesseract(environment: &Environment) -> Result<PathBuf> {
    environment.find_program("tesseract".as_ref()).context(
        "reading the screen needs the `tesseract` program; install it (`apt install tesseract-ocr`, or \
         `brew install tesseract`) and start Jarvis again",
    )
}

/// The active window first, then the others from the front. It blocks.
pub(crate) fn pages(sight: &Sight) -> Vec<Page> {
    let windows: Vec<_> = sight.panes.iter().filter(|(pane, _)| pane.is_application).collect();
    if windows.is_empty() {
        let whole = ink_of(&sight.picture, &[]).map(|ink| Page { window: Window::default(), ink });
        return Vec::from_iter(whole);
    }
    let mut order: Vec<usize> = (0..windows.len()).collect();
    order.retain(|at| !windows[*at].1 && !is_jarvis(&windows[*at].0.window));
    order.sort_by_key(|at| Reverse((windows[*at].0.is_focused, *at)));
    let page = |at: usize| {
        let place = sight.place_of(windows[at].0.inside);
        let above = windows[at + 1..].iter().map(|(pane, _)| sight.place_of(pane.frame).seen_from(place));
        let ink = ink_of(&sight.part(place), &Vec::from_iter(above))?;
        Some(Page { window: windows[at].0.window.clone(), ink })
    };
    order.into_iter().filter_map(page).take(MOST_WINDOWS).collect()
}

pub(crate) async fn read(
    pages: Vec<Page>,
    environment: &Environment,
    cancel: &CancellationToken,
) -> Result<Value> {
    let mut windows = Vec::new();
    for Page { window, ink } in pages {
        let mut text = tokio::select! {
            () = cancel.cancelled() => bail!("reading the screen was cancelled"),
            () = tokio::time::sleep(DEADLINE) => bail!("tesseract took more than {} s", DEADLINE.as_secs()),
            text = recognise(&ink, environment) => text?,
        };
        let truncated = text.len() > TEXT_BYTES;
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        if !text.is_empty() {
            let Window { title, application } = window;
            windows.push(
                json!({ "title": title, "application": application, "text": text, "truncated": truncated }),
            );
        }
    }
    Ok(json!({ "windows": windows }))
}

/// Through pipes, so that no picture is left on the disk.
async fn recognise(ink: &GrayImage, environment: &Environment) -> Result<String> {
    let mut command = environment.command(find_tesseract(environment)?)?;
    // Its threads cost more than they gain. Mode 6 keeps the lines of a terminal whole.
    command.args(["stdin", "stdout", "--psm", "6"]).env("OMP_THREAD_LIMIT", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().context("cannot start tesseract")?;
    let mut input = child.stdin.take().context("tesseract has no input")?;
    let header = format!("P5\n{} {}\n255\n", ink.width(), ink.height());
    let sending = async move { input.write_all(&[header.as_bytes(), ink.as_raw()].concat()).await };
    // If it stopped reading, its own message says why.
    let (_, output) = tokio::join!(sending, child.wait_with_output());
    let output = output.context("tesseract gave no answer")?;
    ensure!(output.status.success(), "tesseract failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    let text = String::from_utf8_lossy(&output.stdout);
    let lines = text.lines().map(|line| line.replace(char::is_control, " ").trim().to_owned());
    Ok(lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// By distance from the commonest colour, so that red on black is as clear as black on white.
/// `None` if nothing shows outside the `covered` areas.
fn ink_of(picture: &RgbaImage, covered: &[Area]) -> Option<GrayImage> {
    let (width, height) = picture.dimensions();
    let mut shows = vec![true; width as usize * height as usize];
    let rows = covered.iter().flat_map(|area| area.within(width, height).rows(width as usize));
    rows.for_each(|row| shows[row].fill(false));
    let pixels = picture.as_chunks::<4>().0.iter().zip(shows.iter().copied());

    let mut counts: HashMap<&[u8; 4], u32> = HashMap::new();
    for (pixel, _) in pixels.clone().step_by(SAMPLE_EVERY).filter(|(_, shows)| *shows) {
        *counts.entry(pixel).or_default() += 1;
    }
    let ([red, green, blue, _], _) = counts.into_iter().max_by_key(|(colour, count)| (*count, *colour))?;
    let shade = |(pixel, shows): (&[u8; 4], bool)| match shows {
        true => !pixel[0].abs_diff(*red).max(pixel[1].abs_diff(*green)).max(pixel[2].abs_diff(*blue)),
        false => u8::MAX,
    };
    enlarged(&GrayImage::from_raw(width, height, pixels.map(shade).collect())?)
}

/// Only the rows that have ink, since a terminal is mostly empty.
fn enlarged(ink: &GrayImage) -> Option<GrayImage> {
    let rows = || ink.as_raw().chunks(ink.width() as usize);
    let has_ink = |row: &[u8]| row.iter().any(|shade| !*shade >= INK);
    let (first, last) = (rows().position(has_ink)?, rows().rposition(has_ink)?);
    let (width, height) = (ink.width() + 2 * MARGIN, (last - first + 1) as u32 + 2 * MARGIN);
    // Tesseract misreads letters that touch the edge.
    let mut page = GrayImage::from_pixel(width, height, [u8::MAX].into());
    let inside = page.chunks_mut(width as usize).skip(MARGIN as usize);
    for (to, from) in inside.zip(rows().take(last + 1).skip(first)) {
        to[MARGIN as usize..][..from.len()].copy_from_slice(from);
    }
    let times = (MOST_PIXELS / (width * height)).isqrt().clamp(1, ENLARGED);
    Some(DynamicImage::from(page).resize_exact(width * times, height * times, FilterType::CatmullRom).into())
}
