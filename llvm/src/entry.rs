//! The function that LLVM calls when it loads the plugin.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};

use crate::sys::{Function, Hooks, Host, Module, polyloom_register};
use crate::{annotations, pass};

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    before_codegen: *const c_void,
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn guard(function: Function, host: Host) -> bool {
        pass::guard(function, host)
    }
    extern "C" fn define(module: Module, host: Host) -> bool {
        pass::define(module, host)
    }
    extern "C" fn annotations(module: Module) -> bool {
        annotations::attach(module)
    }
    unsafe extern "C" fn register(pass_builder: *mut c_void) {
        unsafe { polyloom_register(pass_builder, Hooks { guard, define, annotations }) }
    }
    PluginInfo {
        api_version: 2,
        name: c"polyloom".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        before_codegen: std::ptr::null(),
    }
}
