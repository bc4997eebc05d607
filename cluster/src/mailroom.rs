//! A node's one remotable actor. It gives each letter to the link that the filter stamped on it.

use std::{collections::HashMap, sync::Arc};

use jarvis_protocol::PROTOCOL_VERSION;
use parking_lot::Mutex;
use ractor::{
    Actor, ActorProcessingErr, ActorRef,
    message::{BoxedDowncastErr, SerializedMessage},
};

use crate::peer::Ends;

/// The one group that crosses a link. Each node's Mailroom is in it.
pub(crate) const GROUP: &str = "jarvis";

pub(crate) type Links = Arc<Mutex<HashMap<u64, Arc<Ends>>>>;

/// On the wire, a cast whose variant is `PROTOCOL/KIND/NUMBER` and whose content is JSON.
pub(crate) struct Letter {
    pub heading: String,
    pub json: Vec<u8>,
    /// The link that it came by, and so who sent it.
    stamp: Option<u64>,
}

impl Letter {
    pub fn new(kind: &str, number: u64, json: Vec<u8>) -> Self {
        Self { heading: format!("{PROTOCOL_VERSION}/{kind}/{number}"), json, stamp: None }
    }

    pub fn read_heading(&self) -> Option<(u32, &str, u64)> {
        let (protocol, rest) = self.heading.split_once('/')?;
        let (kind, number) = rest.split_once('/')?;
        Some((protocol.parse().ok()?, kind, number.parse().ok()?))
    }
}

impl ractor::Message for Letter {
    fn serializable() -> bool {
        true
    }

    fn serialize(self) -> Result<SerializedMessage, BoxedDowncastErr> {
        Ok(SerializedMessage::Cast { variant: self.heading, args: self.json, metadata: None })
    }

    /// No cast is an error here, where it would fail the actor that every link shares.
    fn deserialize(message: SerializedMessage) -> Result<Self, BoxedDowncastErr> {
        let SerializedMessage::Cast { variant, args, metadata } = message else {
            return Err(BoxedDowncastErr);
        };
        let stamp = metadata.and_then(|stamp| stamp.try_into().ok()).map(u64::from_be_bytes);
        Ok(Self { heading: variant, json: args, stamp })
    }
}

pub(crate) struct Mailroom;

impl Actor for Mailroom {
    type Msg = Letter;
    type State = Links;
    type Arguments = Links;

    async fn pre_start(&self, myself: ActorRef<Letter>, links: Links) -> Result<Links, ActorProcessingErr> {
        ractor::pg::join(GROUP.to_owned(), vec![myself.get_cell()]);
        Ok(links)
    }

    async fn handle(
        &self,
        _: ActorRef<Letter>,
        letter: Letter,
        links: &mut Links,
    ) -> Result<(), ActorProcessingErr> {
        let link = letter.stamp.and_then(|stamp| links.lock().get(&stamp).cloned());
        if let Some(link) = link
            && let Err(refusal) = link.receive(letter)
        {
            link.close(refusal);
        }
        Ok(())
    }
}
