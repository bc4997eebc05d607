//! What Jarvis costs while nobody calls it: in silence, beside the peer while people talk, and as a bare Core.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use jarvis_audio::{AudioFile, SAMPLE_RATE, duration_of, write_wav};
use jarvis_providers::{Models, SpeechSettings};
use serde_json::{Value, json};

use crate::{
    assistant::{Assistant, Group},
    clips::{clips_in, samples_in},
    endurance,
    figures::{percentile, precise, resident_megabytes},
    program::jarvis,
};

/// A quiet room, and not digital silence: 60 dB below full scale.
const ROOM_NOISE: f32 = 0.0017;
/// What was heard has been transcribed and indexed by then.
const AFTERMATH: Duration = Duration::from_secs(8);
const CORE_STARTS: usize = 5;
/// Linux counts a process's time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of recordings; see docs/hearing.md
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// How much speech to play to each. The silence is half as long
    #[arg(long, default_value_t = 120)]
    seconds: u16,
}

pub async fn run(Options { data, seconds }: Options) -> Result<Value> {
    let (folder, seconds) = (tempfile::tempdir()?, f32::from(seconds));
    let (talk, quiet) = (folder.path().join("talk.wav"), folder.path().join("quiet.wav"));
    let speech = write_talk(&data, samples_in(seconds), &talk)?;
    write_wav(&quiet, &Vec::from_iter(room_noise().take(samples_in(seconds / 2.0))), SAMPLE_RATE)?;
    let (ready, resident) = bare_core()?;

    let jarvis = settled(Assistant::jarvis()?)?;
    let silent = busy_during(&jarvis, &quiet, Duration::ZERO)? / f64::from(seconds / 2.0);
    let ours = ambient(&jarvis, &talk)? / speech.as_secs_f64();
    drop(jarvis);
    let voice = Models::new()?.voice(&SpeechSettings::default().voice).await?;
    let theirs = ambient(&settled(Assistant::peer(&voice, None)?)?, &talk)? / speech.as_secs_f64();
    let mut figures = json!({
        "silent_cpu": precise(silent),
        "ambient_cpu_vs_peer": precise(ours / theirs),
        "ambient_cpu": precise(ours),
        "ambient_cpu_peer": precise(theirs),
        "core_rss_mb": resident,
        "core_ready_ms": ready.as_millis(),
    });
    figures.as_object_mut().context("an object")?.extend(endurance::last_result(&["rss_growth"]));
    Ok(figures)
}

fn room_noise() -> impl Iterator<Item = f32> {
    let mut random = fastrand::Rng::with_seed(412);
    std::iter::repeat_with(move || (2.0 * random.f32() - 1.0) * ROOM_NOISE)
}

/// Meetings and read speech by turns, a second apart. Gives the length of the recordings alone.
fn write_talk(data: &Path, wanted: usize, path: &Path) -> Result<Duration> {
    let (meetings, books) =
        (clips_in(data, "speech-meetings-ami")?, clips_in(data, "speech-librispeech-test-other")?);
    let (mut talk, mut speech) = (Vec::new(), 0);
    let clips = meetings
        .iter()
        .cycle()
        .zip(books.chunks(4).cycle())
        .flat_map(|(meeting, read)| [meeting].into_iter().chain(read));
    for clip in clips {
        let samples = AudioFile::read(clip)?;
        speech += samples.len();
        talk.extend(samples.into_iter().chain(room_noise().take(samples_in(1.0))));
        if speech >= wanted {
            break;
        }
    }
    write_wav(path, &talk, SAMPLE_RATE)?;
    Ok(duration_of(speech))
}

/// Once it has loaded and warmed its models.
fn settled(assistant: Assistant) -> Result<Assistant> {
    assistant.wait_for("it to settle", || {
        let before = processor_seconds(&assistant.process).ok()?;
        thread::sleep(Duration::from_secs(3));
        (processor_seconds(&assistant.process).ok()? - before < 0.6).then_some(())
    })?;
    Ok(assistant)
}

fn ambient(assistant: &Assistant, talk: &Path) -> Result<f64> {
    let started = Instant::now();
    let busy = busy_during(assistant, talk, AFTERMATH)?;
    let lines = assistant.lines_after(started, "user");
    let words: usize = lines
        .iter()
        .map(|(_, line)| line["text"].as_str().unwrap_or_default().split_whitespace().count())
        .sum();
    lines.iter().for_each(|(_, line)| tracing::debug!("heard {}", line["text"]));
    eprintln!("{busy:.1} processor seconds, for {words} words in {} lines", lines.len());
    ensure!(words > 0, "it heard nothing; the log has:\n{}", assistant.log());
    Ok(busy)
}

fn busy_during(assistant: &Assistant, recording: &Path, and_then: Duration) -> Result<f64> {
    let before = processor_seconds(&assistant.process)?;
    assistant.audio.play_into_microphone(recording)?;
    thread::sleep(and_then);
    Ok(processor_seconds(&assistant.process)? - before)
}

/// Of the program and its children, in any process group.
fn processor_seconds(program: &Group) -> Result<f64> {
    let (own, mut ticks) = (program.0.id().to_string(), 0);
    for entry in std::fs::read_dir("/proc").context("this benchmark needs Linux")?.flatten() {
        let stat = std::fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        // After the name: the state, the parent, and from the twelfth on its own times and its ended children's.
        let fields = Vec::from_iter(stat.rsplit_once(") ").unwrap_or_default().1.split(' '));
        if fields.len() > 15 && (entry.file_name() == *own || fields[1] == own) {
            ticks += fields[11..15].iter().filter_map(|field| field.parse::<u32>().ok()).sum::<u32>();
        }
    }
    Ok(f64::from(ticks) / TICKS_A_SECOND)
}

/// The median time until it serves, and its memory a moment later. The first start makes the database.
fn bare_core() -> Result<(Duration, u64)> {
    let (home, mut times, mut resident) = (tempfile::tempdir()?, Vec::new(), 0);
    std::fs::write(
        home.path().join("jarvis.toml"),
        "gateway.listen = \"127.0.0.1:0\"\nunload_after_minutes = 10\n",
    )?;
    for _ in 0..=CORE_STARTS {
        let (mut command, started) = (jarvis(home.path())?, Instant::now());
        command
            .args(["core", "--json", "--link", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut core = Group::start(&mut command)?;
        BufReader::new(core.0.stdout.take().context("no output")?)
            .lines()
            .next()
            .context("the Core did not start")??;
        times.push(started.elapsed());
        thread::sleep(Duration::from_secs(2));
        resident = resident_megabytes(core.0.id())?;
    }
    Ok((percentile(&times[1..], 0.5).unwrap_or_default(), resident))
}
