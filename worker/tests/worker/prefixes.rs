//! Prompts are read once. Judged by counted tokens.

use std::{fs, path::PathBuf};

use jarvis_protocol::ModelRequest;
use jarvis_providers::LanguageModel;

use crate::support::*;

/// More than a short question and the template's closing, and far less than a system prompt.
const QUESTION_TOKENS: usize = 20;

/// A system prompt of about a hundred tokens.
fn about(topic: &str, user: &str) -> ModelRequest {
    request(&format!("{topic} is what you know best, and you answer in few words. ").repeat(7), user, 1)
}

fn warmed_files(fixture: &Fixture) -> Vec<PathBuf> {
    let models = fs::read_dir(fixture.cache.path().join("prompts")).into_iter().flatten();
    models
        .flat_map(|model| fs::read_dir(model.unwrap().path()).unwrap())
        .map(|file| file.unwrap().path())
        .collect()
}

#[tokio::test]
async fn alternating_prompts_all_stay_cached_and_off_the_disk() {
    let fixture = Fixture::new().await;
    let model = fixture.open().await;
    let topics = ["Routing", "Chat", "Jira"];
    for topic in topics {
        assert!(counted(&model, about(topic, "Hello")).await.1 > 80);
    }
    for round in 0..8 {
        let user =
            format!("{round} is the number of this long and rambling question, which goes on. ").repeat(2);
        ask(&model, about("Chat", &user)).await.unwrap();
    }
    for topic in topics {
        let (_, evaluated) = counted(&model, about(topic, "What now?")).await;
        assert!(evaluated < QUESTION_TOKENS, "{topic}: {evaluated}");
    }
    assert!(warmed_files(&fixture).is_empty(), "what users say is not written to the cache");
}

#[tokio::test]
async fn a_restored_prefix_still_holds_its_facts() {
    let fixture = Fixture::new().await;
    let recall = |name: &str| {
        let system = format!("{name} is the name of the user's dog. The dog is called {name}. ").repeat(3);
        request(&system, "What is my dog called?", 12)
    };
    fixture.open().await.warm(recall("Bruno")).await;
    let model = fixture.open().await;
    ask(&model, recall("Daisy")).await.unwrap();
    for name in ["Bruno", "Daisy"] {
        let (reply, evaluated) = counted(&model, recall(name)).await;
        assert!(reply.contains(name) && evaluated <= 12, "{reply}: {evaluated}");
    }
}

#[tokio::test]
async fn a_warmed_prompt_outlives_the_worker_and_a_damaged_one_is_read_again() {
    let fixture = Fixture::new().await;
    fixture.open().await.warm(about("Jira", "")).await;
    let model = fixture.open().await;
    model.warm(about("Jira", "")).await;
    ask(&model, about("Jira", "Hello")).await.unwrap();
    assert!(model.evaluated_tokens() < QUESTION_TOKENS);

    let [file] = &warmed_files(&fixture)[..] else { panic!("one prompt was warmed") };
    fs::File::options().write(true).open(file).unwrap().set_len(100_000).unwrap();
    assert!(counted(&fixture.open().await, about("Jira", "Hello")).await.1 > 80);
    assert!(warmed_files(&fixture).is_empty());
}

#[tokio::test]
async fn a_request_overtakes_warming_which_then_goes_on() {
    let fixture = Fixture::new().await;
    let model = fixture.open().await;
    let long = request(&"word ".repeat(900), "", 1);
    let overtake = async {
        until(|| model.evaluated_tokens() >= 96).await;
        ask(&model, capital_of_france()).await.unwrap();
        model.evaluated_tokens()
    };
    let ((), at_reply) = tokio::join!(model.warm(long.clone()), overtake);
    assert!(at_reply < 900, "the request waited for the warming");
    assert!(model.evaluated_tokens() < 990, "the warming began again: {}", model.evaluated_tokens());
    assert_eq!(counted(&model, long).await.1, 1);
}
