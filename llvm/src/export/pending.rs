//! Generated functions, from their verification until they may join the user's module.
//!
//! Each region's code is built in a module of its own, which is simply dropped if it is broken.

use polyloom::ir::{self, Op};
use polyloom::{RegionCode, Target};

use super::{attributes, body};
use crate::contain::contain;
use crate::sys::{Attribute, Function, Host, Linkage, Module, Position, Value};

/// The passes that generated functions get in place of LLVM's simplification pipeline, which they
/// miss. They do go through the vectorizer, the unroller and all that follows.
const CLEANUP_PASSES: &str = "early-cse<memssa>,simplifycfg,loop-mssa(licm),early-cse";

/// How the symbol of every generated function starts.
pub const PREFIX: &str = "polyloom.";

/// The code of one region.
struct Unit {
    module: Module,
    /// The symbols of its functions, `run` first.
    symbols: Vec<String>,
    /// The user's `static` functions that it calls.
    borrowed: Vec<String>,
    /// The instruction sets that it is made for.
    features: Option<Attribute>,
}

/// The code that waits to join one module.
#[derive(Default)]
pub struct Pending {
    units: Vec<Unit>,
}

impl Pending {
    /// Whether `function` is a declaration that `add` returned.
    pub fn is_run(&self, function: Function) -> bool {
        let name = function.name();
        name.starts_with(PREFIX) && self.units.iter().any(|unit| unit.symbols[0] == name)
    }

    /// The calls in `function` of code that was made for other instruction sets, and has come in by
    /// inlining. The loops beside them now run on those of `function`, and may round differently.
    pub fn foreign_calls(&self, function: Function) -> Vec<Value> {
        if self.units.is_empty() {
            return Vec::new();
        }
        let own = features(function);
        let foreign = self.units.iter().filter(|unit| unit.features != own);
        let runs = foreign.filter_map(|unit| function.module().function(&unit.symbols[0]));
        let calls = runs.flat_map(|run| run.value().users());
        calls.filter(|call| call.block().function() == function).collect()
    }

    /// Builds and verifies `code`, and declares its `run` beside `caller`.
    pub(super) fn add(
        &mut self,
        caller: Function,
        code: &RegionCode,
        target: &Target,
    ) -> Result<Function, String> {
        let (home, functions) = (caller.module(), &code.module.functions);
        let symbols = (0..)
            .map(|number| -> Vec<String> {
                let stem =
                    format!("{PREFIX}{}.{number}", caller.name().trim_start_matches('\u{1}'));
                functions.iter().map(|function| format!("{stem}.{}", function.name)).collect()
            })
            .find(|symbols| symbols.iter().all(|symbol| self.is_free(home, symbol)))
            .expect("some number is free");
        let calls = functions.iter().flat_map(|function| function.insts.values());
        let borrowed = calls.filter_map(|inst| match &inst.op {
            Op::Call(callee) if inst.op.is_pure() && home.function(&callee.name)?.is_local() => {
                Some(callee.name.clone())
            }
            _ => None,
        });
        let unit = Unit {
            module: home.empty_sibling(),
            symbols,
            borrowed: borrowed.collect(),
            features: features(caller),
        };
        let built = contain(|| unit.build(caller, code, target)).and_then(|verdict| verdict);
        if let Err(message) = built {
            unit.module.dispose();
            return Err(message);
        }
        let context = home.context();
        let run = home.add_function(&unit.symbols[0], body::signature(context, &functions[0]));
        for name in ["noinline", "nounwind", "willreturn"] {
            run.attributes(Position::Function).add(context.attribute(name, 0));
        }
        self.units.push(unit);
        Ok(run)
    }

    fn is_free(&self, home: Module, symbol: &str) -> bool {
        home.function(symbol).is_none()
            && !self.units.iter().flat_map(|unit| &unit.symbols).any(|taken| taken == symbol)
    }

    /// Defines the functions that `home` still calls. Returns whether there were any.
    pub fn define(self, home: Module, host: Host) -> bool {
        let (all, mut symbols) = (home.empty_sibling(), Vec::new());
        let mut borrowed = Vec::new();
        // Linking into a large module is slow, so it is done once.
        for unit in self.units {
            match home.function(&unit.symbols[0]) {
                Some(run) if !run.value().users().is_empty() => {
                    assert!(all.link(unit.module), "generated symbols are unique");
                    symbols.extend(unit.symbols);
                    borrowed.extend(unit.borrowed.iter().filter_map(|name| home.function(name)));
                }
                _ => unit.module.dispose(),
            }
        }
        if symbols.is_empty() {
            all.dispose();
            return false;
        }
        // The linker resolves calls only to functions that are visible outside.
        let linkages: Vec<Linkage> = borrowed.iter().map(|function| function.linkage()).collect();
        borrowed.iter().for_each(|function| function.set_linkage(Linkage::LLVMExternalLinkage));
        assert!(home.link(all), "generated symbols are unique");
        borrowed.iter().zip(linkages).for_each(|(function, linkage)| function.set_linkage(linkage));
        for function in symbols.iter().filter_map(|symbol| home.function(symbol)) {
            function.set_linkage(Linkage::LLVMInternalLinkage);
            host.run_passes(function, CLEANUP_PASSES).expect("the cleanup passes exist");
        }
        true
    }
}

fn features(function: Function) -> Option<Attribute> {
    let all = function.attributes(Position::Function).all();
    all.into_iter().find(|it| it.as_strings().is_some_and(|(key, _)| key == "target-features"))
}

impl Unit {
    fn build(&self, caller: Function, code: &RegionCode, target: &Target) -> Result<(), String> {
        // LLVM's builder may crash on operands that its verifier would have refused.
        ir::verify_module(&code.module)
            .and_then(|()| code.gate.iter().try_for_each(ir::verify))
            .map_err(|error| error.to_string())?;
        let functions = &code.module.functions;
        let symbol = |name: &str| match functions.iter().position(|it| it.name == name) {
            Some(index) => self.symbols[index].clone(),
            None => name.to_owned(),
        };
        let declare = |function: &ir::Function, symbol: &str| {
            let new = self.module.add_function(symbol, body::signature(caller.context(), function));
            attributes::inherit(new, caller, target);
            new
        };
        let new: Vec<Function> =
            functions.iter().map(|function| declare(function, &symbol(&function.name))).collect();
        let mut used = Vec::new();
        for inst in functions.iter().flat_map(|function| function.insts.values()) {
            if let Op::Call(callee) = &inst.op {
                used.extend(self.redeclare(caller.module(), &symbol(&callee.name)));
            }
        }
        for (&new, function) in new.iter().zip(functions) {
            body::define(new, function, &symbol);
        }
        if let Some(gate) = &code.gate {
            // This copy is only for the verifier: linking skips what is internal and unused.
            let copy = declare(gate, "");
            copy.set_linkage(Linkage::LLVMInternalLinkage);
            body::define(copy, gate, &symbol);
        }
        self.module.verify().map_err(|message| message.lines().next().unwrap_or("").to_owned())?;
        // The inliner deletes an `inline` function with its last call, and cannot see ours yet.
        let may_vanish = |it: &Function| {
            use Linkage::{LLVMLinkOnceAnyLinkage, LLVMLinkOnceODRLinkage};
            it.is_local() || matches!(it.linkage(), LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage)
        };
        used.into_iter().filter(may_vanish).for_each(Function::keep_alive);
        Ok(())
    }

    /// Declares the function of `home` with this symbol as it is there, and returns the original.
    fn redeclare(&self, home: Module, symbol: &str) -> Option<Function> {
        let is_meant = |it: &Function| !it.is_local() || self.borrowed.contains(&it.name());
        let original =
            home.function(symbol).filter(|it| is_meant(it) && it.intrinsic().is_none())?;
        if self.module.function(symbol).is_none() {
            attributes::copy(self.module.add_function(symbol, original.ty()), original);
        }
        Some(original)
    }
}
