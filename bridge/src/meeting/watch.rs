//! Looks at the audio server and the desktop for signs of a call.

use std::time::Duration;

use jarvis_audio::MicrophoneUsers;
use jarvis_local_tools::{Environment, open_windows};
use jarvis_supervisor::{Child, routine};
use tokio::sync::watch;

use super::{CallWindow, Sighting};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Titles matter only while something records, and for as long as a call may outlast that.
const LOOKS_AFTER_RECORDING: u32 = 20;

pub(crate) fn watcher(environment: Environment, sightings: watch::Sender<Sighting>) -> Child {
    routine("Meetings", (environment, sightings), keep_looking)
}

async fn keep_looking((environment, sightings): (Environment, watch::Sender<Sighting>)) {
    let mut watcher = Watcher { environment, users: MicrophoneUsers::default(), looks_left: 0 };
    while let Ok((sighting, same)) = tokio::task::spawn_blocking(move || (watcher.look(), watcher)).await {
        watcher = same;
        sightings.send_replace(sighting);
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

struct Watcher {
    environment: Environment,
    users: MicrophoneUsers,
    looks_left: u32,
}

impl Watcher {
    fn look(&mut self) -> Sighting {
        let recording = self.users.look();
        self.looks_left =
            if recording.is_empty() { self.looks_left.saturating_sub(1) } else { LOOKS_AFTER_RECORDING };
        if self.looks_left == 0 {
            return Sighting::default();
        }
        let windows = open_windows(&self.environment).unwrap_or_default();
        let window =
            windows.iter().find_map(|window| CallWindow::recognise(&window.title, &window.application));
        Sighting { window, recording }
    }
}
