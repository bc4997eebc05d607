//! `jarvis core`: a Core for Bridges and clients to dial, alone or as a node of a cluster.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Result, bail};
use jarvis_cluster::NodeAddresses;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde_json::json;

use crate::{context::Context, host::Host, logging::Format, server::Plan, terminal::Signals};

const LINK: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7413);
/// Each Connection is an open file, and the usual soft limit is 1,024 of them.
const OPEN_FILES: u64 = 1 << 17;

#[derive(clap::Args)]
pub struct Options {
    /// Which node of the --cluster file this is
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Where Bridges dial a Core that has no cluster [default: 127.0.0.1:7413]
    #[arg(long, value_name = "IP:PORT", conflicts_with = "node")]
    link: Option<SocketAddr>,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let plan = match (&context.cluster, options.node) {
        (Some(cluster), Some(name)) => {
            let NodeAddresses { gateway, link, advertise } = cluster.node(&name)?.clone();
            Plan { node: Some(name), gateway, link: Some(link), advertise }
        }
        (Some(_), None) => bail!("say which node of the cluster this is, with --node NAME"),
        (None, Some(_)) => bail!("say which cluster the node belongs to, with --cluster FILE"),
        (None, None) => {
            Plan { link: options.link.or(settings.link.listen).or(Some(LINK)), ..settings.plan() }
        }
    };
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(OPEN_FILES)), hard);
    }
    let node = plan.node.clone();
    let lock = Host::claim(context, &plan)?;
    let (host, serving) = Host::serve(context, &settings, plan, lock).await?;
    let mut signals = Signals::catch()?;
    if context.json {
        println!(
            "{}",
            json!({ "node": node, "gateway": serving.gateway, "tls": serving.tls, "link": serving.link })
        );
    }
    let who = node.as_ref().map_or("The Core".to_owned(), |name| format!("Node {name}"));
    let link = serving.link.map(|link| format!(", and its link on {link}")).unwrap_or_default();
    let news = format!("{who} is up. Its API listens on {}{link}.", serving.urls());
    match settings.log.format {
        Format::Text => eprintln!("{news}"),
        Format::Json => tracing::info!("{news}"),
    }
    host.warm_up().await;
    let was_usurped = tokio::select! {
        () = signals.next() => false,
        () = serving.core.usurped() => true,
    };
    host.stop().await;
    if was_usurped {
        bail!("another process has taken this node's name; run each node once");
    }
    Ok(())
}
