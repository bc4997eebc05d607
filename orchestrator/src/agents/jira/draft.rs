//! Drafting a ticket from the chosen lines, and from nothing else.

use std::collections::{BTreeMap, HashSet};

use jarvis_protocol::ModelRequest;
use serde_json::{Map, Value, json};

use super::{
    markings::Prefix,
    template::{Template, as_text},
};
use crate::{
    Line, Settings,
    agents::prompt::{structured, text_of_at_most},
    script::{Flow, Script},
    text::{capitalised, closed, one_line, pattern, sentences, shortened, stems, without_openers},
};

const TITLE_CHARS: usize = 100;
/// The field in which the model names the part of the product, for a title that starts with it.
const COMPONENT: &str = "product_area";
const COMPONENT_CHARS: usize = 30;
const FIELD_CHARS: usize = 400;
/// The most evidence that the model reads. The ticket quotes all of it regardless.
const EVIDENCE_CHARS: usize = 2400;
/// The share of a sentence's telling words that must have been said, or it is taken for an invention.
const LEAST_GROUNDING: f32 = 0.6;

const EXAMPLE_NOTES: &str = "Notes:\n- So I ran into something in the music player.\n- If you skip a track, the volume \
    jumps to maximum.\n- Yeah, only with wireless headphones.\n- It started in version 4.";
const EXAMPLE_TITLE: &str = "Volume jumps to maximum when skipping a track";

/// What the worked example puts in a template's field. Leaving the unfamiliar ones empty shows that it may be done.
fn example_of(field: &str, fields: usize) -> &'static str {
    let is = |names: &str| names.split(' ').any(|name| field.contains(name));
    if fields == 1 {
        "In the music player, the volume jumps to maximum when you skip a track. It happens only with wireless \
         headphones. It started in version 4."
    } else if is("step repro") {
        "Connect wireless headphones, open the music player and skip a track."
    } else if is("expect should") {
        "The volume should not jump."
    } else if is("detail environment condition when where context note affect impact") {
        "It happens only with wireless headphones. It started in version 4."
    } else if is("problem description summary actual happen issue bug what observ") {
        "In the music player, the volume jumps to maximum when you skip a track."
    } else {
        ""
    }
}

#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub title: String,
    pub description: String,
}

pub(crate) fn draft_prompt(template: &str, with_component: bool, evidence: &[Line]) -> ModelRequest {
    let fields = Template::parse(template).fields();
    let system = "Write a ticket from the notes. Keep every fact. Add nothing.";
    let mut example = Map::from_iter([("title".to_owned(), json!(EXAMPLE_TITLE))]);
    example.extend(fields.iter().map(|field| (field.clone(), json!(example_of(field, fields.len())))));
    let mut properties = Map::from_iter([("title".to_owned(), text_of_at_most(TITLE_CHARS))]);
    properties.extend(fields.iter().map(|field| (field.clone(), text_of_at_most(FIELD_CHARS))));
    if with_component {
        example.insert(COMPONENT.into(), json!("Music player"));
        properties.insert(COMPONENT.into(), text_of_at_most(COMPONENT_CHARS));
    }
    // A small model turns a question into a statement.
    let statements =
        evidence.iter().flat_map(|line| sentences(&line.text)).filter(|text| !text.ends_with('?'));
    let notes: Vec<String> = statements.map(|text| format!("- {}", one_line(text))).collect();
    let max_tokens = u32::try_from(60 + 130 * fields.len()).unwrap_or(u32::MAX);
    structured(
        system,
        &[(EXAMPLE_NOTES, &Value::Object(example).to_string())],
        format!("Notes:\n{}", shortened(&notes.join("\n"), EVIDENCE_CHARS)),
        Value::Object(properties),
        max_tokens,
    )
}

pub(super) fn draft(
    script: &mut Script,
    template: &str,
    prefix: Option<&Prefix>,
    evidence: &[Line],
) -> Flow<Draft> {
    let settings = script.settings;
    script.rely_on(evidence.iter().map(|line| line.entry));
    let prompt = draft_prompt(template, prefix.is_some_and(Prefix::names_the_component), evidence);
    let written = match script.generate::<BTreeMap<String, String>>("draft", prompt)? {
        Ok(written) => written,
        Err(cause) => {
            return script
                .fail(format!("I couldn't draft the ticket, so nothing was created. {}", closed(&cause)));
        }
    };
    let said = evidence.iter().map(|line| closed(&line.text)).collect::<Vec<_>>().join(" ");
    let vocabulary: HashSet<String> = stems(&said).into_iter().collect();
    let grounded = |field: &str| {
        let kept: Vec<&str> = sentences(written.get(field)?)
            .into_iter()
            .filter(|text| is_grounded(without_openers(text.trim_end_matches(['.', '…'])), &vocabulary))
            .collect();
        (!kept.is_empty()).then(|| capitalised(&kept.join(" ")))
    };
    let title = grounded("title").unwrap_or_else(|| capitalised(sentences(&said).first().unwrap_or(&"")));
    let mut title = shortened(without_announcement(&one_line(&title)).trim_end_matches('.'), TITLE_CHARS);
    if let Some(prefix) = prefix {
        let component = grounded(COMPONENT).map(|name| shortened(&one_line(&name), COMPONENT_CHARS));
        title = prefix.before(title, component.as_deref().map(|name| name.trim_end_matches('.')));
    }
    let template = Template::parse(template);
    let fields = template.fields();
    // If nothing that the model wrote holds up, the first place gets the words themselves.
    let fallback = fields.first().filter(|_| fields.iter().all(|field| grounded(field).is_none()));
    let fill = |field: &str| {
        let text =
            if fallback.is_some_and(|first| first == field) { Some(said.clone()) } else { grounded(field) };
        text.map(|text| as_text(&closed(&text)))
    };
    let quotes = if settings.tickets.quotes { quotes(settings, evidence) } else { String::new() };
    Ok(Draft { description: template.fill(&as_text(&title), fill, &quotes), title })
}

/// "Anyway, I found a leak in the export" is how people bring a matter up, and not how they would name it.
fn without_announcement(title: &str) -> String {
    let announced = pattern!(
        r"(?i)^(?:i|we)(?:['’]ve| have| just| also)* (?:found|noticed|spotted|hit|r[au]n into) (?:that|an?) (\S+ .+)"
    );
    announced.captures(without_openers(title)).map_or_else(|| title.into(), |found| capitalised(&found[1]))
}

/// A number that nobody said is always an invention.
fn is_grounded(sentence: &str, vocabulary: &HashSet<String>) -> bool {
    let (known, new): (Vec<String>, Vec<String>) =
        stems(sentence).into_iter().partition(|stem| vocabulary.contains(stem));
    let invents_number = new.iter().any(|stem| pattern!(r"\d").is_match(stem));
    !invents_number
        && !known.is_empty()
        && known.len() as f32 >= LEAST_GROUNDING * (known.len() + new.len()) as f32
}

fn quotes(settings: &Settings, evidence: &[Line]) -> String {
    let quote = |line: &Line| {
        let time = settings.local(line.time).strftime("%Y-%m-%d %H:%M:%S %Z").to_string();
        let speaker = line.speaker.as_deref().map(|name| format!(", {}", as_text(name))).unwrap_or_default();
        format!("> \"{}\" ({time}{speaker})", as_text(&line.text))
    };
    evidence.iter().map(quote).collect::<Vec<_>>().join("\n\n")
}
