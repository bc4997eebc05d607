//! `offline = true`: no provider beyond this computer.

use anyhow::{Result, ensure};
use jarvis_providers::is_local;

use crate::settings::Settings;

/// Settings that pass this name no other host, and no provider follows a redirect or a proxy from loopback.
pub fn check(settings: &Settings) -> Result<()> {
    let servers = [
        ("the language model under [language]", settings.language.server()),
        ("the embedding model under [memory.embedding]", settings.memory.embedding.url.as_deref()),
        ("the index under [memory.index]", settings.memory.index.url.as_deref()),
        ("speech to text under [hearing]", settings.hearing.url.as_deref()),
        ("the traces under [log]", settings.log.traces_url.as_deref()),
        ("the voice under [speech]", settings.speech.server()),
    ];
    // Agents, escalation and Preferences can choose only among these.
    let named = settings.named_models.iter();
    let named =
        named.map(|(name, model)| (format!("the language model under [models.{name}]"), model.server()));
    let servers = servers.into_iter().map(|(name, url)| (name.into(), url)).chain(named);
    // An address may hold a key, so none is repeated.
    let is_remote = |(_, url): &(String, Option<&str>)| url.is_some_and(|url| !is_local(url));
    let remote: Vec<String> = servers.filter(is_remote).map(|(name, _)| name).collect();
    ensure!(
        remote.is_empty(),
        "`offline = true` refuses what is not on this computer: {}. Remove its `url` or `provider`, give a \
         `url` such as http://localhost:PORT, or remove `offline`",
        remote.join("; ")
    );
    Ok(())
}
