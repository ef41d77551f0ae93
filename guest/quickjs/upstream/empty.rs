//! Cargo wants a package to have a target.
