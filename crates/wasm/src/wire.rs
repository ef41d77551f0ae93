//! Messages from and to JavaScript: a JSON header, and the bytes that go with it. See `src/portable/wire.ts`.

use serde::de::DeserializeOwned;

use crate::sys;

/// What came with a header, in order.
pub struct Parts(std::vec::IntoIter<Vec<u8>>);

impl Iterator for Parts {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        self.0.next()
    }
}

impl Parts {
    /// The next part, or no bytes.
    pub fn bytes(&mut self) -> Vec<u8> {
        self.next().unwrap_or_default()
    }

    pub fn text(&mut self) -> String {
        String::from_utf8(self.bytes()).expect("JavaScript writes strings as UTF-8")
    }

    /// Puts up to `count` parts together, and lets go of each.
    pub fn join(&mut self, count: usize) -> Vec<u8> {
        let mut whole = Vec::with_capacity(self.0.as_slice().iter().take(count).map(Vec::len).sum());
        self.take(count).for_each(|part| whole.extend_from_slice(&part));
        whole
    }

    /// Puts all the parts that are left together; `None` if there are none.
    pub fn join_rest(&mut self) -> Option<Vec<u8>> {
        (self.0.len() > 0).then(|| self.join(usize::MAX))
    }
}

/// Takes the message that JavaScript has offered, if there is one.
pub fn take<Header: DeserializeOwned>() -> Option<(Header, Parts)> {
    let mut parts = Parts((0..sys::part_count()).map(sys::take_part).collect::<Vec<_>>().into_iter());
    let header = serde_json::from_slice(&parts.next()?).expect("both sides are of one build");
    Some((header, parts))
}

pub fn to_json(value: &(impl serde::Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("these types have only strings as keys")
}
