//! The real panel over real sockets. Only what stands behind it is scripted.

mod fixture;
mod proxy;
mod settings_file;
mod sign_in;
mod socket;
