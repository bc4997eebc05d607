//! The tools that need a display.

use std::{fs, os::unix::fs::PermissionsExt};

use jarvis_local_tools::{Desktop, Tool};
use jarvis_testkit::{Click, VirtualDesktop, eventually};
use serde_json::json;

use crate::device::*;

#[tokio::test]
async fn only_what_works_is_offered_and_the_rest_says_why() {
    let Some((mut device, _desktop)) = Device::with_desktop() else { return };
    device.settings.folders = vec!["~".into()];
    assert_eq!(device.unattended().await.names(), Tool::ALL.map(Tool::name));

    let why_not = |device: &Device, tool| {
        Desktop::new(&device.home(), &device.settings, device.environment())
            .check(tool)
            .unwrap_err()
            .to_string()
    };
    device.variables.push(("XDG_SESSION_TYPE", "wayland".into()));
    assert_eq!(device.unattended().await.names(), ["run_command", "read_file", "open_url"]);
    assert!(why_not(&device, Tool::TypeText).contains("Wayland"));
    device.variables.extend([("BROWSER", "".into()), ("PATH", device.path("nothing").into())]);
    assert!(why_not(&device, Tool::OpenUrl).contains("install xdg-utils"));

    let mut bare = Device::new();
    assert!(why_not(&bare, Tool::ReadFile).contains("`folders` under [desktop]"));
    let tools = bare.allowing_all().await;
    assert_eq!(tools.names(), ["run_command"]);
    tools.refuses("screenshot", json!({}), "there is no display").await;
}

#[tokio::test]
async fn a_screenshot_is_a_private_picture_of_the_screen_and_only_the_latest_are_kept() {
    let Some((device, _desktop)) = Device::with_desktop() else { return };
    let tools = device.unattended().await;
    let region = |x, width| json!({ "region": { "x": x, "y": 300, "width": width, "height": 20 } });

    let whole = tools.output("screenshot", json!({})).await;
    let path = whole["path"].as_str().unwrap();
    assert_eq!(
        whole,
        json!({ "path": path, "width": VirtualDesktop::WIDTH, "height": VirtualDesktop::HEIGHT })
    );
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(image::open(path).unwrap().to_rgb8().get_pixel(200, 200).0, VirtualDesktop::COLOUR);

    for _ in 0..50 {
        let part = tools.output("screenshot", region(991, 33)).await;
        assert_eq!(image::image_dimensions(part["path"].as_str().unwrap()).unwrap(), (33, 20));
    }
    assert_eq!(fs::read_dir(device.home().join("screenshots")).unwrap().count(), 50);
    assert!(!fs::exists(path).unwrap());

    tools.refuses("screenshot", region(992, 33), "1024 by 768").await;
    tools.refuses("screenshot", region(0, 0), "empty").await;
    tools.refuses("screenshot", region(-1, 5), "schema").await;
}

#[tokio::test]
async fn text_and_clicks_reach_the_active_window() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let tools = device.allowing_all().await;
    let window = tools.output("get_active_window", json!({})).await;
    assert_eq!(window, json!({ "title": VirtualDesktop::TITLE, "application": VirtualDesktop::APPLICATION }));

    let text = (' '..='~').collect::<String>() + "\n\tGrüße, 5 €";
    let typed = tools.output("type_text", json!({ "text": text })).await;
    assert_eq!(typed, json!({ "characters": text.chars().count() }));
    let clicked = tools.output("click", json!({ "x": 120, "y": 340, "button": "right" })).await;
    assert_eq!(clicked, json!({ "x": 120, "y": 340, "button": "right" }));
    let again = tools.output("click", json!({ "double": true })).await;
    assert_eq!(again, json!({ "x": 120, "y": 340, "button": "left" }));

    tools.refuses("type_text", json!({ "text": "a\u{3}" }), "control character").await;
    tools.refuses("type_text", json!({ "text": "a".repeat(4097) }), "the limit is 4096").await;
    tools.refuses("click", json!({ "x": 5 }), "both").await;
    tools.refuses("click", json!({ "x": 1024, "y": 5 }), "off the screen").await;
    tools.refuses("click", json!({ "button": "fourth" }), "`middle`").await;

    eventually("three clicks", async || (desktop.clicks().len() >= 3).then_some(())).await;
    assert_eq!(desktop.clicks(), ["right", "left", "left"].map(|button| Click { x: 120, y: 340, button }));
    assert_eq!(desktop.typed(), text);
}

#[tokio::test]
async fn cancelling_stops_the_typing() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let (call, cancel) =
        device.allowing_all().await.start(request("type_text", json!({ "text": "é".repeat(2000) })));
    eventually("the first key", async || (!desktop.typed().is_empty()).then_some(())).await;
    cancel.cancel();
    failed(call.await.unwrap(), "cancelled after");
}

#[tokio::test]
async fn only_web_addresses_reach_the_browser() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let tools = device.allowing_all().await;
    for url in ["file:///notes.txt", "javascript:void(0)", "--version", "localhost/page"] {
        tools.refuses("open_url", json!({ "url": url }), "http:// or https://").await;
    }
    let url = "http://127.0.0.1/plan?week=$(date)&q=a%20b";
    assert_eq!(
        tools.output("open_url", json!({ "url": url.replace("%20", " ") })).await,
        json!({ "url": url })
    );
    assert_eq!(
        eventually("the browser", async || Some(desktop.opened_urls()).filter(|urls| !urls.is_empty())).await,
        [url]
    );

    device.variables.push(("BROWSER", "false".into()));
    failed(
        device.unattended().await.send(request("open_url", json!({ "url": url }))).await,
        "default browser",
    );
}
