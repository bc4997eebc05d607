//! Reading an update. Only the few fields that Jarvis uses are read, so no other can make it fail.

use serde::Deserialize;
use serde_json::Value;

use crate::{
    Person, Place,
    incoming::{Incoming, What},
};

#[derive(Clone, Deserialize)]
pub(super) struct Me {
    pub id: i64,
    pub username: String,
}

pub(super) enum Update {
    Said(Incoming),
    Pressed {
        incoming: Incoming,
        query: String,
        message: Option<i32>,
    },
    /// A group has become a supergroup.
    Moved {
        from: Place,
        to: Place,
    },
    Removed(Place),
    Other,
}

const ATTACHMENTS: [&str; 8] =
    ["photo", "document", "voice", "audio", "video", "video_note", "animation", "sticker"];

pub(super) fn read(update: &Value, me: &Me) -> Update {
    let known = message(&update["message"], me)
        .or_else(|| edit(&update["edited_message"]))
        .or_else(|| press(&update["callback_query"]))
        .or_else(|| removal(&update["my_chat_member"]));
    known.unwrap_or(Update::Other)
}

/// The chat's id, and its topic's if it has topics.
pub(super) fn address(place: &Place) -> (String, Option<i32>) {
    let (chat, topic) = place.id.split_once('/').unwrap_or((&place.id, ""));
    (chat.into(), topic.parse().ok())
}

fn message(message: &Value, me: &Me) -> Option<Update> {
    let place = place_of(message)?;
    if let Some(to) = message["migrate_to_chat_id"].as_i64() {
        return Some(Update::Moved { to: Place { id: to.to_string(), ..place }, from: place });
    }
    let mut from = person(&message["from"])?;
    let what = match words(message) {
        // They are somebody else's, whoever passed them on.
        Some(text) if !message["forward_origin"].is_null() => {
            from = Person::new(&from.account, &format!("Forwarded by {}", from.name));
            What::Quote { text: text.into() }
        }
        Some(text) => {
            let (text, mentions) = without_mention(text, me);
            // In a topic, every message replies to the topic's first.
            let replied =
                Some(&message["reply_to_message"]).filter(|replied| replied["forum_topic_created"].is_null());
            What::typed(
                &text,
                mentions || replied.is_some_and(|replied| replied["from"]["id"] == me.id),
                &me.username,
            )
        }
        None => ATTACHMENTS.iter().any(|kind| !message[kind].is_null()).then_some(What::Attachment)?,
    };
    Some(Update::Said(Incoming { id: message["message_id"].as_i64()?.to_string(), place, from, what }))
}

fn edit(message: &Value) -> Option<Update> {
    Some(Update::Said(Incoming {
        id: format!("{}/{}", message["message_id"].as_i64()?, message["edit_date"]),
        place: place_of(message)?,
        from: person(&message["from"])?,
        what: What::Edit { text: words(message)?.into() },
    }))
}

fn press(query: &Value) -> Option<Update> {
    let (id, from) = (query["id"].as_str()?.to_owned(), person(&query["from"])?);
    // A private chat has its person's id.
    let place = place_of(&query["message"]).unwrap_or(Place { id: from.account.clone(), is_private: true });
    let what = What::Press { data: query["data"].as_str().unwrap_or_default().into() };
    let message = query["message"]["message_id"].as_i64().and_then(|id| id.try_into().ok());
    Some(Update::Pressed { incoming: Incoming { id: id.clone(), place, from, what }, query: id, message })
}

fn removal(change: &Value) -> Option<Update> {
    let is_out = matches!(change["new_chat_member"]["status"].as_str()?, "left" | "kicked");
    place_of(change).filter(|_| is_out).map(Update::Removed)
}

fn words(message: &Value) -> Option<&str> {
    message["text"].as_str().or(message["caption"].as_str())
}

fn place_of(message: &Value) -> Option<Place> {
    let (chat, is_private) = (message["chat"]["id"].as_i64()?, message["chat"]["type"] == "private");
    let topic = message["message_thread_id"].as_i64().filter(|_| message["is_topic_message"] == true);
    Some(Place { id: topic.map_or(chat.to_string(), |topic| format!("{chat}/{topic}")), is_private })
}

/// Telegram puts a bot in the place of an anonymous admin or a channel, so nobody may act as one.
fn person(user: &Value) -> Option<Person> {
    let names: Vec<&str> =
        ["first_name", "last_name"].iter().filter_map(|part| user[part].as_str()).collect();
    Some(Person::new(user["id"].as_i64()?, &names.join(" "))).filter(|_| user["is_bot"] != true)
}

fn without_mention(text: &str, me: &Me) -> (String, bool) {
    let is_mention = |word: &&str| {
        let name = word.trim_end_matches(|letter: char| !letter.is_alphanumeric()).strip_prefix('@');
        name.is_some_and(|name| name.eq_ignore_ascii_case(&me.username))
    };
    let (mentions, rest): (Vec<_>, Vec<_>) = text.split_inclusive(char::is_whitespace).partition(is_mention);
    (rest.concat(), !mentions.is_empty())
}
