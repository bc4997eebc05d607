//! One desktop: which tools work on it, and running them. Consent has been given by then.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    DesktopSettings, Environment, Exclusions, Tool,
    action::Action,
    browser, command,
    folders::Folders,
    input::Input,
    picture, reading,
    screen::Screen,
    screenshots,
    sight::{self, Sight},
};

/// For a display or a disk that has stopped answering. Typing the longest text takes less.
const BLOCKING_DEADLINE: Duration = Duration::from_secs(300);

pub struct Desktop {
    pub(crate) environment: Environment,
    pub(crate) folders: Folders,
    pub(crate) exclusions: Exclusions,
    screenshots: PathBuf,
}

impl Desktop {
    /// `home` is Jarvis's own.
    pub fn new(home: &Path, settings: &DesktopSettings, environment: Environment) -> Self {
        let environment = environment.without_secrets(&settings.variables);
        let folders = Folders::new(&settings.folders, home, &environment);
        let exclusions = Exclusions::default();
        exclusions.set(&settings.excluded_applications);
        Self { environment, folders, exclusions, screenshots: home.join("screenshots") }
    }

    /// What the tool would work with, or why it cannot work and how to mend that. It blocks.
    pub fn check(&self, tool: Tool) -> Result<String> {
        let environment = &self.environment;
        match tool {
            Tool::Screenshot | Tool::ShareScreen => {
                let screen = Screen::open(environment)?;
                screen.check_capture()?;
                screen.size().map(|(width, height)| format!("a screen of {width} by {height}"))
            }
            Tool::ReadScreen => {
                Screen::open(environment)?.check_capture()?;
                reading::find_tesseract(environment).map(|program| program.display().to_string())
            }
            Tool::GetActiveWindow => Screen::open(environment)?.check_windows().map(|()| "ready".into()),
            Tool::TypeText | Tool::Click => Input::open(environment).map(|_| "ready".into()),
            Tool::RunCommand => Ok(command::SHELL.into()),
            Tool::ReadFile => self.folders.check(),
            Tool::OpenUrl => browser::check(environment),
        }
    }

    pub(crate) async fn run(self: &Arc<Self>, action: Action, cancel: &CancellationToken) -> Result<Value> {
        // So that typing cannot go on once nothing waits for it.
        let cancel = cancel.child_token();
        let _ended = cancel.clone().drop_guard();
        match action {
            Action::RunCommand { command, folder, deadline } => Ok(json!(
                command::run_command(&command, &folder, deadline, &self.environment, &cancel).await?
            )),
            Action::OpenUrl { url } => browser::open(&url, &self.environment).await,
            Action::ReadFile { path } => self.blocking(move |desktop| desktop.folders.read(&path)).await,
            Action::Screenshot { region } => {
                self.blocking(move |desktop| {
                    screenshots::keep(&desktop.sight()?.cut_to(region), &desktop.screenshots)
                })
                .await
            }
            Action::ShareScreen { .. } => {
                self.blocking(|desktop| picture::fitted(desktop.sight()?.picture)).await
            }
            Action::ReadScreen { .. } => {
                let pages = self.blocking(|desktop| Ok(reading::pages(&desktop.sight()?))).await?;
                reading::read(pages, &self.environment, &cancel).await
            }
            Action::TypeText { text } => {
                self.blocking(move |desktop| Input::open(&desktop.environment)?.type_text(&text, &cancel))
                    .await
            }
            Action::Click { place, button, double } => {
                self.blocking(move |desktop| Input::open(&desktop.environment)?.click(place, button, double))
                    .await
            }
            Action::GetActiveWindow => {
                let active = |desktop: &Self| {
                    sight::active_window(&Screen::open(&desktop.environment)?, &desktop.exclusions)
                };
                let window = self.blocking(active).await?;
                Ok(json!({ "title": window.title, "application": window.application }))
            }
        }
    }

    fn sight(&self) -> Result<Sight> {
        Sight::take(&Screen::open(&self.environment)?, &self.exclusions)
    }

    pub(crate) async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let desktop = self.clone();
        let work = tokio::task::spawn_blocking(move || work(&desktop));
        let ended = tokio::time::timeout(BLOCKING_DEADLINE, work).await;
        ended.context("the display or the disk does not answer")?.context("the tool crashed")?
    }
}
