//! One module for each command.

mod ask;
mod backup;
mod bridge;
mod channel;
mod chat;
mod code;
mod consent;
mod core;
mod dashboard;
mod demo;
mod devices;
mod doctor;
mod inspect;
mod listen;
mod mcp;
mod memory;
mod pair;
mod personal;
mod preferences;
mod reference;
mod say;
mod service;
mod sessions;
mod setup;
mod token;
mod transcribe;
mod up;
mod update;
mod user;
mod wake;
mod workspace;

use anyhow::Result;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run everything: listen all day, answer aloud, and open the dashboard
    Up(crate::panel::Flags),
    /// Open the running Jarvis's dashboard, signed in
    Dashboard(dashboard::Options),
    /// Run only this computer's part: hearing, speech and the local tools
    Bridge(bridge::Options),
    /// Say what the local tools may do, and see what they did
    #[command(subcommand)]
    Consent(consent::Command),
    /// Map projects to repositories, and see, stop and clear away code runs
    #[command(subcommand)]
    Code(code::Command),
    /// Run a Core for Bridges and clients, alone or as a node of a cluster
    Core(core::Options),
    /// Give a code with which a device joins this Core
    Pair(pair::Options),
    /// List and revoke paired devices
    #[command(subcommand)]
    Devices(devices::Command),
    /// Run the Telegram, Discord or Google Chat bot, and link accounts there
    #[command(subcommand)]
    Channel(channel::Command),
    /// Fetch the models
    Setup(setup::Options),
    /// Say what is wrong, and how to mend it
    Doctor,
    /// Play a meeting through the whole loop, and show the ticket
    Demo,
    /// Give one typed instruction
    Ask(ask::Options),
    /// Hold a typed conversation
    Chat(chat::SessionChoice),
    /// Hear the microphone, or files in its place, into a Session
    Listen(listen::Options),
    /// Hear files, with no Core and no Session
    Transcribe(transcribe::Options),
    /// Train another wake word
    #[command(subcommand)]
    Wake(wake::Command),
    /// Speak
    Say(say::Options),
    /// Add, log in to and call MCP servers, or write one
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Search, import, export and forget what Jarvis remembers
    #[command(subcommand)]
    Memory(memory::Command),
    /// Show, replay, share, pause, resume and end Sessions
    #[command(subcommand)]
    Sessions(sessions::Command),
    /// Watch the actors of every node, follow a Session, restart an actor or drain a node
    Inspect(inspect::Options),
    /// Add and list Users, and set their passwords
    #[command(subcommand)]
    User(user::Command),
    /// Manage Workspaces, their Members and invitations
    Workspace(workspace::Options),
    /// Make, list and revoke API tokens
    Token(token::Options),
    /// Write the database, settings and tickets to one file, even while Jarvis runs
    Backup(backup::BackupOptions),
    /// Put a backup in place of the present data. A running Jarvis stops for it, and starts again
    Restore(backup::RestoreOptions),
    /// Move this home's data from SQLite to an empty PostgreSQL database
    MoveToPostgres(backup::MoveOptions),
    /// Install the newest release, or go back to the one before
    Update(update::Options),
    /// Start as far as a Core, on a copy of the data. An update asks this of the new version
    #[command(hide = true)]
    Trial(update::TrialOptions),
    /// Have systemd or launchd keep Jarvis running
    #[command(subcommand)]
    Service(service::Command),
    #[command(flatten)]
    Reference(reference::Command),
}

impl Command {
    pub async fn run(self, context: Context) -> Result<()> {
        if matches!(self, Self::Up(_) | Self::Bridge(_) | Self::Core(_)) {
            tokio::spawn(update::keep_checking(context.clone()));
        }
        match self {
            Self::Up(flags) => up::run(flags, &context).await,
            Self::Dashboard(options) => dashboard::run(options, &context).await,
            Self::Bridge(options) => bridge::run(options, &context).await,
            Self::Consent(command) => consent::run(command, &context),
            Self::Code(command) => code::run(command, &context).await,
            Self::Core(options) => core::run(options, &context).await,
            Self::Pair(options) => pair::run(options, &context).await,
            Self::Devices(command) => devices::run(command, &context).await,
            Self::Channel(command) => channel::run(command, &context).await,
            Self::Setup(options) => setup::run(options, &context).await,
            Self::Doctor => doctor::run(&context).await,
            Self::Demo => demo::run(&context).await,
            Self::Ask(options) => ask::run(options, &context).await,
            Self::Chat(choice) => chat::run(choice, &context).await,
            Self::Listen(options) => listen::run(options, &context).await,
            Self::Transcribe(options) => transcribe::run(options, &context).await,
            Self::Wake(command) => wake::run(command, &context).await,
            Self::Say(options) => say::run(options, &context).await,
            Self::Mcp(command) => mcp::run(command, &context).await,
            Self::Memory(command) => memory::run(command, &context).await,
            Self::Sessions(command) => sessions::run(command, &context).await,
            Self::Inspect(options) => inspect::run(options, &context).await,
            Self::User(command) => user::run(command, &context).await,
            Self::Workspace(options) => workspace::run(options, &context).await,
            Self::Token(options) => token::run(options, &context).await,
            Self::Backup(options) => backup::back_up(options, &context).await,
            Self::Restore(options) => backup::restore(options, &context).await,
            Self::MoveToPostgres(options) => backup::move_to_postgres(options, &context).await,
            Self::Update(options) => update::run(options, &context).await,
            Self::Trial(options) => update::trial(options, &context).await,
            Self::Service(command) => service::run(command, &context),
            Self::Reference(_) => unreachable!("it needs no home, and so is printed sooner"),
        }
    }
}
