//! The app's state, and the one thread that changes it.

use std::{process::ExitStatus, sync::mpsc};

use anyhow::{Result, bail};
use global_hotkey::{GlobalHotKeyEvent, HotKeyState};
use jarvis_protocol::{BridgeState, ConsentView, Control, PanelAction, PanelEvent, PanelRequest, Switch};
use tauri::AppHandle;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::{
    action::Action,
    keys::{Binding, GlobalKeys},
    login,
    notify::notify,
    options::Options,
    process::Plan,
    runner::{Order, Phase, Runner},
    screen::{self, KeyNote, Request},
    settings::Settings,
    tray::Tray,
    update,
    windows::Windows,
};

/// The ids of requests, which say what to do with the answer.
const TELL_IF_REFUSED: u64 = 1;
const TELL_NOTHING: u64 = 2;
const TELL_IF_MARKED: u64 = 3;

pub enum Event {
    Asked(Action),
    Key(GlobalHotKeyEvent),
    Screen(Request),
    #[cfg(target_os = "linux")]
    Answered {
        question: u64,
        answer: jarvis_protocol::ConsentAnswer,
    },
    DashboardClosed,
    Entered(Phase),
    Panel(PanelEvent),
    /// The child died, and is being started again.
    Crashed(ExitStatus),
    /// The child's program has been replaced.
    Updated,
    /// After `Order::Quit`, once the child has stopped.
    Finished,
}

pub struct App {
    options: Options,
    settings: Settings,
    orders: UnboundedSender<Order>,
    phase: Phase,
    bridge: Option<BridgeState>,
    windows: Windows,
    tray: Tray,
    keys: GlobalKeys,
    key_note: KeyNote,
    /// Whether the dashboard takes the screen's place as soon as there is a panel.
    wants_dashboard: bool,
    has_explained_closing: bool,
}

impl App {
    pub fn new(app: &AppHandle, options: Options, events: mpsc::Sender<Event>) -> Result<Self> {
        let (orders, waiting) = unbounded_channel();
        tauri::async_runtime::spawn(Runner::new(options.clone(), events.clone()).run(waiting));
        tauri::async_runtime::spawn(update::keep_checking(options.clone()));
        Ok(Self {
            settings: Settings::default(),
            orders,
            phase: Phase::Starting,
            bridge: None,
            tray: Tray::new(app, events.clone())?,
            keys: GlobalKeys::new(app.clone(), events.clone()),
            windows: Windows { app: app.clone(), options: options.clone(), events },
            key_note: KeyNote::default(),
            wants_dashboard: !options.is_hidden,
            has_explained_closing: false,
            options,
        })
    }

    pub fn run(mut self, events: mpsc::Receiver<Event>) {
        report(self.begin());
        for event in events {
            report(self.handle(event));
            // After every event, since a click ticks a menu's item whether or not it had an effect.
            let is_stopped = matches!(self.phase, Phase::Unchosen | Phase::Stopped { .. });
            let otherwise = if is_stopped { "Not running" } else { "Starting" };
            report(self.tray.show(self.bridge.as_ref(), otherwise));
        }
    }

    fn begin(&mut self) -> Result<()> {
        let loaded = Settings::load(&self.options).map(|settings| self.settings = settings);
        self.key_note.text = self.keys.bind(&self.settings.keys).join(" ");
        if !self.key_note.text.is_empty() {
            notify("A key of Jarvis does not work", &self.key_note.text);
        }
        if let Err(error) = loaded {
            let detail = format!("{error:#}\nStarting from here replaces that file with the defaults.");
            return self.enter(Phase::Stopped { reason: "Jarvis could not start".to_owned(), detail });
        }
        self.start(None);
        self.draw_screen()
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Asked(action) => self.act(action)?,
            Event::Key(GlobalHotKeyEvent { id, state }) => {
                let held = state == HotKeyState::Pressed;
                match self.keys.binding(id) {
                    Some(Binding::Talk) if held => {
                        self.control(TELL_IF_REFUSED, Control::PushToTalk { held })?
                    }
                    Some(Binding::Talk) => drop(self.control(TELL_NOTHING, Control::PushToTalk { held })),
                    Some(Binding::Press(action)) if held => self.act(action)?,
                    _ => {}
                }
            }
            Event::Screen(request) => self.serve_screen(request)?,
            #[cfg(target_os = "linux")]
            Event::Answered { question, answer } => {
                self.request(TELL_IF_REFUSED, PanelAction::Consent { question, answer })?
            }
            Event::DashboardClosed => {
                if !std::mem::replace(&mut self.has_explained_closing, true) {
                    notify("Jarvis is still running", "Mute or quit it from its tray icon.");
                }
            }
            Event::Entered(phase) => self.enter(phase)?,
            Event::Panel(event) => self.hear(event)?,
            Event::Crashed(status) => {
                notify("Jarvis stopped unexpectedly", &format!("Starting it again. It ended with {status}."))
            }
            Event::Updated => self.start(None),
            Event::Finished => self.windows.app.exit(0),
        }
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<()> {
        let on = self.bridge.as_ref().map(|bridge| bridge.switches).unwrap_or_default();
        let flip = |switch, was_on: bool| Control::Switch { session: None, switch, on: !was_on };
        match (action, &self.phase) {
            (Action::Open, Phase::Running { panel, .. }) => self.windows.show_dashboard(panel)?,
            (Action::Open, Phase::Starting) => self.wants_dashboard = true,
            (Action::Command, Phase::Running { panel, .. }) => self.windows.show_command_box(panel)?,
            (Action::Open | Action::Command | Action::Settings, _) => self.windows.show_screen()?,
            (Action::Mute, _) => self.control(TELL_IF_REFUSED, flip(Switch::Muted, on.muted))?,
            (Action::ScreenOff, _) => {
                self.control(TELL_IF_REFUSED, flip(Switch::ScreenOff, on.screen_off))?
            }
            (Action::OffTheRecord, _) => {
                self.control(TELL_IF_REFUSED, flip(Switch::OffTheRecord, on.off_the_record))?
            }
            (Action::Mark, _) => self.control(TELL_IF_MARKED, Control::Mark)?,
            (Action::StartAtLogin, _) => login::set(&self.options, !login::is_on())?,
            (Action::Update, phase) => {
                let is_own = !matches!(phase, Phase::Running { is_own: false, .. });
                tauri::async_runtime::spawn(update::install(
                    self.options.clone(),
                    is_own,
                    self.windows.events.clone(),
                ));
            }
            (Action::Quit, _) => {
                self.windows.close_screen();
                let _ = self.orders.send(Order::Quit);
            }
        }
        Ok(())
    }

    fn serve_screen(&mut self, request: Request) -> Result<()> {
        match request {
            Request::Start { core, code, gateway } => {
                self.settings.core = Some(core);
                self.settings.gateway = Some(gateway).filter(|gateway| !gateway.is_empty());
                self.settings.save(&self.options)?;
                self.wants_dashboard = true;
                // The whole line that `jarvis pair` prints will do.
                self.start(code.split_whitespace().last().map(str::to_owned));
                Ok(())
            }
            Request::SetKeys(keys) => {
                let problems = self.keys.bind(&keys);
                let text = if problems.is_empty() {
                    self.settings.keys = keys.clone();
                    self.settings.save(&self.options)?;
                    "Saved.".to_owned()
                } else {
                    self.keys.bind(&self.settings.keys);
                    problems.join(" ") + " Nothing was changed."
                };
                self.key_note = KeyNote { text, tried: Some(keys) };
                self.draw_screen()
            }
        }
    }

    fn enter(&mut self, phase: Phase) -> Result<()> {
        (self.phase, self.bridge) = (phase, None);
        if self.key_note.tried.take().is_some() {
            self.key_note.text.clear();
        }
        self.ask_for_consent(None)?;
        self.draw_screen()?;
        match &self.phase {
            // The next panel may have another port, and the pages' keys may have been signed out.
            Phase::Starting => {
                self.wants_dashboard |= self.windows.close_pages();
                Ok(())
            }
            Phase::Running { panel, .. } => {
                if std::mem::take(&mut self.wants_dashboard) {
                    self.windows.show_dashboard(panel)?;
                    self.windows.close_screen();
                }
                self.windows.load_command_box(panel).map(drop)
            }
            Phase::Unchosen | Phase::Stopped { .. } => {
                self.windows.close_pages();
                self.windows.show_screen()
            }
        }
    }

    fn hear(&mut self, event: PanelEvent) -> Result<()> {
        match event {
            PanelEvent::Bridge(state) => self.bridge = Some(*state),
            // A dashboard that is in front shows these itself.
            PanelEvent::Consent(view) => {
                self.ask_for_consent(view.filter(|_| !self.windows.is_dashboard_in_front()))?
            }
            PanelEvent::Alert { title, text } if !self.windows.is_dashboard_in_front() => {
                notify(&title, &text)
            }
            PanelEvent::Done { id: TELL_IF_MARKED, .. } => {
                notify("Marked", "The last minute is kept in Today.")
            }
            PanelEvent::Refused { id, refusal } if id != TELL_NOTHING => bail!(refusal),
            _ => {}
        }
        Ok(())
    }

    #[cfg(target_os = "linux")]
    fn ask_for_consent(&mut self, view: Option<ConsentView>) -> Result<()> {
        let events = self.windows.events.clone();
        Ok(self.windows.app.run_on_main_thread(|| crate::consent::show(view, events))?)
    }

    /// There is no native prompt here, so the dashboard asks.
    #[cfg(not(target_os = "linux"))]
    fn ask_for_consent(&mut self, view: Option<ConsentView>) -> Result<()> {
        view.map_or(Ok(()), |_| self.act(Action::Open))
    }

    fn start(&self, pairing_code: Option<String>) {
        let Settings { core, gateway, .. } = self.settings.clone();
        let _ = self.orders.send(Order::Start(Plan { core, gateway, pairing_code }));
    }

    fn control(&self, id: u64, control: Control) -> Result<()> {
        self.request(id, PanelAction::Control { control })
    }

    fn request(&self, id: u64, action: PanelAction) -> Result<()> {
        match &self.phase {
            Phase::Running { requests, .. } if requests.send(PanelRequest { id, action }).is_ok() => Ok(()),
            _ => bail!("Jarvis is not running."),
        }
    }

    fn draw_screen(&self) -> Result<()> {
        self.windows.draw_screen(screen::render(&self.phase, &self.settings, &self.key_note, &self.options))
    }
}

fn report(result: Result<()>) {
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        notify("Jarvis could not do that", &format!("{error:#}"));
    }
}
