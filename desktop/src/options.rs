//! The command line, and the places that follow from it.

use std::{
    env,
    ffi::OsString,
    path::{self, PathBuf},
};

use anyhow::{Context, Result, bail};

use crate::action::Action;

pub const USAGE: &str = "\
Usage: jarvis-desktop [--hidden] [--home FOLDER] [--program FILE] [ACTION]

  --hidden        Start in the tray, with no window
  --home FOLDER   Jarvis's data and settings [default: JARVIS_HOME, or this platform's data folder]
  --program FILE  The jarvis program [default: JARVIS_PROGRAM, or beside this one, or on PATH]
  ACTION          For the app that already runs: open, mute, screen-off, off-the-record,
                  command, mark, settings, start-at-login, update or quit";

#[derive(Clone, Debug)]
pub struct Options {
    pub home: PathBuf,
    pub program: PathBuf,
    pub is_hidden: bool,
    pub action: Option<Action>,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let (mut home, mut program) = (variable("JARVIS_HOME"), variable("JARVIS_PROGRAM"));
        let (mut is_hidden, mut action) = (false, None);
        while let Some(argument) = arguments.next() {
            match &*argument.to_string_lossy() {
                "--hidden" => is_hidden = true,
                "--home" => home = Some(arguments.next().context("--home needs a folder")?.into()),
                "--program" => program = Some(arguments.next().context("--program needs a file")?.into()),
                word => match Action::named(word) {
                    Some(named) if action.is_none() => action = Some(named),
                    _ => bail!("`{word}` is not expected here\n\n{USAGE}"),
                },
            }
        }
        let home = home.or_else(|| Some(dirs::data_dir()?.join("jarvis")));
        let home = path::absolute(home.context("this user has no data folder; set JARVIS_HOME")?)?;
        let program = match program.or_else(beside_this_program) {
            Some(file) if file.components().count() > 1 => path::absolute(file)?,
            name => name.unwrap_or_else(|| "jarvis".into()),
        };
        Ok(Self { home, program, is_hidden, action })
    }

    /// One of the app's own files.
    pub fn file(&self, name: &str) -> PathBuf {
        self.home.join("desktop").join(name)
    }

    pub fn is_paired(&self) -> bool {
        self.home.join("pairing.json").exists()
    }
}

fn beside_this_program() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.with_file_name("jarvis")).filter(|file| file.is_file())
}
