//! `jarvis listen`: the microphone, or files in its place, into a Session.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use jarvis_bridge::{BridgeEvent, Input, Output, Status};
use jarvis_protocol::{Join, Message, Outcome, Role, SessionId, SessionType};
use tokio::sync::mpsc;

use crate::{
    context::Context,
    device::Device,
    host::Host,
    printer::{Printer, Style, printable},
    settings::Settings,
    terminal::Signals,
    voice::load_audio,
};

#[derive(clap::Args, Default)]
pub struct Options {
    /// WAV, FLAC, MP3, Ogg Vorbis or M4A. With none, the microphone
    pub files: Vec<PathBuf>,
    /// Write the spoken replies to this file. Otherwise, replies to files are only printed
    #[arg(long, value_name = "WAV")]
    pub speak_to: Option<PathBuf>,
    /// Start a CALL Session, in which everything said is meant for Jarvis
    #[arg(long)]
    pub call: bool,
    /// Continue this Session, instead of today's BACKGROUND one
    #[arg(long, value_name = "ID", conflicts_with = "call")]
    pub session: Option<SessionId>,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    listen(options, context, &context.settings()?, |_| {}).await
}

/// `observe` sees each Message as it is printed.
pub async fn listen(
    options: Options,
    context: &Context,
    settings: &Settings,
    observe: impl FnMut(&Message),
) -> Result<()> {
    let Options { files, speak_to, call, session } = options;
    if let Some(target) = speak_to.as_ref().and_then(|target| target.canonicalize().ok()) {
        let is_input = files.iter().any(|file| file.canonicalize().is_ok_and(|file| file == target));
        ensure!(
            !is_input,
            "--speak-to would overwrite {}, which is to be heard; name another file",
            target.display()
        );
    }
    let fresh = if call { Join::New(SessionType::Call) } else { Join::Latest(SessionType::Background) };
    let output =
        speak_to.map_or(if files.is_empty() { Output::Speaker } else { Output::Silent }, Output::Wav);
    let input = if files.is_empty() { Input::Devices } else { Input::Files(files) };
    let is_live = matches!(input, Input::Devices);
    let host = Host::reach(context, settings).await?;
    let heard = async {
        let settings = settings.preferring(host.user().await?.preferences);
        let printer = Printer::new(Style::Transcript(settings.time_zone()?).unless_json(context.json));
        let audio = Some(load_audio(&settings, input, output).await?);
        let join = session.map_or(fresh, Join::Session);
        let (bridge, events) = Device::local(&host, context).start_bridge(join, audio, None, None).await?;
        // With files, Whisper wants the cores at once.
        if is_live {
            host.warm_up().await;
        }
        let heard = report(events, printer, is_live, observe).await;
        bridge.stop().await;
        heard
    };
    let heard = heard.await;
    host.stop().await;
    heard
}

async fn report(
    mut events: mpsc::Receiver<BridgeEvent>,
    mut printer: Printer,
    is_live: bool,
    mut observe: impl FnMut(&Message),
) -> Result<()> {
    let mut signals = Signals::catch()?;
    let mut troubles: Vec<String> = Vec::new();
    let mut last_reply = String::new();
    loop {
        let event = tokio::select! {
            event = events.recv() => event,
            () = signals.next() => if is_live { return Ok(()) } else { bail!("stopped before the end of the files") },
        };
        let trouble = match event {
            None | Some(BridgeEvent::Finished) => break,
            Some(BridgeEvent::Failed(refusal)) => bail!(refusal),
            Some(BridgeEvent::Message(message)) => {
                observe(&message);
                if message.role == Role::Assistant {
                    last_reply = printable(&message.text);
                }
                printer.message(&message, false)?;
                continue;
            }
            Some(BridgeEvent::Question(question)) => {
                eprintln!("Still open: {}", question.text);
                continue;
            }
            Some(BridgeEvent::FileFailed { error, .. } | BridgeEvent::Status(Status::Trouble(error))) => {
                error
            }
            Some(BridgeEvent::Error(refusal)) => refusal.message,
            Some(BridgeEvent::Handled { outcome: Outcome::Failed, .. }) if !is_live => {
                format!("an instruction failed: {last_reply}")
            }
            Some(BridgeEvent::Status(status)) if is_live || matches!(status, Status::Unlinked { .. }) => {
                eprintln!("[{status}]");
                continue;
            }
            Some(
                BridgeEvent::Status(_)
                | BridgeEvent::Panel(_)
                | BridgeEvent::StatusChanged(_)
                | BridgeEvent::Token { .. }
                | BridgeEvent::Handled { .. },
            ) => continue,
        };
        if is_live {
            eprintln!("{trouble}");
        } else if !troubles.contains(&trouble) {
            troubles.push(trouble);
        }
    }
    ensure!(troubles.is_empty(), "{}", troubles.join("\n"));
    Ok(())
}
