//! An error that ends the program.

use std::fmt;

/// An error that ends the program. It is one pointer wide, so that a `Result` is cheap where nothing fails.
#[derive(Debug)]
#[expect(clippy::box_collection, reason = "the second pointer keeps the error one word wide")]
pub struct Fault(Box<String>);

/// The result of anything that can end the program.
pub type Result<T = ()> = std::result::Result<T, Fault>;

/// Returns early with a [`Fault`], formatted as by `format!`.
macro_rules! fail {
    ($($argument:tt)*) => {
        return Err(format!($($argument)*).into())
    };
}
pub(crate) use fail;

impl From<String> for Fault {
    #[cold]
    fn from(message: String) -> Self {
        Self(Box::new(message))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl From<Fault> for sandkeep_command::Error {
    fn from(fault: Fault) -> Self {
        Self::Message(*fault.0)
    }
}
