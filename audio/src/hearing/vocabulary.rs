//! The Workspace's names, and finding the places where one may have been misheard.

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use jarvis_protocol::limits::{TERM_BYTES, TERMS};
use parking_lot::RwLock;
use regex::{Captures, Regex};

use super::language::sounds_like_the_name;

/// How alike in sound a term and the words in its place must be.
const LEAST_LIKENESS: f64 = 0.6;
const NEARLY_SPELT: f64 = 0.75;
const MOST_SUSPECTS: usize = 4;
/// An unknown name is written as up to so many words.
const LONGEST_RUN: usize = 3;
const LETTER_NAMES: [&str; 26] = [
    "ay", "bee", "see", "dee", "ee", "ef", "jee", "aych", "eye", "jay", "kay", "el", "em", "en", "oh", "pee",
    "kyoo", "ar", "es", "tee", "yoo", "vee", "dubelyoo", "eks", "wy", "zee",
];

/// Clones share one list, which lives in memory only.
#[derive(Clone, Default)]
pub struct Vocabulary(Arc<RwLock<Vec<String>>>);

impl Vocabulary {
    /// Leaves out what is too long, is no name, or could be taken for the wake word.
    pub fn replace(&self, mut terms: Vec<String>) {
        terms.retain(|term| {
            term.len() <= TERM_BYTES
                && term.contains(char::is_alphabetic)
                && term.chars().all(|letter| letter.is_alphanumeric() || " -'’._".contains(letter))
                && !sounds_like_the_name(term)
        });
        terms.truncate(TERMS);
        *self.0.write() = terms;
    }

    pub fn terms(&self) -> Vec<String> {
        self.0.read().clone()
    }

    /// Writes "Jx412" and "JX 412" as JX-412, if JX is a term.
    pub(crate) fn with_ticket_keys(&self, text: &str) -> String {
        static KEY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\b(?:([A-Za-z]{2,10})-?|([A-Z]{2,10}) )(\d+)\b").expect("the pattern is valid")
        });
        let terms = self.terms();
        let as_a_key = |found: &Captures| {
            let key = found.get(1).or(found.get(2)).map_or("", |key| key.as_str()).to_uppercase();
            if terms.contains(&key) { format!("{key}-{}", &found[3]) } else { found[0].to_owned() }
        };
        KEY.replace_all(text, as_a_key).into_owned()
    }

    /// Writes "Quillin" as Quillon, if that is a term. Short names, such as Maria and Mario, are too often both real.
    pub(super) fn with_long_names(&self, text: &str) -> String {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\w )(\p{Lu}\p{Ll}{6,})\b").expect("the pattern is valid"));
        let terms = self.terms();
        let as_a_term = |found: &Captures| {
            let names = terms.iter().flat_map(|term| term.split_whitespace());
            let near = names.filter_map(|name| Some((strsim::hamming(name, &found[2]).ok()?, name))).min();
            let name = near.filter(|(letters, _)| *letters == 1).map_or(&found[2], |(_, name)| name);
            format!("{}{name}", &found[1])
        };
        NAME.replace_all(text, as_a_term).into_owned()
    }

    /// The terms that a doubtful part of `text` sounds like, likeliest first. A word is doubtful if it
    /// is among `unsure`, or was written as a name.
    pub(super) fn suspects(&self, text: &str, unsure: &[String]) -> Vec<String> {
        let (words, terms): (Vec<&str>, _) = (text.split_whitespace().collect(), self.terms());
        let is_a_term = |word: &str| terms.iter().any(|term| holds(term, word.trim_end_matches("'s")));
        let is_doubtful = |at: usize| {
            let word = words[at];
            let is_a_name = at > 0 && word.starts_with(char::is_uppercase) && !word.starts_with("I'");
            (is_a_name || unsure.iter().any(|unsure| unsure.trim() == word)) && !is_a_term(word)
        };
        let doubtful: Vec<bool> = (0..words.len()).map(is_doubtful).collect();
        let runs = (0..words.len())
            .flat_map(|start| (start + 1..=words.len()).take(LONGEST_RUN).map(move |end| start..end));
        let runs = runs.filter(|run| doubtful[run.clone()].contains(&true));
        let heard: Vec<String> = runs.map(|run| sound(&words[run].join(" "))).collect();
        let mut suspects: Vec<(f64, String)> = Vec::new();
        for term in terms.iter().filter(|term| !holds(text, term)) {
            let sounds = sounds_of(term);
            let pairs = heard.iter().flat_map(|heard| sounds.iter().map(move |sound| likeness(heard, sound)));
            suspects.push((pairs.fold(0.0, f64::max), term.clone()));
        }
        suspects.retain(|(likeness, _)| *likeness >= LEAST_LIKENESS);
        suspects.sort_by(|one, other| other.0.total_cmp(&one.0));
        suspects.into_iter().take(MOST_SUSPECTS).map(|(_, term)| term).collect()
    }
}

/// `first`, with each part for which `second` has one of `terms` that sounds like it.
pub(super) fn mended(first: &str, second: &str, terms: &[String]) -> String {
    let (words, again): (Vec<&str>, Vec<&str>) =
        (first.split_whitespace().collect(), second.split_whitespace().collect());
    let mut mended: Vec<String> = words.iter().map(|word| word.to_string()).collect();
    // The part that differs may be half of a term, as with a surname.
    let names: Vec<&str> = terms.iter().flat_map(|term| term.split_whitespace()).collect();
    for (old, new) in differences(&words, &again).into_iter().rev() {
        let (heard, offered) = (words[old.clone()].join(" "), again[new].join(" "));
        let offered = names.iter().find_map(|name| spelt_as(name, &offered, &heard));
        let is_alike = |offered: &String| {
            sounds_of(offered).iter().any(|offered| likeness(&sound(&heard), offered) >= LEAST_LIKENESS)
                && !sounds_like_the_name(&heard)
                && !sounds_like_the_name(offered)
        };
        if let Some(offered) = offered.filter(is_alike) {
            mended.splice(old, [offered]);
        }
    }
    mended.join(" ")
}

/// `offered`, if it holds the name, or has come a letter or two from it where `heard` was further.
fn spelt_as(name: &str, offered: &str, heard: &str) -> Option<String> {
    if holds(offered, name) {
        return Some(offered.to_owned());
    }
    let nearness = |text| likeness(&parts(text).concat(), &parts(name).concat());
    let letters = offered.trim_matches(|mark: char| !mark.is_alphanumeric());
    (nearness(offered) >= NEARLY_SPELT && nearness(offered) > nearness(heard))
        .then(|| offered.replacen(letters, name, 1))
}

/// The stretches between the words that both have in common.
fn differences(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let (old, new): (Vec<_>, Vec<_>) =
        (old.iter().map(|word| parts(word)).collect(), new.iter().map(|word| parts(word)).collect());
    // How many words the rest of each has in common with the rest of the other.
    let mut common = vec![vec![0; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            common[i][j] = if old[i] == new[j] {
                common[i + 1][j + 1] + 1
            } else {
                common[i + 1][j].max(common[i][j + 1])
            };
        }
    }
    let (mut stretches, mut start, mut i, mut j) = (Vec::new(), (0, 0), 0, 0);
    while i < old.len() && j < new.len() {
        if old[i] == new[j] {
            stretches.push((start.0..i, start.1..j));
            (i, j) = (i + 1, j + 1);
            start = (i, j);
        } else if common[i + 1][j] >= common[i][j + 1] {
            i += 1;
        } else {
            j += 1;
        }
    }
    stretches.push((start.0..old.len(), start.1..new.len()));
    stretches.retain(|(old, new)| !old.is_empty() && !new.is_empty());
    stretches
}

fn parts(text: &str) -> Vec<String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|part| !part.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn holds(text: &str, term: &str) -> bool {
    let term = parts(term);
    !term.is_empty() && parts(text).windows(term.len()).any(|run| run == term)
}

/// A key such as SHOP may be said as a word, or letter by letter.
fn sounds_of(term: &str) -> Vec<String> {
    let spelt = term.split(|letter: char| !letter.is_alphanumeric()).map(|part| {
        let is_a_key = part.bytes().all(|letter| letter.is_ascii_uppercase());
        if is_a_key {
            part.bytes().map(|letter| LETTER_NAMES[usize::from(letter - b'A')]).collect()
        } else {
            part.to_owned()
        }
    });
    vec![sound(term), sound(&spelt.collect::<String>())]
}

/// A rough English sound: like consonants are one letter, and so are all vowels.
fn sound(text: &str) -> String {
    let mut text: String = text.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
    let spellings = [
        ("ph", "f"),
        ("bh", "v"),
        ("sch", "sk"),
        ("ch", "s"),
        ("ce", "se"),
        ("ci", "si"),
        ("qu", "kw"),
        ("x", "ks"),
    ];
    for (spelling, sound) in spellings {
        text = text.replace(spelling, sound);
    }
    let class = |letter| match letter {
        'h' => None,
        'b' | 'p' => Some('p'),
        'f' | 'v' => Some('f'),
        'c' | 'g' | 'k' | 'q' => Some('k'),
        'd' | 't' => Some('t'),
        's' | 'z' => Some('s'),
        'm' | 'n' => Some('n'),
        'j' | 'l' | 'r' | '0'..='9' => Some(letter),
        _ => Some('a'),
    };
    let mut sounds: Vec<char> = text.chars().filter_map(class).collect();
    sounds.dedup();
    sounds.into_iter().collect()
}

fn likeness(one: &str, other: &str) -> f64 {
    strsim::normalized_levenshtein(one, other)
}
