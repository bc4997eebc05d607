//! What every bot does alike with what arrives: who may say what, at which level, and how fast.

mod commands;
mod rooms;

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{Arc, atomic::AtomicBool},
};

pub(crate) use commands::COMMANDS;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use jarvis_client::Registry;
use jarvis_protocol::*;
use parking_lot::Mutex;
use tokio::sync::broadcast;
use uuid::Uuid;

use crate::{
    Kind, Person, Place, Platform, Post,
    incoming::{Incoming, Receipt, What, pressed},
    kept::Kept,
    markup::{spans, split},
    platform::persist,
    room::{Parts, Room, Shown, awaits_answer},
};

const HOW_TO_LINK: &str = "I answer only people who have linked their account. Get a code from the dashboard's \
    Team page, or from `jarvis channel link`, and send me `/link CODE` in a private chat.";
const OPTED_OUT: &str = "opted_out";
/// For each account, in a minute.
const REQUESTS: u32 = 30;
const OVERHEARD_LINES: u32 = 600;
const REBUFFS: u32 = 3;
const ACCOUNTS_COUNTED: usize = 10_000;
const NOTE_TRIES: u32 = 4;
const UNSPOKEN: usize = 4096;

pub struct Hub {
    parts: Arc<Parts>,
    wake_word: String,
    rooms: Mutex<HashMap<String, Arc<Room>>>,
    /// Held while a place's Session or its people change.
    changing: tokio::sync::Mutex<()>,
    is_closed: AtomicBool,
    requests: Pace,
    overheard: Pace,
    rebuffs: Pace,
}

struct Pace(DefaultKeyedRateLimiter<String>);

impl Pace {
    fn per_minute(most: u32) -> Self {
        Self(RateLimiter::keyed(Quota::per_minute(NonZeroU32::new(most).unwrap_or(NonZeroU32::MIN))))
    }

    fn admits(&self, person: &Person) -> bool {
        if self.0.len() > ACCOUNTS_COUNTED {
            self.0.retain_recent();
        }
        self.0.check_key(&person.account).is_ok()
    }
}

impl Hub {
    /// Every place takes up its Session where the last run left it.
    pub async fn open(
        kind: Kind,
        platform: Arc<dyn Platform>,
        registry: Arc<dyn Registry>,
        wake_word: &str,
    ) -> Result<Arc<Self>, Refusal> {
        let kept = Kept::load(registry.clone()).await?;
        let hub = Self {
            parts: Arc::new(Parts {
                kind,
                platform,
                registry,
                kept,
                shown: broadcast::Sender::new(UNSPOKEN),
            }),
            wake_word: wake_word.to_lowercase(),
            rooms: Mutex::default(),
            changing: tokio::sync::Mutex::default(),
            is_closed: AtomicBool::new(false),
            requests: Pace::per_minute(REQUESTS),
            overheard: Pace::per_minute(OVERHEARD_LINES),
            rebuffs: Pace::per_minute(REBUFFS),
        };
        for place in hub.places() {
            hub.room(&place).await?;
        }
        Ok(Arc::new(hub))
    }

    pub(crate) fn kept(&self) -> &Kept {
        &self.parts.kept
    }

    pub(crate) fn shown(&self) -> broadcast::Receiver<(String, Shown)> {
        self.parts.shown.subscribe()
    }

    pub(crate) fn has_opted_out(&self, person: &Person) -> bool {
        self.kept().get(OPTED_OUT, &person.account).unwrap_or(false)
    }

    /// An error means that the Core is unavailable, and that the same should be given again.
    pub(crate) async fn receive(&self, incoming: &Incoming) -> Result<Receipt, Refusal> {
        let Incoming { place, from, what, .. } = incoming;
        let is_request = match what {
            What::Text { text, is_addressed } => {
                *is_addressed || place.is_private || self.calls_by_name(text)
            }
            What::Command { name, is_addressed, .. } => {
                *is_addressed || place.is_private || commands::is_known(name)
            }
            What::Speech { level, .. } => *level != Level::Background,
            What::Edit { .. } | What::Quote { .. } | What::Attachment => place.is_private,
            What::Press { .. } => true,
        };
        if is_request && !self.requests.admits(from) {
            return Ok(self.rebuff(
                from,
                &format!("That is more than {REQUESTS} requests a minute. Slow down, and send it again."),
            ));
        }
        match self.act(incoming, is_request).await {
            Err(refusal) if refusal.code == ErrorCode::Unavailable => Err(refusal),
            Err(refusal) if is_request => Ok(Receipt::Note(explained(&refusal))),
            outcome => Ok(outcome.unwrap_or(Receipt::Nothing)),
        }
    }

    /// Says something of the bot's own, which is no part of a Session.
    pub(crate) fn note(&self, place: &Place, text: &str) {
        let (platform, place) = (self.parts.platform.clone(), place.clone());
        let pieces = split(&spans(text), platform.dialect());
        tokio::spawn(async move {
            for spans in &pieces {
                let post = Post { place: &place, spans, question: None, key: Uuid::new_v4() };
                if let Err(fault) = persist(NOTE_TRIES, || platform.post(post)).await {
                    tracing::warn!("a note for {} was not posted: {fault}", place.id);
                }
            }
        });
    }

    async fn act(&self, incoming: &Incoming, is_request: bool) -> Result<Receipt, Refusal> {
        let Incoming { id, place, from, what } = incoming;
        let line = |text: &str, level| Input {
            id: self.input_id(place, id),
            level,
            speaker: Some(from.name.clone()),
            ..Input::typed(text)
        };
        let input = match what {
            What::Command { name, argument, .. } if is_request => {
                return self.obey(incoming, name, argument).await;
            }
            What::Press { data } => return self.press(incoming, data).await,
            What::Command { .. } | What::Attachment if !is_request => return Ok(Receipt::Nothing),
            What::Command { .. } | What::Attachment => {
                let is_linked = self.member_in(place, from).await?.is_some();
                return Ok(
                    self.rebuff(from, if is_linked { "I can read only text here." } else { HOW_TO_LINK })
                );
            }
            What::Text { text, .. } => {
                line(text, if is_request { Level::Instruction } else { Level::Background })
            }
            // Acting on it could do a second time what the first wording did.
            What::Edit { text } => line(&format!("(edited) {text}"), Level::Background),
            What::Quote { text } => line(text, Level::Background),
            What::Speech { text, level, capture } => {
                Input { link_type: LinkType::Voice, capture: Some(capture.clone()), ..line(text, *level) }
            }
        };
        match self.member_in(place, from).await? {
            Some(member) if is_request => {
                self.instruct(place, from, member, input).await?;
                Ok(match what {
                    What::Edit { .. } => self.rebuff(
                        from,
                        "I kept the edit, and won't act on it. Send it as a new message if I should.",
                    ),
                    What::Quote { .. } => self.rebuff(from, "I kept that. Tell me what to do with it."),
                    _ => Receipt::Taken,
                })
            }
            member => {
                if !place.is_private && !self.has_opted_out(from) && self.overheard.admits(from) {
                    self.overhear(place, from, member, input).await?;
                }
                let expects_answer = is_request && !matches!(what, What::Speech { .. });
                Ok(if expects_answer { self.rebuff(from, HOW_TO_LINK) } else { Receipt::Nothing })
            }
        }
    }

    async fn instruct(
        &self,
        place: &Place,
        from: &Person,
        member: Member,
        input: Input,
    ) -> Result<(), Refusal> {
        let seat = self.enter(place, from, member).await?;
        match seat.send(input.clone()).await {
            Err(refusal) if refusal.code == ErrorCode::SessionEnded => {
                self.start_session(place, from, member).await?.send(input).await
            }
            outcome => outcome,
        }
    }

    /// A place that no Member has brought Jarvis into is not listened to.
    async fn overhear(
        &self,
        place: &Place,
        from: &Person,
        member: Option<Member>,
        input: Input,
    ) -> Result<(), Refusal> {
        let Some(first) = self.room(place).await?.and_then(|room| room.seats().into_iter().next()) else {
            return Ok(());
        };
        let (seat, track) = match member {
            Some(member) => (self.enter(place, from, member).await?, Track::Microphone),
            None => (first, Track::Loopback),
        };
        let capture = input.capture.map(|capture| Capture { track, ..capture });
        seat.send(Input { level: Level::Background, capture, ..input }).await
    }

    /// A button answers its own question, and not whichever is open by the time that it is pressed.
    async fn press(&self, Incoming { place, from, .. }: &Incoming, data: &str) -> Result<Receipt, Refusal> {
        let Some(member) = self.member_in(place, from).await? else {
            return Ok(Receipt::Note(HOW_TO_LINK.into()));
        };
        match pressed(data) {
            Some((answer, question)) if awaits_answer(&*self.parts.registry, member, question).await? => {
                let input = Input { id: self.input_id(place, &question.to_string()), ..Input::typed(answer) };
                self.enter(place, from, member).await?.send(input).await?;
                Ok(Receipt::Taken)
            }
            _ => Ok(Receipt::Note("That question is closed, or is not yours to answer.".into())),
        }
    }

    /// Somebody of another Workspace than the place's is a stranger there.
    pub(crate) async fn member_in(&self, place: &Place, person: &Person) -> Result<Option<Member>, Refusal> {
        let member = self.parts.registry.identify(&person.account).await?;
        let room = self.room(place).await?.filter(|room| !place.is_private && !room.seats().is_empty());
        Ok(member.filter(|member| room.is_none_or(|room| room.binding.workspace == member.workspace)))
    }

    /// "Jarvis, …" is a request, and "Jarvis is slow today" is not.
    fn calls_by_name(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let rest = text.strip_prefix("hey ").unwrap_or(&text).strip_prefix(&self.wake_word);
        rest.is_some_and(|rest| rest.starts_with([',', ':']))
    }

    fn rebuff(&self, person: &Person, text: &str) -> Receipt {
        if self.rebuffs.admits(person) { Receipt::Note(text.into()) } else { Receipt::Nothing }
    }

    fn input_id(&self, place: &Place, id: &str) -> MessageId {
        let name = format!("{}/{}/{id}", self.parts.kind.connector_type(), place.id);
        MessageId(Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes()))
    }
}

fn explained(refusal: &Refusal) -> String {
    match refusal.code {
        ErrorCode::SessionPaused => "This Session is paused. Send /resume, and then say it again.".into(),
        _ => format!("That did not work: {refusal}."),
    }
}
