//! The Bridge's supervision tree.

use std::sync::{Arc, Mutex};

use anyhow::Context;
use jarvis_audio::{Timeline, WavFile};
use jarvis_protocol::{Join, SessionType, Track, capability};
use jarvis_supervisor::{Address, Child, Restart, Supervisor};
use tokio::{sync::mpsc, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    BridgeEvent, BridgeParts, Input, Output, bridge,
    ears::{self, Ears, Source},
    events::Reporter,
    threads::Threads,
    tracks::Tracks,
    transcriber,
    uplink::Uplink,
    voice::{self, Outlet, Voice},
};

/// A running Bridge. Dropping it stops it, but only `stop` waits, as a process must before it exits.
pub struct Bridge {
    actor: Address<bridge::Msg>,
    running: DropGuard,
    stopping: JoinHandle<()>,
}

impl Bridge {
    /// Returns at once. A missing device or Core is an event, and not an error.
    pub async fn start(parts: BridgeParts) -> anyhow::Result<(Self, mpsc::Receiver<BridgeEvent>)> {
        let BridgeParts { dialer, join, settings, engines, input, output } = parts;
        settings.validate()?;
        let (reporter, events) = Reporter::new();
        let (timeline, threads, actor) = (Timeline::start(), Threads::default(), Address::default());
        let mut children = Vec::new();
        let mut capabilities = vec![capability::MICROPHONE.to_owned()];

        let mut voice = None;
        if !matches!(output, Output::Silent) {
            let text_to_speech = engines.voice.context("a Bridge that speaks needs a voice; load one")?;
            let outlet = match &output {
                Output::Wav(path) => {
                    Outlet::Wav(Arc::new(Mutex::new(WavFile::create(path, text_to_speech.sample_rate())?)))
                }
                _ => Outlet::Speaker(timeline),
            };
            let arguments = voice::Arguments {
                text_to_speech,
                outlet,
                bridge: actor.clone(),
                reporter: reporter.clone(),
                threads: threads.clone(),
            };
            let address = voice.insert(Address::default());
            children.push(Child::new("Voice", Restart::Always, address, move || (Voice, arguments.clone())));
            capabilities.push(capability::SPEECH_OUTPUT.to_owned());
        }

        let stopped = CancellationToken::new();
        let (queue, unread) =
            transcriber::start(engines.speech_to_text, &actor, &reporter, &threads, &stopped)?;

        let live = matches!(input, Input::Devices).then_some(timeline);
        let sources = match input {
            Input::Files(files) => vec![Source::Files(Arc::new(Mutex::new(files.into())))],
            Input::Devices if settings.loopback => {
                vec![Source::Device(Track::Microphone), Source::Device(Track::Loopback)]
            }
            Input::Devices => vec![Source::Device(Track::Microphone)],
        };
        let mut loopback = None;
        for source in sources {
            let (track, address) = (source.track(), Address::default());
            let arguments = ears::Arguments {
                source,
                timeline,
                onnx: engines.onnx.clone(),
                wake_front_end: engines.wake_front_end.clone(),
                settings: settings.clone(),
                queue: queue.clone(),
                reporter: reporter.clone(),
                threads: threads.clone(),
            };
            children.push(Child::new(format!("Ears ({track})"), Restart::Always, &address, move || {
                (Ears, arguments.clone())
            }));
            loopback = (track == Track::Loopback).then_some(address);
        }

        let mut tracks = Tracks::new(&settings, live, unread, loopback);
        tracks.set_call(matches!(join, Join::Latest(SessionType::Call) | Join::New(SessionType::Call)));
        let uplink = Uplink::new(dialer, join, capabilities, actor.clone(), reporter.clone());
        let arguments = bridge::Arguments {
            kept: Arc::new(bridge::Kept { uplink, tracks }.into()),
            address: actor.clone(),
            voice,
            reporter,
        };
        children
            .push(Child::new("Bridge", Restart::Always, &actor, move || (bridge::Bridge, arguments.clone())));

        let supervisor = Supervisor::start("Bridge", children).await?;
        let running = stopped.clone().drop_guard();
        let stopping = tokio::spawn(async move {
            stopped.cancelled().await;
            engines.abort.abort();
            supervisor.stop().await;
            threads.wait().await;
        });
        Ok((Self { actor, running, stopping }, events))
    }

    /// Ends the Bridge actor's current run as a crash would. It restarts, and loses no input.
    pub fn restart(&self) {
        self.actor.kill();
    }

    /// Falls silent, closes the devices and the link, and waits for its threads.
    pub async fn stop(self) {
        drop(self.running);
        let _ = self.stopping.await;
    }
}
