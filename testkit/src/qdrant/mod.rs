//! A stand-in for a Qdrant server: its gRPC calls, as far as Jarvis makes them, over qdrant-edge.

mod convert;
mod engine;

use std::{
    convert::Infallible,
    future::ready,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    task::{Context, Poll},
    thread::{self, JoinHandle},
};

use engine::Engine;
use futures::future::{BoxFuture, Ready};
use tokio::{net::TcpSocket, sync::oneshot};
use tonic::{
    Status,
    body::Body,
    codegen::{Service, http},
    server::{Grpc, UnaryService},
    transport::{Server, server::TcpIncoming},
};
use tonic_prost::ProstCodec;

pub struct QdrantStandIn {
    address: SocketAddr,
    calls: Calls,
    serving: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    /// Keeps the port from other tests while it is stopped. It does not listen, so connections are refused.
    reserved: Option<TcpSocket>,
}

#[derive(Clone)]
struct Calls {
    engine: Arc<Engine>,
    api_key: Option<String>,
}

impl QdrantStandIn {
    pub fn start() -> Self {
        Self::start_with_key(None)
    }

    pub fn start_with_key(api_key: Option<&str>) -> Self {
        let socket = bind((Ipv4Addr::LOCALHOST, 0).into());
        let calls = Calls { engine: Arc::new(Engine::new()), api_key: api_key.map(str::to_owned) };
        let mut stand_in =
            Self { address: socket.local_addr().unwrap(), calls, serving: None, reserved: Some(socket) };
        stand_in.restart();
        stand_in
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn has_collections(&self) -> bool {
        !self.calls.engine.list(Default::default()).unwrap().collections.is_empty()
    }

    /// Cuts every connection.
    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.serving.take() {
            drop(stop);
            thread.join().unwrap();
            self.reserved = Some(bind(self.address));
        }
    }

    /// On the same port, with the same data.
    pub fn restart(&mut self) {
        self.stop();
        let (socket, calls) = (self.reserved.take().unwrap(), self.calls.clone());
        let ((stop, stopped), (listening, is_listening)) = (oneshot::channel(), std::sync::mpsc::channel());
        // Its own runtime, whose end ends its connections.
        let thread = thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let incoming = TcpIncoming::from(socket.listen(128).unwrap()).with_nodelay(Some(true));
                listening.send(()).unwrap();
                tokio::select! {
                    served = Server::builder().serve_with_incoming(calls, incoming) => served.unwrap(),
                    _ = stopped => {}
                }
            })
        });
        is_listening.recv().unwrap();
        self.serving = Some((stop, thread));
    }
}

impl Drop for QdrantStandIn {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.serving.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn bind(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

impl Service<http::Request<Body>> for Calls {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let given = request.headers().get("api-key").and_then(|key| key.to_str().ok());
        if self.api_key.is_some() && self.api_key.as_deref() != given {
            return Box::pin(ready(Ok(Status::unauthenticated("Invalid API key or JWT").into_http())));
        }
        match request.uri().path() {
            "/qdrant.Collections/List" => self.answer(request, Engine::list),
            "/qdrant.Collections/CollectionExists" => self.answer(request, Engine::exists),
            "/qdrant.Collections/Create" => self.answer(request, Engine::create),
            "/qdrant.Collections/Delete" => self.answer(request, Engine::remove),
            "/qdrant.Points/CreateFieldIndex" => self.answer(request, Engine::index),
            "/qdrant.Points/Upsert" => self.answer(request, Engine::upsert),
            "/qdrant.Points/Delete" => self.answer(request, Engine::delete),
            "/qdrant.Points/Get" => self.answer(request, Engine::get),
            "/qdrant.Points/Query" => self.answer(request, Engine::query),
            other => Box::pin(ready(Ok(Status::unimplemented(other).into_http()))),
        }
    }
}

struct Call<Asked, Answer>(Arc<Engine>, fn(&Engine, Asked) -> Result<Answer, Status>);

impl<Asked, Answer> UnaryService<Asked> for Call<Asked, Answer> {
    type Response = Answer;
    type Future = Ready<Result<tonic::Response<Answer>, Status>>;

    fn call(&mut self, request: tonic::Request<Asked>) -> Self::Future {
        futures::future::ready(self.1(&self.0, request.into_inner()).map(tonic::Response::new))
    }
}

impl Calls {
    fn answer<Asked: prost::Message + Default + 'static, Answer: prost::Message + 'static>(
        &self,
        request: http::Request<Body>,
        method: fn(&Engine, Asked) -> Result<Answer, Status>,
    ) -> BoxFuture<'static, Result<http::Response<Body>, Infallible>> {
        let call = Call(self.engine.clone(), method);
        Box::pin(async move { Ok(Grpc::new(ProstCodec::default()).unary(call, request).await) })
    }
}
