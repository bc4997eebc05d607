//! The desktop's own notifications.

use std::{
    sync::{LazyLock, mpsc},
    thread,
};

use notify_rust::Notification;

/// A notification server may take many seconds to answer, and the mute key must not wait for it.
static QUEUE: LazyLock<mpsc::Sender<(String, String)>> = LazyLock::new(|| {
    let (queue, waiting) = mpsc::channel::<(String, String)>();
    thread::spawn(move || {
        for (title, text) in waiting {
            let body = if server_reads_markup() { escape_markup(&text) } else { text };
            if let Err(error) = Notification::new().appname("Jarvis").summary(&title).body(&body).show() {
                eprintln!("cannot show a notification: {error}");
            }
        }
    });
    queue
});

pub fn notify(title: &str, text: &str) {
    let _ = QUEUE.send((shortened(title, 100), shortened(text, 400)));
}

/// A model's reply must not put a link or an image into a notification.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(target_os = "linux")]
fn server_reads_markup() -> bool {
    notify_rust::get_capabilities().map_or(true, |all| all.iter().any(|one| one == "body-markup"))
}

#[cfg(not(target_os = "linux"))]
fn server_reads_markup() -> bool {
    false
}

/// D-Bus cannot carry a NUL.
fn shortened(text: &str, limit: usize) -> String {
    let mut characters = text.chars().filter(|character| !character.is_control() || *character == '\n');
    let kept: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() { kept + "…" } else { kept }
}
