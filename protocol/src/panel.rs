//! The Bridge's panel: what a page on the same computer is shown, and may ask for.
//!
//! None of this passes through the Core, so no Core can unmute a microphone or answer for consent.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", content = "payload", rename_all = "snake_case")]
pub enum PanelEvent {
    /// First, and at each change. Each replaces the last, as do `setup`, `consent` and `day`.
    Bridge(Box<BridgeState>),
    Setup(SetupState),
    /// The question that is open on this device, if any.
    Consent(Option<ConsentView>),
    Day(DeviceDay),
    /// From 0 to 1, at most ten times a second.
    Level {
        track: Track,
        level: f32,
    },
    /// Words that are still being spoken. Each replaces the track's last, and empty text clears it.
    Partial {
        track: Track,
        text: String,
    },
    /// Something for a notification: a reply that is not spoken, or the end of a meeting.
    Alert {
        title: String,
        text: String,
    },
    /// Follows each request. `result` is `null` unless the request says otherwise.
    Done {
        id: u64,
        result: Value,
    },
    Refused {
        id: u64,
        refusal: Refusal,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PanelRequest {
    pub id: u64,
    #[serde(flatten)]
    pub action: PanelAction,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum PanelAction {
    Control {
        control: Control,
    },
    /// A typed instruction, into the Bridge's Session.
    Type {
        text: String,
    },
    Consent {
        question: u64,
        answer: ConsentAnswer,
    },
    /// Gives `SettingsView`.
    ReadSettings,
    /// Gives `SettingsView`.
    WriteSettings {
        settings: Box<DeviceSettings>,
    },
    /// Tries the downloads that failed again.
    FetchModels,
    FinishFirstRun,
}

/// What the user can tell a running Bridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "control", rename_all = "snake_case")]
pub enum Control {
    /// With no `session`, the one that the Bridge is in.
    Switch {
        session: Option<SessionId>,
        switch: Switch,
        on: bool,
    },
    /// While it is held, what is said is an instruction, with no wake word.
    PushToTalk {
        held: bool,
    },
    /// Keeps the last minute in Today, for later.
    Mark,
    Unmark {
        mark: Period,
    },
    /// Answers whether to hear the meeting, or changes that while it lasts.
    HearMeeting {
        hear: bool,
    },
    /// Leaves its Session for another, such as a `COPILOT` one.
    Join {
        join: Join,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Muted,
    ScreenOff,
    OffTheRecord,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Switches {
    pub muted: bool,
    pub screen_off: bool,
    pub off_the_record: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BridgeState {
    pub device: String,
    pub session: Option<Session>,
    /// Why there is no link to the Core, while there is none.
    pub unlinked: Option<String>,
    pub hearing: HearingState,
    /// Of its own Session.
    pub switches: Switches,
    /// Other Sessions that have a switch on.
    pub other_switches: Vec<(SessionId, Switches)>,
    /// The devices in use.
    pub microphone: Option<String>,
    pub speaker: Option<String>,
    pub is_hearing_loopback: bool,
    pub is_speaking: bool,
    /// What is wrong with a device, and the remedy.
    pub trouble: Option<String>,
    pub meeting: Option<Meeting>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HearingState {
    /// It has no models yet, or was started with no audio.
    #[default]
    Off,
    Passive,
    Listening,
    Muted,
    /// The microphone is closed until a meeting or working hours, as the settings ask.
    Waiting,
    NoMicrophone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Meeting {
    /// Such as "Google Meet".
    pub service: String,
    pub title: String,
    #[schemars(with = "String")]
    pub started: Timestamp,
    #[schemars(with = "Option<String>")]
    pub ended: Option<Timestamp>,
    /// Whether its far side is heard. `None` while the user has yet to answer.
    pub is_heard: Option<bool>,
}

/// What only this device knows of the last 24 hours, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DeviceDay {
    pub meetings: Vec<Meeting>,
    pub unheard: Vec<Unheard>,
    pub marks: Vec<Period>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unheard {
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// `None` while it lasts.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    pub cause: UnheardCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnheardCause {
    Muted,
    OffTheRecord,
    Waiting,
    NoMicrophone,
    /// The computer was asleep or too busy.
    Asleep,
    NotRunning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConsentView {
    pub question: u64,
    /// The tool, or whatever else an answer of "always" would allow.
    pub permission: String,
    /// Exactly what will run. It completes "Jarvis wants to".
    pub action: String,
    /// After a yes, the user has this long to bring the right window forward.
    pub seconds_to_switch: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConsentAnswer {
    Once,
    Session,
    Always,
    Refuse,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetupState {
    pub is_first_run: bool,
    pub models: Vec<ModelState>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelState {
    /// What it is for, such as "Speech to text".
    pub job: String,
    pub is_ready: bool,
    /// Bytes so far and in all, while it is fetched.
    pub progress: Option<(u64, u64)>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SettingsView {
    pub settings: DeviceSettings,
    pub microphones: Vec<String>,
    pub speakers: Vec<String>,
    /// The fields of `settings` that were changed, and hold only from the next start.
    pub after_restart: Vec<String>,
}

/// The part of this device's `jarvis.toml` that the dashboard edits. `None` leaves the choice to Jarvis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeviceSettings {
    pub microphone: Option<String>,
    pub speaker: Option<String>,
    pub voice: String,
    pub speech_model: String,
    pub language_model: Option<String>,
    pub wake_word: String,
    pub retention_days: Option<u32>,
    pub hear_meetings: HearMeetings,
    pub speak_in_meetings: bool,
    pub only_in_meetings: bool,
    /// Such as "Mon-Fri 09:00-18:00".
    pub working_hours: Option<String>,
    pub excluded_applications: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HearMeetings {
    #[default]
    Automatic,
    Ask,
    Never,
}
