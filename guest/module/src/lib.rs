//! The WebAssembly module: its exports, and the languages and commands in it.
