//! `jarvis service`: a systemd user unit, or a launchd agent.

use std::{fs, path::PathBuf, process::Command as Program};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use crate::{context::Context, printer};

const UNIT: &str = "jarvis.service";
const LABEL: &str = "jarvis.assistant";
/// A service gets none of the shell's variables. These say where things are, and hold no secret.
const CARRIED: [&str; 3] = ["PATH", "JARVIS_MODELS", "JARVIS_KEY_FILE"];

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start Jarvis now and at each login, and again after a crash
    Install(Options),
    /// Stop it, and remove the service. Its data stays
    Uninstall,
}

#[derive(clap::Args)]
pub struct Options {
    /// The command to run
    #[arg(default_value = "up")]
    part: Part,
    /// Print the service's file, and install nothing
    #[arg(long)]
    print: bool,
    /// With --print, whose file. By default, this system's
    #[arg(long, requires = "print")]
    manager: Option<Manager>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Up,
    Core,
    Bridge,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Manager {
    Systemd,
    Launchd,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let here = if cfg!(target_os = "macos") { Manager::Launchd } else { Manager::Systemd };
    let file = here.file()?;
    let done = match command {
        Command::Install(Options { part, print: true, manager }) => {
            let text = manager.unwrap_or(here).describe(part, context)?;
            return Ok(printer::either(context.json, &json!({ "text": text }), text.trim_end())?);
        }
        Command::Install(Options { part, .. }) => {
            let text = here.describe(part, context)?;
            (fs::create_dir_all(file.parent().unwrap_or(&file)).and_then(|()| fs::write(&file, text)))
                .with_context(|| format!("cannot write {}", file.display()))?;
            here.start()
                .with_context(|| format!("{} is written, but the service did not start", file.display()))?;
            "Installed and started"
        }
        Command::Uninstall => {
            ensure!(file.exists(), "no service is installed: there is no {}", file.display());
            let _ = here.stop().inspect_err(|error| eprintln!("It could not be stopped: {error:#}"));
            fs::remove_file(&file)?;
            "Removed"
        }
    };
    Ok(printer::either(context.json, &json!({ "file": file }), &format!("{done} {}.", file.display()))?)
}

impl Manager {
    fn file(self) -> Result<PathBuf> {
        let file = match self {
            Self::Systemd => dirs::config_dir().map(|folder| folder.join("systemd/user").join(UNIT)),
            Self::Launchd => {
                dirs::home_dir().map(|home| home.join(format!("Library/LaunchAgents/{LABEL}.plist")))
            }
        };
        file.context("this user has no home folder")
    }

    fn start(self) -> Result<()> {
        match self {
            Self::Systemd => [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]]
                .into_iter()
                .try_for_each(systemctl),
            Self::Launchd => {
                let _ = self.stop();
                succeed(Program::new("launchctl").args(["bootstrap", &launchd_domain()]).arg(self.file()?))
            }
        }
    }

    fn stop(self) -> Result<()> {
        match self {
            Self::Systemd => systemctl(&["disable", "--now", UNIT]),
            Self::Launchd => {
                succeed(Program::new("launchctl").args(["bootout", &format!("{}/{LABEL}", launchd_domain())]))
            }
        }
    }

    fn describe(self, part: Part, context: &Context) -> Result<String> {
        ensure!(
            context.cluster.is_none(),
            "a cluster's node is not installed this way; see docs/deploying.md"
        );
        let text =
            |path: PathBuf| path.into_os_string().into_string().ok().context("a service needs UTF-8 paths");
        let (program, home) = (text(std::env::current_exe()?)?, text(context.home.clone())?);
        // Without --quiet, the day's talk would go into the system's log.
        let arguments: &[&str] = match part {
            Part::Up => &[&program, "up", "--quiet"],
            Part::Bridge => &[&program, "bridge", "--quiet"],
            Part::Core => &[&program, "core"],
        };
        let carried = CARRIED.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let variables = Vec::from_iter([("JARVIS_HOME", home.clone())].into_iter().chain(carried));
        Ok(match self {
            Self::Systemd => unit(arguments, &variables),
            Self::Launchd => property_list(arguments, &variables, &format!("{home}/service.log")),
        })
    }
}

fn unit(arguments: &[&str], variables: &[(&str, String)]) -> String {
    // systemd reads C's escapes within quotation marks, as JSON has them, and then its own `%`.
    let quoted = |text: &str| json!(text).to_string().replace('%', "%%");
    let command = Vec::from_iter(arguments.iter().map(|argument| quoted(argument))).join(" ");
    let line =
        |(name, value): &(&str, String)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    format!(
        "[Unit]\nDescription=Jarvis\nAfter=pipewire-pulse.service pulseaudio.service\n\n\
         [Service]\nExecStart={command}\n{}Restart=on-failure\nRestartSec=5\nKillMode=mixed\n\n\
         [Install]\nWantedBy=default.target\n",
        String::from_iter(variables.iter().map(line))
    )
}

fn property_list(arguments: &[&str], variables: &[(&str, String)], log: &str) -> String {
    let string = |text: &str| {
        format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    let arguments = String::from_iter(arguments.iter().map(|argument| string(argument)));
    let variables = String::from_iter(
        variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value))),
    );
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>{LABEL}</string>
<key>ProgramArguments</key><array>{arguments}</array>
<key>EnvironmentVariables</key><dict>{variables}</dict>
<key>StandardErrorPath</key>{}
<key>RunAtLoad</key><true/>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict></plist>
"#,
        string(log)
    )
}

fn launchd_domain() -> String {
    format!("gui/{}", nix::unistd::getuid())
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    succeed(Program::new("systemctl").arg("--user").args(arguments))
}

fn succeed(program: &mut Program) -> Result<()> {
    let name = program.get_program().display().to_string();
    let output = program.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
