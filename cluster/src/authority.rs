//! The installation's certificate authority, which every Core node holds and no device does.

use anyhow::{Context, Result};
use jarvis_protocol::DeviceId;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose, PublicKeyData, SubjectPublicKeyInfo,
};
use serde::{Deserialize, Serialize};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

use crate::{
    Identity,
    code::{Pin, pin_of},
    tls::CORE_NAME,
};

pub struct Authority {
    certificate: String,
    issuer: Issuer<'static, KeyPair>,
    pin: Pin,
}

/// What one node proves itself with, as PEM. It has no `Debug`, so that it cannot be logged.
#[derive(Clone, Serialize, Deserialize)]
pub struct Credentials {
    /// The node's certificate, then the authority's.
    pub(crate) chain: String,
    pub(crate) key: String,
}

impl Authority {
    /// A new authority as one secret text, to be stored and given to `load`.
    pub fn generate() -> Result<String> {
        let key = KeyPair::generate()?;
        let mut params = named("Jarvis");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let chain = params.self_signed(&key)?.pem();
        Ok(serde_json::to_string(&Credentials { chain, key: key.serialize_pem() })?)
    }

    pub fn load(secret: &str) -> Result<Self> {
        let own: Credentials =
            serde_json::from_str(secret).ok().context("the stored authority is damaged")?;
        let issuer = Issuer::from_ca_cert_pem(&own.chain, KeyPair::from_pem(&own.key)?)?;
        Ok(Self { pin: own.pin()?, certificate: own.chain, issuer })
    }

    pub(crate) fn pin(&self) -> Pin {
        self.pin
    }

    /// A node makes itself a new key each time that it starts.
    pub fn credentials_for_core(&self, name: &str) -> Result<Credentials> {
        let key = KeyPair::generate()?;
        let mut params = named(&Identity::Core(name.to_owned()).to_string());
        params.subject_alt_names = vec![rcgen::SanType::DnsName(CORE_NAME.try_into()?)];
        params.extended_key_usages =
            vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        Ok(Credentials { chain: self.sign(&params, &key)?, key: key.serialize_pem() })
    }

    /// The certificate is good for dialling only, so a device cannot pose as a Core.
    pub(crate) fn chain_for_device(&self, device: DeviceId, key: &SubjectPublicKeyInfo) -> Result<String> {
        let mut params = named(&Identity::Device(device).to_string());
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        self.sign(&params, key)
    }

    fn sign(&self, params: &CertificateParams, key: &impl PublicKeyData) -> Result<String> {
        Ok(params.signed_by(key, &self.issuer)?.pem() + &self.certificate)
    }
}

/// Certificates do not expire, so a wrong clock cannot lock a laptop out. Revoking is done by id.
fn named(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

impl Credentials {
    pub(crate) fn certificates(&self) -> Result<Vec<CertificateDer<'static>>> {
        Ok(CertificateDer::pem_slice_iter(self.chain.as_bytes()).collect::<Result<_, _>>()?)
    }

    pub(crate) fn authority(&self) -> Result<CertificateDer<'static>> {
        self.certificates()?.pop().context("there is no certificate")
    }

    pub(crate) fn private_key(&self) -> Result<PrivateKeyDer<'static>> {
        PrivateKeyDer::from_pem_slice(self.key.as_bytes()).ok().context("the key is unreadable")
    }

    pub(crate) fn pin(&self) -> Result<Pin> {
        Ok(pin_of(&self.authority()?))
    }

    pub(crate) fn identity(&self) -> Result<Identity> {
        let certificates = self.certificates()?;
        certificates
            .first()
            .and_then(|own| Identity::of_certificate(own))
            .context("the certificate has no name")
    }
}
