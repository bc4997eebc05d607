//! A call's part in its place's Session: what is heard goes in, and the answers to it are spoken.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use jarvis_audio::{Clauses, TextToSpeech, Utterance, speakable};
use jarvis_protocol::{Capture, MessageId, Role, Timestamp};
use tokio::{
    sync::{broadcast::error::RecvError, mpsc},
    task::spawn_blocking,
    time::Instant,
};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::{Senses, Sound, ears::Ears};
use crate::{
    Hub, Person, Place,
    incoming::{Incoming, Receipt, What},
    platform::persist,
    room::Shown,
};

const SPOKEN_WARNING: &str =
    "I'm listening to this call, and keep a transcript. Send slash opt out to be left out.";
const WRITTEN_WARNING: &str = "I am listening in the voice channel, and keep a transcript in this channel's Session. Send /optout to be left \
     out, or /leave to send me away.";
const UTTERANCES: usize = 256;

#[async_trait]
pub trait Loudspeaker: Send + Sync {
    /// After whatever is playing.
    async fn play(&self, samples: Vec<f32>, sample_rate: u32);

    async fn hush(&self);
}

/// Who is being answered, and for how much longer.
type Answering = mpsc::UnboundedSender<(String, Duration)>;

/// Returns when `sounds` has ended.
pub async fn converse(
    hub: Arc<Hub>,
    place: Place,
    senses: Senses,
    sounds: mpsc::Receiver<Sound>,
    loudspeaker: Arc<dyn Loudspeaker>,
) {
    let Senses { settings, listener, speech_to_text, voice } = senses;
    let (device, mut shown) = (format!("voice:{}", place.id), hub.shown());
    let ((answering, answers), (utterances, mut heard)) =
        (mpsc::unbounded_channel(), mpsc::channel(UTTERANCES));
    let (ears, listener_hub) = (Ears::new(settings, listener, speech_to_text), hub.clone());
    spawn_blocking(move || listen(ears, &listener_hub, sounds, answers, &utterances));
    let mouth_for = |asker| Mouth::new(voice.clone(), loudspeaker.clone(), answering.clone(), asker);
    let mut mouth = mouth_for(String::new());
    mouth.say([SPOKEN_WARNING.to_owned()]);
    hub.note(&place, WRITTEN_WARNING);
    loop {
        tokio::select! {
            next = heard.recv() => {
                let Some((from, Utterance { text, level, track, start, end }, started)) = next else { return };
                let capture = Capture { device: device.clone(), track, start: started + start, end: started + end };
                let what = What::Speech { text, level, capture };
                let incoming = Incoming { id: Uuid::new_v4().to_string(), place: place.clone(), from, what };
                match persist(u32::MAX, || async { Ok(hub.receive(&incoming).await?) }).await {
                    Ok(Receipt::Taken) => {
                        mouth = mouth_for(incoming.from.account);
                        loudspeaker.hush().await;
                    }
                    Ok(Receipt::Note(note)) => hub.note(&place, &note),
                    _ => {}
                }
            }
            next = shown.recv() => match next {
                Ok((there, shown)) if there == place.id => mouth.follow(shown, &device),
                Err(RecvError::Closed) => return,
                _ => {}
            },
        }
    }
}

/// Each utterance comes with the time at which the call's timeline began.
fn listen(
    mut ears: Ears,
    hub: &Hub,
    mut sounds: mpsc::Receiver<Sound>,
    mut answers: mpsc::UnboundedReceiver<(String, Duration)>,
    utterances: &mpsc::Sender<(Person, Utterance, Timestamp)>,
) {
    let mut started = Timestamp::MAX;
    while let Some(sound) = sounds.blocking_recv().filter(|_| !utterances.is_closed()) {
        while let Ok((account, lasts)) = answers.try_recv() {
            ears.answering(&account, lasts);
        }
        // A tick is never early, so the one that was least late tells best.
        if let Sound::Tick { at, .. } = &sound {
            started = started.min(Timestamp::now() - *at);
        }
        match ears.hear(sound, |person| hub.has_opted_out(person)) {
            Ok(heard) => heard
                .into_iter()
                .for_each(|(person, said)| drop(utterances.blocking_send((person, said, started)))),
            Err(error) => tracing::warn!("part of a Discord call was not heard: {error:#}"),
        }
    }
}

/// Speaks to one asker, a clause at a time. Dropping it drops what it has yet to say.
struct Mouth {
    to_voice: mpsc::UnboundedSender<String>,
    /// The reply that is streaming, and its text so far.
    streaming: Option<(MessageId, String, Clauses)>,
    _speaking: AbortOnDropHandle<()>,
}

impl Mouth {
    fn new(
        voice: Arc<dyn TextToSpeech>,
        loudspeaker: Arc<dyn Loudspeaker>,
        answering: Answering,
        asker: String,
    ) -> Self {
        let (to_voice, mut clauses) = mpsc::unbounded_channel::<String>();
        let speaking = async move {
            let (rate, mut until) = (voice.sample_rate(), Instant::now());
            while let Some(clause) = clauses.recv().await {
                let voice = voice.clone();
                match spawn_blocking(move || voice.synthesize(&speakable(&clause))).await {
                    Ok(Ok(samples)) if !samples.is_empty() => {
                        until = until.max(Instant::now())
                            + Duration::from_secs_f64(samples.len() as f64 / f64::from(rate));
                        let _ = answering.send((asker.clone(), until - Instant::now()));
                        loudspeaker.play(samples, rate).await;
                    }
                    Ok(Err(error)) => tracing::warn!("part of a reply was not spoken: {error:#}"),
                    _ => {}
                }
            }
        };
        Self { to_voice, streaming: None, _speaking: AbortOnDropHandle::new(tokio::spawn(speaking)) }
    }

    fn say(&self, clauses: impl IntoIterator<Item = String>) {
        clauses.into_iter().for_each(|clause| drop(self.to_voice.send(clause)));
    }

    /// Only the answer to what this call heard is spoken in it.
    fn follow(&mut self, shown: Shown, own_device: &str) {
        let (reply, text, is_whole) = match shown {
            Shown::Token { reply, text, device } if device.as_deref() == Some(own_device) => {
                (reply, text, false)
            }
            Shown::Message(message)
                if message.role == Role::Assistant && message.device.as_deref() == Some(own_device) =>
            {
                (message.id, message.text, true)
            }
            _ => return,
        };
        let (_, mut said, mut clauses) = self.streaming.take().filter(|(id, ..)| *id == reply).unwrap_or((
            reply,
            String::new(),
            Clauses::default(),
        ));
        let fresh = if is_whole { text.strip_prefix(&said).unwrap_or_default() } else { &text };
        self.say(clauses.push(fresh));
        if is_whole {
            self.say(clauses.finish());
        } else {
            said.push_str(fresh);
            self.streaming = Some((reply, said, clauses));
        }
    }
}
