//! Entities and queries over SQLite or PostgreSQL
