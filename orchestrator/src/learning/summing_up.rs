//! What a summary is made from: a few sentences of each stretch of talk, and all that was settled.

use std::{collections::BTreeMap, iter};

use jarvis_protocol::MemoryKind;
use serde::{Deserialize, Serialize};

use super::{
    findings::{Finding, Talk},
    last_words,
    outline::outline,
    small_talk::leads,
    texts_to_embed, without_small_talk,
};
use crate::{Embedding, Remembered, text::closed};

/// Of each stretch: the sentences that are considered, and the characters of them that are kept.
const CANDIDATES: usize = 7;
const STRETCH_CHARS: usize = 420;
const BEST: usize = 2;
const MOST_FINDINGS: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct SummingUp {
    /// In the order said.
    pub lines: Vec<Remembered>,
    pub stretches: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub stretches: Vec<Stretch>,
    /// Decisions, conventions and commitments, less those that were taken back.
    pub settled: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stretch<Sentence = String> {
    /// In the order said.
    pub sentences: Vec<Sentence>,
    /// Those that say most, in the order said.
    pub best: Vec<Sentence>,
}

impl SummingUp {
    pub fn texts(&self) -> Vec<String> {
        texts_to_embed(&self.outline().candidates)
    }

    pub fn decide(&self, embeddings: &[Embedding]) -> Digest {
        let outline = self.outline();
        let texts =
            |sentences: Vec<&Finding>| sentences.iter().map(|sentence| sentence.text.clone()).collect();
        let stretches = outline.stretches(embeddings, |_| true).into_iter();
        let stretches = stretches
            .map(|kept| Stretch { sentences: texts(kept.sentences), best: texts(kept.best) })
            .collect();
        let mut settled = without_small_talk(outline.candidates, embeddings);
        settled.retain(|finding| finding.kind != MemoryKind::Message);
        Digest { stretches, settled: last_words(settled) }
    }

    fn outline(&self) -> Outline {
        Outline::of(&self.lines, self.stretches, "you")
    }
}

pub(super) struct Outline {
    /// The sentences that may stand for a stretch, best first, and then the findings.
    pub candidates: Vec<Finding>,
    /// For the former, the stretch and place of each.
    places: Vec<(usize, usize)>,
}

impl Outline {
    pub fn of(lines: &[Remembered], stretches: usize, me: &str) -> Self {
        let talk = Talk::new(lines, me);
        let stretches = outline(&talk.sentences, stretches, CANDIDATES).into_iter().enumerate();
        let places: Vec<_> =
            stretches.flat_map(|(stretch, best)| best.into_iter().map(move |at| (stretch, at))).collect();
        let sentences = places.iter().map(|(_, at)| {
            talk.finding(MemoryKind::Message, closed(&talk.sentences[*at].gist()), *at, &[*at])
        });
        let candidates =
            sentences.chain(talk.settled().into_iter().rev().take(MOST_FINDINGS).rev()).collect();
        Self { candidates, places }
    }

    pub fn of_findings(findings: Vec<Finding>) -> Self {
        Self { candidates: findings, places: Vec::new() }
    }

    /// Without small talk, if there are `embeddings` of the candidates to tell it by.
    pub fn stretches(
        &self,
        embeddings: &[Embedding],
        is_wanted: impl Fn(&Finding) -> bool,
    ) -> Vec<Stretch<&Finding>> {
        let mut stretches: BTreeMap<usize, Vec<(usize, &Finding)>> = BTreeMap::new();
        let leads = leads(embeddings).into_iter().chain(iter::repeat(0.0));
        for (((stretch, at), sentence), lead) in self.places.iter().zip(&self.candidates).zip(leads) {
            let kept = stretches.entry(*stretch).or_default();
            let chars: usize = kept.iter().map(|(_, kept)| kept.text.len()).sum();
            if lead <= 0.0 && chars + sentence.text.len() <= STRETCH_CHARS && is_wanted(sentence) {
                kept.push((*at, sentence));
            }
        }
        let stretch = |kept: Vec<_>| Stretch {
            best: in_order(kept[..kept.len().min(BEST)].to_vec()),
            sentences: in_order(kept),
        };
        stretches.into_values().filter(|kept| !kept.is_empty()).map(stretch).collect()
    }
}

fn in_order(mut kept: Vec<(usize, &Finding)>) -> Vec<&Finding> {
    kept.sort_by_key(|(at, _)| *at);
    kept.into_iter().map(|(_, sentence)| sentence).collect()
}
