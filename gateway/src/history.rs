//! Reading a Member's own Sessions.

use std::sync::Arc;

use jarvis_protocol::*;
use jarvis_store::SessionFilter;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Shared,
    auth::Caller,
    error::Refused,
    paging::{Page, page, page_size, parse},
    upload::Upload,
};

const SEARCH_WORDS: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SessionsQuery {
    before: Option<SessionId>,
    limit: Option<u64>,
    #[serde(rename = "type")]
    kind: Option<SessionType>,
    status: Option<SessionStatus>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WindowQuery {
    after: Option<Seq>,
    before: Option<String>,
    limit: Option<u64>,
}

/// Which end of a Session a page is counted from.
#[derive(Clone, Copy)]
pub enum Window {
    After(Seq),
    Before(Seq),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WordSearch {
    text: String,
    session: Option<SessionId>,
    limit: Option<u64>,
}

pub async fn sessions(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<SessionView, SessionId>, Refused> {
    let usage = "before=SESSION_ID&limit=NUMBER&type=TYPE&status=STATUS";
    let SessionsQuery { before, limit, kind, status } = parse(&query, usage)?;
    let (store, size) = (&shared.store, page_size(limit)?);
    let found = store.sessions_where(caller.member, SessionFilter { kind, status, before }, size + 1).await?;
    let Page { items: sessions, next } = page(found, size, |session| session.id);
    let mut items = Vec::new();
    for session in sessions {
        items.push(store.titled(caller.member, session).await?);
    }
    Ok(Page { items, next })
}

pub async fn session(id: SessionId, shared: Arc<Shared>, caller: Caller) -> Result<SessionView, Refused> {
    Ok(shared.store.titled(caller.member, shared.store.session(caller.member, id).await?).await?)
}

pub async fn messages(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<Message, Seq>, Refused> {
    let (window, size) = window_and_size(&query)?;
    let found = match window {
        Window::After(seq) => shared.store.messages(caller.member, id, seq, size + 1).await?,
        Window::Before(seq) => shared.store.messages_before(caller.member, id, seq, size + 1).await?,
    };
    let mut page = page(found, size, |message| message.seq);
    page.items.sort_by_key(|message| message.seq);
    Ok(page)
}

pub async fn search(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Vec<Message>, Refused> {
    let WordSearch { text, session, limit } = body.json(r#"{"text": "…"}"#).await?;
    let words: Vec<&str> = text.split_whitespace().collect();
    if !(1..=SEARCH_WORDS).contains(&words.len()) || text.len() > limits::QUERY_BYTES {
        return Err(Refused::malformed(format!("search for 1 to {SEARCH_WORDS} words, of 4 KiB at most")));
    }
    Ok(shared.store.messages_with(caller.member, &words, session, page_size(limit)?).await?)
}

pub async fn connections(
    id: SessionId,
    shared: Arc<Shared>,
    caller: Caller,
) -> Result<Vec<Connection>, Refused> {
    Ok(shared.store.connections(caller.member, id).await?)
}

pub fn window_and_size(query: &str) -> Result<(Window, u64), Refused> {
    let usage = "after=SEQ&limit=NUMBER, or before=SEQ, or before=end";
    let WindowQuery { after, before, limit } = parse(query, usage)?;
    let window = match (after, before.as_deref()) {
        (after, None) => Some(Window::After(after.unwrap_or(0))),
        (None, Some("end")) => Some(Window::Before(Seq::MAX)),
        (None, Some(seq)) => seq.parse().ok().map(Window::Before),
        (Some(_), Some(_)) => None,
    };
    Ok((
        window.ok_or_else(|| Refused::malformed(format!("the query is unreadable; write ?{usage}")))?,
        page_size(limit)?,
    ))
}
