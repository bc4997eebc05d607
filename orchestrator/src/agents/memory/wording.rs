//! Which requests are for the memory Agent. Embeddings follow a request's subject, and any subject can
//! be asked about, noted or forgotten, so this goes by wording.

use crate::text::{pattern, sentences};

/// A longer request holds a paste, and a question in it is not the Member's.
const MOST_SENTENCES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wish {
    Summary,
    Promises,
    Answer,
}

/// The request from its verb or question word on, with plain apostrophes.
pub(crate) fn without_preface(request: &str) -> String {
    pattern!(
        r"(?ix)^\W*(?:(?:please|ok|okay|so|and|now|also|actually|just|oh|um|uh|well|hey|wait|sorry|right|thanks
            | by\ the\ way|quick\ question|go\ ahead\ and|let's|(?:can|could|would|will)\ (?:you|we)
            | i(?:\ want|\ need|\ would\ like|'d\ like)\ (?:you\ )?to)\b[\s,.:!-]*)*"
    )
    .replace(&request.trim().replace('’', "'"), "")
    .into_owned()
}

/// What a request wants to be told about the past.
pub(crate) fn inquiry(request: &str) -> Option<Wish> {
    let sentences = sentences(request);
    if sentences.len() > MOST_SENTENCES {
        return None;
    }
    sentences.into_iter().map(without_preface).find_map(|sentence| {
        if asks_for_promises(&sentence) {
            Some(Wish::Promises)
        } else if asks_for_a_summary(&sentence) {
            Some(Wish::Summary)
        } else {
            asks_what_was_said(&sentence).then_some(Wish::Answer)
        }
    })
}

fn asks_for_a_summary(sentence: &str) -> bool {
    let sums_up = pattern!(
        r"(?ix)^(?:summari[sz]e|recap|sum\ (?:\w+\ ){0,3}up|catch\ me\ up|fill\ me\ in|brief\ me
            | (?:give|get|write|show|tell|send|i\ need|i\ want|i'd\ like|what(?:'s|\ is|\ was|\ were|\ are))\ (?:\S+\ ){0,4}?
                (?:summary|recap|rundown|gist|highlights|minutes|(?:main|key)\ points|takeaways)
            | (?:a\ )?(?:quick\ )?(?:summary|recap|rundown|tl;?dr)
            | what\ happened\ (?:in|at|during))\b"
    );
    let of_talk = pattern!(
        r"(?ix)\b(?:meetings?|call|stand-?\ ?up|conversation|discussion|sync|retro(?:spective)?|review|planning|interview
            | one-on-one|huddle|talk(?:ed)?|said|discussed|heard|missed|today|yesterday|morning|afternoon
            | (?:my|the)\ day|(?:this|last|the)\ week|(?:last|past)\ (?:[\w-]+\ ){0,3}(?:hours?|minutes)|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b
            | ^(?:recap|catch\ me\ up|fill\ me\ in)\W*$"
    );
    let of_something_else = pattern!(
        r"(?i):\s|\b(?:news|article|file|book|tickets?|jira|e-?mails?|function|code|you (?:just )?said|how to)\b"
    );
    let asks_what_was_discussed = pattern!(
        r"(?ix)^(?:what\ (?:did\ (?:we|they)\ (?:talk\ about|discuss|cover|go\ over)|was\ (?:discussed|covered)|did\ i\ miss
                |have\ we\ (?:been\ )?(?:talk(?:ed|ing)\ about|discuss(?:ed|ing)))
            (?:\W*$|\ (?:in|at|during|on|this|last|today|yesterday|earlier|so\ far)\b)
            | what\ (?:were\ the\ decisions|decisions\ (?:were\ made|did\ we\ make))
                (?:\W*$|\ (?:in|at|during|from|of)\ (?:the|that|this)\ (?:last\ )?(?:meeting|call|stand-?up)\W*$)
            | what\ did\ we\ decide\ (?:in|at|during)\ (?:the|that|this)\ (?:last\ )?(?:meeting|call|stand-?up)\W*$
            | what\ was\ (?:\S+\ ){1,3}(?:meeting|call|stand-?up)\ about\b)"
    );
    (sums_up.is_match(sentence) && of_talk.is_match(sentence) || asks_what_was_discussed.is_match(sentence))
        && !of_something_else.is_match(sentence)
}

fn asks_for_promises(sentence: &str) -> bool {
    pattern!(
        r"(?ix)^(?:(?:tell|remind)\ me\ (?:of\ )?)?(?:
            what\ (?:else\ )?(?:(?:did|have|has|had)\ )?(?:\S+\ ){1,2}?(?:promised?|commit(?:ted)?\ to|sign(?:ed)?\ up\ (?:for|to)|volunteer(?:ed)?|t(?:ake|aken|ook)\ on)\b
            | what\ (?:(?:did|have)\ )?i\ (?:(?:say|said)\ (?:that\ )?i(?:'d|\ would|'ll|\ will|\ was\ going\ to)|agreed?\ to\ do)\b
            | what\ were\ (?:the|our|my)\ next\ steps(?:\W*$|\ (?:in|at|from)\ (?:the|that|this)\ (?:meeting|call))
            | what(?:'s|\ is)\ on\ my\ plate\b | what\ do\ i\ owe\b | who\ (?:promised|committed\ to|volunteered)\b
            | (?:did|have)\ (?:i|we)\ (?:promised?|commit(?:ted)?\ to|ma[dk]e\ any\ (?:promises|commitments))\b
            | (?:(?:what|which|list|show|give|read|any|do\ i\ have|are\ there|were\ there)\b.{0,24}?)?
                (?:\b(?:my|our|\w+'s)\ (?:open\ |outstanding\ )?(?:promises|commitments|to-?\ ?dos|follow-?\ ?ups)\b
                | \b(?:my|our|the|any|\w+'s)\ (?:open\ |outstanding\ )?action\ (?:items|points)\b)
            | (?:any|what|which)\ (?:open\ )?(?:action\ items|(?:promises|commitments)\ (?:did|do|have)\ (?:i|we))\b
        )"
    )
    .is_match(sentence)
        && !pattern!(r"(?i)\b(?:does|git|branch|repo|main|master|javascript|promise\.\w+)\b").is_match(sentence)
}

fn asks_what_was_said(sentence: &str) -> bool {
    const SPEAK: &str = "(?:say|said|saying|tell|told|mention(?:ed)?|decided?|agreed?|settled?|concluded?|discuss(?:ed)?|talk(?:ed|ing)?|suggest(?:ed)?|proposed?|br(?:ing|ought)\\ up)";
    let asks = pattern!(&format!(
        r"(?ix)^(?:(?:do\ you\ know|tell\ me),?\ )?(?:
            (?:(?:what|when|where|why|who|how|which)(?:'d|\ \w+){{0,3}}?\ )?(?:did|didn't|has|have|had|was|were)\ (?:\S+\ ){{0,3}}?{SPEAK}\b
            | what\ (?:\S+\ ){{1,2}}(?:said|decided|agreed|suggested|proposed)\b
            | who\ (?:was\ it\ (?:that|who)\ |first\ )?(?:{SPEAK}|asked|raised|wanted)\b
            | (?:what|which|why|where|who|how)\ (?:\w+\ ){{0,2}}(?:did|have)\ we\ (?:end(?:ed)?\ up|land|go\ with|pick|cho+se|rule|drop|switch)
            | what\ (?:did|does)\ (?-i:\p{{Lu}})\w+\ think\ (?:about|of)\b
            | (?:what|was\ there|is\ there)(?:'s|\ is|\ was|\ were)?\ (?:the|our|an?|any)\ (?:final\ )?(?:decisions?|verdict|conclusion|outcome|agreement)\ (?:on|about|regarding|for|from)\b
            | (?:do\ you\ |don't\ you\ )?(?:remember|recall)\b | what\ do\ you\ (?:remember|recall)\b
            | what\ (?:came|has\ come)\ up\b | what\ (?:was|were)\ \w+'s\ (?:point|idea|suggestion|concern|objection|take|view|opinion|answer)s?\b
            | remind\ me,?\ (?:what|when|where|who|why|which|how)\b
            | (?:search|check|look\ in)\ (?:your|my|the)\ (?:memory|notes)\b
            | what\ did\ i\ ask\ you\ to\ remember | (?:what\ are|list|read|show)\ (?:me\ )?my\ notes\W*$
        )"
    ));
    // These are about the exchange, a program's output or the tracker.
    let is_of_something_else = pattern!(
        r"(?ix)\b(?:did|have|were)\ you\ (?:just\ )?(?:say|said|saying|tell|told|mention|suggest|mean)|\bwhat\ you\b
        | \b(?:error|log|output|compiler|docs?|file|ticket|page|command|message|it)\ (?:say|said)\b | ^(?:remember|recall)\ to\b | ^remind\ me\ when\ (?:it|i|the\ \w+\ \w+s)\b"
    );
    asks.is_match(sentence) && !is_of_something_else.is_match(sentence)
}
