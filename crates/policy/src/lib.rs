//! Patterns, constraints, budgets and tokens, with no I/O.
