//! The scripts build the page into `dist`, but `cargo install` runs no script, so then it is built here.
//! Without npm the crate still compiles, and serves the remedy.

use std::{path::Path, process::Command};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=dist");
    let npm = |arguments: &[&str]| {
        Command::new("npm").args(arguments).output().is_ok_and(|npm| npm.status.success())
    };
    let is_built = Path::new("dist/index.html").exists()
        || npm(&["ci", "--no-audit", "--no-fund", "--ignore-scripts"]) && npm(&["run", "build"]);
    if !is_built {
        println!("cargo::warning=npm could not build the dashboard, so this jarvis has none");
    }
    std::fs::create_dir_all("dist")
}
