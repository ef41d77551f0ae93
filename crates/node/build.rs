//! Links the addon the way Node-API needs, and says where the precompiled guest is.

use std::env::var;
use std::path::Path;

fn main() {
    napi_build::setup();

    let workspace = Path::new(&var("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("../..");
    let target_folder = workspace.join(var("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let folder = target_folder.join("precompiled").join(var("TARGET").expect("cargo sets it"));
    assert!(folder.exists(), "The addon embeds the guest. Build that first: node scripts/build.mjs guest precompile");
    println!("cargo::rustc-env=SANDKEEP_PRECOMPILED={}", folder.display());
    // napi's macros describe there what they export, for `scripts/binding.mjs`.
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={}", target_folder.display());
    println!("cargo::rerun-if-env-changed=CARGO_TARGET_DIR");
}
