//! For libFuzzer, through `scripts/fuzz`. An input's first byte chooses the reader, which gets the rest.
#![no_main]

use std::path::Path;

use jarvis_protocol::{ClientEvent, Envelope, Timestamp, limits::TEXT_BYTES};
use jarvis_transcripts::Source;
use jiff::{ZonedDateTime, tz::TimeZone};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((reader, bytes)) = input.split_first() else { return };
    // The night before the clocks go forward.
    let now: Timestamp = "2026-03-28T23:30:00Z".parse().expect("it is a time");
    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").expect("it is a zone");
    let text = String::from_utf8_lossy(bytes);
    match reader {
        b'f' => file(bytes, &Source { path: Path::new("meeting"), zone: &zone, date: None, modified: now }),
        b'n' => file(bytes, &Source { path: Path::new("notes.md"), zone: &zone, date: None, modified: now }),
        b'q' => drop(jarvis_transcripts::read_queries(bytes, Path::new("queries"))),
        b'd' => drop(jarvis_transcripts::read_moment(&text).and_then(|moment| moment.in_zone(&zone))),
        b'p' => period(&text, &ZonedDateTime::new(now, zone)),
        b'r' => drop(jarvis_periods::plan(&text, &ZonedDateTime::new(now, zone))),
        b'e' => event(bytes),
        _ => {}
    }
});

fn file(bytes: &[u8], source: &Source) {
    for line in jarvis_transcripts::read(bytes, source).into_iter().flat_map(|transcript| transcript.lines) {
        assert!(
            !line.text.trim().is_empty() && line.text.len() <= TEXT_BYTES && !line.text.contains('\0'),
            "{line:?}"
        );
    }
}

fn period(text: &str, now: &ZonedDateTime) {
    if let Some(found) = jarvis_periods::find(text, now) {
        assert!(
            found.period.since <= found.period.until && text.get(found.span.clone()).is_some(),
            "{found:?}"
        );
    }
}

fn event(bytes: &[u8]) {
    if let Ok(envelope) = serde_json::from_slice::<Envelope<ClientEvent>>(bytes) {
        drop(envelope.event.validate());
    }
}
