//! The run that readies the engine for the first real one.

use std::sync::Arc;
use std::sync::mpsc::channel;

use sandkeep_machine::{Event, Response, Sandbox};

use crate::guests::PUPPET;
use crate::stage::{RUNTIME, Stage};

#[test]
fn a_rehearsal_reaches_the_guest() {
    let (_stage, _within) = (Stage::new(), RUNTIME.enter());
    let (sender, batches) = channel();
    Sandbox::rehearse(*PUPPET, Arc::new(move |_, events| _ = sender.send(events)));
    let Some(Event::Done(Ok(Response::Report(report)))) = batches.recv().unwrap().pop() else { panic!("no report") };
    assert!(report.stats.cpu_ns > 0, "{}", report.output);
}
