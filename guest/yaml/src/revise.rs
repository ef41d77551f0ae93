//! Giving a document a new value, with the text of all that is unchanged kept as it was.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::node::{Content, Entry, Kind, Node, Style, positions_by_key};
use crate::outline::{Member, Place};
use crate::read::{Stream, read};
use crate::write::{After, Layout, Role, Writer};

/// A member of a new collection.
struct Step<'a> {
    key: Option<&'a Node>,
    value: &'a Node,
    /// The position and the value of the old member whose text it takes over.
    old: Option<(usize, &'a Node)>,
}

struct Reviser<'a> {
    stream: &'a Stream,
    writer: Writer,
}

impl Stream {
    /// The text of the document at `position`, its `---` included, changed so that its value is `root`. Comments, blank
    /// lines, quotes, tags and anchors stay wherever the value does.
    ///
    /// The result is read again, and `None` is given unless it has that value. That happens when a value that an alias
    /// names is changed or removed.
    pub fn revise(&self, position: usize, root: &Node, layout: Layout) -> Option<String> {
        let document = self.documents.get(position)?;
        if document.root.is_same(root, true) {
            return Some(self.text[document.range.clone()].to_owned());
        }
        let place = self.outline(document)?;
        let before = self.text.get(document.range.start..place.properties_end)?;
        let mut reviser = Reviser { stream: self, writer: Writer { out: before.to_owned(), layout } };
        if !reviser.keep(&document.root, &place, root) {
            reviser.writer.out.extend((!before.is_empty() && !before.ends_with('\n')).then_some('\n'));
            reviser.writer.value(root, After::Nothing, true);
        }
        let text = reviser.writer.out + self.text.get(place.end..document.range.end)?;
        let has_value =
            matches!(&read(&text, self.rules).ok()?.documents[..], [only] if only.root.is_same(root, false));
        has_value.then_some(text)
    }
}

impl Reviser<'_> {
    fn copy(&mut self, start: usize, end: usize) {
        self.writer.out.push_str(&self.stream.text[start..end]);
    }

    /// Writes `new` from `place.properties_end` to `place.end` with the old text's help, and says whether it could.
    fn keep(&mut self, old: &Node, place: &Place, new: &Node) -> bool {
        let steps = match (&old.content, &new.content) {
            _ if old.is_same(new, true) => {
                self.copy(place.properties_end, place.end);
                return true;
            }
            _ if old.is_alias || !old.has_members() || !new.has_members() => return false,
            _ if old.style == Style::Flow => {
                self.copy(place.properties_end, place.start);
                self.writer.inline(new, Role::InFlow);
                return true;
            }
            (Content::Sequence(old), Content::Sequence(new)) => pair_items(old, new),
            (Content::Mapping(merged), Content::Mapping(new)) => pair_entries(old.written_entries(), merged, new),
            _ => return false,
        };
        self.copy(place.properties_end, place.start);
        let column = self.stream.column(place.start);
        for (index, Step { key, value, old }) in steps.into_iter().enumerate() {
            // The comments and blank lines above a member go where it goes.
            match old
                .filter(|old| old.0 > 0)
                .map(|(at, _)| &self.stream.text[place.members[at - 1].end..place.members[at].start])
            {
                Some(above) => self.writer.out.push_str(if index == 0 { above.trim_ascii_start() } else { above }),
                None if index > 0 => self.writer.new_line(column),
                None => {}
            }
            match old {
                Some((at, old)) => {
                    let after = if key.is_some() { After::Key(column) } else { After::Dash(column) };
                    self.member(old, &place.members[at], value, after);
                }
                None => self.writer.member(key, value, column),
            }
        }
        true
    }

    fn member(&mut self, old: &Node, member: &Member, new: &Node, after: After) {
        let place = &member.value;
        self.copy(member.start, place.properties_end);
        if !self.keep(old, place, new) {
            // New text stands in the old text's quotes.
            let is_quoted = matches!(old.style, Style::SingleQuoted | Style::DoubleQuoted);
            let is_text = matches!(new.content, Content::Scalar(Kind::Text, _)) && new.style == Style::New;
            let quoted = (is_quoted && is_text).then(|| Node { style: old.style, ..new.clone() });
            self.writer.value(quoted.as_ref().unwrap_or(new), after, place.end == member.end);
        }
        self.copy(place.end, member.end);
    }
}

/// An entry takes over the old one of its key. One that `<<` still gives is left to it.
fn pair_entries<'a>(written: &'a [Entry], merged: &'a [Entry], new: &'a [Entry]) -> Vec<Step<'a>> {
    let (own, all) = (positions_by_key(written), positions_by_key(merged));
    let merges = written.iter().enumerate().filter(|(_, entry)| !all.contains_key(entry.0.text()));
    let mut steps: Vec<_> =
        merges.map(|(at, (key, value))| Step { key: Some(key), value, old: Some((at, &**value)) }).collect();
    for (key, value) in new {
        let old = own.get(key.text()).map(|&at| (at, &*written[at].1));
        if old.is_some() || !all.get(key.text()).is_some_and(|&at| merged[at].1.is_same(value, true)) {
            steps.push(Step { key: Some(key), value, old });
        }
    }
    steps
}

/// An item takes over the old one that it is or has the text of, or else the one as far from the end if the rest is the same, or else the
/// one at its position.
fn pair_items<'a>(old: &'a [Rc<Node>], new: &'a [Rc<Node>]) -> Vec<Step<'a>> {
    let mut free: BTreeMap<_, _> = old.iter().enumerate().map(|(at, item)| (Rc::as_ptr(item), at)).collect();
    let scalars: BTreeMap<_, _> =
        old.iter().rev().filter(|item| !item.text().is_empty()).map(|item| (item.text(), item)).collect();
    let mut take = |item: &Rc<Node>| free.remove(&Rc::as_ptr(item));
    let mut positions: Vec<_> = new.iter().map(|item| take(item).or_else(|| take(scalars.get(item.text())?))).collect();
    let shared_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old.is_same(new, true)).count();
    for (index, position) in positions.iter_mut().enumerate().filter(|(_, position)| position.is_none()) {
        let wanted = match new.len() - index {
            from_end if from_end <= shared_end => old.get(old.len() - from_end),
            _ => old[..old.len() - shared_end].get(index),
        };
        *position = wanted.and_then(&mut take);
    }
    new.iter().zip(positions).map(|(value, at)| Step { key: None, value, old: at.map(|at| (at, &*old[at])) }).collect()
}
