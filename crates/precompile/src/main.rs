//! Pre-initialises.
fn main() {}
