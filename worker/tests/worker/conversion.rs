//! Models that cannot be converted. That a conversion is right shows in every other test's answers.

use std::fs;

use jarvis_providers::{Models, Presence, Wanted};
use serde_json::{Value, json};

use crate::support::text;

fn files() -> Value {
    json!({
        "config.json": {
            "model_type": "llama", "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1,
            "num_attention_heads": 2, "max_position_embeddings": 512, "rms_norm_eps": 1e-5, "vocab_size": 2,
        },
        "tokenizer.json": {
            "added_tokens": [],
            "pre_tokenizer": { "type": "ByteLevel" },
            "model": { "vocab": { "a": 0, "b": 1 }, "merges": [["a", "b"]] },
        },
        "tokenizer_config.json": { "chat_template": "<|im_start|>" },
        "model.safetensors": "not tensors",
    })
}

#[tokio::test]
async fn an_unsuitable_folder_is_refused_with_the_reason_and_leaves_no_model() {
    let cases = [
        ("/config.json/model_type", json!("qwen3"), "its layout is qwen3, not Llama; name a GGUF file"),
        ("/config.json/num_attention_heads", json!(0), "impossible sizes"),
        ("/config.json/vocab_size", json!(1), "tokenizer.json does not fit config.json"),
        ("/config.json", json!([]), "config.json does not describe this kind of model"),
        ("/tokenizer.json/pre_tokenizer/type", json!("Metaspace"), "its tokenizer is of a kind"),
        ("/tokenizer_config.json", json!({}), "no chat template"),
        ("/model.safetensors", json!("cut short"), "model.safetensors is damaged"),
    ];
    for (place, value, expected) in cases {
        let (folder, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mut files = files();
        *files.pointer_mut(place).unwrap() = value;
        for (name, content) in files.as_object().unwrap() {
            fs::write(folder.path().join(name), format!("\u{feff}{content}\r\n")).unwrap();
        }
        let (models, name) = (Models::at(cache.path()), text(folder.path()));
        let error = models.language(Some(&name)).await.unwrap_err().to_string();
        assert!(error.contains(expected) && error.contains(&name), "{error}");
        assert_eq!(models.presence(Wanted::Language(Some(&name))), Presence::Missing);
    }
}
