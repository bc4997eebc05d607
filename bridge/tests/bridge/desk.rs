//! A Bridge with a desk, as a panel sees it.

use std::path::Path;

use jarvis_bridge::{BridgeEvent, BridgeSettings, Desk};
use jarvis_local_tools::Environment;
use jarvis_protocol::*;

use crate::scene::Running;

/// With no display, and so no windows.
pub fn desk(home: &Path, settings: BridgeSettings) -> Desk {
    let environment = Environment::of_this_process().with([("DISPLAY", "")]);
    Desk { settings, state_file: home.join("bridge-state.json"), environment }
}

impl Running {
    pub async fn control(&self, control: Control) {
        self.bridge.handle().control(control).await.unwrap();
    }

    pub async fn switch(&self, switch: Switch, on: bool) {
        self.control(Control::Switch { session: None, switch, on }).await;
    }

    /// Waits until the latest state is such a one.
    pub async fn state(&mut self, what: &str, wanted: impl Fn(&BridgeState) -> bool) -> BridgeState {
        let read = |event: &PanelEvent| match event {
            PanelEvent::Bridge(state) => Some((**state).clone()),
            _ => None,
        };
        self.latest(what, read, wanted).await
    }

    pub async fn day(&mut self, what: &str, wanted: impl Fn(&DeviceDay) -> bool) -> DeviceDay {
        let read = |event: &PanelEvent| match event {
            PanelEvent::Day(day) => Some(day.clone()),
            _ => None,
        };
        self.latest(what, read, wanted).await
    }

    /// Waits until the latest Alert has these words in its title or its text.
    pub async fn alert(&mut self, words: &str) {
        let read = |event: &PanelEvent| match event {
            PanelEvent::Alert { title, text } => Some(format!("{title} {text}")),
            _ => None,
        };
        self.latest(words, read, |alert| alert.contains(words)).await;
    }

    pub fn shown(&mut self) -> impl DoubleEndedIterator<Item = &PanelEvent> {
        self.catch_up();
        self.seen.iter().filter_map(|event| match event {
            BridgeEvent::Panel(event) => Some(event),
            _ => None,
        })
    }

    async fn latest<T>(
        &mut self,
        what: &str,
        read: impl Fn(&PanelEvent) -> Option<T>,
        wanted: impl Fn(&T) -> bool,
    ) -> T {
        loop {
            if let Some(found) = self.shown().rev().find_map(&read).filter(&wanted) {
                return found;
            }
            self.event(what, |event| matches!(event, BridgeEvent::Panel(event) if read(event).is_some()))
                .await;
        }
    }
}
