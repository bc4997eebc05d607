//! Failures: `PanelError` for whoever runs the panel, and a `Refusal` for whoever calls it.

use std::{io, path::PathBuf};

use jarvis_protocol::{ErrorCode, Refusal};
use warp::{
    Reply,
    http::StatusCode,
    reject::Reject,
    reply::{Response, json, with_status},
};

#[derive(Debug, thiserror::Error)]
pub enum PanelError {
    #[error("cannot listen on port {port}: {cause}; stop what uses it, or change `port` under [panel]")]
    Listen { port: u16, cause: io::Error },
    #[error("another Jarvis in this home has the dashboard; `jarvis dashboard` opens that one")]
    Taken,
    #[error("no dashboard is served from this home; start `jarvis up` or `jarvis bridge`")]
    NotRunning,
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot make a client for the Core: {0}")]
    Client(#[from] reqwest::Error),
}

impl From<PanelError> for Refusal {
    fn from(error: PanelError) -> Self {
        Self::unavailable(error)
    }
}

/// A `Refusal` as an HTTP response.
#[derive(Clone, Debug)]
pub(crate) struct Refused(pub StatusCode, pub Refusal);

impl Reject for Refused {}

impl Refused {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Refusal::new(code, message).into()
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        let status = StatusCode::from_u16(refusal.code.http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        Self(status, refusal)
    }
}

impl From<PanelError> for Refused {
    fn from(error: PanelError) -> Self {
        Refusal::from(error).into()
    }
}

impl Reply for Refused {
    fn into_response(self) -> Response {
        with_status(json(&self.1), self.0).into_response()
    }
}
