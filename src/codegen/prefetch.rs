//! Prefetches for short runs of memory that lie far apart, which hardware prefetchers pick up late:
//! the rows of a blocked register tile, and a strip of lanes that goes down the columns of an array.

use super::emitter::Emitter;
use super::statement::assignments;
use crate::ast::{Ast, Base, Layout, Loop};
use crate::expr::{Expr, ParamId, Var};
use crate::ir::{Flags, Op, Type};

/// The cache lines of each row of an operand that one strip fetches.
const LINES_PER_STRIP: i64 = 2;

/// How many iterations ahead a strip of columns is fetched.
const ROWS_AHEAD: i64 = 12;

impl Emitter<'_, '_> {
    /// For one iteration of the innermost loop `each`.
    pub fn prefetch_columns(&mut self, each: &Loop) {
        let (ast, line) = (self.unit.ast, i64::from(self.unit.target.cache_line_bytes));
        let mut fetched: Vec<(ParamId, Expr)> = Vec::new();
        let Some(body) = assignments(&each.body).filter(|_| self.tile.lanes > 1) else { return };
        for (counters, assignment) in body {
            for place in
                ast.scop.nodes.reads(&assignment.roots()).into_iter().chain([&assignment.target])
            {
                let layout = &ast.layouts[&place.array];
                let (Layout::Memory { base: Base::Param(base), .. }, Some(offset)) =
                    (layout, layout.offset(place))
                else {
                    continue;
                };
                let offset = offset.at(counters);
                let is_far =
                    |stride: &Expr| stride.as_const().is_none_or(|bytes| bytes.abs() >= 8 * line);
                let Some((stride, _)) =
                    offset.linear_in(each.counter).filter(|(stride, _)| is_far(stride))
                else {
                    continue;
                };
                for copy in self.tile.copies.clone() {
                    let Some((slope, start)) = copy
                        .resolve(&(&offset + &stride * ROWS_AHEAD))
                        .linear_in(Var::Lane(self.tile.lanes))
                    else {
                        continue;
                    };
                    let is_near = |(known, at): &(ParamId, Expr)| {
                        known == base
                            && (at - &start).as_const().is_some_and(|gap| gap.abs() < line / 2)
                    };
                    if slope
                        .as_const()
                        .is_some_and(|slope| slope.abs() == i64::from(place.ty.lane_bytes()))
                        && !fetched.iter().any(is_near)
                    {
                        self.prefetch_at(*base, &start);
                        fetched.push((*base, start));
                    }
                }
            }
        }
    }

    fn prefetch_at(&mut self, base: ParamId, offset: &Expr) {
        let bytes = self.expr(offset);
        let pointer = self.pure(Op::PtrAdd, Flags::NONE, &[self.params[&base], bytes], Type::PTR);
        self.b.effect(Op::Prefetch, &[pointer]);
    }

    /// `body` is that of the strip whose number among those of its tile is `strip`.
    pub fn prefetch_next_rows(&mut self, body: &Ast, strip: &Expr) {
        let Some((rows, count)) = self.tile.rows else { return };
        self.prefetch(body, rows, count.into(), strip, None);
    }

    /// `inner` is the counter of the plain loop around `ast`, and its first value.
    fn prefetch(
        &mut self,
        ast: &Ast,
        rows: Var,
        count: i64,
        strip: &Expr,
        inner: Option<(Var, &Expr)>,
    ) {
        let (scop, line) = (&self.unit.ast.scop, i64::from(self.unit.target.cache_line_bytes));
        let (counters, assignment) = match ast {
            Ast::Block(parts) => {
                return parts
                    .iter()
                    .for_each(|part| self.prefetch(part, rows, count, strip, inner));
            }
            Ast::For(each, _) if inner.is_none() => {
                return self.prefetch(
                    &each.body,
                    rows,
                    count,
                    strip,
                    Some((each.counter, &each.low)),
                );
            }
            Ast::Stmt(_, counters, Some(assignment)) => (counters, assignment),
            _ => return,
        };
        for place in scop.nodes.reads(&assignment.roots()) {
            let layout = &self.unit.ast.layouts[&place.array];
            let (Layout::Memory { base: Base::Param(base), .. }, Some(offset)) =
                (layout, layout.offset(place))
            else {
                continue;
            };
            let offset = offset.at(counters);
            let Some((row_stride, _)) =
                offset.linear_in(rows).filter(|(stride, _)| !stride.is_zero())
            else {
                continue;
            };
            let start = offset.substitute(&|var| {
                inner.filter(|inner| inner.0 == var).map(|inner| inner.1.clone())
            }) + row_stride * count;
            // An operand is fetched bit by bit; the accumulators of a strip at once.
            let lines = if inner.is_some() { LINES_PER_STRIP } else { 1 };
            let skipped = if inner.is_some() { strip * (lines * line) } else { 0.into() };
            for copy in self.tile.copies.clone().iter().filter(|copy| copy.vector == 0) {
                let start =
                    copy.resolve(&start).substitute(&|var| var.is_lane().then(Expr::default))
                        + &skipped;
                (0..lines).for_each(|step| self.prefetch_at(*base, &(&start + step * line)));
            }
        }
    }
}
