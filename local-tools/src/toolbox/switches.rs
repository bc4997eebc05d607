//! What the user has switched off while the Bridge runs.

use jarvis_protocol::{SessionId, ToolRequest};

use super::Toolbox;
use crate::{Decision, Exclusions, Tool};

#[derive(Default)]
pub(super) struct Switches {
    is_screen_off: bool,
    sessions_with_screen_off: Vec<SessionId>,
    withheld: Vec<String>,
}

impl Switches {
    fn refusal(&self, request: &ToolRequest) -> Option<Decision> {
        let tool = request.tool.parse::<Tool>().ok();
        let is_screen_off = self.is_screen_off || self.sessions_with_screen_off.contains(&request.session);
        // Whoever withholds screenshots means every capture.
        let is_withheld = |name: &String| {
            *name == request.tool || name == Tool::Screenshot.name() && tool.is_some_and(Tool::captures)
        };
        if is_screen_off && tool.is_some_and(Tool::looks) {
            Some(Decision::ScreenOff)
        } else {
            self.withheld.iter().any(is_withheld).then_some(Decision::Withheld)
        }
    }
}

impl Toolbox {
    /// `here` is the switch of the Bridge's own Session, and holds for every call. The switches of `others`
    /// hold for the calls of their turns. A call that is under way ends too.
    pub fn set_screen_off(&self, here: bool, others: Vec<SessionId>) {
        self.switches.send_modify(|switches| {
            (switches.is_screen_off, switches.sessions_with_screen_off) = (here, others);
        });
    }

    /// All the capabilities that are switched off. A call of one that is under way ends too.
    pub fn set_withheld(&self, capabilities: Vec<String>) {
        self.switches.send_modify(|switches| switches.withheld = capabilities);
    }

    pub fn exclusions(&self) -> Exclusions {
        self.desktop.exclusions.clone()
    }

    pub(super) fn switched_off(&self, request: &ToolRequest) -> Option<Decision> {
        self.switches.borrow().refusal(request)
    }

    /// Returns once a switch rules the request out, which may be at once.
    pub(super) async fn until_switched_off(&self, request: &ToolRequest) -> Decision {
        let mut switches = self.switches.subscribe();
        loop {
            if let Some(decision) = self.switched_off(request) {
                return decision;
            }
            // The sender is `self`'s, and so outlives this.
            let _ = switches.changed().await;
        }
    }
}
