//! `jarvis pair`: a code with which one device joins as one Member.

use anyhow::{Context as _, Result};
use jarvis_actors::new_pairing;
use jarvis_protocol::{Member, Pairing};
use jarvis_store::Store;
use jiff::SignedDuration;
use serde_json::json;

use crate::{context::Context, host, owner::ensure_owner, printer};

#[derive(clap::Args)]
pub struct Options {
    /// The User that the device will act as [default: the owner]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// One of that User's Workspaces, by name or id [default: their first]
    #[arg(long)]
    workspace: Option<String>,
    /// Where the device dials the Core's link [default: what the running Core advertises]
    #[arg(long, value_name = "HOST:PORT")]
    address: Option<String>,
    /// How long the code is good for
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..=3600))]
    seconds: u32,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let store = context.open_store(&context.settings()?).await?;
    let address = match &options.address {
        Some(address) => address.clone(),
        None => host::running_link(context, &store).await?.context(
            "no Core is listening for Bridges; start `jarvis core`, or set `listen` under [link] for `jarvis up`",
        )?,
    };
    let member = member(&options, context, &store).await?;
    let good_for = SignedDuration::from_secs(options.seconds.into());
    let Pairing { code, expires, is_loopback } = new_pairing(&store, member, &address, good_for).await?;

    let user = store.user(member.user).await?.username;
    if context.json {
        return Ok(printer::json_line(&json!({ "code": code, "user": user, "expires": expires }))?);
    }
    let within = match options.seconds {
        seconds @ ..120 => format!("{seconds} seconds"),
        seconds => format!("{} minutes", seconds / 60),
    };
    eprintln!("To pair a device as `{user}`, run this on it within {within}. The code works once.");
    printer::line(&format!("jarvis bridge --join {code}"))?;
    if is_loopback {
        eprintln!("That address reaches this computer only. For another, see docs/cluster.md.");
    }
    Ok(())
}

async fn member(options: &Options, context: &Context, store: &Store) -> Result<Member> {
    let user =
        super::user::find_user(store, options.user.as_deref(), ensure_owner(context, store).await?).await?;
    let workspace = match &options.workspace {
        Some(wanted) => Some(super::user::find_workspace(store, wanted).await?),
        None => None,
    };
    store
        .member(user, workspace)
        .await?
        .context("that User is not a Member of that Workspace; see `jarvis user list`")
}
