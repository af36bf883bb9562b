//! Compiles isl, and writes the declarations of its functions to `$OUT_DIR/bindings.rs`.

mod bindings;
mod source;

use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The headers whose functions are declared.
const HEADERS: &str = "aff ast ast_build constraint flow id ilp local_space map options point \
    schedule schedule_node set space union_map union_set val version";

/// imath, with the fast path for integers that fit in 32 bits.
const INTEGER_SOURCES: &str = "isl_imath.c isl_int_sioimath.c isl_val_sioimath.c \
    imath_wrap/gmp_compat.c imath_wrap/imath.c imath_wrap/imrat.c";

/// The second includes `isl_tab.c`, and takes its place.
const OUR_SOURCES: [&str; 2] = ["src/counters.c", "src/metered_tab.c"];

/// What isl's `configure` finds on a POSIX system with GCC or clang.
const CONFIG: &str = "\
#define HAVE___ATTRIBUTE__ 1
#define HAVE_DECL_FFS 1
#define HAVE_DECL_SNPRINTF 1
#define HAVE_DECL_STRCASECMP 1
#define HAVE_DECL_STRNCASECMP 1
#define USE_IMATH_FOR_MP
#define USE_SMALL_INT_OPT
#include <isl_config_post.h>
";

fn main() -> Result<()> {
    OUR_SOURCES.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let isl = source::locate(&out)?;
    configure(&isl, &out)?;

    let mut build = cc::Build::new();
    build.includes([&out, &isl, &isl.join("include"), &isl.join("imath_wrap")]).warnings(false);
    fs::write(out.join("bindings.rs"), bindings::generate(&preprocess(build.clone(), &out)?))?;

    build
        .files(source::library_files(&isl)?.iter().filter(|file| !file.ends_with("isl_tab.c")))
        .files(INTEGER_SOURCES.split_whitespace().map(|file| isl.join(file)))
        .files(OUR_SOURCES)
        // libLLVM exports an older isl under the same names.
        .flag("-fvisibility=hidden")
        .opt_level(2)
        .debug(false)
        .try_compile("polyloom_isl")?;
    Ok(())
}

/// Writes the headers that isl's `configure` would.
fn configure(isl: &Path, out: &Path) -> Result<()> {
    let version = source::version(isl)?;
    fs::create_dir_all(out.join("isl"))?;
    fs::write(out.join("isl/stdint.h"), "#include <stdint.h>\n")?;
    fs::write(out.join("gitversion.h"), format!("#define GIT_HEAD_ID \"isl-{version}\"\n"))?;
    Ok(fs::write(out.join("isl_config.h"), CONFIG)?)
}

/// Expands the macros in the public headers, but leaves the ownership annotations in place.
fn preprocess(mut build: cc::Build, out: &Path) -> Result<String> {
    let file = out.join("headers.c");
    let includes = HEADERS.split_whitespace().map(|name| format!("#include <isl/{name}.h>\n"));
    fs::write(&file, includes.collect::<String>())?;
    for annotation in ["__isl_give", "__isl_take", "__isl_keep"] {
        build.define(annotation, annotation);
    }
    Ok(String::from_utf8(build.file(file).try_expand()?)?)
}
