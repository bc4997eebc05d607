//! Reading safetensors, whole or in shards.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, anyhow, ensure};
use half::{bf16, f16, slice::HalfFloatSliceExt};
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::Deserialize;

use super::read_json;

pub const INDEX: &str = "model.safetensors.index.json";

pub fn file_names(folder: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    if !folder.join(INDEX).exists() {
        return Ok(["model.safetensors".to_owned()].into());
    }
    let names: BTreeSet<String> = read_json::<Index>(folder, INDEX)?.weight_map.into_values().collect();
    ensure!(
        names.iter().all(|name| name.ends_with(".safetensors") && !name.contains('/')),
        "{INDEX} names files outside the model; choose another"
    );
    Ok(names)
}

pub struct Weights(Vec<(String, Mmap)>);

impl Weights {
    pub fn open(folder: &Path) -> Result<Self> {
        let map = |name: String| {
            // SAFETY: the file is only read, and nothing of ours writes it while it is mapped.
            #[allow(unsafe_code)]
            let bytes = File::open(folder.join(&name)).and_then(|file| unsafe { Mmap::map(&file) });
            match bytes {
                Ok(bytes) => Ok((name, bytes)),
                Err(cause) => {
                    Err(anyhow!("cannot read {name} ({cause}); copy the whole model into the folder"))
                }
            }
        };
        file_names(folder)?.into_iter().map(map).collect::<Result<_>>().map(Self)
    }

    /// In the order of their names, so that a conversion always gives the same file.
    pub fn tensors(&self) -> Result<BTreeMap<String, Tensor<'_>>> {
        let mut tensors = BTreeMap::new();
        for (file, bytes) in &self.0 {
            let shard = SafeTensors::deserialize(bytes)
                .map_err(|cause| anyhow!("{file} is damaged ({cause}); fetch it again"))?;
            for (name, view) in shard.tensors() {
                // Only the numbers 0, 1, 2…, which older versions of Transformers saved with the weights.
                if name.ends_with(".position_ids") {
                    continue;
                }
                ensure!(
                    matches!(view.dtype(), Dtype::F32 | Dtype::F16 | Dtype::BF16)
                        && !view.shape().is_empty()
                        && !view.data().is_empty(),
                    "{name} is not an array of floats; choose the unquantised model"
                );
                tensors.insert(name, Tensor(view));
            }
        }
        Ok(tensors)
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|(_, bytes)| bytes.len() as u64).sum()
    }
}

/// How a tensor is written. The numbers are ggml's.
#[derive(Clone, Copy)]
pub enum Precision {
    Single = 0,
    Half = 1,
    /// Q8_0: blocks of bytes, each with its scale.
    Byte = 8,
}

pub const BLOCK: usize = 32;

/// Holds at least one float, in at least one dimension.
pub struct Tensor<'a>(TensorView<'a>);

impl Tensor<'_> {
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn values(&self) -> Vec<f32> {
        self.floats(self.0.data())
    }

    pub fn stored_bytes(&self) -> u64 {
        self.0.data().len() as u64
    }

    pub fn written_bytes(&self, precision: Precision) -> u64 {
        let values = self.shape().iter().product::<usize>() as u64;
        match precision {
            Precision::Single => values * 4,
            Precision::Half => values * 2,
            Precision::Byte => values + 2 * values / BLOCK as u64,
        }
    }

    /// Rows are along the first dimension. Row `n` of the output is row `source_row(n)` of this tensor.
    pub fn write(
        &self,
        output: &mut impl Write,
        precision: Precision,
        source_row: impl Fn(usize) -> usize,
    ) -> io::Result<()> {
        let rows = self.shape()[0];
        let row_bytes = self.0.data().len() / rows;
        for row in 0..rows {
            let values = self.floats(&self.0.data()[source_row(row) * row_bytes..][..row_bytes]);
            let bytes = match precision {
                Precision::Single => {
                    values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().into_flattened()
                }
                Precision::Half => {
                    let mut halves = vec![f16::ZERO; values.len()];
                    halves.convert_from_f32_slice(&values);
                    halves.iter().map(|half| half.to_le_bytes()).collect::<Vec<_>>().into_flattened()
                }
                Precision::Byte => values.chunks(BLOCK).flat_map(quantised).collect(),
            };
            output.write_all(&bytes)?;
        }
        Ok(())
    }

    fn floats(&self, bytes: &[u8]) -> Vec<f32> {
        match self.0.dtype() {
            Dtype::BF16 => {
                bytes.as_chunks().0.iter().map(|&half| bf16::from_le_bytes(half).to_f32()).collect()
            }
            Dtype::F16 => bytes.as_chunks().0.iter().map(|&half| f16::from_le_bytes(half).to_f32()).collect(),
            _ => bytes.as_chunks().0.iter().map(|&single| f32::from_le_bytes(single)).collect(),
        }
    }
}

fn quantised(block: &[f32]) -> impl Iterator<Item = u8> {
    let scale = block.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs())) / 127.0;
    let bytes = block.iter().map(move |value| ((value / scale).round() as i8).cast_unsigned());
    f16::from_f32(scale).to_le_bytes().into_iter().chain(bytes)
}
