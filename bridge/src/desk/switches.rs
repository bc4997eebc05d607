//! Each Session's switches. Only the user's own act turns one off.

use jarvis_protocol::{SessionId, Switch, Switches};
use serde::{Deserialize, Serialize};

const KEPT_SESSIONS: usize = 256;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SwitchBoard {
    /// They hold from the start, before any Core has named the Session.
    pub here: Switches,
    session: Option<SessionId>,
    /// The least recently used come first.
    others: Vec<(SessionId, Switches)>,
}

impl SwitchBoard {
    pub fn set(&mut self, session: Option<SessionId>, switch: Switch, on: bool) {
        match session.filter(|_| session != self.session) {
            None => *part(&mut self.here, switch) = on,
            Some(other) => {
                let mut switches = self.take(other).unwrap_or_default();
                *part(&mut switches, switch) = on;
                self.keep(other, switches);
            }
        }
    }

    /// What is on stays on, unless the user chose this Session and it has switches of its own. So neither
    /// midnight, a restart nor the Core opens a microphone.
    pub fn enter(&mut self, session: SessionId, is_chosen: bool) {
        let own = self.take(session);
        if let Some(left) = self.session.replace(session).filter(|left| *left != session) {
            self.keep(left, self.here);
        }
        self.here = match own {
            Some(own) if is_chosen => own,
            Some(own) => Switches {
                muted: own.muted || self.here.muted,
                screen_off: own.screen_off || self.here.screen_off,
                off_the_record: own.off_the_record || self.here.off_the_record,
            },
            None => self.here,
        };
    }

    pub fn on_elsewhere(&self) -> impl Iterator<Item = (SessionId, Switches)> {
        self.others.iter().copied().filter(|(_, switches)| *switches != Switches::default())
    }

    fn take(&mut self, session: SessionId) -> Option<Switches> {
        self.others.extract_if(.., |(other, _)| *other == session).last().map(|(_, switches)| switches)
    }

    fn keep(&mut self, session: SessionId, switches: Switches) {
        if self.others.len() >= KEPT_SESSIONS {
            let all_off = self.others.iter().position(|(_, switches)| *switches == Switches::default());
            self.others.remove(all_off.unwrap_or(0));
        }
        self.others.push((session, switches));
    }
}

fn part(switches: &mut Switches, switch: Switch) -> &mut bool {
    match switch {
        Switch::Muted => &mut switches.muted,
        Switch::ScreenOff => &mut switches.screen_off,
        Switch::OffTheRecord => &mut switches.off_the_record,
    }
}
