//! Code runs: a coding agent at work on a ticket, on the Member's own computer.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// The Bridge's tools for code runs. Calling any of them twice with the same arguments does no more than once.
pub mod code_tool {
    /// No arguments. Gives `CodeRuns`.
    pub const LIST: &str = "list_code_runs";
    /// Takes `Mapping`, and gives it back with the folder's whole path.
    pub const MAP: &str = "map_repository";
    /// Takes `CodeTask`, and gives its `CodeRun` as soon as the coding agent has been started.
    pub const START: &str = "start_code_run";
    /// Takes `RunChoice`, and gives its `CodeRun` once that has ended. That end is not reported.
    pub const STOP: &str = "stop_code_run";
    /// Takes `RunChoice`, and gives its `CodeRun`.
    pub const PUSH: &str = "push_code_run";

    pub const ALL: [&str; 5] = [LIST, MAP, START, STOP, PUSH];
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CodeRuns {
    /// The keys of the projects that have a repository on this device.
    pub projects: Vec<String>,
    /// The latest few, oldest first.
    pub runs: Vec<CodeRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub project: String,
    /// A path, or the repository's name as it was spoken.
    pub folder: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CodeTask {
    pub run: RunId,
    /// Its key, which names its project.
    pub ticket: String,
    pub title: String,
    /// What the coding agent is told.
    pub prompt: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunChoice {
    pub run: RunId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CodeRun {
    pub id: RunId,
    /// The Session whose turn started it.
    pub session: SessionId,
    pub ticket: String,
    pub title: String,
    /// The coding agent's name, such as "OpenCode".
    pub agent: String,
    pub branch: String,
    /// The branch that it started from, and that its pull request is for.
    pub base: String,
    pub worktree: String,
    /// `owner/name`, if the remote's address has that form.
    pub repository: Option<String>,
    #[schemars(with = "String")]
    pub started: Timestamp,
    pub state: RunState,
    pub is_pushed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum RunState {
    /// `activity` is the latest thing that the coding agent did, such as "edit src/cart.js".
    Working {
        activity: Option<String>,
    },
    /// The device is asking its user whether the coding agent may do `action`.
    Asking {
        action: String,
    },
    Testing {
        command: String,
    },
    Ended(RunEnd),
}

/// What a run left. Whatever it changed is committed on its branch, however it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunEnd {
    /// Why the coding agent did not finish, as a clause such as "it was silent for 10 minutes".
    pub halted: Option<String>,
    pub files_changed: usize,
    pub lines_added: usize,
    pub lines_removed: usize,
    pub tests: TestOutcome,
    /// The coding agent's last words, which prove nothing.
    pub account: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "tests", rename_all = "snake_case")]
pub enum TestOutcome {
    /// The repository has no test command, or there was nothing to test.
    NotRun,
    Passed {
        command: String,
    },
    /// `output` is the end of what it printed.
    Failed {
        command: String,
        output: String,
    },
}
