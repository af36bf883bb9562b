//! Keeps an operation that may trap from running ahead of the region on stale values.
//!
//! If a store that comes before it overwrites a hoisted size or pointer, the original may never run
//! it, or run it on other operands. The usual overlap checks find that out too late, since they need
//! all the parameters. So each such store gets a check of its own, in terms of earlier parameters,
//! which code generation puts before the operation. Where there can be no such check, the store must
//! be of another type than what is loaded, and not a plain copy of bytes.

use std::collections::BTreeSet;

use super::overlap::apart;
use super::{Builder, Built};
use crate::analysis::Symbol;
use crate::expr::{Cond, Expr, ParamId, Var};
use crate::ir::{Block, Inst, Op, Type, Value};
use crate::isl::{Dim, Map, Set};
use crate::scop::{AssumptionKind, Extent, ParamSource, Place, Reason, Rows, Storage};

impl Builder<'_> {
    pub(super) fn protect_hoisted(&mut self) -> Built<()> {
        let order = self.scop.param_order.clone();
        for (position, &param) in order.iter().enumerate() {
            let loads = self.loads_behind(param);
            let value = match self.evolution.symbols.get(param) {
                Some(&Symbol::Value(value)) if !loads.is_empty() => value,
                _ => continue,
            };
            let is_ready = |var| matches!(var, Var::Param(it) if order[..position].contains(&it));
            for (block, store) in self.stores_before(value)? {
                let place = self.places[&store].clone();
                let written = self.reach(block, &place)?;
                for (load, ty) in &loads {
                    let cond =
                        written.as_ref().map(|all| Cond::all(all.iter().map(|it| apart(it, load))));
                    if let Some(cond) = cond.filter(|cond| cond.vars().into_iter().all(is_ready)) {
                        let description = Some("no size or pointer is overwritten".into());
                        self.assume(AssumptionKind::NoOverlap, description, cond)?;
                    } else if place.ty == *ty || place.align == 1 {
                        let what = "a store that might change a size or pointer too early to check";
                        return Err(Reason::Unsupported(what.into()).at(self.function, value));
                    }
                }
            }
        }
        Ok(())
    }

    /// The stores that may run before the original first computes the invariant `value`.
    fn stores_before(&self, value: Value) -> Built<BTreeSet<(Block, Inst)>> {
        let (function, structure) = (self.function, self.structure);
        let twins =
            function.values.keys().filter(|&it| self.evolution.invariance.first(it) == Some(value));
        let sites: Vec<_> = twins.map(|twin| structure.definition(function, twin)).collect();
        let mut stores = BTreeSet::new();
        for &block in &structure.order {
            for (index, &inst) in function.blocks[block].insts.iter().enumerate() {
                if !matches!(function.insts[inst].op, Op::Store(_)) {
                    continue;
                }
                let mut early = self.domain(block).clone();
                let mut runs = Set::empty(&self.scop.context.space()?)?;
                for &(home, at) in &sites {
                    runs = runs.union(&self.domain(home).params()?)?;
                    if !self.is_uncertain(home, None) {
                        let is_first =
                            (structure.position(home), at) < (structure.position(block), index);
                        early = early.subtract(&self.instances_after(home, block, is_first)?)?;
                    }
                }
                if !early.intersect_params(&runs)?.is_empty()? {
                    stores.insert((block, inst));
                }
            }
        }
        Ok(stores)
    }

    /// The iterations around `block` that come after some instance of `home`, which is earlier in
    /// the text if `is_first`.
    fn instances_after(&self, home: Block, block: Block, is_first: bool) -> Built<Set> {
        let [ours, theirs] = [home, block].map(|it| self.structure.loops.around(it));
        let common = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let shared = self.domain(home).project_out(Dim::Set, common, ours.len() - common)?;
        let mut same = Map::universe(&shared.space()?.map_from_set()?)?;
        let mut after = if is_first { shared.clone() } else { Set::empty(&shared.space()?)? };
        for depth in 0..common {
            after = after.union(&shared.apply(&same.order_lt(
                Dim::In,
                depth,
                Dim::Out,
                depth,
            )?)?)?;
            same = same.equate(Dim::In, depth, Dim::Out, depth)?;
        }
        Ok(after.coalesce()?.add_dims(Dim::Set, theirs.len() - common)?)
    }

    /// If `param` may trap, the bytes of the loads that decide whether it runs, and on what.
    fn loads_behind(&self, param: ParamId) -> Vec<(Extent, Type)> {
        let source = |param: ParamId| &self.scop.params[param].source;
        if !matches!(source(param), ParamSource::Apply { op, .. } if !op.is_speculatable()) {
            return Vec::new();
        }
        let (mut pending, mut seen, mut loads) = (vec![param], BTreeSet::new(), Vec::new());
        while let Some(next) = pending.pop() {
            let vars = match source(next) {
                _ if !seen.insert(next) => continue,
                ParamSource::Formula(formula) => formula.vars(),
                ParamSource::Apply { op, args, when, .. } => {
                    if matches!(op, Op::Load(_)) && next != param {
                        let start = Expr::from(args[0]);
                        let end = &start + i64::from(self.scop.params[next].ty.lane_bytes());
                        loads.push((
                            Extent {
                                rows: None,
                                start,
                                end,
                                occupied: when.clone(),
                                written: false,
                            },
                            self.scop.params[next].ty,
                        ));
                    }
                    pending.extend(args);
                    when.vars()
                }
                _ => continue,
            };
            pending.extend(vars.into_iter().filter_map(Var::as_param));
        }
        loads
    }

    /// The bytes that one store may write, whatever is assumed; nothing for a row of a table.
    fn reach(&self, block: Block, place: &Place) -> Built<Option<Vec<Extent>>> {
        let array = &self.scop.arrays[place.array];
        let Storage::Memory { base, offset, strides } = &array.storage else {
            return Ok(None);
        };
        let pointers = match &array.rows {
            None => std::slice::from_ref(base),
            Some(Rows::Listed(pointers)) => pointers,
            Some(Rows::Table(_)) => return Ok(None),
        };
        let anything = Set::universe(&self.scop.context.space()?)?;
        let (mut start, mut end) = (offset.clone(), offset + i64::from(place.ty.lane_bytes()));
        let mut occupied = Cond::TRUE;
        for (stride, subscript) in
            strides.iter().zip(&place.subscripts).skip(array.rows.iter().len())
        {
            let Some(bounds) = self.range(&[(block, subscript.clone())], &anything)? else {
                return Ok(Some(Vec::new()));
            };
            let ends = [stride * &bounds.low, stride * &bounds.high];
            (start, end) = (start + Expr::min_of(ends.clone()), end + Expr::max_of(ends));
            occupied = bounds.occupied;
        }
        let behind = |&pointer: &ParamId| {
            let (start, end) = (&start + pointer, &end + pointer);
            Extent { rows: None, start, end, occupied: occupied.clone(), written: true }
        };
        Ok(Some(pointers.iter().map(behind).collect()))
    }
}
