//! Decodes what a step hands back. An item of a list can take twenty times its encoded size, so lists are counted first.

use postcard::{Result, from_bytes, take_from_bytes};
use sandkeep_protocol::{Output, State};
use serde::Deserialize;

use crate::calls::Calls;
use crate::limits::Halt;
use crate::report::clip;
use crate::{Engine, World};

/// How many of the things that an import lost are named, and at what length.
const MAX_LOSSES: u64 = 1000;
const MAX_LOSS_BYTES: usize = 1000;

/// How a [`State`] begins.
#[derive(Deserialize)]
enum Head {
    Busy,
    Waiting,
    Finished,
    Stopped,
    Exported,
    Imported { count: u64 },
}

/// Reads a message, into little more than its own size. One with more requests than a run may make halts the run.
pub(crate) fn decode<E: Engine>(message: &[u8], world: &mut World<E>) -> Result<Output> {
    let (count, _) = take_from_bytes::<u64>(message)?;
    if count > world.run.as_ref().map_or(0, |run| Calls::capacity(&run.limits)) {
        world.halt(Halt::Calls);
        return Ok(Output { requests: Vec::new(), state: State::Busy });
    }
    let (requests, rest) = take_from_bytes(message)?;
    let state = match take_from_bytes(rest)? {
        (Head::Imported { count }, list) => State::Imported(losses(count, list)?),
        _ => from_bytes(rest)?,
    };
    Ok(Output { requests, state })
}

fn losses(count: u64, mut list: &[u8]) -> Result<Vec<String>> {
    let mut losses = Vec::new();
    for _ in 0..count.min(MAX_LOSSES) {
        let (loss, rest) = take_from_bytes(list)?;
        losses.push(clip(loss, MAX_LOSS_BYTES).into_owned());
        list = rest;
    }
    losses.extend((count > MAX_LOSSES).then(|| format!("{} more", count - MAX_LOSSES)));
    Ok(losses)
}
