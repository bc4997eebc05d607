//! The standing rule for each tool. Answers are read at each call, so a change needs no restart.

use std::{
    collections::BTreeMap,
    fmt, fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

use crate::{DesktopSettings, Rule, Tool, private};

pub struct Rules {
    settings: BTreeMap<Tool, Rule>,
    /// A file for each tool, so that two writers cannot undo each other.
    answers: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Default,
    Settings,
    /// An answer to a question, or `jarvis consent`.
    Remembered,
}

impl Rules {
    pub fn new(home: &Path, settings: &DesktopSettings) -> Self {
        Self { settings: settings.consent.clone(), answers: home.join("consent") }
    }

    /// `never` in the settings comes first, then what is remembered, then the settings, then the default.
    pub fn of(&self, tool: Tool) -> Result<(Rule, Source)> {
        Ok(match (self.settings.get(&tool), self.remembered(tool)?) {
            (Some(Rule::Never), _) => (Rule::Never, Source::Settings),
            (_, Some(rule)) => (rule, Source::Remembered),
            (Some(rule), None) => (*rule, Source::Settings),
            (None, None) => (tool.default_rule(), Source::Default),
        })
    }

    pub fn remember(&self, tool: Tool, rule: Rule) -> Result<()> {
        if rule != Rule::Never && self.settings.get(&tool) == Some(&Rule::Never) {
            bail!("{tool} is \"never\" under [desktop.consent] in jarvis.toml; change it there");
        }
        let (path, draft) =
            (self.answers.join(tool.name()), self.answers.join(format!(".{}", fastrand::u64(..))));
        let write = || {
            private::folder(&self.answers)?;
            let mut file = private::file().open(&draft)?;
            writeln!(file, "{rule}")?;
            file.sync_all()?;
            fs::rename(&draft, &path)
        };
        write().with_context(|| format!("cannot remember the answer in {}", path.display()))
    }

    pub fn forget(&self, tool: Tool) -> Result<()> {
        let path = self.answers.join(tool.name());
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", path.display())),
        }
    }

    /// An answer that cannot be read may have been "never", so it is an error and not the default.
    fn remembered(&self, tool: Tool) -> Result<Option<Rule>> {
        let path = self.answers.join(tool.name());
        let damaged = || format!("{} holds no answer; run `jarvis consent reset {tool}`", path.display());
        let word = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(damaged)?,
        };
        let mut rules = [Rule::Always, Rule::Ask, Rule::Never].into_iter();
        rules.find(|rule| rule.to_string() == word.trim()).map(Some).with_context(damaged)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Default => "default",
            Self::Settings => "jarvis.toml",
            Self::Remembered => "remembered",
        })
    }
}
