//! Running traps.

use std::rc::Rc;

use sandkeep_command::BoxFuture;

use crate::interpreter::{Interpreter, Result};
use crate::state::options::{ERRTRACE, FUNCTRACE};
use crate::state::{Text, signals};
use crate::syntax::Command;

impl Interpreter {
    /// Tells other processes which signals this one traps.
    pub fn publish_traps(&self) {
        self.own.control.trapped.set(self.traps.keys().fold(0, |bits, signal| bits | 1 << signal));
    }

    /// Runs the trap for `signal`, if there is one and it is not running. The last status stays as it is.
    pub fn run_trap(&mut self, signal: u8) -> BoxFuture<'_, Result> {
        Box::pin(async move {
            let running = self.own.running_traps;
            let Some(action) = self.traps.get(&signal).filter(|_| running & 1 << signal == 0).cloned() else {
                return Ok(());
            };
            let saved = (self.status, self.line, self.pipe_status.clone(), self.last_argument.clone());
            self.own.running_traps |= 1 << signal;
            let result = self.run_source(&action, if signal > signals::LAST { self.line } else { 1 }).await;
            self.own.running_traps = running;
            (self.status, self.line, self.pipe_status, self.last_argument) = saved;
            result.map(drop)
        })
    }

    /// Runs the traps of the signals that have come.
    pub async fn run_pending_traps(&mut self) -> Result {
        let pending = self.own.control.pending.take();
        for signal in (1..=signals::LAST).filter(|signal| pending & 1 << signal != 0) {
            self.run_trap(signal).await?;
        }
        Ok(())
    }

    /// Sets `BASH_COMMAND` and runs the `DEBUG` trap, before a command.
    pub(super) async fn announce(&mut self, command: &Rc<Command>) -> Result {
        if self.own.running_traps == 0 {
            self.current_command = Some(command.clone());
        }
        self.announce_call().await
    }

    /// Runs the `DEBUG` trap, which a function that inherits it also does on entry.
    pub(super) async fn announce_call(&mut self) -> Result {
        if self.traps.contains_key(&signals::DEBUG) { self.run_trap(signals::DEBUG).await } else { Ok(()) }
    }

    /// Takes away the traps that a function does not inherit.
    pub(super) fn suspend_traps(&mut self, is_traced: bool) -> Vec<(u8, Text)> {
        let traces = is_traced || self.options.has(FUNCTRACE);
        let inherited =
            [(signals::ERR, self.options.has(ERRTRACE)), (signals::DEBUG, traces), (signals::RETURN, traces)];
        let mut suspended = Vec::new();
        for (signal, is_inherited) in inherited {
            if !is_inherited && self.traps.contains_key(&signal) {
                suspended.extend(Rc::make_mut(&mut self.traps).remove_entry(&signal));
            }
        }
        suspended
    }

    /// Puts suspended traps back, unless the function has set others.
    pub fn resume_traps(&mut self, suspended: Vec<(u8, Text)>) {
        for (signal, action) in suspended {
            Rc::make_mut(&mut self.traps).entry(signal).or_insert(action);
        }
    }
}
