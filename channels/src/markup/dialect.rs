//! Writing styled text for each platform, so that the words themselves can neither style nor ping.

use super::{Span, Style};

/// It shows nothing, and parts a mark from what would give it meaning.
const JOINER: char = '\u{2060}';
/// Telegram drops the styles of a message after this many.
const TELEGRAM_STYLES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Its styles travel beside the text.
    Telegram,
    Discord,
    GoogleChat,
}

impl Dialect {
    /// Of one message, in UTF-16 units.
    pub fn limit(self) -> usize {
        match self {
            Self::Telegram => 4096,
            Self::Discord => 2000,
            Self::GoogleChat => 4000,
        }
    }

    pub fn write(self, spans: &[Span]) -> String {
        spans.iter().map(|span| self.write_one(span)).collect()
    }

    pub(super) fn cost(self, span: &Span) -> usize {
        let length = self.write_one(span).encode_utf16().count();
        let is_counted = self == Self::Telegram && span.style != Style::Plain;
        if is_counted { length.max(self.limit().div_ceil(TELEGRAM_STYLES)) } else { length }
    }

    pub(crate) fn write_one(self, Span { text, style }: &Span) -> String {
        let (is_discord, as_code) = (self == Self::Discord, || self.escape_code(text));
        let mark = match style {
            Style::Code | Style::Block(_) if self == Self::Telegram => return text.clone(),
            _ if self == Self::Telegram => "",
            Style::Plain => "",
            Style::Bold if is_discord => "**",
            Style::Struck if is_discord => "~~",
            Style::Bold => "*",
            Style::Struck => "~",
            Style::Italic => "_",
            // Neither platform has an escape inside code, so this is a grave accent that only looks the same.
            Style::Code => return format!("`{}`", as_code().replace('`', "\u{2cb}")),
            Style::Block(language) => {
                let code = as_code().replace("``", &format!("`{JOINER}`{JOINER}"));
                return format!(
                    "```{}\n{}\n```",
                    if is_discord { language } else { "" },
                    code.trim_end_matches('\n')
                );
            }
        };
        // A mark must touch its words.
        let words = text.trim();
        let (before, after) = text.split_once(words).filter(|_| !words.is_empty()).unwrap_or((text, ""));
        let mark = if words.is_empty() { "" } else { mark };
        let escaped: String =
            words.split_inclusive(char::is_whitespace).map(|word| self.escape(word)).collect();
        [before, mark, &escaped, mark, after].concat()
    }

    fn escape_code(self, text: &str) -> String {
        match self {
            Self::GoogleChat => text.replace("<users/", &format!("<{JOINER}users/")),
            _ => text.into(),
        }
    }

    /// `word` may end in a space.
    fn escape(self, word: &str) -> String {
        let bare = word.trim_end_matches(|letter: char| letter.is_whitespace() || ".,;:!?".contains(letter));
        let is_address =
            (word.starts_with("https://") || word.starts_with("http://")) && !word.contains(['<', '>', '`']);
        match self {
            Self::Discord if is_address => return format!("<{bare}>{}", &word[bare.len()..]),
            _ if is_address => return word.into(),
            _ => {}
        }
        let (mut escaped, mut is_inside) = (String::new(), false);
        for letter in word.chars() {
            match (self, letter) {
                (Self::Discord, '\\' | '*' | '_' | '~' | '`' | '|' | '<' | '>' | '#' | '[' | ']') => {
                    escaped.extend(['\\', letter]);
                }
                (Self::GoogleChat, '`') => escaped.push('\u{2cb}'),
                (Self::GoogleChat, '<') => escaped.extend([letter, JOINER]),
                (Self::GoogleChat, '*' | '_' | '~') | (_, '@') if !is_inside => {
                    escaped.extend([letter, JOINER])
                }
                _ => escaped.push(letter),
            }
            is_inside = letter.is_ascii_alphanumeric();
        }
        escaped
    }
}
