//! Whether Jarvis, installed as a stranger would install it, runs its demo outside the checkout.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{figures::Failed, program::in_home};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(clap::Args)]
pub struct Options {
    /// Not used: this benchmark reads no recordings
    #[arg(long, hide = true)]
    data: Option<PathBuf>,
}

pub fn run(_: Options) -> Result<Value> {
    let ways = [("tarball", from_tarball as fn(&Path) -> _), ("git", from_git)];
    let (mut figures, mut causes) = (json!({}), Vec::new());
    for (name, install) in ways {
        let folder = tempfile::tempdir()?;
        match install(folder.path()).and_then(|program| demo_seconds(&program)) {
            Ok(seconds) => figures[format!("{name}_demo_s")] = json!(seconds),
            Err(error) => causes.push(format!("from the {name}: {error:#}")),
        }
    }
    figures["installs_ok"] = json!(ways.len() - causes.len());
    if causes.is_empty() { Ok(figures) } else { Err(Failed { figures, cause: causes.join("; ") }.into()) }
}

fn from_tarball(folder: &Path) -> Result<PathBuf> {
    let built = output_of(Command::new(format!("{CHECKOUT}/scripts/package")).arg(folder.join("packages")))?;
    output_of(
        Command::new("tar").args(["-xzf", built.lines().next().context("no tarball")?, "-C"]).arg(folder),
    )?;
    Ok(folder.join("jarvis/bin/jarvis"))
}

/// Of the last commit. It shares the package's build of the libraries, whose flags are the same.
fn from_git(folder: &Path) -> Result<PathBuf> {
    let (checkout, target) = (fs::canonicalize(CHECKOUT)?, std::env::var_os("CARGO_TARGET_DIR"));
    let target = target.map_or(checkout.join("target"), PathBuf::from).join("package");
    // Cargo would take the checkout's build of our own crates for the commit's, and the other way round.
    let forget_own_crates = || {
        let mut cargo = Command::new("cargo");
        output_of(
            cargo
                .args(["clean", "--release", "--workspace", "--target-dir"])
                .arg(&target)
                .current_dir(&checkout),
        )
    };
    let mut cargo = Command::new("cargo");
    cargo.args(["install", "--locked", "--git", &format!("file://{}", checkout.display()), "jarvis"]);
    cargo.arg("--root").arg(folder).arg("--target-dir").arg(&target).current_dir(folder);
    cargo.env_remove("RUSTFLAGS").envs([("GGML_LLAMAFILE", "ON"), ("GGML_NATIVE", "OFF")]);
    forget_own_crates()?;
    let installed = output_of(&mut cargo);
    forget_own_crates()?;
    installed?;
    Ok(folder.join("bin/jarvis"))
}

fn demo_seconds(program: &Path) -> Result<u64> {
    let (home, started) = (tempfile::tempdir()?, Instant::now());
    let printed = output_of(in_home(program, home.path()).args(["demo", "--json"]))?;
    let seconds = started.elapsed().as_secs();
    let last: Value = serde_json::from_str(printed.lines().last().unwrap_or_default())?;
    let ticket = fs::read_to_string(last["ticket"].as_str().context("the demo made no ticket")?)?;
    ensure!(ticket.to_lowercase().contains("pay button"), "the ticket is not about the bug:\n{ticket}");
    let checks = in_home(program, home.path()).args(["doctor", "--json"]).output()?.stdout;
    let has_page = |check: Value| check["check"] == "dashboard" && check["status"] == "ok";
    ensure!(
        serde_json::Deserializer::from_slice(&checks).into_iter().flatten().any(has_page),
        "it has no dashboard"
    );
    Ok(seconds)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{} ended with {}", command.get_program().display(), output.status);
    Ok(String::from_utf8(output.stdout)?)
}
