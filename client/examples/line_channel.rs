//! A whole Channel: lines in, Jarvis's replies out, across restarts of the Core. See docs/channels.md.

use std::{collections::VecDeque, env, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use futures::{FutureExt, future::ok};
use jarvis_client::{Link, websocket_dialer};
use jarvis_protocol::*;
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main]
async fn main() -> Result<()> {
    let url = env::args().nth(1).context("give the Core's URL, such as ws://127.0.0.1:7412/api/connect")?;
    let token = env::var("JARVIS_TOKEN").context("set JARVIS_TOKEN; `jarvis token add NAME` makes one")?;
    let dial = websocket_dialer(url, Arc::new(move || ok(token.clone()).boxed()));
    let mut hello = Hello {
        protocol: PROTOCOL_VERSION,
        connector_type: "lines".into(),
        link_id: "example".into(),
        capabilities: vec![capability::TEXT.into()],
        tools: Vec::new(),
        join: Join::New(SessionType::Chat),
        cursor: Some(0),
    };
    let (mut lines, mut has_more) = (BufReader::new(stdin()).lines(), true);
    let mut unanswered = VecDeque::<Input>::new();

    loop {
        let Link { to_core, mut from_core } = match dial(hello.clone()).await {
            Ok(link) => link,
            Err(refusal) if refusal.code == ErrorCode::Unavailable => {
                eprintln!("{}", refusal.message);
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
            Err(refusal) => bail!(refusal.message),
        };
        // An id that the Core has already is only acknowledged. A lost link shows as the end of `from_core`.
        for input in &unanswered {
            let _ = to_core.send(ClientEvent::Input(input.clone())).await;
        }
        loop {
            if !has_more && unanswered.is_empty() {
                return Ok(());
            }
            let envelope = tokio::select! {
                line = lines.next_line(), if has_more => {
                    let line = line?;
                    has_more = line.is_some();
                    if let Some(input) = line.map(Input::typed) {
                        unanswered.push_back(input.clone());
                        let _ = to_core.send(ClientEvent::Input(input)).await;
                    }
                    continue;
                }
                envelope = from_core.recv() => envelope,
            };
            match envelope.map(|envelope| envelope.event) {
                None => break,
                Some(ServerEvent::Welcome { session, .. }) => hello.join = Join::Session(session.id),
                Some(ServerEvent::Message(message)) => {
                    hello.cursor = Some(message.seq);
                    if message.role == Role::Assistant {
                        // A reply may quote anything, so it must not drive the terminal.
                        println!("{}", message.text.replace(char::is_control, " "));
                    }
                }
                Some(ServerEvent::Handled { input, .. }) => unanswered.retain(|sent| sent.id != input),
                Some(ServerEvent::Error(refusal)) => {
                    eprintln!("{}", refusal.message);
                    unanswered.retain(|sent| Some(sent.id) != refusal.input);
                }
                Some(_) => {}
            }
        }
    }
}
