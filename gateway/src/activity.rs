//! What is under way for a Member, steering it, and their day.

use std::{sync::Arc, time::Duration};

use jarvis_client::Link;
use jarvis_protocol::*;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;
use warp::http::StatusCode;

use crate::{Shared, auth::Caller, error::Refused, paging::parse, upload::Upload};

const SESSION_DEADLINE: Duration = Duration::from_secs(30);
const PERIOD: &str = "since=TIME&until=TIME";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatusRequest {
    status: SessionStatus,
}

pub async fn turns(shared: Arc<Shared>, caller: Caller) -> Result<Vec<OpenTurn>, Refused> {
    Ok(shared.steward()?.open_turns(caller.member).await?)
}

pub async fn runs(shared: Arc<Shared>, caller: Caller) -> Result<Vec<RunView>, Refused> {
    Ok(shared.steward()?.runs(caller.member).await?)
}

pub async fn today(shared: Arc<Shared>, caller: Caller, query: String) -> Result<Today, Refused> {
    let period = (!query.is_empty()).then(|| period(&query)).transpose()?;
    Ok(shared.steward()?.today(caller.member, period).await?)
}

pub async fn recap(shared: Arc<Shared>, caller: Caller, query: String) -> Result<Recap, Refused> {
    let period = period(&query)?;
    Ok(shared.steward()?.recap(caller.member, period).await?)
}

fn period(query: &str) -> Result<Period, Refused> {
    let period: Period = parse(query, PERIOD)?;
    if period.until < period.since {
        return Err(Refused::malformed(format!("the period ends before it starts; write ?{PERIOD}")));
    }
    Ok(period)
}

pub async fn set_status(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
    body: Upload,
) -> Result<Session, Refused> {
    let StatusRequest { status: wanted } = body.json(r#"{"status": "PAUSED"}"#).await?;
    let mut link = send(&shared, caller, id, ClientEvent::SetStatus { status: wanted }).await?;
    let answer = async {
        loop {
            match link.from_core.recv().await?.event {
                ServerEvent::StatusChanged { status } if status == wanted => return Some(Ok(())),
                ServerEvent::Error(refusal) => return Some(Err(refusal)),
                _ => {}
            }
        }
    };
    timeout(SESSION_DEADLINE, answer).await.ok().flatten().ok_or_else(no_answer)??;
    Ok(shared.store.session(caller.member, id).await?)
}

pub async fn cancel(id: SessionId, shared: Arc<Shared>, caller: Caller) -> Result<StatusCode, Refused> {
    let Link { to_core, mut from_core } = send(&shared, caller, id, ClientEvent::Cancel).await?;
    // The Connection closes once it has passed everything on.
    drop(to_core);
    timeout(SESSION_DEADLINE, async { while from_core.recv().await.is_some() {} })
        .await
        .map_err(|_| no_answer())?;
    Ok(StatusCode::ACCEPTED)
}

/// Through a Connection of its own, which finds the Session's writer on whichever node.
async fn send(
    shared: &Shared,
    caller: Caller,
    session: SessionId,
    event: ClientEvent,
) -> Result<Link, Refused> {
    let hello = Hello {
        protocol: PROTOCOL_VERSION,
        connector_type: "api".into(),
        link_id: "api".into(),
        capabilities: vec![capability::BRIEF.into()],
        tools: Vec::new(),
        join: Join::Session(session),
        cursor: None,
    };
    let link = (shared.dialer_for)(caller.member)(hello).await?;
    link.to_core.send(event).await.map_err(|_| no_answer())?;
    Ok(link)
}

fn no_answer() -> Refused {
    Refused::new(ErrorCode::Unavailable, "the Session did not answer; try again")
}
