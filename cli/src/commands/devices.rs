//! `jarvis devices`: the paired devices of every User.

use std::io::Write;

use anyhow::{Result, bail};
use jarvis_protocol::{Device, Timestamp};
use jarvis_store::Store;
use serde::Serialize;

use crate::{context::Context, printer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the paired devices
    List,
    /// Shut a device out for good, and cut its link
    Revoke {
        /// Its id, its name, or USER/NAME
        device: String,
    },
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    device: Device,
    username: String,
}

impl Listing {
    fn label(&self) -> String {
        format!("{}/{}", self.username, self.device.name)
    }
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let store = context.open_store(&settings).await?;
    let mut shown = listings(&store).await?;
    match command {
        Command::List if shown.is_empty() => eprintln!("No device is paired. `jarvis pair` gives a code."),
        Command::List => {}
        Command::Revoke { device } => {
            let id = choose(&shown, device.trim())?.device.id;
            store.revoke_device(id).await?;
            shown = listings(&store).await?;
            shown.retain(|listing| listing.device.id == id);
        }
    }
    let zone = settings.time_zone()?;
    let at = |time: Timestamp| printer::minute(time, &zone);
    let mut out = std::io::stdout().lock();
    for listing in shown {
        let standing = match listing.device {
            Device { revoked_at: Some(time), .. } => format!("revoked {}", at(time)),
            Device { linked_at: Some(time), .. } => format!("last linked {}", at(time)),
            Device { paired_at, .. } => format!("paired {}", at(paired_at)),
        };
        match context.json {
            true => writeln!(out, "{}", serde_json::to_string(&listing)?)?,
            false => writeln!(out, "{}  {}  {standing}", listing.device.id, listing.label())?,
        }
    }
    Ok(())
}

async fn listings(store: &Store) -> Result<Vec<Listing>> {
    let mut listings = Vec::new();
    for device in store.devices().await? {
        listings.push(Listing { username: store.user(device.user).await?.username, device });
    }
    Ok(listings)
}

/// A name may have been used again since an earlier device of that name was revoked.
fn choose<'a>(listings: &'a [Listing], wanted: &str) -> Result<&'a Listing> {
    let is_wanted = |listing: &&Listing| {
        let names = [listing.device.id.to_string(), listing.device.name.clone(), listing.label()];
        names.iter().any(|name| name.eq_ignore_ascii_case(wanted))
    };
    let (paired, revoked): (Vec<_>, Vec<_>) =
        listings.iter().filter(is_wanted).partition(|listing| listing.device.revoked_at.is_none());
    match (paired.as_slice(), revoked.last()) {
        ([only], _) | ([], Some(only)) => Ok(only),
        ([], None) => bail!("there is no device `{wanted}`; see `jarvis devices list`"),
        _ => bail!("{} devices are called `{wanted}`; give an id from `jarvis devices list`", paired.len()),
    }
}
