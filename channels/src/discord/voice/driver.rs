//! One call, through songbird: its decoded audio in, and Jarvis's voice out.

use std::{io::Cursor, sync::Arc, time::Instant};

use async_trait::async_trait;
use songbird::{
    Config, ConnectionInfo, CoreEvent, Driver, Event, EventContext, EventHandler,
    driver::{Channels, DecodeConfig, DecodeMode, SampleRate},
    events::context_data::DisconnectReason::Requested,
    input::{Input, RawAdapter},
};
use tokio::sync::{Mutex, Notify, mpsc, oneshot, watch};
use twilight_gateway::MessageSender;
use twilight_model::{
    gateway::payload::outgoing::UpdateVoiceState,
    id::{
        Id,
        marker::{ChannelMarker, UserMarker},
    },
};

use super::{Guild, Handshake, Loudspeaker, Present, Senses, Sound, converse};
use crate::{Hub, Place};

/// Two minutes of ticks, which may wait while Whisper is busy.
const BACKLOG: usize = 2 * 60 * 50;

/// Dropping it leaves the channel.
pub(super) struct Line {
    pub guild: Guild,
    pub channel: Id<ChannelMarker>,
    pub me: Id<UserMarker>,
    pub present: Present,
    pub gateway: MessageSender,
}

impl Drop for Line {
    fn drop(&mut self) {
        let _ = self.gateway.command(&UpdateVoiceState::new(self.guild, None, false, false));
    }
}

pub(super) async fn run(
    line: Line,
    hub: Arc<Hub>,
    place: Place,
    senses: Senses,
    mut handshakes: watch::Receiver<Handshake>,
    connected: oneshot::Sender<()>,
) {
    // Opus decodes straight to the rate that hearing works at.
    let decoding = DecodeMode::Decode(DecodeConfig::new(Channels::Mono, SampleRate::Hz16000));
    let mut driver = Driver::new(Config::default().decode_mode(decoding));
    let ((sounds, heard), lost) = (mpsc::channel(BACKLOG), Arc::new(Notify::new()));
    let receiver = Receiver {
        guild: line.guild,
        present: line.present.clone(),
        started: Instant::now(),
        sounds,
        lost: lost.clone(),
    };
    for event in [
        CoreEvent::SpeakingStateUpdate,
        CoreEvent::VoiceTick,
        CoreEvent::ClientDisconnect,
        CoreEvent::DriverDisconnect,
    ] {
        driver.add_global_event(event.into(), receiver.clone());
    }
    let speaker = Arc::new(Speaker(Mutex::new(driver)));
    if let Err(cause) = connect(&line, &speaker, &mut handshakes).await {
        return tracing::warn!("a Discord voice channel cannot be joined: {cause}");
    }
    let _ = connected.send(());
    let follow_moves = async { while connect(&line, &speaker, &mut handshakes).await.is_ok() {} };
    tokio::select! {
        () = converse(hub.clone(), place.clone(), senses, heard, speaker.clone()) => {}
        () = follow_moves => {}
        () = lost.notified() => {}
    }
    hub.note(&place, "I have lost the voice channel. Send /join to bring me back.");
}

/// At the next whole handshake. Discord sends another when it moves a call to another server.
async fn connect(
    line: &Line,
    speaker: &Speaker,
    handshakes: &mut watch::Receiver<Handshake>,
) -> anyhow::Result<()> {
    let info = loop {
        handshakes.changed().await?;
        if let Handshake { session: Some(session_id), server: Some((endpoint, token)) } =
            handshakes.borrow().clone()
        {
            let (channel_id, guild_id) =
                (line.channel.into_nonzero().into(), line.guild.into_nonzero().into());
            break ConnectionInfo {
                channel_id,
                endpoint,
                guild_id,
                session_id,
                token,
                user_id: line.me.into_nonzero().into(),
            };
        }
    };
    let connecting = speaker.0.lock().await.connect(info);
    Ok(connecting.await?)
}

#[derive(Clone)]
struct Receiver {
    guild: Guild,
    present: Present,
    started: Instant,
    sounds: mpsc::Sender<Sound>,
    lost: Arc<Notify>,
}

#[async_trait]
impl EventHandler for Receiver {
    async fn act(&self, context: &EventContext<'_>) -> Option<Event> {
        let sound = match context {
            EventContext::VoiceTick(tick) => {
                let voices = tick
                    .speaking
                    .iter()
                    .filter_map(|(ssrc, data)| Some((*ssrc, data.decoded_voice.clone()?)));
                // A tick that finds no room becomes a gap.
                let _ = self
                    .sounds
                    .try_send(Sound::Tick { at: self.started.elapsed(), voices: voices.collect() });
                return None;
            }
            EventContext::SpeakingStateUpdate(speaking) => {
                let key = (self.guild, speaking.user_id?.0.to_string());
                Sound::Speaker { ssrc: speaking.ssrc, person: self.present.lock().get(&key)?.1.clone() }
            }
            EventContext::ClientDisconnect(left) => Sound::Left { account: left.user_id.0.to_string() },
            // With no reason, it was asked for.
            EventContext::DriverDisconnect(ended)
                if ended.reason.is_some_and(|reason| reason != Requested) =>
            {
                self.lost.notify_one();
                return None;
            }
            _ => return None,
        };
        let _ = self.sounds.send(sound).await;
        None
    }
}

struct Speaker(Mutex<Driver>);

#[async_trait]
impl Loudspeaker for Speaker {
    async fn play(&self, samples: Vec<f32>, sample_rate: u32) {
        self.0.lock().await.enqueue_with_preload(playable(&samples, sample_rate).into(), None);
    }

    async fn hush(&self) {
        self.0.lock().await.queue().stop();
    }
}

pub fn playable(samples: &[f32], sample_rate: u32) -> Input {
    let bytes: Vec<u8> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    RawAdapter::new(Cursor::new(bytes), sample_rate, 1).into()
}
