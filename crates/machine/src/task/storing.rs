//! What a task makes of its sandbox between runs: snapshots, forks and recordings.

use sandkeep_vfs::CHUNK_BYTES;

use super::{Task, invalid_state};
use crate::channel::channel;
use crate::journal::MAX_JOURNAL_BYTES;
use crate::process::{Reservation, TRIFLE_BYTES};
use crate::{Engine, Error, Recording, Response, Runtime, Sandbox, Snapshot, SnapshotRequest};

/// Does `work`, which needs about `bytes` of memory. Much of it is done on a thread of its own, where it holds up no guest.
async fn compress<R: Runtime>(
    bytes: u64,
    work: impl FnOnce() -> Result<Response, Error> + Send + 'static,
) -> Result<Response, Error> {
    if bytes < TRIFLE_BYTES {
        return work();
    }
    let (sender, mut result) = channel();
    R::spawn_blocking(move || sender.send(work()));
    result.receive().await.unwrap_or_else(|| Err(Error::new("INTERNAL", "The sandbox could not be compressed.")))
}

impl<E: Engine> Task<E> {
    pub(super) async fn snapshot(&mut self, request: SnapshotRequest) -> Result<Response, Error> {
        let SnapshotRequest { key, state, known_parts } = request;
        let holdings = self.machine.world.update_account();
        let known_bytes = known_parts.as_ref().map_or(0, |known| known.len() as u64 * CHUNK_BYTES as u64);
        // The guest's memory is copied, and its variables are exported beside that.
        let guest_bytes = 2 * self.machine.guest.grown_bytes();
        let bytes = holdings.file_bytes.saturating_sub(known_bytes) + holdings.other_bytes + guest_bytes;
        let _room = Reservation::take::<E::Runtime>(bytes).await;
        let snapshot = Snapshot { image: self.machine.image(self.run_start.as_mut()).await?, state };
        let seal = move || match known_parts {
            Some(known) => snapshot.seal_in_parts(&key, &known).map(Response::Parts),
            None => snapshot.seal(&key).map(Response::Bytes),
        };
        compress::<E::Runtime>(bytes, seal).await
    }

    pub(super) async fn fork(&mut self) -> Result<Response, Error> {
        let machine = self.machine.fork().await?;
        Ok(Response::Sandbox(Sandbox::spawn(Self::adopt(machine, self.features, None).await?)))
    }

    pub(super) async fn recording(&mut self) -> Result<Response, Error> {
        let (Some(start), Some(recorder)) = (&self.recording_start, self.machine.world.door.recording()) else {
            return Err(invalid_state("This sandbox is not recorded. Create it with `record: true`."));
        };
        let too_long = || {
            invalid_state(&format!("The recording grew past its limit of {MAX_JOURNAL_BYTES} bytes, and was dropped."))
        };
        let journal = recorder.journal().ok_or_else(too_long)?.clone();
        // It is encoded, and then compressed.
        let bytes = 2 * (recorder.held_bytes() + start.held_bytes() + start.base.files.used_bytes());
        let recording = Recording { start: start.clone(), journal };
        let _room = Reservation::take::<E::Runtime>(bytes).await;
        compress::<E::Runtime>(bytes, move || recording.pack().map(Response::Bytes)).await
    }
}
