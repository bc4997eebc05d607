//! Memory's rows. Each points at the Message that holds its text.

mod archive;
mod blanks;
mod choosing;
mod departing;
mod erasing;
mod facts;
mod import;
mod intake;
mod lapsing;
mod log;
mod reading;
mod record;
mod relevance;
mod wiping;

pub use intake::Sift;
use jarvis_protocol::*;
pub use log::MemoryLog;
pub(crate) use log::start_log;
use uuid::Uuid;

use crate::{
    columns::{nanos, signed},
    entities::memory,
};

/// A row's standing: in the index, only in lists, or a mark that tells each index to erase it.
const SEARCHABLE: &str = "searchable";
const LISTED: &str = "listed";
const FORGOTTEN: &str = "forgotten";
/// Keeps a list of values well under either database's limit on bound parameters.
const VALUES_PER_QUERY: usize = 1000;

/// A line that is only listed, until the caller says more.
fn new_row(session: &Session, message: &Message, revision: i64) -> memory::Model {
    memory::Model {
        id: MemoryId::from(message.entry()).0,
        workspace_id: session.workspace.0,
        session_id: session.id.0,
        seq: signed(message.seq),
        user_id: session.user.0,
        kind: MemoryKind::Message.to_string(),
        standing: LISTED.into(),
        revision,
        place: None,
        time: nanos(message.time),
        imported_id: None,
        import_key: None,
        digest: None,
        shared: false,
        relevance: relevance::AT_FIRST,
        used_at: nanos(Timestamp::now()),
        expires_at: None,
        superseded_by: None,
        distilled: true,
    }
}

fn is_own(row: &memory::Model, member: Member) -> bool {
    row.workspace_id == member.workspace.0 && row.user_id == member.user.0
}

fn hash(namespace: Uuid, parts: &impl serde::Serialize) -> Uuid {
    Uuid::new_v5(&namespace, crate::columns::json(parts).as_bytes())
}
