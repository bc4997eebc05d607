//! Voice channels: who is in which, and joining and leaving them. Audio never leaves this process.

mod conversation;
mod driver;
mod ears;

use std::{collections::HashMap, sync::Arc, time::Duration};

pub use conversation::{Loudspeaker, converse};
pub use driver::playable;
pub use ears::Sound;
use futures::future::BoxFuture;
use jarvis_audio::{HearingSettings, Listener, SpeechToText, TextToSpeech};
use parking_lot::Mutex;
use tokio::{
    sync::{oneshot, watch},
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;
use twilight_gateway::{Event, MessageSender};
use twilight_model::{
    gateway::payload::{incoming::GuildCreate, outgoing::UpdateVoiceState},
    guild::Member,
    id::{
        Id,
        marker::{ChannelMarker, GuildMarker, UserMarker},
    },
    voice::VoiceState,
};

use super::person;
use crate::{Hub, Person, Place};

const JOIN_DEADLINE: Duration = Duration::from_secs(30);

type Guild = Id<GuildMarker>;

/// What one call hears and speaks with.
pub struct Senses {
    pub settings: HearingSettings,
    /// Each speaker needs one.
    pub listener: Box<dyn Fn() -> anyhow::Result<Listener> + Send>,
    pub speech_to_text: Box<dyn SpeechToText>,
    pub voice: Arc<dyn TextToSpeech>,
}

/// Called on joining, so that a bot which is in no call holds no model.
pub type LoadSenses = Arc<dyn Fn() -> BoxFuture<'static, anyhow::Result<Senses>> + Send + Sync>;

/// The people in voice channels. Bots are left out.
type Present = Arc<Mutex<HashMap<(Guild, String), (Id<ChannelMarker>, Person)>>>;

/// The two halves of the way to a voice server, which the gateway gives apart.
#[derive(Clone, Default, PartialEq)]
struct Handshake {
    session: Option<String>,
    /// Its address and token.
    server: Option<(String, String)>,
}

pub(super) struct Calls {
    hub: Arc<Hub>,
    gateway: MessageSender,
    senses: LoadSenses,
    me: Mutex<Option<Id<UserMarker>>>,
    present: Present,
    calls: Mutex<HashMap<Guild, Call>>,
}

struct Call {
    channel: Id<ChannelMarker>,
    handshake: watch::Sender<Handshake>,
    task: AbortOnDropHandle<()>,
}

impl Calls {
    pub fn new(hub: Arc<Hub>, gateway: MessageSender, senses: LoadSenses) -> Self {
        Self {
            hub,
            gateway,
            senses,
            me: Mutex::default(),
            present: Present::default(),
            calls: Mutex::default(),
        }
    }

    pub fn observe(&self, event: &Event) {
        match event {
            // A new gateway session is in no call, and is told afresh who is where.
            Event::Ready(ready) => {
                *self.me.lock() = Some(ready.user.id);
                self.present.lock().clear();
                self.calls.lock().clear();
            }
            Event::GuildCreate(created) => {
                let GuildCreate::Available(guild) = &**created else { return };
                for state in &guild.voice_states {
                    self.moved(
                        guild.id,
                        state,
                        guild.members.iter().find(|member| member.user.id == state.user_id),
                    );
                }
            }
            Event::VoiceStateUpdate(state) => {
                state.guild_id.into_iter().for_each(|guild| self.moved(guild, state, state.member.as_ref()));
            }
            Event::VoiceServerUpdate(update) => {
                if let Some(call) = self.calls.lock().get(&update.guild_id) {
                    let server = update.endpoint.clone().map(|endpoint| (endpoint, update.token.clone()));
                    call.handshake.send_modify(|handshake| handshake.server = server);
                }
            }
            _ => {}
        }
    }

    /// Gives what to tell the person who asked.
    pub async fn join(&self, guild: Guild, place: &Place, person: &Person) -> String {
        match self.start(guild, place, person).await {
            Ok(()) => "I am listening in your voice channel. Say my name to ask for something.".into(),
            Err(cause) => cause,
        }
    }

    /// Anyone who is being listened to may end that.
    pub async fn leave(&self, guild: Guild, place: &Place, person: &Person) -> String {
        let Some(channel) = self.calls.lock().get(&guild).map(|call| call.channel) else {
            return "I am in no voice channel here.".into();
        };
        if self.channel_of(guild, person) != Some(channel)
            && !matches!(self.hub.member_in(place, person).await, Ok(Some(_)))
        {
            return "Only a linked Member, or somebody in the voice channel, can send me out.".into();
        }
        self.calls.lock().remove(&guild);
        "I have left the voice channel.".into()
    }

    async fn start(&self, guild: Guild, place: &Place, person: &Person) -> Result<(), String> {
        let is_linked = self.hub.member_in(place, person).await.map_err(|refusal| refusal.message)?.is_some();
        let channel = self.channel_of(guild, person);
        if is_linked && channel.is_none() {
            return Err("Join a voice channel first.".into());
        }
        self.hub.admit(place, person).await.map_err(|refusal| refusal.message)?;
        let (channel, me) = channel.zip(*self.me.lock()).ok_or("Try again in a moment.")?;
        let senses = (self.senses)().await.map_err(|error| {
            tracing::warn!("the speech models cannot be loaded: {error:#}");
            "I cannot load my speech models; `jarvis doctor` says why."
        })?;
        let ((handshake, handshakes), (connected, has_connected)) =
            (watch::channel(Handshake::default()), oneshot::channel());
        {
            let mut calls = self.calls.lock();
            if calls.get(&guild).is_some_and(|call| !call.task.is_finished()) {
                return Err("I am in a voice channel already; send /leave first.".into());
            }
            let line = driver::Line {
                guild,
                channel,
                me,
                present: self.present.clone(),
                gateway: self.gateway.clone(),
            };
            let run = driver::run(line, self.hub.clone(), place.clone(), senses, handshakes, connected);
            calls.insert(guild, Call { channel, handshake, task: AbortOnDropHandle::new(tokio::spawn(run)) });
        }
        let _ = self.gateway.command(&UpdateVoiceState::new(guild, channel, false, false));
        if !matches!(timeout(JOIN_DEADLINE, has_connected).await, Ok(Ok(()))) {
            self.calls.lock().remove(&guild);
            return Err("I could not join. Check that I may connect and speak there.".into());
        }
        Ok(())
    }

    fn channel_of(&self, guild: Guild, person: &Person) -> Option<Id<ChannelMarker>> {
        self.present.lock().get(&(guild, person.account.clone())).map(|(channel, _)| *channel)
    }

    fn moved(&self, guild: Guild, state: &VoiceState, member: Option<&Member>) {
        let (key, is_me) = ((guild, state.user_id.to_string()), Some(state.user_id) == *self.me.lock());
        let (mut present, mut calls) = (self.present.lock(), self.calls.lock());
        match state.channel_id.zip(member.and_then(|member| person(&member.user, member.nick.as_deref()))) {
            Some(seat) => present.insert(key, seat),
            None => present.remove(&key),
        };
        let Some(call) = calls.get(&guild) else { return };
        let is_alone =
            !present.iter().any(|((there, _), (channel, _))| (*there, *channel) == (guild, call.channel));
        let is_here = state.channel_id == Some(call.channel);
        // Somebody may drag the bot to people who were never told that it listens.
        let was_moved = is_me && !is_here && call.handshake.borrow().session.is_some();
        if is_alone || was_moved {
            calls.remove(&guild);
        } else if is_me && is_here {
            let session = Some(state.session_id.clone());
            call.handshake.send_if_modified(|handshake| {
                std::mem::replace(&mut handshake.session, session.clone()) != session
            });
        }
    }
}
