//! One place joined to one Session. Each linked person there has a `Seat`, a Connection as their own Member.

mod merge;
mod printer;
mod seat;

use std::sync::Arc;

use jarvis_client::Registry;
use jarvis_protocol::*;
use merge::Merge;
pub(crate) use merge::Shown;
use parking_lot::Mutex;
use printer::Printer;
pub(crate) use seat::Seat;
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, mpsc};
use tokio_util::task::AbortOnDropHandle;

use crate::{Kind, Place, Platform, kept::Kept};

const CURSORS: &str = "cursor";
/// What may wait for a platform that is slow or away. Past it the Core keeps the rest.
const BACKLOG: usize = 1024;

/// What all the Rooms of one bot use.
pub(crate) struct Parts {
    pub kind: Kind,
    pub platform: Arc<dyn Platform>,
    pub registry: Arc<dyn Registry>,
    pub kept: Kept,
    /// All that is shown, with its place's id, for whatever speaks there.
    pub shown: broadcast::Sender<(String, Shown)>,
}

impl Parts {
    pub fn hello(&self, place: &Place, join: Join) -> Hello {
        Hello {
            protocol: PROTOCOL_VERSION,
            connector_type: self.kind.connector_type().into(),
            link_id: place.id.clone(),
            capabilities: vec![capability::TEXT.into(), capability::BUTTONS.into()],
            tools: Vec::new(),
            join,
            cursor: None,
        }
    }
}

/// As it is kept.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub place: Place,
    pub session: SessionId,
    pub workspace: WorkspaceId,
    /// The Session's last entry when the place joined it.
    pub joined_after: Seq,
    pub accounts: Vec<String>,
}

type Seats = Arc<Mutex<Vec<Arc<Seat>>>>;

pub(crate) struct Room {
    pub binding: Binding,
    parts: Arc<Parts>,
    merge: Arc<Merge>,
    seats: Seats,
    printer: AbortOnDropHandle<()>,
}

impl Room {
    pub fn open(parts: Arc<Parts>, binding: Binding) -> Self {
        let (to_printer, shown) = mpsc::channel(BACKLOG);
        let merge = Merge::new(
            binding.place.clone(),
            Self::posted(&parts.kept, &binding),
            to_printer,
            parts.shown.clone(),
        );
        let seats = Seats::default();
        let printer = Printer::new(parts.clone(), binding.place.clone(), seats.clone());
        let printer = AbortOnDropHandle::new(tokio::spawn(printer.run(shown)));
        Self { binding, parts, merge: Arc::new(merge), seats, printer }
    }

    /// The last entry that needs no posting.
    pub fn posted(kept: &Kept, binding: &Binding) -> Seq {
        let last =
            kept.get::<EntryRef>(CURSORS, &binding.place.id).filter(|entry| entry.session == binding.session);
        last.map_or(0, |entry| entry.seq).max(binding.joined_after)
    }

    pub fn is_running(&self) -> bool {
        !self.printer.is_finished()
    }

    /// In the order that they came.
    pub fn seats(&self) -> Vec<Arc<Seat>> {
        let mut seats = self.seats.lock();
        seats.retain(|seat| seat.is_open());
        seats.clone()
    }

    pub fn seat(&self, account: &str, member: Member) -> Arc<Seat> {
        let hello = self.parts.hello(&self.binding.place, Join::Session(self.binding.session));
        let seat =
            Arc::new(Seat::take(self.parts.registry.clone(), account, member, hello, self.merge.clone()));
        let mut seats = self.seats.lock();
        seats.retain(|earlier| earlier.account != account);
        seats.push(seat.clone());
        seat
    }
}

/// Whether the Message is a question that waits for this Member's yes or no.
pub(crate) async fn awaits_answer(
    registry: &dyn Registry,
    member: Member,
    message: MessageId,
) -> Result<bool, Refusal> {
    let turns: Vec<OpenTurn> = registry.api(member).await?.get("turns").await?;
    Ok(turns.iter().filter_map(|turn| turn.question.as_ref()).any(|question| {
        question.message.id == message
            && matches!(question.expects, Expects::Approval | Expects::ApprovalOrChange | Expects::Offer)
    }))
}
