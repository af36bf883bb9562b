//! The schedule optimizer: searches for a faster order under a cost model, and checks it.
//!
//! The search works on cheap summaries: direction vectors for legality, and nominal sizes for cost.
//! It tries permutation, distribution and register tiles by itself, and asks isl's scheduler only
//! for a band to cut into tiles where the source loops give none.

mod band;
mod blocks;
mod cost;
mod describe;
mod directed;
mod directions;
mod forbidden;
mod fuse;
mod kernel;
mod pivot;
mod search;
mod sizes;
mod split;
mod threads;
mod unroll;
mod wavefront;

use std::rc::Rc;

pub use unroll::Unroll;

use crate::dependence::{Dependences, check_schedule};
use crate::isl::{Error, Result};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{Scop, Tree};

/// The model is rough, so a smaller expected gain is not worth the risk or the code.
const MIN_GAIN: f64 = 1.3;
/// A new order must gain this much at every size at which it runs.
const SOME_GAIN: f64 = 1.1;
/// What threads are taken to bring, for the decision whether to replace a nest at all.
const THREAD_GAIN: f64 = 1.7;

/// The `schedule` pass.
pub struct Schedule;

impl ScopPass for Schedule {
    fn name(&self) -> &str {
        "schedule"
    }

    fn obstacle(&self, scop: &Scop) -> Option<&'static str> {
        let is_new =
            |node: &Tree| matches!(node, Tree::Loop(member, ..) if member.source.is_none());
        scop.schedule.any(&is_new).then_some("the loops are no longer those of the source")
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let (stmts, options) = (scop.schedule.stmts(), context.options);
        if stmts.is_empty() {
            return Ok(Preserved::all());
        }
        let dependences = context.analyses.get::<Dependences>(scop)?;
        let mut best = Choice::new(scop.clone(), dependences, context)?;
        let original = *context.original_cycles.get_or_insert(best.as_written);
        let as_it_came = (best.dependences.clone(), best.graph.clone(), best.sizes.clone());
        // Rewrites take a search of their own, so they are only for nests that are still slow.
        let is_blocked = best.tree.any(&|node| matches!(node, Tree::Pack(..)));
        let rewrites = [
            ("saved pivots", if is_blocked { None } else { pivot::with_saved_pivots(scop)? }),
            (
                "skewed into wavefronts",
                if best.cost * 2.0 < original {
                    None
                } else {
                    wavefront::skewed(scop, &best.graph)?
                },
            ),
        ];
        for (name, rewritten) in rewrites {
            let Some(rewritten) = rewritten.filter(|_| !context.keeps_statements) else { continue };
            let dependences = Rc::new(Dependences::new(&rewritten)?);
            let rival = Choice::new(rewritten, dependences, context)?;
            if rival.cost * SOME_GAIN < best.cost.min(original) {
                best = Choice { rewrite: Some(name), ..rival };
            }
        }
        // Where memory limits large sizes, a better order may still gain at sizes that fit in cache.
        let mut speed = original / best.cost;
        if speed >= SOME_GAIN {
            speed = speed.max(best.find_break_even(context)?);
        }
        if speed < MIN_GAIN && !options.force {
            (best.scop, best.tree, best.rewrite, speed) =
                (scop.clone(), scop.schedule.clone(), None, 1.0);
            (best.dependences, best.graph, best.sizes) = as_it_came.clone();
        }
        if let Some(tree) = directed::follow(scop, &as_it_came, context)? {
            (best.scop, best.tree, best.rewrite) = (scop.clone(), tree, None);
            (best.dependences, best.graph, best.sizes) = as_it_came;
        }
        if options.threads {
            let model =
                cost::Model::new(&best.scop, context.target, &best.graph, best.sizes.clone())?;
            let threaded = threads::add_threads(&model, &best.tree, options.force);
            if threaded != best.tree {
                (best.tree, speed) = (threaded, speed * THREAD_GAIN);
            } else {
                directed::refuse_threads(scop, &*context.analyses.get(scop)?, context)?;
            }
        }
        context.speed = speed;
        if best.tree == scop.schedule {
            scop.loops = best.scop.loops;
            return Ok(Preserved::all());
        }
        if let Some(violation) = check_schedule(&best.scop, &best.dependences, &best.tree)? {
            return Err(Error::Failed(format!(
                "the new schedule would reverse {}",
                violation.pairs
            )));
        }
        let transforms = best
            .rewrite
            .map(String::from)
            .into_iter()
            .chain(describe::transforms(&best.scop, &best.tree));
        transforms.for_each(|transform| context.report(transform));
        *scop = Scop { schedule: best.tree, ..best.scop };
        Ok(if best.rewrite.is_some() {
            Preserved::none()
        } else {
            Preserved::none().and::<Dependences>()
        })
    }
}

/// One form of the Scop, and the best tree found for it.
struct Choice {
    scop: Scop,
    /// How it differs from the Scop as it came.
    rewrite: Option<&'static str>,
    dependences: Rc<Dependences>,
    graph: directions::Graph,
    sizes: sizes::Sizes,
    tree: Tree,
    cost: f64,
    /// The cost of its own order.
    as_written: f64,
}

impl Choice {
    /// Halves the sizes for as long as the tree still gains. Returns its greatest gain.
    fn find_break_even(&mut self, context: &PassContext) -> Result<f64> {
        let (mut sizes, mut greatest) = (self.sizes.clone(), 1.0);
        let mut side = sizes.trips.values().fold(1.0, |longest: f64, &trips| longest.max(trips));
        // The model does not see that in a few tiles there is little to peel off.
        let peeled = |node: &Tree| match node {
            Tree::Tile(_, size, body) if matches!(**body, Tree::Peel { .. }) => size.budget,
            _ => None,
        };
        while side > 4.0
            && !self.tree.any(&|node| peeled(node).is_some_and(|tile| side < 4.0 * tile as f64))
        {
            side /= 2.0;
            let smaller = self.sizes.within(side, |_| true);
            let mut model =
                cost::Model::new(&self.scop, context.target, &self.graph, smaller.clone())?;
            let gain = original_cost(&mut model, context) / model.cost(&self.tree, 0);
            if gain < SOME_GAIN {
                break;
            }
            (sizes, greatest) = (smaller, gain.max(greatest));
        }
        for (id, source) in &mut self.scop.loops {
            source.break_even = (sizes.trips[id] * 0.8) as i64;
        }
        Ok(greatest)
    }

    fn new(scop: Scop, dependences: Rc<Dependences>, context: &PassContext) -> Result<Choice> {
        let graph = directions::Graph::new(&scop, &dependences)?;
        let sizes = sizes::Sizes::new(&scop)?;
        let mut model = cost::Model::new(&scop, context.target, &graph, sizes.clone())?;
        let as_written = original_cost(&mut model, context);
        let search::Plan { tree, cost, .. } =
            search::Search::new(&model).best(&scop.schedule.stmts(), 0)?;
        Ok(Choice { scop, rewrite: None, dependences, graph, sizes, tree, cost, as_written })
    }
}

/// The cost of the source's own loops, as LLVM would compile them.
fn original_cost(model: &mut cost::Model, context: &PassContext) -> f64 {
    model.llvm_vectorizes = !context.was_irregular;
    let cost = model.cost(&model.scop.schedule, 0);
    model.llvm_vectorizes = true;
    cost
}
