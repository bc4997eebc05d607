//! Updates, through `jarvis update`, which verifies, swaps and rolls back.

use std::{process::Stdio, sync::mpsc::Sender, time::Duration};

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::{app::Event, notify::notify, options::Options, process::jarvis};

const CHECK_EVERY: Duration = Duration::from_hours(24);

#[derive(Deserialize)]
struct Report {
    status: String,
    version: String,
}

/// `jarvis` asks the feed only if the settings say so.
pub async fn keep_checking(options: Options) {
    loop {
        if let Ok(Report { status, version }) = update(&options, &["--if-wanted"]).await
            && status == "available"
        {
            notify(&format!("Jarvis {version} is out"), "Choose Update in the tray's menu.");
        }
        tokio::time::sleep(CHECK_EVERY).await;
    }
}

/// The app restarts its own child, and any other Jarvis restarts itself.
pub async fn install(options: Options, is_own: bool, events: Sender<Event>) {
    notify("Looking for an update", "");
    match update(&options, if is_own { &["--no-restart"] } else { &[] }).await {
        Ok(Report { status, version }) if status == "updated" => {
            notify(&format!("Updated to Jarvis {version}"), "");
            if is_own {
                let _ = events.send(Event::Updated);
            }
        }
        Ok(Report { version, .. }) => notify(&format!("Jarvis {version} is the newest"), ""),
        Err(error) => notify("Jarvis was not updated", &format!("{error:#}")),
    }
}

async fn update(options: &Options, flags: &[&str]) -> Result<Report> {
    // If the app quits, an update under way still finishes or rolls back.
    let output =
        jarvis(options).arg("update").args(flags).stdin(Stdio::null()).kill_on_drop(false).output().await?;
    let notes = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", notes.rsplit("error: ").next().unwrap_or_default().trim());
    Ok(serde_json::from_slice(&output.stdout)?)
}
