//! Keeps a server's credentials out of the errors that quote it.

use std::collections::BTreeMap;

use reqwest::Url;

use crate::Transport;

const SECRET_NAMES: [&str; 7] = ["token", "secret", "pass", "key", "auth", "credential", "cookie"];
/// Hiding anything shorter would hide ordinary words such as "true" and project keys.
const SHORTEST_UNNAMED: usize = 8;
const SHORTEST_NAMED: usize = 3;

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(transport: &Transport, variables: &BTreeMap<String, String>) -> Self {
        let mut secrets = Self::default();
        variables.iter().for_each(|(name, value)| secrets.add_setting(name, value));
        match transport {
            Transport::Stdio { args, env, .. } => {
                env.iter().for_each(|(name, value)| secrets.add_setting(name, value));
                secrets.add_arguments(args);
            }
            Transport::Http { url, headers } => {
                headers.iter().for_each(|(name, value)| secrets.add_setting(name, value));
                secrets.add_address(url);
            }
            Transport::Tickets { .. } => {}
        }
        // Longest first, or a secret inside another would leave the rest of that one showing.
        secrets.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }

    pub fn scrub(&self, text: &str) -> String {
        self.0.iter().fold(text.to_string(), |text, secret| text.replace(secret, "[hidden]"))
    }

    fn add(&mut self, value: &str, shortest: usize) {
        if value.len() >= shortest {
            self.0.push(value.to_string());
        }
    }

    fn add_setting(&mut self, name: &str, value: &str) {
        if is_secret_name(name) {
            self.add(value.trim(), SHORTEST_NAMED);
            // The token of "Bearer TOKEN" is quoted without its scheme.
            self.add(value.split_whitespace().last().unwrap_or_default(), SHORTEST_NAMED);
        } else if value.contains("://") {
            self.add_address(value);
        } else if !value.starts_with('/') {
            self.add(value, SHORTEST_UNNAMED);
        }
    }

    fn add_arguments(&mut self, args: &[String]) {
        let mut flag = "";
        for arg in args {
            match arg.split_once(['=', ':']) {
                Some((name, value)) if is_secret_name(name) => self.add_setting(name, value),
                _ if flag.starts_with('-') && is_secret_name(flag) => self.add_setting(flag, arg),
                Some((name, value)) if !value.starts_with("//") && !name.contains('/') => {
                    self.add_address(value)
                }
                _ => self.add_address(arg),
            }
            flag = if arg.contains('=') { "" } else { arg };
        }
    }

    /// The host stays visible, since errors about it are the useful ones.
    fn add_address(&mut self, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        self.add(url.password().unwrap_or_default(), SHORTEST_NAMED);
        self.add(url.query().unwrap_or_default(), SHORTEST_NAMED);
        url.query_pairs().for_each(|(_, value)| self.add(&value, SHORTEST_UNNAMED));
        url.path().split('/').for_each(|segment| self.add(segment, 2 * SHORTEST_UNNAMED));
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_NAMES.iter().any(|word| name.contains(word))
}
