//! Memory in a turn, with the real database, index and embeddings.

use jarvis_protocol::*;
use jiff::{SignedDuration, ZonedDateTime};

use crate::fixture::*;

async fn start() -> Running {
    let mut setup = Setup::new();
    setup.has_memory = true;
    setup.start().await
}

/// Lines such as "Priya: Hello", from a meeting of that many days ago.
async fn import(running: &Running, days_ago: i64, lines: &[&str]) {
    let line = |(line, place): (&&str, u64)| {
        let (speaker, text) = line.split_once(": ").unwrap();
        ImportedLine {
            speaker: Some(speaker.into()),
            text: text.into(),
            offset_ms: Some(5000 * place),
            ..Default::default()
        }
    };
    let started = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
    let import =
        Import { lines: lines.iter().zip(0..).map(line).collect(), started, shared: false, expires_at: None };
    let memories = running.core.memories().unwrap();
    memories.import(running.owner, import).await.unwrap();
    memories.status(jarvis_testkit::PATIENCE).await.unwrap();
}

fn files_hold(running: &Running, word: &str) -> bool {
    let holds = |name| {
        std::fs::read(running.setup.home().join(name))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(word))
    };
    ["jarvis.db", "jarvis.db-wal"].into_iter().any(holds)
}

#[tokio::test(flavor = "multi_thread")]
async fn questions_about_the_past_are_answered_from_the_records() {
    let running = start().await;
    let planning = [
        "Noor: We took the kids to the zoo.",
        "Sam: What should the retry limit be?",
        "Priya: Let's go with five.",
        "Sam: Anyway, the release is Friday.",
        "Noor: The staging URL is stage.example.com.",
    ];
    import(&running, 9, &planning).await;
    import(&running, 1, &["Sam: The coffee machine is broken again.", "Priya: The release moved to Monday."])
        .await;
    let mut client = running.chat().await;
    for (question, parts) in [
        ("What did we decide about the retry limit?", &["Priya said on", "go with five"][..]),
        ("When is the release?", &["Priya said yesterday", "Monday.\" That has changed", "Friday"]),
        ("What's the staging URL?", &["Noor said", "stage.example.com"]),
        ("Who said that the coffee machine is broken?", &["Sam said yesterday"]),
        ("What did Priya say yesterday?", &["moved to Monday"]),
        ("What did we decide about the logo?", &["I don't know."]),
        ("When is the offsite?", &["I don't know."]),
    ] {
        client.ask(question).await.assert(Outcome::Completed, parts);
    }
    assert!(running.setup.model.requests().iter().all(|request| request.max_tokens == 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn forget_that_erases_what_an_answer_quoted_and_keeps_the_confirmation() {
    let running = start().await;
    import(&running, 3, &["Sam: The vault password is zanzibar.", "Noor: My cat loves tuna."]).await;
    let mut client = running.chat().await;
    client.ask("What's the vault password?").await.assert(Outcome::Completed, &["zanzibar"]);
    client.ask("Explain why the vault password is weak.").await;
    assert!(running.setup.model.requests().iter().any(|request| format!("{request:?}").contains("zanzibar")));
    client.ask("What's the vault password?").await;
    assert!(files_hold(&running, "zanzibar"));
    client.ask("Forget that.").await.assert(Outcome::Asked, &["what my last answer was drawn from"]);
    client.ask("Yes.").await.assert(Outcome::Completed, &["I've forgotten what my last answer"]);
    assert!(!files_hold(&running, "zanzibar") && files_hold(&running, "tuna"));

    let running = running.restart().await;
    let memories = running.core.memories().unwrap();
    memories.reindex().await.unwrap();
    memories.status(jarvis_testkit::PATIENCE).await.unwrap();
    let mut client = running.join(Join::Session(client.session.id), None).await;
    client.ask("What's the vault password?").await.assert(Outcome::Completed, &["I don't know."]);
    assert!(running.history(&client).await.iter().any(|message| message.text.starts_with("I've forgotten")));
}

#[tokio::test(flavor = "multi_thread")]
async fn fillers_and_repeats_crowd_nothing_out_and_an_answer_is_not_remembered() {
    let running = start().await;
    let chatter =
        ["Sam: Okay.", "Noor: Mm-hm.", "Sam: So, the retry limit.", "Noor: Yeah, right."].repeat(30);
    import(&running, 2, &[&chatter[..], &["Priya: We cap the retry limit at five."], &chatter[..]].concat())
        .await;
    let mut client = running.chat().await;
    for _ in 0..2 {
        client
            .ask("What did we decide about the retry limit?")
            .await
            .assert(Outcome::Completed, &["Priya said", "at five"]);
    }
    let (memories, filter) = (running.core.memories().unwrap(), MemoryFilter::default());
    let all = memories.list(running.owner, &filter, None, 500).await.unwrap();
    assert_eq!(all.iter().filter(|memory| memory.text.contains("five")).count(), 1);

    let text = "okay, the retry limit".into();
    let query = MemoryQuery { text, limit: 20, depth: Depth::Quick, filter, neighbours: 0 };
    let hits = memories.search(running.owner, &query, &ZonedDateTime::now()).await.unwrap().hits;
    // A repeat counts again after ten minutes, and this meeting lasts twenty.
    assert!((2..=4).contains(&hits.len()), "{hits:#?}");
    assert!(hits.iter().all(|hit| hit.memory.text.contains("retry limit")), "{hits:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bug_in_a_transcript_that_was_just_imported_can_be_filed() {
    let running = start().await;
    let lines = MEETING.map(|text| ImportedLine { text: text.into(), ..Default::default() }).into();
    let import = Import { lines, started: Timestamp::now(), shared: false, expires_at: None };
    running.core.memories().unwrap().import(running.owner, import).await.unwrap();
    running.chat().await.ask(CREATE).await.assert(Outcome::Completed, &["Done."]);
    let ticket = only(running.tickets());
    assert!(ticket.contains("Safari") && !ticket.contains("zoo"), "{ticket}");
}

async fn forget_lines_with(running: &Running, word: &str) {
    let memories = running.core.memories().unwrap();
    let mut lines = memories.list(running.owner, &MemoryFilter::default(), None, 500).await.unwrap();
    lines.retain(|line| line.text.contains(word));
    memories.forget(running.owner, Forgetting::Ids(vec![only(lines).id.to_string()])).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_that_was_asked_about_and_made_into_a_ticket_leaves_no_copy() {
    let running = start().await;
    let mut meeting = running.meeting().await;
    let mut chat = running.chat().await;
    chat.ask("Who said that it only happens in Safari?").await.assert(Outcome::Completed, &["console"]);
    chat.ask("Explain what he said about the checkout page.").await;
    meeting.ask(CREATE).await.assert(Outcome::Completed, &["Done."]);
    meeting.ask("Change that to high priority.").await.assert(Outcome::Asked, &[]);
    meeting.ask("Yes").await.assert(Outcome::Completed, &["Done."]);
    assert!(files_hold(&running, "console"));
    forget_lines_with(&running, "console").await;
    assert!(!files_hold(&running, "console") && files_hold(&running, "zoo"));
    assert!(only(running.tickets()).contains("console"), "the tracker's copy is its own");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_open_approval_ends_when_what_it_drew_on_is_forgotten() {
    let mut setup = Setup::new();
    (setup.has_memory, setup.tickets.preview) = (true, true);
    let running = setup.start().await;
    for word in ["console", "pay button"] {
        let mut meeting = running.meeting().await;
        meeting.ask(CREATE).await.assert(Outcome::Asked, &[word]);
        forget_lines_with(&running, word).await;
        if word == "console" {
            meeting.ask("Yes").await.assert(Outcome::Ignored, &["I've dropped your last request"]);
        } else {
            let mut joining = running.beside(&meeting).await;
            assert_eq!(joining.question, None);
            assert!(joining.next_message(Role::Assistant).await.text.starts_with("I've dropped"));
        }
        assert!(running.tickets().is_empty() && !files_hold(&running, word));
        let all = Period { since: Timestamp::UNIX_EPOCH, until: Timestamp::now() };
        running.core.memories().unwrap().forget(running.owner, Forgetting::Period(all)).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn off_the_record_a_question_can_be_answered_until_the_session_is_reloaded() {
    let mut setup = Setup::new();
    (setup.has_memory, setup.tickets.preview) = (true, true);
    let running = setup.start().await;
    let mut client = running.chat().await;
    client.ask("Go off the record.").await;
    let create = "Create a ticket in project JX: the Quillfeather importer skips empty rows.";
    client.ask(create).await.assert(Outcome::Asked, &["Shall I create it?"]);
    client.ask("Yes").await.assert(Outcome::Completed, &["Done."]);
    client.ask(create).await.assert(Outcome::Asked, &["Shall I create it?"]);
    kill_session(&client);
    assert_eq!(client.ask("Yes").await.outcome, Outcome::Ignored);
    assert_eq!(client.ask(CHAT).await.outcome, Outcome::Completed);
    assert!(only(running.tickets()).contains("Quillfeather") && !files_hold(&running, "Quillfeather"));
}

#[tokio::test(flavor = "multi_thread")]
async fn notes_replace_one_another_and_go_with_the_instruction_to_forget_them() {
    let running = start().await;
    let mut client = running.chat().await;
    client.ask("Remember that the wifi password is tulipwood.").await.assert(Outcome::Completed, &["Noted."]);
    client
        .ask("Remember that the wifi password is orchidleaf.")
        .await
        .assert(Outcome::Completed, &["It replaces"]);
    let mut client = running.chat().await;
    client
        .ask("What's the wifi password?")
        .await
        .assert(Outcome::Completed, &["orchidleaf.\" That has changed"]);
    client
        .ask("Forget what I said about the wifi password.")
        .await
        .assert(Outcome::Asked, &["Shall I forget them all?"]);
    client.ask("Yes").await.assert(Outcome::Completed, &["I've forgotten what I found"]);
    assert!(!["tulipwood", "orchidleaf", "wifi"].iter().any(|word| files_hold(&running, word)));

    client.overhear(&["The merger is with Quillfeather."]).await;
    client
        .ask("Forget the last ten minutes.")
        .await
        .assert(Outcome::Completed, &["I've forgotten what was said since"]);
    assert!(!files_hold(&running, "Quillfeather"));
}

#[tokio::test(flavor = "multi_thread")]
async fn off_the_record_keeps_nothing_across_a_restart() {
    let running = start().await;
    running
        .chat()
        .await
        .ask("Go off the record.")
        .await
        .assert(Outcome::Completed, &["We're off the record."]);
    let running = running.restart().await;
    let mut client = running.chat().await;
    client.overhear(&["The merger is with Quillfeather."]).await;
    client.ask("Are you recording?").await.assert(Outcome::Completed, &["I'm not recording"]);
    client
        .ask("Remember that Quillfeather pays well.")
        .await
        .assert(Outcome::Failed, &["I can't note that.", "off the record"]);
    assert_eq!(client.ask(CHAT).await.outcome, Outcome::Completed);
    client.ask("Back on the record.").await.assert(Outcome::Completed, &["We're on the record."]);
    client.ask("Remember that tea is nice.").await.assert(Outcome::Completed, &["Noted."]);
    assert!(!files_hold(&running, "Quillfeather") && files_hold(&running, "tea is nice"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_template_and_its_amendment_are_found_among_much_talk_of_tickets() {
    let running = start().await;
    let agreed = [
        "Sam: From now on every bug gets steps to reproduce, expected, actual and environment.",
        "Noor: Fine by me.",
    ];
    import(&running, 20, &agreed).await;
    import(&running, 10, &["Priya: Let's also add severity."]).await;
    let areas = [
        "login", "search", "export", "billing", "profile", "upload", "calendar", "inbox", "report", "signup",
    ];
    let talk = [
        "I'll file a ticket for the bug in",
        "There is a bug report about",
        "We should always test",
        "Who has the ticket for",
    ];
    let noise: Vec<String> =
        talk.iter().flat_map(|start| areas.map(|area| format!("Sam: {start} the {area} page."))).collect();
    import(&running, 5, &noise.iter().map(String::as_str).collect::<Vec<_>>()).await;

    running
        .meeting()
        .await
        .ask(&format!("{CREATE} Use our standard template."))
        .await
        .assert(Outcome::Completed, &["Done."]);
    let ticket = only(running.tickets());
    let headings: Vec<&str> = ticket.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    assert_eq!(
        headings,
        ["Steps to reproduce", "Expected", "Actual", "Environment", "Severity", "What was said"]
    );
}
