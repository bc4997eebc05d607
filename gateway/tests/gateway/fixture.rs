//! A running gateway, and both of its sides.

use std::{net::SocketAddr, num::NonZeroU32, sync::Arc, time::Duration};

use futures::{SinkExt, StreamExt};
use jarvis_client::Link;
use jarvis_gateway::{DialerFor, Gateway, GatewaySettings, first_start, mint_access_token};
use jarvis_protocol::*;
use jarvis_store::Store;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{net::TcpStream, sync::mpsc};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{self, Message as Frame, client::IntoClientRequest},
};

use crate::operator::ScriptedOperator;

pub const PASSWORD: &str = "correct horse";
pub const TODAY: jiff::civil::Date = jiff::civil::date(2026, 3, 9);
pub const ONE_SECOND: NonZeroU32 = NonZeroU32::MIN;

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub struct Fixture {
    pub gateway: Gateway,
    pub store: Store,
    pub owner: Member,
    pub dialled: mpsc::UnboundedReceiver<CoreEnd>,
    pub operator: Arc<ScriptedOperator>,
    pub http: reqwest::Client,
    _home: TempDir,
}

/// The Core's end of one Connection, which has already been sent its `welcome`.
pub struct CoreEnd {
    pub member: Member,
    pub hello: Hello,
    pub welcome: Envelope<ServerEvent>,
    pub received: mpsc::Receiver<ClientEvent>,
    pub sender: mpsc::Sender<Envelope<ServerEvent>>,
}

impl CoreEnd {
    pub async fn send(&self, event: ServerEvent) -> Envelope<ServerEvent> {
        let envelope = Envelope { event, ..self.welcome.clone() };
        self.sender.send(envelope.clone()).await.unwrap();
        envelope
    }

    pub async fn next(&mut self) -> Option<ClientEvent> {
        soon(self.received.recv()).await
    }
}

impl Fixture {
    pub async fn start() -> Self {
        Self::with(GatewaySettings::default()).await
    }

    pub async fn with(settings: GatewaySettings) -> Self {
        let home = TempDir::new().unwrap();
        let store = Store::open_sqlite(&home.path().join("jarvis.db")).await.unwrap();
        let owner = first_start(&store, "ada", Some(PASSWORD)).await.unwrap().member;
        let (dials, dialled) = mpsc::unbounded_channel();
        let settings = GatewaySettings { listen: SocketAddr::from(([127, 0, 0, 1], 0)), ..settings };
        let operator = Arc::new(ScriptedOperator::default());
        let gateway = Gateway::start(
            &settings,
            store.clone(),
            scripted_core(store.clone(), dials),
            operator.clone(),
            None,
            None,
        )
        .await
        .unwrap();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Self { gateway, store, owner, dialled, operator, http, _home: home }
    }

    pub fn folder(&self) -> &std::path::Path {
        self._home.path()
    }

    pub async fn token(&self) -> String {
        mint_access_token(&self.store, self.owner).await.unwrap()
    }

    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}/api/{route}", self.gateway.address()))
    }

    pub async fn get(&self, route: &str, token: &str) -> (u16, Value) {
        answer(self.request(Method::GET, route).bearer_auth(token)).await
    }

    pub async fn post(&self, route: &str, body: Value) -> (u16, Value) {
        answer(self.request(Method::POST, route).json(&body)).await
    }

    pub async fn login(&self, username: &str, password: &str) -> (u16, Value) {
        self.post("login", json!({"username": username, "password": password})).await
    }

    pub async fn upgrade(&self, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
        upgrade(self.gateway.address(), headers).await
    }

    pub async fn socket(&self) -> Socket {
        self.upgrade(&[("authorization", &format!("Bearer {}", self.token().await))]).await.unwrap()
    }

    pub async fn greet(&mut self, socket: &mut Socket) -> CoreEnd {
        send(socket, envelope(ClientEvent::Hello(hello()))).await;
        let core = soon(self.dialled.recv()).await.unwrap();
        assert_eq!(receive(socket).await, core.welcome);
        core
    }

    pub async fn connected(&mut self) -> (Socket, CoreEnd) {
        let mut socket = self.socket().await;
        let core = self.greet(&mut socket).await;
        (socket, core)
    }
}

fn scripted_core(store: Store, dials: mpsc::UnboundedSender<CoreEnd>) -> DialerFor {
    Arc::new(move |member| {
        let (store, dials) = (store.clone(), dials.clone());
        Arc::new(move |hello: Hello| {
            let (store, dials) = (store.clone(), dials.clone());
            Box::pin(async move {
                let session = store.join_session(member, hello.join, TODAY).await;
                let session =
                    session.map_err(|error| Refusal::new(ErrorCode::NotFound, error.to_string()))?;
                let welcome = Envelope {
                    session: Some(session.id),
                    connection: Some(ConnectionId::generate()),
                    user: Some(member.user),
                    time: Timestamp::now(),
                    event: ServerEvent::Welcome { session, question: None },
                };
                let ((to_core, received), (sender, from_core)) = (mpsc::channel(1), mpsc::channel(1));
                sender.send(welcome.clone()).await.unwrap();
                dials.send(CoreEnd { member, hello, welcome, received, sender }).unwrap();
                Ok(Link { to_core, from_core })
            })
        })
    })
}

/// Turns a hang into a failure.
pub async fn soon<T>(waiting: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), waiting).await.expect("nothing happened")
}

pub async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// The status and code of an answer that must have the shape of a `Refusal`.
pub fn refused((status, body): (u16, Value)) -> (u16, ErrorCode) {
    (status, serde_json::from_value::<Refusal>(body).unwrap().code)
}

pub async fn upgrade(address: SocketAddr, headers: &[(&'static str, &str)]) -> Result<Socket, u16> {
    let mut request = format!("ws://{address}/api/connect").into_client_request().unwrap();
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    match connect_async(request).await {
        Ok((socket, _)) => Ok(socket),
        Err(tungstenite::Error::Http(response)) => Err(response.status().as_u16()),
        Err(error) => panic!("{error}"),
    }
}

pub fn hello() -> Hello {
    Hello {
        protocol: PROTOCOL_VERSION,
        connector_type: "terminal".into(),
        link_id: "test".into(),
        capabilities: vec![capability::TEXT.into()],
        tools: Vec::new(),
        join: Join::New(SessionType::Chat),
        cursor: Some(7),
    }
}

pub fn envelope(event: ClientEvent) -> Value {
    json!(Envelope { event, session: None, connection: None, user: None, time: Timestamp::now() })
}

pub async fn send(socket: &mut Socket, frame: Value) {
    socket.send(Frame::text(frame.to_string())).await.unwrap();
}

async fn next_frame(socket: &mut Socket) -> Frame {
    loop {
        let frame = soon(socket.next()).await.unwrap().unwrap();
        if !frame.is_ping() {
            return frame;
        }
    }
}

pub async fn receive(socket: &mut Socket) -> Envelope<ServerEvent> {
    serde_json::from_str(next_frame(socket).await.to_text().unwrap()).unwrap()
}

pub async fn refusal(socket: &mut Socket) -> Refusal {
    match receive(socket).await.event {
        ServerEvent::Error(refusal) => refusal,
        other => panic!("expected an error, got {other:?}"),
    }
}

pub async fn close_code(socket: &mut Socket) -> u16 {
    match next_frame(socket).await {
        Frame::Close(Some(close)) => close.code.into(),
        other => panic!("expected a close, got {other:?}"),
    }
}
