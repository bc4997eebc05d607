//! Keys that work in every application.

use std::{cell::RefCell, sync::mpsc};

use anyhow::{Context, Result, anyhow, ensure};
use global_hotkey::{
    Error, GlobalHotKeyEvent, GlobalHotKeyManager,
    hotkey::{HotKey, Modifiers},
};
use tauri::AppHandle;

use crate::{action::Action, app::Event, settings::Keys};

thread_local! {
    /// macOS wants it on the main thread.
    static MANAGER: RefCell<Option<GlobalHotKeyManager>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy)]
pub enum Binding {
    /// It lasts while the key is held.
    Talk,
    Press(Action),
}

pub struct GlobalKeys {
    app: AppHandle,
    bound: Vec<(HotKey, Binding)>,
}

impl GlobalKeys {
    pub fn new(app: AppHandle, events: mpsc::Sender<Event>) -> Self {
        GlobalHotKeyEvent::set_event_handler(Some(move |key| drop(events.send(Event::Key(key)))));
        Self { app, bound: Vec::new() }
    }

    /// Replaces the last keys, and says what is wrong with each that cannot be had. The others work.
    pub fn bind(&mut self, keys: &Keys) -> Vec<String> {
        for (key, _) in std::mem::take(&mut self.bound) {
            let _ = self.on_main_thread(move |manager| manager.unregister(key));
        }
        let wanted = [
            (&keys.talk, Binding::Talk),
            (&keys.mute, Binding::Press(Action::Mute)),
            (&keys.command, Binding::Press(Action::Command)),
            (&keys.mark, Binding::Press(Action::Mark)),
        ];
        let mut problems = Vec::new();
        for (name, binding) in wanted.into_iter().filter(|(name, _)| !name.trim().is_empty()) {
            match self.take(name.trim()) {
                Ok(key) => self.bound.push((key, binding)),
                Err(error) => problems.push(format!("{name}: {error}.")),
            }
        }
        problems
    }

    pub fn binding(&self, id: u32) -> Option<Binding> {
        self.bound.iter().find(|(key, _)| key.id() == id).map(|(_, binding)| *binding)
    }

    fn take(&self, name: &str) -> Result<HotKey> {
        let key: HotKey = name.parse().ok().context("that is not a key, such as Ctrl+Alt+M")?;
        let code = key.key.to_string();
        let is_spare =
            code == "Pause" || code.strip_prefix('F').is_some_and(|rest| rest.parse::<u8>().is_ok());
        ensure!(
            is_spare || !(key.mods - Modifiers::SHIFT).is_empty(),
            "typing needs it; add Ctrl, Alt or Super"
        );
        ensure!(self.binding(key.id()).is_none(), "it is given twice");
        self.on_main_thread(move |manager| manager.register(key))?.map_err(|error| match error {
            Error::AlreadyRegistered(_) => anyhow!("another application has it"),
            error => error.into(),
        })?;
        Ok(key)
    }

    fn on_main_thread(
        &self,
        change: impl FnOnce(&GlobalHotKeyManager) -> Result<(), Error> + Send + 'static,
    ) -> Result<Result<(), Error>> {
        let (done, result) = mpsc::channel();
        self.app.run_on_main_thread(move || {
            let manager = MANAGER.take().map_or_else(GlobalHotKeyManager::new, Ok);
            let _ = done.send(manager.and_then(|manager| {
                let changed = change(&manager);
                MANAGER.set(Some(manager));
                changed
            }));
        })?;
        Ok(result.recv()?)
    }
}
