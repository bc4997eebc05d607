use jarvis_protocol::*;
use serde_json::json;

use crate::{devices::client, scene::*};

fn at_home() -> Scene {
    let mut scene = Scene::at_the_desk();
    scene.offers.push(client());
    scene
}

#[test]
fn a_tool_that_is_named_runs_after_a_yes() {
    let orders =
        ["use set_lamp with brightness=40", "Set lamp to forty.", "run set_lamp {\"brightness\": 40}"];
    for order in orders {
        let mut scene = at_home();
        scene.offers[1].asks_consent = true;
        assert_eq!(scene.write(order), "Shall I use set_lamp with brightness 40 on house?", "{order}");
        assert!(scene.sent.is_empty() && scene.prompts.is_empty(), "{order}");
        assert!(scene.write("yes").starts_with("Done. I used set_lamp on house."));
        assert_eq!(scene.sent, [("set_lamp".into(), json!({ "brightness": 40 }))]);
    }
}

#[test]
fn a_tool_that_is_described_gets_the_members_words_and_no_invented_ones() {
    for (claimed, reply) in
        [("oslo", "Shall I use getWeather with city \"Oslo\" on house?"), ("Bergen", "What should city be?")]
    {
        let mut scene = at_home();
        scene.answers.push_back(Ok(json!({ "city": claimed }).to_string()));
        assert_eq!(scene.say("Jarvis, what's the weather in Oslo?"), reply);
    }
}

#[test]
fn what_the_schema_requires_is_asked_for_and_its_limits_hold() {
    let mut scene = at_home();
    assert_eq!(scene.say("Open the garage door."), "Should beep be on?");
    assert_eq!(scene.say("No."), "Shall I use garage_door with position \"open\", beep false on house?");
    assert_eq!(scene.say("No."), "Okay, I'll leave it.");
    assert!(scene.say("Set lamp to 400.").ends_with("brightness must be at most 100."));
    assert!(scene.sent.is_empty());
}

#[test]
fn only_its_own_setting_lets_a_tool_run_unasked() {
    let mut scene = at_home();
    scene.settings.policies.insert(SEARCH.into(), Policy::Allow);
    assert_eq!(scene.write("use jira_search"), "Shall I use jira_search on house?");
    scene.settings.policies.insert("client:jira_search".into(), Policy::Allow);
    assert_eq!(
        scene.say("use jira_search"),
        "Done. I used jira_search on house. Its answer says: \"sunny\"."
    );
    scene.settings.policies.insert("client:jira_search".into(), Policy::Deny);
    assert!(scene.write("use jira_search").contains("The settings deny client:jira_search"));
    assert_eq!(scene.reached, ["device:house"]);
}

#[test]
fn ordinary_chat_costs_no_more_for_the_tools_being_there() {
    let entries = |mut scene: Scene| {
        assert_eq!(scene.write("What is the capital of Peru?"), "Hello.");
        scene.journal.len()
    };
    assert_eq!(entries(at_home()), entries(Scene::new()));
    for request in ["How do I wire a lamp?", "Who invented the lamp?", "Give me a name for a cat."] {
        assert_eq!(at_home().write(request), "Hello.", "{request}");
    }
}
