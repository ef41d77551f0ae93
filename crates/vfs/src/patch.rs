//! Changes as a patch in git's format.

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use sha1::{Digest, Sha1};
use similar::{Algorithm, DiffTag};

use crate::changes::{Change, CompareError, Mode, Version};
use crate::resolve::Place;
use crate::{Outside, Vfs};

/// The most that a patch, or one file in it, may hold.
const MAX_PATCH_BYTES: u64 = 256 << 20;

/// A text with more lines goes into the patch as a binary file does, since comparing takes memory for each line.
const MAX_TEXT_LINES: usize = 2_000_000;

/// How long the search for the shortest edits may take. After it the patch is longer, and still right.
const SEARCH_TIME: Duration = Duration::from_secs(5);

const CONTEXT_LINES: usize = 3;
const BASE85: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// One side of a file's patch.
struct Blob {
    mode: Mode,
    bytes: Vec<u8>,
}

fn octal(mode: Mode) -> &'static str {
    match mode {
        Mode::Plain => "100644",
        Mode::Executable => "100755",
        Mode::Symlink => "120000",
    }
}

fn bytes_of(blob: Option<&Blob>) -> &[u8] {
    blob.map_or(&[], |blob| &blob.bytes)
}

/// The id that git gives the content. It applies a binary patch only to the file that has it.
fn object_id(blob: Option<&Blob>) -> String {
    let Some(Blob { bytes, .. }) = blob else { return "0".repeat(40) };
    let hash = Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}

/// A path under `a` or `b`, in quotes unless it is plain.
fn label(side: char, path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    if path.bytes().all(is_plain) {
        return format!("{side}/{path}");
    }
    let escape = |byte| if is_plain(byte) || byte == b' ' { char::from(byte).into() } else { format!("\\{byte:03o}") };
    format!("\"{side}/{}\"", path.bytes().map(escape).collect::<Vec<String>>().concat())
}

/// The lines of a text, with their ends. The patch is UTF-8, so text in another encoding counts as binary.
fn lines_of(bytes: &[u8]) -> Option<Vec<&str>> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
    Some(text.split_inclusive('\n').take(MAX_TEXT_LINES + 1).collect::<Vec<_>>())
        .filter(|lines| lines.len() <= MAX_TEXT_LINES)
}

fn write_lines(patch: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        patch.push(sign);
        patch.push_str(line);
        if !line.ends_with('\n') {
            patch.push_str("\n\\ No newline at end of file\n");
        }
    }
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_hunks(patch: &mut String, old: &[&str], new: &[&str], deadline: Instant) {
    let edits = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline));
    let (mut added, mut removed) = (0, 0);
    for hunk in similar::group_diff_ops(edits, CONTEXT_LINES) {
        let Some(first) = hunk.first() else { continue };
        // A hunk that opens with an insertion is at the start of the file.
        let old_start = if first.tag() == DiffTag::Insert { 0 } else { first.old_range().start };
        let new_start = old_start + added - removed;
        let old_count: usize = hunk.iter().map(|edit| edit.old_range().len()).sum();
        let new_count: usize = hunk.iter().map(|edit| edit.new_range().len()).sum();
        let (old_span, new_span) = (span(old_start..old_start + old_count), span(new_start..new_start + new_count));
        _ = writeln!(patch, "@@ -{old_span} +{new_span} @@");
        (added, removed) = (added + new_count, removed + old_count);
        for edit in hunk {
            if edit.tag() == DiffTag::Equal {
                write_lines(patch, ' ', &old[edit.old_range()]);
            } else {
                write_lines(patch, '-', &old[edit.old_range()]);
                write_lines(patch, '+', &new[edit.new_range()]);
            }
        }
    }
}

/// Writes the whole of a binary file, deflated and in base 85.
fn write_literal(patch: &mut String, bytes: &[u8]) {
    _ = writeln!(patch, "literal {}", bytes.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1).chunks(LINE_LENGTHS.len()) {
        patch.push(LINE_LENGTHS[line.len() - 1].into());
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let word = u32::from_be_bytes(padded);
            patch.extend((0..5).rev().map(|place| char::from(BASE85[(word / 85_u32.pow(place) % 85) as usize])));
        }
        patch.push('\n');
    }
    patch.push('\n');
}

fn write_file(patch: &mut String, path: &str, before: Option<&Blob>, after: Option<&Blob>, deadline: Instant) {
    let (old_label, new_label) = (label('a', path), label('b', path));
    _ = writeln!(patch, "diff --git {old_label} {new_label}");
    let mut kept_mode = String::new();
    match (before.map(|blob| octal(blob.mode)), after.map(|blob| octal(blob.mode))) {
        (Some(old), Some(new)) if old == new => kept_mode = format!(" {old}"),
        (Some(old), Some(new)) => _ = writeln!(patch, "old mode {old}\nnew mode {new}"),
        (Some(old), None) => _ = writeln!(patch, "deleted file mode {old}"),
        (None, new) => _ = writeln!(patch, "new file mode {}", new.unwrap_or_default()),
    }
    let (old, new) = (bytes_of(before), bytes_of(after));
    if old != new || before.is_none() || after.is_none() {
        _ = writeln!(patch, "index {}..{}{kept_mode}", object_id(before), object_id(after));
    }
    if old == new {
        return;
    }
    if let (Some(old), Some(new)) = (lines_of(old), lines_of(new)) {
        let (from, to) = (before.map_or("/dev/null", |_| &old_label), after.map_or("/dev/null", |_| &new_label));
        _ = writeln!(patch, "--- {from}\n+++ {to}");
        write_hunks(patch, &old, &new, deadline);
    } else {
        patch.push_str("GIT binary patch\n");
        write_literal(patch, new);
        write_literal(patch, old);
    }
}

impl Vfs {
    /// The [changes](Self::changes) under `folder`, as a patch that `git apply` takes. There is none if it would
    /// undo an edit that was made on the host meanwhile.
    pub fn diff(&mut self, folder: &str, outside: &mut dyn Outside) -> Result<String, CompareError> {
        let (mut session, mut patch) = (self.looking(outside), String::new());
        let changes = session.changes(folder)?;
        let deadline = Instant::now() + SEARCH_TIME;
        let mut conflicts = Vec::new();
        for Change { path, before, after } in changes {
            let mut read = |version: Option<&Version>| match version {
                Some(version) if version.size > MAX_PATCH_BYTES => Err(CompareError::TooLarge(MAX_PATCH_BYTES)),
                Some(version) => match session.content(version) {
                    Ok(bytes) => Ok(Some(Blob { mode: version.mode, bytes })),
                    Err(errno) => Err(CompareError::Unreadable(path.clone(), errno)),
                },
                None => Ok(None),
            };
            let (old, new) = (read(before.as_ref())?, read(after.as_ref())?);
            if let (Some(Version { place: Place::Mounted(origin, _), .. }), Some(old)) = (&before, &old)
                && old.mode != Mode::Symlink
                && new.as_ref().is_none_or(|new| new.bytes != old.bytes)
                && session.is_changed_by_another(origin, &old.bytes)
            {
                conflicts.push(path);
                continue;
            }
            match (old, new) {
                // To git, a file that becomes a link is one that goes and one that comes.
                (Some(old), Some(new)) if (old.mode == Mode::Symlink) != (new.mode == Mode::Symlink) => {
                    write_file(&mut patch, &path, Some(&old), None, deadline);
                    write_file(&mut patch, &path, None, Some(&new), deadline);
                }
                (old, new) => write_file(&mut patch, &path, old.as_ref(), new.as_ref(), deadline),
            }
            if patch.len() as u64 > MAX_PATCH_BYTES {
                return Err(CompareError::TooLarge(MAX_PATCH_BYTES));
            }
        }
        if conflicts.is_empty() { Ok(patch) } else { Err(CompareError::ChangedByAnother(conflicts)) }
    }
}
