//! Cancelling, and a worker or model that fails.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use jarvis_providers::{
    LanguageModel, LocalModel,
    wire::{Job, Order, Setup},
    worker_program,
};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tokio::sync::mpsc::unbounded_channel;

use crate::support::*;

fn long_prompt() -> jarvis_protocol::ModelRequest {
    request(&"word ".repeat(3000), "Hello", 8)
}

fn signal(model: &LocalModel, signal: Signal) {
    kill(Pid::from_raw(model.process_id().unwrap() as i32), signal).unwrap();
}

async fn assert_answers(model: &LocalModel) {
    let reply = ask(model, capital_of_france()).await.unwrap();
    assert!(reply.starts_with("The capital of France is Paris"), "{reply}");
}

#[tokio::test]
async fn dropping_a_request_stops_its_prompt_or_its_reply() {
    let fixture = Fixture::new().await;
    let model = fixture.open().await;
    tokio::select! {
        _ = ask(&model, long_prompt()) => panic!("the whole prompt was read"),
        () = until(|| model.evaluated_tokens() > 0) => {}
    }
    let worker = model.process_id();
    assert_answers(&model).await;
    assert!(model.evaluated_tokens() < 1500, "{}", model.evaluated_tokens());

    let mut endless = request("", "Tell a story.", 3000);
    endless.schema = Some(serde_json::json!({ "type": "string", "minLength": 1900 }));
    let (tokens, mut received) = unbounded_channel();
    let before = model.evaluated_tokens();
    tokio::select! {
        ended = model.generate(endless, tokens) => panic!("{ended:?}"),
        _ = async { for _ in 0..4 { received.recv().await; } } => {}
    }
    assert_answers(&model).await;
    assert!(model.evaluated_tokens() - before < 200);
    assert_eq!(model.process_id(), worker);
}

#[tokio::test]
async fn a_killed_worker_fails_one_request_and_is_replaced() {
    let fixture = Fixture::new().await;
    let model = fixture.open().await;
    let killing = async {
        until(|| model.evaluated_tokens() > 0).await;
        signal(&model, Signal::SIGKILL);
    };
    let (outcome, ()) = tokio::join!(ask(&model, long_prompt()), killing);
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains("SIGKILL") && error.contains("try again"), "{error}");
    assert_answers(&model).await;
}

#[tokio::test]
async fn a_hung_worker_fails_one_request_and_is_replaced() {
    let mut fixture = Fixture::new().await;
    fixture.settings.timeout_seconds = 10;
    let model = fixture.open().await;
    assert_answers(&model).await;
    signal(&model, Signal::SIGSTOP);
    let error = ask(&model, capital_of_france()).await.unwrap_err().to_string();
    assert!(error.contains("no progress") && error.contains("timeout_seconds"), "{error}");
    assert_answers(&model).await;
}

#[tokio::test]
async fn a_damaged_model_is_named_and_works_once_mended() {
    let mut fixture = Fixture::new().await;
    let whole = fs::read(fixture.settings.model.as_ref().unwrap()).unwrap();
    let file = fixture.cache.path().join("half.gguf");
    fs::write(&file, &whole[..whole.len() / 2]).unwrap();
    fixture.settings.model = Some(text(&file));
    let model = fixture.open().await;
    let error = ask(&model, capital_of_france()).await.unwrap_err().to_string();
    assert!(error.contains("half.gguf is damaged") && error.contains("fetch it again"), "{error}");
    fs::write(&file, whole).unwrap();
    assert_answers(&model).await;
}

#[tokio::test]
async fn a_busy_worker_ends_when_its_input_closes() {
    let fixture = Fixture::new().await;
    let mut command = Command::new(worker_program().unwrap());
    let mut worker = command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let model = fixture.settings.model.clone().unwrap().into();
    let setup = Setup { model, context_tokens: 4096, threads: 1, prompts: fixture.cache.path().into() };
    let order = Order::Start(Job { id: 1, request: long_prompt(), warm: false });
    let mut input = worker.stdin.take().unwrap();
    writeln!(input, "{}\n{}", serde_json::json!(setup), serde_json::json!(order)).unwrap();

    let mut reports = BufReader::new(worker.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(reports.any(|report| report != r#"{"progressed":0}"#));
    drop(input);
    assert!(reports.all(|report| report.contains("progressed")), "it finished the job");
    assert!(worker.wait().unwrap().success());
}

#[tokio::test]
async fn an_idle_worker_ends_on_a_setting_and_starts_again_when_asked() {
    let fixture = Fixture::new().await;
    let models = jarvis_providers::Models::at(fixture.cache.path());
    let models = models.unloading_after(Some(std::time::Duration::from_millis(500)));
    let model = jarvis_providers::LocalModel::open(&fixture.settings, &models).await.unwrap();
    let reply = ask(&model, capital_of_france()).await.unwrap();
    let first = model.process_id();

    until(|| kill(Pid::from_raw(first.unwrap() as i32), None).is_err()).await;

    assert_eq!(ask(&model, capital_of_france()).await.unwrap(), reply);
    assert_ne!(model.process_id(), first);
}
