//! Filling any tool's schema from the Member's words, and asking for what it requires and they left out.

use std::collections::BTreeMap;

use jarvis_protocol::{Expects, ToolSchema};
use serde_json::{Map, Value, json};

use super::as_words;
use crate::{
    agents::{
        desktop::{
            Order, ask,
            dictation::with_digits,
            order::{enclosed, span_of},
            schema,
        },
        prompt,
    },
    reflex::{Reflex, reflex},
    script::{Flow, Script},
    text::{one_line, pattern, shortened, stems},
};

/// More than a small model can fill, or a person wants to be asked for.
const PROPERTIES: usize = 8;
const LONGEST_VALUE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Choice,
    Text,
    Number,
    Flag,
    Structure,
}

struct Property<'a> {
    name: &'a str,
    schema: &'a Value,
    kind: Kind,
    is_required: bool,
}

pub(in crate::agents::desktop) fn arguments(
    script: &mut Script,
    tool: &ToolSchema,
    order: &Order,
) -> Flow<Value> {
    let words = order.without_ending(&order.text);
    if let Some(Ok(object)) = words.find('{').map(|start| serde_json::from_str::<Map<_, _>>(&words[start..]))
    {
        return Ok(Value::Object(object));
    }
    let properties = properties(&tool.input_schema);
    let mut filled: Map<String, Value> = (properties.iter())
        .filter_map(|property| Some((property.name.to_owned(), property.stated_in(words, &properties)?)))
        .collect();
    let open: Vec<&Property> = (properties.iter())
        .filter(|property| {
            matches!(property.kind, Kind::Text | Kind::Number) && !filled.contains_key(property.name)
        })
        .collect();
    let accounted = stems(&format!(
        "use call invoke run tool {} {}",
        as_words(&tool.name),
        as_words(&json!(filled).to_string())
    ));
    if !open.is_empty() && stems(&as_words(&with_digits(words))).iter().any(|stem| !accounted.contains(stem))
    {
        filled.extend(picked(script, tool, &open, words)?);
    }
    for (index, property) in properties.iter().enumerate() {
        if property.is_required && !filled.contains_key(property.name) {
            filled.insert(property.name.to_owned(), property.ask(script, &format!("missing/{index}"))?);
        }
    }
    Ok(Value::Object(filled))
}

/// The required ones first.
fn properties(of: &Value) -> Vec<Property<'_>> {
    let all = of["properties"].as_object().into_iter().flatten().map(|(name, schema)| {
        let kind = match schema::types(schema).first().copied() {
            _ if schema["enum"].is_array() => Kind::Choice,
            Some("string") | None => Kind::Text,
            Some("integer" | "number") => Kind::Number,
            Some("boolean") => Kind::Flag,
            Some(_) => Kind::Structure,
        };
        Property { name, schema, kind, is_required: schema::required(of).any(|required| required == name) }
    });
    let mut all: Vec<Property> = all.collect();
    all.sort_by_key(|property| !property.is_required);
    all.truncate(PROPERTIES);
    all
}

/// The model says which of the Member's words go where. What is not among those words is dropped.
fn picked(
    script: &mut Script,
    tool: &ToolSchema,
    open: &[&Property],
    words: &str,
) -> Flow<Map<String, Value>> {
    let system = "Copy each field's value from the request, word for word. Leave a field empty if the request \
        does not give it.";
    let shown = [
        (
            "Tool: book a table\nFields: place; guests; note\nRequest: book a table at Luigi's for 4",
            r#"{"place":"Luigi's","guests":"4","note":""}"#,
        ),
        (
            "Tool: post to the wall\nFields: text\nRequest: post lunch is here to the wall",
            r#"{"text":"lunch is here"}"#,
        ),
        ("Tool: play a song\nFields: title\nRequest: play something", r#"{"title":""}"#),
    ];
    let fields: Vec<String> = open.iter().map(|property| property.described()).collect();
    let input = format!(
        "Tool: {}\nFields: {}\nRequest: {}",
        as_words(&tool.name),
        fields.join("; "),
        shortened(&one_line(words), 600)
    );
    let properties =
        open.iter().map(|property| (property.name.to_owned(), prompt::text_of_at_most(LONGEST_VALUE)));
    let request = prompt::structured(system, &shown, input, Value::Object(properties.collect()), 256);
    let claims = script.generate::<BTreeMap<String, String>>("arguments", request)?.unwrap_or_default();
    let name = stems(&as_words(&tool.name));
    let grounded = |property: &&Property| {
        let claimed = claims.get(property.name)?;
        let value = match property.kind {
            Kind::Number => property.read(claimed).filter(|number| numbers(words).contains(number))?,
            _ if stems(&as_words(claimed)).iter().all(|stem| name.contains(stem)) => return None,
            _ => json!(words[span_of(words, claimed)?]),
        };
        Some((property.name.to_owned(), value))
    };
    Ok(open.iter().filter_map(grounded).collect())
}

fn numbers(words: &str) -> Vec<Value> {
    let words = with_digits(words);
    let found = pattern!(r"(?:\B-)?\b\d+(?:\.\d+)?\b").find_iter(&words);
    found.filter_map(|number| serde_json::from_str(number.as_str()).ok()).collect()
}

impl Property<'_> {
    fn described(&self) -> String {
        match self.schema["description"].as_str() {
            Some(description) => format!("{} ({})", self.name, shortened(&one_line(description), 80)),
            None => self.name.to_owned(),
        }
    }

    /// A value that needs no model: `name=value`, one of its choices, or the only number for the only place.
    fn stated_in(&self, words: &str, all: &[Property]) -> Option<Value> {
        let mut pairs = pattern!(r#"([\w-]+) ?= ?("[^"]*"|\S*[^\s,])"#).captures_iter(words);
        if let Some(pair) = pairs.find(|pair| pair[1].eq_ignore_ascii_case(self.name)) {
            return self.read(&pair[2]);
        }
        let is_alone = all.iter().filter(|other| other.kind == self.kind).count() == 1;
        let is_evident = match self.kind {
            Kind::Choice => true,
            Kind::Number | Kind::Flag => is_alone && (self.is_required || all.len() == 1),
            Kind::Text | Kind::Structure => false,
        };
        is_evident.then(|| self.read(words)).flatten()
    }

    /// The one value of this property's kind in `words`.
    fn read(&self, words: &str) -> Option<Value> {
        let text = enclosed(words).unwrap_or(words);
        let mentions =
            |phrase: &str| format!(" {} ", as_words(text)).contains(&format!(" {} ", as_words(phrase)));
        let mut found = match self.kind {
            Kind::Text => vec![json!(text)],
            Kind::Number => numbers(text),
            Kind::Structure => serde_json::from_str(words).into_iter().collect(),
            Kind::Choice => (self.schema["enum"].as_array()?.iter())
                .filter(|choice| {
                    let choice = choice.as_str().map_or_else(|| choice.to_string(), str::to_owned);
                    mentions(&choice) || matches!(&stems(&choice)[..], [stem] if stems(text).contains(stem))
                })
                .cloned()
                .collect(),
            Kind::Flag => [(true, ["true", "on", "enable"]), (false, ["false", "off", "disable"])]
                .into_iter()
                .filter(|(_, spellings)| spellings.iter().any(|spelling| mentions(spelling)))
                .map(|(flag, _)| json!(flag))
                .collect(),
        };
        found.pop().filter(|_| found.is_empty())
    }

    fn ask(&self, script: &mut Script, step: &str) -> Flow<Value> {
        let subject = self.described();
        let question = match self.kind {
            Kind::Flag => {
                let answer = script.ask(step, format!("Should {subject} be on?"), Expects::Approval)?;
                return Ok(json!(reflex(&answer) == Some(Reflex::Yes)));
            }
            Kind::Choice => {
                format!("What should {subject} be, of {}?", shortened(&self.schema["enum"].to_string(), 300))
            }
            Kind::Structure => format!("What should {subject} be, as JSON?"),
            Kind::Text | Kind::Number => format!("What should {subject} be?"),
        };
        let answer = ask(script, step, &question)?;
        match self.read(answer.without_ending(&answer.whole)) {
            Some(value) => Ok(value),
            None => script.fail(format!("That gives me no value for {}, so I did nothing.", self.name)),
        }
    }
}
