//! Positions and regions of the screen. Every number is one that the Member gave.

use serde_json::{Value, json};

use super::dictation::with_digits;
use crate::text::pattern;

/// In lower case, with digits for number words, and without the commas in "1,200, 300".
fn normalised(words: &str) -> String {
    let words = with_digits(words).to_lowercase();
    let is_a_bare_pair = pattern!(r"^\D*\d+,\d+\D*$").is_match(&words);
    if is_a_bare_pair {
        words
    } else {
        pattern!(r"(^|[^\d,])([1-9]),(\d{3})\b").replace_all(&words, "$1$2$3").into_owned()
    }
}

/// `None` if one is no whole number.
fn numbers(words: &str) -> Option<Vec<i32>> {
    let found = pattern!(r"(?:(?:^|[\s(,=])(-)|(minus ))?(\d+(?:\.\d+)?)").captures_iter(words);
    let signed = |found: regex::Captures| {
        let number: i32 = found[3].parse().ok()?;
        Some(if found.get(1).or(found.get(2)).is_some() { -number } else { number })
    };
    found.map(signed).collect()
}

/// The only two numbers in `words`, if they stand together as a position does.
fn position(words: &str) -> Option<(i32, i32)> {
    let [first, second] = numbers(words)?[..] else { return None };
    let together = pattern!(r"\d(?:\W|and|by|comma|minus|across|equals|pixels|[xy])+\d").is_match(words);
    let is_y_first = pattern!(r"\by\W*\d+\D+\bx\W*\d").is_match(words);
    together.then_some(if is_y_first { (second, first) } else { (first, second) })
}

pub(super) fn screenshot(words: &str) -> Option<Value> {
    let words = normalised(words);
    let size = pattern!(r"(\d+)(?: pixels)?(?: ?(?:by|x|×) ?| wide,? (?:and |by )?)(\d+)").captures(&words);
    let (x, y, width, height) = match (size, &numbers(&words)?[..]) {
        (None, []) => {
            let names_a_part =
                pattern!(r"\b(?:top|bottom|left|corner|half|side|region|area|part|middle|cent(?:er|re))\b")
                    .is_match(&words);
            return (!names_a_part).then(|| json!({}));
        }
        (None, &[left, top, right, bottom]) if pattern!(r"\d\)? to \(?\d").is_match(&words) => {
            (left, top, right.checked_sub(left)?, bottom.checked_sub(top)?)
        }
        (None, &[x, y, width, height]) => (x, y, width, height),
        (None, _) => return None,
        (Some(size), all) => {
            let at_the_origin = all.len() == 2 && pattern!(r"\b(?:top|upper)[ -]left\b").is_match(&words);
            let (x, y) = if at_the_origin { (0, 0) } else { position(&words.replacen(&size[0], "size", 1))? };
            (x, y, size[1].parse().ok()?, size[2].parse().ok()?)
        }
    };
    (width > 0 && height > 0)
        .then(|| json!({ "region": { "x": x, "y": y, "width": width, "height": height } }))
}

/// The button comes from `order`, and the place from `place`, which may be the answer to a question.
pub(super) fn click(order: &str, place: &str) -> Option<Value> {
    let place = normalised(place);
    // Anything more, such as "the OK button", names a target, and the pointer may not be on it.
    let at_the_pointer = pattern!(
        r"^(?:(?:do|give|it|me|a|press|double|left|right|middle|click|twice|once|here|there|now|please|just|for|with|the|mouse(?: button)?|(?:where|at) the (?:mouse|pointer|cursor)(?: is)?)\b\W*)+$"
    );
    let mut arguments = match position(&place) {
        Some((x, y)) => json!({ "x": x, "y": y }),
        None if at_the_pointer.is_match(&place)
            && !pattern!(r"\bthe (?:left|right|middle)\W*$").is_match(&place) =>
        {
            json!({})
        }
        None => return None,
    };
    if let Some(found) =
        pattern!(r"(?i)\b(right|middle)[ -]?(?:click|mouse|double)|\bwith the (right|middle)\b")
            .captures(order)
    {
        arguments["button"] = json!(found.get(1).or(found.get(2))?.as_str().to_lowercase());
    }
    if pattern!(r"(?i)\b(?:double|twice)").is_match(order) {
        arguments["double"] = json!(true);
    }
    Some(arguments)
}
