//! The published models, through the user's own cache.

use jarvis_providers::{Models, Presence, Wanted};

#[tokio::test]
async fn the_default_hearing_and_speaking_models_are_fetched() {
    let models = Models::new().unwrap();
    models.onnx_environment().await.unwrap();
    models.onnx_environment().await.expect("a process shares one environment");
    assert!(models.wake_front_end().await.unwrap().join("melspectrogram.onnx").is_file());
    assert!(models.embedding().await.unwrap().join("tokenizer.json").is_file());
    assert!(models.voice("en_US-ljspeech-medium").await.unwrap().with_added_extension("json").is_file());
    let whisper = models.whisper("openai/whisper-base").await.unwrap();
    assert_eq!(models.presence(Wanted::Whisper("openai/whisper-base")), Presence::Ready(whisper.clone()));
    let left = whisper.parent().unwrap().read_dir().unwrap().count();
    assert_eq!(left, 2, "the model and its manifest, without the safetensors");
}
