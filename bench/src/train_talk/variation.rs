//! New meetings from old, so that the model learns neither their order nor their exact words.

use fastrand::Rng;
use jarvis_orchestrator::talk::Kind;
use regex::{Captures, Regex};

use super::corpus::{Topic, sentences, topic};

const MISHEARD_WORDS: f32 = 0.08;
const COMMAS_AS_STOPS: f32 = 0.3;
const QUESTIONS_AS_STATEMENTS: f32 = 0.1;
/// A misheard word becomes the closest of this many others.
const CANDIDATES: usize = 300;

/// The meetings, with the kinds of mistake that speech recognition makes.
pub fn misheard(meetings: &[Vec<Topic>], rng: &mut Rng) -> Vec<Vec<Topic>> {
    let open_to_error = Regex::new(r"[a-z]{5,}|, |\?").expect("the pattern is a valid constant");
    let texts = meetings.iter().flat_map(|topics| sentences(topics));
    let mut words: Vec<&str> =
        texts.flat_map(|text| open_to_error.find_iter(text)).map(|it| it.as_str()).collect();
    words.sort_unstable();
    words.dedup();
    let mut mishear = |found: &Captures| match &found[0] {
        ", " => if rng.f32() < COMMAS_AS_STOPS { ". " } else { ", " }.to_owned(),
        "?" => if rng.f32() < QUESTIONS_AS_STATEMENTS { "." } else { "?" }.to_owned(),
        word if rng.f32() < MISHEARD_WORDS => {
            let others =
                (0..CANDIDATES).map(|_| words[rng.usize(..words.len())]).filter(|other| *other != word);
            let rated = others.map(|other| (strsim::jaro(word, other), other));
            rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(word, |(_, other)| other).to_owned()
        }
        word => word.to_owned(),
    };
    let mut heard =
        |said: &Topic| topic(said.kind, &open_to_error.replace_all(&said.sentences.join("\n"), &mut mishear));
    meetings.iter().map(|topics| topics.iter().filter_map(&mut heard).collect()).collect()
}

/// The same topics in another order. Half of the time, an aside interrupts the longest problem.
pub fn reordered(topics: &[Topic], rng: &mut Rng) -> Vec<Topic> {
    let mut whole: Vec<Topic> = Vec::new();
    let mut asides = Vec::new();
    for (index, topic) in topics.iter().enumerate() {
        let resumes = topic.kind == Kind::Problem && index > 0 && topics[index - 1].kind == Kind::Aside;
        match whole.last_mut() {
            _ if topic.kind == Kind::Aside => asides.push(topic),
            Some(problem) if resumes => problem.sentences.extend_from_slice(&topic.sentences),
            _ => whole.push(topic.clone()),
        }
    }
    rng.shuffle(&mut whole);
    if let Some(aside) = rng.choice(asides).filter(|_| rng.bool()) {
        interrupt(&mut whole, aside.sentences.clone(), rng);
    }
    whole
}

/// A few topics of a sentence or three, as when people are brief.
pub fn terse(alone: &[Topic], rng: &mut Rng) -> Vec<Topic> {
    let some = |kind: Kind, most: usize, rng: &mut Rng| {
        let pool: Vec<&String> =
            alone.iter().filter(|it| it.kind == kind).flat_map(|it| &it.sentences).collect();
        (0..rng.usize(1..=most)).map(|_| pool[rng.usize(..pool.len())].clone()).collect()
    };
    let mut topics = vec![Topic { kind: Kind::Problem, sentences: some(Kind::Problem, 3, rng) }];
    for _ in 0..rng.usize(1..=4) {
        let kind = if rng.bool() { Kind::Social } else { Kind::Work };
        topics.push(Topic { kind, sentences: some(kind, 1, rng) });
    }
    rng.shuffle(&mut topics);
    if rng.bool() {
        interrupt(&mut topics, some(Kind::Social, 1, rng), rng);
    }
    topics
}

fn interrupt(topics: &mut Vec<Topic>, aside: Vec<String>, rng: &mut Rng) {
    let problems = topics.iter_mut().enumerate().filter(|(_, topic)| topic.kind == Kind::Problem);
    let longest = problems.max_by_key(|(_, problem)| problem.sentences.len());
    if let Some((at, problem)) = longest.filter(|(_, problem)| problem.sentences.len() > 2) {
        let rest = problem.sentences.split_off(rng.usize(2..problem.sentences.len()));
        topics.insert(at + 1, Topic { kind: Kind::Aside, sentences: aside });
        topics.insert(at + 2, Topic { kind: Kind::Problem, sentences: rest });
    }
}
