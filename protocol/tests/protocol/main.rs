//! The protocol's types, as other programs see them.

mod envelope;
mod schema;
