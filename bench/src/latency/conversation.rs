//! Putting spoken questions to an assistant, and interrupting it.

use std::{
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result};
use jarvis_protocol::MessageId;
use jarvis_testkit::SoundWatch;
use serde_json::Value;

use crate::assistant::{Assistant, within};

/// An answer that takes longer counts as this long.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// The quiet after which an answer is over, and the next question comes.
const PAUSE: Duration = Duration::from_secs(2);
const HEARD_BEFORE_STOP: Duration = Duration::from_millis(700);
/// A reply pauses meanwhile, so its silence does not show that the word has been dealt with.
const LONGEST_TO_HEAR_STOP: Duration = Duration::from_secs(5);

pub struct Conversation {
    assistant: Assistant,
    microphone: SoundWatch,
    speaker: SoundWatch,
}

/// Each from the last sound of the question.
#[derive(Default)]
pub struct Times {
    pub text: Vec<Duration>,
    pub voice: Vec<Duration>,
}

impl Conversation {
    pub fn with(assistant: Assistant) -> Result<Self> {
        Ok(Self {
            microphone: assistant.audio.watch("mic")?,
            speaker: assistant.audio.watch("speaker")?,
            assistant,
        })
    }

    pub fn ask_all(&self, warm_up: &[PathBuf], questions: &[PathBuf]) -> Result<Times> {
        for question in warm_up {
            let started = Instant::now();
            self.say(question)?;
            self.assistant.wait_for("a first answer", || self.is_over(started))?;
        }
        let mut times = Times::default();
        for question in questions {
            let (started, ended) = (Instant::now(), self.say(question)?);
            let spoke = within(LONGEST_WAIT, || self.speaker.first_after(ended));
            if spoke.is_some() {
                self.assistant.wait_for("an answer to end", || self.is_over(started))?;
            }
            let (heard, answers) = (
                self.assistant.lines_after(started, "user"),
                self.assistant.lines_after(started, "assistant"),
            );
            let since = |time: Option<Instant>| time.map_or(LONGEST_WAIT, |time| time - ended);
            let (text, voice) = (since(heard.last().map(|(at, _)| *at)), since(spoke));
            let words =
                Vec::from_iter(heard.iter().chain(&answers).map(|(_, line)| line["text"].to_string()));
            eprintln!("{:>6} ms {:>6} ms  {:.150}", text.as_millis(), voice.as_millis(), words.join(" "));
            times.text.push(text);
            times.voice.push(voice);
        }
        Ok(times)
    }

    /// Gives the time to silence from when "stop" was recognised, and from its last sound. None if it was not heard.
    pub fn interrupt(&self, question: &Path, stop: &Path) -> Result<Option<(Duration, Duration)>> {
        let (started, asked) = (Instant::now(), self.say(question)?);
        self.assistant.wait_for("an answer to interrupt", || self.speaker.first_after(asked))?;
        thread::sleep(HEARD_BEFORE_STOP);
        let (interrupted, ended) = (Instant::now(), self.say(stop)?);
        let is_stop = |line: &Value| {
            line["text"].to_string().to_lowercase().contains("stop") && line["level"] != "BACKGROUND"
        };
        let heard = within(LONGEST_TO_HEAR_STOP, || {
            self.assistant.lines_after(interrupted, "user").into_iter().find(|(_, line)| is_stop(line))
        });
        self.assistant.wait_for("silence", || self.is_over(started))?;
        let silent = self.speaker.last().context("it never spoke")?;
        for (_, answer) in self.assistant.lines_after(started, "assistant") {
            eprintln!("Interrupted {:.150}", answer["text"].to_string());
        }
        let Some((_, line)) = heard else { return Ok(None) };
        // The Bridge makes the id, which begins with the time, as it recognises the word.
        let id: MessageId = serde_json::from_value(line["id"].clone())?;
        let recognised = Instant::now()
            - SystemTime::from(id.0.get_timestamp().context("the id has no time")?).elapsed()?;
        Ok(Some((silent - recognised, silent - ended)))
    }

    pub fn use_loudspeakers(&self) -> Result<()> {
        self.assistant.audio.echo_speaker_into_microphone()
    }

    /// Gives the time of the recording's last sound.
    fn say(&self, recording: &Path) -> Result<Instant> {
        self.assistant.audio.play_into_microphone(recording)?;
        let ended = self.microphone.last().context("the question made no sound")?;
        tracing::debug!(ago = ?ended.elapsed(), "the speech ended");
        Ok(ended)
    }

    fn is_over(&self, started: Instant) -> Option<()> {
        let (written, _) = self.assistant.lines_after(started, "assistant").pop()?;
        self.speaker.last().filter(|last| *last > started && written.max(*last).elapsed() > PAUSE).map(drop)
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        tracing::debug!("{}", self.assistant.log());
    }
}
