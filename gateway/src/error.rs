//! Failures: `GatewayError` for whoever runs the gateway, and a `Refusal` for whoever calls it.

use std::{convert::Infallible, io, net::SocketAddr};

use jarvis_protocol::{ErrorCode, Refusal};
use jarvis_store::StoreError;
use warp::{
    Rejection, Reply,
    http::{HeaderValue, StatusCode, header},
    reject::{LengthRequired, MethodNotAllowed, PayloadTooLarge, Reject},
    reply::Response,
};

use crate::{route_table::SMALL_BODY_BYTES, throttle};

#[derive(Debug, thiserror::Error)]
pub enum GatewayError {
    #[error("cannot listen on {address}: {cause}; stop what uses it, or change `listen` under [gateway]")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot use {} for TLS: {cause}; under [gateway.tls], name a PEM certificate and its own key", file.display())]
    Tls { file: std::path::PathBuf, cause: String },
    #[error("a password has 8 to 256 characters; choose another")]
    PasswordLength,
    #[error("cannot make a secret, hash or token: {0}")]
    Crypto(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl GatewayError {
    pub(crate) fn crypto(error: impl ToString) -> Self {
        Self::Crypto(error.to_string())
    }
}

/// A `Refusal` as an HTTP response.
#[derive(Clone, Debug)]
pub(crate) struct Refused {
    pub refusal: Refusal,
    status: StatusCode,
}

impl Reject for Refused {}

impl Refused {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let status = StatusCode::from_u16(code.http_status()).unwrap_or(StatusCode::BAD_REQUEST);
        Self { refusal: Refusal::new(code, message), status }
    }

    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Malformed, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Unauthorized, message).with_status(StatusCode::FORBIDDEN)
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn body_over(limit: usize) -> Self {
        Self::new(ErrorCode::TooLarge, format!("this request's body is limited to {limit} bytes; send less"))
    }

    pub fn length_required() -> Self {
        Self::new(ErrorCode::Malformed, "send a JSON body, with a Content-Length")
            .with_status(StatusCode::LENGTH_REQUIRED)
    }

    /// Gives warp's own rejections the same shape as ours.
    pub async fn recover(rejection: Rejection) -> Result<Self, Infallible> {
        Ok(if let Some(refused) = rejection.find::<Self>() {
            refused.clone()
        } else if rejection.find::<PayloadTooLarge>().is_some() {
            Self::body_over(SMALL_BODY_BYTES as usize)
        } else if rejection.find::<LengthRequired>().is_some() {
            Self::length_required()
        } else if rejection.find::<MethodNotAllowed>().is_some() {
            Self::new(ErrorCode::Malformed, "this route takes another method; see docs/api.md")
                .with_status(StatusCode::METHOD_NOT_ALLOWED)
        } else if rejection.is_not_found() {
            Self::new(ErrorCode::NotFound, "no such route; see docs/api.md")
        } else {
            Self::new(ErrorCode::Malformed, "the request's headers or body are unreadable; see docs/api.md")
        })
    }
}

impl Reply for Refused {
    fn into_response(self) -> Response {
        let mut response =
            warp::reply::with_status(warp::reply::json(&self.refusal), self.status).into_response();
        let headers = response.headers_mut();
        match self.status {
            StatusCode::UNAUTHORIZED => {
                headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            StatusCode::TOO_MANY_REQUESTS => {
                headers.insert(header::RETRY_AFTER, throttle::WINDOW.as_secs().into())
            }
            _ => None,
        };
        response
    }
}

impl From<GatewayError> for Refused {
    fn from(error: GatewayError) -> Self {
        use StoreError::{Forbidden, Invalid, NotFound, UsernameTaken, WorkspaceNameTaken};
        match error {
            GatewayError::Store(NotFound) => {
                Self::new(ErrorCode::NotFound, "you have no such Session; GET /api/sessions lists yours")
            }
            GatewayError::Store(Forbidden(cause)) => Self::forbidden(cause),
            GatewayError::Store(Invalid(_) | UsernameTaken(_) | WorkspaceNameTaken(_))
            | GatewayError::PasswordLength => Self::malformed(error.to_string()),
            _ => {
                // The caller may be a stranger, so the cause goes to the log.
                tracing::error!(%error, "a request failed");
                Self::new(
                    ErrorCode::Unavailable,
                    "the Core cannot serve this now; try again, and see its log for the cause",
                )
            }
        }
    }
}

/// For a query whose `NotFound` is about something other than a Session.
pub(crate) fn or_absent<T>(found: Result<T, StoreError>, message: &str) -> Result<T, Refused> {
    found.map_err(|error| match error {
        StoreError::NotFound => Refused::new(ErrorCode::NotFound, message),
        other => other.into(),
    })
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.code, refusal.message)
    }
}

impl From<StoreError> for Refused {
    fn from(error: StoreError) -> Self {
        GatewayError::from(error).into()
    }
}
