//! Every route, and who may use it.

use std::{convert::Infallible, pin::pin, sync::Arc};

use futures::{Stream, StreamExt};
use jarvis_protocol::{ErrorCode, Refusal};
use serde::Deserialize;
use serde_json::json;
use warp::{
    Buf, Filter, Rejection, Reply,
    filters::BoxedFilter,
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    path::FullPath,
    reply::{Response, json},
    ws::Ws,
};

use crate::{Shared, error::Refused, proxy, socket};

const BODY_BYTES: usize = 1024 * 1024;

pub(crate) struct Request {
    pub method: Method,
    pub path: FullPath,
    pub query: String,
    pub headers: HeaderMap,
    pub upgrade: Option<Ws>,
    pub body: Vec<u8>,
}

#[derive(Deserialize)]
struct Opening {
    code: String,
}

pub(crate) fn routes(shared: Arc<Shared>) -> BoxedFilter<(Response,)> {
    let port = shared.port;
    let from_here = warp::header::headers_cloned()
        .and_then(move |headers| async move { check_source(&headers, port).map_err(Rejection::from) })
        .untuple_one();
    let request = warp::method()
        .and(warp::path::full())
        .and(warp::query::raw().or(warp::any().map(String::new)).unify())
        .and(warp::header::headers_cloned())
        .and(warp::ws().map(Some).or(warp::any().map(|| None)).unify())
        .and(warp::body::stream().and_then(read_body))
        .map(|method, path, query, headers, upgrade, body| Request {
            method,
            path,
            query,
            headers,
            upgrade,
            body,
        });
    let answered = request.then(move |request| {
        let shared = shared.clone();
        async move { inert(answer(shared, request).await.into_response()) }
    });
    from_here.and(jarvis_dashboard::pages().or(answered).unify()).recover(recover).unify().boxed()
}

async fn answer(shared: Arc<Shared>, request: Request) -> Result<Response, Refused> {
    let key = || {
        let key = presented_key(&request.headers).filter(|key| shared.folder.keys().renew(key));
        key.map(str::to_owned).ok_or_else(signed_out)
    };
    Ok(match (request.method.as_str(), request.path.as_str()) {
        (_, path) if path.starts_with("/api/") => proxy::forward(&shared, request).await?,
        ("GET", "/bridge/here") => StatusCode::NO_CONTENT.into_response(),
        ("POST", "/bridge/open") => {
            json(&json!({ "key": trade_link(&shared, &request.body)? })).into_response()
        }
        ("POST", "/bridge/login") => {
            key()?;
            json(&shared.computer.log_in().await?).into_response()
        }
        ("POST", "/bridge/link") => {
            key()?;
            json(&shared.folder.new_link()?).into_response()
        }
        ("POST", "/bridge/close") => {
            shared.folder.keys().spend(&key()?);
            StatusCode::NO_CONTENT.into_response()
        }
        ("GET", "/bridge") => {
            let key = key()?;
            socket::upgrade(shared, key, request)?
        }
        _ => return Err(Refused::new(ErrorCode::NotFound, "no such route; see docs/panel.md")),
    })
}

fn trade_link(shared: &Shared, body: &[u8]) -> Result<String, Refused> {
    let Opening { code } = serde_json::from_slice(body)
        .map_err(|_| Refused::new(ErrorCode::Malformed, r#"the body is wrong; send {"code": "…"}"#))?;
    if !shared.folder.links().spend(&code) {
        let message = "this link is wrong, used or expired; `jarvis dashboard` makes a new one";
        return Err(Refused::new(ErrorCode::Unauthorized, message));
    }
    Ok(shared.folder.keys().issue().map_err(|cause| shared.folder.unwritable(cause))?)
}

pub(crate) fn signed_out() -> Refusal {
    Refusal::new(ErrorCode::Unauthorized, "you are not signed in on this computer; run `jarvis dashboard`")
}

/// `Host` stops a site whose name was pointed at loopback, and `Origin` any other page in the browser.
fn check_source(headers: &HeaderMap, port: u16) -> Result<(), Refused> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let is_ours = [format!("127.0.0.1:{port}"), format!("localhost:{port}")].iter().any(|ours| ours == host);
    let origin = format!("http://{host}");
    if is_ours && headers.get_all(header::ORIGIN).iter().all(|given| *given == origin) {
        return Ok(());
    }
    let message = format!("only the page at http://127.0.0.1:{port} may ask this; run `jarvis dashboard`");
    Err(Refused(StatusCode::FORBIDDEN, Refusal::new(ErrorCode::Unauthorized, message)))
}

fn presented_key(headers: &HeaderMap) -> Option<&str> {
    let bearer = || headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ");
    bearer().or_else(|| subprotocols(headers).find_map(|name| name.strip_prefix("bearer.")))
}

pub(crate) fn subprotocols(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lists = headers.get_all(header::SEC_WEBSOCKET_PROTOCOL).iter().flat_map(HeaderValue::to_str);
    lists.flat_map(|list| list.split(',').map(str::trim))
}

async fn read_body(body: impl Stream<Item = Result<impl Buf, warp::Error>>) -> Result<Vec<u8>, Rejection> {
    let (mut body, mut bytes) = (pin!(body), Vec::new());
    while let Some(chunk) = body.next().await {
        let mut chunk =
            chunk.map_err(|_| Refused::new(ErrorCode::Malformed, "the body broke off; send it again"))?;
        if bytes.len() + chunk.remaining() > BODY_BYTES {
            let message =
                format!("a body is limited to {BODY_BYTES} bytes here; send it to the Core's own API");
            return Err(Refused::new(ErrorCode::TooLarge, message).into());
        }
        bytes.extend_from_slice(&chunk.copy_to_bytes(chunk.remaining()));
    }
    Ok(bytes)
}

/// The Core's answers come from the page's own origin, which holds the key. A browser must never run one.
fn inert(mut response: Response) -> Response {
    let headers = response.headers_mut();
    for (name, value) in [
        (header::CONTENT_TYPE, "application/json"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn recover(rejection: Rejection) -> Result<Response, Infallible> {
    let unreadable = || Refused::new(ErrorCode::Malformed, "the request is unreadable; see docs/panel.md");
    Ok(inert(rejection.find::<Refused>().cloned().unwrap_or_else(unreadable).into_response()))
}
