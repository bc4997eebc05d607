//! The real embedding model.

#[macro_use]
mod home;

mod converted;
mod forgetting;
mod index_contract;
mod index_files;
mod index_points;
mod index_server;
mod isolation;
mod keeping;
mod pipeline;
mod ranking;
mod recall_fixture;

use jarvis_memory::{Embedder, OnnxEmbedder};
use jarvis_providers::Models;

async fn embedder() -> OnnxEmbedder {
    let models = Models::new().unwrap();
    OnnxEmbedder::load(&models.onnx_environment().await.unwrap(), &models.embedding().await.unwrap()).unwrap()
}

fn cosine(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

#[tokio::test]
async fn texts_of_like_meaning_are_near() {
    let texts = ["Signing in fails with an error", "The login page is broken", "We had soup for lunch"];
    let vectors = embedder().await.embed(&texts.map(String::from)).unwrap();
    assert!(cosine(&vectors[0], &vectors[1]) > cosine(&vectors[0], &vectors[2]) + 0.3);
}

#[tokio::test]
async fn an_idle_model_leaves_memory_and_is_read_again_when_needed() {
    let (models, folder) = (Models::new().unwrap(), tempfile::tempdir().unwrap());
    let (link, idle) = (folder.path().join("model"), std::time::Duration::from_millis(200));
    let onnx = models.onnx_on_demand().await.unwrap();
    let embedder = OnnxEmbedder::load_for_routing(onnx, &link, Some(idle)).unwrap();
    let embed = || embedder.embed(&["The login page is broken".into()]);
    std::os::unix::fs::symlink(models.embedding().await.unwrap(), &link).unwrap();
    let vector = embed().unwrap();

    std::fs::rename(&link, folder.path().join("away")).unwrap();
    let misses_its_files = |_| {
        std::thread::sleep(2 * idle);
        embed().is_err()
    };
    assert!((0..50).any(misses_its_files), "it stayed in memory");

    std::fs::rename(folder.path().join("away"), &link).unwrap();
    assert_eq!(embed().unwrap(), vector);
}

#[tokio::test]
async fn a_text_has_one_unit_vector_whatever_its_batch() {
    let embedder = embedder().await;
    let mut texts: Vec<String> =
        (0..24).map(|n| format!("line {n} {}", "and so on ".repeat(n * 7 % 30))).collect();
    texts.extend(["", " \n", "日本語 🎤 [SEP] \0"].map(String::from));
    let together = embedder.embed(&texts).unwrap();
    assert_eq!(together.len(), texts.len());
    for (text, vector) in texts.iter().zip(together) {
        let alone = embedder.embed(std::slice::from_ref(text)).unwrap().remove(0);
        assert!((cosine(&vector, &vector) - 1.0).abs() < 1e-4, "{text:?}");
        assert!(alone.iter().zip(&vector).all(|(alone, batched)| (alone - batched).abs() < 1e-4), "{text:?}");
    }
    assert!(embedder.embed(&[]).unwrap().is_empty());
}

#[tokio::test]
async fn a_long_text_is_embedded_by_its_start() {
    let start = "the export job times out ".repeat(200);
    let vectors = embedder().await.embed(&[start.clone(), start + &"bananas ".repeat(2000)]).unwrap();
    assert!(cosine(&vectors[0], &vectors[1]) > 0.9999);
}

#[tokio::test]
async fn a_damaged_model_is_reported_with_its_remedy() {
    let models = Models::new().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let tokenizer = models.embedding().await.unwrap().join("tokenizer.json");
    std::fs::copy(tokenizer, folder.path().join("tokenizer.json")).unwrap();
    std::fs::write(folder.path().join("model.onnx"), "not a model").unwrap();
    let error = OnnxEmbedder::load(&models.onnx_environment().await.unwrap(), folder.path()).err().unwrap();
    assert!(error.to_string().contains("jarvis setup"), "{error}");
}
