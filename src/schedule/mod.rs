//! The schedule optimizer: searches for a faster order under a cost model, and checks it.
//!
//! The search works on cheap summaries: direction vectors for legality, and nominal sizes for cost.
//! It tries permutation, distribution and register tiles by itself, and asks isl's scheduler only
//! for a band to cut into tiles where the source loops give none.

mod band;
mod cost;
mod describe;
mod directions;
mod kernel;
mod search;
mod sizes;
mod split;
mod threads;

use crate::dependence::{Dependences, check_schedule};
use crate::isl::{Error, Result};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::Scop;

/// The model is rough, so a smaller expected gain is not worth the risk or the code.
const MIN_GAIN: f64 = 1.2;
/// What threads are taken to bring, for the decision whether to replace a nest at all.
const THREAD_GAIN: f64 = 1.7;

/// The `schedule` pass.
pub struct Schedule;

impl ScopPass for Schedule {
    fn name(&self) -> &str {
        "schedule"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let (stmts, options) = (scop.schedule.stmts(), context.options);
        if stmts.is_empty() {
            return Ok(Preserved::all());
        }
        let dependences = context.analyses.get::<Dependences>(scop)?;
        let graph = directions::Graph::new(scop, &dependences)?;
        let model = cost::Model::new(scop, context.target, &graph, sizes::Sizes::new(scop)?)?;
        let original = model.cost(&scop.schedule, 0);
        let best = search::Search::new(&model).best(&stmts, 0)?;
        let mut speed = original / best.cost;
        let mut tree =
            if speed >= MIN_GAIN || options.force { best.tree } else { scop.schedule.clone() };
        if options.threads {
            let threaded = threads::add_threads(&model, &tree, options.force);
            if threaded != tree {
                (tree, speed) = (threaded, speed.max(1.0) * THREAD_GAIN);
            }
        }
        if tree == scop.schedule {
            return Ok(Preserved::all());
        }
        if let Some(violation) = check_schedule(scop, &dependences, &tree)? {
            return Err(Error::Failed(format!(
                "the new schedule would reverse {}",
                violation.pairs
            )));
        }
        describe::transforms(scop, &tree)
            .into_iter()
            .for_each(|transform| context.report(transform));
        (scop.schedule, context.speed) = (tree, speed);
        Ok(Preserved::none().and::<Dependences>())
    }
}
