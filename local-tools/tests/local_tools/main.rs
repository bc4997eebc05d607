//! The tools on a virtual desktop, with real files and processes.

mod commands;
mod consent;
mod device;
mod files;
mod log;
mod picture;
mod screen;
#[cfg(target_os = "linux")]
mod sight;
#[cfg(target_os = "linux")]
mod terminals;
