//! Changing the parts of a value.

use std::mem::take;
use std::rc::Rc;

use super::access::{bounds, position};
use super::{Object, Outcome, Value, fail};

/// The highest index that can be assigned. An array that long takes a quarter of the guest's address space.
const MAX_INDEX: usize = (1 << 26) - 1;

impl Value {
    /// The place of a field or an element, which is made if it is missing.
    fn slot(&mut self, key: &Self) -> Outcome<&mut Self> {
        match (&*self, key.as_str(), key.as_number()) {
            (Self::Null, Some(_), _) => *self = Object::default().into(),
            (Self::Null, _, Some(_)) => *self = Vec::<Self>::new().into(),
            _ => {}
        }
        match (self, key, key.as_number()) {
            (Self::Object(object), Self::String(key), _) => Ok(Rc::make_mut(object).slot(key.clone())),
            (Self::Array(array), _, Some(index)) => match position(index, array.len()) {
                None if index.is_nan() => fail("Cannot set array element at NaN index"),
                None => fail("Out of bounds negative array index"),
                Some(at) if at > MAX_INDEX => fail("Array index too large"),
                Some(at) => {
                    let array = Rc::make_mut(array);
                    if at >= array.len() {
                        array.resize(at + 1, Self::Null);
                    }
                    Ok(&mut array[at])
                }
            },
            (Self::Array(_), Self::Array(_), _) => fail("Cannot update field at array index of array"),
            (other, ..) => other.refuse_key(key),
        }
    }

    /// Sets one field, element or slice.
    fn set(&mut self, key: &Self, value: Self) -> Outcome<()> {
        if matches!((&*self, key), (Self::Null, Self::Object(_))) {
            *self = Vec::<Self>::new().into();
        }
        match (self, key, value) {
            (Self::Array(array), Self::Object(slice), Self::Array(elements)) => {
                let range = bounds(slice, array.len())?;
                Rc::make_mut(array).splice(range, elements.into_vec());
            }
            (Self::Array(_), Self::Object(_), _) => {
                return fail("A slice of an array can only be assigned another array");
            }
            (Self::String(_), Self::Object(_), _) => return fail("Cannot update string slices"),
            (container, _, value) => *container.slot(key)? = value,
        }
        Ok(())
    }

    /// Gives the value at a key, and leaves null there if the key exists, so that the value is no longer shared.
    fn detach(&mut self, key: &Self) -> Outcome {
        let child = self.get(key)?;
        if !matches!(child, Self::Null) && !key.is_container() {
            *self.slot(key)? = Self::Null;
        }
        Ok(child)
    }

    /// Replaces the value at a path with what `change` makes of it. After a failure the value is of no use.
    pub fn update_path<E: From<super::Failure>>(
        &mut self,
        path: &[Self],
        change: &mut dyn FnMut(Self) -> Result<Self, E>,
    ) -> Result<(), E> {
        let mut parents = Vec::with_capacity(path.len());
        let mut value = take(self);
        for key in path {
            let child = value.detach(key)?;
            parents.push(std::mem::replace(&mut value, child));
        }
        value = change(value)?;
        for (mut parent, key) in parents.into_iter().zip(path).rev() {
            parent.set(key, value)?;
            value = parent;
        }
        *self = value;
        Ok(())
    }

    /// Sets the value at a path. After a failure the value is of no use.
    pub fn set_path(&mut self, path: &[Self], value: &Self) -> Outcome<()> {
        self.update_path(path, &mut |_| Ok(value.clone()))
    }

    /// Deletes paths, each of which means what it meant before any was deleted.
    pub fn delete_paths(mut self, paths: &[Self]) -> Outcome {
        let mut sorted = Vec::with_capacity(paths.len());
        for at in Self::sorted_positions(paths) {
            sorted.push(match &paths[at] {
                path @ Self::Array(_) => path.as_path()?,
                other => return fail(format_args!("Path must be specified as array, not {}", other.kind())),
            });
        }
        if sorted.first().is_some_and(|path| path.is_empty()) {
            return Ok(Self::Null);
        }
        // Each frame is a value under way, the paths into it that are left, and its keys that will go.
        let mut frames = Vec::new();
        let (mut rest, mut doomed) = (sorted.as_slice(), Vec::new());
        loop {
            let depth = frames.len();
            if let Some(first) = rest.first() {
                let key = &first[depth];
                let (group, later) = rest.split_at(1 + rest[1..].iter().take_while(|path| path[depth] == *key).count());
                rest = later;
                if group.iter().any(|path| path.len() == depth + 1) {
                    doomed.push(key);
                } else if let child = self.detach(key)?
                    && !matches!(child, Self::Null)
                {
                    frames.push((std::mem::replace(&mut self, child), key, rest, take(&mut doomed)));
                    rest = group;
                }
                continue;
            }
            self.delete_keys(&doomed)?;
            let Some((mut parent, key, later, siblings)) = frames.pop() else { return Ok(self) };
            parent.set(key, self)?;
            (self, rest, doomed) = (parent, later, siblings);
        }
    }

    /// Deletes keys, which must be sorted.
    fn delete_keys(&mut self, keys: &[&Self]) -> Outcome<()> {
        match self {
            _ if keys.is_empty() => {}
            Self::Null => {}
            Self::Object(object) => {
                if let Some(key) = keys.iter().find(|key| key.as_str().is_none()) {
                    return fail(format_args!("Cannot delete {} field of object", key.kind()));
                }
                Rc::make_mut(object).remove_all(&keys.iter().filter_map(|key| key.as_str()).collect::<Vec<_>>());
            }
            Self::Array(array) => {
                let mut is_kept = vec![true; array.len()];
                for key in keys {
                    match (key, key.as_number()) {
                        (Self::Object(slice), _) => is_kept[bounds(slice, array.len())?].fill(false),
                        (_, Some(index)) => {
                            if let Some(flag) = position(index, array.len()).and_then(|at| is_kept.get_mut(at)) {
                                *flag = false;
                            }
                        }
                        _ => return fail(format_args!("Cannot delete {} element of array", key.kind())),
                    }
                }
                let mut flags = is_kept.into_iter();
                Rc::make_mut(array).retain(|_| flags.next() == Some(true));
            }
            other => return fail(format_args!("Cannot delete fields from {}", other.kind())),
        }
        Ok(())
    }
}
