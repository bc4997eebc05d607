//! The bots, as the program runs them.

use jarvis_testkit::{LoopbackDiscord, TelegramTestApi};
use nix::sys::signal::Signal;

use crate::home::*;

const ADA: i64 = 11;
const GRACE: u64 = 12;
const GENERAL: u64 = 500;

async fn code_for(home: &Home, username: &str) -> String {
    only(home.run(&["channel", "link", "--user", username, "--json"]).await.succeeded().column("code"))
}

#[tokio::test(flavor = "multi_thread")]
async fn one_session_is_spoken_on_the_bridge_approved_on_telegram_and_watched_on_discord() {
    let Some(telegram) = TelegramTestApi::start().await else { return };
    let (discord, mut home) = (LoopbackDiscord::start().await, Home::new().await);
    let (url, address) = (&telegram.url, discord.address);
    home.configure(&format!(
        "[tickets]\npreview = true\n[channels]\nstart = [\"telegram\"]\ntelegram.url = \"{url}\"\n\
         discord.proxy = {{ http = \"{address}\", gateway = \"{address}\" }}"
    ));
    home.env.extend(
        ["TELEGRAM_BOT_TOKEN", "DISCORD_BOT_TOKEN"].map(|name| (name, TelegramTestApi::TOKEN.into())),
    );
    let core = home.start(&["core", "--link", "127.0.0.1:0"]);
    core.notes("Telegram is running as @TestNameBot").await;
    let discord_bot = home.start(&["channel", "discord"]);
    discord.is_connected().await;
    home.run(&["user", "add", "grace"]).await.succeeded();
    home.run(&["ask", "What is a tangerine?"]).await.succeeded();
    let session = only(home.run(&["sessions", "list", "--json"]).await.succeeded().column("id"));
    assert_has(
        &home.run(&["sessions", "share", &session, "grace"]).await.succeeded().stdout,
        &["owner, grace"],
    );

    telegram.write(ADA, &format!("/link {}", code_for(&home, "owner").await)).await;
    telegram.write(ADA, "/sessions").await;
    let short = &session[session.len() - 6..];
    telegram.shows(&format!("{short} (CHAT, shared)")).await;
    telegram.write(ADA, &format!("/session {short}")).await;
    telegram.shows("goes on here").await;
    discord.command(GENERAL, GRACE, "link", Some(&code_for(&home, "grace").await)).await;
    assert_has(&discord.command(GENERAL, GRACE, "session", Some(short)).await, &["goes on here"]);

    record(&home.path("meeting.wav"), COLLEAGUE, &MEETING[1..]).await;
    record(&home.path("request.wav"), USER, &["Jarvis, create a ticket for the bug he described."]).await;
    home.run(&["listen", "meeting.wav", "request.wav", "--session", &session]).await.succeeded();
    telegram.shows("hich project").await;
    telegram.write(ADA, "JX").await;
    let yes =
        telegram.shows("pay button").await["reply_markup"]["inline_keyboard"][0][0]["callback_data"].clone();
    assert_eq!(discord.shows(GENERAL, "pay button").await["components"], serde_json::json!([]));
    assert_has(&discord.press(GENERAL, GRACE, &yes).await.to_string(), &["not yours"]);
    assert_eq!(home.tickets().len(), 0);
    telegram.press(ADA, &yes).await;
    telegram.shows("JX-1").await;
    discord.shows(GENERAL, "JX-1").await;

    assert_has(&only(home.tickets()), &["pay button"]);
    let watched: Vec<String> = discord.state().posts.iter().map(|post| post["content"].to_string()).collect();
    let parts = [
        "/optout",
        "**owner said:** Jarvis",
        "hich project",
        "**owner wrote:** JX",
        "pay button",
        "wrote:** Yes",
        "JX-1",
    ];
    assert!(
        watched.len() >= parts.len() && watched.iter().zip(parts).all(|(post, part)| post.contains(part)),
        "{watched:#?}"
    );
    let shown = home.run(&["sessions", "show", &session, "--json"]).await.succeeded();
    assert!(
        ["desktop", "telegram"].iter().all(|name| shown.column("connector_type").contains(&name.to_string()))
    );
    assert_eq!(
        home.run(&["channel", "accounts", "--json"]).await.succeeded().column("connector_type"),
        ["telegram"]
    );
    for process in [discord_bot, core] {
        let ended = process.end_with(Signal::SIGTERM).await.succeeded();
        assert!(!ended.stderr.contains(TelegramTestApi::TOKEN), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn a_bot_that_is_not_set_up_says_what_it_lacks() {
    let mut home = Home::new().await;
    home.env.extend([("TELEGRAM_BOT_TOKEN", "".into()), ("DISCORD_BOT_TOKEN", "Bot abc".into())]);
    home.run(&["channel", "telegram"]).await.failed(&["TELEGRAM_BOT_TOKEN is not set", "@BotFather"]);
    home.run(&["channel", "discord"]).await.failed(&["DISCORD_BOT_TOKEN holds more than a token"]);
    home.run(&["channel", "google-chat"]).await.failed(&["`audience` under [channels.google_chat]"]);
    home.configure("[channels]\nstart = [\"Google Chat\", \"slack\"]");
    home.run(&["channel", "telegram"]).await.failed(&["no Channel `slack`"]);
}
