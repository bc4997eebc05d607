//! Memory's own embedding model, which is converted to 8 bits, and others that the settings may choose.

use jarvis_memory::{Embedder, EmbeddingSettings, OnnxEmbedder, Pooling, Prefixed};
use jarvis_providers::{MEMORY_MODEL, Models};

use crate::{cosine, embedder, recall_fixture::memory_embedder};

#[tokio::test]
async fn the_converted_model_agrees_with_the_published_one_on_any_thread() {
    let texts =
        Vec::from_iter((0..60).map(|n| format!("Build {n} failed {}", "and was run again ".repeat(n % 9))));
    let (published, converted) = (embedder().await, memory_embedder().await);
    let together = converted.embed(&texts).unwrap();
    for ((text, exact), rounded) in texts.iter().zip(published.embed(&texts).unwrap()).zip(together) {
        assert!(cosine(&exact, &rounded) > 0.97, "{text}: {}", cosine(&exact, &rounded));
        assert_eq!(converted.embed_query(text).unwrap(), rounded, "{text}");
    }
    assert_ne!(published.identity(), converted.identity());
}

#[tokio::test]
async fn an_identity_follows_the_vectors_and_not_the_folder() {
    let (models, copy) = (Models::new().unwrap(), tempfile::tempdir().unwrap());
    let (onnx, cached) =
        (models.onnx_on_demand().await.unwrap(), models.encoder(MEMORY_MODEL).await.unwrap());
    std::fs::create_dir(copy.path().join("onnx")).unwrap();
    std::fs::copy(cached.join("model.onnx"), copy.path().join("onnx/model.onnx")).unwrap();
    std::fs::copy(cached.join("tokenizer.json"), copy.path().join("tokenizer.json")).unwrap();
    let folder = models.encoder(copy.path().to_str().unwrap()).await.unwrap();
    let open = |settings: EmbeddingSettings| {
        let model = Prefixed::new(
            OnnxEmbedder::load_for_memory(onnx.clone(), &folder, settings.pooling, None).unwrap(),
            &settings,
        );
        (model.identity(), model.embed(&["lunch".into()]).unwrap(), model.embed_query("lunch").unwrap())
    };
    let plain = open(EmbeddingSettings::default());
    assert_eq!(plain.0, memory_embedder().await.identity());
    let asking = open(EmbeddingSettings { query_prefix: "query: ".into(), ..Default::default() });
    assert!(asking.0 == plain.0 && asking.1 == plain.1 && asking.2 != plain.2);
    for other in [
        open(EmbeddingSettings { text_prefix: "passage: ".into(), ..Default::default() }),
        open(EmbeddingSettings { pooling: Pooling::Cls, ..Default::default() }),
    ] {
        assert!(other.0 != plain.0 && other.1 != plain.1);
    }
}

#[tokio::test]
async fn a_model_that_cannot_be_converted_is_refused_with_the_cause() {
    let (cache, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let refusal = async |kind: &str| {
        let config = serde_json::json!({
            "model_type": kind, "hidden_act": "gelu", "num_hidden_layers": 1, "num_attention_heads": 1,
            "layer_norm_eps": 1e-12,
        });
        std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        Models::at(cache.path()).encoder(folder.path().to_str().unwrap()).await.unwrap_err().to_string()
    };
    assert!(refusal("mpnet").await.contains("name an ONNX file"));
    assert!(refusal("bert").await.contains("cannot read tokenizer.json"));
    std::fs::write(folder.path().join("tokenizer.json"), "{}").unwrap();
    std::fs::write(folder.path().join("model.safetensors"), b"\x02\0\0\0\0\0\0\0{}").unwrap();
    assert!(refusal("bert").await.contains("its weights lack embeddings.word_embeddings.weight"));
}
