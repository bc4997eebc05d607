//! A client of the Bridge's panel, as docs/panel.md describes it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tauri::Url;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async, tungstenite::client::IntoClientRequest,
};

const ANSWERS_WITHIN: Duration = Duration::from_secs(15);

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

#[derive(Clone)]
pub struct Panel {
    pub address: Url,
    key: String,
}

impl Panel {
    /// Spends the link in a line that `jarvis --json` printed. It blocks.
    pub fn open(line: &str) -> Result<Self> {
        let mut address = link_in(line)?;
        let code = address.fragment().and_then(|fragment| fragment.strip_prefix("link="));
        let body = json!({ "code": code.context("jarvis printed a link with no code")? });
        address.set_fragment(None);
        let answer: Value = serde_json::from_str(&post(&address, "bridge/open", None, &body)?)?;
        Ok(Self { key: answer["key"].as_str().context("the panel gave no key")?.to_owned(), address })
    }

    /// A new one-time link, for a window. It blocks.
    pub fn link(&self) -> Result<Url> {
        link_in(&post(&self.address, "bridge/link", Some(&self.key), &json!({}))?)
    }

    pub async fn connect(&self) -> Result<Socket> {
        let mut request = format!("ws://{}/bridge?quiet", self.address.authority()).into_client_request()?;
        request
            .headers_mut()
            .insert("sec-websocket-protocol", format!("jarvis, bearer.{}", self.key).parse()?);
        let connected = tokio::time::timeout(ANSWERS_WITHIN, connect_async(request)).await;
        Ok(connected.context("the panel does not answer")?.context("cannot join the panel")?.0)
    }
}

fn link_in(line: &str) -> Result<Url> {
    let link = serde_json::from_str::<Value>(line).ok().and_then(|line| line["link"].as_str()?.parse().ok());
    let link: Url = link.context("jarvis printed no link; it may be of another version than this app")?;
    ensure!(link.scheme() == "http" && link.host_str() == Some("127.0.0.1"), "the link leaves this computer");
    Ok(link)
}

fn post(address: &Url, path: &str, key: Option<&str>, body: &Value) -> Result<String> {
    let request = ureq::post(address.join(path)?.as_str()).content_type("application/json");
    let mut request = request.config().proxy(None).timeout_global(Some(ANSWERS_WITHIN)).build();
    if let Some(key) = key {
        request = request.header("authorization", format!("Bearer {key}"));
    }
    let mut answer = request.send(body.to_string()).context("cannot sign in to the panel")?;
    Ok(answer.body_mut().read_to_string()?)
}
