//! The two forms of a sweep: one row on its own, and some steps of a strip of rows.

use super::lower::{Lowering, Scope};
use super::{Ast, Loop, Sweep};
use crate::expr::{Cond, Expr};
use crate::isl::{Error, Result};
use crate::scop::{LoopKind, Member, Tree};

impl Lowering {
    pub(super) fn sweep(
        &mut self,
        member: &Member,
        lanes: u16,
        vectors: u32,
        inner: &Tree,
        scope: &Scope,
    ) -> Result<Ast> {
        let Tree::Loop(step, _, body) = inner else {
            return Err(Error::Failed("a sweep has no loop inside".into()));
        };
        let mut strip = scope.clone();
        let Some((rows, any_row)) = self.cut(member, &mut strip)? else { return Ok(Ast::EMPTY) };
        let Some((steps, any_step)) = self.cut(step, &mut strip)? else { return Ok(Ast::EMPTY) };
        let plain =
            |member: &Member, body| Tree::Loop(member.clone(), LoopKind::Plain, Box::new(body));
        let ends =
            self.node(&plain(step, plain(member, (**body).clone())), &strip)?.only_if(any_step);

        let Some((row, _, one_row)) = self.pin(member, scope)? else { return Ok(Ast::EMPTY) };
        let Some((counter, bounds, one_step)) = self.pin(step, &one_row)? else {
            return Ok(Ast::EMPTY);
        };
        let body = Box::new(self.node(body, &Scope { in_lanes: true, ..one_step })?);
        let is_linear = |expr: &Expr| expr.linear_in(row).is_some();
        let is_convex =
            |cond: &Cond| matches!(cond, Cond::NonNeg(expr) | Cond::Zero(expr) if is_linear(expr));
        let occupied = if bounds.occupied.conjuncts().iter().all(is_convex) {
            bounds.occupied
        } else {
            false.into()
        };
        let each = Loop { counter, low: bounds.low, high: bounds.high, body };
        Ok(Ast::Sweep(Box::new(Sweep { lanes, vectors, rows, steps, ends, row, each, occupied }))
            .only_if(any_row))
    }
}
