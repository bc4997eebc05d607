//! How search, import and the files grow when Memory holds ten times as much.

mod home;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value, json};

use self::home::{Home, Searches};
use crate::{
    figures::{percentile, rounded},
    talk::{Line, Talk},
};

const GROWTH: usize = 10;
const MEETING_LINES: usize = 400;
/// So that 200,000 lines take a year.
const BETWEEN_MEETINGS: SignedDuration = SignedDuration::from_mins(1050);
/// The two homes take turns, so that a busy spell of the computer's falls on both.
const ROUNDS: usize = 2;
const KNOWN_LINES: usize = 100;
const DEPTHS: [(&str, &[&str]); 2] = [("quick", &["--quick"]), ("deep", &[])];

#[derive(clap::Args)]
pub struct Options {
    /// The size of the larger Memory. The smaller has a tenth of it
    #[arg(long, default_value_t = 200_000)]
    messages: usize,
    /// How many searches are timed, at each size and depth
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(20..))]
    queries: u16,
    #[arg(long, default_value_t = 412)]
    seed: u64,
    /// Make the homes in this new folder, and leave them there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Not used: the talk is made up
    #[arg(long, hide = true)]
    data: Option<PathBuf>,
}

struct Size {
    home: Home,
    messages: usize,
    import_per_s: f64,
    /// For each of `DEPTHS`, its rounds.
    searches: [Vec<Searches>; 2],
}

pub fn run(options: Options) -> Result<Value> {
    let meetings = options.messages / GROWTH / MEETING_LINES;
    ensure!(meetings > 0, "--messages must be at least {}", GROWTH * MEETING_LINES);
    let scratch = tempfile::tempdir()?;
    let folder = options.keep.map_or(Ok(scratch.path().to_owned()), std::path::absolute)?;
    let mut talk = Talk::new(options.seed);
    // The smaller has the newest weeks, so that "yesterday" means as much in both.
    let (files, known) = write_meetings(&mut talk, meetings * GROWTH, &folder.join("meetings"))?;
    let (newest, older) = files.split_at(meetings);

    let home = Home(folder.join("small"));
    fs::create_dir(&home.0)?;
    let small = Size::filled(home, 0, newest)?;
    let large = Size::filled(small.home.copy_to(folder.join("large"))?, small.messages, older)?;
    let mut sizes = [small, large];

    for (depth, (name, flags)) in DEPTHS.into_iter().enumerate() {
        eprintln!("Timing {name} searches");
        for _ in 0..ROUNDS {
            let queries: Vec<_> =
                (0..usize::from(options.queries) / ROUNDS).map(|_| talk.question()).collect();
            for size in &mut sizes {
                size.searches[depth].push(size.home.search(&queries, flags)?);
            }
        }
    }
    let [small, large] = &sizes;
    let growth = [0, 1].map(|depth| large.time(depth, 0.95).div_duration_f64(small.time(depth, 0.95)));
    Ok(json!({
        "search_growth": rounded(growth[0].max(growth[1])),
        "quick_growth": rounded(growth[0]),
        "deep_growth": rounded(growth[1]),
        "small": small.figures(&known)?,
        "large": large.figures(&known)?,
    }))
}

/// Newest first. Also gives some lines of the newest.
fn write_meetings(talk: &mut Talk, count: usize, folder: &Path) -> Result<(Vec<PathBuf>, Vec<Line>)> {
    fs::create_dir_all(folder)?;
    let (mut files, mut known, mut start) = (Vec::new(), Vec::new(), Timestamp::now());
    for number in 0..count {
        start -= BETWEEN_MEETINGS;
        let lines = talk.meeting(&number.to_string(), start, MEETING_LINES);
        let file = folder.join(format!("{number}.jsonl"));
        fs::write(&file, lines.iter().map(|line| format!("{}\n", json!(line))).collect::<String>())?;
        files.push(file);
        if number == 0 {
            known.extend(lines.into_iter().take(KNOWN_LINES));
        }
    }
    Ok((files, known))
}

impl Size {
    fn filled(home: Home, had: usize, files: &[PathBuf]) -> Result<Self> {
        let added = files.len() * MEETING_LINES;
        eprintln!("Importing {added} Messages");
        let import_per_s = added as f64 / home.import(files)?.as_secs_f64();
        Ok(Self { home, messages: had + added, import_per_s, searches: Default::default() })
    }

    fn time(&self, depth: usize, share: f64) -> Duration {
        let times: Vec<_> = self.searches[depth].iter().flat_map(|round| &round.times).copied().collect();
        percentile(&times, share).unwrap_or_default()
    }

    fn figures(&self, known: &[Line]) -> Result<Value> {
        // A search that got quicker by looking at less would miss these.
        let texts: Vec<_> = known.iter().map(|line| line.text.clone()).collect();
        let quick = self.home.search(&texts, DEPTHS[0].1)?;
        let found = known.iter().zip(&quick.found).filter(|(line, ids)| ids.contains(&line.id)).count();

        let mut figures = Map::new();
        for (depth, (name, _)) in DEPTHS.into_iter().enumerate() {
            let [median, p95] = [0.5, 0.95].map(|share| rounded(self.time(depth, share).as_secs_f64() * 1e3));
            let resident = self.searches[depth].iter().map(|round| round.resident_megabytes).max();
            figures
                .insert(name.into(), json!({ "median_ms": median, "p95_ms": p95, "resident_mb": resident }));
        }
        Ok(json!({
            "messages": self.messages,
            "import_per_s": self.import_per_s.round(),
            "search": figures,
            "known_lines_found": found as f64 / known.len() as f64,
            "first_answer_s": rounded(quick.first_answer.as_secs_f64()),
            "database_mb": self.home.megabytes_of("jarvis.db")?,
            "index_mb": self.home.megabytes_of("index")?,
            "forget_s": rounded(self.home.forget(&known[0].id)?.as_secs_f64()),
        }))
    }
}
