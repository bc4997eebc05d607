//! The commands that every bot takes.

use jarvis_client::RestClient;
use jarvis_protocol::*;
use serde::Deserialize;
use serde_json::json;

use super::{HOW_TO_LINK, Hub, OPTED_OUT};
use crate::{
    Place,
    incoming::{Incoming, Receipt},
};

/// The name, what its argument is if it takes one, and what it does.
pub(crate) const COMMANDS: [(&str, &str, &str); 13] = [
    ("link", "code", "Link this account to your Jarvis User"),
    ("unlink", "", "Unlink this account"),
    ("status", "", "Show this Session, and what I am doing for you"),
    ("sessions", "", "List Sessions that can go on here"),
    ("session", "id", "Go on here with another Session"),
    ("new", "", "Start a new Session here"),
    ("stop", "", "Stop what I am doing for you"),
    ("pause", "", "Pause this Session"),
    ("resume", "", "Resume this Session"),
    ("end", "", "End this Session"),
    ("optout", "", "Leave out what you say, unless you write to me"),
    ("optin", "", "Undo /optout"),
    ("help", "", "List these commands"),
];
const LISTED: usize = 8;
/// An id starts with the time, so it is its end that tells it apart.
const SHORT_ID: usize = 6;

pub(super) fn is_known(name: &str) -> bool {
    COMMANDS.iter().any(|(known, ..)| *known == name)
}

#[derive(Deserialize)]
struct Page {
    items: Vec<SessionView>,
}

impl Hub {
    pub(super) async fn obey(
        &self,
        incoming: &Incoming,
        name: &str,
        argument: &str,
    ) -> Result<Receipt, Refusal> {
        let (Incoming { place, from, .. }, registry) = (incoming, &self.parts.registry);
        let note = match name {
            // Telegram's own link to a bot sends its code with `/start`.
            "link" | "start" if !argument.is_empty() => {
                let username = registry.link(argument, &from.account, &from.name).await?;
                // From now on, Notices can reach them here.
                if place.is_private
                    && let Some(member) = registry.identify(&from.account).await?
                {
                    self.start_session(place, from, member).await?;
                }
                format!("This account now acts as `{username}`. /help lists my commands.")
            }
            "optout" => {
                self.kept().set(OPTED_OUT, &from.account, true).await?;
                "I no longer transcribe you, and keep only what you write to me. /optin undoes that.".into()
            }
            "optin" => {
                self.kept().remove(OPTED_OUT, &from.account).await?;
                "I transcribe and keep what you say again.".into()
            }
            _ => match self.member_in(place, from).await? {
                Some(member) => return self.obey_member(incoming, member, name, argument).await,
                None => return Ok(self.rebuff(from, HOW_TO_LINK)),
            },
        };
        Ok(Receipt::Note(note))
    }

    async fn obey_member(
        &self,
        incoming: &Incoming,
        member: Member,
        name: &str,
        argument: &str,
    ) -> Result<Receipt, Refusal> {
        let (Incoming { id, place, from, .. }, api) = (incoming, self.parts.registry.api(member).await?);
        let set_status = async |status: SessionStatus| {
            let route = format!("sessions/{}/status", self.session_here(incoming, member).await?);
            let _: Session = api.post(&route, &json!({ "status": status })).await?;
            Ok::<_, Refusal>(format!("This Session is {}.", status.as_str().to_lowercase()))
        };
        Ok(Receipt::Note(match name {
            "unlink" => {
                self.parts.registry.unlink(&from.account).await?;
                if place.is_private {
                    self.leave(&place.id).await?;
                }
                "This account is unlinked.".into()
            }
            "new" => {
                self.start_session(place, from, member).await?;
                "A new Session has started here.".into()
            }
            "session" if !argument.is_empty() => {
                let session = find(&api, argument).await?;
                self.move_to(place, from, member, Join::Session(session)).await?;
                let seen = if place.is_private { "" } else { " Everyone here sees it from now on." };
                format!("Session `{}` goes on here.{seen}", short(session))
            }
            "session" | "sessions" => list(&api, place).await?,
            "status" => status(&api, self.session_here(incoming, member).await?).await?,
            "stop" => {
                let stop = Input { id: self.input_id(place, id), ..Input::typed("Stop.") };
                self.enter(place, from, member).await?.send(stop).await?;
                "Stopping.".into()
            }
            "pause" => set_status(SessionStatus::Paused).await?,
            "resume" => set_status(SessionStatus::Active).await?,
            "end" => set_status(SessionStatus::Ended).await?,
            _ => help(),
        }))
    }

    async fn session_here(
        &self,
        Incoming { place, from, .. }: &Incoming,
        member: Member,
    ) -> Result<SessionId, Refusal> {
        let none = || {
            Refusal::new(ErrorCode::NotFound, "there is no Session here yet; ask me something to start one")
        };
        self.room(place).await?.ok_or_else(none)?;
        self.enter(place, from, member).await?;
        Ok(self.room(place).await?.ok_or_else(none)?.binding.session)
    }
}

fn help() -> String {
    let line = |(name, argument, effect): &(&str, &str, &str)| {
        format!("{}: {effect}", format!("/{name} {}", argument.to_uppercase()).trim_end())
    };
    format!(
        "Write to me as you would speak to me, or send a command.\n\n{}",
        COMMANDS.each_ref().map(line).join("\n")
    )
}

fn short(session: SessionId) -> String {
    let id = session.to_string();
    id[id.len() - SHORT_ID..].into()
}

async fn recent(api: &RestClient) -> Result<Vec<SessionView>, Refusal> {
    let mut all = api.get::<Page>("sessions?limit=100").await?.items;
    all.retain(|view| view.session.status != SessionStatus::Ended);
    all.sort_by_key(|view| std::cmp::Reverse(view.session.updated_at));
    Ok(all)
}

async fn find(api: &RestClient, wanted: &str) -> Result<SessionId, Refusal> {
    let wanted = wanted.trim_matches('`').to_lowercase();
    if let Ok(whole) = wanted.parse() {
        return Ok(whole);
    }
    let found = recent(api).await?.into_iter().map(|view| view.session.id).find(|id| short(*id) == wanted);
    found.ok_or_else(|| Refusal::new(ErrorCode::NotFound, "you have no such Session; /sessions lists yours"))
}

/// A title is the Member's own words, so others see none.
async fn list(api: &RestClient, place: &Place) -> Result<String, Refusal> {
    let line = |SessionView { session, title }: SessionView| {
        let title = title.filter(|_| place.is_private).unwrap_or_default().replace('\n', " ");
        let shared = if session.shared_after.is_some() { ", shared" } else { "" };
        format!("`{}` ({}{shared}) {title}", short(session.id), session.kind)
    };
    let fits = |view: &SessionView| place.is_private || view.session.kind != SessionType::Background;
    let lines: Vec<String> = recent(api).await?.into_iter().filter(fits).take(LISTED).map(line).collect();
    Ok(match lines.is_empty() {
        true => "You have no Session yet.".into(),
        false => format!("The last used comes first. Go on with one by /session ID.\n\n{}", lines.join("\n")),
    })
}

async fn status(api: &RestClient, id: SessionId) -> Result<String, Refusal> {
    let session = api.get::<SessionView>(&format!("sessions/{id}")).await?.session;
    let people: Vec<UserId> = api.get(&format!("sessions/{id}/participants")).await?;
    let turns: Vec<OpenTurn> = api.get("turns").await?;
    let sharing = match (session.shared_after, people.len()) {
        (None, _) => "private".into(),
        (Some(_), 1) => "shared, with one Member in it".into(),
        (Some(_), count) => format!("shared, with {count} Members in it"),
    };
    let work = match turns.iter().rfind(|turn| turn.session == id) {
        Some(OpenTurn { question: Some(_), .. }) => "I am waiting for your answer",
        Some(_) => "I am working on your request",
        None => "I am doing nothing for you in it",
    };
    Ok(format!(
        "Session `{}` is {} and {sharing}. {work}.",
        short(id),
        session.status.as_str().to_lowercase()
    ))
}
