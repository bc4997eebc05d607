//! A desktop tool's arguments, read from the Member's words.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    DesktopTool::{self, *},
    Order,
    dictation::{Within, with_digits, with_symbols},
    order::{enclosed, quotation, span_of},
    places, screen,
};
use crate::{
    agents::prompt,
    script::{Flow, Script},
    text::{is_function_word, is_listed, pattern, shortened},
};

/// After "run", these begin an English phrase and not a command.
const NOT_PROGRAMS: &str = "through away down late every another something anything everything tests command \
    errands faster slower around along across past these";
/// After "type", these begin a subject of conversation and not a text.
const ABOUT_TYPES: &str = "of up inference checking checker system systems error errors annotation annotations \
    hints safety alias aliases erasure parameters casting conversion";
const LONGEST_PICK: usize = 200;

/// The arguments, or `None` if the Member must be asked.
pub(super) fn from_order(script: &mut Script, tool: DesktopTool, order: &Order) -> Flow<Option<Value>> {
    if let Some(arguments) = stated(tool, order) {
        return Ok(Some(arguments));
    }
    Ok(match tool {
        TypeText => pick(script, tool, order)?.map(|span| json!({ "text": order.text[span] })),
        RunCommand => pick(script, tool, order)?.and_then(|span| {
            let rest = [&order.text[..span.start], &order.text[span.end..]].join(" ");
            command(order, &order.text[span]).map(|arguments| in_folder(arguments, &rest))
        }),
        _ => None,
    })
}

/// The arguments that can be read with no model.
pub(super) fn stated(tool: DesktopTool, order: &Order) -> Option<Value> {
    let words = order.text.as_str();
    match tool {
        Screenshot => screen::screenshot(words),
        Click => screen::click(words, words),
        TypeText => match after_type(order) {
            Some(words) => typing(order, words),
            None => quotation(words).map(|text| json!({ "text": text })),
        },
        RunCommand => after_run(order).or_else(|| {
            quotation(words)
                .map(|command| in_folder(json!({ "command": command }), &words.replacen(command, "", 1)))
        }),
        ReadFile => places::path(words).map(|path| json!({ "path": path })),
        OpenUrl => places::url(words).map(|url| json!({ "url": url })),
        GetActiveWindow => Some(json!({})),
    }
}

pub(super) fn from_answer(tool: DesktopTool, order: &Order, answer: &Order) -> Option<Value> {
    let words = answer.without_ending(&answer.whole);
    match tool {
        Screenshot
            if pattern!(r"(?i)\d|\b(?:whole|all|entire|full|everything)\b").is_match(&with_digits(words)) =>
        {
            screen::screenshot(words).or_else(|| screen::screenshot(&format!("{} at {words}", order.text)))
        }
        Screenshot => None,
        Click => screen::click(&order.text, words),
        TypeText => Some(json!({ "text": enclosed(words).unwrap_or(words) })),
        RunCommand => command(answer, &answer.text),
        ReadFile if !words.contains(' ') && !answer.is_transcribed => {
            Some(json!({ "path": enclosed(words).unwrap_or(words) }))
        }
        ReadFile | GetActiveWindow => stated(tool, answer),
        OpenUrl => places::url(&format!("visit {words}")).map(|url| json!({ "url": url })),
    }
}

/// What follows "type", if that is the verb.
pub(super) fn after_type(order: &Order) -> Option<&str> {
    let verb = pattern!(
        r"(?i)^(?:type(?:_text)?|key in|(?:mind|try) typing)(?: in| out)?(?: (?:the (?:following(?: text)?|words?|text|phrase)\b|this:))?(?:[,:]?\s+|[,:]|[.?]?$)"
    );
    if let Some(found) =
        pattern!(r"(?i)^enter (.+ in(?:to)? the (?:\w+ )?(?:field|box|bar)\W*)$").captures(&order.text)
    {
        return Some(found.get(1)?.as_str());
    }
    let words = &order.text[verb.find(&order.text)?.end()..];
    let first = words.split_whitespace().next().unwrap_or_default().to_lowercase();
    (!is_listed(ABOUT_TYPES, &first)).then_some(words)
}

fn typing(order: &Order, words: &str) -> Option<Value> {
    let enter = pattern!(r"(?i),? (?:and|then|and then) (?:press|hit) (?:enter|return)\W*$").find(words);
    let words = order.without_ending(&words[..enter.map_or(words.len(), |found| found.start())]);
    let field = pattern!(
        r"(?i) in(?:to)? (?:the|this|that|my) (?:\w+ )?(?:field|box|bar|window|editor|terminal)\.?$"
    );
    let words = &words[..field.find(words).map_or(words.len(), |found| found.start())];
    if pattern!(r"(?i)^(?:it|this|that|something|some text|what\b.*\bsaid)?(?: (?:in|out|for me))*\W*$")
        .is_match(words)
        && !words.contains(|letter: char| letter.is_ascii_punctuation() && letter != '.')
    {
        return None;
    }
    let ending = if enter.is_some() { "\n" } else { "" };
    Some(json!({ "text": format!("{}{ending}", enclosed(words).unwrap_or(words)) }))
}

/// The arguments of `run_command`, if "run" is the verb and a command follows it.
pub(super) fn after_run(order: &Order) -> Option<Value> {
    let verb = pattern!(
        r"(?i)^(?:in (?:(?:the|a|my) (?:terminal|shell)|[~./]\S*?),? )?(?:run(?:_command)?|execute|(?:mind|try) running)(?: (?:the|this)(?: following)?(?: shell)? command| this:| command)?(?:[,:]?\s+|:)"
    );
    let (before, words) = order.text.split_at(verb.find(&order.text)?.end());
    command(order, words).map(|arguments| in_folder(arguments, before))
}

/// Adds the folder that the words around a command name.
fn in_folder(mut arguments: Value, around: &str) -> Value {
    let folder = pattern!(
        r"(?i)\b(?:in|from) (?:the (?:folder|directory) )?(~|(?:~|\.\.?)?/\S*?)(?:[,?]|\b\.)?(?:\s|$)"
    );
    if let Some(found) = folder.captures(around) {
        arguments["folder"] = json!(found[1]);
    }
    arguments
}

fn command(order: &Order, words: &str) -> Option<Value> {
    let mut arguments = json!({ "command": "" });
    let mut words = order.without_ending(words).to_owned();
    if order.is_transcribed {
        // Whisper capitalises and punctuates as for prose, and writes "get" for "git".
        let as_typed = |word: &str| {
            if word.contains(['/', '.']) {
                word.to_owned()
            } else {
                word.trim_end_matches(',').to_lowercase()
            }
        };
        words = with_symbols(&words.split(' ').map(as_typed).collect::<Vec<_>>().join(" "), Within::Command);
        let git = pattern!(r"^get (status|log|diff|pull|push|fetch|branch|stash|commit|checkout)\b");
        words = git.replace(&words, "git $1").into_owned();
    }
    let afterthought = pattern!(
        r#"(?ix),?\ (?:
            in\ (?:the\ (?:folder|directory)\ )?(?<folder>~|(?:~|\.\.?)?/[^\s;&|"'`]*?)
            | (?:for\ (?:at\ most|up\ to)|with\ a\ (?:timeout|limit)\ of)\ (?<time>[\w\ -]{1,24}?)\ (?<unit>second|minute)s?
            | in\ (?:the|a|my)\ (?:terminal|shell) | for\ me | please
            | and\ (?:tell|show)\ me\ [\w\ ']+
        )\.?$"#
    );
    while let Some(found) = afterthought.captures(&words) {
        if let Some(folder) = found.name("folder") {
            arguments["folder"] = json!(folder.as_str());
        }
        if let Some(time) = found.name("time") {
            let count: u32 = with_digits(time.as_str()).parse().ok()?;
            let scale = if found["unit"].eq_ignore_ascii_case("minute") { 60 } else { 1 };
            arguments["seconds"] = json!(u64::from(count) * scale);
        }
        words.truncate(words.len() - found[0].len());
    }
    arguments["command"] = match enclosed(&words) {
        Some(exact) => json!(exact),
        None if begins_as_a_command(&words) => json!(pattern!(r"\b\.$").replace(&words, "")),
        None => return None,
    };
    Some(arguments)
}

fn begins_as_a_command(words: &str) -> bool {
    let first =
        words.split_whitespace().next().unwrap_or_default().trim_end_matches(['.', ',', '?']).to_lowercase();
    let is_program = is_listed("which who", &first) || words.contains("; do") || words.contains("; then");
    !first.is_empty() && (is_program || !is_function_word(&first) && !is_listed(NOT_PROGRAMS, &first))
}

/// Has the model point out the text or the command. It can choose among the Member's words, and add none.
fn pick(script: &mut Script, tool: DesktopTool, order: &Order) -> Flow<Option<Range<usize>>> {
    // After a plain verb there was nothing to find: "type it", "run the tests".
    if pattern!(r"(?i)^(?:type|run|execute)\b").is_match(&order.text) {
        return Ok(None);
    }
    let (system, shown) = if tool == TypeText {
        (
            "Copy the exact words that the request says to type. If it gives none, copy nothing.",
            [
                ("Put back in five in the chat box.", r#"{"words":"back in five"}"#),
                ("Use the keyboard for me.", r#"{"words":""}"#),
                ("Where the cursor is, write Dear team.", r#"{"words":"Dear team"}"#),
            ],
        )
    } else {
        (
            "Copy the exact shell command from the request. If it gives none, copy nothing.",
            [
                ("Fire off make clean in a terminal.", r#"{"words":"make clean"}"#),
                ("Kick off the nightly job.", r#"{"words":""}"#),
                ("What is the output of uname -a?", r#"{"words":"uname -a"}"#),
            ],
        )
    };
    #[derive(Deserialize)]
    struct Picked {
        words: String,
    }
    let properties = json!({ "words": prompt::text_of_at_most(LONGEST_PICK) });
    let request = prompt::structured(system, &shown, shortened(&order.text, 400), properties, 96);
    let Ok(picked) = script.generate::<Picked>("arguments", request)? else { return Ok(None) };
    let span = span_of(&order.text, &picked.words).filter(|span| {
        let (before, after) = (&order.text[..span.start], &order.text[span.end..]);
        // "The build" describes a command, and half of a command may do more than the whole.
        let is_introduced = pattern!(r"(?i)(?:\b(?:run|running|execute|off|do(?: an?(?: quick)?)?|of|command|try|type|typing|enter|write|put|insert|input|dictate|words|text|with)|[:,])\s+$").is_match(before);
        let is_whole =
            pattern!(r"(?i)^(?:\W*$|,? (?:in|into|on|at|for|from|where|and|please|now|with the)\b)")
                .is_match(after);
        is_introduced && is_whole
    });
    Ok(span)
}
