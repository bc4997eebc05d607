//! Choosing the next token: the likeliest one that is allowed.

use llama_cpp_2::{model::LlamaModel, token::LlamaToken};

use crate::grammar::Grammar;

/// The reply is taken to be looping once its end is this long a cycle, gone round at least twice.
const LOOP_TOKENS: usize = 48;

/// `reply` is the text of each token chosen so far, with whatever the grammar forced after it.
pub fn choose(
    model: &LlamaModel,
    logits: &[f32],
    reply: &[Vec<u8>],
    mut grammar: Option<&mut Grammar>,
) -> Option<LlamaToken> {
    let vocabulary = model.vocab();
    let spell = |token| vocabulary.token_to_piece(token, false, None);
    let cycle = cycle_at_end(reply);
    let goes_on_looping = |token| {
        cycle.as_ref().is_some_and(|cycle| {
            let piece = spell(token);
            !piece.is_empty() && piece.iter().zip(cycle.iter().cycle()).all(|(next, again)| next == again)
        })
    };
    let mut ranked: Vec<(f32, LlamaToken)> = (logits.iter().zip(vocabulary.tokens()))
        .map(|(&logit, token)| (if goes_on_looping(token) { f32::MIN } else { logit }, token))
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
/// It goes by the text, since other tokens can spell the same words.
fn cycle_at_end(pieces: &[Vec<u8>]) -> Option<Vec<u8>> {
    let shortest: usize = pieces[pieces.len().checked_sub(LOOP_TOKENS)?..].iter().map(Vec::len).sum();
    let text = pieces.concat();
    (1..=text.len() / 2).find_map(|period| {
        let tail = &text[text.len() - shortest.max(2 * period)..];
        (tail[period..] == tail[..tail.len() - period]).then(|| text[text.len() - period..].to_vec())
    })
}
