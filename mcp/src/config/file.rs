//! Finds the servers in an MCP file, in any of the forms that editors and READMEs use.

use std::{fmt, fs::File, io::Read, path::Path};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

const MAX_BYTES: u64 = 4 << 20;
const MAX_DEPTH: usize = 64;
const SERVER_TABLES: [&str; 5] =
    ["/mcpServers", "/servers", "/mcp/servers", "/mcp.servers", "/context_servers"];

/// The file's entries by name, as they were written.
pub fn read_entries(path: &Path) -> Result<Map<String, Value>, String> {
    let document = parse(&read_text(path)?)?;
    let tables: Vec<&Value> = SERVER_TABLES.iter().filter_map(|table| document.pointer(table)).collect();
    if !tables.is_empty() {
        let mut entries = Map::new();
        for table in tables {
            let table = table.as_object().ok_or("its servers are not an object. Write {\"NAME\": {…}}")?;
            entries.extend(table.clone());
        }
        return Ok(entries);
    }
    if looks_like_entry(&document) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = document["name"].as_str().unwrap_or(&stem).to_string();
        return Ok(Map::from_iter([(name, document)]));
    }
    [&document, &document["mcp"]]
        .into_iter()
        .filter_map(Value::as_object)
        .find(|table| table.values().any(looks_like_entry))
        .cloned()
        .ok_or_else(|| "it names no MCP server. Expected {\"mcpServers\": {…}} or {\"servers\": {…}}".into())
}

/// UTF-8 text, without its byte order mark.
pub fn read_text(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{error}. Check the path"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("it is over {} MiB. Copy what is needed to a smaller file", MAX_BYTES >> 20));
    }
    let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text. Save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').to_string())
}

fn looks_like_entry(value: &Value) -> bool {
    ["command", "url", "serverUrl", "httpUrl"]
        .iter()
        .any(|key| value[key].is_string() || value[key].is_array())
}

fn parse(text: &str) -> Result<Value, String> {
    // A pasted code fence is blanked, not removed, so that errors keep their line numbers.
    let lines = text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line });
    let text = lines.collect::<Vec<_>>().join("\n");
    let text = text.trim_end().trim_end_matches(',');
    if text.is_empty() {
        return Err("it is empty. Expected {\"mcpServers\": {…}}".into());
    }
    parse_json5(text).or_else(|whole| {
        // READMEs often show a member without the braces around it.
        parse_json5(&format!("{{{text}\n}}")).map_err(|fragment| {
            let error = if text.trim_start().starts_with('"') { fragment } else { whole };
            format!("it is not valid JSON: {error}. Correct it and try again")
        })
    })
}

fn parse_json5(text: &str) -> Result<Value, json5::Error> {
    Nesting(0).deserialize(&mut json5::Deserializer::from_str(text))?;
    json5::from_str(text)
}

/// Walks a document only to bound its depth: json5 has no limit, and would overflow the stack.
#[derive(Clone, Copy)]
struct Nesting(usize);

impl<'de> DeserializeSeed<'de> for Nesting {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.0 > MAX_DEPTH {
            return Err(D::Error::custom(format!("nested more than {MAX_DEPTH} deep")));
        }
        deserializer.deserialize_any(Self(self.0 + 1))
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for Nesting {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while members.next_key::<String>()?.is_some() {
            members.next_value_seed(self)?;
        }
        Ok(())
    }
}
