//! Keeps our own faults from failing the user's build.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `work`, and turns a panic into its message and place. It is printed only if
/// `RUST_BACKTRACE` asks for that.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message =
                info.payload_as_str().and_then(|it| it.lines().next()).unwrap_or("a panic");
            let place = info.location().map(|it| format!(" ({}:{})", it.file(), it.line()));
            LAST_PANIC.set(format!("{message}{}", place.unwrap_or_default()));
            if std::env::var_os("RUST_BACKTRACE").is_some_and(|it| it != "0") {
                print(info);
            }
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| LAST_PANIC.take())
}

/// Prints one line. It is not a compiler diagnostic, so `-Werror` does not make it fatal.
pub fn warn(message: &str) {
    use std::io::Write;
    // With stderr closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "polyloom: warning: {message}");
}
