//! Health, readiness and Prometheus metrics. They hold counts and fixed words, and nothing that anyone said.

use std::{sync::Arc, time::Duration};

use jarvis_protocol::{ActorView, ErrorCode};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tokio::time::timeout;
use warp::{
    Filter, Reply,
    filters::BoxedFilter,
    http::StatusCode,
    path,
    reply::{Response, with_header},
};

use crate::{Shared, access::Access, auth::Caller, error::Refused, route_table::callers_with};

const DATABASE_ANSWERS_WITHIN: Duration = Duration::from_secs(2);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Counters = Family<[(&'static str, String); 1], Counter>;

pub(crate) struct Requests {
    by_status: Counters,
    seconds: Histogram,
}

impl Requests {
    pub fn new() -> Self {
        Self { by_status: Family::default(), seconds: Histogram::new(exponential_buckets(0.001, 4.0, 8)) }
    }

    pub fn count(&self, status: StatusCode, took: Duration) {
        self.by_status.get_or_create(&[("status", status.as_str().to_owned())]).inc();
        self.seconds.observe(took.as_secs_f64());
    }
}

pub(crate) fn routes(shared: &Arc<Shared>) -> BoxedFilter<(Response,)> {
    let health = path!("healthz").and(warp::get()).map(|| "ok\n".into_response());
    let metrics =
        path!("metrics").and(warp::get()).and(callers_with(Access::Admin, shared).filter).then(metrics);
    let shared = shared.clone();
    let readiness = path!("readyz").and(warp::get()).then(move || readiness(shared.clone()));
    health.or(readiness).unify().or(metrics).unify().boxed()
}

async fn readiness(shared: Arc<Shared>) -> Response {
    let vitals = shared.operator.vitals();
    let cause = if timeout(DATABASE_ANSWERS_WITHIN, shared.store.is_reachable()).await != Ok(true) {
        "the database does not answer"
    } else if !vitals.is_serving {
        "this node is draining, stopping or without its lease"
    } else {
        return "ready\n".into_response();
    };
    Refused::new(ErrorCode::Unavailable, cause).into_response()
}

async fn metrics(shared: Arc<Shared>, _: Caller) -> Response {
    let (vitals, mut registry) = (shared.operator.vitals(), Registry::with_prefix("jarvis"));
    let actors = flattened(&vitals.actors);
    let gauges = [
        ("serving", "Whether this node takes Sessions", u64::from(vitals.is_serving)),
        ("websockets", "Open WebSockets", shared.sockets.len() as u64),
        ("sessions", "Sessions in memory", actors.iter().filter_map(|actor| actor.session()).count() as u64),
        ("actors", "Actors", actors.len() as u64),
        ("actor_backlog", "Messages that wait in mailboxes", actors.iter().map(|actor| actor.backlog).sum()),
        ("actor_restarts", "Restarts of the present actors", actors.iter().map(|actor| actor.restarts).sum()),
    ];
    for (name, help, value) in gauges {
        registry.register(name, help, ConstGauge::new(value.cast_signed()));
    }
    registry.register("inputs", "Inputs committed", ConstCounter::new(vitals.tally.inputs));
    let tallies = [
        ("turns", "Turns ended", "outcome", &vitals.tally.turns),
        ("tool_calls", "Tool Calls finished", "status", &vitals.tally.calls),
    ];
    for (name, help, label, counts) in tallies {
        let counters = Counters::default();
        for (word, count) in counts {
            counters.get_or_create(&[(label, word.clone())]).inc_by(*count);
        }
        registry.register(name, help, counters);
    }
    registry.register("requests", "HTTP requests answered", shared.requests.by_status.clone());
    registry.register("request_seconds", "Time to answer one", shared.requests.seconds.clone());
    let mut text = String::new();
    encode(&mut text, &registry).expect("a String takes any text");
    with_header(text, "content-type", OPEN_METRICS).into_response()
}

fn flattened(actors: &[ActorView]) -> Vec<&ActorView> {
    actors.iter().flat_map(|actor| [actor].into_iter().chain(flattened(&actor.children))).collect()
}
