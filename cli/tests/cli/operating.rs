//! What an operator sets up and watches: variables, TLS, probes, metrics, logs and traces.

use std::sync::{Arc, Mutex};

use jarvis_protocol::SessionType;
use nix::sys::signal::Signal;
use reqwest::Method;
use warp::Filter;

use crate::{channel::example, home::*, served::*};

#[tokio::test]
async fn a_variable_comes_before_the_file_and_a_wrong_one_is_named() {
    let mut home = Home::new().await;
    home.configure("[tickets]\nproject = \"FILE\"");
    home.env.extend([
        ("JARVIS__TICKETS__PROJECT", "OPS".into()),
        ("JARVIS__TICKETS__PROJECTS", r#"["OPS", "WEB"]"#.into()),
        ("JARVIS__MCP__CALL_SECONDS", "45".into()),
        // It looks like a number, and is text.
        ("JARVIS__GATEWAY__WEBHOOKS__JIRA_SECRET", "12345".into()),
    ]);
    let asked = home.run(&["ask", "Create a ticket: the export button crashes on large invoices."]).await;
    assert_has(&asked.succeeded().stdout, &["OPS-"]);

    let wrong = [
        ("JARVIS__OFFLINE", "hunter2", "boolean"),
        ("JARVIS__MCP__CALL", "1", "call_seconds"),
        ("JARVIS__", "1", "unknown"),
    ];
    for (name, value, cause) in wrong {
        home.env.push((name, value.into()));
        assert!(!home.run(&["user", "list"]).await.failed(&[name, cause]).stderr.contains("hunter2"));
        home.env.pop();
    }
    home.env.push(("JARVIS__HEARING", "{ silence_ms = 5 }".into()));
    home.run(&["user", "list"]).await.failed(&["500 to 800"]);
}

#[tokio::test]
async fn the_gateway_serves_tls_beside_its_plain_port() {
    let mut home = Home::new().await;
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    home.write("chain.pem", made.cert.pem());
    home.write("key.pem", rcgen::KeyPair::generate().unwrap().serialize_pem());
    home.env.push((
        "JARVIS__GATEWAY__TLS",
        r#"{ listen = "127.0.0.1:0", certificate = "chain.pem", key = "key.pem" }"#.into(),
    ));
    home.run(&CORE).await.failed(&["chain.pem", "its own key"]);

    home.write("key.pem", made.signing_key.serialize_pem());
    let core = Served::start(&home).await;
    let trusted = reqwest::Certificate::from_der(made.cert.der()).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([trusted]).build().unwrap();
    let address = core.addresses["tls"].as_str().unwrap();
    let me = || client.get(format!("https://{address}/api/me"));
    assert!(client.get(format!("http://{address}/healthz")).send().await.is_err());
    assert_eq!(me().send().await.unwrap().status(), 401);
    assert_has(&me().bearer_auth(&core.token).send().await.unwrap().text().await.unwrap(), &["owner"]);
    home.run(&["ask", CHAT]).await.succeeded();

    let trusting =
        |file| home.spawn(example(&format!("wss://{address}"), &core.token).env("SSL_CERT_FILE", file));
    let mut channel = trusting("chain.pem");
    channel.type_line(CHAT).await;
    assert_ne!(channel.finish().await.succeeded().stdout, "");
    home.write("other.pem", rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap().cert.pem());
    trusting("other.pem").notes("certificate").await;
}

#[tokio::test]
async fn metrics_logs_and_traces_tell_of_a_turn_and_hold_no_words_or_secrets() {
    let (traces, collector) =
        (Arc::new(Mutex::new(String::new())), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (url, kept) = (format!("http://{}/v1/traces", collector.local_addr().unwrap()), traces.clone());
    let collect = warp::path!("v1" / "traces").and(warp::body::json()).map(move |body: serde_json::Value| {
        *kept.lock().unwrap() += &body.to_string();
        "{}"
    });
    tokio::spawn(warp::serve(collect).incoming(collector).run());
    let mut home = Home::new().await;
    home.configure(&format!("[log]\nformat = \"json\"\nfilter = \"trace\"\ntraces_url = \"{url}\""));
    home.env.push(("JARVIS_OWNER_PASSWORD", "hunter2 hunter2".into()));
    home.run(&["user", "add", "alan"]).await.succeeded();
    let (member, core) = (api_token(&home, "alan").await, Served::start(&home).await);

    let mut client = core.join(SessionType::Background).await;
    client.overhear(&MEETING).await;
    client.ask(TYPED_BUG).await;
    client.ask(CHAT).await;
    let login = serde_json::json!({ "username": "owner", "password": "hunter2 hunter2" });
    core.anonymous(Method::POST, "/api/login").json(&login).send().await.unwrap().error_for_status().unwrap();
    let probes = ["/healthz", "/readyz", "/metrics", "/api/hunter2"];
    assert_eq!(futures::future::join_all(probes.map(|path| core.status(path))).await, [200, 200, 401, 404]);
    assert_eq!(
        core.anonymous(Method::GET, "/metrics").bearer_auth(member).send().await.unwrap().status(),
        403
    );
    let metrics = core.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
    assert_has(
        &metrics,
        &[
            "jarvis_inputs_total 6\n",
            "jarvis_websockets 1\n",
            "jarvis_turns_total{outcome=",
            "status=\"404\"} 1\n",
        ],
    );

    let (token, log) = (core.token, core.process.end_with(Signal::SIGTERM).await.succeeded().stderr);
    assert_has(&log, &["is up"]);
    for line in log.lines() {
        assert!(
            serde_json::from_str::<serde_json::Value>(line).is_ok_and(|line| line["level"].is_string()),
            "{line}"
        );
    }
    let traces = traces.lock().unwrap().clone();
    assert_has(
        &traces,
        &[r#""name":"turn""#, r#""name":"generate""#, "jira_create_issue", "POST /api/login"],
    );
    for private in ["Safari", "invoices", "France", "hunter2", &token] {
        assert!([&metrics, &log, &traces].iter().all(|told| !told.contains(private)), "{private}");
    }
}
