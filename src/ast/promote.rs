//! Keeps an accumulator in a register for as long as its place stays the same.
//!
//! The load before and the store after are statements of their own, whose domains are projections
//! of the accumulating statement's. So they touch memory only where the original does.

use super::Layout;
use super::lower::{Lowering, Part, Scope};
use crate::expr::{Cond, Expr};
use crate::ir::{CastOp, IntCmp, Op, Type};
use crate::isl::{Dim, Result, Set};
use crate::scop::{Assignment, Node, NodeId, Place, StmtId, Tree};

/// The statements to run before and after a tree, and the scope for all three.
type Promotion = (Vec<Tree>, Vec<Tree>, Scope);

impl Lowering {
    /// Whether [`Lowering::promote`] might find something.
    pub(super) fn is_promotable(&self, tree: &Tree, scope: &Scope) -> bool {
        !self.accumulators(tree, scope).is_empty()
    }

    /// The places, each with a statement that writes it, that a loop in `tree` writes again and again.
    fn accumulators(&self, tree: &Tree, scope: &Scope) -> Vec<(StmtId, Place)> {
        if scope.in_new_loop || !tree.is_plain() {
            return Vec::new();
        }
        let mut found: Vec<(StmtId, Place)> = Vec::new();
        for (&stmt, part) in &scope.parts {
            let Some(Assignment { target, .. }) = &part.assignment else { continue };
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
            let [old, new] =
                [&place, &register].map(|at| self.scop.nodes.add(Node::Read(at.clone(), None)));
            let mut assignments = scope.parts.values().filter_map(|part| part.assignment.as_ref());
            let may_skip = assignments.any(|own| own.guard.is_some() && own.target.same_as(&place));
            let guard = may_skip.then(|| self.differ(old, new));
            let load = Assignment { target: register, value: old, guard: None };
            if may_skip || !self.starts_afresh(tree, model, &place, &touched, scope)? {
                loads.push(Tree::Stmt(self.add_part(&mut inner, model, touched, load)));
            }
            stores.push(Tree::Stmt(self.add_part(
                &mut inner,
                model,
                written,
                Assignment { target: place, value: new, guard },
            )));
        }
        Ok((!stores.is_empty()).then_some((loads, stores, inner)))
    }

    /// Whether `tree` starts by overwriting `place`, wherever it is `touched`.
    fn starts_afresh(
        &self,
        tree: &Tree,
        model: StmtId,
        place: &Place,
        touched: &Set,
        scope: &Scope,
    ) -> Result<bool> {
        let reads = |own: &Assignment| {
            self.scop.nodes.reads(&own.roots()).iter().any(|read| read.same_as(place))
        };
        let assignment = |stmt: &StmtId| scope.parts[stmt].assignment.as_ref();
        let touches = |stmt: &StmtId| {
            assignment(stmt).is_some_and(|own| reads(own) || own.target.same_as(place))
        };
        let Tree::Sequence(parts) = tree else { return Ok(false) };
        let Some(&Tree::Stmt(first)) = parts.iter().find(|part| part.stmts().iter().any(touches))
        else {
            return Ok(false);
        };
        let mut alone = scope.clone();
        alone.parts.retain(|stmt, _| *stmt == first);
        Ok(!assignment(&first).is_some_and(reads)
            && match self.instances_at(model, place, &alone)? {
                Some((_, written)) => touched.is_subset(&written)?,
                None => false,
            })
    }

    /// Whether two values have different bits. Memory that the original only reads is not written.
    fn differ(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let nodes = &mut self.scop.nodes;
        let bits = [a, b].map(|value| match nodes[value].ty() {
            Type::F32 => nodes.apply(Op::Cast(CastOp::Bitcast), &[value], Type::I32),
            Type::F64 => nodes.apply(Op::Cast(CastOp::Bitcast), &[value], Type::I64),
            _ => value,
        });
        nodes.apply(Op::ICmp(IntCmp::Ne), &bits, Type::I1)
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
        let [mut touched, mut doubtful, mut written] = [(); 3].map(|()| nothing.clone());
        let mut others = Vec::new();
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
                if at.same_as(place) {
                    let iterations = domain.apply(&link)?;
                    let kind = if guard.is_some() { &mut doubtful } else { &mut touched };
                    *kind = kind.union(&iterations)?;
                    written = if writes { written.union(&iterations)? } else { written };
                } else if at.array == place.array {
                    others.push(self.scop.relation(&domain, at)?.apply_domain(&link)?);
                }
            }
        }
        let touched = touched.coalesce()?;
        if !doubtful.is_subset(&touched)? {
            return Ok(None);
        }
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
