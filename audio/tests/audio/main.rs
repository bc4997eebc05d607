//! Hearing and speaking, through the real models wherever one is involved.

mod attention;
mod canceller;
mod endpointing;
mod files;
mod hearing;
mod served;
mod speech;
mod vocabulary;
