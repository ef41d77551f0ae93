//! The one door through which all that is not deterministic reaches the guest. A recording taps it, and a replay
//! stands behind it.

use std::collections::VecDeque;
use std::sync::Arc;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;
use sandkeep_protocol::{Errno, MAX_RANDOM_BYTES};
use sandkeep_vfs::{HostFolders, MountRequest, MountResponse, Outside};
use wasmtime_wasi::WasiCtx;
use wasmtime_wasi::p1::WasiP1Ctx;

use crate::clock::Clock;
use crate::journal::{Circumstances, Entry, Journal, Mounted, Noted, Recorder, digest};

pub(crate) struct Door {
    pub clock: Clock,
    pub folders: HostFolders,
    /// The sandbox's whole life, if it is recorded.
    pub recording: Option<Recorder>,
    /// The current run, if it may pause: another guest build replays this to get back to the pause.
    pub history: Option<Recorder>,
    /// In a replay, what is still to come.
    pub playback: Option<Journal>,
    /// How a replay's use of a mounted folder differed from the journal.
    pub divergence: Option<String>,
    /// The time of the change that the application is making, which does not read the guest's clock.
    pub owner_time_ms: Option<i64>,
    seed: [u8; 32],
    wasi: Option<Box<WasiP1Ctx>>,
}

impl Door {
    pub fn new(folders: HostFolders) -> Self {
        Self {
            clock: Clock::default(),
            folders,
            recording: None,
            history: None,
            playback: None,
            divergence: None,
            owner_time_ms: None,
            seed: [0; 32],
            wasi: None,
        }
    }

    /// Starts the clock, and draws what a live run starts or resumes with.
    pub fn draw_circumstances(&self) -> Circumstances {
        let mut circumstances = Circumstances { wall_offset_ms: self.clock.start(), ..Circumstances::default() };
        for bytes in [&mut circumstances.seed[..], &mut circumstances.nonce] {
            getrandom::fill(bytes).expect("the system has a source of randomness");
        }
        circumstances
    }

    pub fn adopt(&mut self, circumstances: &Circumstances) {
        self.clock.set_wall_offset(circumstances.wall_offset_ms);
        self.seed = circumstances.seed;
        self.wasi = None;
    }

    /// The WASI context, of which only the clocks and randomness are ever linked.
    pub fn wasi(&mut self) -> &mut WasiP1Ctx {
        self.wasi.get_or_insert_with(|| {
            let mut builder = WasiCtx::builder();
            builder.wall_clock(self.clock.clone()).monotonic_clock(self.clock.clone());
            builder.secure_random(ChaCha20Rng::from_seed(self.seed)).max_random_size(MAX_RANDOM_BYTES as u64);
            Box::new(builder.build_p1())
        })
    }

    fn push<T: Clone + Noted>(&mut self, stream: fn(&mut Journal) -> &mut VecDeque<T>, item: T) {
        for recorder in [&mut self.recording, &mut self.history].into_iter().flatten() {
            recorder.push(stream, item.clone());
        }
    }

    pub fn is_noting(&self) -> bool {
        self.recording.is_some() || self.history.is_some()
    }

    /// Adds an entry to the journals that are being written.
    pub fn note(&mut self, entry: impl FnOnce() -> Entry) {
        if self.is_noting() {
            self.push(|journal| &mut journal.entries, entry());
        }
    }

    /// In a replay, takes the next entry if it passes `test`.
    pub fn take_if(&mut self, test: impl FnOnce(&Entry) -> bool) -> Option<Entry> {
        self.playback.as_mut()?.entries.pop_front_if(|entry| test(entry))
    }

    pub fn end_step(&mut self) {
        let ticks = self.clock.end_step();
        self.push(|journal| &mut journal.ticks, ticks);
    }

    fn replay_mounted(
        &mut self,
        question: u64,
        mount: &str,
        path: &str,
        request: MountRequest,
    ) -> Option<Result<MountResponse, Errno>> {
        match self.playback.as_mut()?.mounted.pop_front().filter(|(asked, _)| *asked == question)?.1 {
            Mounted::Response(response) => Some(Arc::unwrap_or_clone(response)),
            Mounted::Digest(expected) => Some(self.folders.serve(mount, path, request))
                .filter(|response| matches!(response, Ok(MountResponse::Bytes(bytes)) if digest(bytes) == expected)),
        }
    }
}

impl Outside for Door {
    fn now_ms(&mut self) -> i64 {
        self.owner_time_ms.unwrap_or_else(|| self.clock.wall_ms())
    }

    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        let question = || crate::stored::question(mount, path, request);
        let response = if self.playback.is_some() {
            self.replay_mounted(question(), mount, path, request).unwrap_or_else(|| {
                self.divergence
                    .get_or_insert_with(|| format!("{request:?} of {mount}/{path} differs from the journal"));
                Err(Errno::Io)
            })
        } else {
            self.folders.serve(mount, path, request)
        };
        let whole = || Mounted::Response(Arc::new(response.clone()));
        if let Some(recording) = &mut self.recording {
            recording.push(|journal| &mut journal.mounted, (question(), whole()));
        }
        if let Some(history) = &mut self.history {
            // A snapshot refers to mounted files and does not copy them.
            let answer =
                if let Ok(MountResponse::Bytes(bytes)) = &response { Mounted::Digest(digest(bytes)) } else { whole() };
            history.push(|journal| &mut journal.mounted, (question(), answer));
        }
        response
    }
}
