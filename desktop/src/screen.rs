//! What the app's own screen, in `screen/`, shows and may ask for.

use std::sync::mpsc::Sender;

use serde::Deserialize;
use serde_json::{Value, json};
use tauri::State;

use crate::{
    app::Event,
    options::Options,
    runner::Phase,
    settings::{Core, Keys, Settings},
};

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Request {
    Draw,
    Start { core: Core, code: String, gateway: String },
    SetKeys { keys: Keys },
}

#[tauri::command]
pub fn ask(request: Request, events: State<Sender<Event>>) {
    let _ = events.send(Event::Screen(request));
}

pub fn view(phase: &Phase, settings: &Settings, key_note: &str, options: &Options) -> Value {
    let (state, title, detail) = match phase {
        Phase::Starting => ("starting", "Starting Jarvis…", ""),
        Phase::Unchosen => ("unchosen", "Welcome to Jarvis", ""),
        Phase::Running { is_own: true, .. } => ("running", "Jarvis is running", ""),
        Phase::Running { is_own: false, .. } => ("found", "Jarvis is running", ""),
        Phase::Stopped { reason, detail } => ("stopped", reason.as_str(), detail.as_str()),
    };
    let paired = options.is_paired();
    json!({
        "state": state,
        "title": title,
        "detail": detail,
        "log": options.file("jarvis.log").to_string_lossy(),
        "core": settings.core.unwrap_or(if paired { Core::Remote } else { Core::Local }),
        "gateway": settings.gateway,
        "paired": paired,
        "keys": settings.keys,
        "keyNote": key_note,
    })
}
