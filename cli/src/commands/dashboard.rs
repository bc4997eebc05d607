//! `jarvis dashboard`: a new one-time link to the Jarvis that runs in this home.

use anyhow::Result;
use jarvis_local_tools::open_in_browser;
use jarvis_panel::PanelFolder;

use crate::{context::Context, printer};

#[derive(clap::Args)]
pub struct Options {
    /// Print the link, and open no browser
    #[arg(long)]
    no_open: bool,
    /// End every link and key, so that no browser has this computer's controls
    #[arg(long, conflicts_with = "no_open")]
    sign_out: bool,
}

pub async fn run(options: Options, context: &Context) -> Result<()> {
    let folder = PanelFolder::of_home(&context.home);
    if options.sign_out {
        folder.sign_everyone_out()?;
        eprintln!("No browser has this computer's controls now.");
        return Ok(());
    }
    let link = folder.new_link()?;
    if !options.no_open && !context.json {
        match open_in_browser(&link.link).await {
            Ok(()) => {
                eprintln!("Opened {}", link.panel);
                return Ok(());
            }
            Err(error) => eprintln!("Open this link, which works once ({error:#}):"),
        }
    }
    Ok(printer::either(context.json, &link, &link.link)?)
}
