//! How long a ticket takes from a meeting's text: Jarvis's whole turn, and one plain prompt to Ollama.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures::FutureExt;
use jarvis_client::websocket_dialer;
use jarvis_protocol::*;
use jarvis_providers::{LanguageSettings, Models};
use jarvis_testkit::TestClient;
use serde_json::{Value, json};

use crate::{assistant::Group, program::jarvis, tickets::Meeting};

const PLAIN: &str = "Write a Jira ticket for the bug that is described in this meeting, as JSON.";

/// The first meeting only warms it up. Each is in a Workspace of its own, so that none sees another.
pub async fn by_jarvis(meetings: &[Meeting]) -> Result<Vec<Duration>> {
    let home = tempfile::tempdir()?;
    let projects = Vec::from_iter(meetings.iter().map(|meeting| &meeting.project));
    let settings = format!("gateway.listen = \"127.0.0.1:0\"\ntickets.projects = {}\n", json!(projects));
    std::fs::write(home.path().join("jarvis.toml"), settings)?;
    let mut core = jarvis(home.path())?;
    core.args(["core", "--json", "--link", "127.0.0.1:0"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut core = Group::start(&mut core)?;
    let ready = BufReader::new(core.0.stdout.take().context("no output")?)
        .lines()
        .next()
        .context("the Core did not start")??;
    let gateway = serde_json::from_str::<Value>(&ready)?["gateway"].as_str().unwrap_or_default().to_owned();
    let mut times = Vec::new();
    for meeting in meetings {
        jarvis(home.path())?.args(["workspace", "add", &meeting.name]).output()?;
        let made = jarvis(home.path())?
            .args(["token", "add", "bench", "--json", "--workspace", &meeting.name])
            .output()?;
        let token = serde_json::from_slice::<NewApiToken>(&made.stdout)?.token;
        let tokens = Arc::new(move || std::future::ready(Ok(token.clone())).boxed());
        let dialer = websocket_dialer(format!("ws://{gateway}/api/connect"), tokens);
        let mut client = TestClient::join(&dialer, Join::Latest(SessionType::Background), None).await;
        client.overhear(&Vec::from_iter(meeting.words())).await;
        // In a meeting, the lines have had time to be indexed.
        tokio::time::sleep(Duration::from_secs(2)).await;
        let started = Instant::now();
        let answer = client.ask(&meeting.instruction).await;
        times.push(started.elapsed());
        eprintln!("{:>6} ms  {}: {:.80}", started.elapsed().as_millis(), meeting.name, answer.text);
        anyhow::ensure!(answer.text.contains("created"), "{} gave no ticket: {}", meeting.name, answer.text);
    }
    Ok(times.split_off(1))
}

pub async fn by_plain_prompt(meetings: &[Meeting], ollama: &str, models: &Models) -> Result<Vec<Duration>> {
    let (url, model) = (Some(format!("{ollama}/v1")), Some("peer".into()));
    let model = LanguageSettings { url, model, ..Default::default() }.open(models).await?;
    let text = json!({ "type": "string" });
    let schema = json!({
        "type": "object",
        "properties": { "project": text, "summary": text, "description": text },
        "required": ["project", "summary", "description"],
    });
    let mut times = Vec::new();
    for meeting in meetings {
        let transcript = Vec::from_iter(meeting.words().chain([meeting.instruction.as_str()])).join("\n");
        let messages = [(Role::System, PLAIN.to_owned()), (Role::User, transcript)]
            .map(|(role, text)| PromptMessage { role, text });
        let request = ModelRequest {
            messages: messages.into(),
            schema: Some(schema.clone()),
            max_tokens: 400,
            ..Default::default()
        };
        let started = Instant::now();
        let reply = model.generate(request, tokio::sync::mpsc::unbounded_channel().0).await;
        times.push(started.elapsed());
        let reply = reply.map_or_else(|error| error.to_string(), |reply| reply.text.replace('\n', " "));
        eprintln!("{:>6} ms  {}: {reply:.80}", started.elapsed().as_millis(), meeting.name);
    }
    Ok(times.split_off(1))
}
