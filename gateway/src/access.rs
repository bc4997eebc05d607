//! What a route asks of its caller, beyond being a Member.

use jarvis_protocol::MemberRole;

use crate::{Shared, auth::Caller, error::Refused};

#[derive(Clone, Copy)]
pub enum Access {
    Member,
    /// For what gives another way in, which would outlive the revoking of an API token.
    Person,
    /// An owner or admin of the caller's Workspace, as a `Person`.
    Manager,
    Admin,
}

impl Access {
    pub fn description(self) -> &'static str {
        match self {
            Self::Member => "For any Member.",
            Self::Person => "For any Member, with a login and not an API token.",
            Self::Manager => "For an owner or admin of the Workspace, with a login and not an API token.",
            Self::Admin => "For an owner or admin of the first Workspace.",
        }
    }

    pub async fn require(self, shared: &Shared, caller: Caller) -> Result<(), Refused> {
        match self {
            Self::Person | Self::Manager if caller.proof.is_api_token() => {
                Err(Refused::forbidden("an API token cannot do this; log in with your password"))
            }
            Self::Manager if caller.member.role == MemberRole::Member => {
                Err(Refused::forbidden("this needs an owner or admin of the Workspace; ask one"))
            }
            Self::Admin => shortfall(shared, caller).await?.map_or(Ok(()), |cause| {
                Err(Refused::forbidden(format!(
                    "this needs an owner or admin of the first Workspace, and {cause}; \
                     log in as one, or make one with `jarvis user add NAME --role admin`"
                )))
            }),
            Self::Member | Self::Person | Self::Manager => Ok(()),
        }
    }
}

pub async fn is_admin(shared: &Shared, caller: Caller) -> Result<bool, Refused> {
    Ok(shortfall(shared, caller).await?.is_none())
}

/// Why the caller is no admin. A role in a later Workspace gives no power over the installation.
async fn shortfall(shared: &Shared, Caller { member, .. }: Caller) -> Result<Option<&'static str>, Refused> {
    let first = shared.store.owner().await?.map(|owner| owner.workspace);
    Ok(match member.role {
        _ if first != Some(member.workspace) => Some("you are logged in to another"),
        MemberRole::Member => Some("your role there is `member`"),
        MemberRole::Owner | MemberRole::Admin => None,
    })
}
