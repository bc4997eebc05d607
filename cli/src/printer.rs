//! Messages on standard output: as JSON lines, or as a transcript with replies streamed.

use std::io::{self, Write};

use jarvis_protocol::*;
use jiff::{ZonedDateTime, tz::TimeZone};
use serde::Serialize;

pub fn json_line(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(value)?)
}

/// One result, in the form that was asked for.
pub fn either(json: bool, value: &impl Serialize, text: &str) -> io::Result<()> {
    if json { json_line(value) } else { line(text) }
}

/// Text from tickets and models must not drive the terminal.
pub fn line(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(text))
}

/// An error that quotes a server.
pub fn harmless(error: impl std::fmt::Display) -> anyhow::Error {
    anyhow::Error::msg(printable(&error.to_string()))
}

pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), " ")
}

pub fn minute(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string()
}

pub enum Style {
    Nothing,
    Json,
    /// Jarvis's words and nothing else.
    Replies,
    /// Everything, with its time and who said it.
    Transcript(TimeZone),
}

impl Style {
    pub fn unless_json(self, json: bool) -> Self {
        if json { Self::Json } else { self }
    }
}

pub struct Printer {
    style: Style,
    /// The reply that is being streamed, and how much of it is on screen.
    streaming: Option<(MessageId, String)>,
}

impl Printer {
    pub fn new(style: Style) -> Self {
        Self { style, streaming: None }
    }

    pub fn token(&mut self, reply: MessageId, text: &str) -> io::Result<()> {
        if matches!(self.style, Style::Nothing | Style::Json) {
            return Ok(());
        }
        let mut label = String::new();
        if self.streaming.as_ref().is_none_or(|(streaming, _)| *streaming != reply) {
            self.end_stream()?;
            label = self.label(Timestamp::now(), "jarvis");
        }
        self.streaming.get_or_insert((reply, String::new())).1.push_str(text);
        write!(io::stdout(), "{label}{}", printable(text))?;
        io::stdout().flush()
    }

    /// `typed_here` says that the text is on the screen already.
    pub fn message(&mut self, message: &Message, typed_here: bool) -> io::Result<()> {
        let streamed = self.streaming.as_ref().filter(|(reply, _)| *reply == message.id);
        if let Some(rest) = streamed.and_then(|(_, shown)| message.text.strip_prefix(shown)) {
            self.streaming = None;
            return line(rest);
        }
        let who = match (&self.style, message.role, message.level) {
            (Style::Nothing, ..) => return Ok(()),
            (Style::Json, ..) => return json_line(message),
            (_, Role::Assistant, _) => "jarvis",
            _ if typed_here => return Ok(()),
            (_, Role::System, _) => "system",
            (Style::Replies, ..) => return Ok(()),
            (_, Role::User, Level::Background) => "overheard",
            (_, Role::User, _) => "you",
            (_, role, _) => role.as_str(),
        };
        self.end_stream()?;
        line(&(self.label(message.time, who) + &message.text))
    }

    pub fn end_stream(&mut self) -> io::Result<()> {
        self.streaming.take().map_or(Ok(()), |_| line(""))
    }

    fn label(&self, time: Timestamp, who: &str) -> String {
        match &self.style {
            Style::Transcript(zone) => {
                format!("{} {who:>9}  ", ZonedDateTime::new(time, zone.clone()).strftime("%H:%M:%S"))
            }
            Style::Nothing | Style::Json | Style::Replies => String::new(),
        }
    }
}
