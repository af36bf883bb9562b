//! Takes the instances that are free of dependences out of a tile.

use super::Ast;
use super::lower::{Lowering, Scope};
use crate::dependence::free_instances;
use crate::isl::{Result, Set};
use crate::scop::Tree;

/// Each convex piece gets a copy of the bulk's code, unless there are more than this.
const MAX_PIECES: usize = 2;

impl Lowering {
    pub(super) fn peel(
        &mut self,
        bulk: &Tree,
        rest: &Tree,
        first: bool,
        scope: &Scope,
    ) -> Result<Ast> {
        let mut domains = std::collections::BTreeMap::new();
        for (&stmt, part) in &scope.parts {
            domains.insert(stmt, part.domain.intersect_params(&scope.context)?);
        }
        let dependences = self.dependences(scope)?;
        let (mut remaining, mut blocks) = (scope.clone(), Vec::new());
        for stmt in bulk.stmts() {
            let free = free_instances(dependences.iter(), &domains, stmt, first)?;
            let pieces = free.make_disjoint()?.basic_sets()?;
            let own = bulk.retain(&|other| other == stmt);
            let updates = dependences.iter().filter(|d| d.accumulates && d.source == stmt);
            // Pieces run one after another, so no accumulator may be shared among them.
            let mut separate = pieces.len() <= MAX_PIECES;
            for (update, piece) in
                updates.flat_map(|update| pieces.iter().map(move |piece| (update, piece)))
            {
                let piece = Set::from_basic_set(piece)?;
                separate = separate
                    && piece.apply(&update.relation)?.intersect(&free)?.is_subset(&piece)?;
            }
            let pieces = if separate {
                pieces.iter().map(Set::from_basic_set).collect::<Result<_>>()?
            } else {
                vec![free.clone()]
            };
            for piece in pieces {
                let mut inner = scope.of(&own);
                let domain = piece.gist_params(&scope.context)?;
                inner.parts.entry(stmt).and_modify(|part| part.domain = domain);
                blocks.push(self.node(&own, &inner)?);
            }
            let left = domains[&stmt].subtract(&free)?.coalesce()?.gist_params(&scope.context)?;
            remaining.parts.entry(stmt).and_modify(|part| part.domain = left);
        }
        blocks.insert(if first { blocks.len() } else { 0 }, self.node(rest, &remaining)?);
        Ok(Ast::Block(blocks))
    }
}
