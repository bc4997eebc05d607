//! The three windows: the dashboard, the command box, and the app's own screen.

use std::sync::mpsc::Sender;

use anyhow::Result;
use tauri::{
    AppHandle, Manager, PhysicalPosition, UriSchemeContext, Url, WebviewUrl, WebviewWindow,
    WebviewWindowBuilder, WindowEvent, Wry, http, webview::NewWindowResponse,
};
use tokio::sync::watch;

use crate::{app::Event, notify::notify, options::Options, panel::Panel, screen::Request};

const DASHBOARD: &str = "dashboard";
const COMMAND_BOX: &str = "command";
const COMMAND_BOX_WIDTH: f64 = 640.;
/// A window, and the scheme of its address.
pub const SCREEN: &str = "screen";
/// The page knows the app by the last word.
const USER_AGENT: &str = "Mozilla/5.0 AppleWebKit/605.1.15 (KHTML, like Gecko) JarvisDesktop";
/// The page has no IPC, so the command box asks to be hidden by going here.
const CLOSE_PATH: &str = "/close-window";

#[derive(Default)]
pub struct ScreenPage(watch::Sender<String>);

impl ScreenPage {
    /// Every window can reach the scheme, and only one is given the page.
    pub fn serve(context: UriSchemeContext<Wry>, _: http::Request<Vec<u8>>) -> http::Response<Vec<u8>> {
        let page = context.app_handle().state::<Self>().0.borrow().clone();
        let page = if context.webview_label() == SCREEN { page } else { String::new() };
        let mut response = http::Response::new(page.into_bytes());
        let policy = "default-src 'none'; style-src 'unsafe-inline'";
        for (name, value) in [("content-type", "text/html"), ("content-security-policy", policy)] {
            response.headers_mut().insert(name, http::HeaderValue::from_static(value));
        }
        response
    }
}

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
            .inner_size(COMMAND_BOX_WIDTH, 88.)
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
        // `center` would need a size, which a window that was never shown lacks.
        if let Some(monitor) = window.current_monitor()? {
            let (corner, size) = (monitor.position(), monitor.size());
            let left = (f64::from(size.width) - COMMAND_BOX_WIDTH * monitor.scale_factor()) / 2.;
            let top = f64::from(size.height) / 4.;
            window
                .set_position(PhysicalPosition::new(f64::from(corner.x) + left, f64::from(corner.y) + top))?;
        }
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
        let events = self.events.clone();
        self.window(SCREEN, WebviewUrl::CustomProtocol(format!("{SCREEN}://localhost/").parse()?))
            .title("Jarvis: Core and keys")
            .inner_size(560., 720.)
            .prevent_overflow()
            .on_navigation(move |url| {
                if let Some(request) = Request::read(url).filter(|_| url.scheme() == SCREEN) {
                    let _ = events.send(Event::Screen(request));
                }
                url.scheme() == SCREEN && url.path() == "/"
            })
            .build()?;
        Ok(())
    }

    pub fn draw_screen(&self, html: String) -> Result<()> {
        self.app.state::<ScreenPage>().0.send_replace(html);
        if let Some(window) = self.app.get_webview_window(SCREEN) {
            window.navigate(format!("{SCREEN}://localhost/").parse()?)?;
        }
        Ok(())
    }

    pub fn close_screen(&self) {
        self.close(SCREEN);
    }

    fn close(&self, label: &str) -> bool {
        self.app.get_webview_window(label).is_some_and(|window| window.destroy().is_ok())
    }

    /// The app has no commands, and no capability lets a page call Tauri's own.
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
