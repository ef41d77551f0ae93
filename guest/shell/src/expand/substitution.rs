//! Command and process substitution.

use std::rc::Rc;

use bstr::ByteSlice;
use futures_lite::future::zip;
use sandkeep_command::{Reader, Stream};

use crate::execute::Body;
use crate::interpreter::{Interpreter, Result};
use crate::state::options::{ERREXIT, INHERIT_ERREXIT};
use crate::syntax::{Command, Kind, List};

/// The descriptor of a command's first process substitution. Later ones count down.
const FIRST_DESCRIPTOR: u32 = 63;

/// The command of `$(< file)`.
fn lone_input(list: &List) -> Option<&Command> {
    let [item] = list.as_slice() else { return None };
    let [(_, pipeline)] = item.chain.as_slice() else { return None };
    let [command] = pipeline.commands.as_slice() else { return None };
    let is_empty =
        matches!(&command.kind, Kind::Simple { assignments, words } if assignments.is_empty() && words.is_empty());
    (is_empty && matches!(command.redirects.as_slice(), [redirect] if redirect.operator == "<")).then_some(command)
}

impl Interpreter {
    /// What `$(list)` gives.
    pub(super) async fn substitute(&mut self, list: &List) -> Result<Vec<u8>> {
        self.capture(lone_input(list).map_or(Body::List(list), Body::Input)).await
    }

    /// What `` `source` `` gives.
    pub(super) async fn substitute_source(&mut self, source: &[u8]) -> Result<Vec<u8>> {
        let mut parser = self.parser(source, self.line);
        match (parser.next_line(), parser.next_line()) {
            (Ok(Some(list)), Ok(None)) => self.substitute(&list).await,
            _ => self.capture(Body::Source(source)).await,
        }
    }

    async fn capture(&mut self, body: Body<'_>) -> Result<Vec<u8>> {
        let (reader, writer) = Stream::pipe();
        let mut child = self.fork();
        child.descriptors.set(1, writer);
        child.options.set(ERREXIT, self.options.has(ERREXIT) && self.options.has(INHERIT_ERREXIT));
        child.trace_level += 1;
        let (status, output) = zip(async move { child.live(body).await }, Reader::new(reader).read_to_end()).await;
        self.status = status;
        self.own.substitution_status = Some(status);
        let mut output = output.unwrap_or_default();
        if output.find_byte(0).is_some() {
            self.complain("warning: command substitution: ignored null byte in input");
            output.retain(|byte| *byte != 0);
        }
        output.truncate(output.iter().rposition(|byte| *byte != b'\n').map_or(0, |index| index + 1));
        Ok(output)
    }

    /// Starts `<(list)` or `>(list)`, and gives the path of its pipe.
    pub(super) async fn substitute_process(&mut self, writes: bool, list: &Rc<List>) -> Result<String> {
        let (reader, writer) = Stream::pipe();
        let (ours, theirs) = if writes { (writer, reader) } else { (reader, writer) };
        let mut child = self.fork();
        child.descriptors.set(u32::from(!writes), theirs);
        child.has_own_input |= writes;
        child.own.control.is_expendable.set(!writes);
        child.trace_level += 1;
        self.last_job = Some(child.own.control.pid);
        self.own.jobs.remember(child.own.control.clone());
        let list = list.clone();
        self.start(Box::pin(async move { child.live(Body::List(&list)).await })).await?.detach();
        let mut numbers = (10..=FIRST_DESCRIPTOR).rev().chain(FIRST_DESCRIPTOR..);
        let number = numbers.find(|number| self.descriptors.find(*number).is_none()).unwrap_or(FIRST_DESCRIPTOR);
        self.descriptors.set(number, ours);
        self.own.substitutions.push(number);
        Ok(format!("/dev/fd/{number}"))
    }
}
