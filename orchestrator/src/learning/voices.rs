//! Whose words a line holds.

use jarvis_protocol::{Level, MemoryKind, Track};

use crate::{Remembered, text::words};

/// Who said it, where `me` is the name in the reader's Profile. Their own microphone and their typing
/// get that name, and nothing that the computer played ever does.
pub(crate) fn speaker_of(line: &Remembered, me: &str) -> Option<String> {
    let is_own_input = match line.kind {
        MemoryKind::Message => line.track.is_some() || line.level != Level::Background,
        kind => kind == MemoryKind::Note,
    };
    match &line.speaker {
        Some(speaker) if names_the_reader(speaker) && line.is_anothers => None,
        Some(speaker) if !is_same_person(speaker, me) && !names_the_reader(speaker) => Some(speaker.clone()),
        _ if line.track == Some(Track::Loopback) => None,
        Some(_) => Some(me.to_owned()),
        None => (is_own_input && !line.is_anothers).then(|| me.to_owned()),
    }
}

/// Captions call whoever saved them "You".
fn names_the_reader(speaker: &str) -> bool {
    speaker.eq_ignore_ascii_case("you") || speaker.eq_ignore_ascii_case("me")
}

/// "Priya" may be "Priya Raman", and "Priya Shah" may not.
pub(crate) fn is_same_person(one: &str, other: &str) -> bool {
    let (one, other) = (words(one), words(other));
    !one.is_empty() && !other.is_empty() && (one.starts_with(&other) || other.starts_with(&one))
}

/// Whether nothing tells the speakers of two lines apart.
pub(super) fn is_same_voice(one: &Remembered, other: &Remembered) -> bool {
    (&one.speaker, one.track) == (&other.speaker, other.track)
}

/// The far side of a call has one name for all its voices.
pub(super) fn is_one_person(line: &Remembered) -> bool {
    line.speaker.is_some() && line.track != Some(Track::Loopback)
}
