//! Loading what a Bridge hears and speaks with, and speaking without one.

use std::sync::Arc;

use anyhow::Result;
use jarvis_audio::{
    Attention, Clauses, Hearing, HearingSettings, Listener, Piper, Playback, Resampler, SAMPLE_RATE,
    ServedVoice, ServedWhisper, SpeechToText, TextToSpeech, UnloadingPiper, UnloadingWhisper, Whisper,
    speakable,
};
use jarvis_bridge::{Audio, Engines, Input, Output};
use jarvis_protocol::Track;
use jarvis_providers::{Models, SpeechSettings};

use crate::settings::Settings;

pub async fn load_audio(settings: &Settings, input: Input, output: Output) -> Result<Audio> {
    let models = settings.models()?;
    let voice = match output {
        Output::Silent => None,
        _ => Some(load_voice(settings).await?),
    };
    let (onnx, wake) = (models.onnx_environment().await?, models.wake_front_end().await?);
    let engines = Engines::new(&onnx, &wake, load_speech_to_text(settings).await?, voice, &settings.hearing)?;
    Ok(Audio { settings: settings.hearing.clone(), engines, input, output })
}

/// For files, with no Bridge.
pub async fn load_hearing(settings: &Settings) -> Result<Hearing> {
    let (models, hearing) = (settings.models()?, &settings.hearing);
    let (onnx, wake) = (models.onnx_environment().await?, models.wake_front_end().await?);
    let speech_to_text = load_speech_to_text(settings).await?;
    let listener = Listener::new(&onnx, &wake, Track::Microphone, hearing)?;
    Ok(Hearing::new(listener, speech_to_text, Attention::new(Track::Microphone, hearing)))
}

pub async fn load_speech_to_text(settings: &Settings) -> Result<Box<dyn SpeechToText>> {
    if let Some(name) = &settings.preferences.speech_model {
        match try_speech_model(settings, name).await {
            Ok(preferred) => return Ok(preferred),
            Err(error) => {
                eprintln!("The speech model of the settings stands in for your preferred one: {error:#}")
            }
        }
    }
    open_speech_to_text(&settings.hearing, &settings.models()?).await
}

/// Only a request tells whether a server has the model.
pub async fn try_speech_model(settings: &Settings, name: &str) -> Result<Box<dyn SpeechToText>> {
    let hearing = HearingSettings { speech_model: name.into(), ..settings.hearing.clone() };
    let mut speech_to_text = open_speech_to_text(&hearing, &settings.models()?).await?;
    if speech_to_text.is_served() {
        speech_to_text.transcribe(&tone())?;
    }
    Ok(speech_to_text)
}

/// A second of sound for trying a server, to which silence would not be sent.
pub fn tone() -> Vec<f32> {
    (0..SAMPLE_RATE).map(|sample| 0.1 * (sample as f32 * 0.2).sin()).collect()
}

async fn open_speech_to_text(hearing: &HearingSettings, models: &Models) -> Result<Box<dyn SpeechToText>> {
    if let Some(url) = &hearing.url {
        return Ok(Box::new(ServedWhisper::new(url, hearing)?));
    }
    let file = models.whisper(&hearing.speech_model).await?;
    Ok(match models.unload_after() {
        Some(idle) => Box::new(UnloadingWhisper::load(file, hearing.clone(), idle)?),
        None => Box::new(Whisper::load(&file, hearing)?),
    })
}

pub async fn load_voice(settings: &Settings) -> Result<Arc<dyn TextToSpeech>> {
    if let Some(name) = &settings.preferences.voice {
        match try_voice(settings, name).await {
            Ok(preferred) => return Ok(preferred),
            Err(error) => eprintln!("The voice of the settings stands in for your preferred one: {error:#}"),
        }
    }
    open_voice(&settings.speech, &settings.models()?).await
}

/// Only a request tells whether a provider has the voice.
pub async fn try_voice(settings: &Settings, name: &str) -> Result<Arc<dyn TextToSpeech>> {
    let speech = SpeechSettings { voice: name.into(), ..settings.speech.clone() };
    let voice = open_voice(&speech, &settings.models()?).await?;
    if speech.server().is_some() {
        voice.synthesize("Ready.")?;
    }
    Ok(voice)
}

async fn open_voice(speech: &SpeechSettings, models: &Models) -> Result<Arc<dyn TextToSpeech>> {
    if let Some(service) = speech.service()? {
        return Ok(Arc::new(ServedVoice::new(service)));
    }
    Ok(match models.unload_after() {
        Some(idle) => Arc::new(UnloadingPiper::load(
            models.onnx_environment().await?,
            models.voice(&speech.voice).await?,
            idle,
        )?),
        None => Arc::new(load_piper(models, &speech.voice).await?),
    })
}

pub async fn load_piper(models: &Models, name: &str) -> Result<Piper> {
    Piper::load(&models.onnx_environment().await?, &models.voice(name).await?)
}

/// The samples of each clause, synthesised as they are asked for.
pub fn clauses<'a>(voice: &'a dyn TextToSpeech, text: &str) -> impl Iterator<Item = Result<Vec<f32>>> + 'a {
    Clauses::of(text).into_iter().map(|clause| voice.synthesize(&speakable(&clause)))
}

pub fn speak(voice: &dyn TextToSpeech, text: &str) -> Result<()> {
    let mut speaker = Playback::open()?;
    for clause in clauses(voice, text) {
        let samples = Resampler::convert(&clause?, voice.sample_rate(), speaker.info().sample_rate)?;
        speaker.play(&samples, || false, |_| {})?;
    }
    speaker.drain();
    Ok(())
}
