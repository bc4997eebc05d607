//! What Jarvis tells a Member unasked.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::*;

/// Something to tell one Member, once. It is kept until it is due and they are connected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub id: NoticeId,
    pub user: UserId,
    /// The Session that caused it. It is told there, unless the Member is connected only elsewhere.
    pub session: SessionId,
    #[schemars(with = "String")]
    pub due: Timestamp,
    pub happening: Happening,
    /// The entry that posted it, if a turn did. Forgetting that entry withdraws the Notice.
    pub source: Option<EntryRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Happening {
    PullRequest(PullRequestNews),
    Ticket(TicketNews),
    /// `device` is the link id of the Bridge that reported it.
    CodeRun {
        device: String,
        run: Box<CodeRun>,
    },
    Reminder(Reminder),
}

impl NoticeId {
    /// Every way of learning of one happening gives it the same `key`, and so makes one Notice.
    pub fn of(user: UserId, key: &str) -> Self {
        Self(Uuid::new_v5(&user.0, key.as_bytes()))
    }
}

/// Something outside that a Member's turn made, and whose changes they are told of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    Ticket {
        key: String,
    },
    /// Followed before its pull request is asked for, since the webhook may beat the reply.
    Branch {
        repository: String,
        branch: String,
    },
    /// `repository` is `owner/name`.
    PullRequest {
        repository: String,
        number: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reminder {
    /// What to remind of, as in "to call Sam". It may be empty.
    pub about: String,
    /// When it was meant for. It is told later if nobody is connected then.
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub repeats: Option<Repetition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "every", rename_all = "snake_case")]
pub enum Repetition {
    Interval {
        seconds: i64,
    },
    /// By the clock in the User's time zone. Bit 0 of `weekdays` is Monday.
    Week {
        weekdays: u8,
        hour: i8,
        minute: i8,
    },
    /// A month that lacks the day has it on its last.
    Month {
        day: i8,
        hour: i8,
        minute: i8,
    },
}
