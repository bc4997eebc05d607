//! The failover run's checker: a sound history passes, and each way of spoiling it is caught.

use jarvis_protocol::*;
use jarvis_testkit::failover::{ClientHistory, Harm, History, Line, Sent, SessionHistory, Write};

const DONE: &str = "Done. Ticket JX-1 created: The export button crashes on invoice 3.";

/// One Session with two clients, of which the first does the talking.
struct Scene(History);

impl Scene {
    /// Entries 1 and 2 are overheard, 3 and 4 a chat turn, and 5 and 6 a ticket's.
    fn sound() -> Self {
        let client = |name: &str| ClientHistory { connector_type: name.into(), ..Default::default() };
        let session =
            SessionHistory { messages: Vec::new(), clients: vec![client("talker"), client("other")] };
        let mut scene = Self(History { sessions: vec![session], writes: Vec::new() });
        scene.say(Line::Overheard(0), None);
        scene.say(Line::Overheard(1), None);
        scene.say(Line::Chat(2), Some(Outcome::Completed));
        scene.reply("Roughly 1 is the square root of 2.");
        scene.say(Line::Ticket(3), Some(Outcome::Completed));
        scene.write("JX-1", 3);
        scene.reply(DONE);
        scene
    }

    fn session(&mut self) -> &mut SessionHistory {
        &mut self.0.sessions[0]
    }

    fn client(&mut self, index: usize) -> &mut ClientHistory {
        &mut self.session().clients[index]
    }

    fn say(&mut self, line: Line, outcome: Option<Outcome>) {
        let level = if matches!(line, Line::Overheard(_)) { Level::Background } else { Level::Instruction };
        let Message { id, seq, .. } = self.commit(Role::User, level, line.text());
        self.client(0).sent.push(Sent { id, line, accepted: vec![seq], outcome });
    }

    fn reply(&mut self, text: &str) {
        self.commit(Role::Assistant, Level::Conversation, text.into());
    }

    fn write(&mut self, key: &str, invoice: u32) {
        let description = format!("The export button crashes on invoice {invoice}.");
        self.0.writes.push(Write { key: key.into(), description });
    }

    fn commit(&mut self, role: Role, level: Level, text: String) -> Message {
        let message = Message {
            id: MessageId::generate(),
            session: SessionId(uuid::Uuid::nil()),
            seq: self.session().messages.len() as Seq + 1,
            role,
            level,
            text,
            connector_type: "talker".into(),
            link_type: LinkType::Chat,
            device: None,
            speaker: None,
            author: None,
            audience: Audience::Session,
            capture: None,
            tool_calls: Vec::new(),
            tool_results: Vec::new(),
            time: Timestamp::UNIX_EPOCH,
        };
        self.everywhere(|messages| messages.push(message.clone()));
        message
    }

    /// Changes the history, and what each client saw, alike.
    fn everywhere(&mut self, change: impl Fn(&mut Vec<Message>)) {
        let SessionHistory { messages, clients } = self.session();
        clients.iter_mut().map(|client| &mut client.seen).chain([messages]).for_each(change);
    }
}

#[track_caller]
fn check(spoil: impl FnOnce(&mut Scene), expected: &[(Harm, &str)]) {
    let mut scene = Scene::sound();
    spoil(&mut scene);
    let breaches = scene.0.check();
    let matches = breaches.len() == expected.len()
        && (breaches.iter().zip(expected))
            .all(|(breach, (harm, words))| breach.harm == *harm && breach.account.contains(words));
    assert!(matches, "expected {expected:?}, got {breaches:#?}");
}

#[test]
fn a_sound_history_passes_with_its_questions_and_late_news() {
    check(|_| {}, &[]);
    let go_on = |scene: &mut Scene| {
        scene.say(Line::Ticket(4), Some(Outcome::Asked));
        scene.reply("This may be a duplicate. The export button crashes on invoice 4. Shall I create it?");
        scene.say(Line::Yes, Some(Outcome::Failed));
        scene.reply("I'm not sure whether the ticket was created.");
        scene.write("JX-2", 4);
        scene.say(Line::Yes, Some(Outcome::Ignored));
        scene.reply("The ticket I wasn't sure about was created, as JX-2.");
    };
    check(go_on, &[]);
}

#[test]
fn an_acknowledged_input_that_nobody_has_is_lost() {
    check(|scene| scene.everywhere(|messages| drop(messages.remove(1))), &[(Harm::Lost, "accepted at 2")]);
}

#[test]
fn an_input_that_is_kept_twice_is_duplicated() {
    let again = |scene: &mut Scene| {
        let messages = &mut scene.session().messages;
        messages.push(Message { seq: 7, ..messages[1].clone() });
    };
    check(again, &[(Harm::Duplicated, "again")]);
}

#[test]
fn inputs_keep_the_order_sent_and_the_place_acknowledged() {
    check(|scene| scene.client(0).sent.swap(0, 1), &[(Harm::Misplaced, "overtook")]);
    check(|scene| scene.client(0).sent[0].accepted.push(9), &[(Harm::Misplaced, "[1, 9]")]);
}

#[test]
fn one_clients_gap_repeat_or_disorder_is_caught() {
    check(|scene| drop(scene.client(1).seen.remove(3)), &[(Harm::Lost, "other never saw")]);
    check(|scene| drop(scene.client(1).seen.pop()), &[(Harm::Lost, "other never saw")]);
    check(|scene| scene.client(1).seen.extend_from_within(5..), &[(Harm::Duplicated, "twice")]);
    check(|scene| scene.client(1).seen.swap(2, 3), &[(Harm::Misplaced, "late")]);
}

#[test]
fn a_message_that_was_shown_and_not_kept_is_lost() {
    check(|scene| scene.client(1).seen[3].text = "Another reply.".into(), &[(Harm::Lost, "history lacks")]);
}

#[test]
fn an_instruction_needs_exactly_one_reply() {
    check(|scene| scene.everywhere(|messages| drop(messages.remove(3))), &[(Harm::Lost, "no reply")]);
    check(|scene| scene.reply("I'm not sure."), &[(Harm::Duplicated, "second reply")]);
    check(|scene| scene.say(Line::Yes, Some(Outcome::Completed)), &[(Harm::Lost, "no reply")]);
    check(|scene| scene.client(0).sent[2].outcome = None, &[(Harm::Stuck, "never handled")]);
}

#[test]
fn a_reply_to_another_instruction_is_misplaced() {
    let stale = |scene: &mut Scene| {
        scene.say(Line::Chat(9), Some(Outcome::Completed));
        scene.reply("Roughly 1 is the square root of 2.");
    };
    check(stale, &[(Harm::Misplaced, "answers")]);
}

#[test]
fn a_second_write_or_confirmation_is_duplicated() {
    check(|scene| scene.write("JX-2", 3), &[(Harm::Duplicated, "both JX-1 and JX-2")]);
    let news = "The ticket I wasn't sure about was created, as JX-1.";
    check(|scene| scene.reply(news), &[(Harm::Duplicated, "confirms its ticket again")]);
}

#[test]
fn a_confirmation_with_no_ticket_and_a_ticket_with_no_instruction_are_lost() {
    check(|scene| scene.0.writes.clear(), &[(Harm::Lost, "does not exist")]);
    check(|scene| scene.write("JX-2", 8), &[(Harm::Lost, "no instruction for JX-2")]);
}
