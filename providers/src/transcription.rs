//! Speech to text behind an OpenAI-compatible server.

use std::{io::Cursor, time::Duration};

use anyhow::{Result, anyhow};
use hound::{SampleFormat, WavSpec, WavWriter};
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::endpoint::{Api, Endpoint};

const API: Api = Api {
    if_refused: "check `url` and `speech_model` under [hearing]",
    if_silent: "check it, or choose a faster model",
    ..Api::new("speech-to-text", "/audio/transcriptions")
};
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct TranscriptionService {
    endpoint: Endpoint,
    model: String,
}

impl TranscriptionService {
    /// `key_variable` names the environment variable that holds the server's key.
    pub fn new(url: &str, model: &str, key_variable: Option<&str>) -> Result<Self> {
        Ok(Self { endpoint: Endpoint::new(API, url, key_variable, TIMEOUT)?, model: model.into() })
    }

    /// The words in mono samples between -1 and 1.
    pub async fn transcribe(&self, samples: &[f32], sample_rate: u32, language: &str) -> Result<String> {
        let fields = [("model", self.model.as_str()), ("language", language), ("response_format", "json")];
        let (content_type, form) = form(&fields, &wav(samples, sample_rate)?);
        let asking = async {
            let sent =
                self.endpoint.send(|request| request.header(CONTENT_TYPE, &content_type).body(form.clone()));
            let answer = self.endpoint.read(sent.await?).await?;
            let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
            answer["text"].as_str().map(String::from).ok_or_else(|| {
                self.endpoint.failure("sent no transcript", "check that `url` is an OpenAI-compatible API")
            })
        };
        asking.await.map_err(|failure: String| anyhow!(failure))
    }
}

fn wav(samples: &[f32], sample_rate: u32) -> Result<Vec<u8>> {
    let spec = WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: SampleFormat::Int };
    let mut file = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut file, spec)?;
    samples.iter().try_for_each(|sample| writer.write_sample((sample * f32::from(i16::MAX)) as i16))?;
    writer.finalize()?;
    Ok(file.into_inner())
}

/// A content type and a body. Unlike reqwest's forms, these can be sent again.
fn form(fields: &[(&str, &str)], wav: &[u8]) -> (String, Vec<u8>) {
    // No file holds its own hash.
    let boundary = hex::encode(&Sha256::digest(wav)[..16]);
    let part = |name: &str| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
    let mut head =
        String::from_iter(fields.iter().map(|(name, value)| part(name) + "\r\n\r\n" + value + "\r\n"));
    head += &(part("file") + "; filename=\"speech.wav\"\r\nContent-Type: audio/wav\r\n\r\n");
    let body = [head.as_bytes(), wav, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
    (format!("multipart/form-data; boundary={boundary}"), body)
}
