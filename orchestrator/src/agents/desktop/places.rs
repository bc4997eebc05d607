//! Finding a file's path or a web address in a sentence.

use super::{
    dictation::{Within, with_symbols},
    order::quotation,
};
use crate::text::{is_function_word, is_listed, pattern};

const LONG_DOMAINS: &str = "com org net edu gov int dev app info biz xyz tech cloud blog site online page wiki \
    news shop local internal test example";
/// Each is also some country's domain, or looks like one.
const SHORT_EXTENSIONS: &str = "md rs py sh js ts go cc rb pl cs db gz kt hs ml so tf";

fn tokens(sentence: &str) -> Vec<String> {
    let written = with_symbols(sentence.trim_end_matches(['.', '?', '!']), Within::Sentence);
    let bare = |token: &str| {
        let token = token.trim_start_matches(['"', '“', '`', '\'', '<']);
        token.trim_end_matches(['.', ',', '!', '?', ';', ':', '"', '”', '`', '\'', '>']).to_owned()
    };
    written.split(' ').map(bare).collect()
}

/// The one http or https address in the sentence. With no scheme, a public host gets `https`.
pub(super) fn url(sentence: &str) -> Option<String> {
    let is_for_browser =
        pattern!(r"(?i)\b(?:go to|visit|browse|browser|navigate|(?:web ?)?site|page)\b").is_match(sentence);
    only(tokens(sentence).iter().filter_map(|token| as_url(token, is_for_browser)))
}

fn as_url(token: &str, is_for_browser: bool) -> Option<String> {
    if pattern!(r"(?i)^https?://[^\s/]").is_match(token) {
        return Some(token.to_owned());
    }
    if pattern!(r"(?i)^(?:localhost|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?:/|$)").is_match(token) {
        return Some(format!("http://{token}"));
    }
    let found = pattern!(r"^((?:[\p{L}\d-]+\.)+(\p{L}{2,}))((?::\d+)?(?:[/?#].*)?)$").captures(token)?;
    let (host, domain) = (found[1].to_lowercase(), found[2].to_lowercase());
    let is_country = domain.len() == 2
        && (is_for_browser || !found[3].is_empty() || !is_listed(SHORT_EXTENSIONS, &domain));
    (is_country || host.starts_with("www.") || is_listed(LONG_DOMAINS, &domain))
        .then(|| format!("https://{host}{}", &found[3]))
}

/// The one path in the sentence.
pub(super) fn path(sentence: &str) -> Option<String> {
    if let Some(quoted) = quotation(sentence).filter(|quoted| is_path(quoted)) {
        return Some(quoted.to_owned());
    }
    let tokens = tokens(sentence);
    let paths: Vec<&String> = tokens.iter().filter(|token| is_path(token)).collect();
    match paths[..] {
        [name]
            if pattern!(r"(?i)\bin my home (?:folder|directory)").is_match(sentence) && !is_rooted(name) =>
        {
            Some(format!("~/{name}"))
        }
        [path] => Some(path.clone()),
        [name, folder] if !is_rooted(name) && is_rooted(folder) && sentence.contains(" in ") => {
            Some(format!("{}/{name}", folder.trim_end_matches('/')))
        }
        [] => {
            let found = pattern!(r"(?i:\bfile (?:called |named )?)(\p{Lu}\w+)\W*$").captures(sentence)?;
            Some(found[1].to_owned()).filter(|name| !is_function_word(&name.to_lowercase()))
        }
        _ => None,
    }
}

fn is_path(token: &str) -> bool {
    let has_extension = pattern!(r"^[^:@]*(?:\w\w|^|/|^\w)\.\p{L}\w{0,9}$").is_match(token)
        && !pattern!(r"^\w\.\w$").is_match(token);
    is_rooted(token) || (has_extension && as_url(token, false).is_none())
}

fn is_rooted(token: &str) -> bool {
    pattern!(r"^(?:(?:~|\.\.?)?/.|[A-Za-z]:\\)").is_match(token)
}

/// Whether `words` are a path or an address and nothing more, aside from where to find or show it.
pub(super) fn is_one_thing(words: &str) -> bool {
    let tokens = tokens(words);
    let is_followed_by_little =
        tokens.get(1).is_none_or(|next| is_listed("in on for please now say says", &next.to_lowercase()));
    is_followed_by_little
        && tokens.first().is_some_and(|first| is_path(first) || as_url(first, true).is_some())
        || super::order::enclosed(words).is_some()
}

/// The sentence with its address or path made that of the examples, since an embedding follows the subject.
pub(crate) fn with_usual_names(sentence: &str) -> String {
    let usual = |token: String| match (as_url(&token, false), is_path(&token)) {
        (Some(_), _) => "example.com".to_owned(),
        (None, true) => "notes.txt".to_owned(),
        (None, false) => token,
    };
    tokens(sentence).into_iter().map(usual).collect::<Vec<_>>().join(" ")
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
