//! What kind of talk a sentence is: a problem, other work, or small talk.
//!
//! A softmax regression over embeddings, fitted to the example phrases each time. That takes a few
//! milliseconds, and works with whichever embedding model is in use.

use crate::{
    Embedding,
    judgement::similarity,
    text::{pattern, stems},
};

const EXAMPLES: [&str; 3] = [
    include_str!("../../../phrases/talk/problem.txt"),
    include_str!("../../../phrases/talk/work.txt"),
    include_str!("../../../phrases/talk/social.txt"),
];
const ROUNDS: usize = 80;
const LEARNING_RATE: f32 = 8.0;
const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 5e-4;
/// How much of the mean problem is taken out of a sentence to leave its topic.
const SHARED: f32 = 0.7;

pub(super) fn examples() -> impl Iterator<Item = (usize, &'static str)> {
    EXAMPLES
        .into_iter()
        .enumerate()
        .flat_map(|(kind, phrases)| phrases.lines().map(move |phrase| (kind, phrase)))
}

/// What is known of a sentence by itself.
pub(super) struct Sentence {
    /// When it was said.
    pub second: i64,
    pub embedding: Embedding,
    /// The embedding less most of what all problems share, so that two are alike only in their subject.
    pub topic: Vec<f32>,
    pub stems: Vec<String>,
    /// The chance that it is about a problem.
    pub problem: f32,
    /// The chance that it is small talk.
    pub social: f32,
    pub is_question: bool,
    /// "It could send an email."
    pub is_supposed: bool,
    /// "I found something odd."
    pub introduces: bool,
    /// It leans on what came before: "It only happens in Safari."
    pub continues: bool,
    /// "There is another bug", or "let's move on".
    pub moves_on: bool,
    /// "That is fixed now."
    pub settles: bool,
}

impl Sentence {
    /// How much it says about a problem.
    pub fn substance(&self) -> f32 {
        if self.is_question || self.is_supposed { self.problem / 2.0 } else { self.problem }
    }
}

pub(super) struct TalkModel {
    weights: [Vec<f32>; 3],
    mean_problem: Vec<f32>,
}

impl TalkModel {
    /// `embeddings` are those of `examples`.
    pub fn fit(embeddings: &[Embedding]) -> Self {
        let zeros = || std::array::from_fn(|_| vec![0.0; embeddings.first().map_or(0, |first| first.len())]);
        let kinds: Vec<usize> = examples().map(|(kind, _)| kind).collect();
        let problems = &embeddings[..kinds.iter().filter(|kind| **kind == 0).count()];
        let mean =
            |axis: usize| problems.iter().map(|problem| problem[axis]).sum::<f32>() / problems.len() as f32;
        let mut velocity: [Vec<f32>; 3] = zeros();
        let mut model = Self { weights: zeros(), mean_problem: (0..velocity[0].len()).map(mean).collect() };
        for _ in 0..ROUNDS {
            velocity.iter_mut().flatten().for_each(|speed| *speed *= MOMENTUM);
            for (embedding, kind) in embeddings.iter().zip(&kinds) {
                for (candidate, chance) in model.softmax(embedding).into_iter().enumerate() {
                    let error = (f32::from(candidate == *kind) - chance) / kinds.len() as f32;
                    velocity[candidate]
                        .iter_mut()
                        .zip(embedding.iter())
                        .for_each(|(speed, value)| *speed += error * value);
                }
            }
            for (weight, speed) in model.weights.iter_mut().flatten().zip(velocity.iter_mut().flatten()) {
                *speed -= WEIGHT_DECAY * *weight;
                *weight += LEARNING_RATE * *speed;
            }
        }
        model
    }

    pub fn read(&self, text: &str, second: i64, embedding: &Embedding) -> Sentence {
        let [problem, _, social] = self.softmax(embedding);
        let mut topic: Vec<f32> =
            embedding.iter().zip(&self.mean_problem).map(|(own, mean)| own - SHARED * mean).collect();
        let length = similarity(&topic, &topic).sqrt().max(f32::EPSILON);
        topic.iter_mut().for_each(|value| *value /= length);
        // One misheard noun can pull an embedding far off, so the plainest words count too.
        let names_a_fault =
            pattern!(r"(?i)\b(?:bugs?|fail(?:s|ing)|crash\w*|errors?|broken|freezes|hangs)\b");
        let continues = pattern!(
            r"(?ix)
            ^(?:(?:yes|yeah|no|right|exactly|so|well|sorry|okay|anyway|oh|but)\W+)*
                (?:it|they|that|this|only|just|since|and|then|when|if|after|because|every\w*|about|instead|worse|same|mostly|apparently|you)\b
            | \b(?:that\ (?:bug|issue|problem)|like\ that|back\ to|happens?|reproduce)\b
            | \b(?:it|that|they)\b.*\?$"
        );
        let introduces = pattern!(
            r"(?i)\b(?:found|noticed|ran into|spotted|reported|complaints?|telling us|bad news|worries|a bug|a problem|an issue|something (?:odd|weird|strange|nasty))\b"
        );
        let moves_on = pattern!(
            r"(?ix)
            \b(?:another|different|separate|second|other|new|bigger|real|open)\ (?:bug|issue|problem|worry)\b
            | \b(?:second|other)\ thing\b | \bthe\ (?:open|real|bigger)\ one\b | \b(?:separately|unrelated)\b
            | \b(?:mov(?:e|ing)\ on|next\ (?:topic|item|up)|is\ next|anything\ else)\b | ^on\ to\b"
        );
        let settles = pattern!(
            r"(?ix)\b(?:
                fixed|repaired|resolved|solved|patched|sorted\ (?:it\ |that\ )?out|(?:is|are|it's)\ gone\ now|the\ fix|closed\ (?:it|the\ ticket)
                |already\ (?:has\ it|filed|tracked|closed)|has\ a\ ticket|been\ filed|is\ on\ it|cosmetic|false\ alarm|(?:works?|working|fine)\ now
            )\b"
        );
        let unsettles = pattern!(
            r"(?i)\b(?:not|never|thought|be|get|unless|until|still|since|after|when|need\w*)\b|n't|\?"
        );
        let introduces = introduces.is_match(text);
        let problem = match social < 0.6 {
            true if names_a_fault.is_match(text) => problem.max(0.6),
            true if introduces => (problem + 0.2).min(1.0),
            _ => problem,
        };
        Sentence {
            second,
            embedding: embedding.clone(),
            topic,
            stems: stems(text),
            problem,
            social,
            is_question: text.ends_with('?'),
            is_supposed: pattern!(r"(?i)\b(?:could|would|might)\b").is_match(text),
            introduces,
            continues: continues.is_match(text),
            moves_on: moves_on.is_match(text),
            settles: social < 0.5 && settles.is_match(text) && !unsettles.is_match(text),
        }
    }

    fn softmax(&self, embedding: &[f32]) -> [f32; 3] {
        let odds = self.weights.each_ref().map(|weights| similarity(weights, embedding).exp());
        odds.map(|odd| odd / odds.iter().sum::<f32>())
    }
}
