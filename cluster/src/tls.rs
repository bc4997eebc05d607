//! TLS 1.3 between nodes. A Core is known by its authority, whatever address it is dialled at.

use std::sync::Arc;

use anyhow::Result;
use tokio_rustls::{
    TlsAcceptor, TlsConnector,
    rustls::{
        self, CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore,
        ServerConfig, SignatureScheme, WantsVerifier,
        client::{
            Resumption, WebPkiServerVerifier,
            danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        },
        crypto::{self, CryptoProvider},
        pki_types::{CertificateDer, ServerName, UnixTime},
        server::{ResolvesServerCertUsingSni, WebPkiClientVerifier},
        version::TLS13,
    },
};

use crate::{
    Credentials,
    code::{Pin, pin_of},
};

/// The name in every Core node's certificate.
pub(crate) const CORE_NAME: &str = "core.jarvis.invalid";

fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::aws_lc_rs::default_provider())
}

fn server() -> Result<ConfigBuilder<ServerConfig, WantsVerifier>> {
    Ok(ServerConfig::builder_with_provider(provider()).with_protocol_versions(&[&TLS13])?)
}

fn roots(authority: CertificateDer<'_>) -> Result<Arc<RootCertStore>, rustls::Error> {
    let mut roots = RootCertStore::empty();
    roots.add(authority)?;
    Ok(Arc::new(roots))
}

/// A caller with no certificate gets through the handshake, since it may have come to pair.
pub(crate) fn acceptor(own: &Credentials) -> Result<TlsAcceptor> {
    let callers = WebPkiClientVerifier::builder_with_provider(roots(own.authority()?)?, provider());
    let config = server()?
        .with_client_cert_verifier(callers.allow_unauthenticated().build()?)
        .with_single_cert(own.certificates()?, own.private_key()?)?;
    Ok(Arc::new(config).into())
}

/// It has no certificate, so every handshake fails.
pub(crate) fn acceptor_of_nobody() -> Result<TlsAcceptor> {
    let config =
        server()?.with_no_client_auth().with_cert_resolver(Arc::new(ResolvesServerCertUsingSni::new()));
    Ok(Arc::new(config).into())
}

pub(crate) fn connector(pin: Pin, own: Option<&Credentials>) -> Result<TlsConnector> {
    let builder = ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Pinned { pin, provider: provider() }));
    let mut config = match own {
        Some(own) => builder.with_client_auth_cert(own.certificates()?, own.private_key()?)?,
        None => builder.with_no_client_auth(),
    };
    config.resumption = Resumption::disabled();
    Ok(Arc::new(config).into())
}

/// The usual verification, against whichever certificate of the Core's chain matches the pin.
#[derive(Debug)]
struct Pinned {
    pin: Pin,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        core: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let authority = chain.iter().find(|certificate| pin_of(certificate) == self.pin);
        let roots = roots(authority.ok_or(CertificateError::UnknownIssuer)?.clone())?;
        WebPkiServerVerifier::builder_with_provider(roots, self.provider.clone())
            .build()
            .map_err(|error| rustls::Error::General(error.to_string()))?
            .verify_server_cert(core, &[], name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
