//! Who is at the other end of a link, as their certificate says.

use std::fmt;

use jarvis_protocol::DeviceId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Core(String),
    Device(DeviceId),
}

impl Identity {
    /// The inverse of `Display`, which is both the certificate's common name and the name in ractor_cluster.
    pub(crate) fn of_certificate(der: &[u8]) -> Option<Self> {
        let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
        let name = certificate.subject().iter_common_name().next()?.as_str().ok()?;
        match name.split_once('@')? {
            (name, "core") => Some(Self::Core(name.to_owned())),
            (id, "device") => id.parse().ok().map(Self::Device),
            _ => None,
        }
    }

    /// What goes before and after the `@`.
    pub(crate) fn parts(&self) -> (String, &'static str) {
        match self {
            Self::Core(name) => (name.clone(), "core"),
            Self::Device(id) => (id.to_string(), "device"),
        }
    }

    pub(crate) fn is_device(&self) -> bool {
        matches!(self, Self::Device(_))
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, kind) = self.parts();
        write!(formatter, "{name}@{kind}")
    }
}
