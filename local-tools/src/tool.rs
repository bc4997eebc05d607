//! The nine tools, as the Core and the user know them.

use std::{fmt, str::FromStr};

use jarvis_protocol::ToolSchema;
use serde_json::json;

use crate::{Rule, action::LONGEST_SECONDS, visible};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tool {
    Screenshot,
    TypeText,
    Click,
    RunCommand,
    ReadFile,
    OpenUrl,
    GetActiveWindow,
    ShareScreen,
    ReadScreen,
}

impl Tool {
    pub const ALL: [Self; 9] = [
        Self::Screenshot,
        Self::TypeText,
        Self::Click,
        Self::RunCommand,
        Self::ReadFile,
        Self::OpenUrl,
        Self::GetActiveWindow,
        Self::ShareScreen,
        Self::ReadScreen,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Screenshot => "screenshot",
            Self::TypeText => "type_text",
            Self::Click => "click",
            Self::RunCommand => "run_command",
            Self::ReadFile => "read_file",
            Self::OpenUrl => "open_url",
            Self::GetActiveWindow => "get_active_window",
            Self::ShareScreen => jarvis_protocol::SHARE_SCREEN,
            Self::ReadScreen => jarvis_protocol::READ_SCREEN,
        }
    }

    /// Reads run: a screenshot stays on the device, and no folder is readable until the user names it.
    pub(crate) fn default_rule(self) -> Rule {
        match self {
            Self::Screenshot | Self::ReadFile | Self::GetActiveWindow => Rule::Always,
            Self::TypeText | Self::Click | Self::RunCommand | Self::OpenUrl => Rule::Ask,
            Self::ShareScreen | Self::ReadScreen => Rule::Ask,
        }
    }

    /// Whether it can put text into a terminal, as a click can by pasting, or show the Core one. Such a tool
    /// never runs while a question is open.
    pub(crate) fn needs_the_window(self) -> bool {
        matches!(self, Self::TypeText | Self::Click | Self::ShareScreen | Self::ReadScreen)
    }

    pub(crate) fn captures(self) -> bool {
        matches!(self, Self::Screenshot | Self::ShareScreen | Self::ReadScreen)
    }

    /// Whether switching the screen off stops it.
    pub(crate) fn looks(self) -> bool {
        self.captures() || self == Self::GetActiveWindow
    }

    pub fn schema(self) -> ToolSchema {
        let text = |description: &str| json!({ "type": "string", "description": description });
        let at_least = |minimum: u32| json!({ "type": "integer", "minimum": minimum });
        let unasked = json!({ "only_if_allowed": {
            "type": "boolean",
            "description": "Refuse at once, where the user would have to be asked.",
        } });
        let (description, properties, required): (_, _, &[&str]) = match self {
            Self::Screenshot => (
                "Saves a picture of the screen, or of a region of it, on the user's computer.",
                json!({ "region": {
                    "type": "object",
                    "properties": { "x": at_least(0), "y": at_least(0), "width": at_least(1), "height": at_least(1) },
                    "required": ["x", "y", "width", "height"],
                    "additionalProperties": false,
                } }),
                &[],
            ),
            Self::TypeText => (
                "Types text into the window that has the focus.",
                json!({ "text": text("A line break presses Enter.") }),
                &["text"],
            ),
            Self::Click => (
                "Clicks at x and y, counted from the screen's top left, or else where the pointer is.",
                json!({
                    "x": at_least(0),
                    "y": at_least(0),
                    "button": { "type": "string", "enum": ["left", "right", "middle"] },
                    "double": { "type": "boolean" },
                }),
                &[],
            ),
            Self::RunCommand => (
                "Runs a shell command on the user's computer, and gives its output.",
                json!({
                    "command": text("For /bin/sh."),
                    "folder": text("Where it runs. By default, the user's home folder."),
                    "seconds": { "type": "integer", "minimum": 1, "maximum": LONGEST_SECONDS },
                }),
                &["command"],
            ),
            Self::ReadFile => (
                "Reads a text file in one of the folders that the user has allowed.",
                json!({ "path": text("Absolute, from ~, or relative to an allowed folder.") }),
                &["path"],
            ),
            Self::OpenUrl => (
                "Opens a web address in the user's browser.",
                json!({ "url": text("It starts with http:// or https://.") }),
                &["url"],
            ),
            Self::GetActiveWindow => {
                ("Gives the title and the application of the window that has the focus.", json!({}), &[])
            }
            Self::ShareScreen => {
                ("Sends a picture of the screen to the Core, for a language model to read.", unasked, &[])
            }
            Self::ReadScreen => {
                ("Sends the Core the text that the windows on the screen show.", unasked, &[])
            }
        };
        ToolSchema {
            name: self.name().to_owned(),
            description: description.to_owned(),
            input_schema: json!({
                "type": "object",
                "properties": properties,
                "required": required,
                "additionalProperties": false,
            }),
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Tool {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|tool| tool.name() == name).ok_or_else(|| {
            format!(
                "`{}` is not one of the local tools: {}",
                visible(name),
                Self::ALL.map(Self::name).join(", ")
            )
        })
    }
}
