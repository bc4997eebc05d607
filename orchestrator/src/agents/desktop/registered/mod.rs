//! Tools that a Connection registered under names of its own: which one an instruction is for.

use std::collections::BTreeSet;

use jarvis_protocol::{READ_SCREEN, SHARE_SCREEN, ToolSchema, code_tool};

use super::{DesktopTool, Order, is_only_talk};
use crate::{
    Embedding, Judgement, Offer,
    catalogue::as_words,
    judgement::{Matter, similarity},
    script::{Flow, Script},
    text::{pattern, shortened, stems},
};

const SHORTLIST: usize = 8;
/// Below this, a request is only on the same subject as a tool's description.
const LEAST_SIMILARITY: f32 = 0.45;
/// The same, for a request that has every word of the tool's name.
const LEAST_SIMILARITY_BY_NAME: f32 = 0.25;
/// A longer text is a paste, and the tools that it mentions are not being asked for.
const LONGEST_REQUEST: usize = 400;

fn registered(offers: &[Offer]) -> impl Iterator<Item = &ToolSchema> {
    let is_built_in = |name: &str| {
        DesktopTool::named(name).is_some()
            || code_tool::ALL.contains(&name)
            || [SHARE_SCREEN, READ_SCREEN].contains(&name)
    };
    offers.iter().flat_map(|offer| &offer.tools).filter(move |tool| !is_built_in(&tool.name))
}

/// Whether the order begins as one does that names a tool, whichever tools there are.
pub(crate) fn names_a_tool(order: &Order) -> bool {
    pattern!(r"(?i)^(?:(?:use|call|invoke) (?:the )?)?[a-z]+_\w+\b|^(?:use|call|invoke|run) the \S+ tool\b")
        .is_match(&order.text)
}

/// The tool whose name the order begins with, as in "use set_lamp" or "set lamp to 40".
pub(super) fn named<'a>(order: &Order, offers: &'a [Offer]) -> Option<&'a str> {
    let text = as_words(&shortened(&order.text, LONGEST_REQUEST)) + " ";
    let after_verb = pattern!(r"^(?:use|call|invoke|run|execute) (?:the )?(?:tool )?").replace(&text, "");
    let begins = |name: &&str| {
        let name = as_words(name) + " ";
        text.starts_with(&name) || after_verb.starts_with(&name)
    };
    registered(offers).map(|tool| tool.name.as_str()).filter(begins).max_by_key(|name| name.len())
}

/// The tool that the order names, or clearly describes. Unless they share a word, nothing is embedded.
pub(super) fn matching<'a>(script: &mut Script, order: &Order, offers: &'a [Offer]) -> Flow<Option<&'a str>> {
    if registered(offers).next().is_none() {
        return Ok(None);
    }
    if let Some(name) = named(order, offers) {
        return Ok(Some(name));
    }
    if order.text.len() > LONGEST_REQUEST || is_only_talk(&order.text) {
        return Ok(None);
    }
    let said = stems(&order.text);
    let is_question = pattern!(r"(?i)^(?:who|what|which|where|when|how|is|are|does)\b").is_match(&order.text);
    let described = registered(offers).filter_map(|tool| {
        let name = as_words(&tool.name);
        let description = format!("{name}: {}", shortened(&tool.description, 300));
        let shared: BTreeSet<String> =
            stems(&description).into_iter().filter(|stem| said.contains(stem)).collect();
        let least = match (shared.len(), stems(&name).iter().all(|stem| shared.contains(stem))) {
            (0, _) => return None,
            (_, true) => LEAST_SIMILARITY_BY_NAME,
            // "Who invented the lamp?" asks nothing of a lamp.
            (1, false) if is_question => return None,
            (_, false) => LEAST_SIMILARITY,
        };
        Some((shared.len(), tool.name.as_str(), (description, least)))
    });
    let mut shortlist: Vec<_> = described.collect();
    shortlist.sort_by_key(|(shared, ..)| std::cmp::Reverse(*shared));
    shortlist.truncate(SHORTLIST);
    if shortlist.is_empty() {
        return Ok(None);
    }
    let descriptions = shortlist.iter().map(|(.., description)| description.clone()).collect();
    let matching = || Judgement(Matter::Match(Matching { request: order.text.clone(), descriptions }));
    let best = script.judge::<Option<usize>>("tool", matching)?.unwrap_or_default();
    Ok(best.and_then(|index| shortlist.get(index)).map(|(_, name, _)| *name))
}

/// Which description a request is like, if any.
#[derive(Clone, Debug)]
pub(crate) struct Matching {
    request: String,
    /// Each with the least similarity that it must have.
    descriptions: Vec<(String, f32)>,
}

impl Matching {
    pub fn texts(&self) -> Vec<String> {
        self.descriptions.iter().map(|(description, _)| description).chain([&self.request]).cloned().collect()
    }

    pub fn decide(&self, embeddings: &[Embedding]) -> Option<usize> {
        let (request, descriptions) = embeddings.split_last()?;
        let scores = descriptions.iter().map(|description| similarity(request, description)).enumerate();
        scores
            .filter(|(index, score)| *score >= self.descriptions[*index].1)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(index, _)| index)
    }
}
