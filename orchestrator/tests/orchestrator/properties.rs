use std::collections::HashSet;

use jarvis_orchestrator::{Event, Offer};
use jarvis_protocol::*;
use proptest::{prelude::*, sample::select};

use crate::{
    chat::streamed,
    devices::{bridge, client},
    scene::*,
};

#[derive(Clone, Debug)]
enum Happening {
    Says(&'static str),
    Overheard(&'static str),
    /// A second device sends the last words again.
    HeardTwice,
    /// A device delivers what it heard while it was offline.
    SaidLongAgo(&'static str),
    Works(usize),
    /// The work is done, and the process dies before it hears so.
    WorksThenDies,
    RunIsLost,
    Restart,
    Cancel,
    Fault(ToolResult),
    Status(SessionStatus),
    Waits(i64),
}

fn happening() -> impl Strategy<Value = Happening> {
    let said = [
        MAKE_TICKET,
        MAKE_TICKET,
        "Make a ticket for that.",
        "JX",
        "Yes.",
        "No.",
        "Stop.",
        "Tell me a joke.",
        "Change that to high priority.",
        "Run make deploy.",
        "Type.",
        "Take a screenshot.",
    ];
    let faults = vec![timed_out(), failed("Internal server error"), failed("Team is required.")];
    prop_oneof![
        6 => select(said.to_vec()).prop_map(Happening::Says),
        1 => select(vec![MAKE_TICKET, "Yes."]).prop_map(Happening::Overheard),
        2 => Just(Happening::HeardTwice),
        1 => select(said.to_vec()).prop_map(Happening::SaidLongAgo),
        9 => (1..6usize).prop_map(Happening::Works),
        2 => Just(Happening::WorksThenDies),
        1 => Just(Happening::RunIsLost),
        1 => Just(Happening::Restart),
        1 => Just(Happening::Cancel),
        2 => select(faults).prop_map(Happening::Fault),
        1 => select(vec![SessionStatus::Paused, SessionStatus::Active, SessionStatus::Active]).prop_map(Happening::Status),
        1 => select(vec![30, 200, 2000]).prop_map(Happening::Waits),
    ]
}

fn happen(scene: &mut Scene, happening: Happening) {
    match happening {
        Happening::Says(text) => scene.hear(text, Level::Instruction, Some(Track::Microphone)),
        Happening::Overheard(text) => scene.overhear(&[text]),
        Happening::HeardTwice => {
            let messages = scene.journal.iter().filter_map(|entry| entry.message.as_ref());
            let at_the_desk = |message: &&Message| {
                message.level == Level::Instruction
                    && message.capture.as_ref().is_some_and(|capture| capture.device == "desk")
            };
            if let Some(said) = messages.rev().find(at_the_desk).cloned() {
                starts_nothing(scene, |scene| {
                    scene.hear_on("laptop", &said.text, scene.now.duration_since(said.time))
                });
            }
        }
        Happening::SaidLongAgo(text) => {
            starts_nothing(scene, |scene| scene.hear_on("attic", text, jiff::SignedDuration::from_hours(48)))
        }
        Happening::Works(steps) => (0..steps).for_each(|_| _ = scene.work_once()),
        Happening::WorksThenDies => {
            scene.perform();
            scene.restart();
        }
        Happening::RunIsLost => {
            scene.perform().into_iter().for_each(|(work, _)| scene.step(Event::Lost { work }))
        }
        Happening::Restart => scene.restart(),
        Happening::Cancel => scene.step(Event::Cancelled { user: scene.user }),
        Happening::Fault(result) => scene.faults.push_back((CREATE, result)),
        Happening::Status(status) => scene.step(Event::StatusSet { status }),
        Happening::Waits(seconds) => {
            scene.now += jiff::SignedDuration::from_secs(seconds);
            scene.step(Event::Ticked);
        }
    }
}

fn starts_nothing(scene: &mut Scene, hear: impl FnOnce(&mut Scene)) {
    scene.step(Event::Ticked);
    let before = scene.journal.len();
    hear(scene);
    for entry in &scene.journal[before..] {
        assert!(
            matches!(entry.fact, Fact::InputAccepted { queued: false } | Fact::InputDropped { .. }),
            "{entry:?}"
        );
    }
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(96))]

    #[test]
    fn whatever_happens_the_promises_hold(happenings in prop::collection::vec(happening(), 1..40), preview: bool) {
        let mut scene = Scene::after_the_bug();
        scene.settings.tickets.preview = preview;
        scene.offers.push(Offer { asks_consent: !preview, ..bridge("desk") });
        for happening in happenings {
            happen(&mut scene, happening);
            prop_assert!(scene.state.agrees_with(&scene.folded()), "the state is not a fold of the journal");
        }
        scene.step(Event::StatusSet { status: SessionStatus::Active });
        for _ in 0..80 {
            scene.wait(1000);
        }
        prop_assert!(scene.state.is_settled(), "a turn never ended");
        prop_assert!(scene.journal.iter().map(|entry| entry.seq).eq(1..=scene.journal.len() as u64));

        let markers: HashSet<String> = scene.tickets.iter().map(|ticket| ticket["labels"].to_string()).collect();
        prop_assert_eq!(markers.len(), scene.tickets.len(), "one turn made two tickets");
        for message in scene.journal.iter().filter_map(|entry| entry.message.as_ref()) {
            if let Some(rest) = message.text.strip_prefix("Done. Ticket ") {
                prop_assert!(scene.tickets.iter().any(|ticket| rest.starts_with(ticket["key"].as_str().unwrap())));
            }
            let handled = scene.events.iter().filter(|event| matches!(event, ServerEvent::Handled { input, .. } if *input == message.id));
            let is_addressed = message.role == Role::User && message.level != Level::Background;
            prop_assert_eq!(handled.count(), usize::from(is_addressed), "{:?}", message);
            let fates = scene.journal.iter().filter(|entry| matches!(
                entry.fact,
                Fact::TurnStarted { input, .. } | Fact::QuestionAnswered { input, .. } | Fact::InputDropped { input, .. } if input == message.id
            ));
            prop_assert_eq!(fates.count(), usize::from(is_addressed), "{:?}", message);
        }
        let planned = scene.journal.iter().filter(|entry| matches!(&entry.fact, Fact::CallPlanned { tool, .. } if tool == "run_command"));
        prop_assert!(scene.sent_to("run_command").len() <= planned.count(), "a command was sent twice");
    }

    #[test]
    fn a_device_gets_only_the_members_own_words(
        start in select(vec!["type ", "run ", "open ", "read ", "click at ", "grab the top left ", "in the terminal do ", "enter ", "set lamp ", "On "]),
        pieces in prop::collection::vec(prop_oneof![
            4 => select(vec![" ", " ", ", ", "7", "400", "99999999999", " by ", "a.com", "~/b.md", "ls", " in /tmp", " on desk", "\"", "`", "İ", "ß", "{", "\n", "-", "."]).prop_map(String::from),
            1 => "\\PC{0,4}",
        ], 1..8),
    ) {
        let mut scene = Scene::at_the_desk();
        scene.offers.push(client());
        scene.settings.policies.insert("client:set_lamp".into(), Policy::Allow);
        let invention = serde_json::json!({ "tool": "run_command", "words": "reboot now", "room": "cellar" });
        scene.answers.extend(std::iter::repeat_n(Ok(invention.to_string()), 4));
        let text = format!("{start}{}", pieces.concat());
        (0..2).for_each(|_| _ = scene.write(&text));
        for (tool, arguments) in scene.sent.iter().filter(|(tool, _)| !tool.starts_with("jira")) {
            let values = arguments.get("region").unwrap_or(arguments).as_object().unwrap().values();
            for value in values.filter(|value| **value != 0) {
                let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let is_given = |part: &str| text.to_lowercase().contains(&part.to_lowercase());
                let is_given = match tool.as_str() {
                    "open_url" | "read_file" => value.trim_start_matches("https://").split('/').all(is_given),
                    _ => is_given(&value) || text.replace(',', "").contains(&value),
                };
                prop_assert!(is_given, "{} got {:?} from {:?}", tool, value, text);
            }
        }
    }

    #[test]
    fn any_request_is_dealt_with(
        start in select(vec!["Create a ticket ", "Change that ", "Search Jira for ", "Jarvis", ""]),
        pieces in prop::collection::vec(prop_oneof![
            select(vec!["project ", "in ", "is ", "JX", "-4", ". ", "title to ", "replace ", " with ", "İ", "ß", "’", "{", "\\", "\"", "\n"]).prop_map(String::from),
            "\\PC{0,4}",
        ], 1..10),
    ) {
        let mut scene = Scene::after_the_bug();
        scene.tickets.push(serde_json::json!({ "key": "JX-4", "summary": "Slow page", "description": "" }));
        let text = format!("{start}{}", pieces.concat());
        scene.settings.tickets.template.clone_from(&text);
        for _ in 0..2 {
            scene.write(&text);
            prop_assert!(!scene.state.is_handling(scene.journal.iter().rev().find_map(|entry| entry.message.as_ref().filter(|message| message.role == Role::User)).unwrap().id));
        }
        let shape = regex::Regex::new(r#"^(?:(?:key|project|labels) = "[\w-]+"|text ~ "[\p{L}\p{N} ]+"| AND )+(?: ORDER BY updated DESC)?$"#).unwrap();
        for arguments in scene.sent_to(SEARCH) {
            let jql = arguments["jql"].as_str().unwrap();
            prop_assert!(shape.is_match(jql), "{}", jql);
        }
    }

    #[test]
    fn a_reply_starts_with_what_was_streamed(
        pieces in prop::collection::vec(select(vec![" ", "\n", ". ", "I", "'ve ", "sent ", "Done", "the ", "ticket ", "is ", "created", "é", "Sure, ", "well ", "."]), 1..24),
    ) {
        let mut scene = Scene::new();
        scene.answers.push_back(Ok(pieces.concat()));
        let reply = scene.write("Tell me a joke.");
        prop_assert!(reply.starts_with(&streamed(&scene)), "{:?} after {:?}", reply, streamed(&scene));
    }
}
