//! Choosing the next token: the likeliest one that is allowed.

use llama_cpp_2::{model::LlamaModel, token::LlamaToken};

use crate::grammar::Grammar;

/// The reply is taken to be looping once its end is this long a cycle, gone round at least twice.
const LOOP_TOKENS: usize = 48;

pub fn choose(
    model: &LlamaModel,
    logits: &[f32],
    reply: &[LlamaToken],
    mut grammar: Option<&mut Grammar>,
) -> Option<LlamaToken> {
    let vocabulary = model.vocab();
    let looping = continuation_of_loop(reply);
    let mut ranked: Vec<(f32, LlamaToken)> = (logits.iter().zip(vocabulary.tokens()))
        .map(|(&logit, token)| (if Some(token) == looping { f32::MIN } else { logit }, token))
        .collect();
    let likeliest_first = |left: &(f32, _), right: &(f32, _)| right.0.total_cmp(&left.0);
    // Asking the grammar about the whole vocabulary costs as much as a step, and is rarely needed.
    for width in [1, 64, ranked.len()] {
        let width = width.min(ranked.len());
        ranked.select_nth_unstable_by(width - 1, likeliest_first);
        ranked[..width].sort_unstable_by(likeliest_first);
        let mut candidates = (ranked[..width].iter().map(|(_, token)| *token))
            .filter(|&token| vocabulary.is_eog(token) || !vocabulary.is_control(token));
        let choice = match &mut grammar {
            Some(grammar) => grammar.allowed(candidates).first().copied(),
            None => candidates.next(),
        };
        if choice.is_some() {
            return choice;
        }
    }
    None
}

/// Greedy decoding never leaves a cycle by itself. A general penalty would garble quoted facts instead.
fn continuation_of_loop(reply: &[LlamaToken]) -> Option<LlamaToken> {
    (1..=reply.len() / 2).find_map(|period| {
        let tail = &reply[reply.len().checked_sub(LOOP_TOKENS.max(2 * period))?..];
        (tail[period..] == tail[..tail.len() - period]).then(|| reply[reply.len() - period])
    })
}
