//! The gateway over real sockets and a real store, with the test playing the Core.

mod admin;
mod dialer;
mod fixture;
mod history;
mod login;
mod memory;
mod openapi;
mod operator;
mod real_payloads;
mod webhooks;
mod websocket;
