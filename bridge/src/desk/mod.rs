//! What the Bridge may hear, say and see just now: from the switches, the settings and the call.

mod day;
mod saved;
mod settings;
mod switches;

use std::time::Duration;

use anyhow::Result;
use jarvis_audio::Timeline;
use jarvis_protocol::{HearMeetings, Meeting, Period, Timestamp, UnheardCause, capability};
use jiff::{SignedDuration, ZonedDateTime};
use saved::{Saved, StateFile};
pub use settings::{BridgeSettings, WorkingHours};
use tokio::sync::watch;

use crate::{
    Desk, Status,
    ears::Duty,
    events::Reporter,
    meeting::{Call, CallChange, CallWindow, Sighting},
};

/// Ticks this far apart have a sleep between them.
const SHORTEST_SLEEP: SignedDuration = SignedDuration::from_secs(10);
/// A key whose release was lost must not turn all talk into instructions.
const LONGEST_PUSH: Duration = Duration::from_secs(60);
/// A microphone that was opened for push-to-talk stays so until its last samples are in.
const AFTER_A_PUSH: Duration = Duration::from_secs(2);

/// Outlives any one run of the Bridge actor.
pub(crate) struct DeskState {
    pub saved: Saved,
    pub settings: BridgeSettings,
    file: Option<StateFile>,
    hours: Option<WorkingHours>,
    /// Whether `[hearing]` asks for loopback outside meetings too.
    always_loopback: bool,
    call: Call,
    sightings: watch::Receiver<Sighting>,
    is_meeting_recorded: bool,
    pushed_at: Option<Duration>,
    released_at: Option<Duration>,
    last_tick: ZonedDateTime,
    timeline: Timeline,
    reporter: Reporter,
}

impl DeskState {
    pub fn new(
        desk: Option<&Desk>,
        always_loopback: bool,
        sightings: watch::Receiver<Sighting>,
        timeline: Timeline,
        reporter: Reporter,
    ) -> Result<Self> {
        let settings = desk.map(|desk| desk.settings.clone()).unwrap_or_default();
        let (file, saved) = desk.map_or((None, Saved::default()), |desk| {
            let (file, saved, warning) = StateFile::open(desk.state_file.clone());
            warning.into_iter().for_each(|warning| reporter.status(Status::Trouble(warning)));
            (Some(file), saved)
        });
        Ok(Self {
            hours: settings.hours()?,
            saved,
            settings,
            file,
            always_loopback,
            call: Call::default(),
            sightings,
            is_meeting_recorded: false,
            pushed_at: None,
            released_at: None,
            last_tick: ZonedDateTime::now(),
            timeline,
            reporter,
        })
    }

    pub fn configure(&mut self, settings: BridgeSettings) -> Result<()> {
        self.hours = settings.hours()?;
        if settings.hear_meetings == HearMeetings::Never
            && self.settings.hear_meetings != HearMeetings::Never
            && let Some(meeting) = self.saved.day.meeting_mut()
        {
            meeting.is_heard = Some(false);
        }
        self.settings = settings;
        Ok(())
    }

    pub fn meeting(&self) -> Option<&Meeting> {
        self.saved.day.meeting()
    }

    pub fn is_withheld(&self, capability: &str) -> bool {
        self.saved.withheld.iter().any(|withheld| withheld == capability)
    }

    pub fn may_speak(&self) -> bool {
        !self.is_withheld(capability::SPEECH_OUTPUT) && !self.is_quiet_for_call()
    }

    pub fn is_quiet_for_call(&self) -> bool {
        self.meeting().is_some() && !self.settings.speak_in_meetings
    }

    /// By the user's switch, here or on the Core.
    pub fn is_muted(&self) -> bool {
        self.saved.switches.here.muted || self.is_withheld(capability::MICROPHONE)
    }

    /// Whether the settings keep the microphone closed just now.
    pub fn is_waiting(&self) -> bool {
        let is_off_hours =
            self.hours.as_ref().is_some_and(|hours| !hours.contains(self.last_tick.datetime()));
        let hears_meeting = self.meeting().is_some_and(|meeting| meeting.is_heard == Some(true));
        is_off_hours || self.settings.only_in_meetings && !hears_meeting
    }

    pub fn microphone_duty(&self) -> Duty {
        let was_pushed = self.released_at.is_some_and(|at| self.timeline.now() < at + AFTER_A_PUSH);
        let is_wanted = !self.is_waiting() || self.pushed_at.is_some() || was_pushed;
        if is_wanted && !self.is_muted() { Duty::Hear } else { Duty::Closed }
    }

    /// A far side that is not to be heard must still be kept out of the microphone, where it could command.
    pub fn loopback_duty(&self) -> Duty {
        let is_wanted = self.meeting().map_or(self.always_loopback, |meeting| meeting.is_heard == Some(true));
        if self.microphone_duty() == Duty::Closed {
            Duty::Closed
        } else if is_wanted && !self.is_waiting() {
            Duty::Hear
        } else if is_wanted || self.meeting().is_some() {
            Duty::Guard
        } else {
            Duty::Closed
        }
    }

    /// Off the record its words serve only to find their echo at the microphone.
    pub fn records_loopback(&self) -> bool {
        self.loopback_duty() == Duty::Hear && !self.saved.switches.here.off_the_record
    }

    /// Returns whether that is a change.
    pub fn push_to_talk(&mut self, held: bool) -> bool {
        let is_change = held != self.pushed_at.is_some();
        if is_change {
            let now = self.timeline.now();
            (self.pushed_at, self.released_at) = (held.then_some(now), (!held).then_some(now));
        }
        is_change
    }

    pub fn is_push_stuck(&self) -> bool {
        self.pushed_at.is_some_and(|since| self.timeline.now() > since + LONGEST_PUSH)
    }

    /// Call it every second or so.
    pub fn tick(&mut self) {
        let since = std::mem::replace(&mut self.last_tick, ZonedDateTime::now()).timestamp();
        let now = self.last_tick.timestamp();
        let slept = (now.duration_since(since) >= SHORTEST_SLEEP).then_some(Period { since, until: now });
        let is_hearing = self.microphone_duty() == Duty::Hear;
        for period in self.reporter.take_gaps().into_iter().filter(|_| is_hearing).chain(slept) {
            self.saved.day.missed(period, UnheardCause::Asleep);
        }
        self.saved.day.forget_old(now);
        let change = self.call.observe(self.timeline.now(), &self.sightings.borrow());
        match change {
            Some(CallChange::Began(window)) => self.meeting_began(window, now),
            Some(CallChange::Ended) => self.meeting_ended(now),
            None => {}
        }
        self.is_meeting_recorded |= self.meeting().is_some() && self.records_loopback();
    }

    fn meeting_began(&mut self, CallWindow { service, title }: CallWindow, started: Timestamp) {
        let is_heard = match self.settings.hear_meetings {
            HearMeetings::Automatic => Some(true),
            HearMeetings::Ask => None,
            HearMeetings::Never => Some(false),
        };
        self.saved.day.0.meetings.push(Meeting {
            service: service.into(),
            title,
            started,
            ended: None,
            is_heard,
        });
        if is_heard.is_none() {
            self.reporter.alert(
                format!("Hear this {service} call?"),
                "Jarvis does not record the others until you say so.",
            );
        } else if self.records_loopback() {
            self.reporter.alert(
                format!("Hearing this {service} call"),
                "Recording other people may need their consent.",
            );
        }
    }

    fn meeting_ended(&mut self, now: Timestamp) {
        let is_recorded = std::mem::take(&mut self.is_meeting_recorded);
        let Some(meeting) = self.saved.day.meeting_mut() else { return };
        (meeting.ended, meeting.is_heard) = (Some(now.max(meeting.started)), Some(is_recorded));
        if is_recorded {
            let title = format!("The {} call has ended", meeting.service);
            self.reporter.alert(title, "Its summary, decisions and action items are in Today.");
        }
    }

    /// Writes to the disk only what has changed.
    pub fn save(&mut self) {
        self.file.iter_mut().for_each(|file| file.keep(&self.saved));
    }

    /// Dates the Bridge's stop.
    pub fn close(&mut self) {
        self.file.iter_mut().for_each(|file| file.write(&self.saved));
    }

    pub fn trouble(&self) -> Option<String> {
        self.file.as_ref()?.trouble.clone()
    }
}
