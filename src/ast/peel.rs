//! Takes the instances that are free of dependences out of a tile.

use std::collections::BTreeMap;

use super::Ast;
use super::lower::{Lowering, Scope};
use crate::dependence::{Dependence, free_instances};
use crate::expr::{Cond, Expr, map_of};
use crate::isl::{Dim, Result, Set};
use crate::scop::{StmtId, Tree};

/// Each convex piece gets a copy of the bulk's code. Any further ones stay with the rest.
const MAX_PIECES: usize = 2;
/// So do pieces that are nowhere this long in every direction.
const MIN_THICKNESS: i64 = 8;

impl Lowering {
    pub(super) fn peel(
        &mut self,
        bulk: &Tree,
        rest: &Tree,
        first: bool,
        scope: &Scope,
    ) -> Result<Ast> {
        // Ties are worked out for tiles that are not thin themselves, which spares many special cases.
        let thick = scope
            .tiles
            .values()
            .map(|tile| Cond::le(Expr::from(tile.first) + MIN_THICKNESS, tile.last));
        let context = Cond::all(thick).restrict(&scope.context.from_params()?)?.params()?;
        let mut domains = BTreeMap::new();
        for (&stmt, part) in &scope.parts {
            domains.insert(stmt, part.domain.intersect_params(&context)?);
        }
        let dependences = self.dependences(scope)?;
        let (mut remaining, mut blocks) = (scope.clone(), Vec::new());
        for stmt in bulk.stmts() {
            let own = bulk.retain(&|other| other == stmt);
            let mut left = scope.parts[&stmt].domain.clone();
            let mut taken = 0;
            for piece in free_instances(dependences.iter(), &domains, stmt, first)?.basic_sets()? {
                let piece = Set::from_basic_set(&piece)?.intersect(&left)?.coalesce()?;
                let is_fit = taken < MAX_PIECES
                    && piece.n_basic_set()? == 1
                    && self.is_thick(stmt, &piece, scope)?;
                if is_fit && can_go_alone(&dependences, stmt, &piece, &left, first)? {
                    let mut inner = scope.of(&own);
                    let domain = piece.gist_params(&scope.context)?;
                    inner.parts.entry(stmt).and_modify(|part| part.domain = domain);
                    blocks.push(self.node(&own, &inner)?);
                    (left, taken) = (
                        left.subtract(&piece)?.intersect_params(&scope.context)?.coalesce()?,
                        taken + 1,
                    );
                }
            }
            let left = left.gist_params(&scope.context)?;
            remaining.parts.entry(stmt).and_modify(|part| part.domain = left);
        }
        // Each piece was cleared to go before, or after, all that was left at the time.
        blocks.push(self.node(rest, &remaining)?);
        if !first {
            blocks.reverse();
        }
        Ok(Ast::Block(blocks))
    }

    /// Whether `piece` is more than a sliver, or a case for special sizes.
    fn is_thick(&self, stmt: StmtId, piece: &Set, scope: &Scope) -> Result<bool> {
        let is_fixed = |id| scope.fixed.contains(id);
        let loops = self.scop.stmts[stmt].loops.iter().enumerate();
        let further: Vec<Expr> = loops
            .map(|(depth, id)| Expr::counter(depth) + if is_fixed(id) { 0 } else { MIN_THICKNESS })
            .collect();
        let shift =
            map_of(&further, &piece.space()?)?.set_tuple_name(Dim::Out, &stmt.to_string())?;
        let sizes = piece.apply(&shift)?.intersect(piece)?.params()?;
        Ok(!sizes.is_empty()?
            && scope.context.is_subset(&Set::from_basic_set(&sizes.affine_hull()?)?)?)
    }
}

/// Whether no update among those `left` must come before one of `piece`; or after, unless `first`.
fn can_go_alone(
    dependences: &[Dependence],
    stmt: StmtId,
    piece: &Set,
    left: &Set,
    first: bool,
) -> Result<bool> {
    for updates in dependences.iter().filter(|d| d.accumulates && d.source == stmt && !d.commutes())
    {
        let outwards = if first { updates.relation.reverse()? } else { updates.relation.clone() };
        if !piece.apply(&outwards)?.intersect(left)?.is_subset(piece)? {
            return Ok(false);
        }
    }
    Ok(true)
}
