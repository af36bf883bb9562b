//! Prefetches, during one strip of a blocked register tile, a share of what the next rows will read.
//!
//! The rows of a tile are short runs of memory, far apart, which hardware prefetchers pick up late.

use super::emitter::Emitter;
use crate::ast::{Ast, Base, Layout};
use crate::expr::{Expr, Var};
use crate::ir::{Flags, Op, Type};

/// The cache lines of each row of an operand that one strip fetches.
const LINES_PER_STRIP: i64 = 2;

impl Emitter<'_, '_> {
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
                for step in 0..lines {
                    let bytes = self.expr(&(&start + step * line));
                    let pointer =
                        self.pure(Op::PtrAdd, Flags::NONE, &[self.params[base], bytes], Type::PTR);
                    self.b.effect(Op::Prefetch, &[pointer]);
                }
            }
        }
    }
}
