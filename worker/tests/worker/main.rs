//! The real worker, with the smallest real model.

mod speed;
mod support;
