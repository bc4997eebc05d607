//! A panel in a fresh home, in front of a computer that notes what it is asked.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{FutureExt, SinkExt, StreamExt, future::BoxFuture};
use jarvis_panel::{Board, Computer, Panel, PanelFolder};
use jarvis_protocol::*;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{net::TcpStream, sync::watch, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{Error, Message as Frame, client::IntoClientRequest},
};

pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct ScriptedComputer {
    pub actions: watch::Sender<Vec<PanelAction>>,
    pub gateway: Mutex<Option<String>>,
}

impl Computer for ScriptedComputer {
    fn act(&self, action: PanelAction) -> BoxFuture<'_, Result<Value, Refusal>> {
        let result = match &action {
            PanelAction::FetchModels => Err(Refusal::unavailable("the hub is away")),
            _ => Ok(Value::Null),
        };
        self.actions.send_modify(|actions| actions.push(action));
        async { result }.boxed()
    }

    fn log_in(&self) -> BoxFuture<'_, Result<Tokens, Refusal>> {
        async { Err(Refusal::new(ErrorCode::NotFound, "log in with your password")) }.boxed()
    }

    fn gateway(&self) -> BoxFuture<'_, Result<String, Refusal>> {
        async { self.gateway.lock().unwrap().clone().ok_or(Refusal::unavailable("still starting")) }.boxed()
    }
}

pub struct Fixture {
    pub home: TempDir,
    pub folder: PanelFolder,
    pub board: Board,
    pub computer: Arc<ScriptedComputer>,
    pub port: u16,
    panel: Option<Panel>,
}

impl Fixture {
    pub async fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let (folder, board) = (PanelFolder::of_home(home.path()), empty_board());
        let mut fixture = Self { home, folder, board, computer: Arc::default(), port: 0, panel: None };
        fixture.start_again().await;
        fixture
    }

    pub async fn stop(&mut self) {
        self.panel.take().unwrap().stop().await;
    }

    pub async fn start_again(&mut self) {
        let panel = Panel::start(self.folder.clone(), None, self.board.clone(), self.computer.clone());
        self.panel = Some(panel.await.unwrap());
        self.port = self.folder.running_port().unwrap();
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        client.build().unwrap().request(method, format!("http://127.0.0.1:{}{path}", self.port))
    }

    pub fn code(&self) -> String {
        code_of(&self.folder.new_link().unwrap().link)
    }

    pub async fn open(&self, code: &str) -> (u16, Value) {
        answer(self.request(Method::POST, "/bridge/open").json(&json!({ "code": code }))).await
    }

    pub async fn key(&self) -> String {
        self.open(&self.code()).await.1["key"].as_str().unwrap().to_owned()
    }

    pub async fn takes(&self, key: &str) -> bool {
        match answer(self.request(Method::POST, "/bridge/login").bearer_auth(key)).await {
            (401, _) => false,
            (_, refusal) => refusal["message"] == "log in with your password",
        }
    }

    /// As a page would. A refusal gives its status.
    pub async fn dial_from(&self, origin: &str, path: &str, key: &str) -> Result<Socket, u16> {
        let mut request = format!("ws://127.0.0.1:{}{path}", self.port).into_client_request().unwrap();
        request
            .headers_mut()
            .insert("sec-websocket-protocol", format!("jarvis, bearer.{key}").parse().unwrap());
        request.headers_mut().insert("origin", origin.parse().unwrap());
        match tokio_tungstenite::connect_async(request).await {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub async fn dial(&self, path: &str, key: &str) -> Result<Socket, u16> {
        self.dial_from(&format!("http://127.0.0.1:{}", self.port), path, key).await
    }

    /// Past the four states that come first.
    pub async fn socket(&self, path: &str, key: &str) -> Socket {
        let mut socket = self.dial(path, key).await.unwrap();
        for _ in 0..4 {
            socket.event().await;
        }
        socket
    }
}

pub fn empty_board() -> Board {
    Board::new(BridgeState::default(), SetupState::default())
}

pub fn code_of(link: &str) -> String {
    link.split_once("/#link=").unwrap().1.to_owned()
}

pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

#[derive(Debug)]
pub struct Socket(pub WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    pub async fn send(&mut self, text: impl ToString) {
        self.0.send(Frame::text(text.to_string())).await.unwrap();
    }

    /// None once the connection is gone.
    pub async fn frame(&mut self) -> Option<Frame> {
        loop {
            match timeout(PATIENCE, self.0.next()).await.unwrap()?.ok()? {
                Frame::Ping(_) => {}
                frame => return Some(frame),
            }
        }
    }

    pub async fn event(&mut self) -> PanelEvent {
        serde_json::from_str(self.frame().await.unwrap().to_text().unwrap()).unwrap()
    }

    pub async fn is_closed(&mut self) -> bool {
        self.frame().await.is_none_or(|frame| frame.is_close())
    }
}
