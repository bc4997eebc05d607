//! A team's meetings, made up from sentence patterns, and questions about them. The seed fixes both.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

/// What a meeting is about. Each has its own things, split by commas.
const FIELDS: &[&str] = &[
    "login page, password reset, session cookie, access token, sign-up form, audit log, admin role, security review",
    "invoice, refund, tax report, payment gateway, price list, annual plan, credit note, billing address",
    "database migration, read replica, slow query, nightly backup, schema change, connection pool, disk alert, cache",
    "release branch, build server, flaky test, staging cluster, rollback script, container image, feature flag, changelog",
    "mobile app, push notification, offline mode, store listing, crash report, tablet layout, camera upload, widget",
    "job advert, onboarding guide, salary band, interview panel, reference check, holiday rota, training budget, contract",
    "newsletter, landing page, launch video, press release, trade fair stand, case study, brand colours, webinar",
    "warehouse scanner, delivery route, customs form, stock count, packaging, supplier order, returns label, forklift",
    "support queue, help article, phone line, customer survey, escalation rule, chat bot, service level, complaint",
    "search ranking, recommendation model, training data, dashboard, weekly metric, export job, experiment, forecast",
    "office lease, meeting room, coffee machine, fire drill, parking permit, desk plan, heating, team lunch",
    "privacy notice, licence terms, insurance policy, board paper, patent filing, retention rule, grant, risk register",
];

/// A word in braces is a slot. `thing` is one of the meeting's field's.
const CLAUSES: &[&str] = &[
    "the {thing} for {project} is {state}",
    "{person} will {act} the {thing} {when}",
    "we should {act} the {thing} before we {act} the {thing}",
    "{customer} told us that the {thing} is {state}",
    "{ticket} is about the {thing}, and {person} has it",
    "it took {number} {unit} to {act} the {thing}",
    "I would rather {act} the {thing} than wait for {person}",
    "nobody has had time to {act} the {thing} since {month}",
    "the {thing} costs us about {number} euros a month",
    "we agreed with {customer} to {act} the {thing} {when}",
    "{person} thinks that {project} needs a {quality} {thing}",
    "I closed {ticket} after I saw the {thing} was {state}",
    "the {quality} {thing} went down well with {customer}",
    "if the {thing} is still {state} {when}, {project} slips by {number} {unit}",
    "let's ask {person} to {act} a {quality} {thing} for {customer}",
    "about {number} people wrote in about the {thing} in {month}",
    "my worry is that {project} depends on the {thing}",
    "{person} and {person} disagree on how to {act} the {thing}",
    "I spent the weekend {pastime} with {person}",
    "the plan for {month} is a {quality} {thing}",
];

const QUESTIONS: &[&str] = &[
    "what did we decide about the {thing} for {project}?",
    "who is going to {act} the {thing}?",
    "why was the {thing} {state}?",
    "what did {customer} say about the {thing}?",
    "what did {person} say about the {thing}?",
    "what happened with {ticket}?",
    "how much does the {thing} cost?",
    "what did we say about the {thing} {past}?",
    "what did {person} promise {past}?",
    "who went {pastime}?",
];

const PEOPLE: &str = "Amara, Bogdan, Chen, Dalia, Emeka, Freya, Gustavo, Hana, Imran, Jolene, Kaito, Leila, Mateo, \
    Noor, Oskar, Priya, Quentin, Rosa, Sipho, Tamsin, Umar, Vera, Wendell, Ximena";

const SLOTS: &[(&str, &str)] = &[
    ("person", PEOPLE),
    (
        "act",
        "fix, review, replace, test, document, simplify, approve, cancel, redesign, measure, translate, split, automate, \
         postpone, check, rewrite, price, announce, archive, speed up, hand over, clean up, sign off, look into",
    ),
    (
        "state",
        "broken, late, finished, too slow, confusing, over budget, ready, blocked, out of date, missing, unreliable, \
         much better, half done, on hold, too expensive, popular, wrong in places, under review",
    ),
    (
        "quality",
        "simpler, cheaper, faster, new, temporary, shared, separate, smaller, safer, proper, second, shorter",
    ),
    (
        "when",
        "today, tomorrow, by Friday, next week, on Monday, this quarter, after the holidays, tonight, in the spring",
    ),
    ("past", "yesterday, last week, this week, on Tuesday, last month"),
    ("unit", "minutes, hours, days, weeks"),
    (
        "month",
        "January, February, March, April, May, June, July, August, September, October, November, December",
    ),
    (
        "pastime",
        "hiking, cycling, baking bread, sailing, painting the kitchen, playing chess, gardening, camping",
    ),
    (
        "opener",
        "so, well, honestly, by the way, as far as I know, to be fair, one more thing, right, in short, also",
    ),
    ("joint", "and, but, because, so, although, which is why"),
];

const SYLLABLES: [&str; 16] =
    ["ka", "lo", "mir", "ven", "tu", "sa", "dor", "pel", "ni", "bra", "zo", "fen", "ri", "gal", "mo", "tes"];

/// As it is imported.
#[derive(Serialize)]
pub struct Line {
    pub id: String,
    pub speaker: &'static str,
    pub text: String,
    time: Timestamp,
}

pub struct Talk {
    random: Rng,
    field: &'static str,
    project: String,
}

impl Talk {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), field: FIELDS[0], project: String::new() }
    }

    /// Its lines are eight seconds apart.
    pub fn meeting(&mut self, name: &str, start: Timestamp, lines: usize) -> Vec<Line> {
        self.change_subject();
        let present: Vec<_> = (0..5).map(|_| self.one_of(PEOPLE)).collect();
        let line = |place: usize| {
            if self.random.u8(..25) == 0 {
                self.change_subject();
            }
            let speaker = present[self.random.usize(..present.len())];
            let time = start + SignedDuration::from_secs(8 * place as i64);
            Line { id: format!("{name}:{place}"), speaker, text: self.line(), time }
        };
        (0..lines).map(line).collect()
    }

    pub fn question(&mut self) -> String {
        self.change_subject();
        let pattern = QUESTIONS[self.random.usize(..QUESTIONS.len())];
        self.fill(pattern)
    }

    fn change_subject(&mut self) {
        self.field = FIELDS[self.random.usize(..FIELDS.len())];
        self.project = self.name(256);
    }

    fn line(&mut self) -> String {
        let mut pattern = String::from(if self.random.u8(..3) == 0 { "{opener}, " } else { "" });
        pattern += CLAUSES[self.random.usize(..CLAUSES.len())];
        if self.random.bool() {
            pattern = pattern + ", {joint} " + CLAUSES[self.random.usize(..CLAUSES.len())];
        }
        capitalised(&self.fill(&pattern)) + "."
    }

    fn fill(&mut self, pattern: &str) -> String {
        let piece =
            |(place, piece): (usize, &str)| if place % 2 == 0 { piece.to_owned() } else { self.slot(piece) };
        pattern.split(['{', '}']).enumerate().map(piece).collect()
    }

    fn slot(&mut self, slot: &str) -> String {
        match slot {
            "thing" => self.one_of(self.field).into(),
            "project" => self.project.clone(),
            "customer" => self.name(4096) + " Ltd",
            "ticket" => format!("{}-{}", self.project[..4].to_uppercase(), self.random.u32(1..900)),
            "number" => (1 + self.skewed(500)).to_string(),
            _ => self.one_of(SLOTS.iter().find(|(name, _)| *name == slot).expect("a slot of ours").1).into(),
        }
    }

    fn one_of(&mut self, choices: &'static str) -> &'static str {
        let choices: Vec<_> = choices.split(", ").collect();
        choices[self.random.usize(..choices.len())]
    }

    /// From 1 to `most`, each about as often as one over itself, as words are used.
    fn skewed(&mut self, most: usize) -> usize {
        (most as f64).powf(self.random.f64()) as usize
    }

    fn name(&mut self, among: usize) -> String {
        let number = self.skewed(among) * 2741 + among;
        capitalised(&[0, 4, 8].map(|shift| SYLLABLES[(number >> shift) % SYLLABLES.len()]).concat())
    }
}

fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}
