//! The WebAssembly module: its two exports, and the languages and commands in it.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "exports and imports are foreign functions")]

mod compare;
mod heap;

use std::cell::{OnceCell, RefCell};

use sandkeep_command::Command;
use sandkeep_protocol::{Input, Language, Output, PortableState, Script, Setup, State};
use sandkeep_runtime as runtime;
use sandkeep_shell::Shell;

/// Each list is a `static`. The commands of a `const` would all be compiled here, anew after any change to the guest.
static COMMANDS: &[&[Command]] = &[
    sandkeep_text::COMMANDS,
    sandkeep_files::COMMANDS,
    sandkeep_awk::COMMANDS,
    sandkeep_jq::COMMANDS,
    sandkeep_js::COMMANDS,
    sandkeep_sqlite3::COMMANDS,
    sandkeep_workbook::COMMANDS,
];

#[global_allocator]
static ALLOCATOR: runtime::memory::Allocator = runtime::memory::Allocator;

thread_local! {
    static SHELL: OnceCell<Shell> = const { OnceCell::new() };
    /// The last step's output, which the host reads after the step has returned.
    static OUTPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" {
    /// Naming this keeps the linker from wrapping every export in a call of its own to it.
    fn __wasm_call_ctors();
}

/// Runs once, at build time. Every instance starts from the memory that this leaves.
#[unsafe(no_mangle)]
pub extern "C" fn initialize() {
    // SAFETY: nothing has run yet, and the build removes this export afterwards.
    unsafe { __wasm_call_ctors() };
    runtime::memory::catch_capacity_overflows();
    sandkeep_js::initialize();
    sandkeep_jq::prepare();
    runtime::memory::release_spare_blocks();
}

/// Takes an [`Input`] of this length from the host, and gives the address of the [`Output`] in the high half of the
/// result and its length in the low half.
#[unsafe(no_mangle)]
pub extern "C" fn step(input_length: usize) -> u64 {
    OUTPUT.take();
    let input = postcard::from_bytes(&runtime::receive(input_length)).expect("the host's messages decode");
    let output = postcard::to_stdvec(&handle(input)).expect("outputs encode");
    let location = (output.as_ptr() as u64) << 32 | output.len() as u64;
    OUTPUT.set(output);
    location
}

fn handle(input: Input) -> Output {
    let reply = |state| Output { requests: Vec::new(), state };
    match input {
        Input::Start(setup, script, terms) => {
            runtime::set_terms(terms);
            setup.inspect(configure);
            start(script);
            runtime::step(Vec::new())
        }
        Input::Continue(answers) => runtime::step(answers),
        Input::Stop => runtime::stop(),
        Input::Export => {
            let shell = SHELL.with(|shell| shell.get()?.export());
            reply(State::Exported(PortableState { javascript: sandkeep_js::export(), shell }))
        }
        Input::Import(setup, PortableState { javascript, shell }) => {
            configure(&setup);
            let mut lost = javascript.as_deref().map(sandkeep_js::import).unwrap_or_default();
            lost.extend(shell.iter().flat_map(|state| with_shell(|shell| shell.import(state))));
            reply(State::Imported(lost))
        }
    }
}

fn with_shell<T>(action: impl FnOnce(&Shell) -> T) -> T {
    SHELL.with(|shell| action(shell.get().expect("the first run brings a setup")))
}

fn configure(setup: &Setup) {
    sandkeep_js::configure(setup);
    SHELL.with(|shell| match shell.get() {
        Some(shell) => shell.configure(setup),
        None => _ = shell.set(Shell::new(COMMANDS, setup)),
    });
}

fn start(script: Script) {
    runtime::start(with_shell(|shell| match script.language {
        Language::JavaScript => sandkeep_js::run(script.source, shell.process(script.cwd.as_deref())),
        Language::Shell => shell.run(script),
    }));
}
