//! The loopback address that the browser comes back to.

use std::{collections::BTreeMap, net::Ipv4Addr, time::Duration};

use futures::{StreamExt, stream};
use reqwest::Url;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    time::timeout,
};

const PATH: &str = "/callback";
const MAX_HEAD_BYTES: u64 = 64 << 10;
/// Browsers open connections that they never use, so several are read side by side.
const MAX_VISITS: usize = 32;
const VISIT_PATIENCE: Duration = Duration::from_secs(20);

type Parameters = BTreeMap<String, String>;

pub struct Redirect {
    listener: TcpListener,
    address: String,
}

impl Redirect {
    pub async fn listen(port: Option<u16>) -> Result<Self, String> {
        let busy =
            |error| format!("the port for its redirect cannot be used ({error}). Give another with --port");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await.map_err(busy)?;
        // Services that want an exact address take "localhost", and those that allow any port, the number.
        let host = if port.is_some() { "localhost" } else { "127.0.0.1" };
        let address = format!("http://{host}:{}{PATH}", listener.local_addr().map_err(busy)?.port());
        Ok(Self { listener, address })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// The query of the first visit that has this `state`. Any other is turned away.
    pub async fn answer_to(self, state: &str) -> Parameters {
        let connections = stream::unfold(self.listener, |listener| async move {
            let accepted = listener.accept().await;
            Some((accepted, listener))
        });
        let visits = connections.map(|accepted| async move {
            timeout(VISIT_PATIENCE, visit(accepted.ok()?.0, state)).await.ok().flatten()
        });
        let mut visits = Box::pin(visits.buffer_unordered(MAX_VISITS));
        loop {
            if let Some(Some(parameters)) = visits.next().await {
                return parameters;
            }
        }
    }
}

async fn visit(mut browser: TcpStream, state: &str) -> Option<Parameters> {
    let mut head = BufReader::new((&mut browser).take(MAX_HEAD_BYTES)).lines();
    let request = head.next_line().await.ok()??;
    // Closing with headers unread would reset the connection, and the page would not be shown.
    while head.next_line().await.ok()?.is_some_and(|header| !header.is_empty()) {}
    let parameters = query_of(&request).filter(|query| query.get("state").is_some_and(|sent| sent == state));
    let (status, text) = match parameters {
        Some(_) => ("200 OK", "Jarvis has the answer. You can close this page."),
        None => ("400 Bad Request", "This is not the login that Jarvis is waiting for."),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncache-control: no-store\r\nconnection: close\r\n\
         content-length: {}\r\n\r\n{text}",
        text.len()
    );
    let _ = browser.write_all(response.as_bytes()).await;
    parameters
}

fn query_of(request: &str) -> Option<Parameters> {
    let target = request.strip_prefix("GET ")?.split(' ').next()?;
    let url = Url::parse(&format!("http://localhost{target}")).ok()?;
    (url.path() == PATH).then(|| url.query_pairs().into_owned().collect())
}
