//! Three Core nodes, and a Bridge in another process on a virtual desktop.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use jarvis_testkit::{VirtualDesktop, wire};
use nix::sys::signal::Signal;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_rustls::{TlsAcceptor, rustls::ServerConfig};

use super::{pairing::joined, raw_link::*, *};

#[tokio::test]
async fn each_tool_runs_from_an_instruction() {
    let Some(desktop) = VirtualDesktop::is_supported().then(|| VirtualDesktop::start().unwrap()) else {
        return;
    };
    let Some(mut cluster) = Cluster::start(THREE).await else { return };
    let folder = tempfile::tempdir().unwrap();
    let (notes, made) = (folder.path().join("notes.txt"), folder.path().join("made"));
    fs::write(&notes, "The release is on Monday.").unwrap();
    cluster.laptop.env.extend(desktop.env());
    cluster.laptop.configure(&format!("[desktop]\nfolders = [{:?}]", folder.path()));
    for tool in ["screenshot", "type_text", "click", "read_file", "open_url", "get_active_window"] {
        cluster.laptop.run(&["consent", "allow", tool]).await.succeeded();
    }
    let bridge =
        joined(&cluster.laptop, &cluster.code(&["--address", &cluster.link("a").to_string()]).await).await;
    let mut user = cluster.chat("b", "c").await;

    user.ask("Which window am I in?").await.assert(Outcome::Completed, &[VirtualDesktop::TITLE]);
    user.ask("Take a screenshot").await.assert(Outcome::Completed, &[".png"]);
    let picture = only(fs::read_dir(cluster.laptop.path("screenshots")).unwrap().collect()).unwrap();
    assert!(fs::read(picture.path()).unwrap().starts_with(b"\x89PNG"));
    user.ask("Type hello world").await.assert(Outcome::Completed, &[]);
    eventually("the keys", async || (desktop.typed() == "hello world").then_some(())).await;
    user.ask("Click at 200, 300").await.assert(Outcome::Completed, &[]);
    let click = eventually("the click", async || desktop.clicks().pop()).await;
    assert_eq!((click.x, click.y), (200, 300));
    user.ask(&format!("Read the file {}", notes.display())).await.assert(Outcome::Completed, &["on Monday"]);
    user.ask("Open http://127.0.0.1/page in the browser").await.assert(Outcome::Completed, &[]);
    assert_eq!(
        eventually("the browser", async || desktop.opened_urls().pop()).await,
        "http://127.0.0.1/page"
    );

    let run = format!("Run `touch {} && echo $((6 * 7))`", made.display());
    user.ask(&run).await.assert(Outcome::Failed, &["jarvis consent allow run_command"]);
    assert!(!made.exists());
    cluster.laptop.run(&["consent", "allow", "run_command"]).await.succeeded();
    user.ask(&run).await.assert(Outcome::Completed, &["42"]);
    assert!(made.exists());

    bridge.end_with(Signal::SIGTERM).await.succeeded();
    user.ask("Take a screenshot").await.assert(Outcome::Failed, &[]);
}

/// Puts itself between the laptop and the node `a`, and keeps every frame that the laptop sends.
async fn tap(cluster: &Cluster) -> Arc<Mutex<Vec<Vec<u8>>>> {
    let store = jarvis_store::Store::open_postgres(&cluster.database.url()).await.unwrap();
    let authority = jarvis_actors::load_authority(&store).await.unwrap();
    let (core, device) =
        (Keys::read(&json!(authority.credentials_for_core("a").unwrap())), Keys::of(&cluster.laptop));
    let builder =
        ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(
        builder.with_no_client_auth().with_single_cert(core.chain, core.key).unwrap(),
    ));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut pairing = pairing_file(&cluster.laptop);
    pairing["address"] = json!(listener.local_addr().unwrap());
    cluster.laptop.write("pairing.json", pairing.to_string());

    let (frames, node) = (Arc::<Mutex<Vec<_>>>::default(), cluster.link("a"));
    let kept = frames.clone();
    tokio::spawn(async move {
        let laptop = acceptor.accept(listener.accept().await.unwrap().0).await.unwrap();
        let (mut from_laptop, mut to_laptop) = tokio::io::split(laptop);
        let (mut from_node, mut to_node) = tokio::io::split(secure(node, &device, Some(&device)).await);
        tokio::spawn(async move { tokio::io::copy(&mut from_node, &mut to_laptop).await });
        while let Ok(frame) = read_frame(&mut from_laptop).await {
            kept.lock().unwrap().push(frame.clone());
            write_frame(&mut to_node, &frame).await.unwrap();
        }
    });
    frames
}

#[tokio::test]
async fn words_cross_the_link_and_no_audio_does() {
    let Some(cluster) = Cluster::start(THREE).await else { return };
    let laptop = &cluster.laptop;
    joined(laptop, &cluster.code(&[]).await).await.end_with(Signal::SIGTERM).await;
    let frames = tap(&cluster).await;
    record(&laptop.path("talk.wav"), COLLEAGUE, &MEETING).await;
    record(&laptop.path("order.wav"), USER, &["Jarvis, what is the capital of France?"]).await;

    let bridge = laptop.start(&["bridge", "talk.wav", "order.wav"]);
    bridge.prints(Script::CHAT_REPLY).await;
    bridge.end_with(Signal::SIGTERM).await.succeeded();

    let frames = frames.lock().unwrap().clone();
    let (mut words, mut other_bytes) = (String::new(), 0);
    for frame in &frames {
        let letter =
            wire::field(frame, &[2, 1, 2]).map(|json| serde_json::from_slice::<Value>(&json).unwrap());
        match letter.unwrap_or_default() {
            letter if letter["event"]["event"]["event"] == "input" => {
                // The type refuses unknown fields, and has none for sound.
                let input: Input =
                    serde_json::from_value(letter["event"]["event"]["payload"].clone()).unwrap();
                assert!(frame.len() < input.text.len() + 400, "{letter}");
                words += &input.text;
            }
            letter if letter["open"].is_object() => {
                serde_json::from_value::<Hello>(letter["open"]["hello"].clone()).unwrap();
            }
            _ => other_bytes += frame.len(),
        }
    }
    assert_has(&words, &["stops working", "capital of France"]);
    // Handshakes and pings. The thriftiest speech codecs need more than this for the recording.
    assert!(words.len() < 500 && other_bytes < 2000, "{other_bytes} bytes beside {words}");
}
