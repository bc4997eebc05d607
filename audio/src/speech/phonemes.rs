//! Text to phonemes. espeak-ng is under the GPL, so it runs as a separate program.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::LazyLock,
};

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::clauses::ends_sentence;

static PAUSE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"([,;:.!?])["'”’)]*(?:\s+|$)"#).expect("the pattern is a constant"));
static LANGUAGE_SWITCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\([^)]*\)").expect("the pattern is a constant"));

/// IPA for one clause, with the punctuation that espeak-ng drops and Piper was trained on.
pub(super) fn phonemes(clause: &str, language: &str) -> Result<String> {
    let mut phrases = Vec::new();
    let mut start = 0;
    for pause in PAUSE.captures_iter(clause) {
        let (whole, mark) = (pause.get_match(), &pause[1]);
        let words = &clause[start..whole.start()];
        if mark != "." || ends_sentence(words) {
            phrases.push((words, mark.to_owned()));
            start = whole.end();
        }
    }
    phrases.push((&clause[start..], String::new()));

    let mut spoken = Vec::new();
    for (words, mark) in phrases.into_iter().filter(|(words, _)| words.contains(char::is_alphanumeric)) {
        let ipa = espeak(words, language)?;
        let ipa = LANGUAGE_SWITCH.replace_all(&ipa, "");
        spoken.push(ipa.split_whitespace().collect::<Vec<_>>().join(" ") + &mark);
    }
    Ok(spoken.join(" "))
}

fn espeak(words: &str, language: &str) -> Result<String> {
    // The text goes to standard input, where it cannot be taken for an option.
    let mut child = Command::new("espeak-ng")
        .args(["-q", "--ipa", "-b", "1", "--stdin", "-v", language])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context(
            "cannot run espeak-ng, which Jarvis needs in order to speak; install the espeak-ng package",
        )?;
    // A clause is far smaller than a pipe, so this cannot block.
    let written = child.stdin.take().map(|mut input| writeln!(input, "{words}"));
    let output = child.wait_with_output().context("espeak-ng did not finish")?;
    ensure!(
        output.status.success(),
        "espeak-ng failed for the language `{language}` ({}); reinstall it, or choose another voice",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    written.transpose().context("espeak-ng did not take the text")?;
    String::from_utf8(output.stdout).context("espeak-ng did not answer in UTF-8")
}
