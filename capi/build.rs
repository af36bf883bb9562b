//! Generates the header. A test compares it with the copy in `include/`.

use std::env;
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    let header = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate()?;
    header.write_to_file(Path::new(&env::var("OUT_DIR")?).join("polyloom.h"));
    Ok(())
}
