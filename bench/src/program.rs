//! The `jarvis` program that was built beside this one.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};

pub fn path() -> Result<PathBuf> {
    let program = std::env::current_exe()?.with_file_name("jarvis");
    ensure!(program.exists(), "there is no {}; use scripts/bench, which builds it", program.display());
    Ok(program)
}

/// `jarvis`, run in `home`.
pub fn jarvis(home: &Path) -> Result<Command> {
    Ok(in_home(&path()?, home))
}

pub fn in_home(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(home).env("JARVIS_HOME", home).env("TZ", "UTC").stdin(Stdio::null());
    command
}

pub fn memory_command(home: &Path) -> Result<Command> {
    let mut command = jarvis(home)?;
    command.arg("memory");
    Ok(command)
}

/// Its standard output.
pub fn memory(home: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = memory_command(home)?.args(arguments).output()?;
    let cause = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`jarvis memory {}` failed: {cause}", arguments[0]);
    Ok(output.stdout)
}
