//! The Bridge's supervision tree.

use std::sync::Arc;

use anyhow::{Context, Result};
use jarvis_audio::{AbortHandle, Reference, Segment, Timeline, WavFile};
use jarvis_coding::CodeTools;
use jarvis_local_tools::Toolbox;
use jarvis_protocol::{
    ClientEvent, ErrorCode, Hello, Join, PROTOCOL_VERSION, Refusal, SessionType, Track, capability,
};
use jarvis_supervisor::{Address, Child, Restart, Supervisor};
use parking_lot::Mutex;
use tokio::{
    sync::{mpsc, watch},
    task::JoinHandle,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    Audio, BridgeEvent, BridgeHandle, BridgeParts, Desk, Engines, Input, Output, Sighting, Tools,
    backlog::Backlog,
    bridge::{self, Senses},
    code_run::CodeRuns,
    desk::DeskState,
    ears::{self, Ears, EarsControl, Source},
    events::Reporter,
    local_tools::{self, LocalTools},
    pause::Pause,
    threads::Threads,
    tracks::Tracks,
    transcriber,
    uplink::Uplink,
    voice::{self, Outlet, Voice},
};

const NOT_SERVED: &str = "off the record, the speech server is sent nothing; type the instruction instead";

/// A running Bridge. Dropping it stops it, but only `stop` waits, as a process must before it exits.
pub struct Bridge {
    handle: BridgeHandle,
    running: DropGuard,
    stopping: JoinHandle<()>,
}

/// The tree as it is put together. Each part adds its actors, and its capabilities to the `Hello`.
struct Tree {
    children: Vec<Child>,
    hello: Hello,
    actor: Address<bridge::Msg>,
    voice: Option<Address<voice::Msg>>,
    /// For the transcription and the synthesis in progress when the Bridge stops.
    aborts: Vec<AbortHandle>,
    pause: Pause,
    off_the_record: Pause,
    senses: Senses,
    reporter: Reporter,
    timeline: Timeline,
    threads: Threads,
    stopped: CancellationToken,
}

impl Bridge {
    /// Returns at once. A missing device or Core is an event, and not an error.
    pub async fn start(parts: BridgeParts) -> Result<(Self, mpsc::Receiver<BridgeEvent>)> {
        let BridgeParts { dialer, join, device, outbox, audio, tools, desk } = parts;
        let (reporter, events) = Reporter::new(desk.is_some());
        let mut tree = Tree::new(join, device, reporter);
        let vocabulary =
            audio.as_ref().map(|audio| audio.engines.speech_to_text.vocabulary()).unwrap_or_default();
        let desk_state = tree.add_desk(desk.as_ref(), audio.as_ref())?;
        let mut tracks = match audio {
            Some(audio) => tree.add_audio(audio)?,
            None => Tracks::none(tree.timeline),
        };
        tracks.set_call(matches!(join, Join::Latest(SessionType::Call) | Join::New(SessionType::Call)));
        tools.iter().for_each(|tools| tree.offer(tools));

        let Tree {
            children,
            hello,
            actor,
            voice,
            aborts,
            pause,
            off_the_record,
            senses,
            reporter,
            threads,
            stopped,
            ..
        } = tree;
        hello.validate().context("the device's name cannot be used")?;
        let uplink = Uplink::new(dialer, hello, &outbox, pause, actor.clone(), reporter.clone())?;
        let handle = BridgeHandle { actor: actor.clone(), audience: senses.audience.clone() };
        let kept = bridge::Kept { uplink, tracks, vocabulary, desk: desk_state, senses, off_the_record };
        let kept = Arc::new(tokio::sync::Mutex::new(kept));

        let supervisor = Supervisor::start("Bridge", children).await?;
        let core = outbox.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (tools, code) =
            tools.map(|tools| start_tools(tools, core, &supervisor, actor.clone(), &threads)).unzip();
        let ((tools, toolbox), address, code) = (tools.unzip(), actor.clone(), code.flatten());
        let arguments =
            bridge::Arguments { kept: kept.clone(), address, voice, tools, toolbox, code, reporter };
        supervisor
            .add(Child::new("Bridge", Restart::Always, &actor, move || (bridge::Bridge, arguments.clone())));
        let running = stopped.clone().drop_guard();
        let stopping = tokio::spawn(async move {
            stopped.cancelled().await;
            aborts.iter().for_each(AbortHandle::abort);
            supervisor.stop().await;
            kept.lock().await.close();
            drop(kept);
            threads.wait().await;
        });
        Ok((Self { handle, running, stopping }, events))
    }

    pub fn handle(&self) -> BridgeHandle {
        self.handle.clone()
    }

    /// Sends what the user typed, or a change of the Session's status, in its place among what is heard.
    pub fn send(&self, event: ClientEvent) {
        self.handle.actor.send(bridge::Msg::Typed(Box::new(event)));
    }

    /// Ends the Bridge actor's current run as a crash would. It restarts, and loses no input.
    pub fn restart(&self) {
        self.handle.actor.kill();
    }

    /// Falls silent, ends running commands and code runs, closes the devices and the link, and waits for its threads.
    pub async fn stop(self) {
        drop(self.running);
        let _ = self.stopping.await;
    }
}

impl Tree {
    fn new(join: Join, device: String, reporter: Reporter) -> Self {
        let hello = Hello {
            protocol: PROTOCOL_VERSION,
            connector_type: "desktop".to_owned(),
            link_id: device,
            capabilities: Vec::new(),
            tools: Vec::new(),
            join,
            cursor: None,
        };
        let timeline = Timeline::start();
        Self {
            children: Vec::new(),
            hello,
            actor: Address::default(),
            voice: None,
            aborts: Vec::new(),
            pause: Pause::new(timeline),
            off_the_record: Pause::new(timeline),
            senses: Senses::default(),
            reporter,
            timeline,
            threads: Threads::default(),
            stopped: CancellationToken::new(),
        }
    }

    fn add_desk(&mut self, desk: Option<&Desk>, audio: Option<&Audio>) -> Result<DeskState> {
        let sightings = watch::Sender::new(Sighting::default());
        #[cfg(target_os = "linux")]
        if let Some(desk) = desk.filter(|_| audio.is_some_and(|audio| matches!(audio.input, Input::Devices)))
        {
            self.children.push(crate::meeting::watcher(desk.environment.clone(), sightings.clone()));
        }
        let always_loopback = audio.is_some_and(|audio| audio.settings.loopback);
        let state = DeskState::new(
            desk,
            always_loopback,
            sightings.subscribe(),
            self.timeline,
            self.reporter.clone(),
        )?;
        // Files and the speaker do not wait for the Bridge actor's first orders.
        self.off_the_record.set(state.saved.switches.here.off_the_record);
        self.senses.speaker.send_replace(state.settings.speaker.clone());
        Ok(state)
    }

    fn add_audio(&mut self, Audio { settings, engines, input, output }: Audio) -> Result<Tracks> {
        settings.validate()?;
        self.hello.capabilities.push(capability::MICROPHONE.to_owned());
        self.add_voice(&engines, output)?;
        self.aborts.push(engines.speech_to_text.abort_handle());
        self.aborts.extend(engines.voice.as_ref().map(|voice| voice.abort_handle()));

        let live = matches!(input, Input::Devices).then_some(self.timeline);
        // Dropping the words afterwards is too late when a server has had the sound.
        let is_served = engines.speech_to_text.is_served();
        let (pause, off_the_record) = (self.pause.clone(), self.off_the_record.clone());
        let withhold = move |segment: &Segment| {
            let covers = |pause: &Pause| is_served && pause.covers_samples_of(segment, live.is_some());
            let private = || Refusal::new(ErrorCode::SessionPaused, NOT_SERVED);
            covers(&pause).then(Pause::refusal).or_else(|| covers(&off_the_record).then(private))
        };
        let Self { actor, reporter, threads, stopped, .. } = &*self;
        let (queue, backlog) = Backlog::new(live, self.senses.audience.clone(), !is_served);
        let unread =
            transcriber::start(engines.speech_to_text, withhold, backlog, actor, reporter, threads, stopped)?;

        let sources = match input {
            Input::Files(files) => vec![Source::Files(Arc::new(Mutex::new(files.into())))],
            Input::Devices => vec![Source::Device(Track::Microphone), Source::Device(Track::Loopback)],
        };
        let played = Reference::default();
        for source in sources {
            let (track, control) = (source.track(), EarsControl::default());
            let arguments = ears::Arguments {
                source,
                control: control.clone(),
                played: played.clone(),
                audience: self.senses.audience.clone(),
                floor: self.senses.floor.clone(),
                timeline: self.timeline,
                onnx: engines.onnx.clone(),
                wake_front_end: engines.wake_front_end.clone(),
                settings: settings.clone(),
                queue: queue.clone(),
                reporter: self.reporter.clone(),
                threads: self.threads.clone(),
            };
            self.children.push(Child::new(
                format!("Ears ({track})"),
                Restart::Always,
                &control.address,
                move || (Ears, arguments.clone()),
            ));
            match track {
                Track::Microphone => self.senses.microphone = live.and(Some(control)),
                Track::Loopback => self.senses.loopback = Some(control),
            }
        }
        let (microphone, loopback) = (self.senses.microphone.clone(), self.senses.loopback.clone());
        Ok(Tracks::new(&settings, self.hello.link_id.clone(), live, unread, microphone, loopback))
    }

    fn add_voice(&mut self, engines: &Engines, output: Output) -> Result<()> {
        let voice = || engines.voice.clone().context("a Bridge that speaks needs a voice; load one");
        let outlet = match output {
            Output::Silent => return Ok(()),
            Output::Speaker => Outlet::Speaker(self.timeline, self.senses.speaker.subscribe()),
            Output::Wav(path) => {
                Outlet::Wav(Arc::new(Mutex::new(WavFile::create(&path, voice()?.sample_rate())?)))
            }
        };
        let arguments = voice::Arguments {
            text_to_speech: voice()?,
            outlet,
            floor: self.senses.floor.clone(),
            bridge: self.actor.clone(),
            reporter: self.reporter.clone(),
            threads: self.threads.clone(),
        };
        let address = self.voice.insert(Address::default());
        self.children.push(Child::new("Voice", Restart::Always, address, move || (Voice, arguments.clone())));
        self.hello.capabilities.push(capability::SPEECH_OUTPUT.to_owned());
        Ok(())
    }

    fn offer(&mut self, tools: &Tools) {
        self.hello.tools = tools.desktop.schemas();
        if tools.code.is_some() {
            self.hello.tools.extend(jarvis_coding::schemas());
        }
        self.hello.capabilities.push(capability::CONSENT.to_owned());
        self.hello.capabilities.extend(self.hello.tools.iter().map(|tool| tool.name.clone()));
    }
}

type Hosted = (Address<local_tools::Msg>, Arc<Toolbox>);

/// Starts LocalTools, and a CodeRun for each run whose end this Core has yet to hear of.
fn start_tools(
    Tools { mut desktop, code }: Tools,
    core: String,
    supervisor: &Supervisor,
    bridge: Address<bridge::Msg>,
    threads: &Threads,
) -> (Hosted, Option<Arc<CodeTools>>) {
    let workshop = code.map(Arc::new);
    if let Some(workshop) = workshop.clone() {
        desktop = desktop.with_own_pull_requests(move |page| workshop.is_own_pull_request(page.as_str()));
    }
    let toolbox = Arc::new(desktop);
    let code = workshop.map(|workshop| {
        let on_news = move || _ = bridge.send(bridge::Msg::RunNews);
        let (tools, left) = CodeTools::open(workshop, toolbox.clone(), core, on_news);
        let runs =
            CodeRuns { tools: Arc::new(tools), supervisor: supervisor.clone(), threads: threads.clone() };
        left.into_iter().for_each(|job| runs.launch(job));
        runs
    });
    let (address, tools) = (Address::default(), code.as_ref().map(|runs| runs.tools.clone()));
    let arguments = local_tools::Arguments { toolbox: toolbox.clone(), code, threads: threads.clone() };
    supervisor
        .add(Child::new("LocalTools", Restart::Always, &address, move || (LocalTools, arguments.clone())));
    ((address, toolbox), tools)
}
