//! The three windows: the dashboard, the command box, and the app's own screen.

use std::sync::mpsc::Sender;

use anyhow::Result;
use tauri::{
    AppHandle, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, WindowEvent, Wry,
    webview::NewWindowResponse,
};

use crate::{app::Event, notify::notify, options::Options, panel::Panel};

const DASHBOARD: &str = "dashboard";
const COMMAND_BOX: &str = "command";
const SCREEN: &str = "screen";
/// The page knows the app by the last word.
const USER_AGENT: &str = "Mozilla/5.0 AppleWebKit/605.1.15 (KHTML, like Gecko) JarvisDesktop";
/// The page has no IPC, so the command box asks to be hidden by going here.
const CLOSE_PATH: &str = "/close-window";

pub struct Windows {
    pub app: AppHandle,
    pub options: Options,
    pub events: Sender<Event>,
}

impl Windows {
    /// Closing it unloads the page, so that the Bridge stops making levels and partial words for it.
    pub fn show_dashboard(&self, panel: &Panel) -> Result<()> {
        if let Some(window) = self.app.get_webview_window(DASHBOARD) {
            return raise(&window);
        }
        let window = self.page(DASHBOARD, panel.link()?).inner_size(1200., 800.).min_inner_size(360., 480.);
        let events = self.events.clone();
        window.prevent_overflow().build()?.on_window_event(move |event| {
            if let WindowEvent::CloseRequested { .. } = event {
                let _ = events.send(Event::DashboardClosed);
            }
        });
        Ok(())
    }

    pub fn is_dashboard_in_front(&self) -> bool {
        self.app.get_webview_window(DASHBOARD).is_some_and(|window| window.is_focused().unwrap_or(false))
    }

    /// Hidden, and ahead of need, so that the first letters typed are not lost.
    pub fn load_command_box(&self, panel: &Panel) -> Result<WebviewWindow> {
        if let Some(window) = self.app.get_webview_window(COMMAND_BOX) {
            return Ok(window);
        }
        let link = format!("{}&to=command", panel.link()?).parse()?;
        let window = self
            .page(COMMAND_BOX, link)
            .title("Jarvis command")
            .inner_size(640., 88.)
            .decorations(false)
            .always_on_top(true)
            .visible_on_all_workspaces(true)
            .skip_taskbar(true)
            .visible(false)
            .build()?;
        let shown = window.clone();
        window.on_window_event(move |event| {
            if let WindowEvent::CloseRequested { api, .. } = event {
                api.prevent_close();
            }
            if matches!(event, WindowEvent::CloseRequested { .. } | WindowEvent::Focused(false)) {
                let _ = shown.hide();
            }
        });
        Ok(window)
    }

    pub fn show_command_box(&self, panel: &Panel) -> Result<()> {
        let window = self.load_command_box(panel)?;
        window.center()?;
        raise(&window)
    }

    /// Returns whether the dashboard was open.
    pub fn close_pages(&self) -> bool {
        self.close(COMMAND_BOX);
        self.close(DASHBOARD)
    }

    pub fn show_screen(&self) -> Result<()> {
        if let Some(window) = self.app.get_webview_window(SCREEN) {
            return raise(&window);
        }
        let window = self.window(SCREEN, WebviewUrl::default()).title("Jarvis: Core and keys");
        window.inner_size(560., 700.).prevent_overflow().build()?;
        Ok(())
    }

    pub fn draw_screen(&self, view: &serde_json::Value) -> Result<()> {
        if let Some(window) = self.app.get_webview_window(SCREEN) {
            window.eval(format!("window.draw?.({view})"))?;
        }
        Ok(())
    }

    pub fn close_screen(&self) {
        self.close(SCREEN);
    }

    fn close(&self, label: &str) -> bool {
        self.app.get_webview_window(label).is_some_and(|window| window.destroy().is_ok())
    }

    /// Tauri refuses every command from the panel's origin, since no capability names it.
    fn page(&self, label: &str, link: Url) -> WebviewWindowBuilder<'_, Wry, AppHandle> {
        let (app, origin) = (self.app.clone(), link.origin());
        self.window(label, WebviewUrl::External(link))
            .user_agent(USER_AGENT)
            .disable_drag_drop_handler()
            .on_navigation(move |url| {
                match (url.origin() == origin, url.path()) {
                    (true, "/") => return true,
                    (true, CLOSE_PATH) => {
                        drop(app.get_webview_window(COMMAND_BOX).map(|window| window.hide()))
                    }
                    _ => open_in_browser(url),
                }
                false
            })
            .on_new_window(|url, _| {
                open_in_browser(&url);
                NewWindowResponse::Deny
            })
    }

    fn window(&self, label: &str, url: WebviewUrl) -> WebviewWindowBuilder<'_, Wry, AppHandle> {
        let window = WebviewWindowBuilder::new(&self.app, label, url);
        window.title("Jarvis").center().data_directory(self.options.file("webview"))
    }
}

fn raise(window: &WebviewWindow) -> Result<()> {
    window.show()?;
    window.unminimize()?;
    Ok(window.set_focus()?)
}

/// Other schemes start programs or open files, and a link may come from a model.
fn open_in_browser(url: &Url) {
    if matches!(url.scheme(), "http" | "https" | "mailto")
        && let Err(error) = open::that_detached(url.as_str())
    {
        notify("The browser did not open", &error.to_string());
    }
}
