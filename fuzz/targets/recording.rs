//! Recordings: opened, listed and replayed on the real guest.

#![no_main]

mod stored;

use sandkeep_fuzz::bounds::{in_proportion, within};
use sandkeep_machine::{Recording, replay};
use stored::{GUEST, add_body, add_seed, decode, drive, finish, samples};

fn add_seeds() {
    let mut replayed = 0;
    for sample in samples("recording") {
        add_seed(b'E', &sample);
        let recording = Recording::open(&sample).unwrap();
        add_body(&recording.encode().unwrap());
        replayed += finish(replay(&GUEST, recording)).map_or(0, |reports| reports.len());
    }
    assert!(replayed > 0, "no seed replays, so no mutation would get far");
}

libfuzzer_sys::fuzz_target!(init: add_seeds(), |input: &[u8]| {
    let recording = match input {
        // A frame may be some 32,000 times the size of its bytes.
        [b'E', rest @ ..] => within(in_proportion(input) + (rest.len() << 16), || Recording::open(rest).ok()),
        [kind, body @ ..] => decode(*kind, body, Recording::decode),
        [] => None,
    };
    let Some(recording) = recording else { return };
    within(in_proportion(input), || recording.timeline());
    drive(replay(&GUEST, recording));
});
