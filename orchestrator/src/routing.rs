//! Which Agent gets a request: by similarity to example phrases, and by the model when that is unsure.

use jarvis_protocol::ModelRequest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Embedding, Judgement,
    agents::{asks_for_a_ticket, prompt},
    judgement::{Matter, similarity},
    script::{Flow, Script},
    text::{pattern, sentences, shortened},
};

/// Below this, a phrase is like no example of an action, and is chat.
const LEAST_SIMILARITY: f32 = 0.42;
/// How far the best route must lead the next for the model not to be asked.
const CLEAR_LEAD: f32 = 0.06;
/// A request's verb comes early. What follows, such as a bug's description, only blurs it.
const OPENING_WORDS: usize = 7;
const SENTENCES_READ: usize = 8;

/// In order of precedence, for a request whose sentences point different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Route {
    CreateTicket,
    UpdateTicket,
    SearchTickets,
    Chat,
}

const EXAMPLES: [(Route, &str); 4] = [
    (Route::CreateTicket, include_str!("../phrases/routes/create.txt")),
    (Route::UpdateTicket, include_str!("../phrases/routes/update.txt")),
    (Route::SearchTickets, include_str!("../phrases/routes/search.txt")),
    (Route::Chat, include_str!("../phrases/routes/chat.txt")),
];

fn examples() -> impl Iterator<Item = (Route, &'static str)> {
    EXAMPLES.into_iter().flat_map(|(route, phrases)| phrases.lines().map(move |phrase| (route, phrase)))
}

pub(crate) fn route(script: &mut Script) -> Flow<Route> {
    let request = script.request();
    if asks_for_a_ticket(&request) && plain_command(&request).is_none() {
        return Ok(Route::CreateTicket);
    }
    let judged = script.judge::<Verdict>("route", || Judgement(Matter::Route(Routing::of(&request))))?;
    let verdict = judged.unwrap_or(Verdict { route: Route::Chat, sure: false });
    if verdict.sure {
        return Ok(verdict.route);
    }
    #[derive(Deserialize)]
    struct Choice {
        route: Route,
    }
    let choice = script.generate::<Choice>("route/model", routing_prompt(&request))?;
    Ok(choice.map_or(verdict.route, |choice| choice.route))
}

pub(crate) fn routing_prompt(request: &str) -> ModelRequest {
    let system = "Classify the request. create_ticket: file a new Jira ticket. update_ticket: change a Jira \
        ticket. search_tickets: look up Jira tickets. chat: anything else.";
    let shown = [
        ("Get that bug into Jira.", r#"{"route":"create_ticket"}"#),
        ("Make a list of name ideas.", r#"{"route":"chat"}"#),
        ("Bump it to urgent.", r#"{"route":"update_ticket"}"#),
        ("Any bugs filed on billing?", r#"{"route":"search_tickets"}"#),
        ("Find me a flight.", r#"{"route":"chat"}"#),
    ];
    let routes = EXAMPLES.map(|(route, _)| route);
    prompt::structured(
        system,
        &shown,
        shortened(request, 400),
        json!({ "route": { "type": "string", "enum": routes } }),
        16,
    )
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Verdict {
    route: Route,
    sure: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Routing {
    /// Each sentence, whole and by its opening words.
    sentences: Vec<[String; 2]>,
}

impl Routing {
    fn of(request: &str) -> Self {
        let views = |sentence: &str| {
            let opening: Vec<_> = sentence.split_whitespace().take(OPENING_WORDS).collect();
            [sentence.to_owned(), opening.join(" ")]
        };
        let mut sentences = sentences(request);
        if sentences.len() > SENTENCES_READ {
            // A long paste carries its request at one end.
            sentences.drain(SENTENCES_READ / 2..sentences.len() - SENTENCES_READ / 2);
        }
        Self { sentences: sentences.into_iter().map(views).collect() }
    }

    pub fn texts(&self) -> Vec<String> {
        examples()
            .map(|(_, phrase)| phrase.to_owned())
            .chain(self.sentences.iter().flatten().cloned())
            .collect()
    }

    pub fn decide(&self, embeddings: &[Embedding]) -> Verdict {
        let (known, views) = embeddings.split_at(examples().count());
        let verdicts =
            self.sentences.iter().zip(views.chunks(2)).map(|([text, _], views)| judge(text, views, known));
        // A sure action wins over an unsure one, and either wins over chat.
        let rank = |verdict: &Verdict| {
            (verdict.route == Route::Chat, (verdict.route == Route::Chat) == verdict.sure, verdict.route)
        };
        verdicts.min_by_key(rank).unwrap_or(Verdict { route: Route::Chat, sure: true })
    }
}

fn judge(sentence: &str, views: &[Embedding], known: &[Embedding]) -> Verdict {
    if let Some(route) = plain_command(sentence) {
        return Verdict { route, sure: true };
    }
    let mut scores = EXAMPLES.map(|(route, _)| {
        let of_route = examples().zip(known).filter(|((example, _), _)| *example == route);
        let similarities =
            of_route.flat_map(|(_, example)| views.iter().map(|view| similarity(view, example)));
        (route, similarities.fold(if route == Route::Chat { LEAST_SIMILARITY } else { 0.0 }, f32::max))
    });
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let [(route, best), (_, next), ..] = scores;
    Verdict { route, sure: best - next >= CLEAR_LEAD || best <= LEAST_SIMILARITY }
}

/// Embeddings follow the subject more than the verb, so a plain imperative is read directly.
fn plain_command(sentence: &str) -> Option<Route> {
    let command = pattern!(
        r"(?i)^(?:(?:please|ok|okay|so|and|now|also|actually|(?:can|could|would) you|go ahead and|let's)\W+)*"
    )
    .replace(sentence, "");
    let amends = pattern!(
        r"^(?i:(?:change|amend|(?:re)?assign) (?:that|it|the (?:last )?(?:ticket|title|summary|priority|description))\b|(?:change|update|set|make|rename|(?:re)?assign|add)\b.*(?-i:\b[A-Z]{2,10}-\d+\b))"
    );
    let searches = pattern!(
        r"^(?i:(?:search|find|look (?:up|for)|list|show)\b.{0,24}\b(?:jira|tickets?|issues)\b|(?:status|look up|show|find|open|who|what's the status|what is the status)\b.*(?-i:\b[A-Z]{2,10}-\d+\b))"
    );
    let rules = [(amends, Route::UpdateTicket), (searches, Route::SearchTickets)];
    let route = rules.into_iter().find(|(rule, _)| rule.is_match(&command)).map(|(_, route)| route);
    route.filter(|_| !is_about_admission(sentence))
}

/// The other kind of ticket.
pub(crate) fn is_about_admission(text: &str) -> bool {
    pattern!(r"(?i)\b(?:train|rail(?:way)?|plane|air(?:line)?|flight|bus|travel|concert|movie|cinema|parking|lottery) tickets?\b").is_match(text)
}
