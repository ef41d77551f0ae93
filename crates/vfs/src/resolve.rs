//! From a path to the chain of entries that it really passes through.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FileKind, Metadata};

use crate::Session;
use crate::overlay::Origin;
use crate::tree::{Id, ROOT};

const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 4096;
const MAX_SYMLINKS: u32 = 40;

/// Something that exists.
#[derive(Clone, Debug)]
pub enum Place {
    Node(Id, FileKind),
    /// An entry of a host folder that nothing has changed.
    Mounted(Origin, Metadata),
}

impl Place {
    pub fn kind(&self) -> FileKind {
        match self {
            Self::Node(_, kind) => *kind,
            Self::Mounted(_, metadata) => metadata.kind,
        }
    }

    pub fn id(&self) -> Option<Id> {
        match self {
            Self::Node(id, _) => Some(*id),
            Self::Mounted(..) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: String,
    pub place: Place,
}

/// Where the steps from the root lead.
pub fn end(steps: &[Step]) -> &Place {
    steps.last().map_or(&Place::Node(ROOT, FileKind::Directory), |step| &step.place)
}

pub fn path_of(steps: &[Step]) -> String {
    let path: String = steps.iter().flat_map(|step| ["/", &step.name]).collect();
    if path.is_empty() { "/".into() } else { path }
}

/// When to follow a symbolic link at the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Always,
    BeforeSlash,
    Never,
}

pub struct Resolved {
    /// The real steps from the root, as far as they exist.
    pub steps: Vec<Step>,
    /// The last name, if nothing has it.
    pub missing: Option<String>,
    /// The path ends in a slash.
    pub wants_directory: bool,
    /// The path ends in `.` or `..`.
    pub ends_in_dots: bool,
}

impl Resolved {
    /// The steps of a path that has to exist.
    pub fn existing(self) -> Result<Vec<Step>, Errno> {
        if self.missing.is_some() {
            Err(Errno::NotFound)
        } else if self.wants_directory && end(&self.steps).kind() != FileKind::Directory {
            Err(Errno::NotDirectory)
        } else {
            Ok(self.steps)
        }
    }
}

pub fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.len() <= MAX_NAME_BYTES && !name.contains(['/', '\0'])
}

/// Checks what holds for any path, a symbolic link's relative one included.
pub fn check_path(path: &str) -> Result<(), Errno> {
    match path {
        "" => Err(Errno::NotFound),
        _ if path.len() > MAX_PATH_BYTES => Err(Errno::NameTooLong),
        _ if path.contains('\0') => Err(Errno::Invalid),
        _ => Ok(()),
    }
}

fn stacked(path: &str) -> impl Iterator<Item = String> {
    path.rsplit('/').filter(|name| !name.is_empty()).map(str::to_owned)
}

impl Session<'_> {
    pub fn resolve(&mut self, path: &str, follow: Follow) -> Result<Resolved, Errno> {
        check_path(path)?;
        if !path.starts_with('/') {
            return Err(Errno::Invalid);
        }
        let mut found =
            Resolved { steps: Vec::new(), missing: None, wants_directory: path.ends_with('/'), ends_in_dots: false };
        let mut pending: Vec<_> = stacked(path).collect();
        let (mut symlinks, mut real_bytes) = (0, 0);
        while let Some(name) = pending.pop() {
            if end(&found.steps).kind() != FileKind::Directory {
                return Err(Errno::NotDirectory);
            }
            found.ends_in_dots = name == "." || name == "..";
            if name == ".." {
                real_bytes -= found.steps.pop().map_or(0, |step| step.name.len() + 1);
            }
            if found.ends_in_dots {
                continue;
            }
            if name.len() > MAX_NAME_BYTES || real_bytes + name.len() + 1 > MAX_PATH_BYTES {
                return Err(Errno::NameTooLong);
            }
            let last = pending.is_empty();
            let follows = !last || follow == Follow::Always || (follow == Follow::BeforeSlash && found.wants_directory);
            match self.look_up(end(&found.steps), &name)? {
                None if last => found.missing = Some(name),
                None => return Err(Errno::NotFound),
                Some(place) if follows && place.kind() == FileKind::Symlink => {
                    symlinks += 1;
                    if symlinks > MAX_SYMLINKS {
                        return Err(Errno::Loop);
                    }
                    let target = self.link_target(&place)?;
                    check_path(&target)?;
                    if target.starts_with('/') {
                        found.steps.clear();
                        real_bytes = 0;
                    }
                    found.wants_directory |= last && target.ends_with('/');
                    pending.extend(stacked(&target));
                }
                Some(place) => {
                    real_bytes += name.len() + 1;
                    found.steps.push(Step { name, place });
                }
            }
        }
        Ok(found)
    }

    /// Resolves a path that has to exist.
    pub fn find(&mut self, path: &str, follow: Follow) -> Result<Vec<Step>, Errno> {
        self.resolve(path, follow)?.existing()
    }
}
