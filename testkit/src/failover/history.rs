//! What the clients and the tool server witnessed, and whether it adds up.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use jarvis_protocol::*;

use super::lines::{self, Line};

#[derive(Clone, Debug, Default)]
pub struct History {
    pub sessions: Vec<SessionHistory>,
    /// Every create that reached the tool server. Each made a ticket.
    pub writes: Vec<Write>,
}

#[derive(Clone, Debug, Default)]
pub struct SessionHistory {
    /// Read back at the end of the run.
    pub messages: Vec<Message>,
    pub clients: Vec<ClientHistory>,
}

#[derive(Clone, Debug, Default)]
pub struct ClientHistory {
    /// Its own, so that it marks both its inputs and the replies to them.
    pub connector_type: String,
    /// In the order first sent. An instruction follows only once the one before it is handled.
    pub sent: Vec<Sent>,
    /// Over all of its Connections.
    pub seen: Vec<Message>,
}

#[derive(Clone, Debug)]
pub struct Sent {
    pub id: MessageId,
    pub line: Line,
    /// The place that each `accepted` named.
    pub accepted: Vec<Seq>,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug)]
pub struct Write {
    pub key: String,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Lost,
    Duplicated,
    /// There once, but in the wrong place.
    Misplaced,
    /// The cluster stopped making progress, or refused what it should take.
    Stuck,
}

#[derive(Clone, Debug)]
pub struct Breach {
    pub harm: Harm,
    pub account: String,
}

impl fmt::Display for Breach {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.harm, self.account)
    }
}

impl History {
    pub fn check(&self) -> Vec<Breach> {
        let mut checker = Checker { writes: &self.writes, breaches: Vec::new() };
        for session in &self.sessions {
            checker.session(session);
        }
        checker.tool_server(&self.sessions);
        checker.breaches
    }

    pub fn sent(&self) -> impl Iterator<Item = &Sent> {
        self.sessions.iter().flat_map(|session| &session.clients).flat_map(|client| &client.sent)
    }

    pub fn replies(&self) -> impl Iterator<Item = &Message> {
        self.sessions.iter().flat_map(|session| &session.messages).filter(|message| is_reply(message))
    }
}

struct Checker<'a> {
    writes: &'a [Write],
    breaches: Vec<Breach>,
}

impl Checker<'_> {
    fn report(&mut self, harm: Harm, account: String) {
        self.breaches.push(Breach { harm, account });
    }

    fn session(&mut self, SessionHistory { messages, clients }: &SessionHistory) {
        let mut kept: HashMap<MessageId, &Message> = HashMap::new();
        for message in messages {
            if !std::ptr::eq(*kept.entry(message.id).or_insert(message), message) {
                self.report(Harm::Duplicated, format!("the history has {} again", named(message)));
            }
        }
        for client in clients {
            self.inputs(client, &kept);
            self.stream(client, messages, &kept);
            self.turns(client, messages);
        }
        let mut announced = HashSet::new();
        for reply in messages.iter().filter(|message| is_reply(message)) {
            let Some(key) = lines::ticket_key(&reply.text) else { continue };
            if !self.writes.iter().any(|write| write.key == key) {
                self.report(Harm::Lost, format!("{} names a ticket that does not exist", named(reply)));
            }
            if lines::confirms(&reply.text) && !announced.insert(key) {
                self.report(Harm::Duplicated, format!("{} confirms its ticket again", named(reply)));
            }
        }
    }

    /// What was acknowledged is there, where it was said to be, and in the order sent.
    fn inputs(&mut self, client: &ClientHistory, kept: &HashMap<MessageId, &Message>) {
        let (name, mut previous) = (&client.connector_type, 0);
        for sent in &client.sent {
            let text = sent.line.text();
            let Some(message) = kept.get(&sent.id).filter(|message| message.text == text) else {
                match sent.accepted.first() {
                    Some(seq) => self.report(Harm::Lost, format!("{name}'s {text:?}, accepted at {seq}")),
                    None => self.report(Harm::Stuck, format!("{name}'s {text:?} was never accepted")),
                }
                continue;
            };
            if sent.accepted.iter().any(|seq| *seq != message.seq) {
                let account = format!("{} was accepted at {:?}", named(message), sent.accepted);
                self.report(Harm::Misplaced, account);
            }
            if std::mem::replace(&mut previous, message.seq) > message.seq {
                self.report(Harm::Misplaced, format!("{} overtook {name}'s input before it", named(message)));
            }
        }
    }

    /// The client was shown the history: all of it, once, in order, and nothing else.
    fn stream(&mut self, client: &ClientHistory, history: &[Message], kept: &HashMap<MessageId, &Message>) {
        let (name, mut seen, mut previous) = (&client.connector_type, HashSet::new(), 0);
        for message in &client.seen {
            if !seen.insert(message.id) {
                self.report(Harm::Duplicated, format!("{name} saw {} twice", named(message)));
                continue;
            }
            if kept.get(&message.id) != Some(&message) {
                self.report(Harm::Lost, format!("{name} saw {}, which the history lacks", named(message)));
            }
            if std::mem::replace(&mut previous, message.seq) > message.seq {
                self.report(Harm::Misplaced, format!("{name} saw {} late", named(message)));
            }
        }
        for message in history.iter().filter(|message| !seen.contains(&message.id)) {
            self.report(Harm::Lost, format!("{name} never saw {}", named(message)));
        }
    }

    /// Each instruction has one reply, and it is the right one.
    fn turns(&mut self, client: &ClientHistory, history: &[Message]) {
        let sent: HashMap<MessageId, &Sent> = client.sent.iter().map(|sent| (sent.id, sent)).collect();
        let is_part = |message: &&Message| {
            message.connector_type == client.connector_type
                && message.level != Level::Background
                && message.role != Role::Tool
                && !lines::is_late_news(&message.text)
        };
        let exchange: Vec<&Message> = history.iter().filter(is_part).collect();
        for turn in exchange.chunk_by(|_, next| is_reply(next)) {
            let (input, replies) = (turn[0], &turn[1..]);
            let Some(Sent { line, outcome, .. }) = sent.get(&input.id) else {
                self.report(Harm::Misplaced, format!("{} follows from no input", named(input)));
                continue;
            };
            // A "yes" is ignored once another client has moved on from the question.
            let may_go_unanswered =
                *line == Line::Yes && !matches!(outcome, Some(Outcome::Completed | Outcome::Failed));
            match replies {
                [] if may_go_unanswered => {}
                [] => self.report(Harm::Lost, format!("{} has no reply", named(input))),
                [reply] if self.answers_another(*line, &reply.text) => {
                    self.report(Harm::Misplaced, format!("{} answers {}", named(reply), named(input)));
                }
                [_] => {}
                [_, second, ..] => {
                    let account = format!("{} has a second reply, {}", named(input), named(second));
                    self.report(Harm::Duplicated, account);
                }
            }
            if outcome.is_none() {
                self.report(Harm::Stuck, format!("{} was never handled", named(input)));
            }
        }
    }

    fn answers_another(&self, line: Line, reply: &str) -> bool {
        let key = lines::ticket_key(reply).filter(|_| lines::confirms(reply));
        let confirmed = self.writes.iter().find(|write| Some(write.key.as_str()) == key);
        let answered = Line::found_in(confirmed.map_or(reply, |write| &write.description));
        line != Line::Yes && answered.is_some_and(|answered| answered != line)
    }

    /// An instruction causes at most one write, and no write comes without one.
    fn tool_server(&mut self, sessions: &[SessionHistory]) {
        let inputs = sessions.iter().flat_map(|session| &session.messages).filter(|m| m.role == Role::User);
        let instructed: HashSet<Line> = inputs.filter_map(|input| Line::found_in(&input.text)).collect();
        let mut written = HashMap::new();
        for Write { key, description } in self.writes {
            let Some(line) = Line::found_in(description).filter(|line| instructed.contains(line)) else {
                self.report(Harm::Lost, format!("the history has no instruction for {key}"));
                continue;
            };
            if let Some(first) = written.insert(line, key) {
                self.report(Harm::Duplicated, format!("{:?} made both {first} and {key}", line.text()));
            }
        }
    }
}

fn is_reply(message: &Message) -> bool {
    message.role == Role::Assistant
}

fn named(message: &Message) -> String {
    format!("{:?} (entry {} of {})", message.text, message.seq, message.session)
}
