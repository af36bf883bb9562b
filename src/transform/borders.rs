//! Index-set splitting at clamped, mirrored and wrapped borders.
//!
//! A loop whose subscripts choose between cases becomes three in a row: the iterations before the
//! interior, the interior, where each subscript has one case, and those after. The order of the
//! instances stays as it was.

use std::collections::BTreeMap;

use crate::expr::{Cond, Expr, Var};
use crate::isl::{Dim, Result, Set};
use crate::pass::{PassContext, Preserved, ScopPass};
use crate::scop::{ArrayId, Body, LoopId, LoopKind, Member, Place, Scop, Stmt, StmtId, Tree};

/// Splitting stops short of this many statements.
const MAX_STATEMENTS: usize = 80;

/// The `split-borders` pass. It goes after `privatize`, so that each part gets its own scalars.
pub struct SplitBorders;

impl ScopPass for SplitBorders {
    fn name(&self) -> &str {
        "split-borders"
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        let is_odd = |node: &Tree| match node {
            Tree::Loop(member, kind, _) => member.source.is_none() || *kind != LoopKind::Plain,
            Tree::Stmt(stmt) => scop.stmts[*stmt].assignment().is_none(),
            other => !matches!(other, Tree::Sequence(_)),
        };
        if scop.schedule.any(&is_odd) {
            return Ok(Preserved::all());
        }
        let (tree, before) = (scop.schedule.clone(), scop.stmts.len());
        let mut splitter = Splitter { live: tree.stmts(), cleans_innermost: false, scop };
        let split = splitter.split(&tree)?;
        context.was_irregular |= splitter.cleans_innermost;
        scop.schedule = split;
        if scop.stmts.len() > before {
            context.report("split off the borders".to_string());
        }
        Ok(Preserved::unless(scop.stmts.len() > before))
    }
}

struct Splitter<'a> {
    scop: &'a mut Scop,
    live: Vec<StmtId>,
    cleans_innermost: bool,
}

/// What stands in a copy for the parts of the original.
#[derive(Default)]
struct Copies {
    loops: BTreeMap<LoopId, LoopId>,
    arrays: BTreeMap<ArrayId, ArrayId>,
}

impl Splitter<'_> {
    fn split(&mut self, tree: &Tree) -> Result<Tree> {
        let (id, body) = match tree {
            Tree::Sequence(parts) => {
                let parts = parts.iter().map(|part| self.split(part));
                return Ok(Tree::sequence(parts.collect::<Result<Vec<_>>>()?));
            }
            Tree::Loop(Member { source: Some(id), .. }, _, body) => (*id, body),
            _ => return Ok(tree.clone()),
        };
        let stmts = body.stmts();
        let depth = self.scop.stmts[stmts[0]].depth_of(id).expect("the loop holds the statement");
        let (mut before, mut after) = (Tree::EMPTY, Tree::EMPTY);
        if self.live.len() + 2 * stmts.len() <= MAX_STATEMENTS
            && let Some([started, unfinished]) = self.interior(&stmts, depth)?
        {
            self.cleans_innermost |= !body.any(&|node| matches!(node, Tree::Loop(..)));
            let beyond = Cond::all([started.clone(), !unfinished.clone()]);
            before = self.copy_loop(tree, depth, &!started.clone())?;
            after = self.copy_loop(tree, depth, &beyond)?;
            for &stmt in &stmts {
                self.narrow(
                    stmt,
                    &Cond::all([started.clone(), unfinished.clone()]),
                    &BTreeMap::new(),
                )?;
            }
        }
        let interior = self.split(body)?.in_loop(self.scop, id, LoopKind::Plain);
        Ok(Tree::sequence([before, interior, after]))
    }

    /// The lower and the upper bounds of the interior, on the counter at `depth`.
    fn interior(&self, stmts: &[StmtId], depth: usize) -> Result<Option<[Cond; 2]>> {
        let mut bounds = Vec::new();
        for &stmt in stmts {
            let domain = self.scop.stmts[stmt].domain.intersect_params(&self.scop.context)?;
            let places = self.scop.places(stmt);
            let mut subscripts: Vec<&Expr> =
                places.iter().flat_map(|it| &it.0.subscripts).collect();
            subscripts.sort();
            subscripts.dedup();
            for subscript in subscripts {
                for cond in likeliest_cases(subscript, depth) {
                    if let Some(found) = always_within(&cond, &domain, depth)? {
                        bounds.extend(found);
                        break;
                    }
                }
            }
        }
        let inside = Cond::all(bounds.iter().map(|(_, bound)| bound.clone()));
        let domain = self.scop.stmts[stmts[0]].domain.intersect_params(&self.scop.context)?;
        if inside.is_true() || inside.restrict(&domain)?.is_empty()? {
            return Ok(None);
        }
        let side = |lower: bool| {
            Cond::all(bounds.iter().filter(|it| it.0 == lower).map(|(_, bound)| bound.clone()))
        };
        Ok(Some([side(true), side(false)]))
    }

    /// A copy of the iterations of the loop `tree` in which `cond` holds.
    fn copy_loop(&mut self, tree: &Tree, depth: usize, cond: &Cond) -> Result<Tree> {
        let mut copies = Copies::default();
        for array in self.own_temporaries(&tree.stmts(), depth) {
            let copy = self.scop.arrays[array].clone();
            copies.arrays.insert(array, self.scop.arrays.push(copy));
        }
        self.copy(tree, cond, &mut copies)
    }

    /// The temporaries of which each iteration of the loop around `stmts` has its own elements.
    fn own_temporaries(&self, stmts: &[StmtId], depth: usize) -> Vec<ArrayId> {
        let mut is_own = BTreeMap::new();
        for stmt in &self.live {
            for (place, _) in self.scop.places(*stmt) {
                *is_own.entry(place.array).or_insert(self.scop.is_private(place.array)) &= stmts
                    .contains(stmt)
                    && place.subscripts.get(depth) == Some(&Expr::counter(depth));
            }
        }
        is_own.into_iter().filter_map(|(array, is_own)| is_own.then_some(array)).collect()
    }

    fn copy(&mut self, tree: &Tree, cond: &Cond, copies: &mut Copies) -> Result<Tree> {
        Ok(match tree {
            Tree::Stmt(stmt) => {
                let old = self.scop.stmts[*stmt].clone();
                if cond.restrict(&old.domain)?.intersect_params(&self.scop.context)?.is_empty()? {
                    return Ok(Tree::EMPTY);
                }
                let domain = old.domain.set_tuple_name(&self.scop.stmts.next_key().to_string())?;
                let loops =
                    old.loops.iter().map(|id| *copies.loops.get(id).unwrap_or(id)).collect();
                let new = self.scop.stmts.push(Stmt { domain, loops, ..old });
                self.live.push(new);
                self.narrow(new, cond, &copies.arrays)?;
                Tree::Stmt(new)
            }
            Tree::Loop(Member { source: Some(id), .. }, _, body) => {
                let new = self.scop.loops.push(self.scop.loops[*id].clone());
                copies.loops.insert(*id, new);
                match self.copy(body, cond, copies)? {
                    body if body == Tree::EMPTY => body,
                    body => body.in_loop(self.scop, new, LoopKind::Plain),
                }
            }
            sequence => {
                let parts = sequence.children().into_iter().map(|it| self.copy(it, cond, copies));
                Tree::sequence(parts.collect::<Result<Vec<_>>>()?)
            }
        })
    }

    /// Keeps the instances of `stmt` in which `cond` holds, and simplifies its subscripts for them.
    fn narrow(
        &mut self,
        stmt: StmtId,
        cond: &Cond,
        arrays: &BTreeMap<ArrayId, ArrayId>,
    ) -> Result<()> {
        let scop = &mut *self.scop;
        let domain = cond.restrict(&scop.stmts[stmt].domain)?.intersect_params(&scop.context)?;
        let mut subscripts = BTreeMap::new();
        for subscript in scop.places(stmt).into_iter().flat_map(|(place, _)| place.subscripts) {
            if let std::collections::btree_map::Entry::Vacant(entry) = subscripts.entry(subscript) {
                let settled = entry.key().settled(&domain)?;
                entry.insert(settled);
            }
        }
        let moved = |place: &Place| {
            Some(Place {
                array: *arrays.get(&place.array).unwrap_or(&place.array),
                subscripts: place.subscripts.iter().map(|it| subscripts[it].clone()).collect(),
                ..*place
            })
        };
        let assignment = scop.stmts[stmt].assignment().expect("no statement is opaque").clone();
        scop.stmts[stmt].body = Body::Assign(scop.nodes.move_places(&assignment, &moved));
        scop.stmts[stmt].domain = domain.coalesce()?.gist_params(&scop.context)?;
        Ok(())
    }
}

/// The conditions of the cases of `subscript` that move with the counter at `depth`; first those of
/// the cases that look most like a plain subscript.
fn likeliest_cases(subscript: &Expr, depth: usize) -> Vec<Cond> {
    const MAX_CASES: usize = 32;
    let counter = Var::Counter(depth);
    let (mut pending, mut cases) = (vec![(Cond::TRUE, subscript.clone())], Vec::new());
    while let Some((cond, value)) = pending.pop().filter(|_| cases.len() < MAX_CASES) {
        let inner = value.cases();
        if inner.is_empty() {
            cases.push((value, cond));
        } else {
            let within = |(own, value)| (Cond::all([cond.clone(), own]), value);
            pending.extend(inner.into_iter().map(within));
        }
    }
    let slope = |value: &Expr| value.linear_in(counter).map_or(0, |(slope, _)| slope.constant());
    cases.retain(|(value, cond)| slope(value) != 0 && cond.involves(|var| var == counter));
    cases.sort_by_key(|(value, _)| (slope(value) < 0, value.vars().len()));
    cases.into_iter().map(|(_, cond)| cond).collect()
}

/// Bounds on the counter at `depth` within which `cond` holds in all inner iterations, each with
/// whether it is a lower bound; `None` unless that is one interval of several values.
fn always_within(cond: &Cond, domain: &Set, depth: usize) -> Result<Option<Vec<(bool, Cond)>>> {
    let inner = domain.dim(Dim::Set)? - depth - 1;
    let outer = |set: &Set| set.project_out(Dim::Set, depth + 1, inner)?.remove_divs()?.coalesce();
    let (all, fails) = (outer(domain)?, outer(&(!cond.clone()).restrict(domain)?)?);
    let hull = Set::from_basic_set(&all.simple_hull()?)?;
    let clean = hull.subtract(&fails)?.coalesce()?;
    if clean.is_empty()? {
        return Ok(None);
    }
    let clean = Set::from_basic_set(&clean.simple_hull()?)?;
    if !clean.intersect(&all)?.is_disjoint(&fails)? {
        return Ok(None);
    }
    let bound = |bound: &Cond| match bound {
        Cond::NonNeg(expr) => {
            let (slope, _) = expr.linear_in(Var::Counter(depth))?;
            Some((slope.constant() > 0, bound.clone()))
        }
        _ => None,
    };
    let bounds = Cond::from_set(&clean.gist(&hull)?)?;
    let moves = |bound: &&Cond| bound.involves(|var| var == Var::Counter(depth));
    Ok(bounds.conjuncts().iter().filter(moves).map(bound).collect())
}
