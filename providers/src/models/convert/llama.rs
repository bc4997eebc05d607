//! A Llama-layout model with a byte-level BPE tokenizer, from the Transformers layout to GGUF.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Inputs,
    gguf::{self, Field, TensorInfo},
    read_json,
    weights::{Precision, Weights},
};
use crate::models::progress::Progress;

pub const INPUTS: Inputs = Inputs {
    required: &["config.json", "tokenizer.json", "tokenizer_config.json"],
    optional: &["chat_template.jinja"],
    check: |folder| fields(folder, &config(folder)?).map(drop),
};

const USE_GGUF: &str = "name a GGUF file of this model instead";
const LARGEST_VOCABULARY: u32 = 1 << 20;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: u32,
    rms_norm_eps: f32,
    rope_theta: Option<f32>,
    rope_scaling: Option<Value>,
    /// Where Transformers 5 keeps `rope_theta` and the scaling.
    rope_parameters: Option<Rope>,
    vocab_size: u32,
}

#[derive(Deserialize)]
struct Rope {
    rope_theta: f32,
    rope_type: String,
}

impl Config {
    fn key_value_heads(&self) -> u32 {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    fn head_size(&self) -> u32 {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }
}

fn config(folder: &Path) -> Result<Config> {
    let config: Config = read_json(folder, "config.json")?;
    ensure!(config.model_type == "llama", "its layout is {}, not Llama; {USE_GGUF}", config.model_type);
    let unscaled = config.rope_scaling.is_none()
        && config.rope_parameters.as_ref().is_none_or(|rope| rope.rope_type == "default");
    ensure!(unscaled, "it scales its rotary positions; {USE_GGUF}");
    ensure!(
        config.num_attention_heads > 0
            && config.head_size() > 0
            && config.head_size().is_multiple_of(2)
            && config.vocab_size <= LARGEST_VOCABULARY,
        "config.json has impossible sizes; fetch it again"
    );
    Ok(config)
}

pub fn write(source: &Path, output: &Path) -> Result<()> {
    let config = config(source)?;
    let fields = fields(source, &config)?;
    let weights = Weights::open(source)?;
    let mut tensors = weights.tensors()?;
    tensors.retain(|name, _| !name.ends_with("rotary_emb.inv_freq"));
    let mut infos = Vec::new();
    for (name, tensor) in &tensors {
        let name = gguf_name(name).with_context(|| format!("{name} is no part of Llama; {USE_GGUF}"))?;
        let precision = if tensor.shape().len() == 1 { Precision::Single } else { Precision::Half };
        infos.push(TensorInfo {
            name,
            shape: tensor.shape(),
            precision,
            bytes: tensor.written_bytes(precision),
        });
    }

    let mut output = BufWriter::with_capacity(1 << 20, File::create(output)?);
    output.write_all(&gguf::header(&fields, &infos))?;
    let mut progress = Progress::new("Converting the language model".into(), weights.bytes());
    let mut converted = 0;
    let head = config.head_size() as usize;
    for (info, tensor) in infos.iter().zip(tensors.values()) {
        if info.name.contains(".attn_q.") || info.name.contains(".attn_k.") {
            ensure!(
                info.shape[0].is_multiple_of(head),
                "{} does not fit config.json; fetch both again",
                info.name
            );
            // Transformers rotates the two halves of a head against each other; llama.cpp, neighbours.
            let interleaved = |row| row / head * head + row % 2 * (head / 2) + row % head / 2;
            tensor.write(&mut output, info.precision, interleaved)?;
        } else {
            tensor.write(&mut output, info.precision, |row| row)?;
        }
        output.write_all(&vec![0; (info.bytes.next_multiple_of(gguf::ALIGNMENT) - info.bytes) as usize])?;
        converted += tensor.stored_bytes();
        progress.reach(converted);
    }
    Ok(output.flush()?)
}

fn gguf_name(name: &str) -> Option<String> {
    let (module, parameter) = name.rsplit_once('.')?;
    let module = match module {
        "model.embed_tokens" => "token_embd".to_owned(),
        "model.norm" => "output_norm".to_owned(),
        "lm_head" => "output".to_owned(),
        _ => {
            let (layer, part) = module.strip_prefix("model.layers.")?.split_once('.')?;
            let part = match part {
                "input_layernorm" => "attn_norm",
                "self_attn.q_proj" => "attn_q",
                "self_attn.k_proj" => "attn_k",
                "self_attn.v_proj" => "attn_v",
                "self_attn.o_proj" => "attn_output",
                "post_attention_layernorm" => "ffn_norm",
                "mlp.gate_proj" => "ffn_gate",
                "mlp.up_proj" => "ffn_up",
                "mlp.down_proj" => "ffn_down",
                _ => return None,
            };
            format!("blk.{layer}.{part}")
        }
    };
    Some(format!("{module}.{parameter}"))
}

fn fields(folder: &Path, config: &Config) -> Result<Vec<(&'static str, Field)>> {
    let theta = config.rope_parameters.as_ref().map(|rope| rope.rope_theta).or(config.rope_theta);
    let mut fields = vec![
        ("general.architecture", Field::Text("llama".into())),
        ("general.file_type", Field::Count(Precision::Half as u32)),
        ("llama.vocab_size", Field::Count(config.vocab_size)),
        ("llama.context_length", Field::Count(config.max_position_embeddings)),
        ("llama.embedding_length", Field::Count(config.hidden_size)),
        ("llama.feed_forward_length", Field::Count(config.intermediate_size)),
        ("llama.block_count", Field::Count(config.num_hidden_layers)),
        ("llama.attention.head_count", Field::Count(config.num_attention_heads)),
        ("llama.attention.head_count_kv", Field::Count(config.key_value_heads())),
        ("llama.attention.key_length", Field::Count(config.head_size())),
        ("llama.attention.value_length", Field::Count(config.head_size())),
        ("llama.attention.layer_norm_rms_epsilon", Field::Float(config.rms_norm_eps)),
        ("llama.rope.dimension_count", Field::Count(config.head_size())),
        ("llama.rope.freq_base", Field::Float(theta.unwrap_or(10_000.0))),
    ];
    fields.extend(tokenizer_fields(folder, config.vocab_size as usize)?);
    Ok(fields)
}

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<AddedToken>,
    pre_tokenizer: Value,
    model: BytePairs,
}

#[derive(Deserialize)]
struct AddedToken {
    id: usize,
    content: String,
    special: bool,
}

#[derive(Deserialize)]
struct BytePairs {
    vocab: HashMap<String, usize>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Joined(String),
    Pair(String, String),
}

fn tokenizer_fields(folder: &Path, size: usize) -> Result<Vec<(&'static str, Field)>> {
    // llama.cpp's token types.
    const NORMAL: i32 = 1;
    const CONTROL: i32 = 3;
    const USER_DEFINED: i32 = 4;
    const UNUSED: i32 = 5;

    let tokenizer: Tokenizer = read_json(folder, "tokenizer.json")?;
    let settings: Value = read_json(folder, "tokenizer_config.json")?;
    let pre_tokenizer = pre_tokenizer(&tokenizer.pre_tokenizer)?;
    let mut tokens: Vec<(String, i32)> = (0..size).map(|id| (format!("[PAD{id}]"), UNUSED)).collect();
    let normal = tokenizer.model.vocab.into_iter().map(|(text, id)| (id, (text, NORMAL)));
    let added = (tokenizer.added_tokens.into_iter())
        .map(|token| (token.id, (token.content, if token.special { CONTROL } else { USER_DEFINED })));
    for (id, token) in normal.chain(added) {
        *tokens.get_mut(id).context("tokenizer.json does not fit config.json; fetch both again")? = token;
    }
    let (texts, types): (Vec<String>, Vec<i32>) = tokens.into_iter().unzip();
    let merges = tokenizer.model.merges.into_iter().map(|merge| match merge {
        Merge::Joined(joined) => joined,
        Merge::Pair(left, right) => format!("{left} {right}"),
    });
    let template = match settings["chat_template"].as_str() {
        Some(template) => template.to_owned(),
        None => fs::read_to_string(folder.join("chat_template.jinja"))
            .ok()
            .context("it has no chat template; choose an instruction-tuned model")?,
    };

    let mut fields = Vec::new();
    for (key, setting) in
        [("tokenizer.ggml.bos_token_id", "bos_token"), ("tokenizer.ggml.eos_token_id", "eos_token")]
    {
        let text = settings[setting].as_str().or(settings[setting]["content"].as_str());
        if let Some(id) = texts.iter().position(|token| Some(token.as_str()) == text) {
            fields.push((key, Field::Count(id as u32)));
        }
    }
    fields.extend([
        ("tokenizer.ggml.model", Field::Text("gpt2".into())),
        ("tokenizer.ggml.pre", Field::Text(pre_tokenizer.into())),
        ("tokenizer.ggml.add_bos_token", Field::Flag(settings["add_bos_token"] == true)),
        ("tokenizer.ggml.tokens", Field::Texts(texts)),
        ("tokenizer.ggml.token_type", Field::Integers(types)),
        ("tokenizer.ggml.merges", Field::Texts(merges.collect())),
        ("tokenizer.chat_template", Field::Text(template)),
    ]);
    Ok(fields)
}

/// llama.cpp's name for the way that text is split before merging.
fn pre_tokenizer(description: &Value) -> Result<&'static str> {
    let steps =
        description["pretokenizers"].as_array().map_or(std::slice::from_ref(description), Vec::as_slice);
    let byte_level = |step: &Value| step["type"] == "ByteLevel" && step["use_regex"] != false;
    match steps {
        [only] if byte_level(only) => Ok("gpt-2"),
        [digits, last] if digits["individual_digits"] == true && byte_level(last) => Ok("smollm"),
        _ => bail!("its tokenizer is of a kind that Jarvis does not convert; {USE_GGUF}"),
    }
}
