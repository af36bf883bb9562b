//! Tells the program where Cargo puts the plugin that it embeds.
//!
//! Stable Cargo cannot name a dependency's `cdylib`, so this is the one spot that knows the layout
//! of the target folder. Cargo rebuilds the program whenever it has rebuilt the plugin.

use std::env::{self, consts};
use std::fs::{self, File};
use std::path::PathBuf;

fn main() {
    // OUT_DIR is <profile>/build/<package>/out.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let deps = out.ancestors().nth(3).expect("OUT_DIR is in the target folder").join("deps");
    let plugin = deps.join(format!("{}polyloom_llvm{}", consts::DLL_PREFIX, consts::DLL_SUFFIX));
    // `cargo check` links no plugin but still reads the file. A real build replaces the empty one.
    let _ = fs::create_dir_all(&deps).and_then(|()| File::create_new(&plugin));
    println!("cargo::rustc-env=POLYLOOM_PLUGIN={}", plugin.display());
    println!("cargo::rerun-if-changed=build.rs");
}
