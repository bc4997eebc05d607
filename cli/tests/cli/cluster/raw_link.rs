//! A device's link with no Bridge behind it, so that a test chooses every frame.

use std::{net::SocketAddr, sync::Arc};

use jarvis_testkit::{PATIENCE, wire};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{
    TlsConnector,
    client::TlsStream,
    rustls::{
        ClientConfig, RootCertStore,
        crypto::{CryptoProvider, aws_lc_rs},
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use super::*;

const OWN_ACTOR: u64 = 9;

pub struct Keys {
    pub chain: Vec<CertificateDer<'static>>,
    pub key: PrivateKeyDer<'static>,
}

impl Keys {
    pub fn read(credentials: &Value) -> Self {
        let pem = |name: &str| credentials[name].as_str().unwrap().as_bytes();
        Self {
            chain: CertificateDer::pem_slice_iter(pem("chain")).map(Result::unwrap).collect(),
            key: PrivateKeyDer::from_pem_slice(pem("key")).unwrap(),
        }
    }

    pub fn of(laptop: &Home) -> Self {
        Self::read(&pairing_file(laptop)["credentials"])
    }
}

pub fn pairing_file(laptop: &Home) -> Value {
    serde_json::from_slice(&std::fs::read(laptop.path("pairing.json")).unwrap()).unwrap()
}

pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

pub async fn secure(address: SocketAddr, trusted: &Keys, own: Option<&Keys>) -> TlsStream<TcpStream> {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.chain[1].clone()).unwrap();
    let builder =
        ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
    let builder = builder.with_root_certificates(roots);
    let config = match own {
        Some(own) => builder.with_client_auth_cert(own.chain.clone(), own.key.clone_key()).unwrap(),
        None => builder.with_no_client_auth(),
    };
    let socket = TcpStream::connect(address).await.unwrap();
    let name = "core.jarvis.invalid".try_into().unwrap();
    TlsConnector::from(Arc::new(config)).connect(name, socket).await.unwrap()
}

pub async fn read_frame(stream: &mut (impl AsyncRead + Unpin)) -> std::io::Result<Vec<u8>> {
    let mut frame = vec![0; tokio::time::timeout(PATIENCE, stream.read_u64()).await.unwrap()? as usize];
    stream.read_exact(&mut frame).await?;
    Ok(frame)
}

pub async fn write_frame(stream: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> std::io::Result<()> {
    stream.write_all(&[&(frame.len() as u64).to_be_bytes(), frame].concat()).await?;
    stream.flush().await
}

pub struct RawLink {
    pub stream: TlsStream<TcpStream>,
    /// The Core's one remotable actor.
    pub mailroom: u64,
}

impl RawLink {
    /// Also gives the answer to the greeting.
    pub async fn greet(mut stream: TlsStream<TcpStream>, protocol: u32) -> std::io::Result<(Self, Value)> {
        let greeting = json!({ "protocol": protocol, "purpose": "link", "run": 1 });
        write_frame(&mut stream, greeting.to_string().as_bytes()).await?;
        let answer = serde_json::from_slice(&read_frame(&mut stream).await?).unwrap();
        Ok((Self { stream, mailroom: 0 }, answer))
    }

    /// ractor_cluster's handshake, as an honest Bridge makes it.
    pub async fn shake_hands(&mut self, name: &str) {
        self.send(&wire::name(name)).await;
        let challenge = self.until(|frame| wire::field(frame, &[1, 4])).await;
        let challenge = wire::number_at(&challenge, &[3]).unwrap_or(0) as u32;
        let digest = Sha256::digest([challenge.to_be_bytes().as_slice(), b"jarvis"].concat());
        self.send(&wire::handshake(5, &[&wire::number(1, 1), &wire::nested(2, &[&digest])])).await;
        self.mailroom = self.until(|frame| wire::number_at(frame, &[3, 5, 2, 1])).await;
        for frame in [wire::spawn(OWN_ACTOR), wire::join(wire::GROUP, OWN_ACTOR), wire::control(9, &[])] {
            self.send(&frame).await;
        }
    }

    pub async fn send(&mut self, frame: &[u8]) {
        write_frame(&mut self.stream, frame).await.unwrap();
    }

    pub async fn tell(&mut self, letter: &Value) {
        self.send(&wire::cast(self.mailroom, "1/tell/0", letter.to_string().as_bytes(), &[])).await;
    }

    pub async fn next_letter(&mut self) -> Value {
        serde_json::from_slice(&self.until(|frame| wire::field(frame, &[2, 1, 2])).await).unwrap()
    }

    /// Why the Core ended the link, having sent no letter and no list of peers first.
    pub async fn farewell(mut self) -> Refusal {
        let farewell = |frame: &[u8]| {
            assert_eq!((wire::field(frame, &[2]), wire::field(frame, &[3, 8])), (None, None));
            wire::field(frame, &[100])
        };
        let cause = serde_json::from_slice(&self.until(farewell).await).unwrap();
        assert!(read_frame(&mut self.stream).await.is_err(), "the link is still open");
        cause
    }

    /// Why the Core ended the link, whatever came first.
    pub async fn parting_words(mut self) -> Refusal {
        serde_json::from_slice(&self.until(|frame| wire::field(frame, &[100])).await).unwrap()
    }

    async fn until<T>(&mut self, pick: impl Fn(&[u8]) -> Option<T>) -> T {
        loop {
            let frame = read_frame(&mut self.stream).await.expect("an open link");
            match pick(&frame) {
                Some(picked) => return picked,
                None if frame.is_empty() => self.send(&[]).await,
                None => assert_eq!(wire::field(&frame, &[100]).map(String::from_utf8), None),
            }
        }
    }
}
