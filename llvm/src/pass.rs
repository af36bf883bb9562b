//! The two passes, and what the first leaves for the second.

use std::cell::RefCell;
use std::io::Write;
use std::sync::{LazyLock, OnceLock};

use polyloom::{Nest, Optimized, Options, Target, ir};
use polyloom_protocol::{Record, Settings};

use crate::contain::{contain, warn};
use crate::export::{self, Pending};
use crate::import::import;
use crate::sys::{Function, Host, Loop, Module, Position, demangle};
use crate::verdict::{self, Outcome, Verdicts};
use crate::{eligibility, marks, pragmas, prepare, target};

/// The signature of [`polyloom::optimize`].
type Optimizer = fn(&ir::Function, &Target, &Options) -> Optimized;

static OPTIMIZER: OnceLock<Optimizer> = OnceLock::new();

/// Has a plugin that links this crate use another optimizer. Only a call before the first pass
/// has any effect.
pub fn substitute_optimizer(optimizer: Optimizer) {
    OPTIMIZER.get_or_init(|| optimizer);
}

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    Settings::from_environment().unwrap_or_else(|error| {
        warn(&format!("ignoring {}: {error}", Settings::VARIABLE));
        Settings::default()
    })
});

/// The work on one module. LLVM runs all of a module's passes on one thread.
#[derive(Default)]
struct Session {
    pending: Pending,
    verdicts: Verdicts,
}

thread_local! {
    static SESSION: RefCell<Session> = RefCell::default();
}

/// The pass `polyloom-guard`. Returns whether it changed more than metadata.
pub fn guard(function: Function, host: Host) -> bool {
    let foreign_calls = || SESSION.with_borrow(|session| session.pending.foreign_calls(function));
    let has_foreign_code = !foreign_calls().is_empty();
    if has_foreign_code {
        function.loops().iter().for_each(marks::forget_verdict);
    }
    let changed = guard_new_loops(function, host);
    if has_foreign_code {
        foreign_calls().into_iter().for_each(export::take_fallback);
    }
    changed || has_foreign_code
}

fn guard_new_loops(function: Function, host: Host) -> bool {
    // A coroutine comes back once it has been split into ordinary functions.
    if !function.has_cycle()
        || function.attributes(Position::Function).has("presplitcoroutine")
        || function.name().starts_with(export::PREFIX)
    {
        return false;
    }
    SESSION.with_borrow_mut(|session| {
        let loops = function.loops();
        let is_asked_for = loops.iter().any(|lp| marks::hints(lp).directives.enabled == Some(true));
        if let Some(reason) = eligibility::obstacle(function, is_asked_for) {
            session.reject(function, &loops, reason);
            return false;
        }
        let work = || {
            let prepared = prepare::dissolve_list_loops(function, &loops, host);
            let loops = if prepared { function.loops() } else { loops };
            session.optimize(function, &loops, host) || prepared
        };
        contain(work).unwrap_or_else(|message| {
            let name = demangle(&function.name());
            warn(&format!("internal error, so `{name}` is left as it was: {message}"));
            session.reject(function, &function.loops(), &format!("internal error: {message}"));
            true
        })
    })
}

/// The pass `polyloom-define`. Returns whether it changed the module.
pub fn define(module: Module, host: Host) -> bool {
    let Session { pending, verdicts } = SESSION.take();
    if let Some(log) = &SETTINGS.report
        && let Err(error) = Record::append(&verdicts.records, log)
    {
        warn(&format!("cannot write verdicts to {}: {error}", log.display()));
    }
    pending.define(module, host)
}

impl Session {
    fn optimize(&mut self, function: Function, loops: &[Loop], host: Host) -> bool {
        let mut import = import(function, loops, host, &|callee| self.pending.is_run(callee));
        let mut subjects = verdict::subjects(function, loops);
        let headers = import.headers(loops);
        let imported: Vec<ir::Block> = headers.values().copied().collect();
        pragmas::settle_unrolling(&mut import.function, &imported, SETTINGS.unrolls);
        verdict::exclude(&mut import.function, &headers, loops, &mut subjects, &SETTINGS);
        let target = SETTINGS.adjust(target::describe(function, host));
        dump(|| format!("// {target:?}\n{}", import.function));
        if let Err(error) = ir::verify(&import.function) {
            panic!("the import is malformed: {error}");
        }
        let optimize = OPTIMIZER.get_or_init(|| polyloom::optimize);
        let Optimized { replacements, mut nests, errors } =
            optimize(&import.function, &target, &SETTINGS.options());
        errors.iter().for_each(|error| function.context().error(&format!("polyloom: {error}")));
        for code in replacements.iter().map(|replacement| &replacement.code) {
            for function in code.gate.iter().chain(&code.module.functions) {
                dump(|| function.to_string());
            }
        }

        for message in nests.iter().filter_map(Nest::internal_error) {
            let name = demangle(&function.name());
            warn(&format!("internal error, so a loop in `{name}` is left as it was: {message}"));
        }

        // Export may move a loop's metadata to a new latch, so the marks go in before.
        mark_new_loops(loops);
        let results = export::export(&mut import, &replacements, &target, &mut self.pending);
        let outcomes: Vec<Outcome> = (replacements.iter().zip(results))
            .map(|(replacement, result)| {
                let blocks =
                    replacement.region.blocks.iter().filter_map(|it| import.blocks.get(it));
                Outcome { blocks: blocks.copied().collect(), speed: replacement.speed, result }
            })
            .collect();
        verdict::amend(&mut nests, &import.blocks, loops, &outcomes);
        self.verdicts.extend(&import, nests, &subjects);
        if !outcomes.is_empty() {
            mark_replaced_loops(function, &outcomes);
        }
        !outcomes.is_empty()
    }

    fn reject(&mut self, function: Function, loops: &[Loop], reason: &str) {
        self.verdicts.reject_all(function, &verdict::subjects(function, loops), reason);
        mark_new_loops(loops);
    }
}

fn mark_new_loops(loops: &[Loop]) {
    for lp in loops.iter().filter(|lp| marks::hints(lp).visited.is_none()) {
        marks::mark_visited(lp, marks::SAME_SPEED);
    }
}

fn mark_replaced_loops(function: Function, outcomes: &[Outcome]) {
    let loops = function.loops();
    for (index, lp) in loops.iter().enumerate() {
        let holds = |it: &&Outcome| it.result.is_ok() && it.blocks.contains(&lp.header);
        if let Some(outcome) = outcomes.iter().find(holds) {
            marks::mark_visited(lp, outcome.speed);
            marks::withdraw_pragmas(lp);
            let is_innermost = loops.get(index + 1).is_none_or(|next| next.depth <= lp.depth);
            if is_innermost {
                marks::align(lp);
            }
        }
    }
}

fn dump(text: impl FnOnce() -> String) {
    if std::env::var_os("POLYLOOM_DUMP_IR").is_some_and(|it| !it.is_empty() && it != "0") {
        let _ = writeln!(std::io::stderr(), "{}", text());
    }
}
