//! Access relations and the order of instances, as isl maps.

use super::{ArrayId, Body, Place, Scop, StmtId};
use crate::expr::{Cond, Expr, map_of, set_space};
use crate::isl::{Dim, Map, Result, Set};

/// How a statement touches an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AccessKind {
    /// It may read it.
    Read,
    /// It certainly overwrites it.
    Write,
    /// It may overwrite it.
    MayWrite,
}

/// The elements that a statement's instances touch.
#[derive(Clone, Debug)]
pub struct Access {
    /// The array.
    pub array: ArrayId,
    /// How.
    pub kind: AccessKind,
    /// `{ S[counters] -> A[subscripts] }`, within the statement's domain.
    pub relation: Map,
}

impl AccessKind {
    /// Whether the element may change.
    pub fn writes(self) -> bool {
        self != AccessKind::Read
    }
}

impl Scop {
    /// The places that `stmt` touches, without repeats, its reads first. None if it is opaque.
    pub fn places(&self, stmt: StmtId) -> Vec<(Place, AccessKind)> {
        let Some(assignment) = self.stmts[stmt].assignment() else { return Vec::new() };
        let mut places: Vec<(Place, AccessKind)> = Vec::new();
        for place in self.nodes.reads(&assignment.roots()) {
            if !places.iter().any(|(known, _)| known.same_as(place)) {
                places.push((place.clone(), AccessKind::Read));
            }
        }
        let certain = assignment.guard.is_none();
        places.push((
            assignment.target.clone(),
            if certain { AccessKind::Write } else { AccessKind::MayWrite },
        ));
        if let Some(errno) = self.errno.filter(|_| self.sets_errno(stmt)) {
            places.push((Place::scalar(errno, crate::ir::Type::I32), AccessKind::MayWrite));
        }
        places
    }

    /// The accesses of `stmt`, its reads first.
    pub fn accesses(&self, stmt: StmtId) -> Result<Vec<Access>> {
        if let Body::Opaque(accesses) = &self.stmts[stmt].body {
            return Ok(accesses.clone());
        }
        let access = |(place, kind): (Place, _)| {
            Ok(Access {
                array: place.array,
                kind,
                relation: self.relation(&self.stmts[stmt].domain, &place)?,
            })
        };
        self.places(stmt).into_iter().map(access).collect()
    }

    /// `{ S[counters] -> A[subscripts] }` for `place`, on `domain`.
    pub fn relation(&self, domain: &Set, place: &Place) -> Result<Map> {
        let mut relation = map_of(&place.subscripts, &domain.space()?)?;
        let width = i64::from(place.ty.lane_bytes() / self.arrays[place.array].element_bytes);
        if let Some(last) = place.subscripts.len().checked_sub(1).filter(|_| width > 1) {
            let dims = last + 1;
            let step = |d: usize| Expr::counter(dims + d) - Expr::counter(d);
            let within = [Cond::le(0, step(last)), Cond::lt(step(last), width)];
            let widen = Cond::all((0..last).map(|d| Cond::zero(step(d))).chain(within));
            relation = relation.apply_range(&self.unnamed_pairs(dims, dims, &widen)?)?;
        }
        relation.set_tuple_name(Dim::Out, &place.array.to_string())?.intersect_domain(domain)
    }

    /// Whether `stmt` calls a function that may set `errno`.
    pub fn sets_errno(&self, stmt: StmtId) -> bool {
        self.stmts[stmt].assignment().is_some_and(|assignment| {
            self.nodes
                .reachable(&assignment.roots())
                .into_iter()
                .any(|id| self.nodes[id].errno().is_some())
        })
    }

    /// The scheduled statements that touch `array`, in textual order.
    pub fn users(&self, array: ArrayId) -> Vec<StmtId> {
        let touches = |&stmt: &StmtId| match &self.stmts[stmt].body {
            Body::Opaque(accesses) => accesses.iter().any(|access| access.array == array),
            Body::Assign(_) => self.places(stmt).iter().any(|(place, _)| place.array == array),
        };
        self.schedule.stmts().into_iter().filter(touches).collect()
    }

    /// `{ a[x] -> b[y] : cond }`, where the counters of `cond` are those of `a`, then those of `b`.
    pub fn pairs(&self, a: StmtId, b: StmtId, cond: &Cond) -> Result<Map> {
        let pairs =
            self.unnamed_pairs(self.stmts[a].loops.len(), self.stmts[b].loops.len(), cond)?;
        pairs.set_tuple_name(Dim::In, &a.to_string())?.set_tuple_name(Dim::Out, &b.to_string())
    }

    /// An expression in a statement's counters, as [`Scop::pairs`] wants it when `a` comes first.
    pub fn after(&self, a: StmtId, expr: &Expr) -> Expr {
        let skipped = self.stmts[a].loops.len();
        expr.substitute(&|var| match var {
            crate::expr::Var::Counter(depth) => Some(Expr::counter(skipped + depth)),
            _ => None,
        })
    }

    /// `{ a[x] -> b[y] : a[x] is scheduled before b[y] }`, regardless of the domains.
    pub fn before(&self, a: StmtId, b: StmtId) -> Result<Map> {
        let (mut equal, mut earlier) = (Vec::new(), Vec::new());
        for (first, second) in self.schedule.time_of(a).iter().zip(&self.schedule.time_of(b)) {
            let gap = self.after(a, second) - first;
            earlier.push(Cond::all(equal.iter().cloned().chain([Cond::lt(0, &gap)])));
            equal.push(Cond::zero(gap));
        }
        self.pairs(a, b, &Cond::any(earlier))
    }

    /// `{ [x] -> [y] : cond }`, where the counters of `cond` are those of `x`, then those of `y`.
    pub(crate) fn unnamed_pairs(&self, inputs: usize, outputs: usize, cond: &Cond) -> Result<Map> {
        let both = cond.restrict(&Set::universe(&set_space(self.ctx(), inputs + outputs)?)?)?;
        Map::from_range(&both)?.move_dims(Dim::In, 0, Dim::Out, 0, inputs)
    }
}
