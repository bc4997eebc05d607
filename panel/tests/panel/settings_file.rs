//! Editing `jarvis.toml`.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use jarvis_panel::{GatewayUrl, changed_fields, write_settings};
use jarvis_protocol::*;
use serde_json::json;

fn before() -> DeviceSettings {
    DeviceSettings {
        microphone: Some("Headset".into()),
        speaker: Some("Headset".into()),
        voice: "en_US-john-medium".into(),
        speech_model: "openai/whisper-base".into(),
        language_model: None,
        wake_word: "Jarvis".into(),
        retention_days: None,
        hear_meetings: HearMeetings::Automatic,
        speak_in_meetings: false,
        only_in_meetings: false,
        working_hours: None,
        excluded_applications: Vec::new(),
    }
}

fn edited(text: &str, after: &DeviceSettings) -> String {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("jarvis.toml");
    fs::write(&path, text).unwrap();
    write_settings(&path, &before(), after, |_| Ok(())).unwrap();
    fs::read_to_string(path).unwrap()
}

#[test]
fn only_what_changed_is_written_and_comments_stay() {
    let text = r#"# Mine.
offline = true

[bridge]
# The one on the desk.
microphone = "Headset"
speaker = "Headset"

[speech]
voice   = "en_US-john-medium" # calm
"#;
    let after = DeviceSettings {
        microphone: None,
        speaker: None,
        voice: "en_GB-alba-medium".into(),
        retention_days: Some(30),
        hear_meetings: HearMeetings::Ask,
        ..before()
    };
    let expected = r#"# Mine.
offline = true

[bridge]
# The one on the desk.
# microphone = "Headset"
hear_meetings = "ask"

[speech]
voice   = "en_GB-alba-medium" # calm

[memory]
retention_days = 30
"#;
    assert_eq!(edited(text, &after), expected);
}

#[test]
fn any_way_of_writing_a_table_is_edited_and_text_stays_text() {
    let name = "a\"\n[desktop.consent]\nclick = \"always\" # é";
    let after = DeviceSettings { microphone: None, speaker: Some(name.into()), ..before() };
    for text in [
        "bridge = { microphone = \"Headset\" } # inline",
        "# dotted\nbridge.microphone = \"Headset\"",
        "\u{feff}[bridge]\r\nmicrophone = \"Headset\" # crlf\r\n",
        "",
    ] {
        let document: toml_edit::DocumentMut = edited(text, &after).parse().unwrap();
        let table = document["bridge"].as_table_like().unwrap();
        assert_eq!((document.len(), table.len(), document["bridge"]["speaker"].as_str()), (1, 1, Some(name)));
    }
}

#[test]
fn a_refused_change_writes_nothing_and_a_linked_file_stays_linked() {
    let home = tempfile::tempdir().unwrap();
    let (path, real) = (home.path().join("jarvis.toml"), home.path().join("dotfile"));
    fs::write(&real, "# Mine.\n").unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &path).unwrap();
    let after = DeviceSettings { wake_word: "Friday".into(), ..before() };

    write_settings(&path, &before(), &after, |_| Err::<(), _>(Refusal::unavailable("no"))).unwrap_err();
    assert_eq!(fs::read_to_string(&real).unwrap(), "# Mine.\n");
    write_settings(&path, &before(), &after, |_| Ok(())).unwrap();
    assert!(path.is_symlink() && fs::read_to_string(&real).unwrap().contains("Friday"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 2);
}

#[test]
fn every_field_has_a_place_in_the_file() {
    for (field, value) in json!(before()).as_object().unwrap() {
        let others =
            [json!("ask"), json!(7), json!(true), json!(["one"])].into_iter().filter(|other| other != value);
        let mut changed = others.filter_map(|other| {
            let mut settings = json!(before());
            settings[field] = other;
            serde_json::from_value(settings).ok()
        });
        assert_eq!(changed_fields(&before(), &changed.next().unwrap()), [field]);
    }
}

#[test]
fn a_gateway_is_a_plain_web_address() {
    let is_taken = |url: &str| GatewayUrl::try_from(url.to_owned()).is_ok();
    assert!(is_taken("https://jarvis.example.com/team") && is_taken("http://127.0.0.1:7412"));
    for wrong in ["", "core:7412", "ws://core", "http://me:secret@core", "http://core/?key=1"] {
        assert!(!is_taken(wrong), "{wrong}");
    }
}
