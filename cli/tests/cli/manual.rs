//! The manual against the project: its links, the tests that it names, and its list of commands.

use std::{fs, path::PathBuf, process::Command};

use regex::Regex;

use crate::home::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn pages() -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.is_file()).chain([format!("{ROOT}/README.md").into()]);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn matches(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let anchor = |heading: String| {
        let kept = heading
            .to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric() && !" -_".contains(letter), "");
        kept.replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (page, text) in pages() {
        for link in matches(r"\]\(([^):]+)\)", &text) {
            let (file, heading) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings = matches(r"(?m)^#+ (.*)", &fs::read_to_string(&target).unwrap_or_default());
            if !target.exists()
                || !heading.is_empty() && !headings.into_iter().any(|found| anchor(found) == heading)
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_test_that_is_named_exists() {
    let grep = [
        "-rhoE",
        "--include=*.rs",
        "--exclude-dir=target",
        "--exclude-dir=node_modules",
        "fn [a-z0-9_]+",
        ROOT,
    ];
    let functions = String::from_utf8(Command::new("grep").args(grep).output().unwrap().stdout).unwrap();
    let mut named = matches(
        r"`(\w+)` \|\n",
        &[include_str!("../../../docs/promises.md"), include_str!("../../../docs/security.md")].concat(),
    );
    assert!(named.len() > 50);
    named.retain(|name| !functions.contains(&format!("fn {name}\n")));
    assert_eq!(named, [""; 0]);
}

#[tokio::test]
async fn every_command_is_listed() {
    let (help, listed) =
        (Home::new().await.run(&["--help"]).await.stdout, include_str!("../../../docs/commands.md"));
    let mut commands = matches(r"(?m)^  ([a-z][a-z-]+) ", &help);
    assert!(commands.len() > 20);
    commands.retain(|command| command != "help" && !listed.contains(&format!("`{command}")));
    assert_eq!(commands, [""; 0]);
}
