//! What a page in the window can and cannot do. The dashboard tries none of it, so the panel is a stand-in.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    thread,
};

use serde_json::json;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use crate::{desktop::*, home::*};

const PAGE: &str = r#"<!doctype html><body style="font: 24px/2 sans-serif">
<a href="sms:1">Another program</a><br><a href="http://localhost:PORT/same">Same window</a><br>
<a href="http://localhost:PORT/new" target="_blank">New window</a><p id="result">
<script>
__TAURI_INTERNALS__.invoke("plugin:app|name")
  .then(() => "The command ran", () => "The command was refused").then((text) => result.append(text));
</script>"#;

#[test]
fn a_page_has_no_commands_and_only_its_web_links_open_in_the_browser() {
    let desktop = Desktop::start();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let line = json!({ "link": format!("http://127.0.0.1:{port}/#link=code"), "key": "key" }).to_string();
    fs::write(desktop.path("jarvis"), format!("#!/bin/sh\necho '{line}'\n")).unwrap();
    fs::set_permissions(desktop.path("jarvis"), fs::Permissions::from_mode(0o700)).unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (line, page) = (line.clone(), PAGE.replace("PORT", &port.to_string()));
            thread::spawn(move || answer(stream, &line, &page));
        }
    });
    let _app = Home::new(&desktop, "home").start_app(&["--program", "./jarvis"]);

    desktop.shows("command was refused");
    for link in ["Another program", "Same window", "New window"] {
        desktop.click(link);
    }
    desktop.until("the browser", || desktop.read("urls").contains("/new"));
    assert_eq!(desktop.read("urls"), format!("http://localhost:{port}/same\nhttp://localhost:{port}/new\n"));
}

fn answer(mut stream: TcpStream, line: &str, page: &str) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    if let Some(key) = head.iter().find_map(|header| header.strip_prefix("Sec-WebSocket-Key: ")) {
        let accept = derive_accept_key(key.as_bytes());
        write!(stream, "HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: websocket\r\n")?;
        write!(stream, "sec-websocket-protocol: jarvis\r\nsec-websocket-accept: {accept}\r\n\r\n")?;
    } else {
        let body = if head.concat().starts_with("POST") { line } else { page };
        write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/html\r\n")?;
        write!(stream, "content-length: {}\r\n\r\n{body}", body.len())?;
    }
    stream.read_to_end(&mut Vec::new()).map(drop)
}
