//! `jarvis up`: the Core, the gateway, the Bridge and typed chat, in one process.

use anyhow::{Result, bail};
use jarvis_audio::DeviceKind;
use jarvis_bridge::{BridgeEvent, Input, Output, Status};
use jarvis_protocol::{Join, SessionStatus, SessionType};
use tokio::sync::mpsc;

use crate::{
    context::Context,
    host::Host,
    printer::{Printer, Style},
    settings::Settings,
    terminal::{Keyboard, Signals, Terminal},
    voice::start_bridge,
};

const TODAY: Join = Join::Latest(SessionType::Background);

pub async fn run(context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let (host, address) = Host::serve(context, &settings).await?;
    eprintln!("The API listens on http://{address}");
    let ended = listen_and_chat(&host, &settings, context.json).await;
    host.stop().await;
    ended
}

async fn listen_and_chat(host: &Host, settings: &Settings, json: bool) -> Result<()> {
    // The terminal shares the Bridge's Session, so a spoken question can be answered by typing.
    let printer = Printer::new(Style::Transcript(settings.time_zone()?).unless_json(json));
    let (terminal, _) = Terminal::join(host.dialer(), TODAY, printer).await?;
    let (bridge, events) = match start_bridge(host, settings, TODAY, Input::Devices, Output::Speaker).await {
        Ok((bridge, events)) => (Some(bridge), events),
        Err(error) => {
            eprintln!("Jarvis cannot hear or speak: {error:#}. Typed chat still works.");
            (None, mpsc::channel(1).1)
        }
    };
    host.warm_up().await;
    let ended = attend(terminal, events).await;
    if let Some(bridge) = bridge {
        bridge.stop().await;
    }
    ended
}

async fn attend(mut terminal: Terminal, mut bridge: mpsc::Receiver<BridgeEvent>) -> Result<()> {
    let (mut keyboard, mut signals) = (Keyboard::open(), Signals::catch()?);
    eprintln!(
        "Jarvis is up. Say \"Jarvis\" with a request, or type one. /pause and /resume stop and start recording; Ctrl-C quits."
    );
    let mut has_input = true;
    loop {
        let may_read = has_input && (keyboard.is_person || !terminal.is_waiting());
        tokio::select! {
            line = keyboard.line(), if may_read => match line.map(|line| terminal.send_line(&line)) {
                Some(Ok(())) => {}
                Some(Err(refusal)) => eprintln!("Refused: {refusal}"),
                None if keyboard.is_person => return Ok(()),
                // Run as a service, there is no input and no reason to stop.
                None => has_input = false,
            },
            settled = terminal.next() => settled?.note().into_iter().for_each(|note| eprintln!("{note}")),
            Some(event) = bridge.recv() => match event {
                BridgeEvent::Status(Status::Joined(session)) => {
                    if session.status == SessionStatus::Paused {
                        eprintln!("Today's Session is paused, so nothing is recorded. Type /resume.");
                    }
                    terminal.follow(session.id, session.last_seq);
                }
                BridgeEvent::Status(Status::DeviceMissing(error)) if error.kind == DeviceKind::Microphone => {
                    eprintln!("{error}. Typed chat works meanwhile.");
                }
                BridgeEvent::Status(status) => eprintln!("[{status}]"),
                BridgeEvent::Question(question) => eprintln!("Still open: {}", question.text),
                BridgeEvent::Error(refusal) if refusal.code != jarvis_protocol::ErrorCode::SessionPaused => eprintln!("Refused: {refusal}"),
                BridgeEvent::Failed(refusal) => bail!(refusal),
                _ => {}
            },
            () = signals.next() => return Ok(()),
        }
    }
}
