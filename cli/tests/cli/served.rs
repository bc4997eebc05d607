//! `jarvis core` in a home, and the ways in to it.

use std::sync::Arc;

use jarvis_client::{Dialer, websocket_dialer};
use jarvis_protocol::{Join, SessionType};
use jarvis_testkit::TestClient;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use crate::home::*;

pub const CORE: [&str; 4] = ["--json", "core", "--link", "127.0.0.1:0"];

pub struct Served {
    pub process: Process,
    /// What it printed.
    pub addresses: Value,
    pub token: String,
}

pub async fn api_token(home: &Home, user: &str) -> String {
    only(home.run(&["token", "add", "tests", "--user", user, "--json"]).await.succeeded().column("token"))
}

impl Served {
    pub async fn start(home: &Home) -> Self {
        let token = api_token(home, "owner").await;
        Self::of(home.start(&CORE), token).await
    }

    pub async fn of(process: Process, token: String) -> Self {
        process.prints("gateway").await;
        Self { addresses: serde_json::from_str(&process.printed()).unwrap(), process, token }
    }

    pub fn gateway(&self) -> &str {
        self.addresses["gateway"].as_str().unwrap()
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        client.request(method, format!("http://{}{path}", self.gateway()))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(&self.token)
    }

    pub async fn status(&self, path: &str) -> u16 {
        self.anonymous(Method::GET, path).send().await.unwrap().status().as_u16()
    }

    pub fn dialer(&self, token: &str) -> Dialer {
        let token = token.to_owned();
        let tokens = Arc::new(move || futures::FutureExt::boxed(std::future::ready(Ok(token.clone()))));
        websocket_dialer(format!("ws://{}/api/connect", self.gateway()), tokens)
    }

    pub async fn join(&self, kind: SessionType) -> TestClient {
        TestClient::join(&self.dialer(&self.token), Join::Latest(kind), None).await
    }
}
