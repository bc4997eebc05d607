//! `jarvis update`, the daily check, and the trial that a new version must pass.

use std::{
    net::Ipv4Addr,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context as _, Result, bail, ensure};
use jarvis_providers::{is_local, worker_program};
use jarvis_store::Backup;
use jarvis_update::{Feed, Installation, Release};
use serde_json::json;
use tokio::{process::Command, time::timeout};

use crate::{
    context::Context,
    owner::ensure_owner,
    printer, restart,
    server::{Plan, Server},
    settings::Settings,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// It may have a large database to migrate.
const STARTS_WITHIN: Duration = Duration::from_mins(15);
const CHECK_EVERY: Duration = Duration::from_hours(24);

#[derive(clap::Args)]
pub struct Options {
    /// Only say whether there is a newer release
    #[arg(long)]
    check: bool,
    /// As --check, but do nothing unless `check_daily` is set. For a program that calls it daily
    #[arg(long, hide = true)]
    if_wanted: bool,
    /// Go back to the version before the last update
    #[arg(long, conflicts_with = "check")]
    roll_back: bool,
    /// Leave a running Jarvis on its version until it next starts
    #[arg(long)]
    no_restart: bool,
}

#[derive(clap::Args)]
pub struct TrialOptions {
    backup: PathBuf,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let (settings, installation) = (context.settings()?, Installation::of(&std::env::current_exe()?)?);
    let report = |status: &str, version: Option<String>, text: &str| {
        anyhow::Ok(printer::either(context.json, &json!({ "status": status, "version": version }), text)?)
    };
    let restart = || match !options.no_restart && restart::ask(&context.home) {
        true => "The running Jarvis is starting again.",
        false => "It is used from the next start.",
    };
    if options.if_wanted && !checks_daily(&settings) {
        return Ok(());
    } else if options.roll_back {
        installation.roll_back()?;
        return report("rolled_back", None, &format!("Went back to the version before. {}", restart()));
    }
    let feed = feed(&settings, &installation)?;
    let Some(release) = feed.newer_than(VERSION, &installation.platform).await? else {
        return report("current", Some(VERSION.into()), &format!("Jarvis {VERSION} is the newest."));
    };
    let version = release.version.to_string();
    if options.check || options.if_wanted {
        return report("available", Some(version), &announcement(&release));
    }
    eprintln!("Fetching Jarvis {version}.");
    install(&installation, &feed, &release, &settings, context).await?;
    report("updated", Some(version.clone()), &format!("Updated to Jarvis {version}. {}", restart()))
}

async fn install(
    installation: &Installation,
    feed: &Feed,
    release: &Release,
    settings: &Settings,
    context: &Context,
) -> Result<()> {
    let version = &release.version;
    let staged = installation.stage(feed, release).await.context("nothing was changed")?;
    let name = output_of(&staged.program(), &["--version".as_ref()], context).await;
    let name = name.with_context(|| format!("nothing was changed, since {version} does not run here"))?;
    ensure!(
        name.trim() == format!("jarvis {version}"),
        "nothing was changed, since the download is not {version}"
    );

    let scratch = tempfile::tempdir_in(&context.home)?;
    let (copy, store) = (scratch.path().join("trial.backup"), context.open_store(settings).await?);
    ensure_owner(context, &store).await?;
    store.back_up(&copy, []).await?;
    store.close().await?;

    installation.swap(&staged)?;
    let program = installation.program();
    let arguments = ["trial".as_ref(), copy.as_path()];
    let trial = tokio::select! {
        ended = output_of(&program, &arguments, context) => ended,
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("it was interrupted")),
    };
    if let Err(cause) = trial {
        installation.swap(&staged)?;
        bail!("{version} does not start, so {VERSION} was put back: {cause:#}");
    }
    installation.keep_previous(staged)
}

async fn output_of(program: &Path, arguments: &[&Path], context: &Context) -> Result<String> {
    let mut command = Command::new(program);
    command.args(arguments).env("JARVIS_HOME", &context.home).stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(STARTS_WITHIN, command.output()).await.context("it hangs")??;
    let cause = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{} ({})",
        cause.trim().lines().last().unwrap_or("it gave no cause"),
        output.status
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The real data is not migrated by a version that may be put back. The Core gets an empty home, so it starts no
/// server or bot of the user's, and takes up none of their turns.
pub async fn trial(TrialOptions { backup }: TrialOptions, context: &Context) -> Result<()> {
    let Settings { offline, .. } = context.settings()?;
    Backup::open(&backup, &context.home).await?;
    let worker = Command::new(worker_program()?).arg("--version").output().await?;
    ensure!(
        worker.status.success(),
        "jarvis-worker does not run: {}",
        String::from_utf8_lossy(&worker.stderr).trim()
    );

    let scratch = tempfile::tempdir_in(&context.home)?;
    let (context, mut settings) =
        (Context::at(scratch.path().into(), false)?, Settings { offline, ..Settings::default() });
    settings.language.is_deferred = true;
    settings.memory.learning = jarvis_memory::Learning::Off;
    let store = context.open_store(&settings).await?;
    let plan = Plan { gateway: (Ipv4Addr::LOCALHOST, 0).into(), ..settings.plan() };
    Server::start(&context, &settings, &store, plan).await?.stop().await;
    Ok(store.close().await?)
}

pub async fn keep_checking(context: Context) -> Result<()> {
    let settings = context.settings()?;
    while checks_daily(&settings) {
        let checking = async {
            let installation = Installation::of(&std::env::current_exe()?)?;
            feed(&settings, &installation)?.newer_than(VERSION, &installation.platform).await
        };
        match checking.await {
            Ok(release) => release.iter().for_each(|release| eprintln!("{}", announcement(release))),
            Err(error) => tracing::warn!("cannot check for an update: {error:#}"),
        }
        tokio::time::sleep(CHECK_EVERY).await;
    }
    Ok(())
}

fn checks_daily(settings: &Settings) -> bool {
    settings.update.check_daily && !settings.offline
}

fn announcement(release: &Release) -> String {
    format!("Jarvis {} is out, and this is {VERSION}; `jarvis update` installs it.", release.version)
}

fn feed(settings: &Settings, installation: &Installation) -> Result<Feed> {
    let url = settings.update.feed.as_ref().or(installation.feed.as_ref());
    let key = settings.update.public_key.as_ref().or(installation.public_key.as_ref());
    let (url, key) = url
        .zip(key)
        .context("this package names no release feed; set `feed` and `public_key` under [update]")?;
    ensure!(
        !settings.offline || is_local(url),
        "`offline = true` forbids asking the release feed; update once without it"
    );
    Feed::new(url, key)
}
