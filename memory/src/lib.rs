//! Text embeddings
