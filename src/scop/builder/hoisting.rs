//! Keeps an operation that may trap from running ahead of the region on stale values.
//!
//! If a store that comes before it overwrites a hoisted size or pointer, the original may never run
//! it, or run it on other operands. The usual overlap checks find that out too late, since they need
//! all the parameters. So each such store gets a check of its own, in terms of earlier parameters,
//! which code generation puts before the operation.

use std::collections::BTreeSet;

use super::arrays::Footprint;
use super::overlap::apart;
use super::{Builder, Built};
use crate::analysis::Symbol;
use crate::expr::{Cond, Expr, ParamId, Var};
use crate::ir::{Block, Op};
use crate::isl::Set;
use crate::scop::{AssumptionKind, Extent, ParamSource, Place, Rows, Storage};

impl Builder<'_> {
    pub(super) fn protect_hoisted(&mut self, footprints: &[Footprint]) -> Built<()> {
        let order = self.scop.param_order.clone();
        for (position, &param) in order.iter().enumerate() {
            let loads = self.loads_behind(param);
            let Some(&Symbol::Value(value)) =
                self.evolution.symbols.get(param).filter(|_| !loads.is_empty())
            else {
                continue;
            };
            let (home, index) = self.structure.definition(self.function, value);
            let mut stores = Vec::new();
            for (block, _) in footprints.iter().filter(|it| it.written).flat_map(|it| &it.places) {
                if self.structure.position(*block) <= self.structure.position(home) {
                    let insts = &self.function.blocks[*block].insts;
                    let before = if *block == home { &insts[..index] } else { insts };
                    let is_store =
                        |inst: &&_| matches!(self.function.insts[**inst].op, Op::Store(_));
                    stores.extend(before.iter().filter(is_store).map(|&inst| (*block, inst)));
                }
            }
            for (block, store) in BTreeSet::from_iter(stores) {
                for written in self.reach(block, &self.places[&store])? {
                    for load in &loads {
                        let cond = apart(&written, load);
                        let is_ready =
                            |var| matches!(var, Var::Param(it) if order[..position].contains(&it));
                        if cond.vars().into_iter().all(is_ready) {
                            let description = Some("no size or pointer is overwritten".into());
                            self.assume(AssumptionKind::NoOverlap, description, cond)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// If `param` may trap, the bytes of the loads that decide whether it runs, and on what.
    fn loads_behind(&self, param: ParamId) -> Vec<Extent> {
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
                        loads.push(Extent {
                            rows: None,
                            start,
                            end,
                            occupied: when.clone(),
                            written: false,
                        });
                    }
                    pending.extend(args);
                    when.vars()
                }
                _ => continue,
            };
            let params = vars
                .into_iter()
                .filter_map(|var| if let Var::Param(it) = var { Some(it) } else { None });
            pending.extend(params);
        }
        loads
    }

    /// The bytes that one store may write, whatever is assumed; nothing for a row of a table.
    fn reach(&self, block: Block, place: &Place) -> Built<Vec<Extent>> {
        let array = &self.scop.arrays[place.array];
        let Storage::Memory { base, offset, strides } = &array.storage else {
            return Ok(Vec::new());
        };
        let pointers = match &array.rows {
            None => std::slice::from_ref(base),
            Some(Rows::Listed(pointers)) => pointers,
            Some(Rows::Table(_)) => return Ok(Vec::new()),
        };
        let anything = Set::universe(&self.scop.context.space()?)?;
        let (mut start, mut end) = (offset.clone(), offset + i64::from(place.ty.lane_bytes()));
        let mut occupied = Cond::TRUE;
        for (stride, subscript) in
            strides.iter().zip(&place.subscripts).skip(array.rows.iter().len())
        {
            let Some(bounds) = self.range(&[(block, subscript.clone())], &anything)? else {
                return Ok(Vec::new());
            };
            let ends = [stride * &bounds.low, stride * &bounds.high];
            (start, end) = (start + Expr::min_of(ends.clone()), end + Expr::max_of(ends));
            occupied = bounds.occupied;
        }
        let behind = |&pointer: &ParamId| {
            let (start, end) = (&start + pointer, &end + pointer);
            Extent { rows: None, start, end, occupied: occupied.clone(), written: true }
        };
        Ok(pointers.iter().map(behind).collect())
    }
}
