//! One WebSocket's life: the upgrade, the handshake, then events to and from the Core.

use std::{convert::Infallible, sync::Arc, time::Duration};

use futures::future::OptionFuture;
use jarvis_client::Link;
use jarvis_protocol::{limits::FRAME_BYTES, *};
use jarvis_store::StoreError;
use tokio::{
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval_at, timeout},
};
use warp::{
    Reply,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    reply::Response,
    ws::Ws,
};

use crate::{
    Shared,
    auth::{self, Caller},
    error::Refused,
    frames::Ids,
    settings::seconds,
    socket::{Ending, Socket},
};

const SUBPROTOCOL: &str = "jarvis";
/// An oversized frame up to this is read before it is refused, so that its sender finishes writing.
const READ_BYTES: usize = 4 * FRAME_BYTES;
const SILENT_PINGS: u32 = 3;
const WELCOME_DEADLINE: Duration = Duration::from_secs(30);

pub async fn upgrade(
    shared: Arc<Shared>,
    caller: Caller,
    headers: HeaderMap,
    ws: Option<Ws>,
) -> Result<Response, Refused> {
    accept(shared, caller, &headers, ws, move |shared, mut socket| async move {
        let ending = while_admitted(&shared, caller, converse(&shared, caller, &mut socket)).await;
        socket.close(ending).await;
    })
}

pub fn accept<Serving: Future<Output = ()> + Send + 'static>(
    shared: Arc<Shared>,
    caller: Caller,
    headers: &HeaderMap,
    ws: Option<Ws>,
    serve: impl FnOnce(Arc<Shared>, Socket) -> Serving + Send + 'static,
) -> Result<Response, Refused> {
    // Browsers always send an Origin. Other programs need not.
    if !headers.get_all(header::ORIGIN).iter().all(|origin| is_allowed(&shared, headers, origin)) {
        let message = "this page's origin may not connect; add it to `allowed_origins` under [gateway]";
        return Err(Refused::new(ErrorCode::Unauthorized, message).with_status(StatusCode::FORBIDDEN));
    }
    let ws = ws.ok_or_else(|| {
        let message = "this route is a WebSocket; a proxy must pass on the Upgrade and Connection headers";
        Refused::new(ErrorCode::Malformed, message)
    })?;
    let mut response = ws
        .max_frame_size(READ_BYTES)
        .max_message_size(READ_BYTES)
        .on_upgrade(move |socket| {
            let ids = Ids { session: None, connection: None, user: caller.member.user };
            let socket = Socket::new(socket, ids, seconds(shared.settings.ping_seconds) * SILENT_PINGS);
            shared.sockets.clone().track_future(serve(shared, socket))
        })
        .into_response();
    if auth::subprotocols(headers).any(|name| name == SUBPROTOCOL) {
        response.headers_mut().insert(header::SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(SUBPROTOCOL));
    }
    Ok(response)
}

fn is_allowed(shared: &Shared, headers: &HeaderMap, origin: &HeaderValue) -> bool {
    let authority = origin
        .to_str()
        .ok()
        .and_then(|origin| origin.strip_prefix("http://").or(origin.strip_prefix("https://")));
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let is_own = authority.zip(host).is_some_and(|(authority, host)| authority.eq_ignore_ascii_case(host));
    is_own || shared.settings.allows_origin(origin.as_bytes())
}

pub async fn while_admitted(
    shared: &Shared,
    caller: Caller,
    work: impl Future<Output = Result<Infallible, Ending>>,
) -> Ending {
    tokio::select! {
        Err(ending) = work => ending,
        refusal = revoked(shared, caller) => Ending::Refused(refusal),
        () = shared.stopping.cancelled() => Ending::Stopping,
    }
}

async fn converse(shared: &Shared, caller: Caller, socket: &mut Socket) -> Result<Infallible, Ending> {
    let limit = shared.settings.hello_seconds;
    let hello = timeout(seconds(limit), hello(socket)).await.map_err(|_| {
        let message = format!("no `hello` came within {limit} seconds; reconnect, and send it first");
        Ending::Refused(Refusal::new(ErrorCode::Malformed, message))
    })??;
    let joining = async {
        let mut link = (shared.dialer_for)(caller.member)(hello).await.map_err(Ending::Refused)?;
        let welcome = link.from_core.recv().await.ok_or(Ending::LinkLost)?;
        Ok::<_, Ending>((link, welcome))
    };
    let (link, welcome) = timeout(WELCOME_DEADLINE, joining).await.map_err(|_| {
        Ending::Refused(Refusal::new(
            ErrorCode::Unavailable,
            "the Core did not open the Session in time; try again",
        ))
    })??;
    (socket.ids.session, socket.ids.connection) = (welcome.session, welcome.connection);
    socket.outbound.send(&welcome).await?;
    let guest_in = match welcome.event {
        ServerEvent::Welcome { session, .. } if session.user != caller.member.user => Some(session.id),
        _ => None,
    };
    tokio::select! {
        ending = pump(shared, socket, link) => ending,
        Some(refusal) = OptionFuture::from(guest_in.map(|id| put_out(shared, caller, id))) => Err(Ending::Refused(refusal)),
    }
}

async fn hello(socket: &mut Socket) -> Result<Hello, Ending> {
    loop {
        let early = || Refusal::new(ErrorCode::Malformed, "the first event must be `hello`; send that first");
        let refusal = match socket.inbound.next(socket.ids).await? {
            Ok(ClientEvent::Hello(hello)) => return Ok(hello),
            Ok(ClientEvent::Input(input)) => early().of_input(input.id),
            Ok(_) => early(),
            Err(refusal) if refusal.code == ErrorCode::ProtocolMismatch => {
                return Err(Ending::Refused(refusal));
            }
            Err(refusal) => refusal,
        };
        socket.outbound.send(&socket.ids.error(refusal)).await?;
    }
}

/// The directions run side by side, so a Core that is slow to take input is still heard.
async fn pump(shared: &Shared, socket: &mut Socket, link: Link) -> Result<Infallible, Ending> {
    let ping_every = seconds(shared.settings.ping_seconds);
    let (Socket { inbound, outbound, ids }, Link { to_core, mut from_core }) = (socket, link);
    let ids = *ids;
    let (refuse, mut refusals) = mpsc::channel(1);
    let receiving = async {
        loop {
            // Neither send needs checking: the other direction notices a lost link, once it has
            // delivered the Core's last events.
            match inbound.next(ids).await? {
                Ok(ClientEvent::Hello(_)) => {
                    let message = "`hello` is sent once; open another WebSocket for another Session";
                    let _ = refuse.send(Refusal::new(ErrorCode::Malformed, message)).await;
                }
                Ok(ClientEvent::Input(input))
                    if input.level != Level::Background
                        && shared.instructions.check_key(&ids.user).is_err() =>
                {
                    let limit = shared.settings.instructions_per_minute;
                    let message = format!("that is more than {limit} instructions a minute; slow down");
                    let _ = refuse.send(Refusal::new(ErrorCode::TooMany, message).of_input(input.id)).await;
                }
                Ok(ClientEvent::Guess { input: Some(_) }) if shared.guesses.check_key(&ids.user).is_err() => {
                }
                Ok(event) => drop(to_core.send(event).await),
                Err(refusal) => drop(refuse.send(refusal).await),
            }
        }
    };
    let sending = async {
        let mut pings = interval_at(Instant::now() + ping_every, ping_every);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                event = from_core.recv() => outbound.send(&event.ok_or(Ending::LinkLost)?).await?,
                Some(refusal) = refusals.recv() => outbound.send(&ids.error(refusal)).await?,
                _ = pings.tick() => outbound.ping().await?,
            }
        }
    };
    tokio::select! {
        ending = receiving => ending,
        ending = sending => ending,
    }
}

/// A socket outlives its access token, but not its login or its membership.
async fn revoked(shared: &Shared, caller: Caller) -> Refusal {
    let check = || async {
        let refusal = auth::standing(shared, caller.proof).await.err()?.refusal;
        // A database that is away says nothing about the caller.
        (refusal.code == ErrorCode::Unauthorized).then_some(refusal)
    };
    keep_checking(shared, caller, check).await
}

async fn put_out(shared: &Shared, caller: Caller, session: SessionId) -> Refusal {
    let check = || async {
        let is_out = matches!(shared.store.session(caller.member, session).await, Err(StoreError::NotFound));
        is_out.then(|| Refusal::new(ErrorCode::NotFound, "this Session is no longer shared with you"))
    };
    keep_checking(shared, caller, check).await
}

async fn keep_checking<F: Future<Output = Option<Refusal>>>(
    shared: &Shared,
    caller: Caller,
    check: impl Fn() -> F,
) -> Refusal {
    let mut doubted = shared.doubted.subscribe();
    loop {
        let named = async { while doubted.recv().await.is_ok_and(|user| user != caller.member.user) {} };
        // Another node, or a command, may have changed it too.
        let _ = timeout(seconds(shared.settings.ping_seconds), named).await;
        if let Some(refusal) = check().await {
            return refusal;
        }
    }
}
