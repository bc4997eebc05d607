//! REST and WebSocket
