//! Ids are newtypes, so that one kind cannot stand in for another.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// A place in one Session's journal. The first entry is 1, so a cursor of 0 means "from the start".
pub type Seq = u64;

macro_rules! ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub struct $name(#[schemars(with = "String")] pub Uuid);

        impl $name {
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )+};
}

ids!(UserId, WorkspaceId, SessionId, ConnectionId, MessageId, TurnId, CallId, DeviceId, MemoryId);
ids!(NoticeId, RunId, ReportId, InvitationId, ApiTokenId, IdentityId);

impl UserId {
    /// Owns nothing, and so can read only what is shared with a Workspace.
    pub const NOBODY: Self = Self(Uuid::nil());
}
