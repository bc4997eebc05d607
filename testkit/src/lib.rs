//! Real parts and stand-ins for tests and benchmarks
