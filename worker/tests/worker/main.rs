//! The real worker, with the smallest real model.

mod conversion;
mod faults;
mod ollama;
mod prefixes;
mod replies;
mod support;
