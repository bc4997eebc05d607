use jarvis_protocol::ToolResult;
use serde_json::json;

use crate::scene::*;

fn with_ticket() -> Scene {
    let mut scene = Scene::after_the_bug();
    scene.say(MAKE_TICKET);
    scene
}

#[test]
fn change_that_amends_the_last_ticket_once_approved() {
    for (words, proposal, field, value) in [
        ("Change that to high priority.", "set the priority to High", "priority", json!({ "name": "High" })),
        (
            "Change the title to HTTP 500 at checkout.",
            "change the title to \"HTTP 500 at checkout\"",
            "summary",
            json!("HTTP 500 at checkout"),
        ),
        (
            "Assign that to Priya Shah.",
            "assign it to Priya Shah",
            "assignee",
            json!({ "display_name": "Priya Shah" }),
        ),
        ("Change that to a task.", "change the type to Task", "issue_type", json!({ "name": "Task" })),
    ] {
        let mut scene = with_ticket();
        assert_eq!(scene.say(words), format!("In JX-412, shall I {proposal}?"));
        assert!(scene.sent_to(UPDATE).is_empty());
        assert_eq!(scene.say("Yes."), "Done. Ticket JX-412 updated.");
        assert_eq!(scene.tickets[0][field], value);
    }
}

#[test]
fn a_note_keeps_what_others_wrote_meanwhile() {
    let mut scene = with_ticket();
    scene.tickets[0]["description"] = json!("Rewritten by a colleague.");
    scene.say("Add that it started on Monday.");
    scene.say("Yes.");
    assert_eq!(scene.description(), "Rewritten by a colleague.\n\nIt started on Monday.");
}

#[test]
fn a_correction_leaves_the_quotes_as_they_were_said() {
    let mut scene = with_ticket();
    assert_eq!(
        scene.say("Change that to say basket instead of cart."),
        "In JX-412, shall I replace \"cart\" with \"basket\"?"
    );
    scene.say("Yes.");
    assert_eq!(scene.tickets[0]["summary"], "The checkout page crashes when the basket is empty");
    assert!(scene.description().contains("> \"The checkout page crashes when the cart is empty.\""));
}

#[test]
fn an_unclear_ticket_or_change_is_asked_for() {
    let mut scene = Scene::new();
    scene.tickets.push(json!({ "key": "OPS-7", "summary": "Backups fail" }));
    assert_eq!(scene.say("Change that."), "Which ticket do you mean?");
    assert_eq!(scene.say("ops 7"), "What should I change in OPS-7?");
    assert_eq!(scene.say("Make it low priority."), "In OPS-7, shall I set the priority to Low?");
}

#[test]
fn an_update_is_done_only_if_the_result_shows_it() {
    for (result, reply) in [
        (
            ToolResult::Succeeded { output: json!({ "issue": { "key": "JX-412" } }) },
            "Jira took the request for JX-412, but did not set",
        ),
        (timed_out(), "I'm not sure whether JX-412 was changed."),
        (failed("You do not have permission to edit issues in this project."), "I couldn't change JX-412."),
    ] {
        let mut scene = with_ticket();
        scene.faults.push_back((UPDATE, result));
        scene.say("Change that to high priority.");
        let said = scene.say("Yes.");
        assert!(said.starts_with(reply), "{said}");
    }
}

#[test]
fn a_search_lists_what_the_tool_found() {
    let mut scene = with_ticket();
    assert_eq!(
        scene.say("Find the ticket about checkout in project JX."),
        "I found one ticket. JX-412: The checkout page crashes when the cart is empty."
    );
    scene.say("What is the status of JX 412?");
    scene.write(r#"Search Jira for crash" OR project != "x\ ~*"#);
    let queries: Vec<_> = scene.sent_to(SEARCH).iter().map(|arguments| arguments["jql"].clone()).collect();
    assert_eq!(queries[0], r#"project = "JX" AND text ~ "checkout" ORDER BY updated DESC"#);
    assert_eq!(queries[1], r#"key = "JX-412""#);
    assert_eq!(queries[2], r#"text ~ "crash x" ORDER BY updated DESC"#);
}
