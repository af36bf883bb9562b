//! Bisection, as a function that calls itself. It takes a context, the number of the thread that
//! runs it (-1 outside threads), and the first and last value of each side of its box.

use super::emitter::Emitter;
use crate::ast::{Bisection, Range};
use crate::expr::{Cond, Expr, Var};
use crate::ir::{BinaryOp, Effects, IntCmp, UnaryOp};

/// A side that need not be cut is still halved down to this many grains, to stay in cache.
const IDLE_GRAINS: i64 = 16;
/// Threads share a box of at least this many cubes of a grain's side.
const THREADED_GRAINS: i64 = 32;

/// One activation of the function.
#[derive(Clone, Copy)]
struct Call<'a> {
    bisection: &'a Bisection,
    name: &'a str,
    context: Var,
    thread: Var,
}

impl Emitter<'_, '_> {
    pub fn bisect(&mut self, bisection: &Bisection) {
        let vars: Vec<Var> =
            bisection.ranges.iter().flat_map(|range| [range.first, range.last]).collect();
        let (name, context) = self.outline("bisect", vars.len() + 1, |this, name, args| {
            vars.iter().zip(&args[2..]).for_each(|(&var, &value)| this.bind(var, value));
            let call =
                Call { bisection, name, context: this.name(args[0]), thread: this.name(args[1]) };
            let occupied = this.test(&this.tile.copies[0].resolve_cond(&bisection.occupied));
            this.only_if(occupied, |this| this.share_or_run(call));
        });
        let bounds: Vec<Expr> = bisection
            .ranges
            .iter()
            .flat_map(|range| [self.resolve(&range.low), self.resolve(&range.high)])
            .collect();
        let occupied =
            self.test(&Cond::all(bounds.chunks(2).map(|side| Cond::le(&side[0], &side[1]))));
        let mut args = vec![context, self.int(-1)];
        args.extend(bounds.iter().map(|bound| self.expr(bound)));
        self.only_if(occupied, |this| _ = this.b.call(&name, Effects::Any, &args, None));
    }

    /// Calls the function for the part of the box from `first` to `last` along `side`.
    fn recurse(
        &mut self,
        call: Call,
        thread: &Expr,
        side: &Expr,
        [first, last]: [Option<Expr>; 2],
    ) {
        let mut args = vec![self.expr(&call.context.into()), self.expr(thread)];
        for (position, range) in (0..).zip(&call.bisection.ranges) {
            for (new, old) in [(&first, range.first), (&last, range.last)] {
                let new = new.clone().unwrap_or(old.into());
                args.push(self.expr(&Expr::select(
                    Cond::equal(side, Expr::from(position as i64)),
                    new,
                    old.into(),
                )));
            }
        }
        self.b.call(call.name, Effects::Any, &args, None);
    }

    fn share_or_run(&mut self, call: Call) {
        let Bisection { ranges, grain, helps, shared, .. } = call.bisection;
        if !shared.contains(&true) {
            return self.run_box(call);
        }
        let grains = |range: &Range| (Expr::from(range.last) - range.first).div(*grain) + 1;
        let (mut side, mut length) = (Expr::from(0), Expr::from(1));
        for (position, range) in ranges.iter().enumerate().filter(|(position, _)| shared[*position])
        {
            let better = Cond::all([
                !self.tile.copies[0].resolve_cond(&helps[position]),
                Cond::le(&length, grains(range)),
            ]);
            let values = [
                Expr::select(better.clone(), (position as i64).into(), side),
                Expr::select(better, grains(range), length),
            ];
            [side, length] = values.map(|value| self.named(&value));
        }
        let volume: Expr = ranges.iter().map(|range| grains(range).grouped()).product();
        let is_large = Cond::any([Cond::from(self.unit.always), Cond::le(THREADED_GRAINS, volume)]);
        let fork = self.cond(&Cond::all([Cond::lt(call.thread, 0), Cond::lt(1, length), is_large]));
        let share = |this: &mut Self| {
            let end = |of: fn(&Range) -> Var| {
                let chosen = |(position, range)| {
                    Expr::select(
                        Cond::equal(&side, Expr::from(position as i64)),
                        of(range).into(),
                        0.into(),
                    )
                };
                ranges.iter().enumerate().map(chosen).sum::<Expr>()
            };
            let (low, high) =
                (this.named(&end(|range| range.first)), this.named(&end(|range| range.last)));
            let piece = Range { low, high, first: this.fresh(), last: this.fresh() };
            this.share(&piece, *grain, false, &Cond::TRUE, |this, own| {
                this.recurse(call, own, &side, [Some(piece.first.into()), Some(piece.last.into())]);
            });
        };
        self.if_else(fork, share, |this| {
            this.use_scratch_of(&Expr::max_of([call.thread.into(), 0.into()]));
            this.run_box(call);
        });
    }

    fn run_box(&mut self, call: Call) {
        let tangled = self.cond(&self.tile.copies[0].resolve_cond(&call.bisection.tangled));
        self.if_else(tangled, |this| this.cut_or_run(call), |this| this.node(&call.bisection.bulk));
    }

    /// Cuts at the multiple of the greatest power of two grains that lies inside a side. So all sides
    /// are cut at the same values, and boxes line up with the diagonals of the domain.
    fn cut_or_run(&mut self, call: Call) {
        let bisection = call.bisection;
        let (zero, top) = (self.int(0), self.int(63));
        let (mut best_level, mut best_side, mut best_cut) = (self.int(-1), zero, zero);
        for (side, (range, helps)) in bisection.ranges.iter().zip(&bisection.helps).enumerate() {
            let [first, last] = [range.first, range.last]
                .map(|end| self.expr(&Expr::from(end).div(bisection.grain)));
            let differing = self.binary(BinaryOp::Xor, first, last);
            let zeros = self.b.unary(UnaryOp::Ctlz, differing);
            let level = self.binary(BinaryOp::Sub, top, zeros);
            let is_long =
                Cond::le(IDLE_GRAINS * bisection.grain, Expr::from(range.last) - range.first);
            let wanted = self.cond(&Cond::any([self.tile.copies[0].resolve_cond(helps), is_long]));
            let coarser = self.compare(IntCmp::Sgt, level, best_level);
            let better = self.binary(BinaryOp::And, wanted, coarser);
            let shift = self.binary(BinaryOp::SMax, level, zero);
            let kept = self.binary(BinaryOp::AShr, last, shift);
            let (cut, side) = (self.binary(BinaryOp::Shl, kept, shift), self.int(side as i64));
            (best_level, best_side, best_cut) = (
                self.select(better, level, best_level),
                self.select(better, side, best_side),
                self.select(better, cut, best_cut),
            );
        }
        let can_cut = self.compare(IntCmp::Sge, best_level, zero);
        let halves = |this: &mut Self| {
            let (side, cut) =
                (this.name(best_side).into(), Expr::from(this.name(best_cut)) * bisection.grain);
            for ends in [[None, Some(&cut - 1)], [Some(cut.clone()), None]] {
                this.recurse(call, &call.thread.into(), &side, ends);
            }
        };
        self.if_else(can_cut, halves, |this| this.node(&bisection.base));
    }
}
