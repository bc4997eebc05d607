//! Discord's messages, one at a time and in order, with those that came while the bot was away.

use std::sync::Arc;

use tokio::sync::mpsc;
use twilight_http::routing::Route;
use twilight_model::{
    channel::{Message, message::MessageType},
    id::{
        Id,
        marker::{ChannelMarker, UserMarker},
    },
};

use super::{Api, person};
use crate::{
    Fault, Hub, Place,
    incoming::{Incoming, Receipt, What},
    platform::persist,
};

/// The newest id that was dealt with in each place. Discord's ids begin with their time.
pub(super) const SEEN: &str = "seen";
const PAGE: u16 = 100;
const FETCH_TRIES: u32 = 5;

pub(super) enum Job {
    CatchUp { me: Id<UserMarker> },
    New(Box<Message>),
    Edited(Box<Message>),
    Gone(Id<ChannelMarker>),
}

pub(super) async fn work(api: Arc<Api>, hub: Arc<Hub>, mut jobs: mpsc::Receiver<Job>) {
    let mut me = None;
    while let Some(job) = jobs.recv().await {
        let place_of = |message: &Message| Place {
            id: message.channel_id.to_string(),
            is_private: message.guild_id.is_none(),
        };
        match job {
            Job::CatchUp { me: own } => {
                me = Some(own);
                for place in hub.places() {
                    if let Err(fault) = catch_up(&api, &hub, &place, me).await {
                        tracing::warn!(
                            "what was missed in Discord's channel {} cannot be read: {fault}",
                            place.id
                        );
                    }
                }
            }
            Job::New(message) => take(&hub, place_of(&message), &message, me).await,
            // A link's preview also comes as an edit, with no time.
            Job::Edited(message) => {
                let edit = message.edited_timestamp.and_then(|time| {
                    let id = format!("{}/{}", message.id, time.as_micros());
                    incoming(id, place_of(&message), &message, What::Edit { text: words(&message, me)? })
                });
                deliver(&hub, edit).await;
            }
            Job::Gone(channel) => drop(hub.leave(&channel.to_string()).await),
        }
    }
}

async fn catch_up(api: &Api, hub: &Hub, place: &Place, me: Option<Id<UserMarker>>) -> Result<(), Fault> {
    while let (Ok(channel_id), Some(after)) = (place.id.parse(), hub.kept().get(SEEN, &place.id)) {
        let route = || Route::GetMessages {
            channel_id,
            after: Some(after),
            around: None,
            before: None,
            limit: Some(PAGE),
        };
        let mut page: Vec<Message> = persist(FETCH_TRIES, || api.call(route(), None)).await?;
        page.sort_by_key(|message| message.id);
        for message in &page {
            take(hub, place.clone(), message, me).await;
        }
        if page.len() < PAGE.into() || hub.kept().get(SEEN, &place.id) == Some(after) {
            break;
        }
    }
    Ok(())
}

async fn take(hub: &Hub, place: Place, message: &Message, me: Option<Id<UserMarker>>) {
    if hub.kept().get(SEEN, &place.id).is_some_and(|seen: u64| message.id.get() <= seen) {
        return;
    }
    let replies = message.referenced_message.as_ref().is_some_and(|replied| Some(replied.author.id) == me);
    let mentions = message.mentions.iter().any(|mention| Some(mention.id) == me);
    let what = What::typed(&words(message, me).unwrap_or_default(), mentions || replies, "");
    deliver(hub, incoming(message.id.to_string(), place.clone(), message, what)).await;
    if hub.knows(&place) {
        // If this is lost, the message is fetched again and the Core knows it.
        let _ = hub.kept().set(SEEN, &place.id, message.id.get()).await;
    }
}

async fn deliver(hub: &Hub, incoming: Option<Incoming>) {
    let Some(incoming) = incoming else { return };
    if let Ok(Receipt::Note(note)) = persist(u32::MAX, || async { Ok(hub.receive(&incoming).await?) }).await {
        hub.note(&incoming.place, &note);
    }
}

fn incoming(id: String, place: Place, message: &Message, what: What) -> Option<Incoming> {
    let from = person(&message.author, message.member.as_ref().and_then(|member| member.nick.as_deref()))?;
    matches!(message.kind, MessageType::Regular | MessageType::Reply).then_some(Incoming {
        id,
        place,
        from,
        what,
    })
}

/// With names in place of mentions, and without the bot's own.
fn words(message: &Message, me: Option<Id<UserMarker>>) -> Option<String> {
    let text = message.mentions.iter().fold(message.content.clone(), |text, mention| {
        let name = if Some(mention.id) == me { "" } else { &mention.name };
        text.replace(&format!("<@{}>", mention.id), name).replace(&format!("<@!{}>", mention.id), name)
    });
    Some(text).filter(|text| !text.trim().is_empty())
}
