//! The Core's actors and supervision tree
