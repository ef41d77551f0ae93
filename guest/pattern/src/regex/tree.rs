//! A parsed pattern.

use std::rc::Rc;

use regex_automata::util::look::Look;

use crate::set::Set;

/// The `max` of a repetition that has none.
pub(super) const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) enum Node {
    Bytes(Vec<u8>),
    Set(Rc<Set>),
    Look(Look),
    Group(usize, Box<Node>),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: u32,
        greedy: bool,
    },
    BackReference {
        group: usize,
        ignore_case: bool,
    },
    Around {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    Atomic(Box<Node>),
    /// Perl's `\K`.
    ResetStart,
}

impl Node {
    pub const EMPTY: Self = Self::Bytes(Vec::new());

    pub fn set(set: Set) -> Self {
        Self::Set(Rc::new(set))
    }

    /// The nodes in a row, with neighbouring strings joined.
    pub fn sequence(nodes: Vec<Self>) -> Self {
        let mut joined = Vec::with_capacity(nodes.len());
        for node in nodes {
            match (joined.last_mut(), node) {
                (Some(Self::Bytes(bytes)), Self::Bytes(more)) => bytes.extend(more),
                (_, node) => joined.push(node),
            }
        }
        if joined.len() > 1 { Self::Sequence(joined) } else { joined.pop().unwrap_or(Self::EMPTY) }
    }

    pub fn choice(mut nodes: Vec<Self>) -> Self {
        if nodes.len() > 1 { Self::Choice(nodes) } else { nodes.pop().unwrap_or_else(|| Self::set(Set::default())) }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Sequence(nodes) | Self::Choice(nodes) => nodes,
            Self::Group(_, body) | Self::Atomic(body) | Self::Repeat { body, .. } | Self::Around { body, .. } => {
                std::slice::from_ref(body)
            }
            _ => &[],
        }
    }

    /// The set of a node that matches exactly one character.
    pub fn as_set(&self) -> Option<Rc<Set>> {
        match self {
            Self::Set(set) => Some(set.clone()),
            Self::Bytes(bytes) => match bstr::decode_utf8(bytes) {
                (Some(member), length) if length == bytes.len() => Some(Rc::new(Set::of(member))),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a greedy search can end before the longest match does. It cannot if only single characters repeat: of
    /// two ways to match, the one that is ahead at each step can always be followed.
    pub fn may_match_short(&self) -> bool {
        match self {
            Self::Choice(_) | Self::BackReference { .. } => true,
            Self::Repeat { body, min, max, .. } if min != max && body.as_set().is_none() => true,
            _ => self.children().iter().any(Self::may_match_short),
        }
    }

    /// The least and the most characters that a match can have.
    pub fn width(&self) -> (u32, u32) {
        let widths = self.children().iter().map(Self::width);
        match self {
            Self::Bytes(bytes) => {
                let count = bstr::ByteSlice::chars(bytes.as_slice()).count() as u32;
                (count, count)
            }
            Self::Set(_) => (1, 1),
            Self::Look(_) | Self::Around { .. } | Self::ResetStart => (0, 0),
            Self::BackReference { .. } => (0, UNBOUNDED),
            Self::Choice(_) => widths.fold((UNBOUNDED, 0), |all, one| (all.0.min(one.0), all.1.max(one.1))),
            Self::Repeat { body, min, max, .. } => {
                let (least, most) = body.width();
                (least.saturating_mul(*min), most.saturating_mul(*max))
            }
            _ => widths.fold((0, 0), |all, one| (all.0.saturating_add(one.0), all.1.saturating_add(one.1))),
        }
    }

    /// Adds the ASCII bytes with which a match can begin, and says whether it can also be empty.
    pub fn first_bytes(&self, bits: &mut u128) -> bool {
        match self {
            Self::Bytes(bytes) => {
                *bits |= bytes.first().and_then(|&byte| 1u128.checked_shl(byte.into())).unwrap_or(0);
                bytes.is_empty()
            }
            Self::Set(set) => {
                *bits |= set.ascii();
                false
            }
            Self::Look(_) | Self::Around { .. } | Self::ResetStart => true,
            Self::BackReference { .. } => {
                *bits = u128::MAX;
                true
            }
            Self::Choice(nodes) => nodes.iter().filter(|node| node.first_bytes(bits)).count() > 0,
            Self::Repeat { body, min, .. } => body.first_bytes(bits) || *min == 0,
            _ => self.children().iter().all(|node| node.first_bytes(bits)),
        }
    }
}
