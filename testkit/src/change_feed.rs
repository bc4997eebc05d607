//! A page's end of `/api/changes`.

use std::net::SocketAddr;

use futures::StreamExt;
use jarvis_protocol::{Change, Topic};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async, tungstenite::client::IntoClientRequest,
};

use crate::PATIENCE;

pub struct ChangeFeed {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    /// Every topic read so far.
    pub seen: Vec<Topic>,
}

impl ChangeFeed {
    /// As the gateway's own page would.
    pub async fn open(gateway: SocketAddr, token: &str) -> Self {
        let mut request = format!("ws://{gateway}/api/changes").into_client_request().unwrap();
        let headers = [
            ("origin", format!("http://{gateway}")),
            ("sec-websocket-protocol", format!("jarvis, bearer.{token}")),
        ];
        for (name, value) in headers {
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        Self { socket: connect_async(request).await.unwrap().0, seen: Vec::new() }
    }

    /// Reads on until each of `topics` has come.
    pub async fn until(&mut self, topics: &[Topic]) {
        let start = self.seen.len();
        while !topics.iter().all(|topic| self.seen[start..].contains(topic)) {
            let frame = tokio::time::timeout(PATIENCE, self.socket.next()).await;
            let frame =
                frame.unwrap_or_else(|_| panic!("waited for {topics:?}, and got {:?}", &self.seen[start..]));
            if let Ok(Change { topic }) = serde_json::from_slice(&frame.unwrap().unwrap().into_data()) {
                self.seen.push(topic);
            }
        }
    }
}
