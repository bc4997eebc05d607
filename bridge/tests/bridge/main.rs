//! The Bridge with real models and virtual devices, against a scripted Core.

mod calls;
mod code_runs;
mod desk;
mod devices;
mod echo;
mod files;
mod link;
mod meeting;
mod offline;
mod pause;
mod scene;
mod scripted_core;
mod served;
mod switches;
mod tools;
