//! Holding arguments to a tool's JSON Schema. Keywords that are not here are left to the tool.

use serde_json::Value;

/// Why `arguments` do not fit, as a clause.
pub(super) fn check(schema: &Value, arguments: &Value) -> Result<(), String> {
    check_part("the arguments", schema, arguments)
}

/// The schema's types, without `null`.
pub(super) fn types(schema: &Value) -> Vec<&str> {
    let listed = schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]);
    listed.filter_map(Value::as_str).filter(|name| *name != "null").collect()
}

pub(super) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn check_part(name: &str, schema: &Value, value: &Value) -> Result<(), String> {
    let demand = |holds: bool, what: String| if holds { Ok(()) } else { Err(format!("{name} must {what}")) };
    let types = types(schema);
    demand(
        types.is_empty() || types.iter().any(|kind| is_a(kind, value)),
        format!("be of type {}", types.join(" or ")),
    )?;
    if let Some(choices) = schema["enum"].as_array() {
        demand(choices.contains(value), format!("be one of {}", schema["enum"]))?;
    }
    let length = value.as_str().map(|text| text.chars().count() as f64);
    for (size, least, most, unit) in
        [(value.as_f64(), "minimum", "maximum", ""), (length, "minLength", "maxLength", " characters")]
    {
        let Some(size) = size else { continue };
        demand(
            schema[least].as_f64().is_none_or(|least| size >= least),
            format!("be at least {}{unit}", schema[least]),
        )?;
        demand(
            schema[most].as_f64().is_none_or(|most| size <= most),
            format!("be at most {}{unit}", schema[most]),
        )?;
    }
    for item in value.as_array().into_iter().flatten() {
        check_part(name, &schema["items"], item)?;
    }
    let Some(object) = value.as_object() else { return Ok(()) };
    if let Some(missing) = required(schema).find(|property| !object.contains_key(*property)) {
        return Err(format!("the tool needs {missing}"));
    }
    // Stricter than JSON Schema: a tool that ignored `folder` would do something other than what was asked.
    let is_open =
        schema.get("additionalProperties").map_or(schema.get("properties").is_none(), |more| more != false);
    object.iter().try_for_each(|(property, value)| match schema["properties"].get(property) {
        Some(schema) => check_part(property, schema, value),
        None if is_open => Ok(()),
        None => Err(format!("the tool takes no {property}")),
    })
}

fn is_a(kind: &str, value: &Value) -> bool {
    match kind {
        "string" => value.is_string(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}
