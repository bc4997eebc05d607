//! A relay that can be cut, as a cable is: nothing passes, and neither end is told.

use std::{
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split},
    net::{TcpListener, TcpStream, UnixListener, UnixStream},
    sync::watch,
    task::{JoinHandle, JoinSet},
};

#[derive(Clone, Debug)]
pub enum Endpoint {
    /// `HOST:PORT`.
    Tcp(String),
    Unix(PathBuf),
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

#[derive(Default)]
struct Route {
    target: Option<Endpoint>,
    is_cut: bool,
}

/// Runs on the caller's runtime. Dropping it ends its connections.
pub struct Proxy {
    route: watch::Sender<Route>,
    task: JoinHandle<()>,
}

enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Proxy {
    pub async fn on_loopback() -> (Self, SocketAddr) {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let address = listener.local_addr().expect("a bound address");
        (Self::serve(Listener::Tcp(listener)), address)
    }

    pub fn on_socket(path: &Path) -> Self {
        Self::serve(Listener::Unix(UnixListener::bind(path).expect("a short path that is free")))
    }

    /// Where new connections go. With no target, as at first, they are closed.
    pub fn lead_to(&self, target: Option<Endpoint>) {
        self.route.send_modify(|route| route.target = target);
    }

    /// Holds back every byte, new connection and hang-up until `mend`.
    pub fn cut(&self) {
        self.route.send_modify(|route| route.is_cut = true);
    }

    /// What was held back arrives late, on the connections that neither end gave up.
    pub fn mend(&self) {
        self.route.send_modify(|route| route.is_cut = false);
    }

    fn serve(listener: Listener) -> Self {
        let (route, watching) = watch::channel(Route::default());
        let task = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            loop {
                tokio::select! {
                    accepted = listener.accept() => if let Ok(near) = accepted {
                        relays.spawn(relay(near, watching.clone()));
                    },
                    Some(_) = relays.join_next() => {}
                }
            }
        });
        Self { route, task }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Listener {
    async fn accept(&self) -> io::Result<Box<dyn Stream>> {
        match self {
            Self::Tcp(listener) => without_delay(listener.accept().await?.0),
            Self::Unix(listener) => Ok(Box::new(listener.accept().await?.0)),
        }
    }
}

fn without_delay(stream: TcpStream) -> io::Result<Box<dyn Stream>> {
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

async fn relay(near: Box<dyn Stream>, mut route: watch::Receiver<Route>) -> io::Result<()> {
    let far: Box<dyn Stream> = match whole(&mut route).await? {
        Some(Endpoint::Tcp(address)) => without_delay(TcpStream::connect(address).await?)?,
        Some(Endpoint::Unix(path)) => Box::new(UnixStream::connect(path).await?),
        None => return Ok(()),
    };
    let ((from_near, to_near), (from_far, to_far)) = (split(near), split(far));
    // A direction that breaks leaves the other to deliver what it has read.
    let (outward, back) =
        tokio::join!(pump(from_near, to_far, route.clone()), pump(from_far, to_near, route));
    outward.and(back)
}

async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut route: watch::Receiver<Route>,
) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let read = from.read(&mut buffer).await;
        whole(&mut route).await?;
        match read {
            Ok(0) | Err(_) => return to.shutdown().await,
            Ok(count) => to.write_all(&buffer[..count]).await?,
        }
    }
}

/// Waits for the route not to be cut, and gives its target.
async fn whole(route: &mut watch::Receiver<Route>) -> io::Result<Option<Endpoint>> {
    Ok(route.wait_for(|route| !route.is_cut).await.map_err(io::Error::other)?.target.clone())
}
