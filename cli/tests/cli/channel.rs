//! The example Channel that docs/channels.md shows.

use std::path::Path;

use jarvis_testkit::{Script, ScriptedModel};
use nix::sys::signal::Signal;
use tokio::process::Command;

use crate::home::*;

pub fn example(origin: &str, token: &str) -> Command {
    let mut command =
        Command::new(Path::new(env!("CARGO_BIN_EXE_jarvis")).with_file_name("examples/line_channel"));
    command.arg(format!("{origin}/api/connect")).env("JARVIS_TOKEN", token);
    command
}

#[tokio::test]
async fn the_example_channel_outlives_a_crash_of_the_core_with_no_gap_or_repeat() {
    let model =
        ScriptedModel::new(|request| match request.messages.last().filter(|_| request.schema.is_none()) {
            Some(last) => Script::Text(
                if last.text.contains("Spain") { "It is Madrid." } else { "It is Paris." }.into(),
            ),
            None => Script::plausible(request),
        });
    let home = Home::with_model(&model).await;
    let token = only(home.run(&["token", "add", "lines", "--json"]).await.column("token"));
    let core = home.start(&["core", "--link", "127.0.0.1:0"]);
    let address = home.core_address().await;
    let start = |token: &str| home.spawn(&mut example(&format!("ws://{address}"), token));
    start("jarvis_wrong").finish().await.failed(&["API token is wrong"]);

    let mut channel = start(&token);
    channel.type_line(CHAT).await;
    channel.prints("Paris").await;
    core.end_with(Signal::SIGKILL).await;
    channel.type_line("").await;
    channel.type_line("What is the capital of Spain?").await;
    let settings = std::fs::read_to_string(home.path("jarvis.toml")).unwrap();
    home.write("jarvis.toml", settings.replace("127.0.0.1:0", &address.to_string()));
    let _core = home.start(&["core", "--link", "127.0.0.1:0"]);
    assert_eq!(channel.finish().await.succeeded().stdout, "It is Paris.\nIt is Madrid.\n");
}
