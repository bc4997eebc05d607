//! The little English that hearing needs: was the name said, was it said to Jarvis, is the sentence finished.

mod address;
mod lexicon;
mod name;

use lexicon::{ANSWERS, CONJUNCTIONS, DETERMINERS, OPENERS, PREPOSITIONS};
pub use name::{name_is_missing, restore_name, settle_name, settle_own_name, sounds_like_the_name};

const NAME: &str = "jarvis";

#[derive(Debug)]
pub struct Word {
    /// Lower case, without the punctuation around it.
    pub plain: String,
    /// Where it lies in the text.
    place: std::ops::Range<usize>,
    /// The punctuation that follows it.
    mark: String,
}

impl Word {
    fn is(&self, class: &str) -> bool {
        class.split_whitespace().any(|member| member == self.plain)
    }

    fn is_name(&self) -> bool {
        self.plain == NAME
    }

    fn ends_sentence(&self) -> bool {
        self.mark.contains(['.', '?', '!']) && !self.is("mr mrs ms dr")
    }

    fn ends_phrase(&self) -> bool {
        self.ends_sentence() || self.mark.contains([',', ';', ':', '—', '–', '…']) || self.mark.contains("- ")
    }
}

pub fn words_of(text: &str) -> Vec<Word> {
    static WORD: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"(\w+(?:['’.]\w+)*)(\W*)").expect("the pattern is valid")
    });
    let words = WORD.captures_iter(text).filter_map(|found| {
        let word = found.get(1)?;
        let plain = word.as_str().to_lowercase().replace('’', "'");
        Some(Word { plain, place: word.range(), mark: found[2].into() })
    });
    words.collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// "Jarvis", "Hey Jarvis".
    Name,
    /// "Yes", "Jarvis, stop".
    Answer,
    /// "Jarvis, create a ticket for".
    Fragment,
    Sentence,
}

pub fn shape_of(text: &str) -> Shape {
    let words = words_of(text);
    let named = words.iter().any(Word::is_name);
    let padding = |word: &Word| word.is_name() || word.is(OPENERS);
    let trails_off = |word: &Word| {
        let dangles =
            word.is(PREPOSITIONS) || word.is(CONJUNCTIONS) || word.is("a an the my our your is um uh");
        (dangles && !word.mark.contains('?'))
            || word.mark.contains([',', '…', '-'])
            || word.mark.contains("..")
    };
    if words.iter().any(|word| word.is(ANSWERS))
        && words
            .iter()
            .all(|word| padding(word) || word.is(ANSWERS) || word.is("it that thanks thank you never"))
    {
        Shape::Answer
    } else if named && words.iter().all(padding) {
        Shape::Name
    } else if words.last().is_some_and(trails_off) {
        Shape::Fragment
    } else {
        Shape::Sentence
    }
}

pub fn opens_with_name(text: &str) -> bool {
    words_of(text).iter().find(|word| !word.is(OPENERS)).is_some_and(Word::is_name)
}

/// Whether the last sentence asks for something.
pub fn is_request(text: &str) -> bool {
    let words = words_of(text);
    words.split_inclusive(Word::ends_sentence).next_back().is_some_and(address::is_request)
}

/// Whether the name comes first and what follows stands alone, unlike "Jarvis" or "Jarvis, for the login bug".
pub fn is_own_instruction(text: &str) -> bool {
    let words = words_of(text);
    let first = words.iter().find(|word| !word.is_name() && !word.is(OPENERS));
    opens_with_name(text)
        && first.is_some_and(|word| !word.is(PREPOSITIONS) && !word.is(DETERMINERS) && !word.is(CONJUNCTIONS))
}

/// Whisper closes every segment as if it were a sentence. This reopens those that were not.
pub fn join(first: &str, second: &str) -> String {
    let open = first.trim_end_matches(['.', '…', '!', '?', '-', ' ']);
    let second = second.trim_start_matches(['.', '…', ' ']);
    match shape_of(first) {
        Shape::Name => format!("{}, {second}", open.trim_end_matches(',')),
        Shape::Fragment => format!("{open} {second}"),
        Shape::Answer | Shape::Sentence => format!("{first} {second}"),
    }
}
