//! What a user may set about when and where the Bridge hears.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use jarvis_protocol::HearMeetings;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MINUTES_A_DAY: u16 = 24 * 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BridgeSettings {
    /// As `jarvis_audio::device_names` gives it. The default stands in while it is absent.
    pub microphone: Option<String>,
    pub speaker: Option<String>,
    pub hear_meetings: HearMeetings,
    pub speak_in_meetings: bool,
    pub only_in_meetings: bool,
    /// Such as "Mon-Fri 09:00-18:00", by this computer's clock.
    pub working_hours: Option<String>,
}

impl BridgeSettings {
    pub fn validate(&self) -> Result<()> {
        self.hours().map(drop)
    }

    pub(super) fn hours(&self) -> Result<Option<WorkingHours>> {
        self.working_hours.as_deref().map(str::parse).transpose()
    }
}

/// Hours that pass midnight belong to the day on which they start.
#[derive(Clone, Debug)]
pub struct WorkingHours {
    /// From Monday.
    days: [bool; 7],
    /// Minutes after midnight.
    start: u16,
    end: u16,
}

impl WorkingHours {
    pub fn contains(&self, time: DateTime) -> bool {
        let day = time.weekday().to_monday_zero_offset() as usize;
        let minute = time.hour() as u16 * 60 + time.minute() as u16;
        if self.start < self.end {
            self.days[day] && (self.start..self.end).contains(&minute)
        } else {
            self.days[day] && minute >= self.start || self.days[(day + 6) % 7] && minute < self.end
        }
    }

    fn read(text: &str) -> Result<Self> {
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        let text = words.to_lowercase().replace('–', "-").replace(" -", "-").replace("- ", "-");
        let (named, hours) = text.rsplit_once(' ').unwrap_or(("mon-sun", &text));
        let mut days = [false; 7];
        for run in named.split(',') {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            let (first, last) = (day(first)?, day(last)?);
            (0..=(last + 7 - first) % 7).for_each(|later| days[(first + later) % 7] = true);
        }
        let (start, end) = hours.split_once('-').context("the hours are missing")?;
        let (start, end) = (minute(start)?, minute(end)?);
        ensure!(start != end && start < MINUTES_A_DAY, "the hours are empty");
        Ok(Self { days, start, end })
    }
}

impl FromStr for WorkingHours {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(text).or_else(|cause| {
            bail!("working_hours is {text:?}: {cause}; write it like \"Mon-Fri 09:00-18:00\"")
        })
    }
}

fn day(name: &str) -> Result<usize> {
    let name = name.trim();
    let is_named = |day: &&str| name.len() >= 3 && day.starts_with(name);
    DAYS.iter().position(is_named).with_context(|| format!("{name:?} is not a day"))
}

fn minute(time: &str) -> Result<u16> {
    let read = || {
        let (hour, minute) = time.split_once(':')?;
        let (hour, minute) = (u16::from(hour.parse::<u8>().ok()?), u16::from(minute.parse::<u8>().ok()?));
        Some(hour * 60 + minute).filter(|total| minute < 60 && *total <= MINUTES_A_DAY)
    };
    read().with_context(|| format!("{time:?} is not a time"))
}
