//! `jarvis inspect`: the live view, or one look or order for a script.

use std::io::{IsTerminal, stdout};

use anyhow::{Result, anyhow, ensure};
use jarvis_protocol::SessionId;
use jiff::tz::TimeZone;
use serde_json::json;

use crate::{
    context::Context,
    host::{Host, running_core},
    inspector::{self, Admin, Order, step_line, tree_lines},
    owner::ensure_owner,
    password, printer,
};

#[derive(clap::Args)]
pub struct Options {
    /// The gateway of a Core, as http://HOST:PORT. By default, the Core of this home
    #[arg(long, requires = "user")]
    url: Option<String>,
    /// The admin to log in as. The password is JARVIS_PASSWORD, or asked for
    #[arg(long, requires = "url", value_name = "NAME")]
    user: Option<String>,
    #[command(flatten)]
    task: Task,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Task {
    /// Open the live view on a Session, which need not be in memory
    #[arg(long, value_name = "ID")]
    follow: Option<SessionId>,
    /// Print a Session's steps
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// Restart an actor, named as in the tree
    #[arg(long, num_args = 2, value_names = ["NODE", "ACTOR"], action = clap::ArgAction::Set)]
    restart: Option<Vec<String>>,
    /// Move a node's Sessions to the other nodes
    #[arg(long, value_name = "NODE")]
    drain: Option<String>,
    /// Let a drained node take Sessions again
    #[arg(long, value_name = "NODE")]
    undrain: Option<String>,
}

impl Task {
    fn order(&self) -> Option<Order> {
        if let Some([node, actor]) = self.restart.as_deref() {
            return Some(Order::Restart { node: node.clone(), actor: actor.clone() });
        }
        let node = self.drain.clone().or(self.undrain.clone())?;
        Some(Order::Drain { node, draining: self.drain.is_some() })
    }
}

pub async fn run(Options { url, user, task }: Options, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let is_live = !context.json && stdout().is_terminal();
    ensure!(
        is_live || task.follow.is_none(),
        "--follow needs a terminal, and no --json; --session prints the steps"
    );
    let zone = settings.time_zone()?;
    let mut own_core = None;
    let admin = match url.zip(user) {
        Some((url, user)) => Admin::remote(&url, &user, &password::existing(&user)?)?,
        None => {
            let only_reads = task.session.is_some() || (context.json && task.order().is_none());
            let store = context.open_store(&settings).await?;
            let owner = ensure_owner(context, &store).await?;
            if only_reads && running_core(context).await.is_none() {
                own_core = Some(Host::reach(context, &settings).await?);
            }
            Admin::of_home(context.clone(), store, owner)
        }
    };
    let ended = perform(task, &admin, is_live, zone, context.json).await;
    admin.close().await;
    if let Some(host) = own_core {
        host.stop().await;
    }
    // A refusal's text is another machine's.
    ended.map_err(|error| match error.downcast::<jarvis_protocol::Refusal>() {
        Ok(refusal) => anyhow!(printer::printable(&refusal.message)),
        Err(other) => other,
    })
}

async fn perform(task: Task, admin: &Admin, is_live: bool, zone: TimeZone, json: bool) -> Result<()> {
    if let Some(order) = task.order() {
        admin.give(&order).await?;
        return Ok(printer::either(json, &json!(order), &order.done())?);
    }
    if let Some(session) = task.session {
        return print_steps(admin, session, &zone, json).await;
    }
    if is_live {
        return inspector::watch(admin, task.follow, zone).await;
    }
    let cluster = admin.snapshot().await?;
    if json {
        return Ok(printer::json_line(&cluster)?);
    }
    Ok(tree_lines(cluster, &zone).iter().try_for_each(|line| printer::line(line))?)
}

async fn print_steps(admin: &Admin, session: SessionId, zone: &TimeZone, json: bool) -> Result<()> {
    let mut next = Some(0);
    while let Some(after) = next {
        let page = admin.steps(session, after).await?;
        if after == 0 && page.items.is_empty() {
            eprintln!("Nothing has happened in this Session yet.");
        } else if after == 0 && !page.own {
            eprintln!("This Session is another Member's, so its words are not shown.");
        }
        page.items.iter().try_for_each(|step| printer::either(json, step, &step_line(step, zone)))?;
        next = page.next.filter(|next| *next > after);
    }
    Ok(())
}
