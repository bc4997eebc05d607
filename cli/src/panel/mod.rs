//! The panel of `up` and `bridge`. It starts before all else, so that the dashboard can show the downloads.

mod computer;
mod device_settings;
mod downloads;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
pub use computer::{ConsentReply, CoreApi, ThisComputer};
pub use downloads::Job;
use jarvis_bridge::{Audio, Input, Output};
use jarvis_local_tools::open_in_browser;
use jarvis_panel::{Panel, PanelError, PanelFolder};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::{context::Context, printer, settings::Settings, voice::load_audio};

#[derive(Clone, Copy, clap::Args)]
pub struct Flags {
    /// Do not open the dashboard in the browser
    #[arg(long)]
    no_open: bool,
    /// Print a link to the dashboard as the first line, and open no browser
    #[arg(long)]
    link: bool,
    /// For a parent program: as --link, but print and take nothing more, and stop when standard input closes
    #[arg(long)]
    pub child: bool,
    /// For a service: open no browser, print no Message and take no typed line
    #[arg(long)]
    pub quiet: bool,
    /// Neither hear nor speak, and load no models for that
    #[arg(long)]
    pub no_audio: bool,
    /// Work in the latest COPILOT Session, instead of today's BACKGROUND one
    #[arg(long)]
    pub copilot: bool,
}

pub struct HomePanel {
    pub computer: Arc<ThisComputer>,
    pub flags: Flags,
    context: Context,
    /// None if another Jarvis in this home has it.
    listening: Option<Panel>,
    has_given_link: Arc<AtomicBool>,
}

impl HomePanel {
    /// `jobs` are those whose models will be needed.
    pub async fn start(flags: Flags, context: &Context, settings: &Settings, jobs: &[Job]) -> Result<Self> {
        if flags.child {
            stop_when_input_closes();
        }
        let computer = Arc::new(ThisComputer::new(context, settings, !flags.no_audio));
        computer.downloads.expect(jobs, settings)?;
        let (folder, prints_link) = (PanelFolder::of_home(&context.home), flags.link || flags.child);
        let started =
            Panel::start(folder.clone(), settings.panel.port, computer.board.clone(), computer.clone());
        let listening = match started.await {
            Err(taken @ PanelError::Taken) if !prints_link => {
                eprintln!("This Jarvis runs without a dashboard: {taken}.");
                None
            }
            started => Some(started?),
        };
        let has_given_link = Arc::new(AtomicBool::new(prints_link));
        if prints_link {
            let link = folder.new_link()?;
            printer::either(context.json, &link, &link.link)?;
        } else if listening.is_some() {
            eprintln!("`jarvis dashboard` opens the dashboard.");
            if settings.panel.open && !(flags.no_open || flags.quiet || context.json) {
                let (link, opened) = (folder.new_link()?.link, has_given_link.clone());
                tokio::spawn(
                    async move { opened.store(open_in_browser(&link).await.is_ok(), Ordering::Relaxed) },
                );
            }
        }
        Ok(Self { computer, flags, context: context.clone(), listening, has_given_link })
    }

    /// Whether somebody may be there to read an error and try again.
    pub fn is_attended(&self) -> bool {
        self.has_given_link.load(Ordering::Relaxed) || self.computer.board.audience().borrow().is_present
    }

    /// Gives the settings whose models were fetched, since the user may correct them before a retry.
    pub async fn fetch_for_core(&self, mut settings: Settings) -> Result<Settings> {
        while let Err(error) = self.computer.downloads.fetch(&Job::OF_CORE, &settings).await {
            if !self.is_attended() {
                return Err(error);
            }
            eprintln!("{error:#}\nThe dashboard can try again.");
            settings = self.retry(settings).await;
        }
        self.computer.settings.core_starts_with(&settings);
        Ok(settings)
    }

    pub async fn load_audio(&self, settings: &Settings, input: Input, output: Output) -> Result<Audio> {
        let downloads = &self.computer.downloads;
        downloads.fetch(Job::of_audio(&output), settings).await?;
        let audio = load_audio(settings, input, output).await;
        let audio = audio.inspect_err(|error| downloads.failed(Job::SpeechToText, error))?;
        self.computer.settings.audio_starts_with(settings);
        Ok(audio)
    }

    /// Waits until the user asks for another try, and gives the settings as they are then.
    pub async fn retry(&self, earlier: Settings) -> Settings {
        self.computer.downloads.retried().await;
        self.latest(&earlier)
    }

    /// The dashboard may have written the file since `earlier` was read.
    pub fn latest(&self, earlier: &Settings) -> Settings {
        let fresh = self.context.settings().map(|fresh| fresh.preferring(earlier.preferences.clone()));
        fresh.unwrap_or_else(|error| {
            eprintln!("Going on with the earlier settings: {error:#}");
            earlier.clone()
        })
    }

    pub async fn stop(self) {
        if let Some(panel) = self.listening {
            panel.stop().await;
        }
    }
}

/// By a signal, which ends a download as well as a running Bridge.
fn stop_when_input_closes() {
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        let _ = kill(Pid::this(), Signal::SIGTERM);
    });
}
