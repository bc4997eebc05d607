//! A request whose arguments have been checked and resolved: what the user is shown, and what then runs.

use std::{fmt, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{
    Desktop, Tool,
    screen::{Region, Screen},
    visible,
};

/// Of a text, command, path or address. The user must be able to read all of it in a question.
const TEXT_BYTES: usize = 4096;
const DEFAULT_SECONDS: u64 = 30;
pub(crate) const LONGEST_SECONDS: u64 = 600;

pub(crate) enum Action {
    Screenshot { region: Option<Region> },
    TypeText { text: String },
    Click { place: Option<(u16, u16)>, button: Button, double: bool },
    RunCommand { command: String, folder: PathBuf, deadline: Duration },
    ReadFile { path: PathBuf },
    OpenUrl { url: Url },
    GetActiveWindow,
    ShareScreen { may_ask: bool },
    ReadScreen { may_ask: bool },
}

/// Reads a tool's arguments into variables of the same names. Any other name is an error.
macro_rules! read {
    ($arguments:expr => $($name:ident: $kind:ty),*) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Arguments { $($name: $kind),* }
        let Arguments { $($name),* } = parse($arguments)?;
    };
}

impl Action {
    /// It blocks, to look at the screen and the disk.
    pub fn prepare(tool: Tool, arguments: Value, desktop: &Desktop) -> Result<Self> {
        let check_on_screen =
            |region: Region| region.check_within(Screen::open(&desktop.environment)?.size()?);
        Ok(match tool {
            Tool::Screenshot => {
                read!(arguments => region: Option<Region>);
                region.map(check_on_screen).transpose()?;
                Self::Screenshot { region }
            }
            Tool::TypeText => {
                read!(arguments => text: String);
                let text = checked("text", text)?.replace("\r\n", "\n");
                if let Some(key) = text.chars().find(|key| key.is_control() && !matches!(key, '\n' | '\t')) {
                    bail!("`text` holds the control character {key:?}, which is not typed; remove it");
                }
                Self::TypeText { text }
            }
            Tool::Click => {
                read!(arguments => x: Option<u16>, y: Option<u16>, button: Option<Button>, double: Option<bool>);
                ensure!(x.is_some() == y.is_some(), "give both `x` and `y`, or neither");
                let place = x.zip(y);
                place.map(|(x, y)| check_on_screen(Region { x, y, width: 1, height: 1 })).transpose()?;
                Self::Click { place, button: button.unwrap_or(Button::Left), double: double.unwrap_or(false) }
            }
            Tool::RunCommand => {
                read!(arguments => command: String, folder: Option<String>, seconds: Option<u64>);
                let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
                ensure!(
                    (1..=LONGEST_SECONDS).contains(&seconds),
                    "`seconds` must be from 1 to {LONGEST_SECONDS}"
                );
                let folder = checked("folder", folder.filter(|name| !name.is_empty()).unwrap_or("~".into()))?;
                Self::RunCommand {
                    command: checked("command", command)?,
                    folder: desktop.folders.working_folder(&folder)?,
                    deadline: Duration::from_secs(seconds),
                }
            }
            Tool::ReadFile => {
                read!(arguments => path: String);
                Self::ReadFile { path: desktop.folders.readable_file(&checked("path", path)?)? }
            }
            Tool::OpenUrl => {
                read!(arguments => url: String);
                const REMEDY: &str = "give an address that starts with http:// or https://";
                let url = Url::parse(&checked("url", url)?)
                    .map_err(|error| anyhow!("`url` is not an address ({error}); {REMEDY}"))?;
                ensure!(
                    matches!(url.scheme(), "http" | "https"),
                    "{}: is not opened; {REMEDY}",
                    url.scheme()
                );
                Self::OpenUrl { url }
            }
            Tool::GetActiveWindow => {
                read!(arguments =>);
                Self::GetActiveWindow
            }
            Tool::ShareScreen => {
                read!(arguments => only_if_allowed: Option<bool>);
                Self::ShareScreen { may_ask: only_if_allowed != Some(true) }
            }
            Tool::ReadScreen => {
                read!(arguments => only_if_allowed: Option<bool>);
                Self::ReadScreen { may_ask: only_if_allowed != Some(true) }
            }
        })
    }

    pub fn may_ask(&self) -> bool {
        !matches!(self, Self::ShareScreen { may_ask: false } | Self::ReadScreen { may_ask: false })
    }
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    let arguments = if arguments.is_null() { Value::Object(Default::default()) } else { arguments };
    ensure!(arguments.is_object(), "the arguments must be a JSON object");
    serde_json::from_value(arguments).context("the arguments do not fit the tool's schema")
}

fn checked(name: &str, text: String) -> Result<String> {
    ensure!(!text.is_empty(), "`{name}` is empty");
    ensure!(
        text.len() <= TEXT_BYTES,
        "`{name}` is {} bytes, and the limit is {TEXT_BYTES}; send less",
        text.len()
    );
    ensure!(!text.contains('\0'), "`{name}` holds a NUL character; remove it");
    Ok(text)
}

/// Completes "Jarvis wants to".
impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |path: &PathBuf| visible(&path.to_string_lossy());
        match self {
            Self::Screenshot { region: None } => write!(formatter, "save a picture of the whole screen"),
            Self::Screenshot { region: Some(region) } => write!(formatter, "save a picture of {region}"),
            Self::TypeText { text } => {
                write!(formatter, "type into the window that has the focus:\n    {}", visible(text))
            }
            Self::Click { place, button, double } => {
                let verb = if *double { "double-click" } else { "click" };
                let place = place.map_or("where the pointer is".into(), |(x, y)| format!("at {x}, {y}"));
                write!(formatter, "{verb} the {} button {place}", button.name())
            }
            Self::RunCommand { command, folder, deadline } => {
                let (folder, seconds) = (shown(folder), deadline.as_secs());
                write!(formatter, "run in {folder}, for up to {seconds} s:\n    {}", visible(command))
            }
            Self::ReadFile { path } => write!(formatter, "read and send to the Core:\n    {}", shown(path)),
            Self::OpenUrl { url } => write!(formatter, "open in the browser:\n    {}", visible(url.as_str())),
            Self::GetActiveWindow => write!(formatter, "tell the Core which window has the focus"),
            Self::ReadScreen { .. } => {
                write!(formatter, "send the text on the screen to the Core, for a language model to read")
            }
            Self::ShareScreen { .. } => write!(
                formatter,
                "send a picture of the whole screen to the Core, for a language model to read"
            ),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Button {
    Left,
    Right,
    Middle,
}

impl Button {
    pub fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Middle => "middle",
        }
    }
}
