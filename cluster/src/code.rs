//! A pairing code: where a Core is, which Core it must be, and a secret that is good once.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result, anyhow};
use data_encoding::BASE32_NOPAD;
use sha2::{Digest, Sha256};

use crate::{Authority, check_address};

const PIN_BYTES: usize = 15;
const SECRET_BYTES: usize = 10;
const GROUP: usize = 8;

/// The start of the hash of the authority's certificate.
pub(crate) type Pin = [u8; PIN_BYTES];
pub(crate) type Secret = [u8; SECRET_BYTES];

#[derive(Clone, PartialEq)]
pub struct PairingCode {
    pub(crate) address: String,
    pub(crate) pin: Pin,
    pub(crate) secret: Secret,
}

impl PairingCode {
    pub fn generate(authority: &Authority, address: &str) -> Result<Self> {
        check_address(address)?;
        let mut secret = Secret::default();
        getrandom::fill(&mut secret)?;
        Ok(Self { address: address.to_owned(), pin: authority.pin(), secret })
    }

    /// What the Core stores, and later finds in `Purpose::Pair`.
    pub fn hash(&self) -> String {
        hash_of(&self.secret)
    }
}

pub(crate) fn pin_of(certificate: &[u8]) -> Pin {
    let digest = Sha256::digest(certificate);
    std::array::from_fn(|index| digest[index])
}

pub(crate) fn hash_of(secret: &Secret) -> String {
    hex::encode(Sha256::digest(secret))
}

impl fmt::Display for PairingCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = BASE32_NOPAD.encode(&[self.pin.as_slice(), &self.secret].concat());
        let groups: Vec<_> = letters.as_bytes().chunks(GROUP).map(String::from_utf8_lossy).collect();
        write!(formatter, "{}/{}", self.address, groups.join("-"))
    }
}

impl FromStr for PairingCode {
    type Err = anyhow::Error;

    /// No error repeats the code.
    fn from_str(text: &str) -> Result<Self> {
        let wrong = |cause| anyhow!("that is not a pairing code: {cause}; copy all of it from `jarvis pair`");
        let (address, letters) = text.trim().rsplit_once('/').ok_or_else(|| wrong("it has no address"))?;
        check_address(address).context("the pairing code's address is wrong")?;
        let letters: String = letters
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            // The alphabet lacks these digits, because they look like these letters.
            .map(|letter| match letter {
                '0' => 'O',
                '1' => 'I',
                '8' => 'B',
                letter => letter.to_ascii_uppercase(),
            })
            .collect();
        let bytes = BASE32_NOPAD.decode(letters.as_bytes()).unwrap_or_default();
        let parts = bytes.split_first_chunk().and_then(|(pin, secret)| Some((*pin, secret.try_into().ok()?)));
        let (pin, secret) = parts.ok_or_else(|| wrong("it needs 40 letters and digits after the slash"))?;
        Ok(Self { address: address.to_owned(), pin, secret })
    }
}
