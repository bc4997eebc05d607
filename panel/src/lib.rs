//! The Bridge's panel.
