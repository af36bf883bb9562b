//! Keeps an accumulator in a register for as long as its place stays the same.
//!
//! The load before and the store after are statements of their own, whose domains are projections
//! of the accumulating statement's. So they touch memory only where the original does.

use super::Layout;
use super::lower::{Lowering, Part, Scope};
use crate::expr::{Cond, Expr};
use crate::isl::{Dim, Result, Set};
use crate::scop::{Assignment, LoopKind, Node, Place, StmtId, Tree};

/// The statements to run before and after a tree, and the scope for all three.
type Promotion = (Vec<Tree>, Vec<Tree>, Scope);

impl Lowering {
    /// Whether [`Lowering::promote`] might find something.
    pub(super) fn is_promotable(&self, tree: &Tree, scope: &Scope) -> bool {
        !self.accumulators(tree, scope).is_empty()
    }

    /// The places, each with a statement that writes it, that a loop in `tree` writes again and again.
    fn accumulators(&self, tree: &Tree, scope: &Scope) -> Vec<(StmtId, Place)> {
        let is_special = |node: &Tree| {
            !matches!(node, Tree::Stmt(_) | Tree::Sequence(_) | Tree::Loop(_, LoopKind::Plain, _))
        };
        if scope.in_new_loop || tree.any(&is_special) {
            return Vec::new();
        }
        let mut found: Vec<(StmtId, Place)> = Vec::new();
        for (&stmt, part) in &scope.parts {
            let Some(Assignment { target, guard: None, .. }) = &part.assignment else { continue };
            let loops = &self.scop.stmts[stmt].loops;
            if matches!(self.layouts[&target.array], Layout::Memory { .. })
                && target.counters().iter().all(|&depth| scope.fixed.contains(&loops[depth]))
                && tree.any(&|node| matches!(node, Tree::Loop(..)) && node.holds(stmt))
                && !found.iter().any(|(_, known)| known.same_as(target))
            {
                found.push((stmt, target.clone()));
            }
        }
        found
    }

    pub(super) fn promote(&mut self, tree: &Tree, scope: &Scope) -> Result<Option<Promotion>> {
        let (mut loads, mut stores, mut inner) = (Vec::new(), Vec::new(), scope.clone());
        for (model, place) in self.accumulators(tree, scope) {
            let Some((touched, written)) = self.instances_at(model, &place, scope)? else {
                continue;
            };
            let array = self.scop.add_temporary(format!("acc{}", self.scop.arrays.len()), place.ty);
            self.layouts.insert(
                array,
                Layout::Register { per_row: scope.rows.is_some(), per_lane: scope.in_lanes },
            );
            let register = Place::scalar(array, place.ty);
            for stmt in scope.parts.keys() {
                let assignment =
                    &mut inner.parts.get_mut(stmt).expect("no statement is removed").assignment;
                *assignment = assignment.as_ref().map(|old| {
                    self.scop
                        .nodes
                        .move_places(old, &|at| at.same_as(&place).then(|| register.clone()))
                });
            }
            for (list, domain, from, target) in [
                (&mut loads, touched, &place, &register),
                (&mut stores, written, &register, &place),
            ] {
                let value = self.scop.nodes.add(Node::Read(from.clone(), None));
                let assignment = Assignment { target: target.clone(), value, guard: None };
                list.push(Tree::Stmt(self.add_part(&mut inner, model, domain, assignment)));
            }
        }
        Ok((!loads.is_empty()).then_some((loads, stores, inner)))
    }

    /// Adds a statement that has the counters of `model`.
    pub(super) fn add_part(
        &mut self,
        scope: &mut Scope,
        model: StmtId,
        domain: Set,
        assignment: Assignment,
    ) -> StmtId {
        let stmt = self.scop.stmts.push(self.scop.stmts[model].clone());
        scope.parts.insert(
            stmt,
            Part { domain, assignment: Some(assignment), model: scope.parts[&model].model },
        );
        stmt
    }

    /// The iterations of the fixed loops in which `place` is touched, and those in which it is
    /// written, in the space of `model`; `None` if a register cannot stand in for it.
    fn instances_at(
        &self,
        model: StmtId,
        place: &Place,
        scope: &Scope,
    ) -> Result<Option<(Set, Set)>> {
        let fixed = &scope.fixed;
        let loops = &self.scop.stmts[model].loops;
        let nothing = Set::empty(&self.scop.stmts[model].domain.space()?)?;
        let (mut touched, mut written, mut others) = (nothing.clone(), nothing, Vec::new());
        for (&stmt, part) in &scope.parts {
            let Some(assignment) = &part.assignment else { return Ok(None) };
            let counterpart = |depth: usize| {
                if fixed.contains(&loops[depth]) { Expr::counter(depth) } else { 0.into() }
            };
            let link = (0..loops.len()).map(|depth| {
                Cond::equal(self.scop.after(stmt, &Expr::counter(depth)), counterpart(depth))
            });
            let link = self.scop.pairs(stmt, model, &Cond::all(link))?;
            let domain = part.domain.set_tuple_name(&stmt.to_string())?;
            let reads =
                self.scop.nodes.reachable(&assignment.roots()).into_iter().filter_map(|id| {
                    match &self.scop.nodes[id] {
                        Node::Read(read, guard) => Some((read, *guard, false)),
                        _ => None,
                    }
                });
            for (at, guard, writes) in reads.chain([(&assignment.target, assignment.guard, true)]) {
                if at.same_as(place) && guard.is_none() {
                    touched = touched.union(&domain.apply(&link)?)?;
                    written = if writes { written.union(&domain.apply(&link)?)? } else { written };
                } else if at.array == place.array {
                    others.push(self.scop.relation(&domain, at)?.apply_domain(&link)?);
                }
            }
        }
        let touched = touched.coalesce()?;
        let own = self.scop.relation(&touched, place)?.intersect_params(&scope.context)?;
        for other in others {
            if !other.is_disjoint(&own)? {
                return Ok(None);
            }
        }
        debug_assert_eq!(touched.dim(Dim::Set)?, loops.len());
        Ok(Some((touched, written.coalesce()?)))
    }
}
