//! Instructions whose first words say which tool they are for.

use super::{
    DesktopTool::{self, *},
    Order, arguments, places,
};
use crate::{
    agents::asks_for_a_ticket,
    text::{pattern, sentences},
};

/// A longer request holds a paste, and "run npm install" in a pasted log is not the Member's instruction.
const MOST_SENTENCES: usize = 2;

pub(crate) fn plain_tool(order: &Order) -> Option<DesktopTool> {
    DesktopTool::ALL.into_iter().find(|tool| {
        is_plainly_for(*tool, order) && (!matches!(tool, TypeText | RunCommand) || begins_with_a_verb(order))
    })
}

/// "Type" and "run" are nouns too, as in "Run 4512 failed, file a ticket". So what follows them is read as
/// a request like any other, except where quotation marks or a colon set it apart.
fn begins_with_a_verb(order: &Order) -> bool {
    let has_colon = pattern!(
        r"(?ix)^(?:in\ [^:]{1,80}?\ )?(?:type(?:_text)?|key|run(?:_command)?|execute|(?:mind|try)\ (?:typing|running))
        (?:\ (?:in|out|the|this|following|shell|command|text|words?|phrase))*:"
    );
    let unquoted = pattern!(r#""[^"]+"|“[^”]+”|`[^`]+`|\B'[^']+'\B"#).replace_all(&order.text, "…");
    has_colon.is_match(&order.text) || may_be_an_order(&unquoted) && !asks_for_a_ticket(&unquoted)
}

/// Whether the request is neither a paste nor talk.
pub(crate) fn may_be_an_order(request: &str) -> bool {
    sentences(request).len() <= MOST_SENTENCES && !is_only_talk(request)
}

fn is_plainly_for(tool: DesktopTool, order: &Order) -> bool {
    let text = order.text.as_str();
    let object =
        |verb: &regex::Regex| verb.find(text).is_some_and(|verb| places::is_one_thing(&text[verb.end()..]));
    match tool {
        Screenshot => pattern!(
            r"(?ix)^(?:
                (?:take|grab|get|capture|make|snap|give)(?:\ me)?(?:\ an?|\ another)?(?:\ (?:quick|new|full))?\ screen[\ -]?(?:shot|grab|capture)\b
                | screen[\ -]?shot(?:\W*$|,?\ (?:the|my|this|that|please)\b)
                | (?:grab|capture|snap)\ (?:the|my)\ (?:(?:whole|entire|full)\ )?screen\b
                | (?:grab|capture|snap|screenshot)\ (?:the\ )?(?:(?:top|upper|bottom|lower)[\ -](?:left|right)|region|area)\b
            )"
        )
        .is_match(text),
        TypeText => arguments::after_type(order).is_some(),
        Click => pattern!(
            r"(?i)^(?:(?:double|left|right|middle)[ -]?)*click(?:\W*$|,? (?:at|on|here|there|the|twice|please|x)\b|\W+\d)"
        )
        .is_match(text),
        RunCommand => {
            // These leave the command itself to be picked out, or asked for.
            let describes_one = pattern!(
                r"(?ix)^(?:
                    (?:run|execute)\ (?:the|my|our)\ \w+
                    | (?:(?:kick|fire)\ off|do\ an?)\ .+\ in\ (?:the|a|my)\ (?:terminal|shell)
                )\W*$"
            );
            arguments::after_run(order).is_some() || describes_one.is_match(text)
        }
        ReadFile => {
            object(pattern!(
                r"(?i)^(?:read(?:_file| out)?|show|cat|print|display|view|open|what(?:['’]?s| is) in(?:side)?)(?: me)?(?: the contents? of)?(?: (?:the|my))?(?: file)?[\s,:]+"
            )) && places::path(text).is_some()
        }
        OpenUrl => {
            object(pattern!(r"(?i)^(?:open(?:_url| up)?|(?:go|head)(?: over)? to|visit|load|(?:bring|pull) up|take me to|(?:browse|navigate) to)(?: the)?(?: (?:url|link|(?:web)?site|page))?[\s,:]+"))
                && places::url(text).is_some()
                || pattern!(r"(?i)^open(?:_url)? \w+://").is_match(text)
        }
        GetActiveWindow => pattern!(
            r"(?ix)^(?:
                (?:which|what)\ (?:window|app|application)\ (?:am\ i\ (?:in|on|using)|is\ (?:active|focused|in\ front|in\ focus)|has\ (?:the\ )?focus)\b
                | (?:what(?:['’]?s|\ is)|get|tell\ me)\ (?:the\ |my\ )?(?:active|current|focused|foreground)\ window(?:\W*$|\ on\b)
                | get_active_window\b
            )"
        )
        .is_match(text),
    }
}

/// Whether the words ask about doing something, tell of it or rule it out, as opposed to asking for it.
pub(super) fn is_only_talk(request: &str) -> bool {
    pattern!(
        r"(?ix)
        \b(?:how\ (?:do|does|did|can|could|would|should|to)|why|explain|don['’]t|do\ not|never|did\ you|have\ you
            | should\ (?:i|we)|what\ (?:if|happens|would)|is\ it\ (?:safe|ok|okay|possible)|when(?:ever)?\ (?:i|we|you)|remind\ me)\b
        | \bwhat\ does\b.*\b(?:do|mean)\b
        | ^(?:my|the|it|this|that|he|she|they|there|i\ (?:can['’]?t|cannot|was|had|have|am|think|tried|ran)|i['’](?:m|ve))\b"
    )
    .is_match(request)
}
