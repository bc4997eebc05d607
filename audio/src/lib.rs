//! Hearing and speaking
