//! Letting other Members into a Session.

use std::sync::Arc;

use jarvis_protocol::*;
use warp::http::StatusCode;

use crate::{Shared, auth::Caller, error::Refused};

pub async fn share(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
    sharing: Sharing,
) -> Result<StatusCode, Refused> {
    shared.store.share_session(caller.member, id, &sharing).await?;
    sharing.remove.iter().for_each(|user| shared.check_sockets_of(*user));
    shared.changed(Topic::Sessions, Concern::Workspace(caller.member.workspace));
    Ok(StatusCode::NO_CONTENT)
}

pub async fn participants(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
) -> Result<Vec<UserId>, Refused> {
    Ok(shared.store.participants(caller.member, id).await?)
}
