//! The little English that hearing needs: was the name said, was it said to Jarvis, is the sentence finished.

mod address;
mod lexicon;
mod name;

use lexicon::{
    ANSWERS, ASKS_FOR_WORDS, AUXILIARIES, CONJUNCTIONS, DETERMINERS, MODALS, OPENERS, PREPOSITIONS,
    QUESTION_WORDS,
};
pub use name::{name_is_missing, restore_name, settle_name, sounds_like_the_name};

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
    /// "Jarvis, what is a monad?" It asks only for words, and nothing suggests that more is coming.
    Question,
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
    } else if words.split_inclusive(Word::ends_sentence).next_back().is_some_and(is_whole_question) {
        Shape::Question
    } else {
        Shape::Sentence
    }
}

/// "Did you get that?" leads up to something, and "Can you make a ticket?" may be followed by its details.
fn is_whole_question(sentence: &[Word]) -> bool {
    let is_padding = |word: &&Word| word.is_name() || word.is(OPENERS) || word.is("and");
    let words: Vec<&Word> = sentence.iter().skip_while(is_padding).collect();
    let is_asked = sentence.last().is_some_and(|word| word.mark.contains('?'));
    let is_closed = sentence.last().is_some_and(Word::ends_sentence);
    match words[..] {
        // Whisper puts a question mark after half a question too.
        [.., last]
            if [PREPOSITIONS, CONJUNCTIONS, DETERMINERS, AUXILIARIES].iter().any(|class| last.is(class)) =>
        {
            false
        }
        [modal, you, verb, _, ..] if modal.is(MODALS) && you.is("you") => {
            is_closed && verb.is(ASKS_FOR_WORDS)
        }
        [verb, _, ..] if verb.is(ASKS_FOR_WORDS) => is_closed,
        [verb, me, _, ..] if verb.is("tell") => is_closed && me.is("me us"),
        [first, second, _, ..] if first.is(AUXILIARIES) => is_asked && !second.is("you we i"),
        [first, second, _, ..] => is_asked && first.is(QUESTION_WORDS) && !second.is("about don't not"),
        _ => false,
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
        Shape::Answer | Shape::Question | Shape::Sentence => format!("{first} {second}"),
    }
}
