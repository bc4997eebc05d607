//! Reading an interaction event.

use serde_json::Value;

use crate::{
    Person, Place,
    incoming::{Incoming, What},
};

pub(super) enum Event {
    Said(Incoming),
    Added,
    Removed { space: String },
    Other,
}

pub(super) fn read(event: &Value) -> Event {
    let message = &event["message"];
    let said = |what| incoming(event, what).map(Event::Said);
    let known = match event["type"].as_str().unwrap_or_default() {
        "ADDED_TO_SPACE" if message.is_null() => Some(Event::Added),
        // In a space, an app is sent only what mentions it.
        "MESSAGE" | "ADDED_TO_SPACE" => {
            // `argumentText` lacks the mention, and also a slash command's name.
            let field = if message["slashCommand"].is_null() { "argumentText" } else { "text" };
            said(What::typed(
                message[field].as_str().or(message["text"].as_str()).unwrap_or_default(),
                true,
                "",
            ))
        }
        "CARD_CLICKED" => {
            let data =
                event["common"]["invokedFunction"].as_str().or(event["action"]["actionMethodName"].as_str());
            said(What::Press { data: data.unwrap_or_default().into() })
        }
        "REMOVED_FROM_SPACE" => name_of(&event["space"]).map(|space| Event::Removed { space }),
        _ => None,
    };
    known.unwrap_or(Event::Other)
}

fn incoming(event: &Value, what: What) -> Option<Incoming> {
    let (space, message, user) = (&event["space"], &event["message"], &event["user"]);
    let is_private = space["singleUserBotDm"] == true;
    let has_threads = !is_private && space["spaceThreadingState"] != "UNTHREADED_MESSAGES";
    let id = name_of(&message["thread"]).filter(|_| has_threads).or_else(|| name_of(space))?;
    let from = Person::new(name_of(user)?, user["displayName"].as_str().unwrap_or_default());
    Some(Incoming { id: name_of(message)?, place: Place { id, is_private }, from, what })
        .filter(|_| user["type"] != "BOT")
}

fn name_of(resource: &Value) -> Option<String> {
    resource["name"].as_str().map(String::from)
}
