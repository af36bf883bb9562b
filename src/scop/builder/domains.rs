//! The instances of each block.
//!
//! A loop's body is first walked as if the loop never ended. That shows in which iterations an exit
//! is taken, and all iterations after the first such one are then removed.

use super::{Builder, Built, lookups};
use crate::analysis::{Evolution, Gate, Item, LoopId, Need, Test};
use crate::expr::{Cond, Expr, set_space};
use crate::ir::{Block, Op, Terminator, Value};
use crate::isl::{Dim, Map, Set};
use crate::scop::rejection::describe;
use crate::scop::{AssumptionKind, Reason, Rejection};

/// More pieces than this make every later step slow.
const MAX_PIECES: usize = 16;
const MAX_PARAMS: usize = 100;

impl Builder<'_> {
    /// Finds, without isl, the commonest reasons why a region is not affine.
    pub(super) fn screen(&self) -> Built<()> {
        let mut evolution = Evolution::new(self.function, self.structure);
        let loops = &self.structure.loops;
        for &block in &self.structure.order {
            let data = &self.function.blocks[block];
            if let Terminator::Branch(cond, edges) = &data.terminator
                && edges.iter().any(|edge| {
                    !self.function.is_dead_end(edge.to) && !loops.contains(loops.of(block), edge.to)
                })
                && !evolution.test(*cond, block).affine().exact
            {
                let culprit = evolution.culprit(*cond, block);
                return Err(Reason::NonAffineBound(describe(self.function, culprit))
                    .at(self.function, *cond));
            }
            for inst in self.function.insts_in(block) {
                if let Op::Load(_) | Op::Store(_) = inst.op
                    && let Err(culprit) = evolution.form(inst.args[0], block)
                    && lookups::find(self.function, self.structure, &mut evolution, inst, block)
                        .is_none()
                {
                    let reason = Reason::NonAffineAddress(describe(self.function, culprit));
                    return Err(Rejection { reason, at: inst.loc.clone() });
                }
            }
        }
        Ok(())
    }

    pub(super) fn find_domains(&mut self) -> Built<()> {
        self.domains[self.function.entry()] = Some(Set::universe(&set_space(self.scop.ctx(), 0)?)?);
        self.walk(&self.structure.items)
    }

    fn walk(&mut self, items: &[Item]) -> Built<()> {
        for item in items {
            match item {
                Item::Block(block) if self.function.is_dead_end(*block) => {
                    self.assume_unreached(*block)?
                }
                Item::Block(block) => self.enter_block(*block)?,
                Item::Loop(id, body) => {
                    self.enter_loop(*id)?;
                    self.walk(body)?;
                    self.bound_loop(*id)?;
                }
            }
        }
        Ok(())
    }

    fn enter_block(&mut self, block: Block) -> Built<()> {
        if let Some(anchor) = self.structure.anchor(block) {
            let mut domain = self.domain(anchor).clone();
            if !matches!(*self.structure.gate(block), Gate::Open) {
                domain = Set::empty(&domain.space()?)?;
                for &pred in self.structure.cfg.preds(block) {
                    let (taken, exact) =
                        self.edge(pred, block, self.structure.loops.depth(block))?;
                    self.uncertain[block] |= !exact || self.is_uncertain(pred, Some(anchor));
                    domain = domain.union(&taken)?;
                }
                domain = tidy(&domain)?;
            }
            self.domains[block] = Some(domain);
        }
        if self.is_uncertain(block, None) {
            self.evolution.pin(block);
        }
        Ok(())
    }

    /// The condition on which `from` goes to `to`, unless it always does.
    fn branch(&self, from: Block, to: Block) -> Option<(Value, bool)> {
        let Terminator::Branch(cond, [then, otherwise]) = &self.function.blocks[from].terminator
        else {
            return None;
        };
        let other = if then.to == to { otherwise.to } else { then.to };
        (!self.function.is_dead_end(other)).then_some((*cond, then.to == to))
    }

    /// The iterations of the outer `depth` loops in which the edge may be taken, and whether it
    /// certainly is.
    fn edge(&mut self, from: Block, to: Block, depth: usize) -> Built<(Set, bool)> {
        let (mut taken, mut exact) = (self.domain(from).clone(), true);
        if let Some((cond, wanted)) = self.branch(from, to) {
            let test: Test = self.evolution.test(cond, from).is(wanted).affine();
            self.use_vars(test.if_true.vars());
            self.require(from, AssumptionKind::NoWrap, test.needs);
            (taken, exact) = (test.if_true.restrict(&taken)?, test.exact);
        }
        Ok((taken.project_out(Dim::Set, depth, self.structure.loops.depth(from) - depth)?, exact))
    }

    fn enter_loop(&mut self, id: LoopId) -> Built<()> {
        let the_loop = &self.structure.loops.all[id];
        let preheader = self.parent(the_loop.header).expect("a header is not the entry");
        let start = self.evolution.counter_start(id);
        self.use_vars(start.expr.vars());
        self.require(preheader, AssumptionKind::NoWrap, start.needs);
        let any = self.domain(preheader).add_dims(Dim::Set, 1)?;
        self.domains[the_loop.header] =
            Some(Cond::le(start.expr, Expr::counter(the_loop.depth)).restrict(&any)?);
        self.scop.loops[id].conditional = self.is_uncertain(preheader, None);
        Ok(())
    }

    fn bound_loop(&mut self, id: LoopId) -> Built<()> {
        let (function, structure) = (self.function, self.structure);
        let the_loop = &structure.loops.all[id];
        let (header, depth) = (the_loop.header, the_loop.depth);
        let mut leaving = Set::empty(&self.domain(header).space()?)?;
        for &from in &the_loop.blocks {
            for to in
                function.successors(from).filter(|&to| !structure.loops.contains(Some(id), to))
            {
                if self.function.is_dead_end(to) {
                    continue;
                }
                let (taken, exact) = self.edge(from, to, depth + 1)?;
                if !exact || self.is_uncertain(from, Some(header)) {
                    return Err(Reason::NonAffineBound(crate::scop::culprit::DATA.into()).into());
                }
                leaving = leaving.union(&taken)?;
            }
        }
        let mut later = Map::universe(&leaving.space()?.map_from_set()?)?.order_lt(
            Dim::In,
            depth,
            Dim::Out,
            depth,
        )?;
        for outer in 0..depth {
            later = later.equate(Dim::In, outer, Dim::Out, outer)?;
        }
        let run = self
            .domain(header)
            .subtract(&leaving.coalesce()?.apply(&later)?.coalesce()?)?
            .coalesce()?;
        let mut bounded = Set::empty(&run.space()?)?;
        for piece in run.basic_sets()? {
            let piece = Set::from_basic_set(&piece)?;
            if piece.remove_divs()?.dim_has_upper_bound(Dim::Set, depth)? {
                bounded = bounded.union(&piece)?;
            } else {
                let preheader = self.parent(header).expect("a header is not the entry");
                self.endless.push((preheader, piece.project_out(Dim::Set, depth, 1)?));
            }
        }
        if bounded.is_empty()? && !run.is_empty()? {
            return Err(Reason::Endless.into());
        }
        self.domains[header] = Some(tidy(&bounded)?);
        for &block in &the_loop.blocks[1..] {
            let same = self
                .structure
                .anchor(block)
                .filter(|_| matches!(*structure.gate(block), Gate::Open));
            self.domains[block] = Some(match same {
                Some(anchor) => self.domain(anchor).clone(),
                None => {
                    let deeper = structure.loops.depth(block) - depth - 1;
                    tidy(
                        &self
                            .domain(block)
                            .intersect(&self.domain(header).add_dims(Dim::Set, deeper)?)?,
                    )?
                }
            });
        }
        Ok(())
    }

    /// Requires that the edge to the dead end `block` is never taken, if that could be noticed.
    fn assume_unreached(&mut self, block: Block) -> Built<()> {
        if self.function.blocks[block].insts.is_empty() {
            return Ok(());
        }
        let from = self.structure.cfg.preds(block)[0];
        let Terminator::Branch(cond, [then, _]) = &self.function.blocks[from].terminator else {
            self.require(from, AssumptionKind::NoAbort, vec![Need::Holds(Cond::FALSE)]);
            return Ok(());
        };
        let fails = self.evolution.test(*cond, from).is(then.to == block);
        if !fails.exact {
            let culprit = describe(self.function, self.evolution.culprit(*cond, from));
            return Err(Reason::NonAffineAssertion(culprit).at(self.function, *cond));
        }
        self.require(from, AssumptionKind::NoWrap, fails.needs);
        self.require(from, AssumptionKind::NoAbort, vec![Need::Holds(fails.if_false)]);
        Ok(())
    }
}

fn tidy(domain: &Set) -> Built<Set> {
    Reason::limit("parameters in its bounds and conditions", domain.dim(Dim::Param)?, MAX_PARAMS)?;
    let domain = domain.coalesce()?;
    Reason::limit("cases in the conditions on its counters", domain.n_basic_set()?, MAX_PIECES)?;
    Ok(domain)
}
