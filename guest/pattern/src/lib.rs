//! POSIX regular expressions and globs.
