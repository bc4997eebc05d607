//! A Discord call, from songbird's decoded audio on, with the real speech models.

use std::{path::Path, time::Duration};

use async_trait::async_trait;
use jarvis_audio::{AudioFile, HearingSettings, Listener, Piper, Resampler, SAMPLE_RATE, Whisper};
use jarvis_channels::{
    Fault, Hub, Person, Place, Platform, Post,
    discord::{Loudspeaker, Senses, Sound, converse},
    markup::Dialect,
};
use jarvis_providers::{Models, SpeechSettings};
use jarvis_testkit::shared_data;
use tokio::sync::mpsc;

use super::*;

const TICK: usize = SAMPLE_RATE as usize / 50;

pub async fn senses() -> Senses {
    let (models, settings) = (Models::new().unwrap(), HearingSettings::default());
    let (onnx, wake) = (models.onnx_environment().await.unwrap(), models.wake_front_end().await.unwrap());
    let voice = Piper::load(&onnx, &models.voice(&SpeechSettings::default().voice).await.unwrap()).unwrap();
    Senses {
        speech_to_text: Box::new(
            Whisper::load(&models.whisper(&settings.speech_model).await.unwrap(), &settings).unwrap(),
        ),
        voice: Arc::new(voice.repeatable()),
        listener: Box::new(move || {
            Listener::new(&onnx, &wake, Track::Microphone, &HearingSettings::default())
        }),
        settings,
    }
}

/// The call's text channel and its loudspeaker.
#[derive(Default)]
struct Call {
    posts: Mutex<Vec<String>>,
    spoken: Mutex<Vec<f32>>,
}

#[async_trait]
impl Platform for Call {
    fn dialect(&self) -> Dialect {
        Dialect::Discord
    }

    fn edit_every(&self, _: &Place) -> Duration {
        Duration::from_secs(600)
    }

    async fn greet(&self) -> Result<String, Fault> {
        unreachable!("no bot runs it")
    }

    async fn serve(&self, _: &Arc<Hub>) -> Fault {
        unreachable!("no bot runs it")
    }

    async fn post(&self, post: Post<'_>) -> Result<String, Fault> {
        self.posts.lock().unwrap().push(Dialect::Discord.write(post.spans));
        Ok(String::new())
    }

    async fn edit(&self, _: &str, _: Post<'_>) -> Result<(), Fault> {
        unreachable!("no reply takes that long")
    }
}

#[async_trait]
impl Loudspeaker for Call {
    async fn play(&self, samples: Vec<f32>, sample_rate: u32) {
        self.spoken.lock().unwrap().extend(Resampler::convert(&samples, sample_rate, SAMPLE_RATE).unwrap());
    }

    async fn hush(&self) {}
}

/// Each stream is silent, and so absent, outside its recording.
async fn play(sounds: &mpsc::Sender<Sound>, clock: &mut Duration, streams: &[(u32, &[f32])]) {
    let ticks = streams.iter().map(|(_, samples)| samples.len() / TICK).max().unwrap() + 7 * 50;
    for tick in 0..ticks {
        let voice = |(ssrc, samples): &(u32, &[f32])| {
            let piece = samples.get(tick * TICK..(tick + 1) * TICK)?;
            Some((*ssrc, piece.iter().map(|sample| (sample * 32767.0) as i16).collect()))
        };
        *clock += Duration::from_millis(20);
        sounds
            .send(Sound::Tick { at: *clock, voices: streams.iter().filter_map(voice).collect() })
            .await
            .unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn overlapping_speakers_are_told_apart_and_only_the_linked_one_commands() {
    let (Some(names), Some(books)) =
        (shared_data("wake-jarvis"), shared_data("speech-librispeech-test-other"))
    else {
        return;
    };
    let read = |folder: &Path, name: &str| AudioFile::read(folder.join(format!("{name}.flac"))).unwrap();
    // Two real voices say the name, and two others go on from it.
    let adas =
        [read(&names, "008a6329-b20c-4cfc-9ad4-9e7034bc5148"), read(&books, "1688-142285-0003")].concat();
    let sams =
        [read(&names, "00aba123-ae3a-4e0a-8603-9f7277b7d41f"), read(&books, "367-130732-0001")].concat();
    let (jarvis, call) = (Served::start(replying("The bananas are ready.")).await, Arc::new(Call::default()));
    jarvis.link(Kind::Discord, 11, jarvis.owner).await;
    let registry = jarvis.registry("discord");
    registry.set_value("opted_out/14", Some("true")).await.unwrap();
    let hub = Hub::open(Kind::Discord, call.clone(), registry, "Jarvis").await.unwrap();
    let (place, ada) = (Place { id: "500".into(), is_private: false }, Person::new(11, "Ada"));
    hub.admit(&place, &ada).await.unwrap();
    let (sounds, heard) = mpsc::channel(64);
    let _call =
        AbortOnDropHandle::new(tokio::spawn(converse(hub, place, senses().await, heard, call.clone())));
    for (ssrc, person) in [(1, ada), (2, Person::new(13, "Sam")), (3, Person::new(14, "Shy"))] {
        sounds.send(Sound::Speaker { ssrc, person }).await.unwrap();
    }
    let shy = read(&books, "1688-142285-0002");
    play(&sounds, &mut Duration::default(), &[(1, &adas), (2, &sams), (3, &shy), (4, &shy)]).await;

    jarvis.has_heard("account of himself").await;
    jarvis.has_heard("lobster").await;
    let (said, lines) = (jarvis.said_to(jarvis.owner).await, jarvis.lines().await);
    let (hers, his): (Vec<_>, Vec<_>) =
        said.iter().partition(|message| message.speaker.as_deref() != Some("Sam"));
    let (instruction, his_words) =
        (only(hers), his.iter().map(|line| line.text.to_lowercase()).collect::<String>());
    assert!(instruction.level == Level::Instruction && instruction.text.starts_with("Jarvis"), "{lines:?}");
    assert!(
        instruction.text.contains("account of himself") && !instruction.text.contains("lobster"),
        "{lines:?}"
    );
    assert!(
        his_words.contains("jarvis") && !his_words.contains("himself") && !his_words.contains("silly"),
        "{lines:?}"
    );
    assert!(his.iter().all(|line| line.level == Level::Background), "{lines:?}");
    let span =
        |message: &Message| message.capture.as_ref().map(|capture| capture.start..capture.end).unwrap();
    assert!(
        his.iter()
            .any(|line| span(line).start < span(instruction).end && span(instruction).start < span(line).end)
    );

    let posts = eventually("the reply", async || {
        Some(call.posts.lock().unwrap().join("\n")).filter(|all| all.contains("bananas"))
    })
    .await;
    assert!(posts.contains("I am listening") && posts.contains("**owner said:** Jarvis"), "{posts}");
    let mut whisper = senses().await.speech_to_text;
    let aloud = eventually("the spoken reply", async || {
        let samples = call.spoken.lock().unwrap().clone();
        Some(whisper.transcribe(&samples).unwrap().to_lowercase()).filter(|words| words.contains("bananas"))
    });
    assert!(aloud.await.contains("listening to this call"));
}
