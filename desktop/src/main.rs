//! The desktop app: a window, a tray icon, keys and prompts around a `jarvis` process. It decides nothing.

mod action;
mod app;
#[cfg(target_os = "linux")]
mod consent;
mod instance;
mod keys;
mod login;
mod notify;
mod options;
mod panel;
mod process;
mod runner;
mod screen;
mod settings;
mod tray;
mod update;
mod windows;

use std::{env, process::ExitCode, sync::mpsc, thread};

use anyhow::Result;
use tauri::RunEvent;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    action::Action,
    app::{App, Event},
    instance::{Instance, tell_running_app},
    options::{Options, USAGE},
    windows::{SCREEN, ScreenPage},
};

fn main() -> ExitCode {
    if env::args_os().any(|argument| argument == "--help" || argument == "-h") {
        println!("{USAGE}");
    } else if let Err(error) = Options::parse(env::args_os().skip(1)).and_then(run) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(options: Options) -> Result<()> {
    if let Some(action) = options.action {
        return tell_running_app(&options, action);
    }
    let Some(instance) = Instance::claim(&options)? else {
        return if options.is_hidden { Ok(()) } else { tell_running_app(&options, Action::Open) };
    };
    #[cfg(target_os = "linux")]
    anyhow::ensure!(gtk::init().is_ok(), "there is no desktop to open a window on; use `jarvis up` instead");

    let (events, waiting) = mpsc::channel();
    let asked = events.clone();
    if let Err(error) = instance.listen(&options, move |action| drop(asked.send(Event::Asked(action)))) {
        eprintln!("A second jarvis-desktop cannot reach this one: {error:#}");
    }
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        tauri::async_runtime::spawn(quit_on(kind, events.clone()));
    }
    let tauri = tauri::Builder::default()
        .manage(ScreenPage::default())
        .register_uri_scheme_protocol(SCREEN, ScreenPage::serve)
        .setup(|tauri| {
            let app = App::new(tauri.handle(), options, events)?;
            thread::spawn(|| app.run(waiting));
            Ok(())
        });
    tauri.build(tauri::generate_context!())?.run(|_, event| {
        // With no code it is the last window that closed, and the app lives on in the tray.
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}

async fn quit_on(kind: SignalKind, events: mpsc::Sender<Event>) {
    if let Ok(mut signals) = signal(kind) {
        signals.recv().await;
        let _ = events.send(Event::Asked(Action::Quit));
    }
}
