//! What the user asks of the Bridge, and putting the switches into force.

use jarvis_protocol::{ClientEvent, Control, ErrorCode, Input, Level, Refusal, SessionId, Timestamp};

use super::{Kept, State};
use crate::{
    ears::{Duty, Order},
    handle::{Answer, Request},
    pause::Pause,
};

/// What the toolbox was last told.
#[derive(Default, PartialEq)]
pub(super) struct ToolLimits {
    screen_off: bool,
    screen_off_elsewhere: Vec<SessionId>,
    withheld: Vec<String>,
}

impl State {
    pub(super) fn asked(&mut self, request: Request, answer: Answer) {
        let result = match request {
            Request::Control(Control::Join { join }) => return self.kept.uplink.join(join, answer),
            Request::Control(Control::Switch { session, switch, on }) => {
                self.kept.desk.saved.switches.set(session, switch, on);
                Ok(())
            }
            Request::Control(Control::PushToTalk { held }) => self.push_to_talk(held),
            Request::Control(Control::Mark) => {
                self.kept.desk.saved.day.mark(Timestamp::now());
                self.reporter.alert("Marked the last minute", "It is in Today.");
                Ok(())
            }
            Request::Control(Control::Unmark { mark }) => {
                self.kept.desk.saved.day.0.marks.retain(|kept| *kept != mark);
                Ok(())
            }
            Request::Control(Control::HearMeeting { hear }) => {
                let meeting = self.kept.desk.saved.day.meeting_mut();
                let answered = meeting.map(|meeting| meeting.is_heard = Some(hear));
                answered.ok_or_else(|| Refusal::new(ErrorCode::NotFound, "no meeting is going on"))
            }
            Request::Type(text) => self.type_line(text),
            Request::Configure(settings) => {
                let configured = self.kept.desk.configure(settings);
                configured.map_err(|error| Refusal::new(ErrorCode::Malformed, error.to_string()))
            }
        };
        self.advance();
        let _ = answer.send(result);
    }

    pub(super) fn push_to_talk(&mut self, held: bool) -> Result<(), Refusal> {
        if held && self.kept.senses.microphone.is_none() {
            return Err(Refusal::unavailable("this Bridge has no microphone; type it instead"));
        } else if held && self.kept.desk.is_muted() {
            return Err(Refusal::unavailable("the microphone is muted; unmute it first"));
        }
        if self.kept.desk.push_to_talk(held) {
            self.kept.tracks.push_to_talk(held);
            if held {
                self.interrupt();
            }
        }
        Ok(())
    }

    fn type_line(&mut self, text: String) -> Result<(), Refusal> {
        let line = ClientEvent::Input(Input::typed(text));
        line.validate()?;
        if self.kept.uplink.is_paused() {
            return Err(Pause::refusal());
        } else if let Some(cause) = self.kept.uplink.outage() {
            return Err(Refusal::unavailable(format!(
                "there is no link to the Core ({cause}); try again soon"
            )));
        }
        self.kept.uplink.send(line);
        Ok(())
    }

    /// Sends it on, unless a switch keeps it from both the disk and the Core.
    pub(super) fn send(&mut self, event: ClientEvent) {
        let Kept { uplink, desk, tracks, off_the_record, .. } = &mut *self.kept;
        if let ClientEvent::Input(Input { capture: Some(heard), level, .. }) = &event {
            // A file has no device to close.
            let is_muted = desk.is_muted() && !tracks.is_live();
            if is_muted || *level == Level::Background && off_the_record.covers(heard.start..heard.end) {
                return;
            }
        }
        uplink.send(event);
    }

    /// Cheap unless something has changed, so it follows every message.
    pub(super) fn enforce(&mut self) {
        if self.kept.desk.is_push_stuck() || self.kept.desk.is_muted() {
            let _ = self.push_to_talk(false);
        }
        if !self.kept.desk.may_speak() {
            self.interrupt();
        }
        let may_echo = self.is_speaking() || self.kept.senses.floor.may_echo();
        let Kept { uplink, desk, senses, off_the_record, .. } = &mut *self.kept;
        let switches = &desk.saved.switches;
        off_the_record.set(switches.here.off_the_record);
        if let Some(ears) = &senses.microphone {
            ears.order(Order { duty: desk.microphone_duty(), device: desk.settings.microphone.clone() });
        }
        if let Some(ears) = &senses.loopback {
            let duty = match desk.loopback_duty() {
                Duty::Closed if may_echo && desk.microphone_duty() != Duty::Closed => Duty::Cancel,
                duty => duty,
            };
            ears.order(Order { duty, device: None });
        }
        if *senses.speaker.borrow() != desk.settings.speaker {
            senses.speaker.send_replace(desk.settings.speaker.clone());
        }

        let elsewhere = switches.on_elsewhere().filter(|(_, switches)| switches.screen_off);
        let limits = ToolLimits {
            screen_off: switches.here.screen_off,
            screen_off_elsewhere: elsewhere.map(|(session, _)| session).collect(),
            withheld: desk.saved.withheld.clone(),
        };
        if let Some(toolbox) = self.toolbox.as_ref().filter(|_| self.tool_limits.as_ref() != Some(&limits)) {
            toolbox.set_screen_off(limits.screen_off, limits.screen_off_elsewhere.clone());
            toolbox.set_withheld(limits.withheld.clone());
            self.tool_limits = Some(limits);
        }
        uplink.set_in_call(desk.meeting().is_some());
    }
}
