//! The applications that no tool may capture or name.

use std::sync::Arc;

use parking_lot::RwLock;

use crate::Window;

/// Password managers, and the programs that ask for a passphrase.
pub(crate) const BY_DEFAULT: [&str; 15] = [
    "1Password",
    "Bitwarden",
    "Dashlane",
    "Enpass",
    "KeePass",
    "Keychain Access",
    "KWallet",
    "LastPass",
    "NordPass",
    "org.gnome.World.Secrets",
    "Password Manager",
    "Passwords",
    "Pinentry",
    "Proton Pass",
    "Seahorse",
];

/// Clones share one list, so a change holds for the next picture.
#[derive(Clone, Default)]
pub struct Exclusions(Arc<RwLock<Vec<Vec<String>>>>);

impl Exclusions {
    pub fn set(&self, applications: &[String]) {
        let names = applications.iter().map(|name| words(name)).filter(|name| !name.is_empty());
        *self.0.write() = names.collect();
    }

    /// A name counts anywhere in the application's, and as whole words in the title, where a browser
    /// shows the name of a web vault.
    pub(crate) fn cover(&self, window: &Window) -> bool {
        let (application, title) = (words(&window.application).concat(), words(&window.title));
        self.0.read().iter().any(|name| {
            application.contains(&name.concat()) || title.windows(name.len()).any(|words| words == name)
        })
    }
}

pub(crate) fn words(text: &str) -> Vec<String> {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
