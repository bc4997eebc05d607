//! `jarvis channel`: running a bot, and the accounts that are linked to a Member.

use anyhow::{Context as _, Result, bail};
use jarvis_channels::Kind;
use jarvis_protocol::{Identity, IdentityId};

use super::user::Whose;
use crate::{bots, context::Context, host::Host, printer, terminal::Signals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the Telegram bot
    Telegram,
    /// Run the Discord bot
    Discord,
    /// Run the Google Chat app
    #[command(alias = "google_chat")]
    GoogleChat,
    /// Make a code with which an account on any of them is linked
    Link(Whose),
    /// List the linked accounts
    Accounts(Whose),
    /// Unlink an account
    Unlink {
        /// From `channel accounts`
        id: IdentityId,
        #[command(flatten)]
        whose: Whose,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    let whose = match &command {
        Command::Telegram => return serve(Kind::Telegram, context).await,
        Command::Discord => return serve(Kind::Discord, context).await,
        Command::GoogleChat => return serve(Kind::GoogleChat, context).await,
        Command::Link(whose) | Command::Accounts(whose) | Command::Unlink { whose, .. } => whose,
    };
    let store = context.open_store(&context.settings()?).await?;
    let member = whose.member(context, &store).await?;
    match command {
        Command::Link(_) => {
            let new = jarvis_gateway::issue_link_code(&store, member).await?;
            let text = format!("Within ten minutes, send the bot this in a private chat: /link {}", new.code);
            printer::either(context.json, &new, &text)?;
        }
        Command::Unlink { id, .. } => {
            let unlinked = store.unlink_identity(member, id).await;
            unlinked.context("cannot unlink that; `jarvis channel accounts` lists this Member's accounts")?;
        }
        _ => {
            let all = store.identities(member).await?;
            if all.is_empty() {
                eprintln!("No account is linked; `jarvis channel link` gives a code.");
            }
            for identity @ Identity { id, connector_type, name, .. } in &all {
                printer::either(context.json, identity, &format!("{id}  {connector_type}  {name}"))?;
            }
        }
    }
    Ok(store.close().await?)
}

async fn serve(kind: Kind, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let (host, mut signals) = (Host::open(context, &settings).await?, Signals::catch()?);
    let bot = bots::bot(kind, &settings, host.store(), host.gateway_finder());
    let fault = tokio::select! {
        fault = bot.run() => Some(fault),
        () = signals.next() => None,
    };
    bot.release().await;
    host.stop().await;
    match fault {
        Some(fault) => bail!("{kind} cannot run: {fault}"),
        None => Ok(()),
    }
}
