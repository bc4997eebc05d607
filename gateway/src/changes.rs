//! The WebSocket on which a page learns what to read again.

use std::{convert::Infallible, sync::Arc};

use futures::{StreamExt, stream::BoxStream};
use jarvis_protocol::{Change, Topic};
use tokio::time::{Instant, interval_at};
use warp::{http::HeaderMap, reply::Response, ws::Ws};

use crate::{
    Shared, access,
    auth::Caller,
    error::Refused,
    settings::seconds,
    socket::{Ending, Socket},
    websocket,
};

pub async fn upgrade(
    shared: Arc<Shared>,
    caller: Caller,
    headers: HeaderMap,
    ws: Option<Ws>,
) -> Result<Response, Refused> {
    // Before the answer, so that nothing falls between what the page then reads and the first frame.
    let topics = shared.steward()?.changes(caller.member, access::is_admin(&shared, caller).await?);
    websocket::accept(shared, caller, &headers, ws, move |shared, mut socket| async move {
        let ending = websocket::while_admitted(&shared, caller, push(&shared, topics, &mut socket)).await;
        socket.close(ending).await;
    })
}

async fn push(
    shared: &Shared,
    mut topics: BoxStream<'static, Topic>,
    socket: &mut Socket,
) -> Result<Infallible, Ending> {
    let Socket { inbound, outbound, ids } = socket;
    // The page has nothing to say, but its pongs and its leaving must be read.
    let receiving = async {
        loop {
            let _ = inbound.next(*ids).await?;
        }
    };
    let sending = async {
        let every = seconds(shared.settings.ping_seconds);
        let mut pings = interval_at(Instant::now() + every, every);
        loop {
            tokio::select! {
                topic = topics.next() => outbound.send(&Change { topic: topic.ok_or(Ending::Stopping)? }).await?,
                _ = pings.tick() => outbound.ping().await?,
            }
        }
    };
    tokio::select! {
        ending = receiving => ending,
        ending = sending => ending,
    }
}
