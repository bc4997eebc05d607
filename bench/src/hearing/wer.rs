//! Word errors, after normalising both texts much as Whisper's English normaliser does.

use std::sync::LazyLock;

use regex::Regex;

const REWRITES: [(&str, &str); 22] = [
    (r"[<\[][^>\]]*[>\]]|\([^)]*\)", " "),
    (r"\b(hmm|mm|mhm|mmm|uh|um)\b", " "),
    (r"\bwon't\b", "will not"),
    (r"\bcan't\b|\bcannot\b", "can not"),
    (r"\blet's\b", "let us"),
    (r"\bgonna\b", "going to"),
    (r"\bmr\b", "mister"),
    (r"\bmrs\b", "missus"),
    (r"\bdr\b", "doctor"),
    (r"\bst\b", "saint"),
    (r"n't\b", " not"),
    (r"'re\b", " are"),
    (r"'s\b", " is"),
    (r"'d\b", " would"),
    (r"'ll\b", " will"),
    (r"'ve\b", " have"),
    (r"'m\b", " am"),
    (r"\b(col|fav|hon|hum|lab|neighb|parl|behavi|harb|flav|endeav)our", "${1}or"),
    (r"\bgrey\b", "gray"),
    (r"\bok\b", "okay"),
    (r"(\d),(\d)", "${1}${2}"),
    (r"[^\w\s]", " "),
];
const SMALL_NUMBERS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

#[derive(Default)]
pub struct WordErrors {
    errors: usize,
    words: usize,
}

impl WordErrors {
    pub fn add(&mut self, reference: &str, heard: &str) {
        let (reference, heard) = (normalise(reference), normalise(heard));
        self.errors += strsim::generic_levenshtein(&reference, &heard);
        self.words += reference.len();
    }

    pub fn rate(&self) -> Option<f64> {
        super::share(self.errors, self.words)
    }
}

pub fn normalise(text: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; REWRITES.len()]> =
        LazyLock::new(|| REWRITES.map(|(pattern, _)| Regex::new(pattern).expect("the pattern is valid")));
    let mut text = text.to_lowercase().replace('’', "'");
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(REWRITES) {
        text = pattern.replace_all(&text, replacement).into_owned();
    }
    let spelt = |word: &str| word.parse().map_or_else(|_| word.into(), spell);
    let text = text.split_whitespace().map(spelt).collect::<Vec<String>>().join(" ");
    text.split_whitespace().map(String::from).collect()
}

fn spell(number: u32) -> String {
    let word =
        |list: &'static str, index: u32| list.split_whitespace().nth(index as usize).unwrap_or_default();
    let (head, rest) = match number {
        0..20 => return word(SMALL_NUMBERS, number).into(),
        20..100 => (word(TENS, number / 10 - 2).into(), number % 10),
        100..1000 => (spell(number / 100) + " hundred", number % 100),
        _ => (spell(number / 1000) + " thousand", number % 1000),
    };
    if rest == 0 { head } else { format!("{head} {}", spell(rest)) }
}
