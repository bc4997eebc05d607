//! Hours of synthesised meetings through `jarvis listen`, as fast as it hears them: false wakes, and growth of memory.
//!
//! The recordings and the result of each are kept, so a run that is stopped goes on where it was.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jarvis_audio::{
    AudioFile, Piper, SAMPLE_RATE, TextToSpeech, duration_of, training::phrases::espeak, write_dialogue,
};
use jarvis_protocol::{Level, Message, Role, Timestamp};
use jarvis_providers::Models;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    assistant::Group,
    clips::VOICES,
    figures::{precise, resident_megabytes, rounded},
    program::jarvis,
    talk::Talk,
};

const LAST_RESULT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/endurance.json");
/// About a quarter of an hour.
const LINES_IN_A_MEETING: usize = 120;
/// The wake word was not trained on this one, nor on any of these sentences.
const THIRD_VOICE: &str = "en_GB-cori-high";

#[derive(clap::Args)]
pub struct Options {
    /// Unused: it makes its own recordings
    #[arg(long, hide = true)]
    data: Option<PathBuf>,
    #[arg(long, default_value_t = 8.0)]
    hours: f64,
}

#[derive(Serialize, Deserialize)]
struct Heard {
    seconds: f64,
    /// Those with the same were heard by one process.
    process: u32,
    wakes: usize,
    megabytes: u64,
}

pub async fn run(Options { hours, .. }: Options) -> Result<Value> {
    let models = Models::new()?;
    let (folder, commit) = (models.folder().with_file_name("endurance"), commit()?);
    fs::create_dir_all(&folder)?;
    let meetings = record(&models, &folder, hours).await?;
    let progress = folder.join(format!("{commit}.json"));
    let mut heard: Vec<Heard> =
        fs::read(&progress).map_or(Ok(Vec::new()), |bytes| serde_json::from_slice(&bytes))?;
    if let Some(rest) = meetings.get(heard.len()..).filter(|rest| !rest.is_empty()) {
        listen(rest, |one| {
            heard.push(one);
            eprintln!("Heard {} of {} meetings", heard.len(), meetings.len());
            Ok(fs::write(&progress, serde_json::to_vec(&heard)?)?)
        })?;
    }
    let hours_of = |heard: &[Heard]| heard.iter().map(|one| one.seconds).sum::<f64>() / 3600.0;
    let unbroken = heard
        .chunk_by(|one, next| one.process == next.process)
        .max_by_key(|run| run.len())
        .context("nothing was heard")?;
    let wakes = heard.iter().map(|one| one.wakes).sum::<usize>();
    // The first meeting is the warm-up.
    let warm = unbroken.get(1).unwrap_or(&unbroken[0]);
    let growth = unbroken[unbroken.len() - 1].megabytes as f64 / warm.megabytes as f64;
    let figures = json!({
        "false_wakes_per_8h_synthesised": 8.0 * wakes as f64 / hours_of(&heard),
        "synthesised_hours": rounded(hours_of(&heard)),
        "rss_growth": precise(growth),
        "rss_growth_hours": rounded(hours_of(unbroken)),
        "endurance_commit": commit,
    });
    fs::write(LAST_RESULT, format!("{figures:#}\n"))?;
    Ok(figures)
}

/// Those figures of the last run whose names start with one of `prefixes`, with the commit that it measured.
pub fn last_result(prefixes: &[&str]) -> Map<String, Value> {
    let mut figures: Map<String, Value> =
        fs::read(LAST_RESULT).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    figures.retain(|name, _| {
        name == "endurance_commit" || prefixes.iter().any(|prefix| name.starts_with(prefix))
    });
    figures
}

fn commit() -> Result<String> {
    let described = Command::new("git")
        .args(["describe", "--always", "--dirty"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output();
    Ok(String::from_utf8(described.context("cannot run git")?.stdout)?.trim().into())
}

/// Another of espeak-ng's voices for each line.
struct Strangers;

impl TextToSpeech for Strangers {
    fn synthesize(&self, text: &str) -> Result<Vec<f32>> {
        let file = tempfile::NamedTempFile::new()?;
        espeak(text, file.path(), &mut Rng::with_seed(text.bytes().map(u64::from).sum()))?;
        Ok(AudioFile::read(file.path())?)
    }

    fn sample_rate(&self) -> u32 {
        SAMPLE_RATE
    }
}

/// Each with its length in seconds.
async fn record(models: &Models, folder: &Path, hours: f64) -> Result<Vec<(PathBuf, f64)>> {
    let onnx = models.onnx_environment().await?;
    let mut voices: Vec<Box<dyn TextToSpeech>> = vec![Box::new(Strangers)];
    for name in VOICES.into_iter().chain([THIRD_VOICE]) {
        voices.push(Box::new(Piper::load(&onnx, &models.voice(name).await?)?));
    }
    let (mut meetings, mut seconds) = (Vec::new(), 0.0);
    while seconds < 3600.0 * hours {
        let path = folder.join(format!("meeting-{:03}.wav", meetings.len()));
        if !path.exists() {
            eprintln!("Synthesising {}", path.display());
            let lines =
                Talk::new(meetings.len() as u64).meeting("", Timestamp::UNIX_EPOCH, LINES_IN_A_MEETING);
            // The last is several times slower to synthesise, so it speaks least.
            let turns = [1, 0, 2, 0, 1, 0, 2, 0, 1, 0, 2, 0, 1, 0, 2, 0, 1, 0, 2, 3];
            let speakers = turns.iter().cycle().map(|voice| &*voices[*voice]);
            let partial = path.with_extension("part");
            write_dialogue(&partial, speakers.zip(lines.iter().map(|line| line.text.as_str())))?;
            fs::rename(partial, &path)?;
        }
        let length = duration_of(AudioFile::read(&path)?.len()).as_secs_f64();
        seconds += length;
        meetings.push((path.canonicalize()?, length));
    }
    Ok(meetings)
}

/// Which file the process has open tells how far it is.
fn listen(meetings: &[(PathBuf, f64)], mut done: impl FnMut(Heard) -> Result<()>) -> Result<()> {
    let home = tempfile::tempdir()?;
    let printed = home.path().join("printed");
    let mut command = jarvis(home.path())?;
    command.args(["listen", "--json"]).args(meetings.iter().map(|(path, _)| path));
    let mut listener = Group::start(command.stdout(fs::File::create(&printed)?).stderr(Stdio::null()))?;
    let (process, mut wakes_before) = (listener.0.id(), 0);
    let has_open = |later: &[(PathBuf, f64)]| {
        let mut open = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        open.any(|file| {
            fs::read_link(file.path()).is_ok_and(|file| later.iter().any(|(path, _)| *path == file))
        })
    };
    for (number, (_, seconds)) in meetings.iter().enumerate() {
        let mut megabytes = 0;
        while listener.0.try_wait()?.is_none() && !has_open(&meetings[number + 1..]) {
            if has_open(&meetings[number..=number]) {
                megabytes = resident_megabytes(process).unwrap_or(megabytes);
            }
            thread::sleep(Duration::from_millis(500));
        }
        ensure!(listener.0.try_wait()?.is_none_or(|status| status.success()), "`jarvis listen` failed");
        let text = fs::read_to_string(&printed)?;
        let said = Vec::from_iter(text.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok()));
        ensure!(
            said.len() > (number + 1) * LINES_IN_A_MEETING / 2,
            "`jarvis listen` heard only {} lines",
            said.len()
        );
        let wakes = Vec::from_iter(
            said.iter().filter(|line| line.role == Role::User && line.level == Level::Instruction),
        );
        wakes[wakes_before..].iter().for_each(|line| eprintln!("False wake: {:?}", line.text));
        done(Heard { seconds: *seconds, process, wakes: wakes.len() - wakes_before, megabytes })?;
        wakes_before = wakes.len();
    }
    Ok(())
}
