//! A password comes from the environment or the keyboard, and never from an argument, which others can see.

use std::{
    env::{self, VarError},
    io::{IsTerminal, stdin},
};

use anyhow::{Context as _, Result, bail, ensure};
use jarvis_gateway::{generate_password, hash_password};
use serde_json::Value;

use crate::printer;

const VARIABLE: &str = "JARVIS_PASSWORD";

/// The password to log in with.
pub fn existing(username: &str) -> Result<String> {
    match given()? {
        Some(password) => Ok(password),
        None if stdin().is_terminal() => ask(&format!("Password for {username}: ")),
        None => bail!("there is no terminal to ask for the password on; set {VARIABLE}"),
    }
}

/// A password that has just been set. It has no `Debug`, so that it cannot be logged.
pub struct NewPassword {
    pub hash: String,
    generated: Option<String>,
}

impl NewPassword {
    pub async fn choose() -> Result<Self> {
        let (password, is_generated) = match chosen()? {
            Some(chosen) => (chosen, false),
            None => (generate_password()?, true),
        };
        Ok(Self { hash: hash_password(&password).await?, generated: is_generated.then_some(password) })
    }

    /// Prints a command's result, with the password if nobody knows it yet.
    pub fn print_with(self, json: bool, mut value: Value, mut text: String) -> Result<()> {
        if let Some(password) = self.generated {
            text += &format!("\nThe password, shown only now: {password}");
            value["password"] = password.into();
        }
        Ok(printer::either(json, &value, &text)?)
    }
}

/// None if one is to be generated.
fn chosen() -> Result<Option<String>> {
    let given = given()?;
    if given.is_some() || !stdin().is_terminal() {
        return Ok(given);
    }
    let password = ask("Password (Enter to generate one): ")?;
    if password.is_empty() {
        return Ok(None);
    }
    ensure!(ask("Again: ")? == password, "the two passwords differ, so nothing was changed; try again");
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
