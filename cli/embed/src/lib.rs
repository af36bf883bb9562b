//! Finds the plugin that Cargo has built, for the program to embed.
//!
//! Stable Cargo cannot name a dependency's `cdylib`, and a build script runs before it exists. But
//! rustc is told where the same package's `rlib` is, and the two differ only in their extensions.

use std::env::{self, consts};
use std::path::Path;

use proc_macro::TokenStream;

/// The bytes of `polyloom-llvm`'s shared library; none under `cargo check`, which links nothing.
#[proc_macro]
pub fn plugin(_: TokenStream) -> TokenStream {
    let library = env::args().find_map(|arg| {
        let path = Path::new(arg.strip_prefix("polyloom_llvm=")?);
        (path.extension()? == "rlib").then(|| path.with_extension(consts::DLL_EXTENSION))
    });
    let code = library.map_or("&[]".into(), |path| format!("include_bytes!({path:?})"));
    code.parse().expect("it is an expression")
}
