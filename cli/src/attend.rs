//! Running the Bridge of `up` and `bridge`, for the terminal and the panel.

use anyhow::Result;
use jarvis_bridge::{Audio, Bridge, Desk, Input, Output, Tools};
use jarvis_coding::Workshop;
use jarvis_local_tools::{Environment, Toolbox};
use jarvis_protocol::{Join, SessionType};
use tokio::sync::mpsc;

use crate::{
    console::{Console, Sources},
    context::Context,
    device::Device,
    panel::HomePanel,
    printer::{Printer, Style},
    settings::Settings,
    terminal::{Keyboard, Signals},
};

pub enum Hearing {
    Loaded(Box<Audio>),
    /// The Bridge runs without, and starts again with it if a retry from the dashboard works.
    Failed(Input, Output),
    Unwanted,
}

impl Hearing {
    /// With `is_needed`, a failure that nobody could retry is an error.
    pub async fn load(
        panel: &HomePanel,
        settings: &Settings,
        input: Input,
        output: Output,
        is_needed: bool,
    ) -> Result<Self> {
        if panel.flags.no_audio {
            return Ok(Self::Unwanted);
        }
        match panel.load_audio(settings, input.clone(), output.clone()).await {
            Ok(audio) => Ok(Self::Loaded(Box::new(audio))),
            Err(error) if is_needed && !panel.is_attended() => {
                Err(error.context("Jarvis cannot hear or speak (with --no-audio it need not)"))
            }
            Err(error) => {
                eprintln!("Jarvis cannot hear or speak: {error:#}. Typed chat still works.");
                Ok(Self::Failed(input, output))
            }
        }
    }
}

pub async fn attend(
    device: Device,
    mut hearing: Hearing,
    panel: &HomePanel,
    context: &Context,
    settings: &Settings,
) -> Result<()> {
    let (style, mut keyboard) = match panel.flags.child || panel.flags.quiet {
        true => (Style::Nothing, Keyboard::none()),
        false => (Style::Transcript(settings.time_zone()?).unless_json(context.json), Keyboard::open()),
    };
    let (mut printer, mut signals) = (Printer::new(style), Signals::catch()?);
    loop {
        let (audio, lacking) = match hearing {
            Hearing::Loaded(audio) => (Some(*audio), None),
            Hearing::Failed(input, output) => (None, Some((input, output))),
            Hearing::Unwanted => (None, None),
        };
        let (bridge, sources) = start(device.clone(), audio, panel, context, &panel.latest(settings)).await?;
        let console = Console::new(&bridge, &panel.computer.board, &mut printer);
        let mended = tokio::select! {
            ended = console.run(sources, &mut keyboard, &mut signals) => ended.map(|()| None),
            Some(audio) = load_after_retry(panel, settings, lacking) => Ok(Some(audio)),
        };
        bridge.stop().await;
        let Some(audio) = mended? else { return Ok(()) };
        hearing = Hearing::Loaded(Box::new(audio));
    }
}

async fn start(
    device: Device,
    audio: Option<Audio>,
    panel: &HomePanel,
    context: &Context,
    settings: &Settings,
) -> Result<(Bridge, Sources)> {
    let (environment, (asker, questions)) = (Environment::of_this_process(), mpsc::channel(1));
    let desktop = Toolbox::open(&context.home, &settings.desktop, environment.clone(), Some(asker)).await?;
    let names: Vec<_> = desktop.schemas().into_iter().map(|tool| tool.name).collect();
    eprintln!("Local tools on {}: {}.", device.name, names.join(", "));
    let exclusions = desktop.exclusions();
    let workshop = Workshop::new(&context.home, &settings.code, &settings.desktop, environment.clone());
    let tools = Tools { desktop, code: workshop.find_git().is_ok().then_some(workshop) };
    let desk = Desk {
        settings: settings.bridge.clone(),
        state_file: context.home.join("bridge-state.json"),
        environment,
    };
    let ways = if audio.is_some() { "Say \"Jarvis\" with a request, or type one" } else { "Type a request" };
    let join = Join::Latest(if panel.flags.copilot { SessionType::Copilot } else { SessionType::Background });
    let (bridge, events) = device.start_bridge(join, audio, Some(tools), Some(desk)).await?;
    let replies = panel.computer.bridge_runs(bridge.handle(), exclusions);
    eprintln!("Jarvis is up. {ways}. /pause and /resume stop and start recording; Ctrl-C quits.");
    Ok((bridge, Sources { events, questions, replies }))
}

async fn load_after_retry(
    panel: &HomePanel,
    settings: &Settings,
    lacking: Option<(Input, Output)>,
) -> Option<Audio> {
    let (input, output) = lacking?;
    loop {
        let settings = panel.retry(settings.clone()).await;
        match panel.load_audio(&settings, input.clone(), output.clone()).await {
            Ok(audio) => return Some(audio),
            Err(error) => eprintln!("Jarvis still cannot hear or speak: {error:#}"),
        }
    }
}
