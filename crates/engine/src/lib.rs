//! The wasmtime settings that the precompiler and the host share.
