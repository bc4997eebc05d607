//! A fresh home on a private desktop, with the app and the real `jarvis` run in it.

use std::{
    fs,
    net::TcpListener,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

use serde_json::Value;

use crate::desktop::{Desktop, Running};

pub struct Home<'a> {
    desktop: &'a Desktop,
    pub folder: PathBuf,
}

impl<'a> Home<'a> {
    /// Its language model hangs up on every call, so none is loaded.
    pub fn new(desktop: &'a Desktop, name: &str) -> Self {
        let model = TcpListener::bind("127.0.0.1:0").unwrap();
        let settings = format!(
            "[gateway]\nlisten = \"127.0.0.1:0\"\n[language]\nurl = \"http://{}/v1\"\nmodel = \"none\"\n",
            model.local_addr().unwrap()
        );
        thread::spawn(move || model.incoming().for_each(drop));
        let folder = desktop.path(name);
        fs::create_dir_all(folder.join("desktop")).unwrap();
        fs::write(folder.join("jarvis.toml"), settings).unwrap();
        Self { desktop, folder }
    }

    pub fn app(&self, arguments: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_jarvis-desktop"), arguments)
    }

    pub fn start_app(&self, arguments: &[&str]) -> Running {
        Running(self.app(arguments).spawn().unwrap())
    }

    /// A second app, which must end by itself.
    pub fn tell_app(&self, arguments: &[&str]) {
        assert!(self.app(arguments).status().unwrap().success());
    }

    pub fn start_jarvis(&self, arguments: &[&str]) -> Running {
        Running(self.command(&program(), arguments).stdout(Stdio::null()).spawn().unwrap())
    }

    /// The lines that a command prints, or `None` if it fails.
    pub fn ask_jarvis(&self, arguments: &[&str]) -> Option<Vec<Value>> {
        let output = self.command(&program(), arguments).arg("--json").output().unwrap();
        let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        output.status.success().then(|| lines.map(Result::unwrap).collect())
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.desktop.command(program);
        command.args(arguments).env("JARVIS_HOME", &self.folder).env_remove("JARVIS_CLUSTER");
        command
    }
}

fn program() -> String {
    std::env::var("JARVIS_PROGRAM").expect("set JARVIS_PROGRAM to the whole path of a built jarvis")
}

/// The `jarvis` that this app runs, if it runs one.
pub fn child_of(app: &Running) -> Option<u32> {
    let found = Command::new("pgrep").args(["-P", &app.0.id().to_string(), "-f", "--", "--child"]).output();
    String::from_utf8(found.unwrap().stdout).unwrap().trim().parse().ok()
}

/// A process that nobody has reaped has no command line.
pub fn is_alive(process: u32) -> bool {
    fs::read(format!("/proc/{process}/cmdline")).is_ok_and(|line| !line.is_empty())
}
