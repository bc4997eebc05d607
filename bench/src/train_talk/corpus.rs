//! The labelled talk in `bench/meetings`. Neither `held-out` nor `check` is read.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jarvis_orchestrator::talk::{Kind, LABELS, Label, Place, telling_sentences};
use serde::Deserialize;

use crate::tickets::{MEETINGS, Meeting};

/// Within a meeting, an aside stands between two parts of one problem.
#[derive(Clone)]
pub struct Topic {
    pub kind: Kind,
    /// Never empty.
    pub sentences: Vec<String>,
}

pub struct Corpus {
    pub meetings: Vec<Vec<Topic>>,
    /// Single sentences, whose kind is plain without a context.
    pub alone: Vec<Topic>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Talk {
    meetings: Vec<Vec<(Kind, String)>>,
}

pub fn topic(kind: Kind, text: &str) -> Option<Topic> {
    let sentences: Vec<String> = telling_sentences(text).map(String::from).collect();
    (!sentences.is_empty()).then_some(Topic { kind, sentences })
}

pub fn sentences(topics: &[Topic]) -> impl Iterator<Item = &String> {
    topics.iter().flat_map(|topic| &topic.sentences)
}

impl Corpus {
    pub fn load() -> Result<Self> {
        let root = Path::new(MEETINGS);
        let read = |name: &str| {
            let path = root.join("training").join(name);
            std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let talk: Talk = toml::from_str(&read("talk.toml")?).context("training/talk.toml")?;
        let topics =
            |said: &Vec<(Kind, String)>| said.iter().filter_map(|(kind, text)| topic(*kind, text)).collect();
        let mut meetings: Vec<Vec<Topic>> = talk.meetings.iter().map(topics).collect();
        for folder in ["tuning", "development"] {
            for meeting in Meeting::all_in(&root.join(folder))? {
                meetings.push(topics_of(&meeting)?);
            }
        }
        let mut alone = Vec::new();
        for (kind, name) in [(Kind::Problem, "problem"), (Kind::Work, "work"), (Kind::Social, "social")] {
            let lines = read(&format!("sentences/{name}.txt"))?;
            ensure!(!lines.is_empty(), "training/sentences/{name}.txt is empty; give it a sentence a line");
            alone.extend(lines.lines().map(|line| Topic { kind, sentences: vec![line.to_owned()] }));
        }
        Ok(Self { meetings, alone })
    }
}

fn topics_of(meeting: &Meeting) -> Result<Vec<Topic>> {
    let counted = meeting.topics.iter().fold(0_usize, |sum, (_, count)| sum.saturating_add(*count));
    ensure!(
        counted == meeting.lines.len(),
        "{} has {} lines, but its topics cover {counted}; give each topic its kind and number of lines",
        meeting.name,
        meeting.lines.len()
    );
    let mut lines = meeting.lines.iter().map(|line| line.split_once(": ").map_or(&**line, |(_, text)| text));
    let topics = meeting.topics.iter().filter_map(|(kind, count)| {
        topic(*kind, &lines.by_ref().take(*count).collect::<Vec<_>>().join("\n"))
    });
    Ok(topics.collect())
}

/// Each sentence's place in `LABELS`.
pub fn labels(topics: &[Topic]) -> Vec<usize> {
    let is_aside =
        |at: Option<usize>| at.and_then(|at| topics.get(at)).is_some_and(|it| it.kind == Kind::Aside);
    let mut labels = Vec::new();
    for (index, Topic { kind, sentences }) in topics.iter().enumerate() {
        let is_problem = *kind == Kind::Problem;
        let resumes = is_problem && is_aside(index.checked_sub(1));
        let is_interrupted = is_problem && is_aside(Some(index + 1));
        for at in 0..sentences.len() {
            let place = match at {
                0 if resumes => Place::Resuming,
                0 => Place::Opening,
                _ if at + 1 == sentences.len() && !is_interrupted => Place::Closing,
                1 if is_problem && !resumes => Place::Second,
                _ => Place::Middle,
            };
            labels.extend(LABELS.iter().position(|label| *label == Label(*kind, place)));
        }
    }
    labels
}
