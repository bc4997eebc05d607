//! The app's own screen: the choice of a Core, the keys, and why Jarvis stopped. It has forms and no script.

use std::collections::HashMap;

use tauri::Url;

use crate::{
    notify::escape_markup,
    options::Options,
    runner::Phase,
    settings::{Core, Keys, Settings},
};

pub enum Request {
    Start { core: Core, code: String, gateway: String },
    SetKeys(Keys),
}

impl Request {
    /// From the address that a form was sent to.
    pub fn read(url: &Url) -> Option<Self> {
        let mut fields: HashMap<String, String> = url.query_pairs().into_owned().collect();
        let mut field = |name| fields.remove(name).unwrap_or_default().trim().to_owned();
        match url.path() {
            "/start" => Some(Self::Start {
                core: if field("core") == "remote" { Core::Remote } else { Core::Local },
                code: field("code"),
                gateway: field("gateway"),
            }),
            "/keys" => Some(Self::SetKeys(Keys {
                talk: field("talk"),
                mute: field("mute"),
                command: field("command"),
                mark: field("mark"),
            })),
            _ => None,
        }
    }
}

/// What came of the last try at binding keys.
#[derive(Default)]
pub struct KeyNote {
    pub text: String,
    /// What the form sent, if it was the form that tried.
    pub tried: Option<Keys>,
}

pub fn render(phase: &Phase, settings: &Settings, key_note: &KeyNote, options: &Options) -> String {
    let (state, title, detail, start) = match phase {
        Phase::Starting => ("starting", "Starting Jarvis…", "", "Starting…"),
        Phase::Unchosen => ("unchosen", "Welcome to Jarvis", "", "Start"),
        Phase::Running { is_own: true, .. } => ("running", "Jarvis is running", "", "Restart"),
        Phase::Running { is_own: false, .. } => ("found", "Jarvis is running", "", ""),
        Phase::Stopped { reason, detail } => ("stopped", reason.as_str(), detail.as_str(), "Start again"),
    };
    let when = |holds: bool, text| if holds { text } else { "" };
    let is_remote = settings.core.map_or(options.is_paired(), |core| core == Core::Remote);
    let log = options.file("jarvis.log");
    let log = (!detail.is_empty() && log.exists()).then(|| format!("The last log is {}", log.display()));
    let keys = key_note.tried.as_ref().unwrap_or(&settings.keys);
    format!(
        include_str!("../screen/index.html"),
        style = include_str!("../screen/screen.css"),
        state = state,
        title = escape(title),
        detail = escape(detail),
        log = escape(&log.unwrap_or_default()),
        local = when(!is_remote, "checked"),
        remote = when(is_remote, "checked"),
        pairing_note = match options.is_paired() {
            true => "This computer is paired. Enter a code only to pair it again.",
            false => "Run “jarvis pair” at the Core, and paste what it prints.",
        },
        gateway = escape(settings.gateway.as_deref().unwrap_or_default()),
        start = start,
        start_state = match phase {
            Phase::Starting => "disabled",
            Phase::Running { .. } => "",
            Phase::Unchosen | Phase::Stopped { .. } => when(key_note.tried.is_none(), "autofocus"),
        },
        talk = escape(&keys.talk),
        mute = escape(&keys.mute),
        command = escape(&keys.command),
        mark = escape(&keys.mark),
        save_state = when(key_note.tried.is_some(), "autofocus"),
        key_note = escape(&key_note.text),
    )
}

fn escape(text: &str) -> String {
    escape_markup(text).replace('"', "&quot;")
}
