//! `jarvis completions` and `jarvis man`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use clap_complete::Shell;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a shell's completions
    Completions { shell: Shell },
    /// Print the man page
    Man {
        /// Write a page for each command into this folder instead
        #[arg(long, value_name = "FOLDER")]
        to: Option<PathBuf>,
    },
}

impl Command {
    pub fn print(self, mut jarvis: clap::Command) -> Result<()> {
        // The libraries panic when a pipe closes.
        let mut text = Vec::new();
        match self {
            Self::Completions { shell } => clap_complete::generate(shell, &mut jarvis, "jarvis", &mut text),
            Self::Man { to: None } => clap_mangen::Man::new(jarvis).render(&mut text)?,
            Self::Man { to: Some(folder) } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(jarvis, &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
        }
        Ok(io::stdout().write_all(&text)?)
    }
}
