//! Splits a reply into clauses while it is still being written, so that speech can start early.

/// A comma ends only a clause this long. Shorter ones sound chopped.
const SHORTEST_AT_COMMA: usize = 24;
/// Past this, any space ends the clause. Synthesis needs time and memory in step with length.
const LONG: usize = 240;
const LONGEST: usize = 2 * LONG;
/// Speaking this many covers the writing of the next few, even on a slow computer.
const PHRASE_WORDS: usize = 3;
const STARTS_PHRASE: &str =
    "is are was were has have can will that which who when where because and but or by with in for from to";
const ENDS_PHRASE: &str = "is are was were";
const ABBREVIATIONS: [&str; 9] = ["e.g", "i.e", "mr", "mrs", "ms", "dr", "prof", "vs", "approx"];

/// The clauses, joined, are exactly the text, and do not depend on how it was cut into pieces.
/// A fenced code block is never split.
#[derive(Debug, Default)]
pub struct Clauses {
    clause: String,
    chars: usize,
    backticks: usize,
    in_code_block: bool,
}

impl Clauses {
    /// All the clauses of a finished text.
    pub fn of(text: &str) -> Vec<String> {
        let mut splitter = Self::default();
        let mut clauses = splitter.push(text);
        clauses.extend(splitter.finish());
        clauses
    }

    /// Returns the clauses that this piece completes.
    pub fn push(&mut self, piece: &str) -> Vec<String> {
        piece.chars().filter_map(|next| self.push_char(next)).collect()
    }

    /// Gives up what it holds as far as the last place where a speaker might draw breath, if there is one. That
    /// sounds less natural than a whole clause, so it is for when the listener has heard nothing yet.
    pub fn take_phrase(&mut self) -> Option<String> {
        let words: Vec<&str> = self.clause.split_inclusive(' ').collect();
        let is_among = |class: &str, at: usize| class.split(' ').any(|word| word == words[at].trim_end());
        let is_break = |at: &usize| {
            is_among(ENDS_PHRASE, at - 1)
                || *at < words.len() && (words[at - 1].ends_with(", ") || is_among(STARTS_PHRASE, *at))
        };
        let at = (PHRASE_WORDS..=words.len())
            .rfind(is_break)
            .filter(|_| !self.clause.contains(['`', '[', '*']))?;
        let phrase: String = self.clause.drain(..words[..at].concat().len()).collect();
        self.chars -= phrase.chars().count();
        Some(phrase)
    }

    /// Returns what is left when the text has ended.
    pub fn finish(&mut self) -> Option<String> {
        Some(std::mem::take(self).clause).filter(|rest| !rest.is_empty())
    }

    fn push_char(&mut self, next: char) -> Option<String> {
        self.backticks = if next == '`' { self.backticks + 1 } else { 0 };
        self.in_code_block ^= self.backticks == 3;
        let ends = !self.in_code_block && self.ends_at(next);
        self.clause.push(next);
        self.chars += 1;
        if ends { self.finish() } else { None }
    }

    fn ends_at(&self, next: char) -> bool {
        if !next.is_whitespace() {
            return self.chars + 1 >= LONGEST;
        }
        if self.chars >= LONG {
            return true;
        }
        if next == '\n' {
            return !self.clause.trim().is_empty();
        }
        let text = self.clause.trim_end_matches(['"', '\'', '”', '’', ')', '*', '_', '`']);
        match text.chars().next_back() {
            Some('!' | '?' | ';' | ':' | '…') => true,
            Some(',') => self.chars >= SHORTEST_AT_COMMA,
            Some('.') => ends_sentence(&text[..text.len() - 1]),
            _ => false,
        }
    }
}

/// Whether a full stop after `text` ends a sentence, and not an abbreviation or a list's number.
pub(super) fn ends_sentence(text: &str) -> bool {
    let word = text.rsplit([' ', '(']).next().unwrap_or(text);
    let numbers_a_list = !word.is_empty() && text.trim_start().bytes().all(|byte| byte.is_ascii_digit());
    !numbers_a_list && !ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(word))
}
