//! Not a check: prints the figures of docs/models.md.

use std::time::Instant;

use jarvis_providers::{LanguageSettings, LocalModel, Models};
use serde_json::json;

use crate::support::*;

#[tokio::test]
#[ignore = "measures the default model"]
async fn speed_of_the_default_model() {
    let model = LocalModel::open(&LanguageSettings::default(), &Models::new().unwrap()).await.unwrap();
    let report = "The export button on the billing page gives a 500 error when an invoice has no lines. ";
    let field = json!({ "type": "string", "maxLength": 120 });
    let mut ticket = request("Write a bug ticket as JSON.", report, 100);
    ticket.schema = Some(json!({
        "type": "object",
        "properties": { "summary": field, "actual": field, "priority": { "enum": ["low", "medium", "high"] } },
        "required": ["summary", "actual", "priority"],
    }));
    let works = [
        ("load", request("", "Hello", 1)),
        ("prompt", request(&report.repeat(12), "Hello", 1)),
        ("reply", request("", "Tell me a long story.", 64)),
        ("ticket", ticket),
    ];
    for (name, request) in works {
        let start = Instant::now();
        let (reply, tokens) = counted(&model, request).await;
        let seconds = start.elapsed().as_secs_f64();
        println!(
            "{name}: {tokens} tokens in {seconds:.1} s, {:.1} a second: {reply:?}",
            tokens as f64 / seconds
        );
        assert!(!reply.is_empty());
    }
}
