//! Writing the dashboard's settings into `jarvis.toml`, and leaving the rest of that file as it is.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use jarvis_protocol::{DeviceSettings, ErrorCode, Refusal};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, Item, RawString, TableLike};

use crate::PanelError;

/// Each field of `DeviceSettings`, with its table and key in the file.
const PLACES: [(&str, &str, &str); 12] = [
    ("microphone", "bridge", "microphone"),
    ("speaker", "bridge", "speaker"),
    ("hear_meetings", "bridge", "hear_meetings"),
    ("speak_in_meetings", "bridge", "speak_in_meetings"),
    ("only_in_meetings", "bridge", "only_in_meetings"),
    ("working_hours", "bridge", "working_hours"),
    ("speech_model", "hearing", "speech_model"),
    ("wake_word", "hearing", "wake_word"),
    ("voice", "speech", "voice"),
    ("language_model", "language", "model"),
    ("retention_days", "memory", "retention_days"),
    ("excluded_applications", "desktop", "excluded_applications"),
];

pub fn changed_fields(before: &DeviceSettings, after: &DeviceSettings) -> Vec<&'static str> {
    let (before, after) = (json!(before), json!(after));
    PLACES.iter().map(|place| place.0).filter(|field| before[field] != after[field]).collect()
}

/// Writes the fields that differ, whole or not at all, if `check` takes the file's new text.
pub fn write_settings<T>(
    path: &Path,
    before: &DeviceSettings,
    after: &DeviceSettings,
    check: impl FnOnce(&str) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let unwritable = |cause| PanelError::Unwritable { path: path.into(), cause };
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(unwritable)?,
    };
    let broken = || {
        Refusal::new(ErrorCode::Malformed, format!("{} is not valid; run `jarvis doctor`", path.display()))
    };
    let mut document: DocumentMut = text.parse().map_err(|_| broken())?;
    let (changed, wanted) = (changed_fields(before, after), json!(after));
    for (field, table, key) in PLACES.into_iter().filter(|place| changed.contains(&place.0)) {
        let table = document.entry(table).or_insert_with(toml_edit::table);
        let has_a_line_for_each_key = table.as_table().is_some_and(|table| !table.is_dotted());
        let table = table.as_table_like_mut().ok_or_else(broken)?;
        match to_toml(&wanted[field]) {
            Some(value) => set(table, key, value),
            None if has_a_line_for_each_key && has_comment(table, key) => comment_out(table, key),
            None => drop(table.remove(key)),
        }
    }
    let edited = document.to_string();
    let checked = check(&edited)?;
    if !changed.is_empty() {
        replace(path, &edited).map_err(unwritable)?;
    }
    Ok(checked)
}

fn to_toml(value: &Value) -> Option<toml_edit::Value> {
    match value {
        Value::Bool(on) => Some((*on).into()),
        Value::Number(number) => number.as_i64().map(Into::into),
        Value::String(text) => Some(text.into()),
        Value::Array(items) => Some(items.iter().filter_map(to_toml).collect()),
        Value::Null | Value::Object(_) => None,
    }
}

fn set(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

fn has_comment(table: &dyn TableLike, key: &str) -> bool {
    let Some((key, Item::Value(value))) = table.get_key_value(key) else { return false };
    [key.leaf_decor().prefix(), value.decor().suffix()]
        .into_iter()
        .any(|around| text_of(around).contains('#'))
}

/// Removing a key would take its comments with it.
fn comment_out(table: &mut dyn TableLike, key: &str) {
    if let Some(mut key) = table.key_mut(key) {
        let prefix = format!("{}# ", text_of(key.leaf_decor().prefix()));
        key.leaf_decor_mut().set_prefix(prefix);
    }
}

fn text_of(decor: Option<&RawString>) -> &str {
    decor.and_then(RawString::as_str).unwrap_or_default()
}

/// A symbolic link stays one, and the file keeps its permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    if let Ok(old) = path.metadata() {
        if old.permissions().readonly() {
            return Err(ErrorKind::PermissionDenied.into());
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
