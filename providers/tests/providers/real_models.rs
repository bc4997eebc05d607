//! The published models, through the user's own cache.

use jarvis_providers::{Models, Presence, Wanted};

#[tokio::test]
async fn the_default_hearing_and_speaking_models_are_fetched() {
    let models = Models::new().unwrap();
    models.onnx_environment().await.unwrap();
    models.onnx_environment().await.expect("a process shares one environment");
    assert!(models.wake_front_end().await.unwrap().join("melspectrogram.onnx").is_file());
    assert!(models.embedding().await.unwrap().join("tokenizer.json").is_file());
    for voice in ["en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"] {
        assert!(models.voice(voice).await.unwrap().with_added_extension("json").is_file());
    }
    for name in ["openai/whisper-base", "openai/whisper-tiny"] {
        let whisper = models.whisper(name).await.unwrap();
        assert_eq!(models.presence(Wanted::Whisper(name)), Presence::Ready(whisper));
    }
}
