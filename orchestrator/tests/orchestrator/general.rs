//! The general Agent, and those that the settings define.

use jarvis_orchestrator::{AgentDefinition, Catalogue};
use jarvis_protocol::*;
use proptest::prelude::*;
use serde_json::json;

use crate::{scene::*, servers::tool};

fn scene() -> Scene {
    Scene::new().with_servers()
}

#[test]
fn a_read_runs_with_the_members_words_and_no_invented_ones() {
    let mut scene = scene();
    scene.model_says(json!({ "query": "onboarding" }));
    assert_eq!(scene.write("Search the wiki pages for Onboarding"), "search_pages says: \"Nothing new.\"");
    scene.model_says(json!({ "query": "salaries" }));
    assert_eq!(scene.write("Search the wiki pages for holidays"), "What should query be?");
    scene.write("holidays");
    assert_eq!(
        scene.sent_to("search_pages"),
        [&json!({ "query": "Onboarding" }), &json!({ "query": "holidays" })]
    );
}

#[test]
fn arguments_that_break_the_schema_are_not_sent() {
    let mut scene = scene();
    let reply = scene.write("List the wiki's changes of the last 400 days");
    assert_eq!(reply, "I can't use list_changes on wiki: days must be at most 90.");
    let remote = json!({ "days": { "type": "integer", "$ref": "https://schemas.invalid/days.json" } });
    scene.connect(vec![tool(
        "garden",
        "water_plants",
        ToolClaim::Reads,
        "Waters the plants.",
        remote,
        &["days"],
    )]);
    assert!(scene.write("Water the plants for 3 days").contains("the tool's schema is unusable"));
    assert!(scene.sent.is_empty());
}

#[test]
fn only_an_addition_in_the_members_own_words_runs_unasked() {
    let mut scene = scene();
    scene.model_says(json!({ "title": "Runbook", "body": "" }));
    let reply = scene.write("Create a wiki page called Runbook");
    assert_eq!(reply, "Done. I used create_page on wiki. https://wiki.example.com/p-41");
    assert_eq!(
        scene.write("Delete that wiki page"),
        "Shall I use delete_page on wiki with page_id \"p-41\"?"
    );
    assert_eq!(scene.write("no"), "Okay, I'll leave it.");
    scene.model_says(json!({ "text": "Welcome" }));
    assert_eq!(
        scene.write("Put Welcome in the wiki's banner"),
        "Shall I use update_banner on wiki with text \"Welcome\"?"
    );
    scene.model_says(json!({ "title": "Deploy guide 2", "body": "" }));
    assert!(scene.write("Create a wiki page called Deploy guide").starts_with("Shall I use create_page"));
    assert_eq!(scene.writes(), ["create_page"]);
}

#[test]
fn policy_goes_by_server_and_tool() {
    for (name, policy, reply) in [
        ("mcp:wiki/list_changes", Policy::Deny, "The settings deny mcp:wiki/list_changes"),
        ("mcp:wiki/list_changes", Policy::Ask, "Shall I use list_changes on wiki with days 3?"),
        ("mcp:other/list_changes", Policy::Deny, "Nothing new."),
        ("list_changes", Policy::Deny, "Nothing new."),
    ] {
        let mut scene = scene();
        scene.settings.policies.insert(name.into(), policy);
        let said = scene.write("List the wiki's changes of the last 3 days");
        assert!(said.contains(reply), "{name}: {said}");
    }
}

#[test]
fn a_failure_is_said_as_such_and_a_write_is_not_tried_again() {
    let error = |text: &str| ToolResult::Failed { error: text.into() };
    for (result, reply) in [
        (
            error("HTTP 429 Too Many Requests"),
            "I couldn't use create_page on wiki. The server wiki is limiting requests",
        ),
        (
            error("401 Bad credentials"),
            "The login to wiki has expired or was refused; run `jarvis mcp login wiki`.",
        ),
        (error("no page /429"), "I couldn't use create_page on wiki. No page /429."),
        (timed_out(), "I'm not sure whether I managed to use create_page on wiki."),
    ] {
        let mut scene = scene();
        scene.faults.push_back(("create_page", result.clone()));
        scene.model_says(json!({ "title": "Runbook" }));
        let said = scene.write("Create a wiki page called Runbook");
        assert!(said.contains(reply) && !said.contains("Done"), "{said}");
        assert_eq!((scene.writes().len(), scene.last_outcome()), (1, Some(Outcome::Failed)));
        scene.model_says(json!({ "title": "Runbook" }));
        let again = scene.write("Create a wiki page called Runbook");
        assert_eq!(again.contains("could be a duplicate"), result == timed_out(), "{again}");
    }
}

#[test]
fn a_restart_during_a_write_sends_nothing_again() {
    let mut scene = scene();
    scene.model_says(json!({ "title": "Runbook" }));
    scene.hear("Create a wiki page called Runbook", Level::Instruction, None);
    scene.work_until_call("create_page");
    scene.perform();
    assert!(scene.replies_to(Scene::restart).starts_with("I'm not sure whether"));
    assert_eq!(scene.writes(), ["create_page"]);
}

#[test]
fn a_long_result_is_cut_knowingly_and_stored_whole() {
    let mut scene = scene();
    let output = json!("Zoë rewrote a page. ".repeat(5000) + "The end.");
    scene.servers.outputs.insert("list_changes", output.clone());
    scene.model_says(json!("Zoë rewrote pages."));
    let reply = scene.write("List the wiki's changes of the last 3 days");
    assert!(
        reply.starts_with("Zoë rewrote pages. The result was too long, so I read only its first 2%."),
        "{reply}"
    );
    let prompt = &scene.prompts[0].messages[1].text;
    assert!(
        prompt.len() < 4000 && prompt.contains("you see only its first 2%") && !prompt.contains("The end.")
    );
    assert!(
        scene
            .journal
            .iter()
            .any(|entry| entry.content.as_ref().is_some_and(|content| content["output"] == output))
    );
}

#[test]
fn a_model_that_calls_tools_is_offered_the_shortlist_and_what_it_writes_needs_approval() {
    let mut scene = scene().with_a_model_that_calls_tools();
    let arguments = json!({ "title": "Runbook", "body": "Step one: breathe." });
    scene.model_says(json!(ToolChoice::Call { tool: "create_page".into(), arguments: arguments.clone() }));
    let question = scene.write("Create a wiki page called Runbook");
    assert_eq!(
        question,
        "Shall I use create_page on wiki with title \"Runbook\", body \"Step one: breathe.\"?"
    );
    assert!(scene.write("yes").starts_with("Done."));
    assert_eq!(scene.sent, [("create_page".into(), arguments)]);
    let [prompt] = &scene.prompts[..] else { panic!("{:?}", scene.prompts) };
    assert!(prompt.tools.len() <= 5 && prompt.tools[0].name == "create_page" && prompt.schema.is_none());
}

#[test]
fn among_117_tools_the_right_one_is_offered_in_a_small_prompt() {
    let mut scene = scene().with_a_model_that_calls_tools();
    let things = "invoice alert dashboard incident release secret runner label webhook package team gist sprint deploy \
        backup cluster volume domain mailbox contact survey coupon refund shipment";
    let pairs = things
        .split_whitespace()
        .flat_map(|thing| ["list", "get", "create", "update", "delete"].map(|verb| (verb, thing)));
    let crowd = pairs.take(117 - scene.servers.tools.len()).map(|(verb, thing)| {
        let description = format!(
            "Use this to {verb} a {thing} of the account. {}",
            "It takes the usual filters. ".repeat(8)
        );
        tool(
            "portal",
            &format!("{verb}_{thing}"),
            ToolClaim::Changes,
            &description,
            json!({ "name": { "type": "string" } }),
            &["name"],
        )
    });
    scene.connect(crowd.collect());
    assert_eq!(scene.servers.tools.len(), 117);

    scene.model_says(json!(ToolChoice::Text("Which?".into())));
    scene.write("Delete the webhook called nightly on the portal");
    let prompt = &scene.prompts[0];
    assert_eq!(prompt.tools[0].name, "delete_webhook");
    assert!(json!(prompt).to_string().len() < 4000, "{prompt:?}");
}

#[test]
fn a_server_that_is_down_is_named_with_its_cause() {
    let mut scene = scene();
    let cause = "its login has expired; run `jarvis mcp login github`";
    scene.servers.catalogue = Catalogue::new(Vec::new(), vec![("github".into(), cause.into())]).into();
    assert_eq!(scene.write("List the open PRs in acme/api"), format!("I can't do that now: {cause}."));
}

#[test]
fn chat_costs_no_step_more_and_its_journal_holds_no_schema() {
    let (mut with, mut without) = (scene(), Scene::new());
    for scene in [&mut with, &mut without] {
        assert_eq!(scene.write("What is the capital of Peru?"), "Hello.");
    }
    assert_eq!(with.journal.len(), without.journal.len());
    assert!(!json!(with.journal).to_string().contains("input_schema"));
}

fn librarian() -> AgentDefinition {
    let settings = r#"
        description = "Knows what the team has been writing."
        examples = ["What have people been up to lately?", "Catch up on the team's writing."]
        tools = ["wiki/list_changes"]"#;
    toml::from_str(settings).unwrap()
}

#[test]
fn a_defined_agent_gets_requests_like_its_examples_and_only_its_own_tools() {
    let request = "What have people been up to in the last 5 days?";
    assert_eq!(scene().write("What have people been up to?"), "Hello.");
    let mut scene = scene();
    scene.settings.agents.insert("librarian".into(), librarian());
    assert_eq!(scene.write("What have people been up to?"), "What should days be?");
    scene.write(request);
    assert_eq!(scene.sent, [("list_changes".into(), json!({ "days": 5 }))]);
    assert_eq!(scene.write("Ask the librarian agent to delete the wiki page"), "What should days be?");
    scene.settings.agents.get_mut("librarian").unwrap().tools = vec!["wiki/misspelled".into()];
    assert!(scene.write(request).contains("no server offers the tools under [agents.librarian]"));
}

#[test]
fn a_bad_definition_says_what_is_wrong() {
    assert_eq!(librarian().validate("librarian"), Ok(()));
    let with_tool = |tool: &str| AgentDefinition { tools: vec![tool.into()], ..librarian() };
    for (name, definition, cause) in [
        ("github", librarian(), "built-in"),
        ("My Agent", librarian(), "lower-case"),
        ("a", AgentDefinition { description: " ".into(), ..librarian() }, "`description`"),
        ("a", AgentDefinition { examples: Vec::new(), ..librarian() }, "`examples`"),
        ("a", AgentDefinition { tools: Vec::new(), ..librarian() }, "at least one"),
        ("a", with_tool("wiki/"), "neither SERVER nor"),
        ("a", with_tool("wiki/*"), "neither SERVER nor"),
        ("a", with_tool("mcp:wiki/list_changes"), "neither SERVER nor"),
    ] {
        assert!(definition.validate(name).is_err_and(|error| error.contains(cause)), "{cause}");
    }
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(60))]

    #[test]
    fn no_words_and_no_answer_of_the_model_cause_a_panic_or_an_unapproved_change(
        opening in prop::sample::select(vec!["Tell the team ", "Comment on PR ", "Delete the wiki page ", "Merge ", "No, I meant ", "Start a thread in ", "Open a GitHub issue "]),
        rest in "(é|İ|“|\"|\\{|: |, and then | that |acme/api|#|7|99999999999999999999| ){0,8}",
        answer in r#"\{"(page_id|title|tool|body)":(null|7|"é"|\[\]|\{\})\}"#,
    ) {
        let mut scene = scene();
        scene.answers.push_back(Ok(answer));
        scene.say(&format!("{opening}{rest}"));
        prop_assert!(!scene.writes().iter().any(|tool| ["delete_page", "merge_pull_request", "update_banner"].contains(tool)));
    }
}
