//! The `jarvis` program that was built beside this one.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};

/// `jarvis`, run in `home`.
pub fn jarvis(home: &Path) -> Result<Command> {
    let program = std::env::current_exe()?.with_file_name("jarvis");
    ensure!(program.exists(), "there is no {}; use scripts/bench, which builds it", program.display());
    let mut command = Command::new(program);
    command.current_dir(home).env("JARVIS_HOME", home).env("TZ", "UTC").stdin(Stdio::null());
    Ok(command)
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
