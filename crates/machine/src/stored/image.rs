//! Converts between a live image and a stored one.

use std::borrow::Cow;
use std::sync::Arc;

use sandkeep_protocol::{PortableState, Setup};
use sandkeep_vfs::stored::Loaded;
use sandkeep_vfs::{Chunk, Vfs};

use super::v2;
use crate::image::{Base, Image, PausedRun};
use crate::pages::Pages;

/// Decides whether a chunk of a file is stored in place, or as a part.
pub(super) type StoreChunk<'a> = &'a mut dyn FnMut(&Chunk) -> v2::Piece;

/// Finds the part that has a digest.
pub(super) type FindPart<'a> = &'a dyn Fn(&[u8; 32]) -> Option<Chunk>;

pub(super) fn store<'a>(image: &'a Image, store_chunk: StoreChunk) -> v2::Image<'a> {
    let Image { build, base, pages, variables, pause } = image;
    let variables = match variables.as_deref() {
        Ok(PortableState { javascript, shell }) => v2::Variables::Exported {
            javascript: javascript.as_deref().map(Cow::Borrowed),
            shell: shell.as_deref().map(Cow::Borrowed),
        },
        Err(reason) => v2::Variables::Lost { reason: reason.clone() },
    };
    let pages = pages
        .as_ref()
        .map(|pages| v2::Pages { memory_bytes: pages.memory_bytes, segments: pages.rows().map(v2::Bytes).collect() });
    let pause = pause.as_ref().map(|PausedRun { run, history }| v2::Pause {
        run: run.into(),
        history: history.as_ref().map(|(earlier, journal)| v2::History {
            base: store_base(earlier, Some(&base.files), store_chunk),
            journal: journal.into(),
        }),
    });
    v2::Image { base: store_base(base, None, store_chunk), variables, build: build.map(Into::into), pages, pause }
}

pub(super) fn load(image: v2::Image, find_part: FindPart) -> Loaded<Image> {
    let v2::Image { base, variables, build, pages, pause } = image;
    let base = load_base(base, None, find_part)?;
    let variables = match variables {
        v2::Variables::Exported { javascript, shell } => Ok(Arc::new(PortableState {
            javascript: javascript.map(Cow::into_owned),
            shell: shell.map(Cow::into_owned),
        })),
        v2::Variables::Lost { reason } => Err(reason),
    };
    let pages = pages.map(|pages| Pages::from_rows(pages.memory_bytes, pages.segments.into_iter().map(|row| row.0)));
    let load_history = |v2::History { base: earlier, journal }| -> Loaded<_> {
        Ok((load_base(earlier, Some(&base.files), find_part)?, journal.try_into()?))
    };
    let pause = match pause {
        Some(v2::Pause { run, history }) => {
            Some(PausedRun { run: run.into(), history: history.map(load_history).transpose()? })
        }
        None => None,
    };
    Ok(Image { build: build.map(|build| build.into_array()), base, pages, variables, pause })
}

/// A file that is the same in the `later` filesystem is only stored there.
fn store_base(base: &Base, later: Option<&Vfs>, store_chunk: StoreChunk) -> v2::Base {
    let Base { setup, files, monotonic_ms, spilled, lost } = base;
    let files = files.store(|id, chunks| match later.and_then(|later| later.chunks_of(id)) {
        Some(later) if later.len() == chunks.len() && later.iter().zip(chunks).all(|(a, b)| a.is_shared_with(b)) => {
            v2::Content::Unchanged
        }
        _ => v2::Content::Pieces(chunks.iter().map(&mut *store_chunk).collect()),
    });
    v2::Base { files, setup: setup.into(), monotonic_ms: *monotonic_ms, spilled: *spilled, lost: lost.clone() }
}

fn load_base(base: v2::Base, later: Option<&Vfs>, find_part: FindPart) -> Loaded<Base> {
    let v2::Base { files, setup, monotonic_ms, spilled, lost } = base;
    let load_piece = |piece| match piece {
        v2::Piece::Bytes(chunk) => Ok(chunk),
        v2::Piece::Part(digest) => find_part(&digest).ok_or("a part is missing"),
    };
    let files = files.load(|id, content| match content {
        v2::Content::Pieces(pieces) => pieces.into_iter().map(load_piece).collect(),
        v2::Content::Unchanged => {
            later.and_then(|later| later.chunks_of(id)).map(<[Chunk]>::to_vec).ok_or("a file's content is missing")
        }
    })?;
    Ok(Base { setup: setup.into(), files, monotonic_ms, spilled, lost })
}

impl From<&Setup> for v2::Setup {
    fn from(setup: &Setup) -> Self {
        let Setup { tools, has_handler, env, cwd } = setup.clone();
        Self { tools, has_handler, env, cwd }
    }
}

impl From<v2::Setup> for Setup {
    fn from(v2::Setup { tools, has_handler, env, cwd }: v2::Setup) -> Self {
        Self { tools, has_handler, env, cwd }
    }
}
