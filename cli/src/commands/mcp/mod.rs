//! `jarvis mcp`: the MCP servers that Jarvis connects to.

mod add;
mod call;
mod form;
mod list;
mod login;
mod needs;
mod owner;
mod serve;

use std::path::PathBuf;

use anyhow::Result;
use jarvis_mcp::{Owner, ServerList};
use serde_json::json;

use self::owner::Whose;
use crate::{context::Context, printer};

const RESTART: &str = "A running Jarvis takes this up at once, but changes from one Jira to another, and chooses its server for pull requests, only when it starts.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a server, once it has been tried out: jira, atlassian, github, google-chat, slack, or any other
    Add(Box<add::Options>),
    /// Add the servers of an `mcpServers` or `servers` file, starting none
    Import { file: PathBuf },
    /// Show the configured servers
    List,
    /// Forget a server and all its credentials, or only one User's or Workspace's
    Remove {
        name: String,
        #[command(flatten)]
        whose: Whose,
    },
    /// Log in to an HTTP server in the browser
    Login {
        name: String,
        #[command(flatten)]
        options: login::Options,
        #[command(flatten)]
        whose: Whose,
    },
    /// Show a server's tools
    Tools {
        name: String,
        #[command(flatten)]
        whose: Whose,
    },
    /// Call one tool
    Call {
        name: String,
        tool: String,
        /// A JSON object, or - to read one from standard input
        #[arg(default_value = "{}")]
        arguments: String,
        #[command(flatten)]
        whose: Whose,
    },
    /// Write the start of a custom server into the folder NAME
    New { name: String },
    /// Offer Jarvis's Memory and Session context to another assistant, on standard input and output
    Serve,
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    let servers = || ServerList::load(&context.home);
    match command {
        Command::Add(options) => add::run(*options, servers()?, context).await,
        Command::Import { file } => list::import(&mut servers()?, &file, context.json),
        Command::List => list::list(&servers()?, context.json),
        Command::Remove { name, whose } => {
            remove(servers()?, &name, whose.find(context).await?, context.json)
        }
        Command::Login { name, options, whose } => {
            login::run(&servers()?.server(&name)?.owned_by(whose.find(context).await?), options, context)
                .await
        }
        Command::Tools { name, whose } => call::tools(&name, whose.find(context).await?, context).await,
        Command::Call { name, tool, arguments, whose } => {
            call::call(&name, whose.find(context).await?, &tool, &arguments, context).await
        }
        Command::New { name } => new(&name, context.json),
        Command::Serve => serve::run(context).await,
    }
}

fn remove(mut servers: ServerList, name: &str, owner: Owner, json: bool) -> Result<()> {
    let done = if owner == Owner::Home {
        servers.remove(name)?;
        eprintln!("{RESTART}");
        format!("Removed {name}")
    } else {
        servers.remove_credentials(name, owner)?;
        format!("Removed their credentials for {name}")
    };
    Ok(printer::either(json, &json!({ "name": name }), &done)?)
}

fn new(name: &str, json: bool) -> Result<()> {
    let folder = jarvis_mcp::scaffold(name, &std::env::current_dir()?)?;
    let steps = format!(
        "Wrote {name}/server.js, which needs Node.js 18 or later. Next:\n  cd {name}\n  npm install\n  \
         jarvis mcp add {name} -- node server.js"
    );
    Ok(printer::either(json, &json!({ "name": name, "folder": folder.to_string_lossy() }), &steps)?)
}
