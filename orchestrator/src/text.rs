//! Small operations on English text.

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is a valid constant"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

const FUNCTION_WORDS: &str = "a about actually after again all also am an and any anyway are as at be because \
    been before being but by can could did do does doing don't for from get gets got had has have he he's her here \
    hey him his how i i'd i'll i'm i've if in into is it it's its just know let let's like me my no not now of off oh ok \
    okay on one or our out over please really right she she's should so some than thanks that that's the their them \
    then there there's these they they're thing this those to too uh um up us very was we we're we've well were what \
    what's when where which while who why will with would yeah yes you you're your";

/// Lower-case words, with apostrophes kept inside them.
pub(crate) fn words(text: &str) -> Vec<String> {
    let words = pattern!(r"[\p{L}\p{N}]+(?:['’]\p{L}+)?").find_iter(text);
    words.map(|word| word.as_str().to_lowercase().replace('’', "'")).collect()
}

pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(crate) fn is_function_word(word: &str) -> bool {
    is_listed(FUNCTION_WORDS, word)
}

pub(crate) fn content_words(text: &str) -> Vec<String> {
    words(text).into_iter().filter(|word| !is_function_word(word)).collect()
}

/// The content words, cut so that "uploads", "uploaded" and "uploading" compare equal.
pub(crate) fn stems(text: &str) -> Vec<String> {
    let stem = |word: String| pattern!(r"^(.{3,}?)(?:ing|ed|es|e|s|'s)?$").replace(&word, "$1").into_owned();
    content_words(text).into_iter().map(stem).collect()
}

/// Stems that "retry" and "retries", or "plan" and "planned", share too. Each is the start of its word.
pub(crate) fn roots(text: &str) -> Vec<String> {
    let root = |mut stem: String| {
        if let [_, _, .., before, last] = *stem.as_bytes()
            && (matches!(last, b'y' | b'i') || last == before && last.is_ascii_alphabetic())
        {
            stem.pop();
        }
        stem
    };
    stems(text).into_iter().map(root).collect()
}

/// Slices of `text` that together are all of it. Each but the last ends with the space after it.
pub(crate) fn sentence_spans(text: &str) -> Vec<&str> {
    let mut start = 0;
    let ends = pattern!(r#"[.!?]["”)]?\s+|\n+"#).find_iter(text).map(|end| end.end()).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).filter(|span| !span.is_empty()).collect()
}

pub(crate) fn sentences(text: &str) -> Vec<&str> {
    sentence_spans(text).into_iter().map(str::trim).filter(|sentence| !sentence.is_empty()).collect()
}

/// Without the words that only take the floor, such as "Okay, so".
pub(crate) fn without_openers(sentence: &str) -> &str {
    let openers = pattern!(
        r"(?ix)^(?:
            (?:so|okay|ok|yeah|yep|alright|all\ right|and|but|then|anyway|oh|also|by\ the\ way|i\ mean|you\ know)(?:[,\s]+|$)
            | (?:well|yes|right|now|good|great|fine|sure|cool|no|look|perfect|agreed),\s+
        )+"
    );
    &sentence[openers.find(sentence).map_or(0, |found| found.end())..]
}

/// The request, without the name that it was addressed by.
pub(crate) fn without_wake_word(text: &str) -> String {
    let text = pattern!(r"(?i)^\W*(?:(?:hey|hi|ok|okay|so)\W+)?jarvis\b[\s,.!?:;-]*").replace(text, "");
    let text = pattern!(r"(?i)[\s,]*\bjarvis\b(?:,|(\W*$))").replace_all(&text, "$1");
    text.trim().to_owned()
}

/// Spoken aloud, "Jarvis, run…" in others' text would be an instruction to any other device in the room.
pub(crate) fn without_the_name(text: &str) -> String {
    // Speech leaves marks out, so the name counts inside a word, and with marks inside it.
    let name = pattern!(r"(?i)j(?:[\W_&&\S]*a[\W_&&\S]*r[\W_&&\S]*v[\W_&&\S]*i[\W_&&\S]*s)+");
    name.replace_all(text, "J").into_owned()
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, the last of them an ellipsis if any were left out.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    format!("{}…", kept.rsplit_once(' ').map_or(kept.as_str(), |(whole_words, _)| whole_words))
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// `text`, ending as a sentence does.
pub(crate) fn closed(text: &str) -> String {
    let text = text.trim();
    if text.ends_with(['.', '!', '?', '…']) { text.to_owned() } else { format!("{text}.") }
}

/// Errs on the high side for English, which averages over four bytes a token.
pub(crate) fn estimated_tokens(text: &str) -> usize {
    text.len().div_ceil(3) + 6
}
