//! Finds dependences, by pairing up all accesses to each array.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{Basis, Dependence, DependenceKind, Granularity, Reduction};
use crate::expr::{Cond, Expr, set_space};
use crate::isl::{Dim, Map, Result, Set};
use crate::scop::{AccessKind, ArrayId, Place, Scop, StmtId};

/// With more reads of one array than this, it pays to find their shape.
const MANY_READS: usize = 4;

/// An access, or several of one statement that agree on all but their relations.
struct Touch {
    stmt: StmtId,
    array: ArrayId,
    kind: AccessKind,
    is_target: bool,
    reduction: Option<Reduction>,
    position: Option<usize>,
    relation: Map,
}

struct Finder<'a> {
    scop: &'a Scop,
    touches: &'a [Touch],
    orders: HashMap<(StmtId, StmtId), Map>,
}

pub(super) fn dependences(
    scop: &Scop,
    basis: Basis,
    granularity: Granularity,
) -> Result<Vec<Dependence>> {
    let mut touches = Vec::new();
    for stmt in scop.schedule.stmts() {
        touches.extend(touches_of(scop, stmt, granularity)?);
    }
    let mut finder = Finder { scop, touches: &touches, orders: HashMap::new() };
    let mut all = Vec::new();
    // An accumulator's reads and writes all pair up alike.
    let mut updates: HashMap<(StmtId, ArrayId), Option<Map>> = HashMap::new();
    for first in &touches {
        for second in touches.iter().filter(|second| second.array == first.array) {
            let kind = match (first.kind.writes(), second.kind.writes()) {
                (true, false) => DependenceKind::Flow,
                (false, true) => DependenceKind::Anti,
                (true, true) => DependenceKind::Output,
                (false, false) => continue,
            };
            let (source, sink, array) = (first.stmt, second.stmt, first.array);
            let accumulates = source == sink && first.is_target && second.is_target;
            let relation = match updates.entry((source, array)) {
                _ if !accumulates => finder.pairs(first, second, basis)?,
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(slot) => slot.insert(finder.pairs(first, second, basis)?).clone(),
            };
            all.extend(relation.map(|relation| Dependence {
                source,
                sink,
                array,
                kind,
                accumulates,
                reduction: first.reduction.filter(|_| first.reduction == second.reduction),
                accesses: first.position.zip(second.position),
                relation,
            }));
        }
    }
    Ok(all)
}

impl Finder<'_> {
    fn before(&mut self, a: StmtId, b: StmtId) -> Result<Map> {
        Ok(match self.orders.entry((a, b)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => {
                slot.insert(self.scop.before(a, b)?.intersect_params(&self.scop.context)?).clone()
            }
        })
    }

    /// `{ first[x] -> second[y] }`, unless it is empty.
    fn pairs(&mut self, first: &Touch, second: &Touch, basis: Basis) -> Result<Option<Map>> {
        let before = self.before(first.stmt, second.stmt)?;
        if before.plain_is_empty()? {
            return Ok(None);
        }
        let relation = match basis {
            Basis::Memory => {
                first.relation.apply_range(&second.relation.reverse()?)?.intersect(&before)?
            }
            Basis::Value => self.unkilled(first, second)?,
        };
        let relation = relation.coalesce()?;
        Ok((!relation.is_empty()?).then_some(relation))
    }

    fn unkilled(&mut self, first: &Touch, second: &Touch) -> Result<Map> {
        let mut pairs = self.later(first, second)?;
        let is_kill = |kill: &&Touch| kill.array == first.array && kill.kind == AccessKind::Write;
        for kill in self.touches.iter().filter(is_kill) {
            let after_kill = self.before(kill.stmt, second.stmt)?;
            let killed = self.later(first, kill)?.apply_range(&after_kill)?.coalesce()?;
            pairs = pairs.subtract(&killed)?.coalesce()?;
        }
        pairs.domain_factor_domain()
    }

    /// `{ [first[x] -> element] -> second[y] }`: the later instances that touch the same element.
    fn later(&mut self, first: &Touch, second: &Touch) -> Result<Map> {
        let same = first.relation.range_map()?.apply_range(&second.relation.reverse()?)?;
        let before = self.before(first.stmt, second.stmt)?;
        same.intersect(&first.relation.domain_map()?.apply_range(&before)?)
    }
}

fn touches_of(scop: &Scop, stmt: StmtId, granularity: Granularity) -> Result<Vec<Touch>> {
    let accesses = scop.accesses(stmt)?;
    let mut targets = Vec::new();
    for access in &accesses {
        let mut writes =
            accesses.iter().filter(|other| other.array == access.array && other.kind.writes());
        targets.push(match (writes.next(), writes.next()) {
            (Some(only), None) => only.relation.plain_is_equal(&access.relation)?,
            _ => false,
        });
    }
    // A third access to the target is a read under another spelling, which sees partial results.
    let reduction = |array: ArrayId| {
        let on_target = accesses.iter().zip(&targets).filter(|(a, is)| **is && a.array == array);
        let is_assigned = scop.stmts[stmt].assignment()?.target.array == array;
        (is_assigned && on_target.count() == 2).then(|| Reduction::of(scop, stmt))?
    };
    let mut touches: Vec<Touch> = Vec::new();
    for (position, (access, &is_target)) in accesses.iter().zip(&targets).enumerate() {
        let (array, kind) = (access.array, access.kind);
        let position = (granularity == Granularity::Access).then_some(position);
        let is_alike = |touch: &&mut Touch| {
            (touch.array, touch.kind, touch.is_target, touch.position)
                == (array, kind, is_target, position)
        };
        match touches.iter_mut().find(is_alike) {
            Some(touch) => touch.relation = touch.relation.union(&access.relation)?,
            None => touches.push(Touch {
                stmt,
                array,
                kind,
                is_target,
                reduction: is_target.then(|| reduction(array)).flatten(),
                position,
                relation: access.relation.clone(),
            }),
        }
    }
    for touch in touches.iter_mut().filter(|it| !it.kind.writes() && !it.is_target) {
        if touch.relation.n_basic_map()? > MANY_READS {
            touch.relation =
                neighbourhoods(scop, stmt, touch.array)?.unwrap_or(touch.relation.clone());
        }
    }
    Ok(touches)
}

/// What `stmt` reads of `array`, its own target aside, in few pieces: reads that lie constant
/// distances apart become one, and a set of those distances.
fn neighbourhoods(scop: &Scop, stmt: StmtId, array: ArrayId) -> Result<Option<Map>> {
    let Some(target) = scop.stmts[stmt].assignment().map(|it| &it.target) else { return Ok(None) };
    let mut groups: Vec<(Place, Vec<Cond>)> = Vec::new();
    for (place, _) in scop
        .places(stmt)
        .into_iter()
        .filter(|(place, _)| place.array == array && !place.same_as(target))
    {
        let centre = Place {
            subscripts: place.subscripts.iter().map(|it| it - it.constant()).collect(),
            ..place.clone()
        };
        let distance = Cond::all(
            place
                .subscripts
                .iter()
                .enumerate()
                .map(|(dim, it)| Cond::equal(Expr::counter(dim), it.constant())),
        );
        match groups.iter_mut().find(|(known, _)| known.same_as(&centre)) {
            Some((_, distances)) => distances.push(distance),
            None => groups.push((centre, vec![distance])),
        }
    }
    let mut all: Option<Map> = None;
    for (centre, distances) in groups {
        let dims = centre.subscripts.len();
        let distances =
            Cond::any(distances).restrict(&Set::universe(&set_space(scop.ctx(), dims)?)?)?;
        let moves: Vec<Expr> =
            (0..dims).map(|dim| Expr::counter(dims + dim) - Expr::counter(dim)).collect();
        let near =
            Cond::from_set(&distances.coalesce()?.coalesce()?)?.map(&mut |expr| expr.at(&moves));
        let near = scop
            .unnamed_pairs(dims, dims, &near)?
            .set_tuple_name(Dim::In, &array.to_string())?
            .set_tuple_name(Dim::Out, &array.to_string())?;
        let reads = scop.relation(&scop.stmts[stmt].domain, &centre)?.apply_range(&near)?;
        all = Some(all.map_or(Ok(reads.clone()), |all| all.union(&reads))?);
    }
    Ok(all)
}
