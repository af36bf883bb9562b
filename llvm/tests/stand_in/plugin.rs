//! The plugin with a stand-in for the optimizer, so that export is tested on its own, and on region
//! shapes that the real optimizer seldom picks. `STAND_IN` says what it does:
//!
//! - a number: replaces regions, chosen by that seed, with copies of themselves;
//! - `small`: copies each nest behind a gate that sizes below 1000 fail;
//! - a path: replaces each nest with the functions in that file of IR text;
//! - `panic`: panics;
//! - `unknown-pass`: runs the real optimizer with a pipeline that fails on each nest.

mod copy;
mod regions;

use polyloom::ir::{self, Function};
use polyloom::{Nest, Optimized, Options, RegionCode, Replacement, Target, Verdict};

use copy::Gate;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        polyloom_llvm::substitute_optimizer(optimize);
    }
    on_load
};

fn optimize(function: &Function, target: &Target, options: &Options) -> Optimized {
    let mode = std::env::var("STAND_IN").expect("STAND_IN is set");
    assert!(mode != "panic", "as requested");
    if mode == "unknown-pass" {
        let options = Options { passes: Some(mode), ..options.clone() };
        return polyloom::optimize(function, target, &options);
    }
    let seed = mode.parse::<u64>().ok();
    let regions = seed.map_or_else(|| regions::nests(function), |it| regions::random(function, it));
    let mut optimized = Optimized::default();
    for (index, region) in regions.into_iter().enumerate() {
        let code = match seed {
            Some(seed) => {
                let gates = [Gate::None, Gate::Odd, Gate::None, Gate::OddInRun];
                copy::code(function, &region, gates[(seed as usize + index) % gates.len()])
            }
            None if mode == "small" => copy::code(function, &region, Gate::Large),
            None => {
                let text = std::fs::read_to_string(&mode).expect("the file exists");
                RegionCode { gate: None, module: ir::parse(&text).expect("the file parses") }
            }
        };
        let hints = &function.blocks[region.entry].hints;
        optimized.nests.push(Nest {
            function: function.name.clone(),
            header: region.entry,
            loc: hints.loc.clone(),
            verdict: Verdict::Optimized,
            modelled: true,
            reason: "it was copied".into(),
            transforms: vec!["copy".into()],
            explanation: Default::default(),
            checks: Vec::new(),
        });
        optimized.replacements.push(Replacement { region, code, speed: 250 });
    }
    optimized
}
