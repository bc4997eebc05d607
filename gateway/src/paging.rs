//! Queries, and lists that are given a page at a time.

use jarvis_protocol::ErrorCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::error::Refused;

const DEFAULT_PAGE: u64 = 50;
const LARGEST_PAGE: u64 = 200;

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Page<T, Cursor> {
    pub items: Vec<T>,
    /// What to ask from for the next page, if there is one.
    pub next: Option<Cursor>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PageQuery<Id> {
    before: Option<Id>,
    limit: Option<u64>,
}

pub fn parse<T: DeserializeOwned>(query: &str, usage: &str) -> Result<T, Refused> {
    serde_urlencoded::from_str(query).map_err(|error| {
        Refused::new(ErrorCode::Malformed, format!("the query is unreadable: {error}; write ?{usage}"))
    })
}

pub fn page_size(limit: Option<u64>) -> Result<u64, Refused> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        size @ 1..=LARGEST_PAGE => Ok(size),
        size => {
            Err(Refused::new(ErrorCode::Malformed, format!("`limit` is {size}; ask for 1 to {LARGEST_PAGE}")))
        }
    }
}

/// `items` was fetched with room for one more than `size`, which shows whether a page follows.
pub fn page<T, Cursor>(mut items: Vec<T>, size: u64, cursor: fn(&T) -> Cursor) -> Page<T, Cursor> {
    let more = items.len() > size as usize;
    items.truncate(size as usize);
    Page { next: items.last().filter(|_| more).map(cursor), items }
}

pub fn before_and_size<Id: DeserializeOwned>(query: &str) -> Result<(Option<Id>, u64), Refused> {
    let PageQuery { before, limit } = parse(query, "before=ID&limit=NUMBER")?;
    Ok((before, page_size(limit)?))
}

/// For a list that is short enough to be read whole. Ids begin with their time, so the newest come first.
pub fn page_of_all<T, Id: DeserializeOwned + Ord>(
    mut all: Vec<T>,
    query: &str,
    id: fn(&T) -> Id,
) -> Result<Page<T, Id>, Refused> {
    let (before, size) = before_and_size::<Id>(query)?;
    all.retain(|item| before.as_ref().is_none_or(|before| id(item) < *before));
    all.sort_by_key(|item| std::cmp::Reverse(id(item)));
    Ok(page(all, size, id))
}
