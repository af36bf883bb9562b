//! One form of a Scop with the best tree found for it, and the sizes from which that gains.

use std::rc::Rc;

use super::cost::{Model, PlainLoops};
use super::directions::Graph;
use super::forms::FUSED_INTO_ONE;
use super::search::{Plan, Search};
use super::sizes::Sizes;
use super::{SOME_GAIN, THREAD_GAIN, threads};
use crate::Target;
use crate::dependence::Dependences;
use crate::isl::Result;
use crate::pass::PassContext;
use crate::scop::{Scop, Tree};

/// How many times as long as the original a new order may take if nothing misses the cache.
const MAX_LOSS_IN_CACHE: f64 = 2.0;

#[derive(Clone)]
pub(super) struct Choice {
    pub scop: Scop,
    /// How it differs from the Scop as it came.
    pub rewrites: Vec<&'static str>,
    pub dependences: Rc<Dependences>,
    pub graph: Graph,
    pub sizes: Sizes,
    pub tree: Tree,
    pub cost: f64,
    /// Its cost once threads, if they are wanted, have shared it.
    pub elapsed: f64,
    /// It is held up by misses, and not only by those of the first cache.
    pub outgrows_l2: bool,
    /// The cost of its own order.
    pub as_written: f64,
}

impl Choice {
    pub fn new(scop: Scop, dependences: Rc<Dependences>, context: &PassContext) -> Result<Choice> {
        let graph = Graph::new(&scop, &dependences)?;
        let sizes = Sizes::new(&scop, context.baseline.as_ref())?;
        let mut model = Model::new(&scop, context.target, &graph, sizes.clone())?;
        let as_written = original_cost(&mut model, context);
        let plan = Search::new(&model).best(&scop.schedule.stmts(), 0)?;
        let outgrows_l2 = plan.is_memory_bound(&model, 0) && !model.fits_in_l2();
        let Plan { tree, cost, .. } = plan;
        let paging = model.paging(&context.scratch);
        let is_shared =
            context.options.threads && threads::add_threads(&model, &tree, false) != tree;
        let (cost, elapsed) =
            (cost + paging, if is_shared { cost / THREAD_GAIN } else { cost } + paging);
        Ok(Choice {
            scop,
            rewrites: Vec::new(),
            dependences,
            graph,
            sizes,
            tree,
            cost,
            elapsed,
            outgrows_l2,
            as_written,
        })
    }

    /// Takes the cheapest order that is not the source's, if there is one.
    pub fn leave_source_order(&mut self, target: &Target) -> Result<()> {
        let model = self.model(target)?;
        let mut search = Search::new(&model);
        // Tiles of the outermost loop alone would be the same order under another name.
        (search.restless, search.bands) = (true, false);
        let Plan { tree, hidden, .. } = search.best(&self.scop.schedule.stmts(), 0)?;
        let cost = model.cost(&tree, 0) + hidden;
        (self.tree, self.cost, self.elapsed) = (tree, cost, cost);
        Ok(())
    }

    pub fn model<'a>(&'a self, target: &'a Target) -> Result<Model<'a>> {
        Model::new(&self.scop, target, &self.graph, self.sizes.clone())
    }

    /// The model in which no loop is longer than `side`.
    fn model_within<'a>(&'a self, target: &'a Target, side: f64) -> Result<Model<'a>> {
        Model::new(&self.scop, target, &self.graph, self.sizes.smaller(side))
    }

    /// Whether its arithmetic is far slower than that of `source`, which it must make up for in
    /// misses. Those depend on sizes that are only guessed.
    pub fn is_a_gamble(&self, source: &Choice, context: &PassContext) -> Result<bool> {
        let in_cache = |model: &Model| model.cost_in_cache(&model.scop.schedule, 0);
        let before = as_original(&mut source.model(context.target)?, context, in_cache);
        Ok(self.model(context.target)?.cost_in_cache(&self.tree, 0) > MAX_LOSS_IN_CACHE * before)
    }

    /// Halves the sizes for as long as the tree still gains over the order of `source`. Returns its
    /// greatest gain.
    pub fn find_break_even(&mut self, source: &Choice, context: &PassContext) -> Result<f64> {
        // A pass on trial may have made the order of `source` slower than the original.
        let scale =
            context.baseline.as_ref().map_or(1.0, |it| (it.cycles / source.as_written).min(1.0));
        let mut side =
            self.sizes.trips.values().fold(1.0, |longest: f64, &trips| longest.max(trips));
        let mut greatest = 1.0;
        // The model does not see that in a few tiles there is little to peel off.
        let peeled = |node: &Tree| match node {
            Tree::Tile(_, size, body) if matches!(**body, Tree::Peel { .. }) => size.budget,
            _ => None,
        };
        while side > 4.0
            && !self.tree.any(&|node| peeled(node).is_some_and(|tile| side < 4.0 * tile as f64))
        {
            let model = self.model_within(context.target, side / 2.0)?;
            let before =
                original_cost(&mut source.model_within(context.target, side / 2.0)?, context);
            let gain =
                scale * before / (model.cost(&self.tree, 0) + model.paging(&context.scratch));
            // Nests that trail each other run their first and last rows under masks.
            let is_fused = self.rewrites == [FUSED_INTO_ONE];
            if gain < SOME_GAIN || is_fused && model.fits_in_l2() {
                break;
            }
            (side, greatest) = (side / 2.0, gain.max(greatest));
        }
        for (id, own) in &mut self.scop.loops {
            own.break_even = (self.sizes.trips[id].min(side) * self.sizes.spread[id] * 0.8) as i64;
        }
        Ok(greatest)
    }
}

/// The cost of the source's own loops, as LLVM would compile them.
fn original_cost(model: &mut Model, context: &PassContext) -> f64 {
    as_original(model, context, |model| model.cost(&model.scop.schedule, 0))
        + model.paging(&context.scratch)
}

fn as_original(model: &mut Model, context: &PassContext, cost: impl FnOnce(&Model) -> f64) -> f64 {
    model.plain_loops =
        if context.was_irregular { PlainLoops::Scalar } else { PlainLoops::Original };
    let least_bits =
        std::mem::replace(&mut model.least_bits, if context.was_wider { 32 } else { 8 });
    let cost = cost(model);
    (model.plain_loops, model.least_bits) = (PlainLoops::Generated, least_bits);
    cost
}
