use crate::scene::*;

fn quoted(lines: &[&str], instruction: &str) -> Vec<usize> {
    let mut scene = Scene::new();
    scene.settings.tickets.project = Some("JX".into());
    scene.overhear(lines);
    let reply = scene.say(instruction);
    assert!(reply.starts_with("Done."), "{reply}");
    (0..lines.len()).filter(|index| scene.description().contains(lines[*index])).collect()
}

const TWO_BUGS: [&str; 9] = [
    "How was the concert on Saturday?",
    "The password reset email never arrives.",
    "It only fails for addresses with a plus sign.",
    "We should order more paper for the office.",
    "There is another bug, in the weekly report.",
    "The report counts refunds twice, so the totals are too high.",
    "Sorry, my toddler just spilled her juice.",
    "It started after the release on Monday.",
    "Next week we are planning the summer party.",
];

#[test]
fn that_bug_is_the_latest_one_without_the_talk_around_it() {
    assert_eq!(quoted(&TWO_BUGS, "Create a ticket for the bug he described."), [4, 5, 7]);
}

#[test]
fn a_named_bug_is_found_further_back() {
    assert_eq!(quoted(&TWO_BUGS, "Create a ticket for the password bug."), [1, 2]);
}

#[test]
fn a_bug_that_is_fixed_is_passed_over() {
    let lines = [
        BUG[0],
        BUG[1],
        "On a different problem, the footer links were broken last week.",
        "I fixed those yesterday.",
    ];
    assert_eq!(quoted(&lines, "Make a ticket for that."), [0, 1]);
}

#[test]
fn small_talk_is_cut_from_a_line_that_also_describes_the_bug() {
    let mut scene = Scene::new();
    scene.overhear(&["My holiday in Greece was wonderful. The export button crashes the app."]);
    scene.say(MAKE_TICKET);
    assert!(scene.description().contains("export button") && !scene.description().contains("Greece"));
    assert!(!format!("{:?}", scene.prompts).contains("Greece"));
}

#[test]
fn an_instruction_that_describes_its_own_bug_takes_nothing_unrelated() {
    assert_eq!(
        quoted(&TWO_BUGS, "Create a ticket: the dark theme makes the sidebar icons invisible."),
        [0; 0]
    );
}

#[test]
fn a_named_bug_that_nobody_described_is_asked_about() {
    let mut scene = Scene::after_the_bug();
    assert_eq!(
        scene.say("Create a ticket in JX for the printer bug he described."),
        format!(
            "I didn't hear anything about \"printer\". The last problem I heard was: \"{}\" Is that the one?",
            BUG[0]
        )
    );
    assert_eq!(scene.say("No."), "Then what's the problem?");
    scene.say("Invoices are sent without their attachment.");
    assert!(scene.description().contains("attachment") && !scene.description().contains("checkout"));
}

#[test]
fn work_that_is_no_bug_can_become_a_ticket() {
    let lines = ["It would be nice to have a dark theme for the dashboard.", "Lunch is at noon.", BUG[0]];
    assert_eq!(quoted(&lines, "Create a task for the dark theme."), [0]);
}

#[test]
fn a_garbled_way_of_pointing_back_still_means_the_latest_bug() {
    for instruction in
        ["Create a geraticket for the Bunky Described.", "Create a Gira ticket for the bug he derived."]
    {
        assert_eq!(quoted(&BUG, instruction), [0, 1], "{instruction}");
    }
}

#[test]
fn a_detail_in_everyday_words_is_kept_for_its_place() {
    let lines = [
        "Did you have a good weekend?",
        "Yes, we went to the seaside.",
        "I found a bug in the booking form.",
        "It forgets the second guest when you press continue.",
        "Does it do that for everybody?",
        "Only for families with a baby.",
        "And there is no error, the name is just gone.",
        "Anyway, shall we get some lunch?",
    ];
    assert_eq!(quoted(&lines, MAKE_TICKET), [2, 3, 4, 5, 6]);
}

#[test]
fn a_long_silence_ends_a_problem() {
    let mut scene = Scene::after_the_bug();
    scene.wait(600);
    scene.overhear(&["The upload fails with a server error.", "It only happens with large files."]);
    scene.say(MAKE_TICKET);
    assert!(scene.description().contains("large files") && !scene.description().contains("Safari"));
}

#[test]
fn a_brief_bug_just_before_the_instruction_comes_before_a_longer_one() {
    let lines = [
        "The invoice totals are wrong when there is a discount.",
        "It takes the tax before the discount instead of after.",
        "Is that for all customers?",
        "Only those in the EU.",
        "It started on Monday.",
        "We have had six complaints.",
        "Next week is the offsite.",
        "I booked the train.",
        "Oh, and I just hit another bug.",
        "The avatar upload crashes the app on Android.",
        "It happens every time with PNG files.",
    ];
    assert_eq!(quoted(&lines, MAKE_TICKET), [8, 9, 10]);
}

#[test]
fn one_sentence_among_other_talk_can_be_a_bug() {
    let lines = [
        "The roadmap review is next week.",
        "The login page throws a 500 when the password has an emoji.",
        "We should order more paper for the office.",
    ];
    assert_eq!(quoted(&lines, MAKE_TICKET), [1]);
}
