//! What the fuzz targets share: bounds on time and memory, the checks of a filesystem, and a way to run guest code.

// Clippy runs on stable Rust.
#![cfg_attr(not(clippy), feature(alloc_error_hook))]

pub mod bounds;
pub mod files;
pub mod guest;
