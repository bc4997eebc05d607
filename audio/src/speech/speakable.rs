//! Rewrites text that was written for the eye.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Applied in order.
const REWRITES: [(&str, &str); 10] = [
    (r"(?s)```.*?(```|\z)", " I have left out some code. "),
    (r"!?\[([^\]]*)\]\([^)\s]*\)", "$1"),
    // Of an address, only the host.
    (r"(?i)\b[a-z]+://(?:[^\s/@]*@)?(?:www\.)?([\w.-]*\w)(?:\S*[\w/])?", "$1"),
    (r"(?m)^\s*(?:#{1,6}|[-*+>•])\s+", ""),
    (r"[*`|\[\]<>]|~~|-{3,}", " "),
    // Of a path, only the last two names.
    (r#"(^|[\s("'])(?:~|\.\.?|[A-Z]:)?(?:[/\\][\w.@-]+)*[/\\]([\w.@-]+)[/\\]([\w.@-]+)/?"#, "$1$2 slash $3"),
    (r"_", " "),
    (r"[\p{Cc}\p{Emoji_Presentation}\s]+", " "),
    (r" ([.,;:!?]+(?: |$))", "$1"),
    (r"^ | $", ""),
];

static RULES: LazyLock<Vec<(Regex, &str)>> =
    LazyLock::new(|| REWRITES.iter().map(|&(pattern, with)| (compile(pattern), with)).collect());
static TICKET_KEY: LazyLock<Regex> = LazyLock::new(|| compile(r"\b([A-Z][A-Z0-9]{1,9})-(\d+)\b"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants")
}

/// Drops Markdown, shortens addresses and paths, and spells the project in a ticket key.
pub fn speakable(text: &str) -> String {
    let plain = RULES
        .iter()
        .fold(text.to_owned(), |text, (pattern, with)| pattern.replace_all(&text, *with).into_owned());
    TICKET_KEY.replace_all(&plain, |key: &Captures| format!("{} {}", project(&key[1]), &key[2])).into_owned()
}

/// "JX" is spelt, and "CORE" is read as a word.
fn project(key: &str) -> String {
    if key.len() > 3 && key.contains(['A', 'E', 'I', 'O', 'U']) {
        return key.to_owned();
    }
    // Without a pause after each, the letters run together and "A" is read as the article.
    key.chars().map(|letter| format!("{letter},")).collect::<Vec<_>>().join(" ")
}
