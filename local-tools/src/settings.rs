//! `[desktop]` in `jarvis.toml`.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::{Permission, exclusions, visible};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DesktopSettings {
    /// Where `read_file` may read.
    pub folders: Vec<PathBuf>,
    /// Environment variables that commands get, beyond the usual ones.
    pub variables: Vec<String>,
    pub consent: BTreeMap<Permission, Rule>,
    /// Those that no tool captures or names.
    pub excluded_applications: Vec<String>,
}

impl Default for DesktopSettings {
    fn default() -> Self {
        let (folders, variables, consent) = Default::default();
        let excluded_applications = exclusions::BY_DEFAULT.map(String::from).into();
        Self { folders, variables, consent, excluded_applications }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Always,
    Ask,
    Never,
}

impl DesktopSettings {
    pub fn validate(&self) -> Result<()> {
        for folder in &self.folders {
            ensure!(
                folder.is_absolute() || folder.starts_with("~"),
                "`{}` in `folders` under [desktop] is not a whole path; start it with / or ~/",
                folder.display()
            );
        }
        for name in &self.excluded_applications {
            ensure!(
                !exclusions::words(name).is_empty(),
                "`{}` in `excluded_applications` under [desktop] has no letter or digit; name an application",
                visible(name)
            );
        }
        Ok(())
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Always => "always",
            Self::Ask => "ask",
            Self::Never => "never",
        })
    }
}
