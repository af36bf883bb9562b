//! The schedule optimizer: searches for a faster order under a cost model, and checks it.
//!
//! The search works on cheap summaries: direction vectors for legality, and nominal sizes for cost.
//! It tries permutation, distribution and register tiles by itself, and asks isl's scheduler only
//! for a band to cut into tiles where the source loops give none.

mod band;
mod blocks;
mod choice;
mod collapse;
mod contract;
mod cost;
mod directed;
mod directions;
mod eager;
mod forms;
mod fuse;
mod gather;
mod guess;
mod kernel;
mod partial;
mod pivot;
mod recount;
mod search;
mod shift;
mod sizes;
mod split;
mod threads;
mod unroll;
mod wavefront;

pub use collapse::Collapse;
pub use gather::Gather;
pub(crate) use shift::may_fuse;
pub use unroll::Unroll;

use self::choice::Choice;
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
        let source = Choice::new(scop.clone(), dependences, context)?;
        let (mut best, mut speed) = choose(&source, context)?;
        if let Some(tree) = directed::follow(&source, context)? {
            best = Choice { tree, ..source };
        }
        if options.threads {
            let threaded =
                threads::add_threads(&best.model(context.target)?, &best.tree, options.force);
            if threaded != best.tree {
                let gain =
                    if best.elapsed < best.cost { best.cost / best.elapsed } else { THREAD_GAIN };
                (best.tree, speed) = (threaded, speed * gain);
            } else {
                directed::refuse_threads(scop, &*context.analyses.get(scop)?, context)?;
            }
        }
        context.speed = speed;
        if best.tree == scop.schedule && best.rewrites.is_empty() {
            scop.loops = best.scop.loops;
            return Ok(Preserved::all());
        }
        if let Some(violation) = check_schedule(&best.scop, &best.dependences, &best.tree)? {
            return Err(Error::Failed(format!(
                "the new schedule would reverse {}",
                violation.pairs
            )));
        }
        best.rewrites.iter().for_each(|&rewrite| context.report(rewrite));
        crate::explain::transforms(&best.scop, &best.tree)
            .into_iter()
            .for_each(|it| context.report(it));
        *scop = Scop { schedule: best.tree, ..best.scop };
        Ok(if best.rewrites.is_empty() {
            Preserved::none().and::<Dependences>()
        } else {
            Preserved::none()
        })
    }
}

/// The best form of `source` and its expected speed, or its own order if none is worth the risk.
fn choose(source: &Choice, context: &mut PassContext) -> Result<(Choice, f64)> {
    let (options, own_order) = (context.options, &source.scop.schedule);
    let own = source.sizes.baseline(source.as_written);
    let original = context.baseline.get_or_insert(own).cycles;
    let mut best = forms::best(source, original, context);
    let is_as_written = best.tree == *own_order && best.rewrites.is_empty();
    if options.force && is_as_written && !context.keeps_statements {
        best.leave_source_order(context.target)?;
    }
    // Where memory limits large sizes, a better order may still gain at sizes that fit in cache.
    let mut speed = original / best.cost;
    if speed >= SOME_GAIN {
        speed = speed.max(best.find_break_even(source, context)?);
    }
    let is_for_threads = best.elapsed < best.cost && !best.rewrites.is_empty();
    let is_worthless = speed < MIN_GAIN || best.is_a_gamble(source, context)?;
    if is_worthless && !options.force && !is_for_threads {
        return Ok((Choice { tree: own_order.clone(), ..source.clone() }, 1.0));
    }
    Ok((best, speed))
}
