/// Why a policy, a key or a token was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A pattern, rule or key is malformed.
    #[error("{0}")]
    InvalidOption(String),
    /// A token cannot be read.
    #[error("the token is invalid: {0}")]
    InvalidToken(String),
    /// A token can be read, but no trusted key vouches for it as it stands.
    #[error("the token is untrusted: no key in trustedKeys verifies its signature")]
    UntrustedToken,
}

impl Error {
    /// The `code` of the error that the application gets.
    pub fn code(&self) -> &'static str {
        match self {
            Self::InvalidOption(_) => "INVALID_OPTION",
            Self::InvalidToken(_) => "INVALID_TOKEN",
            Self::UntrustedToken => "UNTRUSTED_TOKEN",
        }
    }
}
