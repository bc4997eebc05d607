//! `read_screen`, with the real tesseract, and what no tool may see.

use std::fs;

use jarvis_local_tools::{Decision, Desktop, DesktopSettings, Log, Tool, open_windows};
use jarvis_protocol::{READ_SCREEN, SHARE_SCREEN};
use jarvis_testkit::{VirtualDesktop, eventually};
use serde_json::{Value, json};

use crate::{device::*, picture::decoded, terminals::Terminals};

const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const YELLOW: [u8; 3] = [255, 255, 0];
const VAULT: [&str; 6] = ["-class", "KeePassXC", "-T", "Bank logins", "-bg", "yellow"];
const SHELL: [&str; 4] = ["-T", "make", "-bg", "white"];

async fn screenshot(tools: &Tools, arguments: Value) -> image::RgbImage {
    image::open(tools.output("screenshot", arguments).await["path"].as_str().unwrap()).unwrap().into_rgb8()
}

#[tokio::test]
async fn a_dark_and_a_light_window_are_both_read_and_the_log_keeps_neither() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let mut terminals = Terminals::on(&desktop);
    terminals.open(&SHELL, "Linking the checkout service", (0, 400)).await;
    let dark = ["-T", "python", "-bg", "black", "-fg", "white"];
    terminals.open(&dark, r"Starting the server\n\033[31mKeyError: the cart is missing", (50, 20)).await;

    let read = device.allowing_all().await.output(READ_SCREEN, json!({})).await;

    let [front, back] = &read["windows"].as_array().unwrap()[..] else { panic!("{read}") };
    assert!(front["title"] == "python" && back["title"] == "make", "{read}");
    assert!(front["text"].as_str().unwrap().contains("the cart is missing"), "{read}");
    assert!(back["text"].as_str().unwrap().contains("checkout service"), "{read}");
    let log = json!(Log::new(&device.home()).read().unwrap()).to_string();
    assert!(log.contains(READ_SCREEN) && !log.contains("cart") && !log.contains("python"), "{log}");

    fs::create_dir(device.path("empty")).unwrap();
    device.variables.push(("PATH", device.path("empty").into()));
    assert!(!device.unattended().await.names().contains(&READ_SCREEN.into()));
    let why_not =
        Desktop::new(&device.home(), &device.settings, device.environment()).check(Tool::ReadScreen);
    assert!(why_not.unwrap_err().to_string().contains("apt install tesseract-ocr"));
}

#[tokio::test]
async fn an_excluded_application_is_seen_by_no_tool_in_front_or_behind() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let tools = device.allowing_all().await;
    let mut terminals = Terminals::on(&desktop);
    terminals.open(&VAULT, "The password is elephant", (10, 10)).await;
    failed(tools.send(request("get_active_window", json!({}))).await, "excluded application");

    terminals.open(&SHELL, "Linking the checkout service", (300, 200)).await;
    let (on_the_vault, on_both) = ((100, 100), (400, 280));
    let shared = decoded(&tools.output(SHARE_SCREEN, json!({})).await).into_rgb8();
    for picture in [screenshot(&tools, json!({})).await, shared] {
        assert!(picture.pixels().all(|pixel| pixel.0 != YELLOW));
        assert_eq!([on_the_vault, on_both].map(|(x, y)| picture.get_pixel(x, y).0), [BLACK, WHITE]);
    }
    let region = json!({ "region": { "x": 10, "y": 10, "width": 200, "height": 100 } });
    assert!(screenshot(&tools, region.clone()).await.pixels().all(|pixel| pixel.0 == BLACK));
    let read = tools.output(READ_SCREEN, json!({})).await.to_string();
    assert!(read.contains("checkout") && !read.contains("password") && !read.contains("Bank"), "{read}");

    // The list for this device alone has every window, and a change of the exclusions holds at once.
    let titles = open_windows(&device.environment()).unwrap().into_iter().map(|window| window.title);
    assert_eq!(Vec::from_iter(titles), [VirtualDesktop::TITLE, "Bank logins", "make"]);
    tools.exclusions().set(&["MAKE".into()]);
    assert!(screenshot(&tools, region).await.pixels().any(|pixel| pixel.0 == YELLOW));
    let read = tools.output(READ_SCREEN, json!({})).await.to_string();
    assert!(read.contains("password") && !read.contains("checkout"), "{read}");
}

#[tokio::test]
async fn jarvis_looks_past_its_own_window_and_trusts_no_window_that_a_compositor_may_dim() {
    let Some((mut device, desktop)) = Device::with_desktop() else { return };
    let tools = device.allowing_all().await;
    let mut terminals = Terminals::on(&desktop);
    terminals.open(&VAULT, "The password is elephant", (10, 10)).await;
    terminals.open(&SHELL, "Linking the checkout service", (300, 200)).await;
    terminals.open(&["-T", "Live · Jarvis - Chromium"], "An earlier answer", (400, 450)).await;

    assert_eq!(tools.output("get_active_window", json!({})).await["title"], "make");
    assert!(!tools.output(READ_SCREEN, json!({})).await.to_string().contains("earlier"));

    assert_eq!(screenshot(&tools, json!({})).await.get_pixel(400, 280).0, WHITE);
    terminals.claim_to_composite();
    assert_eq!(screenshot(&tools, json!({})).await.get_pixel(400, 280).0, BLACK);
}

#[tokio::test]
async fn a_switch_refuses_the_screen_and_withdraws_its_question() {
    let Some((device, _desktop)) = Device::with_desktop() else { return };
    let (tools, mut person) = device.attended().await;
    tools.refuses(READ_SCREEN, json!({ "only_if_allowed": true }), "wanted no question").await;
    assert!(person.0.is_empty());

    let (call, _cancel) = tools.start(request(SHARE_SCREEN, json!({})));
    let mut question = person.question().await;
    tools.set_screen_off(true, Vec::new());
    question.withdrawn().await;
    not_sent(call.await.unwrap(), "screen capture is switched off");
    for tool in ["screenshot", "get_active_window", SHARE_SCREEN, READ_SCREEN] {
        tools.refuses(tool, json!({}), "screen capture is switched off").await;
    }
    assert_eq!(device.decisions().last(), Some(&Decision::ScreenOff));

    let elsewhere = request("screenshot", json!({}));
    tools.set_screen_off(false, vec![elsewhere.session]);
    not_sent(tools.send(elsewhere).await, "switched off");
    tools.output("screenshot", json!({})).await;

    tools.set_withheld(vec!["screenshot".into()]);
    for tool in ["screenshot", SHARE_SCREEN, READ_SCREEN] {
        tools.refuses(tool, json!({}), "switched off for this device").await;
    }
    tools.output("get_active_window", json!({})).await;
}

#[tokio::test]
async fn withholding_a_tool_ends_its_call_and_refuses_a_hosted_one() {
    let mut device = Device::new();
    let tools = device.allowing_all().await;
    let (call, _cancel) =
        tools.start(request("run_command", json!({ "command": "touch started; sleep 600" })));
    eventually("the command", async || device.path("started").exists().then_some(())).await;

    tools.set_withheld(vec!["run_command".into(), "start_code_run".into()]);

    failed(call.await.unwrap(), "cancelled");
    let hosted = tools.host(&request("start_code_run", json!({})), async { Ok(Ok(json!({}))) }).await;
    not_sent(hosted, "switched off for this device");
    tools.set_withheld(Vec::new());
    tools.output("run_command", json!({ "command": "true" })).await;
}

#[test]
fn an_exclusion_must_name_something() {
    let settings = DesktopSettings { excluded_applications: vec![" * ".into()], ..Default::default() };
    assert!(settings.validate().unwrap_err().to_string().contains("no letter or digit"));
}
