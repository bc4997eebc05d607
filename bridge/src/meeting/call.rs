//! Whether the user is in a call: a pure state machine.
//!
//! A title alone may be a calendar entry, and a microphone alone may be dictation, so a call begins with
//! both. A browser's title is that of its front tab, so from then on only the microphone holds the call.

use std::time::Duration;

use super::CallWindow;

/// An application closes the microphone for a moment when it changes device.
const WITHOUT_WINDOW: Duration = Duration::from_secs(3);
/// The window cannot hold a call for long, since Meet keeps its title after the user has left.
const WITH_WINDOW: Duration = Duration::from_secs(15);
/// Parts of the names under which the applications of calls record.
const CALLERS: [&str; 9] =
    ["brave", "chrom", "edge", "firefox", "opera", "teams", "vivaldi", "webrtc", "zoom"];
/// Any other application counts only for this long, or a recorder that runs all day would make a call of a title.
const NEWLY_RECORDING: Duration = Duration::from_secs(30);

/// One look at the desktop.
#[derive(Clone, Debug, Default)]
pub struct Sighting {
    pub window: Option<CallWindow>,
    /// The other applications that use a microphone.
    pub recording: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallChange {
    Began(CallWindow),
    Ended,
}

#[derive(Default)]
pub struct Call {
    /// With when they began, in that order.
    recording: Vec<(String, Duration)>,
    /// The call's application, and when it was last seen recording.
    held_by: Option<(String, Duration)>,
}

impl Call {
    /// `now` never goes back.
    pub fn observe(&mut self, now: Duration, sighting: &Sighting) -> Option<CallChange> {
        self.recording.retain(|(application, _)| sighting.recording.contains(application));
        for application in &sighting.recording {
            if !self.recording.iter().any(|(known, _)| known == application) {
                self.recording.push((application.clone(), now));
            }
        }
        let Some((application, last_seen)) = &mut self.held_by else {
            let window = sighting.window.clone()?;
            self.held_by = Some((self.likeliest(now)?.to_owned(), now));
            return Some(CallChange::Began(window));
        };
        if sighting.recording.contains(application) {
            *last_seen = now;
        }
        let patience = if sighting.window.is_some() { WITH_WINDOW } else { WITHOUT_WINDOW };
        (now >= *last_seen + patience).then(|| {
            self.held_by = None;
            CallChange::Ended
        })
    }

    fn likeliest(&self, now: Duration) -> Option<&str> {
        let makes_calls = |name: &str| CALLERS.iter().any(|caller| name.to_lowercase().contains(caller));
        let caller = self.recording.iter().rfind(|(name, _)| makes_calls(name));
        let newcomer = self.recording.last().filter(|(_, since)| now < *since + NEWLY_RECORDING);
        caller.or(newcomer).map(|(name, _)| name.as_str())
    }
}
