//! The ScopBuilder: models a function, as detection extracted it, as a [`Scop`].
//!
//! It rewrites `memset` and its like as loops, finds the domain of each block, groups addresses into
//! arrays, and forms statements. Last, it turns all that it took for granted on the way into
//! conditions on the parameters.

mod arrays;
mod bulk;
mod checks;
mod delinearize;
mod domains;
mod hoisting;
mod lookups;
mod overlap;
mod params;
mod rewrite;
mod roots;
mod statements;
mod unflatten;

use std::collections::{BTreeSet, HashMap};

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::rejection::source_name;
use super::{AssumptionKind, Nodes, Place, Rejection, RowTable, Scop, SourceLoop, Tree};
use crate::analysis::{Evolution, Lookup, Need, Structure};
use crate::expr::{Expr, ParamId, Var};
use crate::ir::{Block, Function, Inst};
use crate::isl::{Ctx, Set, Space};

type Built<T> = Result<T, Rejection>;

struct Builder<'a> {
    function: &'a Function,
    structure: &'a Structure,
    evolution: Evolution<'a>,
    scop: Scop,
    /// `{ [counters] }`: the instances of each block, and more if it is `uncertain` or under one.
    domains: SecondaryMap<Block, Option<Set>>,
    /// Whether data have a say in getting to the block from its anchor.
    uncertain: SecondaryMap<Block, bool>,
    /// What must be true of each instance of a block.
    needs: BTreeSet<(Block, AssumptionKind, Need)>,
    /// Instances of a block that are assumed not to exist.
    endless: Vec<(Block, Set)>,
    /// The parameters that the model relies on.
    used: BTreeSet<ParamId>,
    /// The place of each load and store.
    places: HashMap<Inst, Place>,
    /// The loads that have no place, as their addresses depend on data.
    lookups: HashMap<Inst, Lookup>,
    /// The loads of row pointers: from which table, in which block, and for which row.
    entries: Vec<(RowTable, Block, Expr)>,
}

/// Models `function`, which must be in the form that [`Candidate`](super::detect::Candidate) has.
pub(crate) fn build(ctx: &Ctx, function: &Function) -> Built<Scop> {
    let rewrite::Rewritten { function, demands } = rewrite::rewrite(function)?;
    let function = &function;
    let structure = rewrite::structure_of(function)?;
    let scop = Scop {
        params: PrimaryMap::new(),
        param_order: Vec::new(),
        context: Set::universe(&Space::params_alloc(ctx, 0)?)?,
        assumptions: Vec::new(),
        arrays: PrimaryMap::new(),
        loops: source_loops(function, &structure),
        stmts: PrimaryMap::new(),
        nodes: Nodes::default(),
        schedule: Tree::EMPTY,
        inputs: function.params().iter().map(|&input| function.ty(input)).collect(),
        outputs: Vec::new(),
        errno: None,
    };
    let mut builder = Builder {
        function,
        structure: &structure,
        evolution: Evolution::new(function, &structure),
        scop,
        domains: SecondaryMap::new(),
        uncertain: SecondaryMap::new(),
        needs: BTreeSet::new(),
        endless: Vec::new(),
        used: BTreeSet::new(),
        places: HashMap::new(),
        lookups: HashMap::new(),
        entries: Vec::new(),
    };
    builder.screen()?;
    builder.find_domains()?;
    let footprints = builder.find_arrays()?;
    demands.into_iter().try_for_each(|demand| builder.meet(demand))?;
    builder.form_statements()?;
    builder.finish(footprints)?;
    Ok(builder.scop)
}

fn source_loops(
    function: &Function,
    structure: &Structure,
) -> PrimaryMap<super::LoopId, SourceLoop> {
    let describe = |the_loop: &crate::analysis::Loop| {
        let params = &function.blocks[the_loop.header].params;
        let counters = params.iter().filter(|&&param| function.ty(param).is_int());
        let name = counters
            .filter_map(|&param| source_name(function, param))
            .rfind(|name| name != "indvars");
        SourceLoop {
            name: name.unwrap_or_else(|| format!("loop{}", the_loop.depth + 1)),
            conditional: false,
            break_even: 0,
            hints: function.blocks[the_loop.header].hints.clone(),
        }
    };
    structure.loops.all.values().map(describe).collect()
}

impl Builder<'_> {
    fn domain(&self, block: Block) -> &Set {
        self.domains[block].as_ref().expect("domains are found in order")
    }

    /// The block whose running `block` depends on: its anchor, or for a header the preheader.
    fn parent(&self, block: Block) -> Option<Block> {
        self.structure.anchor(block).or_else(|| self.structure.cfg.idom(block))
    }

    /// Whether data have a say in getting to `block` from `above`, or from the entry.
    fn is_uncertain(&self, block: Block, above: Option<Block>) -> bool {
        std::iter::successors(Some(block), |&step| self.parent(step))
            .take_while(|&step| Some(step) != above)
            .any(|step| self.uncertain[step])
    }

    /// Records that `needs` must be met in every instance of `block`.
    fn require(&mut self, block: Block, kind: AssumptionKind, needs: Vec<Need>) {
        for need in needs {
            match &need {
                Need::Holds(cond) => self.use_vars(cond.vars()),
                Need::Fits(expr, _) => self.use_vars(expr.vars()),
            }
            self.needs.insert((block, kind, need));
        }
    }

    fn use_vars(&mut self, vars: BTreeSet<Var>) {
        vars.into_iter().filter_map(Var::as_param).for_each(|param| self.use_param(param));
    }
}
