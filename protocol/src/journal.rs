//! The journal: a Session's state is a fold over these facts.
//!
//! A `Fact` holds no free text. Text lives in the entry's `message` or `content`, which are rows of
//! their own that can be deleted without breaking the journal.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::*;

/// Stored beside each fact. A reader refuses a version newer than its own.
pub const FACT_VERSION: u16 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct EntryRef {
    pub session: SessionId,
    pub seq: Seq,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub seq: Seq,
    #[schemars(with = "String")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub fact: Fact,
    pub message: Option<Message>,
    pub content: Option<Value>,
    /// The entries whose text this one's was derived from.
    pub sources: Vec<EntryRef>,
}

/// `step` names a step within its turn, such as `draft` or `create`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "fact", rename_all = "snake_case")]
pub enum Fact {
    StatusChanged {
        status: SessionStatus,
    },
    /// Has a Message. `queued` says that it waits to start a turn or answer a question.
    InputAccepted {
        queued: bool,
    },
    /// An addressed input that starts no turn and answers no question. It has a Message if its
    /// speaker is told so.
    InputDropped {
        input: MessageId,
        reason: DropReason,
    },
    TurnStarted {
        turn: TurnId,
        input: MessageId,
    },
    /// Starts a turn that no instruction asked for. The content is the `Happening`.
    Noticed {
        turn: TurnId,
        notice: NoticeId,
        member: UserId,
        link_type: LinkType,
    },
    /// A route or a choice of lines, made from embeddings. The content is the decision.
    Judged {
        turn: TurnId,
        step: String,
    },
    /// The content is the model's text.
    ModelReplied {
        turn: TurnId,
        step: String,
        /// Its name in the settings, unless it was the default.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tokens: Option<TokenUse>,
    },
    /// A model could not be used. The content is the cause.
    StepFailed {
        turn: TurnId,
        step: String,
    },
    /// The content is the arguments.
    CallPlanned {
        turn: TurnId,
        step: String,
        call: CallId,
        member: UserId,
        server: String,
        tool: String,
    },
    CallApproved {
        turn: TurnId,
        call: CallId,
    },
    CallDeclined {
        turn: TurnId,
        call: CallId,
    },
    CallStarted {
        turn: TurnId,
        call: CallId,
    },
    /// The content is a `ToolResult`. A late answer may follow an `unknown` for the same call.
    CallFinished {
        turn: TurnId,
        call: CallId,
        status: CallStatus,
    },
    /// Has a Message.
    Replied {
        turn: TurnId,
        step: String,
    },
    /// The turn's last reply was a question, and the turn waits for its answer until `expires`.
    QuestionAsked {
        turn: TurnId,
        step: String,
        expects: Expects,
        #[schemars(with = "String")]
        expires: Timestamp,
    },
    QuestionAnswered {
        turn: TurnId,
        step: String,
        input: MessageId,
    },
    /// The turn leaves the foreground until `until`.
    TurnSlept {
        turn: TurnId,
        step: String,
        #[schemars(with = "String")]
        until: Timestamp,
        /// It has yet to do what was asked, and "stop" ends it. Otherwise it only watches for an outcome.
        #[serde(default)]
        will_retry: bool,
    },
    TurnWoke {
        turn: TurnId,
    },
    /// The content is the `Happening`.
    NoticePosted {
        turn: TurnId,
        step: String,
        notice: NoticeId,
        member: UserId,
        #[schemars(with = "String")]
        due: Timestamp,
    },
    NoticeWithdrawn {
        turn: TurnId,
        step: String,
        notice: NoticeId,
        member: UserId,
    },
    Followed {
        turn: TurnId,
        step: String,
        member: UserId,
        subject: Subject,
    },
    /// Speech was stopped. The reply keeps only its first `spoken_chars` characters.
    ReplyCut {
        reply: MessageId,
        spoken_chars: usize,
    },
    TurnEnded {
        turn: TurnId,
        outcome: Outcome,
    },
    /// Has a Message, whose text is a fact for Memory. No turn runs in the Session that holds these.
    Learned {
        kind: MemoryKind,
    },
}

/// What kind of input answers a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expects {
    Approval,
    /// Yes or no to something that Jarvis proposed, and that may go unanswered.
    Offer,
    /// An approval, or a change to the draft that was shown.
    ApprovalOrChange,
    /// A few words, such as a project key.
    Name,
    Description,
    /// Words that are used as they are given, such as a command or text to type.
    Verbatim,
}
