//! The bash interpreter.
