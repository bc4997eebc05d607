//! The tray icon, which shows what Jarvis hears, and its menu.

use std::sync::mpsc::Sender;

use anyhow::Result;
use jarvis_protocol::{BridgeState, HearingState};
use tauri::{
    AppHandle, Wry,
    image::Image,
    include_image,
    menu::{CheckMenuItem, MenuBuilder, MenuItem},
    tray::{TrayIcon, TrayIconBuilder},
};

use crate::{action::Action, app::Event, login};

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Off,
    Passive,
    Listening,
    Muted,
}

impl Look {
    fn image(self) -> Image<'static> {
        match self {
            Self::Off => include_image!("icons/off.png"),
            Self::Passive => include_image!("icons/passive.png"),
            Self::Listening => include_image!("icons/listening.png"),
            Self::Muted => include_image!("icons/muted.png"),
        }
    }
}

pub struct Tray {
    icon: TrayIcon,
    look: Look,
    status: MenuItem<Wry>,
    /// Mute, screen capture off, off the record.
    switches: [CheckMenuItem<Wry>; 3],
    needing_bridge: [MenuItem<Wry>; 2],
    at_login: CheckMenuItem<Wry>,
}

impl Tray {
    pub fn new(app: &AppHandle, events: Sender<Event>) -> Result<Self> {
        let item = |action: Action, text| MenuItem::with_id(app, action.name(), text, true, None::<&str>);
        let check = |action: Action, text| {
            CheckMenuItem::with_id(app, action.name(), text, true, false, None::<&str>)
        };
        let status = MenuItem::new(app, "Starting", false, None::<&str>)?;
        let switches = [
            check(Action::Mute, "Mute")?,
            check(Action::ScreenOff, "Screen capture off")?,
            check(Action::OffTheRecord, "Off the record")?,
        ];
        let needing_bridge =
            [item(Action::Command, "Type a command…")?, item(Action::Mark, "Mark the last minute")?];
        let at_login = check(Action::StartAtLogin, "Start at login")?;
        let menu = MenuBuilder::new(app)
            .items(&[&status, &item(Action::Open, "Open Jarvis")?])
            .separator()
            .items(&[&switches[0], &switches[1], &switches[2]])
            .separator()
            .items(&[&needing_bridge[0], &needing_bridge[1]])
            .separator()
            .items(&[&item(Action::Settings, "Core and keys…")?, &at_login])
            .items(&[&item(Action::Update, "Update")?, &item(Action::Quit, "Quit")?])
            .build()?;
        let icon = TrayIconBuilder::with_id("jarvis")
            .icon(Look::Off.image())
            .menu(&menu)
            .on_menu_event(move |_, chosen| {
                if let Some(action) = Action::named(chosen.id().as_ref()) {
                    let _ = events.send(Event::Asked(action));
                }
            })
            .build(app)?;
        Ok(Self { icon, look: Look::Off, status, switches, needing_bridge, at_login })
    }

    /// `otherwise` is what to say while there is no Bridge.
    pub fn show(&mut self, bridge: Option<&BridgeState>, otherwise: &str) -> Result<()> {
        let (look, status) = bridge.map_or((Look::Off, otherwise.to_owned()), describe);
        if look != self.look {
            self.icon.set_icon(Some(look.image()))?;
            self.look = look;
        }
        self.icon.set_tooltip(Some(format!("Jarvis: {status}")))?;
        self.status.set_text(status)?;
        let on = bridge.map(|bridge| bridge.switches).unwrap_or_default();
        for (item, on) in self.switches.iter().zip([on.muted, on.screen_off, on.off_the_record]) {
            item.set_checked(on)?;
            item.set_enabled(bridge.is_some())?;
        }
        self.needing_bridge.iter().try_for_each(|item| item.set_enabled(bridge.is_some()))?;
        Ok(self.at_login.set_checked(login::is_on())?)
    }
}

/// It follows the microphone and not the switch, so "muted" shows only once the microphone is closed.
fn describe(bridge: &BridgeState) -> (Look, String) {
    let (look, hearing) = match bridge.hearing {
        HearingState::Off => (Look::Off, "Not hearing"),
        HearingState::Passive => (Look::Passive, "Passive"),
        HearingState::Listening => (Look::Listening, "Listening"),
        HearingState::Muted => (Look::Muted, "Muted"),
        HearingState::Waiting => (Look::Off, "Waiting for a meeting or working hours"),
        HearingState::NoMicrophone => (Look::Off, "No microphone"),
    };
    let notes = [
        (bridge.is_hearing_loopback, ", hearing the call"),
        (bridge.switches.off_the_record, ", off the record"),
        (bridge.unlinked.is_some(), ", no link to the Core"),
    ];
    // The far side of a call can be heard with no microphone.
    let look = if look == Look::Off && bridge.is_hearing_loopback { Look::Passive } else { look };
    (look, notes.iter().filter(|(holds, _)| *holds).fold(hearing.to_owned(), |all, (_, note)| all + note))
}
