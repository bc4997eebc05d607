//! The Bridge's panel: a loopback listener that serves the dashboard, gives it this computer's controls, and
//! passes `/api` on to the Core.
//!
//! This crate knows no actor, audio or database: it acts through a `Computer`, and shows what is on a `Board`.

mod board;
mod error;
mod folder;
mod passes;
mod proxy;
mod routes;
mod settings;
mod settings_file;
mod socket;

use std::{fs::File, io, net::Ipv4Addr, num::NonZeroU16, sync::Arc, time::Duration};

pub use board::{Audience, Board, Reader};
pub use error::PanelError;
pub use folder::{PanelFolder, SignInLink};
use futures::future::BoxFuture;
use jarvis_protocol::{PanelAction, Refusal, Tokens};
use serde_json::Value;
pub use settings::{GatewayUrl, PanelSettings};
pub use settings_file::{changed_fields, write_settings};
use tokio::{
    net::{TcpListener, TcpSocket},
    task::JoinHandle,
    time::timeout,
};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

const STOP_ALLOWANCE: Duration = Duration::from_secs(2);
const BACKLOG: u32 = 128;

/// What stands behind the panel. A `Refusal` goes to the page as it is.
pub trait Computer: Send + Sync {
    /// The caller has a key.
    fn act(&self, action: PanelAction) -> BoxFuture<'_, Result<Value, Refusal>>;

    /// A login at the Core, for a caller who has a key.
    fn log_in(&self) -> BoxFuture<'_, Result<Tokens, Refusal>>;

    /// Where the Core's gateway is now, such as `http://127.0.0.1:7412`.
    fn gateway(&self) -> BoxFuture<'_, Result<String, Refusal>>;
}

/// A listening panel. Dropping it stops it too, without waiting.
pub struct Panel {
    server: JoinHandle<()>,
    sockets: TaskTracker,
    running: DropGuard,
    _claim: File,
}

struct Shared {
    port: u16,
    folder: PanelFolder,
    board: Board,
    computer: Arc<dyn Computer>,
    client: reqwest::Client,
    sockets: TaskTracker,
    stopping: CancellationToken,
}

impl Panel {
    /// With no `port` it takes the last one if that is free, so that an open page finds it again.
    pub async fn start(
        folder: PanelFolder,
        port: Option<NonZeroU16>,
        board: Board,
        computer: Arc<dyn Computer>,
    ) -> Result<Self, PanelError> {
        let (client, claim) = (proxy::client()?, folder.claim().await?);
        let chosen = port.map_or(0, NonZeroU16::get);
        let last = folder.last_port().filter(|_| port.is_none()).and_then(|last| listen(last).ok());
        let (listener, port) = last
            .map_or_else(|| listen(chosen), Ok)
            .map_err(|cause| PanelError::Listen { port: chosen, cause })?;
        folder.remember_port(port)?;
        let (sockets, stopping) = (TaskTracker::new(), CancellationToken::new());
        let shared = Shared {
            port,
            folder,
            board,
            computer,
            client,
            sockets: sockets.clone(),
            stopping: stopping.clone(),
        };
        let server = warp::serve(routes::routes(Arc::new(shared)))
            .incoming(listener)
            .graceful(stopping.clone().cancelled_owned());
        Ok(Self {
            server: tokio::spawn(server.run()),
            sockets,
            running: stopping.drop_guard(),
            _claim: claim,
        })
    }

    pub async fn stop(mut self) {
        drop(self.running);
        self.sockets.close();
        let _ = timeout(STOP_ALLOWANCE, async { tokio::join!(&mut self.server, self.sockets.wait()) }).await;
        self.server.abort();
    }
}

fn listen(port: u16) -> io::Result<(TcpListener, u16)> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.set_nodelay(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let port = socket.local_addr()?.port();
    Ok((socket.listen(BACKLOG)?, port))
}
