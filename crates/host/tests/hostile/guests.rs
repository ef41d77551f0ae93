//! Turns WebAssembly text into guests, with the precompiler that the build has made.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use sandkeep_host::{Guest, Precompiled};

use crate::program::Program;

const PAGE_ALIGNMENT: usize = 1 << 16;

pub static PUPPET: LazyLock<&Guest> = LazyLock::new(|| compile(&puppet_text(&Program::default())).unwrap());

/// The puppet, which follows this program until a run gives it another.
pub fn puppet_text(program: &Program) -> String {
    let escaped: String = program.bytes().iter().map(|byte| format!("\\{byte:02x}")).collect();
    include_str!("puppet.wat").replace("PROGRAM", &escaped)
}

fn host_triple() -> String {
    String::from_utf8(Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap().stdout).unwrap()
}

/// Runs one of the precompiler's commands. If that fails, gives what it printed.
fn precompile(command: &str, input: &Path, folder: &Path, more: &[&str]) -> Result<(), String> {
    let mut precompiler = Command::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("../release/sandkeep-precompile"));
    precompiler.arg(command).arg(input).arg(folder).args(more);
    let ran = precompiler.output().expect("the precompiler has been built: node scripts/build.mjs");
    if ran.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&ran.stderr).into()) }
}

/// Gives the guest, or what the precompiler had against it.
pub fn compile(text: &str) -> Result<&'static Guest, String> {
    let tokens = wast::parser::ParseBuffer::new(text).unwrap();
    let wasm = wast::parser::parse::<wast::Wat>(&tokens).unwrap().module.encode().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("guest-{}", fastrand::u64(..)));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("guest.wasm"), wasm).unwrap();

    let compiled = precompile("initialize", &folder.join("guest.wasm"), &folder, &[])
        .and_then(|()| precompile("compile", &folder, &folder, &[host_triple().trim()]));
    let outputs = ["guest.cwasm", "guest.small", "guest.layout"].map(|name| std::fs::read(folder.join(name)));
    std::fs::remove_dir_all(folder).unwrap();
    compiled?;
    let [code, small, layout] = outputs.map(Result::unwrap);

    let room = vec![0; code.len() + 2 * PAGE_ALIGNMENT].leak();
    let start = room.as_ptr().align_offset(PAGE_ALIGNMENT);
    let aligned = &mut room[start..][..code.len()];
    aligned.copy_from_slice(&code);
    #[allow(unsafe_code, reason = "precompiled code is native code")]
    // SAFETY: the bytes are the precompiler's, and are aligned above.
    let precompiled = unsafe { Precompiled::new(aligned, small.leak(), layout.leak()) };
    Ok(Box::leak(Box::new(Guest::new(precompiled))))
}
