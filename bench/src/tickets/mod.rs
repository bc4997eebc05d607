//! Whether a spoken meeting ends in the right ticket, through `jarvis listen`.

mod meeting;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;
use jarvis_audio::Piper;
use jarvis_protocol::{Level, Message, Role, ToolResult};
use jarvis_providers::Models;
use serde_json::{Value, json};

pub use self::meeting::Meeting;
use crate::{clips::VOICES, program::jarvis};

pub const MEETINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/meetings");
/// Where a ticket's quotes begin, under the default template.
const QUOTES_HEADING: &str = "## What was said";

#[derive(clap::Args)]
pub struct Options {
    /// A folder of public recordings. If it has a `meetings-tickets` folder, those are used instead of ours
    #[arg(long)]
    data: Option<PathBuf>,
    /// All meetings but the held-out ones, with each one's transcript and ticket
    #[arg(long)]
    tuning: bool,
}

struct Score {
    is_right: bool,
    is_right_without_quotes: bool,
    is_long: bool,
    /// Whether the key was transcribed exactly, and needed no list of projects.
    key_was_heard: bool,
    seconds: Option<f64>,
}

pub async fn run(options: Options) -> Result<Value> {
    let models = Models::new()?;
    let language_model = models.language(None).await?;
    let onnx = models.onnx_environment().await?;
    let (first, second) = (models.voice(VOICES[0]).await?, models.voice(VOICES[1]).await?);
    let voices = [Piper::load(&onnx, &first)?.repeatable(), Piper::load(&onnx, &second)?.repeatable()];
    let meetings = meetings(options.data.as_deref(), options.tuning)?;
    // One Workspace, with every meeting's project in it.
    let projects: BTreeSet<&str> = meetings.iter().map(|meeting| meeting.project.as_str()).collect();
    let settings = format!("[tickets]\nprojects = {}\n", json!(projects));
    let mut scores = Vec::new();
    for meeting in &meetings {
        let recording = meeting.recording(&models.folder().with_file_name("meetings"), &voices)?;
        scores.push(score(meeting, &listen(&recording, &settings)?, options.tuning));
    }
    let share = |of: &dyn Fn(&Score) -> Option<bool>| {
        let counted: Vec<bool> = scores.iter().filter_map(of).collect();
        (!counted.is_empty())
            .then(|| counted.iter().filter(|is_right| **is_right).count() as f64 / counted.len() as f64)
    };
    let mut seconds: Vec<f64> = scores.iter().filter_map(|score| score.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    Ok(json!({
        "meetings": scores.len(),
        "long_meetings": scores.iter().filter(|score| score.is_long).count(),
        "right": share(&|score| Some(score.is_right)),
        "right_short": share(&|score| (!score.is_long).then_some(score.is_right)),
        "right_long": share(&|score| score.is_long.then_some(score.is_right)),
        "right_without_quotes": share(&|score| Some(score.is_right_without_quotes)),
        "key_heard_exactly": share(&|score| Some(score.key_was_heard)),
        "median_turn_s": seconds.get(seconds.len() / 2),
        "language_model": language_model.parent().and_then(Path::file_name).map(|name| name.to_string_lossy()),
    }))
}

pub fn meetings(data: Option<&Path>, for_tuning: bool) -> Result<Vec<Meeting>> {
    if let Some(folder) = data.map(|data| data.join("meetings-tickets")).filter(|folder| folder.is_dir()) {
        return Meeting::all_in(&folder);
    }
    let sets: &[&str] =
        if for_tuning { &["tuning", "development", "check"] } else { &["tuning", "held-out"] };
    let each: Result<Vec<_>> =
        sets.iter().map(|set| Meeting::all_in(&Path::new(MEETINGS).join(set))).collect();
    Ok(each?.into_iter().flatten().collect())
}

/// In a new home, so that no meeting sees another.
fn listen(recording: &Path, settings: &str) -> Result<Vec<Message>> {
    let home = tempfile::tempdir()?;
    std::fs::write(home.path().join("jarvis.toml"), settings)?;
    let output = jarvis(home.path())?.args(["listen", "--json"]).arg(recording).output()?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?)
}

fn score(meeting: &Meeting, messages: &[Message], show: bool) -> Score {
    let created = |message: &Message| match (
        message.tool_calls.first()?.tool.as_str(),
        message.tool_results.first()?,
    ) {
        ("jira_create_issue", ToolResult::Succeeded { output }) => Some(output["issue"].clone()),
        _ => None,
    };
    let tickets: Vec<Value> = messages.iter().filter_map(created).collect();
    let field = |name: &str| tickets.first().and_then(|ticket| ticket[name].as_str()).unwrap_or_default();
    let text = format!("{}\n{}", field("summary"), field("description"));
    let is_filed = tickets.len() == 1 && field("key").split('-').next() == Some(&meeting.project);
    let (missing, leaks) = (meeting.missing_facts(&text), meeting.leaks(&text));
    let is_right = is_filed && missing.is_empty() && leaks.is_empty();
    if show {
        messages
            .iter()
            .for_each(|message| eprintln!("  {} {}: {}", message.role, message.level, message.text));
        eprintln!("{text}");
    }
    let verdict = if is_right { "right" } else { "WRONG" };
    eprintln!(
        "{verdict} {}: {} ticket(s), key {:?}, missing {missing:?}, leaked {leaks:?}",
        meeting.name,
        tickets.len(),
        field("key")
    );
    // A file's capture times are its own, but a Message's id begins with the time that it was made.
    let instruction = messages.iter().find(|message| message.level == Level::Instruction);
    let sent = instruction.and_then(|message| message.id.0.get_timestamp()).map(|time| time.to_unix());
    let replied = messages
        .iter()
        .rfind(|message| message.role == Role::Assistant)
        .map(|reply| reply.time.as_duration());
    let drafted = text.split(QUOTES_HEADING).next().unwrap_or_default();
    Score {
        is_right,
        is_right_without_quotes: is_filed
            && meeting.missing_facts(drafted).is_empty()
            && meeting.leaks(drafted).is_empty(),
        key_was_heard: instruction.is_some_and(|instruction| meeting.names_project(&instruction.text)),
        is_long: meeting.lines.len() >= 40,
        seconds: sent.zip(replied).map(|((seconds, nanos), replied)| {
            replied.as_secs_f64() - seconds as f64 - f64::from(nanos) / 1e9
        }),
    }
}
