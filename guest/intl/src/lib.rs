//! Intl and the toLocale methods.
