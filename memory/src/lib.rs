//! Memory: embedding, the index, ranking, decay and forgetting. It knows neither actors nor Channels.

mod activity;
mod collection;
mod correcting;
mod embedding;
mod encoder;
mod error;
mod forgetting;
pub mod index;
mod memories;
mod onnx;
mod pipeline;
pub mod recall;
mod search;
mod settings;
mod shelves;
mod sift;

pub use activity::{Activity, Underway};
pub use embedding::{EmbeddingSettings, Pooling, Prefixed};
pub use error::MemoryError;
pub use memories::{Memories, MemoryParts, Touch, remove_collections};
pub use onnx::OnnxEmbedder;
pub use settings::{Learning, MemorySettings};

pub trait Embedder: Send + Sync {
    /// A unit vector for each text, in order, so that a dot product is a cosine. A text's vector does
    /// not depend on the others. This blocks: call it off the async threads.
    fn embed(&self, texts: &[String]) -> anyhow::Result<Vec<Vec<f32>>>;

    /// For a text that is searched for. Some models want to be told that it is one.
    fn embed_query(&self, query: &str) -> anyhow::Result<Vec<f32>> {
        self.embed(&[query.to_owned()])?.pop().ok_or_else(|| anyhow::anyhow!("it gave no vector"))
    }

    /// Differs whenever the vectors would.
    fn identity(&self) -> String;
}
