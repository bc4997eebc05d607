//! Every route, in one table.

use std::sync::Arc;

use jarvis_protocol::{ConnectionId, DeviceId, ErrorCode, MemoryId, SessionId, limits::IMPORT_BYTES};
use serde::{Serialize, de::DeserializeOwned};
use warp::{
    Filter, Rejection, Reply,
    filters::BoxedFilter,
    get,
    http::HeaderMap,
    path, post,
    reply::{Json, Response},
};

use crate::{
    Shared, account, activity, admin, auth, changes,
    error::Refused,
    history, memory, steps, tools,
    upload::{ORDINARY_BYTES, upload},
    webhooks::{self, Service},
    websocket,
};

pub const BODY_BYTES: u64 = 16 * 1024;

pub fn routes(shared: Arc<Shared>) -> BoxedFilter<(Response,)> {
    let anyone = warp::any().map(move || shared.clone());
    let member = anyone
        .clone()
        .and(warp::header::headers_cloned())
        .and_then(|shared: Arc<Shared>, headers: HeaderMap| async move {
            let caller = auth::authenticate(&shared, &headers).await?;
            Ok::<_, Rejection>((shared, caller))
        })
        .untuple_one()
        .boxed();
    let admin = member
        .clone()
        .and_then(|shared: Arc<Shared>, caller: auth::Caller| async move {
            admin::require_admin(&shared, caller).await?;
            Ok::<_, Rejection>((shared, caller))
        })
        .untuple_one()
        .boxed();
    let query = warp::query::raw().or(warp::any().map(String::new)).unify();
    let upgrade = warp::ws().map(Some).or(warp::any().map(|| None)).unify();
    let login = body(r#"{"username": "…", "password": "…"}"#);
    let refresh = body(r#"{"refresh_token": "…"}"#);
    let restart = body(r#"{"node": "…", "actor": "…"}"#);
    let drain = body(r#"{"node": "…", "draining": true}"#);
    let posted = post().and(member.clone()).and(upload(ORDINARY_BYTES)).boxed();
    let posted_by_admin = post().and(admin.clone()).and(upload(ORDINARY_BYTES)).boxed();
    let socket = get().and(member.clone()).and(warp::header::headers_cloned()).and(upgrade).boxed();

    #[rustfmt::skip]
    let routes = [
        json(path!("login").and(post()).and(anyone.clone()).and(warp::addr::remote()).and(login).then(auth::login)),
        json(path!("refresh").and(post()).and(anyone.clone()).and(refresh).then(auth::refresh)),
        plain(path!("logout").and(post()).and(member.clone()).then(auth::logout)),
        json(path!("me").and(get()).and(member.clone()).then(account::me)),
        json(path!("me" / "choices").and(get()).and(member.clone()).then(account::choices)),
        json(path!("me" / "profile").and(posted.clone()).then(account::set_profile)),
        json(path!("me" / "preferences").and(posted.clone()).then(account::set_preferences)),
        json(path!("devices").and(get()).and(member.clone()).then(account::devices)),
        json(path!("devices" / "pair").and(post()).and(member.clone()).then(account::pair)),
        plain(path!("devices" / DeviceId / "revoke").and(post()).and(member.clone()).then(account::revoke)),
        json(path!("sessions").and(get()).and(member.clone()).and(query).then(history::sessions)),
        json(path!("sessions" / SessionId).and(get()).and(member.clone()).then(history::session)),
        json(path!("sessions" / SessionId / "messages").and(get()).and(member.clone()).and(query).then(history::messages)),
        json(path!("sessions" / SessionId / "connections").and(get()).and(member.clone()).then(history::connections)),
        json(path!("sessions" / SessionId / "steps").and(get()).and(member.clone()).and(query).then(steps::own_steps)),
        json(path!("sessions" / "search").and(posted.clone()).then(history::search)),
        json(path!("sessions" / SessionId / "status").and(posted.clone()).then(activity::set_status)),
        plain(path!("sessions" / SessionId / "cancel").and(post()).and(member.clone()).then(activity::cancel)),
        json(path!("turns").and(get()).and(member.clone()).then(activity::turns)),
        json(path!("runs").and(get()).and(member.clone()).then(activity::runs)),
        json(path!("today").and(get()).and(member.clone()).and(query).then(activity::today)),
        json(path!("recap").and(get()).and(member.clone()).and(query).then(activity::recap)),
        json(path!("connections").and(get()).and(member.clone()).then(tools::connections)),
        json(path!("connections" / ConnectionId / "switch").and(posted.clone()).then(tools::switch)),
        json(path!("presets").and(get()).and(member.clone()).then(tools::presets)),
        json(path!("servers").and(get()).and(member.clone()).then(tools::servers)),
        json(path!("servers").and(posted_by_admin.clone()).then(tools::add)),
        json(path!("servers" / "login").and(posted.clone()).then(tools::log_in)),
        plain(path!("servers" / "policy").and(posted_by_admin.clone()).then(tools::set_policy)),
        plain(path!("servers" / "restart").and(posted_by_admin.clone()).then(tools::restart)),
        plain(path!("servers" / "remove").and(posted_by_admin).then(tools::remove)),
        json(path!("memories").and(get()).and(member.clone()).and(query).then(memory::list)),
        json(path!("memories").and(posted.clone()).then(memory::remember)),
        json(path!("memories" / MemoryId).and(get()).and(member.clone()).then(memory::get)),
        json(path!("memories" / MemoryId / "correct").and(posted.clone()).then(memory::correct)),
        json(path!("memories" / "lookup").and(posted.clone()).then(memory::lookup)),
        json(path!("memories" / "search").and(posted.clone()).then(memory::search)),
        json(path!("memories" / "import").and(post()).and(member.clone()).and(upload(IMPORT_BYTES)).then(memory::import)),
        json(path!("memories" / "forget").and(posted.clone()).then(memory::forget)),
        json(path!("memories" / "share").and(posted.clone()).then(memory::share)),
        json(path!("memories" / "record").and(get()).and(member.clone()).then(memory::record)),
        json(path!("memories" / "record").and(posted).then(memory::set_record)),
        json(path!("memories" / "status").and(get()).and(member).and(query).then(memory::status)),
        plain(path!("admin" / "reindex").and(post()).and(admin.clone()).then(memory::reindex)),
        json(path!("admin" / "cluster").and(get()).and(admin.clone()).then(admin::snapshot)),
        plain(path!("admin" / "restart").and(post()).and(admin.clone()).and(restart).then(admin::restart)),
        plain(path!("admin" / "drain").and(post()).and(admin.clone()).and(drain).then(admin::drain)),
        json(path!("admin" / "sessions" / SessionId / "steps").and(get()).and(admin).and(query).then(steps::steps)),
        plain(path!("connect").and(socket.clone()).map(websocket::upgrade)),
        plain(path!("changes").and(socket).then(changes::upgrade)),
    ];
    let api = routes.into_iter().reduce(|earlier, next| earlier.or(next).unify().boxed());
    let webhook = path!("webhooks" / Service).and(post()).and(anyone).and(warp::header::headers_cloned());
    let answers = path("api")
        .and(api.expect("the table is not empty"))
        .or(json(webhook.and(webhooks::body()).then(webhooks::receive)))
        .unify()
        .recover(Refused::recover)
        .with(warp::reply::with::header("cache-control", "no-store"))
        .map(Reply::into_response);
    jarvis_dashboard::pages().or(answers).unify().boxed()
}

fn plain<R: Reply + 'static>(
    route: impl Filter<Extract = (R,), Error = Rejection> + Send + Sync + 'static,
) -> BoxedFilter<(Response,)> {
    route.map(R::into_response).boxed()
}

fn json<T: Serialize + Send + 'static>(
    route: impl Filter<Extract = (Result<T, Refused>,), Error = Rejection> + Send + Sync + 'static,
) -> BoxedFilter<(Response,)> {
    plain::<Result<Json, Refused>>(route.map(|answer: Result<T, Refused>| Ok(warp::reply::json(&answer?))))
}

/// Reads JSON whatever the Content-Type says, since `curl -d` calls it a form.
fn body<T: DeserializeOwned + Send + 'static>(shape: &'static str) -> BoxedFilter<(T,)> {
    let bytes = warp::body::content_length_limit(BODY_BYTES).and(warp::body::bytes().map(Vec::<u8>::from));
    bytes
        .and_then(move |bytes: Vec<u8>| async move {
            serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).map_err(
                |error| {
                    // serde's own message could quote the password.
                    let (line, column) = (error.line(), error.column());
                    let message = format!("the body is wrong at line {line}, column {column}; send {shape}");
                    Rejection::from(Refused::new(ErrorCode::Malformed, message))
                },
            )
        })
        .boxed()
}
