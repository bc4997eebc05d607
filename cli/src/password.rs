//! A password comes from the environment or the keyboard, and never from an argument, which others can see.

use std::{
    env::{self, VarError},
    io::{IsTerminal, stdin},
};

use anyhow::{Context as _, Result, bail, ensure};

const VARIABLE: &str = "JARVIS_PASSWORD";

/// The password to log in with.
pub fn existing(username: &str) -> Result<String> {
    match given()? {
        Some(password) => Ok(password),
        None if stdin().is_terminal() => ask(&format!("Password for {username}: ")),
        None => bail!("there is no terminal to ask for the password on; set {VARIABLE}"),
    }
}

/// The password for a new User, or none if one is to be generated.
pub fn chosen() -> Result<Option<String>> {
    let given = given()?;
    if given.is_some() || !stdin().is_terminal() {
        return Ok(given);
    }
    let password = ask("Password (Enter to generate one): ")?;
    if password.is_empty() {
        return Ok(None);
    }
    ensure!(ask("Again: ")? == password, "the two passwords differ, so nobody was added; try again");
    Ok(Some(password))
}

fn given() -> Result<Option<String>> {
    match env::var(VARIABLE) {
        Ok(password) => Ok(Some(password).filter(|password| !password.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("{VARIABLE} is not UTF-8; set it again"),
    }
}

fn ask(prompt: &str) -> Result<String> {
    rpassword::prompt_password(prompt).with_context(|| format!("cannot ask for the password; set {VARIABLE}"))
}
