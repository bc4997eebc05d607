//! Discord's text, commands and buttons.

use jarvis_testkit::LoopbackDiscord;

use super::*;

const ADA: u64 = 11;
const GRACE: u64 = 12;
const STRANGER: u64 = 13;
const DIRECT: u64 = 21;
const GENERAL: u64 = 500;
const THREAD: u64 = 501;
const BOT: &str = LoopbackDiscord::MENTION;

pub(super) fn bot(jarvis: &Served, discord: &LoopbackDiscord, mentions_only: bool) -> RunningBot {
    let proxy = json!({ "http": discord.address, "gateway": discord.address });
    jarvis.run_bot(
        Kind::Discord,
        json!({ "proxy": proxy, "token_env": TOKEN_ENV, "mentions_only": mentions_only }),
    )
}

/// With Ada linked to the owner.
async fn start(setup: Setup) -> (Served, LoopbackDiscord, RunningBot) {
    let (jarvis, discord) = (Served::start(setup).await, LoopbackDiscord::start().await);
    jarvis.link(Kind::Discord, ADA, jarvis.owner).await;
    let bot = bot(&jarvis, &discord, false);
    discord.is_connected().await;
    (jarvis, discord, bot)
}

#[tokio::test(flavor = "multi_thread")]
async fn mentions_threads_and_direct_messages_each_have_a_session_and_a_button_approves() {
    let (jarvis, discord, _bot) = start(with_preview()).await;
    assert!(discord.command(GENERAL, GRACE, "status", None).await.contains("/link CODE"));
    let code = jarvis.code_for(jarvis.grace).await;
    assert!(discord.command(GENERAL, GRACE, "link", Some(&code)).await.contains("acts as `grace`"));
    for channel in [DIRECT, THREAD] {
        discord.write(channel, ADA, &format!("{} {CHAT}", if channel == DIRECT { "" } else { BOT }));
        discord.shows(channel, "Paris").await;
    }
    discord.write(GENERAL, ADA, &format!("{BOT} {TYPED_BUG}"));
    let yes =
        discord.shows(GENERAL, "export button").await["components"][0]["components"][0]["custom_id"].clone();
    let mut edited = discord.write(GENERAL, STRANGER, &format!("{BOT} yes"));
    (edited["content"], edited["edited_timestamp"]) = ("no".into(), edited["timestamp"].clone());
    discord.dispatch("MESSAGE_UPDATE", edited);
    discord.dispatch("MESSAGE_CREATE", json!({ "id": "unreadable" }));
    discord.dispatch("SOMETHING_NEW", json!({}));
    jarvis.has_heard("BACKGROUND user13: (edited) no").await;
    let refused = discord.press(GENERAL, GRACE, &yes).await;
    assert!(refused["content"].as_str().unwrap().contains("not yours") && jarvis.tickets().is_empty());
    assert_eq!(discord.press(GENERAL, ADA, &yes).await, json!({ "components": [] }));
    discord.shows(GENERAL, "JX-1").await;

    let sessions = jarvis.store.sessions(jarvis.owner, None, 9).await.unwrap();
    assert_eq!(
        Vec::from_iter(sessions.iter().map(|session| session.shared_after.is_some())),
        [true, true, false]
    );
    assert!(!discord.command(GENERAL, ADA, "sessions", None).await.contains("France"));
    let offered =
        discord.state().others.iter().find(|(path, _)| path.ends_with("5/commands")).unwrap().1.clone();
    assert!(offered.as_array().unwrap().iter().any(|command| command["name"] == "join"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_pings_nobody_and_is_posted_once_through_faults() {
    let (_jarvis, discord, _bot) = start(replying("Tell @everyone and <@13> about a_b ||now||.")).await;
    discord.state().faults = vec![502, 429];
    discord.write(DIRECT, ADA, CHAT);
    discord.write(DIRECT, ADA, "And of Spain?");
    let posts =
        eventually("two replies", async || Some(discord.state().posts.clone()).filter(|all| all.len() > 1))
            .await;
    assert_ne!(posts[0]["nonce"], posts[1]["nonce"]);
    assert_eq!(posts[0]["allowed_mentions"], json!({ "parse": [] }));
    assert_eq!(
        posts[0]["content"].as_str().unwrap().replace('\u{2060}', "·"),
        r"Tell @·everyone and \<@·13\> about a\_b \|\|now\|\|."
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_written_while_the_bot_was_away_is_fetched() {
    let (jarvis, discord, first) = start(replying("It is Paris.")).await;
    let message = discord.write(GENERAL, ADA, &format!("{BOT} {CHAT}"));
    discord.shows(GENERAL, "Paris").await;
    first.stop().await;
    discord.write(GENERAL, STRANGER, "The printer is on fire.");
    discord.write(GENERAL, ADA, "Jarvis, and of Spain?");

    let _second = bot(&jarvis, &discord, false);
    jarvis.has_heard("Spain").await;
    discord.dispatch("MESSAGE_CREATE", message);
    discord.write(GENERAL, STRANGER, "It is out.");
    jarvis.has_heard("It is out.").await;
    let expected = [
        &format!("INSTRUCTION owner: {CHAT}"),
        "BACKGROUND user13: The printer is on fire.",
        "INSTRUCTION owner: Jarvis, and of Spain?",
        "BACKGROUND user13: It is out.",
    ];
    assert_eq!(jarvis.lines().await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_token_or_a_missing_intent_is_explained() {
    let (jarvis, discord) = (Served::start(Setup::new()).await, LoopbackDiscord::start().await);
    discord.state().refuses_token = true;
    assert!(bot(&jarvis, &discord, false).gives_up().await.contains("refused the token"));
    discord.state().refuses_token = false;
    discord.state().lacks_content_intent = true;
    let refused = bot(&jarvis, &discord, false);
    let releasing = refused.bot.clone();
    assert!(refused.gives_up().await.contains("Message Content intent"));
    releasing.release().await;
    let _bot = bot(&jarvis, &discord, true);
    discord.is_connected().await;
}

/// No voice server is named, since songbird would dial it with TLS.
#[tokio::test(flavor = "multi_thread")]
async fn it_asks_to_join_only_a_linked_members_voice_channel_and_leaves_when_they_do() {
    let (_jarvis, discord, _bot) = start(Setup::new()).await;
    assert!(discord.command(GENERAL, ADA, "join", None).await.contains("Join a voice channel first"));
    discord.enter_voice(601, STRANGER);
    discord.enter_voice(600, ADA);
    assert!(discord.command(GENERAL, STRANGER, "join", None).await.contains("/link CODE"));
    let asked = || {
        Vec::from_iter(
            discord
                .state()
                .commands
                .iter()
                .filter(|sent| sent["op"] == 4)
                .map(|sent| sent["d"]["channel_id"].clone()),
        )
    };
    let leaving = async {
        eventually("the request to join", async || asked().pop()).await;
        assert!(discord.command(GENERAL, STRANGER, "leave", None).await.contains("Only a linked Member"));
        discord.enter_voice(601, ADA);
    };
    assert!(tokio::join!(discord.command(GENERAL, ADA, "join", None), leaving).0.contains("could not join"));
    let asked = eventually("the request to leave", async || Some(asked()).filter(|all| all.len() > 1)).await;
    assert_eq!(asked, [json!("600"), Value::Null]);
}
