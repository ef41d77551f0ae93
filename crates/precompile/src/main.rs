//! Does the guest's start-up work at build time. Each command reads one path, and writes into a folder.
//!
//! - `initialize GUEST.wasm FOLDER` runs the guest's `initialize` and snapshots its memory, into `guest.wasm` and
//!   `guest.layout`. `compile` and `meter` read that folder, so every host has the same memory and build digest.
//! - `compile INITIALIZED FOLDER TARGET-TRIPLE` writes `guest.cwasm` and `guest.layout` for the addon to embed.
//!   On Linux `guest.small` is a second, compressed compilation for processes whose address space is capped; setting
//!   `SANDKEEP_QUICK_BUILD` leaves it empty.
//! - `meter INITIALIZED FOLDER` writes the portable host's `guest.wasm`, with the layout in a custom section.
//! - `compress MODULE.wasm FOLDER` writes `module.zst`, for browsers to download.

use std::fs;
use std::path::Path;

use sandkeep_engine::Reservation;
use sandkeep_precompile::{add_metering, compile, compress_beside, compress_for_download, initialize};
use wasm_encoder::{CustomSection, Section};
use wasmtime::{Result, bail};

const MODULE: &str = "guest.wasm";
const LAYOUT: &str = "guest.layout";
const LAYOUT_SECTION: &str = "sandkeep.layout";

/// Files to write, by name.
type Files = Vec<(&'static str, Vec<u8>)>;

fn initialized(guest: &Path) -> Result<Files> {
    let (wasm, layout) = initialize(&fs::read(guest)?)?;
    Ok(vec![(MODULE, wasm), (LAYOUT, postcard::to_stdvec(&layout)?)])
}

fn compiled(folder: &Path, triple: &str) -> Result<Files> {
    let wasm = fs::read(folder.join(MODULE))?;
    let full = compile(&wasm, triple, Reservation::Full)?;
    let wants_small = triple.contains("linux") && std::env::var_os("SANDKEEP_QUICK_BUILD").is_none();
    let small =
        if wants_small { compress_beside(&compile(&wasm, triple, Reservation::Small)?, &full)? } else { Vec::new() };
    Ok(vec![("guest.cwasm", full), ("guest.small", small), (LAYOUT, fs::read(folder.join(LAYOUT))?)])
}

fn metered(folder: &Path) -> Result<Files> {
    let mut wasm = add_metering(&fs::read(folder.join(MODULE))?)?;
    let layout = fs::read(folder.join(LAYOUT))?;
    CustomSection { name: LAYOUT_SECTION.into(), data: layout.as_slice().into() }.append_to(&mut wasm);
    Ok(vec![(MODULE, wasm), (LAYOUT, layout)])
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (files, folder) = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["initialize", guest, folder] => (initialized(Path::new(guest))?, folder),
        ["compile", input, folder, triple] => (compiled(Path::new(input), triple)?, folder),
        ["meter", input, folder] => (metered(Path::new(input))?, folder),
        ["compress", module, folder] => (vec![("module.zst", compress_for_download(&fs::read(module)?)?)], folder),
        _ => bail!(
            "usage: sandkeep-precompile initialize GUEST.wasm FOLDER | compile INITIALIZED FOLDER TARGET-TRIPLE | \
             meter INITIALIZED FOLDER | compress MODULE.wasm FOLDER"
        ),
    };
    fs::create_dir_all(folder)?;
    for (name, bytes) in files {
        fs::write(Path::new(folder).join(name), bytes)?;
    }
    Ok(())
}
