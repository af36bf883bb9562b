//! Compiles the C++ shim against the LLVM that `llvm-sys` found.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/sys/shim.cpp");
    let Some(llvm_config) = std::env::var_os("DEP_LLVM_22_CONFIG_PATH") else {
        println!(
            "cargo::error=cannot find llvm-config-22: install LLVM 22 (on Debian and Ubuntu, \
             llvm-22-dev), or set LLVM_SYS_221_PREFIX to its folder"
        );
        return;
    };
    let output = Command::new(llvm_config).arg("--cxxflags").output().expect("llvm-config runs");
    let mut build = cc::Build::new();
    for flag in String::from_utf8_lossy(&output.stdout).split_whitespace() {
        match flag.strip_prefix("-I") {
            // Warnings in LLVM's headers are not ours to fix.
            Some(folder) => build.flag("-isystem").flag(folder),
            None => build.flag(flag),
        };
    }
    // The shim only forwards calls, so optimizing it harder would only slow the build.
    build.cpp(true).opt_level(1).debug(false).flag("-fno-rtti").define("NDEBUG", None);
    build.file("src/sys/shim.cpp").compile("polyloom_shim");
}
