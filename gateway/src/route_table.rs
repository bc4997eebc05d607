//! What a row of the route table is made of. Each row gives both a filter and its part of the OpenAPI document.

use std::{net::SocketAddr, sync::Arc};

use jarvis_protocol::{ErrorCode, Refusal};
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use warp::{
    Filter, Rejection, Reply,
    filters::BoxedFilter,
    http::{HeaderMap, StatusCode},
    reply::Response,
    ws::Ws,
};

use crate::{
    Shared,
    access::Access,
    auth::{self, Caller},
    error::Refused,
    listening::Peer,
    upload::{Upload, upload},
};

pub const SMALL_BODY_BYTES: u64 = 16 * 1024;

/// Who may use a route. The filter gives what its handler is told of them.
pub struct Who<F> {
    pub filter: F,
    access: Option<Access>,
}

pub fn anyone(shared: &Arc<Shared>) -> Who<BoxedFilter<(Arc<Shared>, Option<SocketAddr>)>> {
    let shared = shared.clone();
    let address = warp::ext::optional().map(|peer: Option<Peer>| peer.map(|Peer(address)| address));
    Who { filter: warp::any().map(move || shared.clone()).and(address).boxed(), access: None }
}

pub fn callers_with(access: Access, shared: &Arc<Shared>) -> Who<BoxedFilter<(Arc<Shared>, Caller)>> {
    let shared = shared.clone();
    let admit = move |headers: HeaderMap| {
        let shared = shared.clone();
        async move {
            let caller = auth::authenticate(&shared, &headers).await?;
            access.require(&shared, caller).await?;
            Ok::<_, Rejection>((shared, caller))
        }
    };
    Who { filter: warp::header::headers_cloned().and_then(admit).untuple_one().boxed(), access: Some(access) }
}

/// What a request brings, beside its path.
pub struct Takes<F> {
    pub filter: F,
    query: &'static str,
    body: Option<fn(&mut SchemaGenerator) -> Schema>,
}

pub fn nothing() -> Takes<BoxedFilter<()>> {
    Takes { filter: warp::any().boxed(), query: "", body: None }
}

/// `names` are divided by spaces.
pub fn query(names: &'static str) -> Takes<BoxedFilter<(String,)>> {
    Takes {
        filter: warp::query::raw().or(warp::any().map(String::new)).unify().boxed(),
        query: names,
        body: None,
    }
}

pub fn socket() -> Takes<BoxedFilter<(HeaderMap, Option<Ws>)>> {
    let upgrade = warp::ws().map(Some).or(warp::any().map(|| None)).unify();
    Takes { filter: warp::header::headers_cloned().and(upgrade).boxed(), query: "", body: None }
}

pub fn body<T: JsonSchema>(limit: usize) -> Takes<BoxedFilter<(Upload,)>> {
    Takes { filter: upload(limit), query: "", body: Some(SchemaGenerator::subschema_for::<T>) }
}

/// Reads JSON whatever the Content-Type says, since `curl -d` calls it a form.
pub fn small_body<T: DeserializeOwned + JsonSchema + Send + 'static>(
    shape: &'static str,
) -> Takes<BoxedFilter<(T,)>> {
    let bytes =
        warp::body::content_length_limit(SMALL_BODY_BYTES).and(warp::body::bytes().map(Vec::<u8>::from));
    let parsed = bytes.and_then(move |bytes: Vec<u8>| async move {
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).map_err(|error| {
            // serde's own message could quote a password.
            let (line, column) = (error.line(), error.column());
            let message = format!("the body is wrong at line {line}, column {column}; send {shape}");
            Rejection::from(Refused::new(ErrorCode::Malformed, message))
        })
    });
    Takes { filter: parsed.boxed(), query: "", body: Some(SchemaGenerator::subschema_for::<T>) }
}

/// What a handler gives. `How` only keeps the implementations apart.
pub trait Answer<How>: Send + 'static {
    fn response(self) -> Response;
    fn describe(schemas: &mut SchemaGenerator) -> Value;
}

pub enum AsJson {}
pub enum AsIs {}

impl<T: Serialize + JsonSchema + Send + 'static> Answer<AsJson> for T {
    fn response(self) -> Response {
        warp::reply::json(&self).into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        json!({ "200": { "description": "Done", "content": content(schemas.subschema_for::<T>()) } })
    }
}

impl Answer<AsIs> for StatusCode {
    fn response(self) -> Response {
        self.into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "2XX": { "description": "Done, or begun. There is no body." } })
    }
}

impl Answer<AsIs> for Response {
    fn response(self) -> Response {
        self
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({ "101": { "description": "A WebSocket" } })
    }
}

pub struct Row<'a, W, T> {
    pub method: &'a str,
    /// As written: text in quotation marks, or the type of an id.
    pub segments: &'a [&'a str],
    pub who: &'a Who<W>,
    pub takes: &'a Takes<T>,
    pub summary: &'a str,
}

pub struct Table {
    filters: Vec<BoxedFilter<(Response,)>>,
    paths: Value,
    schemas: SchemaGenerator,
}

impl Table {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { filters: Vec::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    pub fn add<How, A: Answer<How>>(
        &mut self,
        Row { method, segments, who, takes, summary }: Row<impl Sized, impl Sized>,
        filter: impl Filter<Extract = (Result<A, Refused>,), Error = Rejection> + Send + Sync + 'static,
    ) {
        self.filters
            .push(filter.map(|answer: Result<A, Refused>| answer.map(A::response).into_response()).boxed());
        let path = segments
            .iter()
            .map(|segment| if segment.starts_with('"') { segment.trim_matches('"') } else { "{id}" });
        let path = format!("/api/{}", path.collect::<Vec<_>>().join("/"));
        let parameter = |name, place| json!({ "name": name, "in": place, "required": place == "path", "schema": { "type": "string" } });
        let id = path.contains("{id}").then(|| parameter("id", "path"));
        let parameters =
            id.into_iter().chain(takes.query.split_whitespace().map(|name| parameter(name, "query")));
        let mut operation = json!({
            "summary": summary,
            "description": who.access.map_or("Needs no token.", Access::description),
            "parameters": Value::from_iter(parameters),
            "responses": A::describe(&mut self.schemas),
        });
        operation["responses"]["default"] = json!({ "$ref": "#/components/responses/Refusal" });
        if who.access.is_none() {
            operation["security"] = json!([]);
        }
        if let Some(schema) = takes.body {
            operation["requestBody"] =
                json!({ "required": true, "content": content(schema(&mut self.schemas)) });
        }
        self.paths[path][method] = operation;
    }

    /// The routes, and their OpenAPI document.
    pub fn finish(mut self) -> (BoxedFilter<(Response,)>, Value) {
        let refusal =
            json!({ "description": "Refused", "content": content(self.schemas.subschema_for::<Refusal>()) });
        let document = json!({
            "openapi": "3.1.0",
            "info": { "title": "Jarvis", "version": env!("CARGO_PKG_VERSION") },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": {
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
                "responses": { "Refusal": refusal },
                "schemas": self.schemas.take_definitions(true),
            },
        });
        (either(self.filters), document)
    }
}

/// As a balanced tree, since a request's future is as deep as the chain that it passes through.
fn either(mut filters: Vec<BoxedFilter<(Response,)>>) -> BoxedFilter<(Response,)> {
    match filters.len() {
        0 | 1 => filters.pop().expect("the table is not empty"),
        length => {
            let later = filters.split_off(length / 2);
            either(filters).or(either(later)).unify().boxed()
        }
    }
}

fn content(schema: Schema) -> Value {
    json!({ "application/json": { "schema": schema } })
}
