//! A recurrence along both rows and steps. Each lane has a row, and trails the lane before it.
//!
//! While all rows of a strip have work they go through squares, and pass values to each other in
//! registers. The triangles before and after, and the last rows, run as scalars.

use super::emitter::{Copy, Emitter, Tile};
use crate::ast::Sweep;
use crate::expr::{Cond, Expr, Var};
use crate::ir::Type;

impl Emitter<'_, '_> {
    pub fn sweep(&mut self, sweep: &Sweep) {
        let rows = &sweep.rows;
        let width = i64::from(sweep.lanes) * i64::from(sweep.vectors);
        let (low, high) = (self.resolve(&rows.low), self.resolve(&rows.high));
        self.count(&low, &high, &width.into(), Some(1), |this, first| {
            this.bind(rows.first, first);
            let last =
                this.expr(&Expr::min_of([Expr::from(rows.first) + (width - 1), high.clone()]));
            this.bind(rows.last, last);
            this.strip_of_sweep(sweep, width);
        });
    }

    fn strip_of_sweep(&mut self, sweep: &Sweep, width: i64) {
        let Sweep { lanes, vectors, rows, steps, each, .. } = sweep;
        let copy = |vector: u32| {
            let mut copy = Copy { vector, ..self.tile.copies[0].clone() };
            let skipped = i64::from(vector) * i64::from(*lanes);
            copy.bound.insert(sweep.row, Expr::from(rows.first) + skipped + Var::Lane(*lanes));
            copy
        };
        let copies = (0..*vectors).map(copy).collect();
        let tile = Tile { copies, lanes: *lanes, strip_guards: Some(0), ..self.tile.clone() };
        let mut plan = None;
        self.with_tile(tile.clone(), |this| {
            plan = this.plan_squares(each, true).zip(Some(this.spread(each).core))
        });

        let (low, high) = (self.resolve(&steps.low), self.resolve(&steps.high));
        let occupied = self.tile.copies[0].resolve_cond(&sweep.occupied);
        let has_work =
            |row: Var| occupied.substitute(&|var| (var == sweep.row).then(|| row.into()));
        let is_full = Cond::all([
            Cond::equal(rows.last, Expr::from(rows.first) + (width - 1)),
            has_work(rows.first),
            has_work(rows.last),
        ]);
        let start = match &plan {
            Some((squares, core)) => Expr::max_of([&core.0 + squares.trail(), low.clone()]),
            None => &high + 1,
        };
        let start = self.named(&Expr::select(is_full.clone(), start, &high + 1));
        // Both ends share one copy of the code: the loop goes round twice.
        let (next, round) = (self.counter(&low), self.b.variable(Type::I64));
        let zero = self.int(0);
        self.b.set(round, zero);
        let one = self.int(1);
        self.advance(round, one, one, Some(1), |this, round| {
            let is_first = Cond::zero(this.name(round).into());
            let last = Expr::select(
                is_first.clone(),
                Expr::min_of([&start - 1, high.clone()]),
                high.clone(),
            );
            let (first, last) = (this.b.get(next), this.expr(&last));
            this.bind(steps.first, first);
            this.bind(steps.last, last);
            let any = this.test(&Cond::le(steps.first, steps.last));
            this.only_if(any, |this| this.node(&sweep.ends));
            let after = this.expr(&start);
            this.b.set(next, after);
            if let Some((squares, core)) = plan {
                let runs = this.test(&Cond::all([is_first, is_full]));
                this.only_if(runs, |this| {
                    this.with_tile(tile, |this| this.in_squares(each, squares, next, &core.1))
                });
            }
        });
    }
}
