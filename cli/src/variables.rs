//! Settings from the environment: `JARVIS__GATEWAY__LISTEN` is `listen` under `[gateway]`.

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

const PREFIX: &str = "JARVIS__";

/// Puts each over what the file says. An empty one counts as unset.
pub fn apply<Settings: DeserializeOwned>(table: &mut Table) -> Result<()> {
    let ours = std::env::vars_os().filter_map(|(name, text)| Some((name.into_string().ok()?, text)));
    let mut ours = Vec::from_iter(ours.filter(|(name, text)| name.starts_with(PREFIX) && !text.is_empty()));
    // A whole table comes before its parts.
    ours.sort();
    for (name, text) in ours {
        let text = text.to_str().with_context(|| format!("{name} is not UTF-8"))?;
        merge(table, read::<Settings>(&name, text)?);
    }
    Ok(())
}

/// The text is TOML where the setting takes that, such as a number or a list, and otherwise itself.
fn read<Settings: DeserializeOwned>(name: &str, text: &str) -> Result<Table> {
    let (path, mut causes) = (name[PREFIX.len()..].to_lowercase(), Vec::new());
    for value in text.parse().ok().into_iter().chain([Value::from(text)]) {
        let nest = |inner, key: &str| Value::Table(Table::from_iter([(key.to_owned(), inner)]));
        let alone: Table = path.rsplit("__").fold(value, nest).try_into()?;
        match alone.clone().try_into::<Settings>() {
            // The rest of its table may come from elsewhere.
            Err(error) if !error.message().starts_with("missing field") => {
                causes.push(error.message().trim_end().to_owned())
            }
            _ => return Ok(alone),
        }
    }
    bail!("{name}: {}. Correct or unset it", causes[0].replace(&format!("\"{text}\""), "…"))
}

fn merge(table: &mut Table, over: Table) {
    for (key, value) in over {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(over)) => merge(inner, over),
            (_, value) => _ = table.insert(key, value),
        }
    }
}
