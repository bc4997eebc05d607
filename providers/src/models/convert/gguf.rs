//! The header of a GGUF file, version 3.

use super::weights::Precision;

/// Tensor data starts, and each tensor within it, at a multiple of this.
pub const ALIGNMENT: u64 = 32;

pub enum Field {
    Count(u32),
    Float(f32),
    Flag(bool),
    Text(String),
    Texts(Vec<String>),
    Integers(Vec<i32>),
}

pub struct TensorInfo<'a> {
    pub name: String,
    pub shape: &'a [usize],
    pub precision: Precision,
    pub bytes: u64,
}

/// Everything that comes before the first tensor's data.
pub fn header(fields: &[(&str, Field)], tensors: &[TensorInfo]) -> Vec<u8> {
    let mut header = Header(b"GGUF".to_vec());
    header.word(3).size(tensors.len() as u64).size(fields.len() as u64);
    for (key, field) in fields {
        header.text(key).field(field);
    }
    let mut offset = 0;
    for tensor in tensors {
        header.text(&tensor.name).word(tensor.shape.len() as u32);
        for &extent in tensor.shape.iter().rev() {
            header.size(extent as u64);
        }
        header.word(tensor.precision as u32).size(offset);
        offset += tensor.bytes.next_multiple_of(ALIGNMENT);
    }
    let Header(mut bytes) = header;
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
    bytes
}

struct Header(Vec<u8>);

impl Header {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn word(&mut self, word: u32) -> &mut Self {
        self.bytes(&word.to_le_bytes())
    }

    fn size(&mut self, size: u64) -> &mut Self {
        self.bytes(&size.to_le_bytes())
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.size(text.len() as u64).bytes(text.as_bytes())
    }

    fn field(&mut self, field: &Field) -> &mut Self {
        const UINT32: u32 = 4;
        const INT32: u32 = 5;
        const FLOAT32: u32 = 6;
        const BOOL: u32 = 7;
        const STRING: u32 = 8;
        const ARRAY: u32 = 9;
        match field {
            Field::Count(count) => self.word(UINT32).word(*count),
            Field::Float(float) => self.word(FLOAT32).bytes(&float.to_le_bytes()),
            Field::Flag(flag) => self.word(BOOL).bytes(&[u8::from(*flag)]),
            Field::Text(text) => self.word(STRING).text(text),
            Field::Texts(texts) => {
                self.word(ARRAY).word(STRING).size(texts.len() as u64);
                texts.iter().fold(self, |header, text| header.text(text))
            }
            Field::Integers(integers) => {
                self.word(ARRAY).word(INT32).size(integers.len() as u64);
                integers.iter().fold(self, |header, integer| header.bytes(&integer.to_le_bytes()))
            }
        }
    }
}
