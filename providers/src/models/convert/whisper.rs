//! Whisper, from the Transformers layout to whisper.cpp's ggml file.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{
    Inputs, read_json,
    weights::{BLOCK, Precision, Weights},
};
use crate::models::progress::Progress;

pub const INPUTS: Inputs = Inputs {
    required: &["config.json", "vocab.json"],
    optional: &[],
    check: |folder| config(folder).map(drop),
};

const MAGIC: usize = 0x6767_6d6c;
/// The file's type, Q8_0, plus a thousand times the version of ggml's quantisation.
const MOSTLY_BYTES: usize = 2007;
/// Whisper's spectrum: 400-sample windows at 16 kHz.
const FREQUENCY_BINS: usize = 201;
const TOP_HERTZ: f64 = 8000.0;

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_source_positions: usize,
    max_target_positions: usize,
    d_model: usize,
    encoder_attention_heads: usize,
    encoder_layers: usize,
    decoder_attention_heads: usize,
    decoder_layers: usize,
    num_mel_bins: usize,
}

fn config(folder: &Path) -> Result<Config> {
    let config: Config = read_json(folder, "config.json")?;
    ensure!(matches!(config.num_mel_bins, 80 | 128), "Whisper has 80 or 128 mel bins; choose another model");
    ensure!(
        config.d_model.is_multiple_of(BLOCK),
        "its width is not a multiple of {BLOCK}; choose another model"
    );
    Ok(config)
}

pub fn write(source: &Path, output: &Path) -> Result<()> {
    let config = config(source)?;
    let vocabulary = vocabulary(source)?;
    let weights = Weights::open(source)?;
    let mut output = BufWriter::with_capacity(1 << 20, File::create(output)?);
    let header = [
        MAGIC,
        config.vocab_size,
        config.max_source_positions,
        config.d_model,
        config.encoder_attention_heads,
        config.encoder_layers,
        config.max_target_positions,
        config.d_model,
        config.decoder_attention_heads,
        config.decoder_layers,
        config.num_mel_bins,
        MOSTLY_BYTES,
    ];
    write_integers(&mut output, header)?;

    write_integers(&mut output, [config.num_mel_bins, FREQUENCY_BINS])?;
    for weight in mel_filters(config.num_mel_bins) {
        output.write_all(&weight.to_le_bytes())?;
    }

    write_integers(&mut output, [vocabulary.len()])?;
    for token in vocabulary {
        write_integers(&mut output, [token.len()])?;
        output.write_all(&token)?;
    }

    let mut progress = Progress::new("Converting the speech model".into(), weights.bytes());
    let mut converted = 0;
    // The output projection is the token embedding again.
    for (name, tensor) in weights.tensors()?.iter().filter(|(name, _)| !name.starts_with("proj_out")) {
        let name = ggml_name(name);
        let mut shape = tensor.shape().to_vec();
        let precision = match shape.len() {
            2 if !name.ends_with("positional_embedding") => Precision::Byte,
            3 => Precision::Half,
            _ => Precision::Single,
        };
        if name.starts_with("encoder.conv") && name.ends_with("bias") {
            shape.push(1);
        }
        write_integers(&mut output, [shape.len(), name.len(), precision as usize])?;
        write_integers(&mut output, shape.into_iter().rev())?;
        output.write_all(name.as_bytes())?;
        tensor.write(&mut output, precision, |row| row)?;
        converted += tensor.stored_bytes();
        progress.reach(converted);
    }
    Ok(output.flush()?)
}

fn write_integers(output: &mut impl Write, integers: impl IntoIterator<Item = usize>) -> Result<()> {
    for integer in integers {
        output.write_all(&i32::try_from(integer)?.to_le_bytes())?;
    }
    Ok(())
}

fn ggml_name(name: &str) -> String {
    // In order: each longer name comes before the shorter one that it contains.
    const RENAMES: [(&str, &str); 16] = [
        (".layers.", ".blocks."),
        ("self_attn_layer_norm", "attn_ln"),
        ("encoder_attn_layer_norm", "cross_attn_ln"),
        ("final_layer_norm", "mlp_ln"),
        ("encoder.layer_norm", "encoder.ln_post"),
        ("decoder.layer_norm", "decoder.ln"),
        ("self_attn", "attn"),
        ("encoder_attn", "cross_attn"),
        ("q_proj", "query"),
        ("k_proj", "key"),
        ("v_proj", "value"),
        ("out_proj", "out"),
        ("fc1", "mlp.0"),
        ("fc2", "mlp.2"),
        ("embed_positions.weight", "positional_embedding"),
        ("embed_tokens", "token_embedding"),
    ];
    RENAMES
        .iter()
        .fold(name.trim_start_matches("model.").to_owned(), |name, (from, to)| name.replace(from, to))
}

/// Each token's bytes, in id order. `vocab.json` spells bytes in GPT-2's printable alphabet.
fn vocabulary(source: &Path) -> Result<Vec<Vec<u8>>> {
    let (printable, shifted): (Vec<u8>, Vec<u8>) =
        (0..=255).partition(|byte| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..=0xff));
    let alphabet: HashMap<char, u8> = printable
        .into_iter()
        .map(|byte| (char::from(byte), byte))
        .chain(('\u{100}'..).zip(shifted))
        .collect();
    let mut tokens = Vec::from_iter(read_json::<HashMap<String, u32>>(source, "vocab.json")?);
    tokens.sort_by_key(|(_, id)| *id);
    tokens
        .iter()
        .map(|(token, _)| token.chars().map(|letter| alphabet.get(&letter).copied()).collect())
        .collect::<Option<_>>()
        .context("vocab.json is not a byte-level vocabulary; choose another model")
}

/// Triangular filters of equal area on Slaney's mel scale. Newer models no longer publish theirs.
fn mel_filters(bands: usize) -> impl Iterator<Item = f32> {
    // The scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
    let log_step = 6.4_f64.ln() / 27.0;
    let top_mel = 15.0 + (TOP_HERTZ / 1000.0).ln() / log_step;
    let edge = move |index: usize| match top_mel * index as f64 / (bands + 1) as f64 {
        mel if mel < 15.0 => mel * 200.0 / 3.0,
        mel => 1000.0 * ((mel - 15.0) * log_step).exp(),
    };
    (0..bands).flat_map(move |band| {
        let (low, peak, high) = (edge(band), edge(band + 1), edge(band + 2));
        (0..FREQUENCY_BINS).map(move |bin| {
            let hertz = TOP_HERTZ * bin as f64 / (FREQUENCY_BINS - 1) as f64;
            let height = f64::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
            (height.max(0.0) * 2.0 / (high - low)) as f32
        })
    })
}
