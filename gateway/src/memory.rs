//! Memory's routes. Each acts as the caller, and what is searched for travels in a body.

use std::{sync::Arc, time::Duration};

use jarvis_memory::{Memories, MemoryError};
use jarvis_protocol::{
    limits::{HITS, MEMORIES_AT_ONCE, NEIGHBOURS},
    *,
};
use jiff::{ZonedDateTime, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use warp::http::StatusCode;

use crate::{
    Shared,
    auth::Caller,
    error::Refused,
    paging::{Page, page, page_size, parse},
    upload::Upload,
};

const DEFAULT_HITS: usize = 10;
const LONGEST_WAIT_SECONDS: u64 = 30;
/// The ends of a period that is open on one side: the years 1900 and 2200.
const ALWAYS: [i64; 2] = [-2_208_988_800, 7_258_118_400];

/// What the gateway needs to serve Memory.
#[derive(Clone)]
pub struct MemoryAccess {
    pub memories: Memories,
    /// In which "yesterday" is read, for a User whose Preferences name none.
    pub time_zone: TimeZone,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchRequest {
    text: String,
    limit: Option<usize>,
    depth: Option<Depth>,
    #[serde(default)]
    filter: MemoryFilter,
    #[serde(default)]
    neighbours: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListQuery {
    before: Option<MemoryId>,
    limit: Option<u64>,
    /// Divided by commas.
    kinds: Option<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    speaker: Option<String>,
    session: Option<SessionId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LookupRequest {
    ids: Vec<MemoryId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoteRequest {
    text: String,
    #[schemars(with = "Option<String>")]
    expires_at: Option<Timestamp>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShareRequest {
    ids: Vec<String>,
    shared: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Sharing {
    changed: u64,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    off_the_record: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StatusQuery {
    #[serde(default)]
    wait: u64,
}

impl From<MemoryError> for Refused {
    fn from(error: MemoryError) -> Self {
        Into::<Refusal>::into(error).into()
    }
}

fn access(shared: &Shared) -> Result<&MemoryAccess, Refused> {
    let absent = || Refused::new(ErrorCode::Unavailable, "this Core runs without Memory; use another");
    shared.memory.as_ref().ok_or_else(absent)
}

fn memories(shared: &Shared) -> Result<&Memories, Refused> {
    Ok(&access(shared)?.memories)
}

fn at_most(what: &str, found: u64, limit: u64) -> Result<(), Refused> {
    let message = || format!("{what} is {found}, and the limit is {limit}; ask for less");
    if found > limit { Err(Refused::new(ErrorCode::TooLarge, message())) } else { Ok(()) }
}

pub async fn search(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Recollection, Refused> {
    let SearchRequest { text, limit, depth, filter, neighbours } = body.json(r#"{"text": "…"}"#).await?;
    let (limit, depth) = (limit.unwrap_or(DEFAULT_HITS), depth.unwrap_or(Depth::Deep));
    at_most("`limit`", limit as u64, HITS as u64)?;
    at_most("`neighbours`", neighbours, NEIGHBOURS)?;
    let MemoryAccess { memories, time_zone } = access(&shared)?;
    let preferred = shared.store.user(caller.member.user).await?.preferences.time_zone;
    let zone = preferred.and_then(|name| TimeZone::get(&name).ok()).unwrap_or_else(|| time_zone.clone());
    let query = MemoryQuery { text, limit, depth, filter, neighbours };
    Ok(memories.search(caller.member, &query, &ZonedDateTime::new(Timestamp::now(), zone)).await?)
}

pub async fn list(
    shared: Arc<Shared>,
    caller: Caller,
    query: String,
) -> Result<Page<Memory, MemoryId>, Refused> {
    let usage = "before=MEMORY_ID&limit=NUMBER&kinds=KIND,KIND&since=TIME&until=TIME&speaker=NAME&session=ID";
    let ListQuery { before, limit, kinds, since, until, speaker, session } = parse(&query, usage)?;
    let kinds = kinds.iter().flat_map(|kinds| kinds.split_terminator(',')).map(str::parse);
    let unknown = |error| Refused::new(ErrorCode::Malformed, format!("in `kinds`, {error}"));
    let kinds = kinds.collect::<Result<_, UnknownWord>>().map_err(unknown)?;
    let [first, last] = ALWAYS.map(|second| Timestamp::from_second(second).unwrap_or_default());
    let period =
        since.or(until).map(|_| Period { since: since.unwrap_or(first), until: until.unwrap_or(last) });
    let (filter, size) = (MemoryFilter { kinds, period, speaker, session }, page_size(limit)?);
    let found = memories(&shared)?.list(caller.member, &filter, before, size as usize + 1).await?;
    Ok(page(found, size, |memory| memory.id))
}

pub async fn get(id: MemoryId, shared: Arc<Shared>, caller: Caller) -> Result<Memory, Refused> {
    let absent =
        || Refused::new(ErrorCode::NotFound, "you have no such Memory; GET /api/memories lists yours");
    memories(&shared)?.get(caller.member, &[id]).await?.pop().ok_or_else(absent)
}

pub async fn lookup(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Vec<Memory>, Refused> {
    let LookupRequest { ids } = body.json(r#"{"ids": ["…"]}"#).await?;
    at_most("the number of `ids`", ids.len() as u64, MEMORIES_AT_ONCE as u64)?;
    Ok(memories(&shared)?.get(caller.member, &ids).await?)
}

pub async fn import(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Imported, Refused> {
    let import = body.json(r#"{"started": "2026-03-09T10:00:00Z", "lines": [{"text": "…"}]}"#).await?;
    Ok(memories(&shared)?.import(caller.member, import).await?)
}

pub async fn remember(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Memory, Refused> {
    let NoteRequest { text, expires_at } = body.json(r#"{"text": "…"}"#).await?;
    let (kind, time, sources, supersedes) = (MemoryKind::Note, Timestamp::now(), Vec::new(), Vec::new());
    let note = NewFact { kind, text, speaker: None, time, sources, supersedes, expires_at };
    Ok(memories(&shared)?.remember(caller.member, note).await?)
}

pub async fn correct(
    id: MemoryId,
    shared: Arc<Shared>,
    caller: Caller,
    body: Upload,
) -> Result<Memory, Refused> {
    let Correction { text } = body.json(r#"{"text": "…"}"#).await?;
    Ok(memories(&shared)?.correct(caller.member, id, text).await?)
}

pub async fn forget(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Forgotten, Refused> {
    let forgetting = body.json(r#"{"ids": ["…"]} or {"period": {"since": "…", "until": "…"}}"#).await?;
    Ok(memories(&shared)?.forget(caller.member, forgetting).await?)
}

pub async fn share(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Sharing, Refused> {
    let request: ShareRequest = body.json(r#"{"ids": ["…"], "shared": true}"#).await?;
    Ok(Sharing { changed: memories(&shared)?.share(caller.member, request.ids, request.shared).await? })
}

pub async fn record(shared: Arc<Shared>, caller: Caller) -> Result<Record, Refused> {
    Ok(Record { off_the_record: memories(&shared)?.is_off_the_record(caller.member).await? })
}

pub async fn set_record(shared: Arc<Shared>, caller: Caller, body: Upload) -> Result<Record, Refused> {
    let record: Record = body.json(r#"{"off_the_record": true}"#).await?;
    memories(&shared)?.set_off_the_record(caller.member, record.off_the_record).await?;
    Ok(record)
}

pub async fn reindex(shared: Arc<Shared>, caller: Caller) -> Result<StatusCode, Refused> {
    memories(&shared)?.reindex().await?;
    tracing::info!(user = %caller.member.user, "an admin started to rebuild the index");
    Ok(StatusCode::ACCEPTED)
}

pub async fn status(shared: Arc<Shared>, _: Caller, query: String) -> Result<MemoryStatus, Refused> {
    let StatusQuery { wait } = parse(&query, "wait=SECONDS")?;
    at_most("`wait`", wait, LONGEST_WAIT_SECONDS)?;
    Ok(memories(&shared)?.status(Duration::from_secs(wait)).await?)
}
