//! A Workspace's people, and the ways in which they get in.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

impl MemberRole {
    /// Whether it may give, change or take away the `other` role.
    pub fn manages(self, other: Self) -> bool {
        self == Self::Owner || self == Self::Admin && other != Self::Owner
    }
}

/// One of a User's Workspaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceView {
    pub id: WorkspaceId,
    pub name: String,
    pub role: MemberRole,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MemberView {
    pub user: UserId,
    pub username: String,
    pub profile: Profile,
    pub role: MemberRole,
    #[schemars(with = "String")]
    pub joined_at: Timestamp,
}

/// Whoever has its code may join, once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    pub id: InvitationId,
    pub role: MemberRole,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

/// It acts as its Member until it expires or is revoked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApiToken {
    pub id: ApiTokenId,
    pub name: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

/// Only a hash of the code is kept, so it is shown only now. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewInvitation {
    #[serde(flatten)]
    pub invitation: Invitation,
    pub code: String,
}

/// As `NewInvitation`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NewApiToken {
    #[serde(flatten)]
    pub about: ApiToken,
    pub token: String,
}

/// An account on a Channel's platform, which acts as one Member there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub id: IdentityId,
    pub connector_type: String,
    /// The platform's own id for it.
    pub account: String,
    pub name: String,
    #[schemars(with = "String")]
    pub linked_at: Timestamp,
}

/// The account that sends it to a bot becomes the Member's `Identity`. As `NewInvitation`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct LinkCode {
    pub code: String,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sharing {
    /// Members of the Workspace to let in. With none, only the people around its Connections see it.
    pub add: Vec<UserId>,
    pub remove: Vec<UserId>,
}
