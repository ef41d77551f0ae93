//! The Node-API binding and its tokio bridge.
