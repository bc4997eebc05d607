//! The app on a private desktop, with the real `jarvis` that `JARVIS_PROGRAM` names.
#![cfg(target_os = "linux")]

mod choosing;
mod desktop;
mod home;
mod page;
mod working;
