//! ractor_cluster's frames, built and read field by field, for tests that must say what no real node would.

use std::collections::BTreeMap;

use prost::{
    bytes::Buf,
    encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint},
};

pub const GROUP: &str = "jarvis";

pub fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::Varint, &mut field);
    encode_varint(value, &mut field);
    field
}

/// A string, or a message made of `parts`.
pub fn nested(tag: u32, parts: &[&[u8]]) -> Vec<u8> {
    let (mut field, content) = (Vec::new(), parts.concat());
    encode_key(tag, WireType::LengthDelimited, &mut field);
    encode_varint(content.len() as u64, &mut field);
    [field, content].concat()
}

pub fn handshake(step: u32, parts: &[&[u8]]) -> Vec<u8> {
    nested(1, &[&nested(step, parts)])
}

pub fn name(name: &str) -> Vec<u8> {
    handshake(1, &[&nested(1, &[name.as_bytes()]), &nested(2, &[&number(1, 1)]), &number(4, 7)])
}

pub fn control(order: u32, parts: &[&[u8]]) -> Vec<u8> {
    nested(3, &[&nested(order, parts)])
}

pub fn spawn(pid: u64) -> Vec<u8> {
    control(1, &[&nested(1, &[&number(1, pid)])])
}

pub fn join(group: &str, pid: u64) -> Vec<u8> {
    control(
        5,
        &[
            &nested(1, &[group.as_bytes()]),
            &nested(2, &[&number(1, pid)]),
            &nested(3, &[b"__default_scope__"]),
        ],
    )
}

pub fn list_peers() -> Vec<u8> {
    control(7, &[&nested(1, &[b"anyone"])])
}

pub fn cast(to: u64, variant: &str, what: &[u8], metadata: &[u8]) -> Vec<u8> {
    let fields =
        [number(1, to), nested(2, &[what]), nested(3, &[variant.as_bytes()]), nested(6, &[metadata])];
    nested(2, &[&nested(1, &[&fields.concat()])])
}

pub fn call(to: u64) -> Vec<u8> {
    nested(2, &[&nested(2, &[&number(1, to), &number(3, 1)])])
}

/// The field that these tags lead to. A number comes as its eight big-endian bytes.
pub fn field(message: &[u8], path: &[u32]) -> Option<Vec<u8>> {
    let Some((wanted, rest)) = path.split_first() else { return Some(message.to_vec()) };
    let (mut bytes, mut fields) = (message, BTreeMap::new());
    while bytes.has_remaining() {
        let (tag, kind) = decode_key(&mut bytes).ok()?;
        let value = decode_varint(&mut bytes).ok()?;
        let content = match kind {
            WireType::Varint => value.to_be_bytes().to_vec(),
            _ => bytes.split_off(..usize::try_from(value).ok()?)?.to_vec(),
        };
        fields.insert(tag, content);
    }
    field(fields.get(wanted)?, rest)
}

pub fn number_at(message: &[u8], path: &[u32]) -> Option<u64> {
    Some(u64::from_be_bytes(field(message, path)?.try_into().ok()?))
}
