//! What needs no link. ractor's registries are process-wide, so links are tested between real processes,
//! with the `jarvis` program.

mod code;
mod file;
mod filter;
