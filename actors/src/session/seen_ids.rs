//! Tells that an input is new without asking the database. Clients mostly choose ids that rise with time.

use jarvis_protocol::MessageId;
use uuid::{Uuid, Version};

/// Above every time-ordered id until the year 2109, and below nearly all random ones.
pub(super) const CEILING: MessageId = MessageId(Uuid::from_u128(0x04 << 120));

/// The greatest id, up to the ceiling, of any input that the Session may hold.
pub(super) struct SeenIds(pub Option<MessageId>);

impl SeenIds {
    /// Notes the id. False means only that the database must be asked.
    pub fn is_surely_new(&mut self, id: MessageId) -> bool {
        let is_greatest = id <= CEILING && Some(id) > self.0;
        if is_greatest {
            self.0 = Some(id);
        }
        // The Core's own Messages are not noted, and their ids are of another version.
        is_greatest && id.0.get_version() == Some(Version::SortRand)
    }
}
