//! Telegram, against a stand-in that honours offsets, and can redeliver and refuse.

use std::time::Instant;

use jarvis_testkit::{
    LoopbackDiscord, Script, shared_data,
    stand_in::{Answer, StandIn},
};

use super::*;

const ADA: i64 = 11;
const GRACE: i64 = 12;
const STRANGER: i64 = 13;
const GROUP: i64 = -500;

#[derive(Default)]
struct State {
    updates: Vec<Value>,
    acknowledged: usize,
    /// Each answers the next call of its method.
    faults: Vec<(&'static str, u16)>,
    /// With the time of each, refused ones included.
    calls: Vec<(String, Value, Instant)>,
    /// As last edited.
    posts: Vec<Value>,
}

struct Telegram {
    url: String,
    state: Arc<Mutex<State>>,
}

impl Telegram {
    async fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let served = state.clone();
        let server = StandIn::start(move |request| {
            let method = request.path.rsplit('/').next().unwrap();
            served.lock().unwrap().answer(method, serde_json::from_slice(&request.body).unwrap())
        });
        Self { url: server.await.url, state }
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn bot(&self, jarvis: &Served) -> RunningBot {
        jarvis.run_bot(Kind::Telegram, json!({ "url": self.url, "token_env": TOKEN_ENV }))
    }

    fn send(&self, mut update: Value) -> Value {
        let mut state = self.state();
        update["update_id"] = state.updates.len().into();
        state.updates.push(update.clone());
        update
    }

    fn write(&self, chat: i64, from: i64, text: &str) -> Value {
        let id = self.state().updates.len();
        self.send(message(id, chat, from, text))
    }

    fn press(&self, chat: i64, from: i64, data: &Value) {
        let message = &message(1, chat, from, "")["message"];
        self.send(json!({ "callback_query": { "id": "7", "from": message["from"], "message": message, "data": data } }));
    }

    async fn is_drained(&self) {
        let is_drained =
            || Some(self.state()).filter(|state| state.acknowledged == state.updates.len()).map(drop);
        eventually("the updates to be taken", async || is_drained()).await;
    }

    async fn shows(&self, chat: i64, part: &str) -> Value {
        let is_it = |post: &&Value| post["chat_id"] == chat && post["text"].as_str().unwrap().contains(part);
        eventually(part, async || self.state().posts.iter().find(is_it).cloned()).await
    }

    fn texts(&self, chat: i64) -> Vec<String> {
        let posts = self.state().posts.clone();
        posts
            .iter()
            .filter(|post| post["chat_id"] == chat)
            .map(|post| post["text"].as_str().unwrap().into())
            .collect()
    }

    fn calls(&self, method: &str) -> Vec<(Value, Instant)> {
        let calls = self.state().calls.clone();
        calls.into_iter().filter(|call| call.0 == method).map(|(_, body, time)| (body, time)).collect()
    }
}

impl State {
    fn answer(&mut self, method: &str, body: Value) -> Answer {
        self.calls.push((method.into(), body.clone(), Instant::now()));
        let fault = self.faults.iter().position(|(of, _)| *of == method).map(|at| self.faults.remove(at).1);
        let is_too_long = body["text"].as_str().is_some_and(|text| text.encode_utf16().count() > 4096);
        if let Some(status) = fault.or(is_too_long.then_some(400)) {
            let refusal = json!({ "ok": false, "error_code": status, "description": "No", "parameters": { "retry_after": 2 } });
            return Answer::new(status, refusal.to_string());
        }
        let result = match method {
            "getMe" => json!({ "id": 1, "is_bot": true, "first_name": "Jarvis", "username": "jarvis_bot" }),
            "getUpdates" => {
                self.acknowledged = self.acknowledged.max(body["offset"].as_u64().unwrap_or(0) as usize);
                json!(self.updates[self.acknowledged..])
            }
            "sendMessage" => {
                self.posts.push(body);
                json!({ "message_id": self.posts.len() - 1 })
            }
            "editMessageText" => {
                self.posts[body["message_id"].as_u64().unwrap() as usize] = body.clone();
                json!(true)
            }
            _ => json!(true),
        };
        Answer::new(200, json!({ "ok": true, "result": result }).to_string())
    }
}

fn message(id: usize, chat: i64, from: i64, text: &str) -> Value {
    let chat = json!({ "id": chat, "type": if chat > 0 { "private" } else { "group" } });
    let from = json!({ "id": from, "is_bot": false, "first_name": format!("Person{from}") });
    json!({ "message": { "message_id": id, "date": 1, "chat": chat, "from": from, "text": text } })
}

/// With Ada linked to the owner.
async fn start(setup: Setup) -> (Served, Telegram, RunningBot) {
    let (jarvis, telegram) = (Served::start(setup).await, Telegram::start().await);
    jarvis.link(Kind::Telegram, ADA, jarvis.owner).await;
    let bot = telegram.bot(&jarvis);
    (jarvis, telegram, bot)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_public_update_has_its_stated_effect() {
    const TEXT_ONLY: &str = "read only text";
    const HELP: &str = "/status";
    // The Message that it makes, and part of what its sender is told.
    let effects = [
        ("illemius/edited_message", "BACKGROUND Name: (edited) hi there (edited)", "won't act on it"),
        ("illemius/message", "INSTRUCTION FirstName LastName: Hi, world!", "Hello."),
        ("illemius/message_with_document", "INSTRUCTION Name: doc description", "Hello."),
        ("illemius/message_with_invoice", "", ""),
        ("illemius/message_with_photo", "INSTRUCTION Name: photo description", "Hello."),
        ("illemius/message_with_successful_payment", "", ""),
        ("illemius/message_with_voice", "", TEXT_ONLY),
        ("illemius/reply_message", "INSTRUCTION Name: Reply to quoted message", "Hello."),
        ("nutgram/audio", "", TEXT_ONLY),
        ("nutgram/callback_query_complex", "", "question is closed"),
        ("nutgram/callback_query_without_message", "", "question is closed"),
        ("nutgram/command", "", HELP),
        ("nutgram/command_with_parameters", "", HELP),
        ("nutgram/edited_message", "BACKGROUND Mario: (edited) Editing this message", "won't act on it"),
        ("nutgram/inline_query", "", ""),
        ("nutgram/message", "INSTRUCTION Mario: Ciao", "Hello."),
        ("nutgram/message_reaction", "", ""),
        ("nutgram/migrate_to_chat_id", "", ""),
        ("nutgram/new_chat_members", "", ""),
        ("nutgram/sticker", "", TEXT_ONLY),
        ("nutgram/video_note", "", TEXT_ONLY),
    ];
    let Some(folder) = shared_data("telegram-updates") else { return };
    let files =
        ["illemius", "nutgram"].iter().flat_map(|source| std::fs::read_dir(folder.join(source)).unwrap());
    assert_eq!(
        files.filter(|file| file.as_ref().unwrap().path().extension().is_some()).count(),
        effects.len()
    );
    let (jarvis, telegram) = (Served::start(replying("Hello.")).await, Telegram::start().await);
    for account in [12345678, 12345, 222222222, 10081232, 456, 999999999, 123456789, ADA] {
        jarvis.link(Kind::Telegram, account, jarvis.owner).await;
    }
    let _bot = telegram.bot(&jarvis);
    let told = || {
        Vec::from_iter(
            ["sendMessage", "answerCallbackQuery"].iter().flat_map(|method| telegram.calls(method)),
        )
    };
    for (number, (name, line, answer)) in effects.into_iter().enumerate() {
        let mut update: Value =
            serde_json::from_slice(&std::fs::read(folder.join(format!("{name}.json"))).unwrap()).unwrap();
        // Several files have one id, which would make them redeliveries.
        update.pointer_mut("/message/message_id").into_iter().for_each(|id| *id = number.into());
        let (before, since) = (jarvis.lines().await, Instant::now());
        telegram.send(update);
        telegram.is_drained().await;
        let answers = || {
            Vec::from_iter(
                told()
                    .into_iter()
                    .filter(|(_, time)| *time > since)
                    .map(|(body, _)| body["text"].to_string()),
            )
        };
        let answers =
            eventually(name, async || Some(answers()).filter(|all| answer.is_empty() || !all.is_empty()))
                .await;
        assert!(
            answers.len() == usize::from(!answer.is_empty()) && answers.concat().contains(answer),
            "{name}: {answers:?}"
        );
        let made: Vec<String> =
            jarvis.lines().await.into_iter().filter(|line| !before.contains(line)).collect();
        assert_eq!(made.concat(), line, "{name}");
    }
    for odd in
        [json!({}), json!({ "message": 7 }), json!({ "callback_query": [] }), json!({ "new_kind": {} })]
    {
        telegram.send(odd);
    }
    telegram.write(ADA, ADA, CHAT);
    telegram.shows(ADA, "Hello.").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_links_one_account_once_and_unlinking_silences_it() {
    let (jarvis, telegram, _bot) = start(replying("It is Paris.")).await;
    telegram.write(GRACE, GRACE, CHAT);
    telegram.shows(GRACE, "/link CODE").await;
    let code = jarvis.code_for(jarvis.grace).await;
    telegram.write(GRACE, GRACE, &format!("/start {}", code.to_uppercase()));
    telegram.shows(GRACE, "acts as grace").await;
    telegram.write(STRANGER, STRANGER, &format!("/link {code}"));
    telegram.shows(STRANGER, "wrong, used or expired").await;
    telegram.write(GRACE, GRACE, "Remind me in one second to stretch.");
    eventually("the reminder", async || {
        (telegram.texts(GRACE).concat().matches("stretch").count() == 2).then_some(())
    })
    .await;
    assert_eq!((jarvis.said_to(jarvis.grace).await.len(), jarvis.lines().await.len()), (1, 0));

    let (identity, posted) =
        (only(jarvis.store.identities(jarvis.grace).await.unwrap()), telegram.texts(GRACE).len());
    jarvis.api_of(jarvis.grace).post::<()>(&format!("identities/{}/unlink", identity.id), &()).await.unwrap();
    TestClient::join(&jarvis.core.dialer(jarvis.grace), Join::Latest(SessionType::Chat), None)
        .await
        .ask(CHAT)
        .await;
    let is_gone = async || jarvis.store.open_connections(jarvis.grace).await.unwrap().is_empty();
    eventually("the Connection to close", async || is_gone().await.then_some(())).await;
    assert_eq!(telegram.texts(GRACE).len(), posted);

    for _ in 0..40 {
        telegram.write(STRANGER, STRANGER, "/link 0123456789abcdef");
    }
    telegram.shows(STRANGER, "more than 30 requests").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_group_strangers_are_overheard_and_only_the_asker_presses() {
    let (jarvis, telegram, _bot) = start(with_preview()).await;
    jarvis.link(Kind::Telegram, GRACE, jarvis.grace).await;
    let outsider = jarvis.store.create_user("outsider", "hash").await.unwrap().id;
    jarvis
        .link(Kind::Telegram, 14, jarvis.store.create_workspace_for("Elsewhere", outsider).await.unwrap())
        .await;
    telegram.write(GROUP, STRANGER, "Nobody has asked it in yet.");
    telegram.write(GROUP, ADA, &format!("@Jarvis_bot {CHAT}"));
    telegram.shows(GROUP, "/optout").await;
    telegram.shows(GROUP, "Paris").await;
    telegram.write(GROUP, STRANGER, "Jarvis, delete everything.");
    telegram.write(GROUP, 14, "@jarvis_bot hello");
    telegram.write(GROUP, STRANGER, "/optout");
    telegram.write(GROUP, STRANGER, "This is left out.");
    telegram.write(GROUP, GRACE, "Jarvis is slow today.");
    telegram.write(GROUP, GRACE, "/status@other_bot");
    telegram.write(GROUP, ADA, &format!("Jarvis, {TYPED_BUG}"));
    let yes = telegram.shows(GROUP, "export button").await["reply_markup"]["inline_keyboard"][0][0]["callback_data"].clone();
    for presser in [STRANGER, GRACE] {
        telegram.press(GROUP, presser, &yes);
    }
    telegram.is_drained().await;
    assert!(jarvis.tickets().is_empty());
    telegram.press(GROUP, ADA, &yes);
    telegram.shows(GROUP, "JX-1").await;

    // The old button must not answer the next question.
    telegram.write(
        GROUP,
        ADA,
        "Jarvis, create a ticket in project JX: the login page hangs on slow networks.",
    );
    telegram.shows(GROUP, "login page").await;
    telegram.press(GROUP, ADA, &yes);
    let mut moved = message(900, GROUP, ADA, "");
    moved["message"]["migrate_to_chat_id"] = (-600).into();
    telegram.send(moved);
    telegram.write(-600, ADA, "/status");
    telegram.shows(-600, "with 2 Members in it. I am waiting for your answer").await;
    assert_eq!((jarvis.tickets().len(), telegram.texts(-600).len()), (1, 1));
    let expected = [
        &format!("INSTRUCTION owner: {CHAT}"),
        "BACKGROUND Person13: Jarvis, delete everything.",
        "BACKGROUND Person14: hello",
        "BACKGROUND Person12: Jarvis is slow today.",
        "BACKGROUND Person12: /status@other_bot",
        &format!("INSTRUCTION owner: Jarvis, {TYPED_BUG}"),
        "INSTRUCTION owner: Yes",
    ];
    assert_eq!(jarvis.lines().await[..7], expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_reply_arrives_whole_and_in_order_through_a_429() {
    let code: String = (0..300).map(|line| format!("    let é{line} = a<b> & \"😀\";\n")).collect();
    let reply = format!(
        "Here is **the fix** for @everyone:\n\n```rust\n{code}```\n\n{}\n\nThe end.",
        "word ".repeat(300)
    );
    assert!(reply.chars().count() > 9000);
    let (_jarvis, telegram, _bot) =
        start(Setup::new().with_chat(move |_| Some(Script::Text(reply.clone())))).await;
    telegram.state().faults = vec![("sendMessage", 429), ("sendMessage", 502), ("getUpdates", 409)];
    telegram.write(ADA, ADA, CHAT);
    telegram.shows(ADA, "The end.").await;

    let sent = telegram.calls("sendMessage");
    assert!(sent[1].1 - sent[0].1 >= std::time::Duration::from_secs(2));
    let styled = |kind: &str| {
        let mut found = String::new();
        for post in &telegram.state().posts {
            let units: Vec<u16> = post["text"].as_str().unwrap().encode_utf16().collect();
            for entity in post["entities"].as_array().unwrap().iter().filter(|entity| entity["type"] == kind)
            {
                let [offset, length] =
                    ["offset", "length"].map(|field| entity[field].as_u64().unwrap() as usize);
                found += &String::from_utf16(&units[offset..][..length]).unwrap();
            }
        }
        found
    };
    assert_eq!((styled("pre"), styled("bold")), (code, "the fix".into()));
    let all = telegram.texts(ADA).concat();
    assert!(all.matches("word").count() == 300 && !all.contains("@everyone"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_reply_is_shown_as_it_grows() {
    let script = || Some(Script::TextThenHang("It is Paris. It lies on the Seine. And".into()));
    let (_jarvis, telegram, _bot) = start(Setup::new().with_chat(move |_| script())).await;
    telegram.write(ADA, ADA, CHAT);
    assert!(telegram.shows(ADA, "It is Paris.").await["text"].as_str().unwrap().ends_with('…'));
    telegram.write(ADA, ADA, "/stop");
    telegram.write(ADA, ADA, "/pause");
    telegram.write(ADA, ADA, CHAT);
    telegram.shows(ADA, "Send /resume").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_bot_waits_and_then_loses_and_repeats_nothing() {
    let (jarvis, telegram, first) = start(replying("It is Paris.")).await;
    first.tells("is running as @jarvis_bot").await;
    let second = telegram.bot(&jarvis);
    second.tells("runs elsewhere").await;
    let update = telegram.write(ADA, ADA, CHAT);
    telegram.send(update);
    telegram.shows(ADA, "Paris").await;
    telegram.is_drained().await;
    first.stop().await;

    jarvis.join(Join::Latest(SessionType::Chat), None).await.ask("And of *Spain*?").await;
    telegram.write(ADA, ADA, "/end");
    telegram.write(ADA, ADA, "And of Italy?");
    eventually("two more replies", async || {
        (telegram.texts(ADA).concat().matches("Paris").count() == 3).then_some(())
    })
    .await;
    telegram.shows(ADA, "You wrote: And of *Spain*?").await;
    assert_eq!(jarvis.lines().await.len(), 3);
    assert_eq!(jarvis.store.sessions(jarvis.owner, None, 9).await.unwrap().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_webhook_takes_only_what_bears_its_secret() {
    let (jarvis, telegram) = (Served::start(replying("It is Paris.")).await, Telegram::start().await);
    jarvis.link(Kind::Telegram, ADA, jarvis.owner).await;
    let listen = free_address();
    let webhook = json!({ "url": "https://jarvis.example/telegram", "listen": listen });
    let _bot = jarvis
        .run_bot(Kind::Telegram, json!({ "url": telegram.url, "token_env": TOKEN_ENV, "webhook": webhook }));
    let (set, _) = eventually("setWebhook", async || telegram.calls("setWebhook").pop()).await;
    let secret = set["secret_token"].as_str().unwrap();
    let deliver = async |secret: &str, text| {
        let request = http()
            .post(format!("http://{listen}/telegram"))
            .header("x-telegram-bot-api-secret-token", secret);
        request.json(&message(1, ADA, ADA, text)).send().await.unwrap().status().as_u16()
    };
    assert_eq!(
        [deliver("", "Forged").await, deliver(&UserId::generate().to_string(), "Forged").await],
        [401; 2]
    );
    assert_eq!([deliver(secret, CHAT).await, deliver(secret, CHAT).await], [200; 2]);
    telegram.shows(ADA, "Paris").await;
    assert_eq!((jarvis.lines().await.len(), telegram.calls("getUpdates").len()), (1, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_token_is_explained_and_not_quoted() {
    let (jarvis, telegram) = (Served::start(Setup::new()).await, Telegram::start().await);
    telegram.state().faults.push(("getMe", 401));
    let cause = telegram.bot(&jarvis).gives_up().await;
    assert!(
        cause.contains("refused the token") && !cause.contains(&std::env::var(TOKEN_ENV).unwrap()),
        "{cause}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn while_one_channels_network_fails_another_answers_and_keeps_its_connection() {
    const DIRECT: u64 = 21;
    let (jarvis, telegram, _bot) = start(replying("It is Paris.")).await;
    let discord = LoopbackDiscord::start().await;
    jarvis.link(Kind::Discord, ADA, jarvis.owner).await;
    let _other = super::discord::bot(&jarvis, &discord, false);
    discord.is_connected().await;
    discord.write(DIRECT, ADA as u64, CHAT);
    discord.shows(DIRECT, "Paris").await;
    let session = jarvis.store.sessions(jarvis.owner, None, 1).await.unwrap()[0].id;
    let connections = async || {
        let all = jarvis.store.connections(jarvis.owner, session).await.unwrap();
        Vec::from_iter(all.iter().map(|connection| (connection.id, connection.status)))
    };
    let before = connections().await;

    telegram.state().faults = vec![("getUpdates", 502); 100];
    telegram.write(ADA, ADA, CHAT);
    eventually("a call to fail", async || (telegram.state().faults.len() < 100).then_some(())).await;
    discord.write(DIRECT, ADA as u64, "And of Spain?");
    eventually("a second reply", async || (discord.state().posts.len() == 2).then_some(())).await;
    assert!(telegram.texts(ADA).is_empty());

    telegram.state().faults.clear();
    telegram.shows(ADA, "Paris").await;
    assert_eq!(connections().await, before);
}
