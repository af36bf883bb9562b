//! The conditions by which a bisection decides, at run time, what to do with a box.

use super::lower::{Lowering, Scope};
use super::{Ast, Bisection};
use crate::expr::{Cond, Expr};
use crate::isl::{Dim, Result, Set};
use crate::scop::{Member, Tree};

impl Lowering {
    pub(super) fn bisect(
        &mut self,
        members: &[Member],
        grain: i64,
        threads: bool,
        [bulk, base]: [&Tree; 2],
        scope: &Scope,
    ) -> Result<Ast> {
        let (mut inner, mut ranges, mut valid) = (scope.clone(), Vec::new(), Vec::new());
        for member in members {
            // Sides are halved independently, so the bounds of one must not depend on another.
            let Some(bounds) = scope.bounds(member)? else { return Ok(Ast::EMPTY) };
            ranges.push(self.cut_within(member, &bounds, &mut inner)?);
            valid.push(bounds.occupied);
        }
        inner.in_threads |= threads;
        let nothing = Set::empty(&inner.context.space()?)?;
        let mut occupied = nothing.clone();
        for part in inner.parts.values() {
            occupied = occupied.union(&shadow(&part.domain)?)?;
        }
        let (mut tangled, mut helps) = (nothing.clone(), vec![nothing; members.len()]);
        let mut shared = vec![threads; members.len()];
        for dependence in self.dependences(scope)? {
            let (source, sink) = (dependence.source, dependence.sink);
            let crossing = |member: &Member| {
                let distance: Expr =
                    self.scop.after(source, &member.exprs[&sink]) - &member.exprs[&source];
                self.scop.pairs(source, sink, &!Cond::zero(distance))
            };
            if dependence.accumulates {
                for (member, shared) in members.iter().zip(&mut shared) {
                    *shared = *shared && dependence.relation.is_disjoint(&crossing(member)?)?;
                }
                continue;
            }
            let pairs = dependence
                .relation
                .intersect_domain(&inner.parts[&source].domain)?
                .intersect_range(&inner.parts[&sink].domain)?;
            tangled = tangled.union(&shadow(&pairs.wrap()?)?)?;
            for (member, helps) in members.iter().zip(&mut helps) {
                let crossing = pairs.intersect(&crossing(member)?)?;
                *helps = helps.union(&shadow(&crossing.wrap()?)?)?;
            }
        }
        let cond = |set: &Set| {
            Cond::from_set(&set.intersect(&inner.context)?.coalesce()?.gist(&inner.context)?)
        };
        let bisection = Bisection {
            ranges,
            grain,
            occupied: cond(&occupied)?,
            tangled: cond(&tangled)?,
            helps: helps.iter().map(cond).collect::<Result<_>>()?,
            shared,
            bulk: self.node(bulk, &inner)?,
            base: self.node(base, &inner)?,
        };
        Ok(Ast::Bisect(Box::new(bisection)).only_if(Cond::all(valid)))
    }
}

/// At least those parameters for which `set` is not empty.
fn shadow(set: &Set) -> Result<Set> {
    set.flatten()?.remove_divs()?.remove_dims(Dim::Set, 0, set.dim(Dim::Set)?)?.params()
}
