//! Real parts and stand-ins for tests and benchmarks. No shipped binary depends on this crate.

mod support;

pub use support::{properties, shared_data, skip};
