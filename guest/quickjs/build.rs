//! Compiles the QuickJS of the published `rquickjs-sys`, with `patches/` applied to a copy of it.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Texts by file name.
type Files = BTreeMap<String, String>;

const COMPILED: [&str; 4] = ["quickjs.c", "libregexp.c", "libunicode.c", "dtoa.c"];

/// Has cargo fetch the published crate, and check it against `upstream/Cargo.lock`.
fn upstream_folder() -> Result<PathBuf> {
    let arguments = ["metadata", "--locked", "--format-version", "1", "--manifest-path", "upstream/Cargo.toml"];
    let output = Command::new(env::var("CARGO")?).args(arguments).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err("cargo could not fetch the source of rquickjs-sys".into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "rquickjs-sys").ok_or("rquickjs-sys is not listed")?;
    let manifest = package["manifest_path"].as_str().ok_or("rquickjs-sys has no manifest")?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn read_files(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if is_wanted(&name) {
            // Git on Windows may have changed the line ends.
            files.insert(name.clone(), fs::read_to_string(folder.join(name))?.replace("\r\n", "\n"));
        }
    }
    Ok(files)
}

fn apply(patch: &str, sources: &mut Files) -> Result<()> {
    for part in PatchSet::parse(patch, ParseOptions::unidiff()) {
        let part = part?;
        let (FileOperation::Modify { modified, .. }, Some(changes)) =
            (part.operation().strip_prefix(1), part.patch().as_text())
        else {
            return Err("a patch may only change text".into());
        };
        let source = sources.get_mut(&*modified).ok_or_else(|| format!("QuickJS has no {modified}"))?;
        *source = diffy::apply(source, changes)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    for input in ["patches", "c", "upstream/Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let upstream = upstream_folder()?;
    println!("cargo::rustc-env=UPSTREAM_FOLDER={}", upstream.display());
    println!("cargo::rustc-env=TARGET={}", env::var("TARGET")?);

    let mut sources = read_files(&upstream.join("quickjs"), |name| name.ends_with(".h") || COMPILED.contains(&name))?;
    for (name, patch) in read_files(Path::new("patches"), |name| name.ends_with(".patch"))? {
        apply(&patch, &mut sources).map_err(|error| format!("patches/{name}: {error}"))?;
    }
    let patched = PathBuf::from(env::var("OUT_DIR")?);
    for (name, text) in &sources {
        fs::write(patched.join(name), text)?;
    }

    let mut build = cc::Build::new();
    build.files(COMPILED.map(|name| patched.join(name))).include(".").warnings(false).define("_GNU_SOURCE", None);
    if cfg!(feature = "disable-assertions") {
        build.define("NDEBUG", None);
    }
    if env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        build.define("WIN32_LEAN_AND_MEAN", None).std("c11").flag_if_supported("/experimental:c11atomics");
    }
    build.compile("quickjs");
    Ok(())
}
