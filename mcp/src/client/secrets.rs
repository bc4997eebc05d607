//! Keeps a server's credentials out of the errors that quote it.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use reqwest::Url;

use crate::Transport;

const SECRET_NAMES: [&str; 7] = ["token", "secret", "pass", "key", "auth", "credential", "cookie"];
/// Hiding anything shorter would hide ordinary words such as "true" and project keys.
const SHORTEST_UNNAMED: usize = 8;
const SHORTEST_NAMED: usize = 3;

#[derive(Default)]
pub struct Secrets(Mutex<Vec<String>>);

impl Secrets {
    /// Takes in whatever looks secret in a resolved transport, and in the variables that filled it.
    pub fn learn(&self, transport: &Transport, variables: &BTreeMap<String, String>) {
        variables.iter().for_each(|(name, value)| self.add_setting(name, value));
        match transport {
            Transport::Stdio { args, env, .. } => {
                env.iter().for_each(|(name, value)| self.add_setting(name, value));
                self.add_arguments(args);
            }
            Transport::Http { url, headers } => {
                headers.iter().for_each(|(name, value)| self.add_setting(name, value));
                self.add_address(url);
            }
            Transport::Tickets { .. } => {}
        }
    }

    pub fn hide(&self, secret: &str) {
        self.add(secret, SHORTEST_NAMED);
    }

    pub fn scrub(&self, text: &str) -> String {
        let secrets = self.0.lock();
        secrets.iter().fold(text.to_string(), |text, secret| text.replace(secret, "[hidden]"))
    }

    fn add(&self, value: &str, shortest: usize) {
        let mut secrets = self.0.lock();
        if value.len() >= shortest && !secrets.iter().any(|known| known == value) {
            // Longest first, or a secret inside another would leave the rest of that one showing.
            let at = secrets.partition_point(|known| known.len() >= value.len());
            secrets.insert(at, value.to_string());
        }
    }

    fn add_setting(&self, name: &str, value: &str) {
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

    fn add_arguments(&self, args: &[String]) {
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
    fn add_address(&self, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        self.add(url.password().unwrap_or_default(), SHORTEST_NAMED);
        self.add(url.query().unwrap_or_default(), SHORTEST_NAMED);
        url.query_pairs().for_each(|(_, value)| self.add(&value, SHORTEST_UNNAMED));
        url.path().split('/').for_each(|segment| self.add(segment, 2 * SHORTEST_UNNAMED));
    }
}

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_NAMES.iter().any(|word| name.contains(word))
}
