//! A meeting with a bug in it, what a right ticket holds, and the meeting's recording.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jarvis_audio::{Piper, write_dialogue};
use jarvis_orchestrator::talk::Kind;
use serde::Deserialize;

use crate::clips::hash;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Meeting {
    #[serde(skip)]
    pub name: String,
    pub project: String,
    pub instruction: String,
    /// Each fact is a list of its accepted spellings.
    facts: Vec<Vec<String>>,
    forbidden: Vec<String>,
    /// Each topic's kind and number of lines, in a meeting that is trained on.
    #[serde(default)]
    pub topics: Vec<(Kind, usize)>,
    /// `A: …` is the user, who gives the instruction, and `B: …` the colleague.
    pub lines: Vec<String>,
}

/// Lower-case words between single spaces, so that a phrase matches whole words only.
fn spaced(text: &str) -> String {
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}

impl Meeting {
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut meetings = Vec::new();
        for entry in std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "toml") {
                let meeting: Self = toml::from_str(&std::fs::read_to_string(&path)?)
                    .with_context(|| path.display().to_string())?;
                meetings.push(Self {
                    name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
                    ..meeting
                });
            }
        }
        ensure!(!meetings.is_empty(), "{} holds no meeting (.toml)", folder.display());
        meetings.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(meetings)
    }

    /// Each line without its speaker.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| line.split_once(": ").map_or(line.as_str(), |(_, text)| text))
    }

    pub fn names_project(&self, instruction: &str) -> bool {
        spaced(instruction).contains(&spaced(&self.project))
    }

    pub fn missing_facts(&self, ticket: &str) -> Vec<&str> {
        let ticket = spaced(ticket);
        let missing = self
            .facts
            .iter()
            .filter(|spellings| !spellings.iter().any(|fact| ticket.contains(&spaced(fact))));
        missing.filter_map(|spellings| spellings.first()).map(String::as_str).collect()
    }

    pub fn leaks(&self, ticket: &str) -> Vec<&str> {
        let ticket = spaced(ticket);
        self.forbidden.iter().filter(|phrase| ticket.contains(&spaced(phrase))).map(String::as_str).collect()
    }

    /// espeak-ng slurs a key such as "QA" into a word, where a person would spell it.
    fn spoken_instruction(&self) -> String {
        let is_spelt = self.project.len() == 2 || !self.project.contains(['A', 'E', 'I', 'O', 'U']);
        let letters: Vec<String> = self.project.chars().map(String::from).collect();
        self.instruction.replace(&self.project, &letters.join(if is_spelt { "-" } else { "" }))
    }

    /// Synthesised once, and kept under a name that changes with the text. The voices swap by that name too.
    pub fn recording(&self, cache: &Path, voices: &[Piper; 2]) -> Result<PathBuf> {
        let instruction = self.spoken_instruction();
        let fingerprint = hash(format!("{}\n{instruction}", self.lines.join("\n")).as_bytes());
        let path = cache.join(format!("{}-{fingerprint:016x}.wav", self.name));
        if !path.exists() {
            let [user, colleague] = if fingerprint.is_multiple_of(2) {
                [&voices[0], &voices[1]]
            } else {
                [&voices[1], &voices[0]]
            };
            let lines = self.lines.iter().map(|line| match line.split_once(": ") {
                Some(("A", text)) => (user, text),
                Some((_, text)) => (colleague, text),
                None => (colleague, line.as_str()),
            });
            std::fs::create_dir_all(cache)?;
            let unfinished = path.with_extension("part");
            write_dialogue(&unfinished, lines.chain([(user, instruction.as_str())]))?;
            std::fs::rename(unfinished, &path)?;
        }
        Ok(path)
    }
}
