//! A `Link` to a Core behind a WebSocket. What goes out and what comes in are both validated.

use std::{fmt::Display, sync::Arc, time::Duration};

use futures::{
    SinkExt, Stream, StreamExt,
    future::BoxFuture,
    stream::{SplitSink, SplitStream},
};
use jarvis_protocol::*;
use tokio::{
    net::TcpStream,
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{self, Message as Frame, client::IntoClientRequest, http::header::AUTHORIZATION},
};

use crate::{Dialer, Link};

const DIAL_DEADLINE: Duration = Duration::from_secs(45);
const PING_EVERY: Duration = Duration::from_secs(20);
/// A Core that sends nothing for this long, not even a pong, is gone.
const PATIENCE: Duration = Duration::from_secs(60);
const CLOSE_ALLOWANCE: Duration = Duration::from_secs(5);
/// Events that may wait in each direction.
const QUEUE: usize = 256;

/// Gives a current access token. It is asked on every dial, since tokens are short-lived.
pub type TokenSource = Arc<dyn Fn() -> BoxFuture<'static, Result<String, Refusal>> + Send + Sync>;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// `url` is the gateway's WebSocket, such as `ws://127.0.0.1:7412/api/connect`. For `wss://`, the system's
/// certificate authorities are trusted.
pub fn websocket_dialer(url: impl Into<String>, tokens: TokenSource) -> Dialer {
    let url: Arc<str> = url.into().into();
    Arc::new(move |hello| {
        let (url, tokens) = (url.clone(), tokens.clone());
        Box::pin(async move {
            hello.validate()?;
            let token = tokens().await?;
            timeout(DIAL_DEADLINE, dial(&url, &token, hello))
                .await
                .map_err(|_| unreachable("it does not answer"))?
        })
    })
}

/// The ids that `welcome` gave. Every later envelope carries them, in both directions.
#[derive(Clone, Copy, Default, PartialEq)]
struct Ids(Option<SessionId>, Option<ConnectionId>, Option<UserId>);

impl Ids {
    fn of<E>(envelope: &Envelope<E>) -> Self {
        Self(envelope.session, envelope.connection, envelope.user)
    }

    fn wrap<E>(self, event: E) -> Envelope<E> {
        Envelope { event, session: self.0, connection: self.1, user: self.2, time: Timestamp::now() }
    }

    fn frame(self, event: ClientEvent) -> Frame {
        Frame::text(
            serde_json::to_string(&self.wrap(event)).expect("the protocol's types have only string keys"),
        )
    }
}

async fn dial(url: &str, token: &str, hello: Hello) -> Result<Link, Refusal> {
    let mut socket = connect(url, token).await?;
    socket.send(Ids::default().frame(ClientEvent::Hello(hello))).await.map_err(unreachable)?;
    let welcome = receive(&mut socket).await?.ok_or_else(|| unreachable("it hung up before `welcome`"))?;
    let ids = Ids::of(&welcome);
    match (&welcome.event, ids) {
        (ServerEvent::Welcome { session, .. }, Ids(Some(id), Some(_), Some(_))) if session.id == id => {}
        (ServerEvent::Error(refusal), _) => return Err(refusal.clone()),
        _ => return Err(invalid("its first event is not a `welcome` with ids")),
    }

    let (to_core, outgoing) = mpsc::channel(QUEUE);
    let (incoming, from_core) = mpsc::channel(QUEUE);
    tokio::spawn(async move {
        let _ = incoming.send(welcome).await;
        let (sink, stream) = socket.split();
        let mut reading = std::pin::pin!(read(stream, ids, &incoming));
        tokio::select! {
            () = &mut reading => {}
            // Reading on until the Core closes too makes sure that it got the last events.
            () = write(sink, ids, outgoing, &incoming) => drop(timeout(CLOSE_ALLOWANCE, reading).await),
        }
    });
    Ok(Link { to_core, from_core })
}

async fn connect(url: &str, token: &str) -> Result<Socket, Refusal> {
    let request = url
        .into_client_request()
        .ok()
        .filter(|request| matches!(request.uri().scheme_str(), Some("ws" | "wss")));
    let mut request = request.ok_or_else(|| {
        Refusal::new(
            ErrorCode::Malformed,
            "the Core's URL is unusable; write ws://HOST:PORT/api/connect, or wss:// for TLS",
        )
    })?;
    let authorization = format!("Bearer {}", token.trim()).parse().map_err(|_| {
        Refusal::new(ErrorCode::Unauthorized, "the access token holds a control character; log in again")
    })?;
    request.headers_mut().insert(AUTHORIZATION, authorization);
    // rustls will not choose between two providers, and other libraries bring a second.
    let _ = aws_lc_rs::default_provider().install_default();
    let disable_nagle = true;
    match connect_async_with_config(request, None, disable_nagle).await {
        Ok((socket, _)) => Ok(socket),
        Err(tungstenite::Error::Http(response)) => {
            let body = response.body().as_deref().unwrap_or_default();
            // The body is a proxy's own page, or missing if it came in a later packet than the status.
            Err(serde_json::from_slice(body).unwrap_or_else(|_| match response.status().as_u16() {
                401 | 403 => {
                    Refusal::new(ErrorCode::Unauthorized, "the access token was refused; log in again")
                }
                _ => unreachable(format!("the server answered {}", response.status())),
            }))
        }
        Err(error) => Err(unreachable(error)),
    }
}

/// The next envelope, or none once the link is lost.
async fn receive(
    frames: &mut (impl Stream<Item = tungstenite::Result<Frame>> + Unpin),
) -> Result<Option<Envelope<ServerEvent>>, Refusal> {
    loop {
        return match timeout(PATIENCE, frames.next()).await {
            Ok(Some(Ok(Frame::Ping(_) | Frame::Pong(_)))) => continue,
            Ok(Some(Ok(Frame::Text(text)))) => serde_json::from_str(&text).map(Some).map_err(invalid),
            Ok(Some(Ok(Frame::Binary(_)))) => Err(invalid("the frame is binary")),
            _ => Ok(None),
        };
    }
}

/// An invalid event ends the link: skipping it could skip a Message, and a cursor brings that back.
async fn read(mut stream: SplitStream<Socket>, ids: Ids, incoming: &mpsc::Sender<Envelope<ServerEvent>>) {
    let refusal = loop {
        let envelope = match receive(&mut stream).await {
            Ok(Some(envelope)) => envelope,
            Ok(None) => return,
            Err(refusal) => break refusal,
        };
        let stray =
            matches!(&envelope.event, ServerEvent::Message(message) if Some(message.session) != ids.0);
        if stray || Ids::of(&envelope) != ids {
            break invalid("it names another Session, Connection or User");
        }
        // A caller that has stopped listening may still be sending.
        let _ = incoming.send(envelope).await;
    };
    let _ = incoming.send(ids.wrap(ServerEvent::Error(refusal))).await;
}

/// An invalid event is answered as the Core would answer it, without being sent.
async fn write(
    mut sink: SplitSink<Socket, Frame>,
    ids: Ids,
    mut outgoing: mpsc::Receiver<ClientEvent>,
    incoming: &mpsc::Sender<Envelope<ServerEvent>>,
) {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let frame = tokio::select! {
            event = outgoing.recv() => {
                let Some(event) = event else { break };
                if let Err(refusal) = event.validate() {
                    let _ = incoming.send(ids.wrap(ServerEvent::Error(refusal))).await;
                    continue;
                }
                ids.frame(event)
            }
            _ = pings.tick() => Frame::Ping(Default::default()),
        };
        if sink.send(frame).await.is_err() {
            return;
        }
    }
    let _ = sink.close().await;
}

pub(crate) fn unreachable(cause: impl Display) -> Refusal {
    Refusal::new(
        ErrorCode::Unavailable,
        format!("cannot reach the Core: {cause}; check that it runs, and its address"),
    )
}

fn invalid(cause: impl Display) -> Refusal {
    Refusal::new(
        ErrorCode::Malformed,
        format!("the Core sent an invalid event: {cause}; check that both run one version"),
    )
}
