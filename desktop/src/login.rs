//! Starting at login: an XDG autostart entry, or a launch agent on macOS.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::options::Options;

const NAME: &str = "org.jarvis.desktop";

pub fn is_on() -> bool {
    file().is_some_and(|file| file.exists())
}

pub fn set(options: &Options, on: bool) -> Result<()> {
    let file = file().context("this user has no home folder")?;
    if !on {
        return fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()));
    }
    // A login has neither the variables nor the PATH of the shell that the app was started from.
    let path = format!("PATH={}", env::var("PATH").unwrap_or_default());
    let (app, home, program) = (env::current_exe()?, text(&options.home)?, text(&options.program)?);
    let command = ["/usr/bin/env", &path, text(&app)?, "--hidden", "--home", home, "--program", program];
    ensure!(!command.concat().contains(char::is_control), "a path holds a control character");
    let entry = if cfg!(target_os = "macos") { launch_agent(&command) } else { desktop_entry(&command) };
    let written = fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(&file, entry));
    written.with_context(|| format!("cannot write {}", file.display()))
}

fn file() -> Option<PathBuf> {
    Some(if cfg!(target_os = "macos") {
        dirs::home_dir()?.join(format!("Library/LaunchAgents/{NAME}.plist"))
    } else {
        dirs::config_dir()?.join(format!("autostart/{NAME}.desktop"))
    })
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}

fn desktop_entry(command: &[&str]) -> String {
    // Escaped twice: as an argument, and then as the entry's value.
    let quote = |word: &&str| {
        let escaped = ["\\", "\"", "`", "$"]
            .iter()
            .fold(word.replace('%', "%%"), |word, special| word.replace(special, &format!("\\{special}")));
        format!("\"{}\"", escaped.replace('\\', "\\\\"))
    };
    let command = command.iter().map(quote).collect::<Vec<_>>().join(" ");
    format!("[Desktop Entry]\nType=Application\nName=Jarvis\nExec={command}\nTerminal=false\n")
}

fn launch_agent(command: &[&str]) -> String {
    let element = |word: &&str| format!("<string>{}</string>", crate::notify::escape_markup(word));
    let arguments: String = command.iter().map(element).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>{NAME}</string>
<key>ProgramArguments</key><array>{arguments}</array>
<key>RunAtLoad</key><true/>
</dict></plist>
"#
    )
}
