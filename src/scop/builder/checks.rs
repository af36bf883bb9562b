//! Turns what the builder took for granted into conditions on the parameters.

use std::collections::{BTreeSet, HashMap};

use super::arrays::Footprint;
use super::delinearize::{self, Linear};
use super::{Builder, Built};
use crate::analysis::{Gate, LoopId, Need};
use crate::expr::{Atom, Bounds, Cond, Expr, Var, map_of, params_of, set_space};
use crate::ir::{Block, Type};
use crate::isl::{self, Set};
use crate::scop::{
    Assignment, Assumption, AssumptionKind, MAX_PARAM_BITS, Node, Reason, Rows, Storage,
};

impl Builder<'_> {
    pub(super) fn finish(&mut self, footprints: Vec<Footprint>) -> Built<()> {
        for (block, instances) in std::mem::take(&mut self.endless) {
            self.forbid(
                AssumptionKind::Finite,
                &instances.intersect(self.domain(block))?.params()?,
            )?;
        }
        let mut reach = HashMap::new();
        for (block, kind, need) in std::mem::take(&mut self.needs) {
            match need {
                Need::Holds(cond) => self.require_everywhere(block, kind, &cond)?,
                Need::Fits(expr, bits) if bits < 32 => {
                    let limit = 1i64 << (bits - 1);
                    self.require_everywhere(
                        block,
                        kind,
                        &Cond::all([Cond::le(-limit, &expr), Cond::lt(expr, limit)]),
                    )?;
                }
                Need::Fits(expr, bits) => {
                    let magnitude = self.magnitude(&expr, block, &mut reach)?;
                    self.assume(kind, None, Cond::lt(magnitude, 1i64 << (bits.min(63) - 1)))?;
                }
            }
        }
        self.define_params()?;
        self.assume_deepest_loop_runs()?;
        self.limit_params()?;
        self.assume_no_overlap(&footprints)?;
        self.protect_hoisted()?;
        for stmt in self.scop.stmts.values_mut() {
            stmt.domain = stmt
                .domain
                .intersect_params(&self.scop.context)?
                .coalesce()?
                .gist_params(&self.scop.context)?;
        }
        Ok(())
    }

    pub(super) fn assume(
        &mut self,
        kind: AssumptionKind,
        description: Option<String>,
        cond: Cond,
    ) -> Built<()> {
        let description = description.unwrap_or_else(|| {
            String::from(match kind {
                AssumptionKind::NoWrap => "no counter or subscript wraps around",
                AssumptionKind::Finite => "every loop ends",
                AssumptionKind::NoAbort => "no assertion fails",
                AssumptionKind::NoOverlap => "no copy overwrites its own source",
                _ => "sizes are in range",
            })
        });
        if cond.is_false() {
            return Err(Reason::HopelessCheck(description).into());
        }
        if !cond.is_true() && !self.scop.assumptions.iter().any(|known| known.cond == cond) {
            self.scop.assumptions.push(Assumption { kind, description, cond, apart: Vec::new() });
        }
        Ok(())
    }

    /// Assumes that the parameters are not in `bad`.
    pub(super) fn forbid(&mut self, kind: AssumptionKind, bad: &Set) -> Built<()> {
        if bad.is_disjoint(&self.scop.context)? {
            return Ok(());
        }
        let bad = bad.coalesce()?;
        let good = self.scop.context.subtract(&bad)?.coalesce()?;
        let pieces = if good.is_empty()? { 0 } else { good.n_basic_set()? };
        self.assume(kind, None, if pieces == 0 { Cond::FALSE } else { !Cond::from_set(&bad)? })?;
        if pieces == 1 {
            self.scop.context = good;
        }
        Ok(())
    }

    fn require_everywhere(&mut self, block: Block, kind: AssumptionKind, cond: &Cond) -> Built<()> {
        for part in cond.conjuncts() {
            if part.is_affine() {
                self.forbid(kind, &(!part.clone()).restrict(self.domain(block))?.params()?)?;
            } else {
                let sufficient = self.sufficient(block, part)?;
                self.assume(kind, None, sufficient)?;
            }
        }
        Ok(())
    }

    /// A condition on the parameters under which the polynomial `cond` holds throughout `block`.
    fn sufficient(&self, block: Block, cond: &Cond) -> Built<Cond> {
        let each = |parts: &[Cond]| {
            parts.iter().map(|part| self.sufficient(block, part)).collect::<Built<Vec<_>>>()
        };
        let expr = match cond {
            Cond::All(parts) => return Ok(Cond::all(each(parts)?)),
            Cond::Any(parts) => return Ok(Cond::any(each(parts)?)),
            Cond::Zero(expr) => {
                return Ok(Cond::all(each(&[Cond::le(0, expr), Cond::le(expr, 0)])?));
            }
            Cond::NonZero(expr) => {
                return Ok(Cond::any(each(&[Cond::lt(0, expr), Cond::lt(expr, 0)])?));
            }
            Cond::NonNeg(expr) => expr,
        };
        let Some(linear) = Linear::new(expr) else { return Ok(Cond::FALSE) };
        let strides = delinearize::strides(&[&linear], 1, true);
        let found = linear.subscripts(&strides);
        let mut least = found.offset;
        let mut occupied = Cond::TRUE;
        let anything = Set::universe(&self.scop.context.space()?)?;
        for (stride, subscript) in strides.iter().zip(&found.subscripts) {
            let Some(bounds) = self.range(&[(block, subscript.clone())], &anything)? else {
                return Ok(Cond::TRUE);
            };
            least = least + Expr::min_of([stride * &bounds.low, stride * &bounds.high]);
            occupied = bounds.occupied;
        }
        Ok(Cond::any([!occupied, Cond::non_neg(least)]))
    }

    /// Bounds on all the values that the expressions take in their blocks.
    pub(super) fn range(&self, exprs: &[(Block, Expr)], context: &Set) -> Built<Option<Bounds>> {
        Ok(Bounds::of(&self.values(exprs)?, context)?)
    }

    /// All the values that the expressions take in their blocks.
    pub(super) fn values(&self, exprs: &[(Block, Expr)]) -> isl::Result<Set> {
        let mut values = Set::empty(&set_space(self.scop.ctx(), 1)?)?;
        let mut seen: Vec<(&Set, &Expr)> = Vec::new();
        for (block, expr) in exprs {
            let domain = self.domain(*block);
            let mut repeats = seen.iter().filter(|known| known.1 == expr);
            if !repeats.any(|known| known.0.plain_is_equal(domain) == Ok(true)) {
                values = values.union(
                    &domain.apply(&map_of(std::slice::from_ref(expr), &domain.space()?)?)?,
                )?;
                seen.push((domain, expr));
            }
        }
        Ok(values)
    }

    /// A bound on the magnitude of `expr` in `block`. It may be loose: the limits are far away.
    fn magnitude(
        &self,
        expr: &Expr,
        block: Block,
        reach: &mut HashMap<LoopId, Expr>,
    ) -> Built<Expr> {
        let mut sum = Expr::from(0);
        for term in expr.terms() {
            let mut product = Expr::from(term.coefficient.abs());
            for atom in &term.factors {
                let inner: Vec<&Expr> = match atom {
                    Atom::Var(Var::Counter(depth)) => {
                        product = product
                            * self
                                .counter_reach(self.structure.loops.around(block)[*depth], reach)?;
                        continue;
                    }
                    Atom::Var(var) => {
                        product = product * Expr::max_of([Expr::from(*var), -Expr::from(*var)]);
                        continue;
                    }
                    Atom::Div(pair) => vec![&pair.0],
                    Atom::Min(all) | Atom::Max(all) => all.iter().collect(),
                    Atom::Select(choice) => vec![&choice.1, &choice.2],
                };
                let parts = inner.into_iter().map(|part| self.magnitude(part, block, reach));
                product = product * Expr::max_of(parts.collect::<Built<Vec<_>>>()?);
            }
            sum = sum + product;
        }
        Ok(sum)
    }

    fn counter_reach(&self, id: LoopId, reach: &mut HashMap<LoopId, Expr>) -> Built<Expr> {
        if let Some(known) = reach.get(&id) {
            return Ok(known.clone());
        }
        let the_loop = &self.structure.loops.all[id];
        let bounds =
            self.range(&[(the_loop.header, Expr::counter(the_loop.depth))], &self.scop.context)?;
        let most =
            bounds.map_or(0.into(), |bounds| Expr::max_of([-bounds.low, bounds.high, 0.into()]));
        Ok(reach.entry(id).or_insert(most).clone())
    }

    /// Sizes at which the deepest loop is empty are not worth new code, and leaving them out makes
    /// every set simpler. A loop behind a branch may be one of several alternatives.
    fn assume_deepest_loop_runs(&mut self) -> Built<()> {
        let (structure, loops) = (self.structure, &self.structure.loops);
        let is_loop_test = |block: Block| {
            structure.cfg.preds(block).iter().all(|&pred| {
                self.function.successors(pred).any(|to| !loops.contains(loops.of(pred), to))
            })
        };
        let is_plain = |&block: &Block| {
            let mut path = std::iter::successors(Some(block), |&step| self.parent(step));
            path.all(|step| {
                matches!(*structure.gate(step), Gate::Open)
                    || is_loop_test(step)
                    || structure.is_behind_loop_guard(self.function, step)
            })
        };
        // The empty latch of a rotated loop runs once less than its body.
        let blocks = structure.order.iter().copied().filter(|&block| {
            !self.function.is_dead_end(block) && !self.function.blocks[block].insts.is_empty()
        });
        let Some(deepest) = blocks.filter(is_plain).max_by_key(|&block| loops.depth(block)) else {
            return Ok(());
        };
        let runs = main_piece(self.domain(deepest))?
            .params()?
            .intersect(&self.scop.context)?
            .remove_divs()?
            .coalesce()?;
        if runs.n_basic_set()? == 1 && !runs.is_empty()? {
            self.assume(AssumptionKind::Size, None, Cond::from_set(&runs)?)?;
            self.scop.context = runs;
        }
        Ok(())
    }

    /// The parameters that new code compares or divides, without checking for overflow.
    fn compared_params(&self) -> Built<BTreeSet<Var>> {
        let scop = &self.scop;
        let (mut vars, mut roots) = (Cond::from_set(&scop.context)?.vars(), Vec::new());
        for stmt in scop.stmts.values() {
            vars.extend(params_of(&stmt.domain)?);
            roots.extend(stmt.assignment().into_iter().flat_map(Assignment::roots));
        }
        vars.extend(self.places.values().flat_map(|place| &place.subscripts).flat_map(Expr::vars));
        for id in scop.nodes.reachable(&roots) {
            if let Node::Index(_, value) = &scop.nodes[id] {
                vars.extend(value.compared_vars());
            }
        }
        for array in scop.arrays.values() {
            if let Storage::Memory { offset, strides, .. } = &array.storage {
                vars.extend(strides.iter().chain([offset]).flat_map(Expr::compared_vars));
            }
            if let Some(Rows::Table(table)) = &array.rows {
                vars.extend(table.offset.compared_vars());
            }
        }
        Ok(vars)
    }

    fn limit_params(&mut self) -> Built<()> {
        for var in self.compared_params()? {
            if matches!(var, Var::Param(param) if self.scop.params[param].ty == Type::I64) {
                let limit = 1i64 << MAX_PARAM_BITS;
                self.assume(
                    AssumptionKind::Size,
                    None,
                    Cond::all([Cond::le(-limit, var), Cond::le(var, limit)]),
                )?;
            }
        }
        Ok(())
    }
}

/// `domain`, less the single iterations that a rotated loop runs at sizes which its guard, outside
/// the region, rules out.
fn main_piece(domain: &Set) -> Built<Set> {
    let mut solid = Vec::new();
    // isl lists the constraints of a set only once it knows its quotients.
    for piece in domain.compute_divs()?.basic_sets()? {
        if piece.constraints()?.iter().all(|bound| bound.is_equality() == Ok(false)) {
            solid.push(Set::from_basic_set(&piece)?);
        }
    }
    Ok(match &solid[..] {
        [only] if domain.intersect_params(&only.params()?)?.is_subset(only)? => only.clone(),
        _ => domain.clone(),
    })
}
