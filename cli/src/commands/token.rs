//! `jarvis token`: a Member's API tokens, straight on the database.

use std::num::NonZeroU16;

use anyhow::{Context as _, Result};
use jarvis_protocol::{ApiToken, ApiTokenId};

use super::user::Whose;
use crate::{context::Context, printer};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    whose: Whose,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token, which is shown once
    Add {
        /// What it is for
        name: String,
        /// By default, it lasts until it is revoked
        #[arg(long)]
        days: Option<NonZeroU16>,
    },
    /// List the tokens, newest first
    List,
    /// Revoke a token
    Revoke { id: ApiTokenId },
}

pub async fn run(Options { whose, command }: Options, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let (store, zone) = (context.open_store(&settings).await?, settings.time_zone()?);
    let member = whose.member(context, &store).await?;
    let describe = |ApiToken { id, name, expires_at, .. }: &ApiToken| {
        format!(
            "{id}  {name}  until {}",
            expires_at.map_or("revoked".into(), |end| printer::minute(end, &zone))
        )
    };
    match command {
        Command::Add { name, days } => {
            let new = jarvis_gateway::issue_api_token(&store, member, &name, days).await?;
            let text = format!("{}\nThe token, shown only now: {}", describe(&new.about), new.token);
            printer::either(context.json, &new, &text)?;
        }
        Command::List => {
            for token in store.api_tokens(member).await? {
                printer::either(context.json, &token, &describe(&token))?;
            }
        }
        Command::Revoke { id } => {
            let revoked = store.revoke_api_token(member, id).await;
            revoked.context("cannot revoke that; `jarvis token list` lists this Member's tokens")?;
        }
    }
    Ok(store.close().await?)
}
