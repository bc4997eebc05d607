use jarvis_orchestrator::Event;
use jarvis_protocol::*;

use crate::scene::*;

pub fn streamed(scene: &Scene) -> String {
    let tokens = scene.events.iter().filter_map(|event| {
        if let ServerEvent::Token { text, .. } = event { Some(text.as_str()) } else { None }
    });
    tokens.collect()
}

#[test]
fn a_claim_to_have_acted_is_neither_streamed_nor_said() {
    for claim in [
        "Done!",
        "I ran `cargo test` and it passed.",
        "I've run cargo test.",
        "I have just re-run make.",
        "Sure, I went ahead and ran ./deploy.sh for you.",
        "Sure, I've sent the email to the team.",
        "Ticket JX-9 has been created.",
        "Okay, I will remind you at nine.",
    ] {
        let mut scene = Scene::new();
        scene.answers.push_back(Ok(format!("Good idea. {claim} Anything else?")));
        assert!(
            scene.write("Send a message to the team.").starts_with("Good idea. I haven't done that."),
            "{claim}"
        );
        assert_eq!(streamed(&scene), "Good idea.");
    }
}

#[test]
fn a_start_that_claims_nothing_is_streamed_and_broken_off_if_a_claim_follows() {
    let mut scene = in_mid_reply_with("The capital of France is");
    assert_eq!(streamed(&scene), "The capital of France is");

    scene = Scene::new();
    scene.answers.push_back(Ok("The new login ticket has been created.".into()));
    let reply = scene.write("Send a message to the team.");
    assert!(reply.starts_with("The new login ticket… I haven't done that."), "{reply}");
    assert_eq!(streamed(&scene), "The new login ticket");
}

#[test]
fn a_spoken_prompt_seldom_moves_its_start_and_always_holds_the_exchange_before() {
    let mut scene = Scene::new();
    for round in 0..40 {
        scene.say(&format!("Jarvis, explain how a hash map works. Part {round}."));
    }
    assert_eq!(scene.prompts.len(), 40);
    let mut moves = 0;
    for (round, pair) in scene.prompts.windows(2).enumerate() {
        let (earlier, later) = (&pair[0].messages, &pair[1].messages);
        assert!(later.iter().any(|message| message.text.contains(&format!("Part {round}."))), "{later:?}");
        moves += usize::from(!later.starts_with(&earlier[..earlier.len() - 1]));
    }
    assert!((1..=3).contains(&moves), "{moves}");
}

#[test]
fn a_long_history_is_trimmed_and_the_instruction_and_system_prompt_survive() {
    let mut scene = Scene::new();
    scene.settings.models = jarvis_orchestrator::ModelChoices::only(600);
    for round in 0..12 {
        scene.write(&format!("Explain how a hash map works. {round}{}", " word".repeat(30)));
    }
    let (first, last) = (&scene.prompts[0], scene.prompts.last().unwrap());
    assert_eq!(last.messages[0], first.messages[0]);
    assert_eq!(last.messages[1].text, "Earlier messages are left out.");
    assert!(last.messages.last().unwrap().text.contains("works. 11 word"));
    assert!(last.messages.iter().any(|message| message.text.contains("works. 10 word")));
    assert!(
        last.messages.iter().map(|message| message.text.len() / 3).sum::<usize>() + last.max_tokens as usize
            <= 600
    );
    assert!(
        scene
            .write(&"Explain this word. ".repeat(200))
            .starts_with("That is too long for the language model.")
    );
}

#[test]
fn overheard_lines_reach_the_prompt_as_quotes_when_they_are_relevant() {
    let mut scene = Scene::new();
    scene.overhear(&["The retry limit is five attempts.", "My cat loves tuna."]);
    scene.say("Jarvis, what is the retry limit?");
    let prompt = &scene.prompts.last().unwrap().messages;
    assert_eq!(
        prompt.last().unwrap().text,
        "Overheard: \"The retry limit is five attempts.\"\nwhat is the retry limit?"
    );
}

#[test]
fn a_yes_follows_up_on_a_question_in_a_chat_reply() {
    let mut scene = Scene::new();
    scene.answers.push_back(Ok("It maps keys to values. Want an example?".into()));
    scene.write("Explain how a hash map works.");
    assert_eq!(scene.write("yes"), "Hello.");
    assert_eq!(scene.write("yes"), "");
}

fn in_mid_reply() -> Scene {
    in_mid_reply_with("Once there was a cat, who")
}

fn in_mid_reply_with(start: &str) -> Scene {
    let mut scene = Scene::new();
    scene.hear("Jarvis, tell me a joke.", Level::Instruction, Some(Track::Microphone));
    while !matches!(scene.work.front(), Some((_, jarvis_orchestrator::Work::Generate(_)))) {
        assert!(scene.work_once());
    }
    let work = scene.work[0].0;
    scene.step(Event::Streamed { work, text: start.into() });
    scene
}

#[test]
fn a_reply_that_is_written_again_after_a_crash_is_not_streamed_again() {
    let mut scene = in_mid_reply();
    scene.answers.push_back(Ok("Once there was a cat, who slept.".into()));
    assert_eq!(scene.replies_to(Scene::restart), "Once there was a cat, who slept.");
    assert_eq!(streamed(&scene), "Once there was a cat, who");
}

#[test]
fn stopping_a_reply_that_is_being_spoken_ends_its_turn_and_keeps_what_was_said() {
    let mut scene = in_mid_reply();
    let Some(ServerEvent::Token { reply, .. }) = scene.events.last().cloned() else {
        panic!("nothing was streamed")
    };
    assert_eq!(
        scene.replies_to(|scene| scene.step(Event::Interrupted { reply, spoken_chars: 10 })),
        "Once there was a cat, who"
    );
    assert_eq!(scene.journal.last().unwrap().fact, Fact::ReplyCut { reply, spoken_chars: 10 });
    assert!(scene.state.is_settled() && scene.prompts.is_empty());
}

#[test]
fn a_spoken_prompt_holds_a_broken_sentence_only_if_the_request_may_refer_to_it() {
    let whole = ["It joins files.", "See docs.rs/regex"];
    for (request, broken) in [("explain how a hash map works", None), ("explain that again", Some("It is a"))]
    {
        let mut scene = Scene::new();
        let answers = ["It works by", "It joins files. Then it", "See docs.rs/regex", "It is a"];
        for (topic, answer) in ["compiler", "linker", "regex", "queue"].into_iter().zip(answers) {
            scene.answers.push_back(Ok(answer.into()));
            scene.say(&format!("Jarvis, explain how a {topic} works."));
            scene.say("Jarvis, stop.");
        }
        scene.say(&format!("Jarvis, {request}."));
        let messages = &scene.prompts.last().unwrap().messages;
        let replies = messages.iter().filter(|one| one.role == Role::Assistant).map(|one| one.text.as_str());
        assert_eq!(Vec::from_iter(replies), Vec::from_iter(whole.into_iter().chain(broken)), "{request}");
        assert!(!messages.iter().any(|one| one.text.contains("compiler")));
    }
}

#[test]
fn too_many_waiting_instructions_are_refused() {
    let mut scene = Scene::new();
    (0..limits::QUEUED_TURNS + 2).for_each(|_| scene.hear("Tell me a joke.", Level::Instruction, None));
    assert!(matches!(
        scene.events.last(),
        Some(ServerEvent::Error(Refusal { code: ErrorCode::TooMany, .. }))
    ));
    assert_eq!(scene.write("stop"), "");
    assert!(scene.state.is_settled());
}

#[test]
fn other_senses_of_running_are_no_claim() {
    for reply in ["I run on your computer.", "I've run out of ideas.", "I ran into that word before."] {
        let mut scene = Scene::new();
        scene.answers.push_back(Ok(reply.into()));
        assert_eq!(scene.write("Say hello in French"), reply);
    }
}
