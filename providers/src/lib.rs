//! Language models behind one trait, and fetching models
