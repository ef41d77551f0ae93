//! What a rule says of an input.

/// A rule lets a call through only where it [`Holds`](Self::Holds). A rule that asks for approval is passed over only
/// where it [`Fails`](Self::Fails).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Truth {
    Holds,
    Fails,
    /// The field is missing, of the wrong type or open to several readings, or judging it would take too much work.
    Unknown,
}

impl Truth {
    /// Fails if one of them fails, and holds if all of them hold.
    pub(crate) fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        let mut result = Self::Holds;
        for truth in truths {
            match truth {
                Self::Holds => {}
                Self::Fails => return Self::Fails,
                Self::Unknown => result = Self::Unknown,
            }
        }
        result
    }

    /// Holds if one of them holds, and fails if all of them fail.
    pub(crate) fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        let mut result = Self::Fails;
        for truth in truths {
            match truth {
                Self::Holds => return Self::Holds,
                Self::Fails => {}
                Self::Unknown => result = Self::Unknown,
            }
        }
        result
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Fails }
    }
}

impl From<Option<bool>> for Truth {
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, Self::from)
    }
}
