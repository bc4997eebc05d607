//! Whose credentials they are.

use std::fmt;

use jarvis_protocol::{Member, UserId, WorkspaceId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// For every Member who has no others.
    Home,
    Workspace(WorkspaceId),
    /// In all of that User's Workspaces.
    User(UserId),
}

impl Owner {
    /// Those whose credentials a Member may act with, the nearest first.
    pub fn all_of(member: Member) -> [Self; 3] {
        [Self::User(member.user), Self::Workspace(member.workspace), Self::Home]
    }

    /// What names this owner in a command. Only the database knows the name itself.
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Home => "",
            Self::Workspace(_) => " --for-workspace WORKSPACE",
            Self::User(_) => " --for-user USERNAME",
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Home => write!(formatter, "the home"),
            Self::Workspace(id) => write!(formatter, "Workspace {id}"),
            Self::User(id) => write!(formatter, "User {id}"),
        }
    }
}
