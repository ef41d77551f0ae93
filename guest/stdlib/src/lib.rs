//! The Node modules and web globals that scripts can use.
