//! The pure parts of meetings: titles, the call's state machine, and working hours.

use std::time::Duration;

use jarvis_bridge::{Call, CallChange, CallWindow, Sighting, WorkingHours};
use jarvis_testkit::properties;
use proptest::prelude::*;

fn sighting(has_window: bool, recording: &[&str]) -> Sighting {
    Sighting {
        window: CallWindow::recognise("Meet - abc-defg-hij", "").filter(|_| has_window),
        recording: recording.iter().map(|name| name.to_string()).collect(),
    }
}

/// Each scene lasts its seconds. Gives the second of each change.
fn play(scenes: &[(u64, bool, &[&str])]) -> Vec<String> {
    let looks = scenes
        .iter()
        .flat_map(|&(seconds, window, users)| (0..seconds).map(move |_| sighting(window, users)));
    let mut call = Call::default();
    let change = |(second, look)| match call.observe(Duration::from_secs(second), &look)? {
        CallChange::Began(_) => Some(format!("began {second}")),
        CallChange::Ended => Some(format!("ended {second}")),
    };
    (0..).zip(looks).filter_map(change).collect()
}

#[test]
fn titles_of_calls_are_told_from_their_neighbours() {
    let shown = |title, application| {
        CallWindow::recognise(title, application).map(|call| format!("{}: {}", call.service, call.title))
    };
    for (title, application, call) in [
        ("Meet - abc-defg-hij - Google Chrome", "Google-chrome", "Google Meet: abc-defg-hij"),
        ("Meet – Weekly sync — Mozilla Firefox", "firefox", "Google Meet: Weekly sync"),
        ("Google Meet - Meet - Planning", "", "Google Meet: Planning"),
        ("Zoom Meeting", "zoom", "Zoom: Zoom Meeting"),
        ("Meeting", "zoom", "Zoom: Meeting"),
        ("(2) Design review | Microsoft Teams - Chromium", "", "Microsoft Teams: Design review"),
    ] {
        assert_eq!(shown(title, application).as_deref(), Some(call));
    }
    for title in [
        "Google Meet - Google Chrome",
        "Meet the team - Google Chrome",
        "Meet - Google Chrome",
        "Meet-up notes",
        "Meeting",
        "Zoom Workplace",
        "(3) Chat | Sam | Microsoft Teams",
        "",
    ] {
        assert_eq!(shown(title, "Gedit"), None, "{title}");
    }
}

#[test]
fn a_call_needs_both_signs_and_outlasts_its_window_and_a_change_of_device() {
    let scenes: &[(u64, bool, &[&str])] = &[
        (10, true, &[]),
        (10, false, &["Chrome"]),
        (10, true, &["Chrome"]),
        (3600, false, &["Chrome"]),
        (2, false, &[]),
        (8, false, &["Chrome"]),
        (10, false, &[]),
    ];
    assert_eq!(play(scenes), ["began 20", "ended 3642"]);
}

#[test]
fn neither_a_title_that_stays_nor_an_older_recorder_holds_a_call() {
    assert_eq!(play(&[(10, true, &["Chrome"]), (60, true, &[])]), ["began 0", "ended 24"]);
    let scenes: &[(u64, bool, &[&str])] =
        &[(10, false, &["OBS"]), (10, true, &["Chrome", "OBS"]), (60, false, &["OBS"])];
    assert_eq!(play(scenes), ["began 10", "ended 22"]);
    // The title comes before the call, and stays after it.
    let scenes: &[(u64, bool, &[&str])] =
        &[(60, false, &["OBS"]), (10, true, &["OBS"]), (10, true, &["OBS", "Chrome"]), (60, true, &["OBS"])];
    assert_eq!(play(scenes), ["began 70", "ended 94"]);
}

#[test]
fn a_call_is_found_late_in_a_browser_and_at_its_start_in_any_application() {
    assert_eq!(play(&[(600, false, &["Firefox"]), (5, true, &["Firefox"])]), ["began 600"]);
    assert_eq!(play(&[(5, true, &[]), (600, true, &["Epiphany"])]), ["began 5"]);
}

#[test]
fn working_hours_cover_their_days_and_may_pass_midnight() {
    // The first of January 2024 was a Monday.
    let covers = |hours: &str, day: i8, hour: i8| {
        hours
            .parse::<WorkingHours>()
            .unwrap()
            .contains(format!("2024-01-0{day}T{hour:02}:00").parse().unwrap())
    };
    for office in ["Mon-Fri 09:00-18:00", "Monday – FRIDAY\u{a0} 9:00 - 18:00"] {
        assert!(covers(office, 1, 9) && covers(office, 5, 17));
        assert!(!covers(office, 1, 8) && !covers(office, 1, 18) && !covers(office, 6, 12));
    }
    let nights = "sat-mon, Wed 22:00-6:00";
    assert!(covers(nights, 7, 23) && covers(nights, 2, 5) && covers(nights, 4, 0));
    assert!(!covers(nights, 2, 23) && !covers(nights, 6, 5));
    assert!(covers("00:00-24:00", 7, 23));
    for (hours, cause) in [
        ("Mon-Fry 9:00-17:00", "\"fry\" is not a day"),
        ("9-17", "not a time"),
        ("9:00-9:00", "empty"),
        ("", "missing"),
    ] {
        let error = hours.parse::<WorkingHours>().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(properties(256))]

    #[test]
    fn a_call_begins_with_both_signs_and_lasts_as_long_as_the_microphone(
        looks in prop::collection::vec((0..8u64, any::<bool>(), any::<bool>()), 0..80),
    ) {
        let (mut call, mut now, mut in_call, mut last_recording) = (Call::default(), 0, false, 0);
        for (step, has_window, is_recording) in looks {
            now += step;
            if is_recording {
                last_recording = now;
            }
            let users: &[&str] = if is_recording { &["Chrome"] } else { &[] };
            match call.observe(Duration::from_secs(now), &sighting(has_window, users)) {
                Some(CallChange::Began(_)) => prop_assert!(!std::mem::replace(&mut in_call, true) && has_window && is_recording),
                Some(CallChange::Ended) => prop_assert!(std::mem::take(&mut in_call) && now >= last_recording + 3),
                None => {}
            }
            prop_assert!(in_call || !(has_window && is_recording));
            prop_assert!(!in_call || now < last_recording + 15);
        }
    }

    #[test]
    fn any_title_or_hours_give_an_answer_that_comes_from_the_text(
        text in "(Meet|Mon|\\(|\\) | \\| Microsoft Teams|Brave|[-–:, ]|[0-9]{1,3}|\\PC){0,12}",
    ) {
        if let Some(call) = CallWindow::recognise(&text, "zoom") {
            prop_assert!(text.contains(&call.title));
        }
        if let Err(error) = text.parse::<WorkingHours>() {
            let quoted = format!("{text:?}");
            prop_assert!(error.to_string().contains(&quoted));
        }
    }
}
