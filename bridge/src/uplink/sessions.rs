//! Which Session the Bridge is in: moving on with the day, and joining another at the user's wish.

use std::time::{Duration, Instant};

use jarvis_protocol::{ClientEvent, ErrorCode, Join, Refusal, Session, SessionStatus, SessionType};
use jiff::ZonedDateTime;

use super::{Carrier, Uplink, may_pass};
use crate::{BridgeEvent, Status, handle::Answer};

/// A link this old clears the count of failures.
const HEALTHY_LINK: Duration = Duration::from_secs(10);
/// The Core's day may start later than this computer's, so a move may have to be tried again.
const MOVE_AGAIN_AFTER: Duration = Duration::from_secs(60);

/// The user's wish to be in another Session.
pub(super) enum Wish {
    /// What was heard in this one must be delivered first.
    Waiting(Join, Answer),
    /// With the way back, in case it is refused.
    Dialled { answer: Answer, left: Join, joined: Option<(Session, jarvis_protocol::Seq)> },
}

impl Uplink {
    pub fn session(&self) -> Option<&Session> {
        self.joined.as_ref().map(|(session, _)| session)
    }

    /// `answer` is told once the Core has welcomed or refused it.
    pub fn join(&mut self, join: Join, answer: Answer) {
        let obstacle = if !self.is_linked() {
            "there is no link to the Core; try again when it is back"
        } else if self.wish.is_some() || self.awaits_handled() || self.runs_tool() {
            "Jarvis is still working in this Session; wait for it, or stop it"
        } else {
            self.wish = Some(Wish::Waiting(join, answer));
            return self.move_on(false);
        };
        let _ = answer.send(Err(Refusal::unavailable(obstacle)));
    }

    /// `unasked` is whether it may also move by itself.
    pub(super) fn move_on(&mut self, unasked: bool) {
        self.wish.take_if(|wish| matches!(wish, Wish::Waiting(_, answer) if answer.is_closed()));
        if !self.is_linked() || !self.is_settled() || self.runs_tool() {
            return;
        }
        let rested = self.moved_at.is_none_or(|at| at.elapsed() >= MOVE_AGAIN_AFTER);
        let has_ended = self.session().is_some_and(|session| session.status == SessionStatus::Ended);
        if let Some(Wish::Waiting(join, answer)) = self.wish.take() {
            let left = std::mem::replace(&mut self.hello.join, join);
            self.wish = Some(Wish::Dialled { answer, left, joined: self.joined.take() });
        } else if unasked && has_ended && self.hello.join != self.home {
            (self.hello.join, self.joined) = (self.home, None);
        } else if unasked && rested && self.day_is_over() {
            (self.joined, self.moved_at) = (None, Some(Instant::now()));
        } else {
            return;
        }
        self.dial();
    }

    fn runs_tool(&self) -> bool {
        self.carrier.as_ref().is_some_and(Carrier::awaits_result)
    }

    fn day_is_over(&self) -> bool {
        let now = ZonedDateTime::now();
        let is_over = |session: &Session| {
            session.status == SessionStatus::Ended
                // The next day's Session would be active, so a paused one lasts until it is resumed.
                || !self.pause.is_on() && session.created_at.to_zoned_datetime(now.time_zone().clone()).date() < now.date()
        };
        follows_the_day(self.hello.join) && self.session().is_some_and(is_over)
    }

    pub(super) fn welcomed(&mut self, session: &Session) {
        self.is_new_to_session = self.joined.is_none();
        let cursor = self.joined.take().map_or(session.last_seq, |(_, cursor)| cursor.min(session.last_seq));
        self.joined = Some((session.clone(), cursor));
        (self.welcomed_at, self.retry_at, self.outage) = (Some(Instant::now()), None, None);
        self.is_chosen = false;
        if let Some(Wish::Dialled { answer, .. }) = self.take_dialled_wish() {
            // Whoever asked may have given up, and would not expect other switches.
            self.is_chosen = answer.send(Ok(())).is_ok();
            if session.kind == SessionType::Background && follows_the_day(self.home) {
                self.hello.join = self.home;
            }
        }
        self.give_up_stale_typing();
        if !self.outbox.awaits_status() {
            if self.is_new_to_session && !self.is_chosen && self.pause.is_on() {
                self.enqueue(ClientEvent::SetStatus { status: SessionStatus::Paused });
            } else {
                self.pause.follow(session.status);
            }
        }
        // `Handled` may have fallen between two links. An input that is sent again gets another.
        for input in self.unhandled.iter().rev() {
            self.outbox.send_again(input);
        }
        self.reporter.status(Status::Joined(session.clone()));
    }

    pub(super) fn link_ended(&mut self, refusal: Refusal) {
        if let Some(Wish::Dialled { answer, left, joined }) = self.take_dialled_wish() {
            (self.hello.join, self.joined) = (left, joined);
            let _ = answer.send(Err(refusal));
            return self.dial();
        }
        if self.welcomed_at.take().is_some_and(|since| since.elapsed() >= HEALTHY_LINK) {
            self.failures = 0;
        }
        self.failures = self.failures.saturating_add(1);
        let session_is_gone = matches!(refusal.code, ErrorCode::NotFound | ErrorCode::SessionEnded);
        if session_is_gone && (follows_the_day(self.home) || self.hello.join != self.home) {
            (self.hello.join, self.joined) = (self.home, None);
            self.outbox.forget_ending();
        } else if !may_pass(refusal.code) {
            (self.carrier, self.outage) = (None, Some(refusal.message.clone()));
            return self.reporter.send(BridgeEvent::Failed(refusal));
        }
        if self.outage.is_none() {
            self.outage = Some(refusal.message.clone());
            self.reporter.status(Status::Unlinked { cause: refusal.message });
        }
        self.dial();
    }

    fn take_dialled_wish(&mut self) -> Option<Wish> {
        self.wish.take_if(|wish| matches!(wish, Wish::Dialled { .. }))
    }
}

pub(super) fn follows_the_day(join: Join) -> bool {
    matches!(join, Join::Latest(SessionType::Background) | Join::New(SessionType::Background))
}
