//! The dashboard's files, built into the program, and the route that serves them.

use include_dir::{Dir, include_dir};
use warp::{
    Filter, Reply,
    filters::BoxedFilter,
    http::{HeaderValue, StatusCode, header},
    path::Tail,
    reply::{Response, with_header, with_status},
};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/dist");

const INDEX: &str = "index.html";
/// The page shows what strangers said and what tools returned, so nothing but its own files may load or run.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const NOT_BUILT: &str =
    "This jarvis was built without its dashboard. Install Node.js 20 and npm, and build it again.";

pub fn is_built() -> bool {
    FILES.contains(INDEX)
}

/// `GET /` and the files that it loads. Any other path is left to the next route.
pub fn pages() -> BoxedFilter<(Response,)> {
    let known = warp::path::tail().and_then(|path: Tail| async move {
        file(path.as_str()).map(guarded).ok_or_else(warp::reject::not_found)
    });
    known.and(warp::get()).boxed()
}

fn file(path: &str) -> Option<Response> {
    let name = if path.is_empty() { INDEX } else { path };
    let Some(file) = FILES.get_file(name) else {
        return (name == INDEX)
            .then(|| with_status(NOT_BUILT, StatusCode::SERVICE_UNAVAILABLE).into_response());
    };
    // An asset's name holds a hash of its content.
    let caching = if name.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-cache" };
    let kind = mime_guess::from_path(name).first_or_octet_stream();
    let typed = with_header(file.contents(), header::CONTENT_TYPE, kind.as_ref());
    Some(with_header(typed, header::CACHE_CONTROL, caching).into_response())
}

fn guarded(mut response: Response) -> Response {
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        (header::REFERRER_POLICY, HeaderValue::from_static("no-referrer")),
    ]);
    response
}
