//! Links between nodes: pairing, TLS, the frame filter, heartbeats and reconnecting.
