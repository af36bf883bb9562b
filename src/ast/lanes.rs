//! Loops whose iterations share each step of the body: rows, and lanes.

use super::lower::{Lowering, Scope};
use super::{Ast, Loop};
use crate::expr::{Cond, Expr};
use crate::isl::Result;
use crate::scop::{LoopKind, Member, StmtId, Tree};

impl Loop {
    /// Moves into the bounds what a condition around the whole body says of the counter. Bounds come
    /// from a hull, which knows nothing of quotients.
    fn tightened(mut self) -> Loop {
        let Ast::If(cond, then, otherwise) = &*self.body else { return self };
        if !otherwise.is_empty() {
            return self;
        }
        let mut left = Vec::new();
        for part in cond.conjuncts() {
            let line =
                if let Cond::NonNeg(expr) = part { expr.linear_in(self.counter) } else { None };
            match line.and_then(|(slope, rest)| Some((slope.as_const()?, rest))) {
                Some((slope @ 1.., rest)) => {
                    self.low = Expr::max_of([self.low, (-rest).ceil_div(slope)])
                }
                Some((slope @ ..=-1, rest)) => {
                    self.high = Expr::min_of([self.high, rest.div(-slope)])
                }
                _ => left.push(part.clone()),
            }
        }
        Loop { body: Box::new(then.clone().only_if(Cond::all(left))), ..self }
    }
}

impl Lowering {
    /// The part of a loop in lanes in which no statement needs a mask, if that is not all of it.
    fn core(
        &mut self,
        member: &Member,
        body: &Tree,
        scope: &Scope,
    ) -> Result<Option<Box<(Loop, Cond)>>> {
        let loops = |stmt: &StmtId| &self.scop.stmts[*stmt].loops;
        let stmts = body.stmts();
        if !body.is_straight() || stmts.iter().any(|stmt| loops(stmt) != loops(&stmts[0])) {
            return Ok(None);
        }
        let domains = stmts
            .iter()
            .map(|stmt| scope.parts[stmt].domain.reset_tuple_id())
            .collect::<Result<Vec<_>>>()?;
        let (mut common, mut are_equal) = (domains[0].clone(), true);
        for domain in &domains[1..] {
            are_equal &= domain.plain_is_equal(&domains[0])?;
            common = common.intersect(domain)?;
        }
        if are_equal {
            return Ok(None);
        }
        let mut narrow = scope.clone();
        for (stmt, part) in &mut narrow.parts {
            part.domain = common.set_tuple_name(&stmt.to_string())?;
        }
        let Some((counter, bounds, inner)) = self.pin(member, &narrow)? else { return Ok(None) };
        let body = Box::new(self.node(body, &Scope { in_lanes: true, ..inner })?);
        let mut each = Loop { counter, low: bounds.low, high: bounds.high, body }.tightened();
        let mut occupied = bounds.occupied;
        if let Ast::If(cond, then, otherwise) = &*each.body
            && otherwise.is_empty()
            && !cond.vars().contains(&counter)
        {
            occupied = Cond::all([occupied, cond.clone()]);
            each.body = then.clone();
        }
        // A condition that is left means that the bounds hold more than the common part.
        let is_plain = matches!(&*each.body, Ast::Block(parts) if parts.iter().all(|part| matches!(part, Ast::Stmt(..))));
        Ok(is_plain.then(|| Box::new((each, occupied))))
    }

    pub(super) fn shared_loop(
        &mut self,
        member: &Member,
        kind: LoopKind,
        body: &Tree,
        scope: &Scope,
    ) -> Result<Ast> {
        let Some((counter, bounds, mut inner)) = self.pin(member, scope)? else {
            return Ok(Ast::EMPTY);
        };
        match kind {
            LoopKind::Jam(rows) | LoopKind::Unroll(rows) => {
                inner.rows = member.source.map(|id| (id, rows))
            }
            _ => inner.in_lanes = true,
        }
        let each = Loop {
            counter,
            low: bounds.low,
            high: bounds.high,
            body: Box::new(self.node(body, &inner)?),
        }
        .tightened();
        let ast = match kind {
            LoopKind::Lanes { lanes, vectors } => {
                let tile = member.source.and_then(|id| scope.tiles.get(&id));
                let origin: Option<Expr> =
                    tile.filter(|_| self.touches_pack(&inner)).map(|tile| tile.first.into());
                let core = if origin.is_none() { self.core(member, body, scope)? } else { None };
                Ast::Lanes { each, lanes, vectors, origin, core }
            }
            LoopKind::Jam(rows) => Ast::Rows { each, rows, independent: true },
            LoopKind::Unroll(rows) => Ast::Rows { each, rows, independent: false },
            LoopKind::Plain | LoopKind::Sweep { .. } => Ast::For(each, 1),
        };
        Ok(ast.only_if(bounds.occupied))
    }
}
