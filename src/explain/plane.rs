//! Slices of the iteration space at small sizes, with their dependences and tiles.

use std::collections::BTreeMap;

use super::text::{self, add_new};
use super::{Arrow, Plane, Point, steps};
use crate::dependence::{Basis, DependenceKind, Dependences, Granularity};
use crate::expr::{Atom, Expr, Var};
use crate::isl::{self, Dim, Result, Set};
use crate::scop::{ArrayId, Scop, StmtId, Tree};

/// The iterations shown along each loop, and the value tried first for each size.
const SIDE: i64 = 12;
/// No tile is drawn wider.
const TILE: i64 = 4;
const MAX_STATEMENTS: usize = 4;
const MAX_PLANES: usize = 3;
/// Of a deeper nest, only this many of the innermost loops are tried as axes.
const MAX_AXES: usize = 5;

struct Slicer<'a> {
    scop: &'a Scop,
    dependences: Dependences,
    /// The deepest statements, each with its domain at the chosen sizes.
    stmts: Vec<(StmtId, Set)>,
    names: Vec<String>,
    /// Under their isl names.
    sizes: BTreeMap<String, i64>,
}

/// A family of parallel cuts: what they cross, and how far apart they are drawn.
type Cut = (Expr, i64);

pub(super) fn planes(scop: &Scop, name: &dyn Fn(StmtId) -> String) -> Result<Vec<Plane>> {
    let mut stmts = scop.schedule.stmts();
    let depth = stmts.iter().map(|&stmt| scop.stmts[stmt].loops.len()).max().unwrap_or(0);
    stmts.retain(|&stmt| scop.stmts[stmt].loops.len() == depth);
    if depth < 2 {
        return Ok(Vec::new());
    }
    let mut sizes = BTreeMap::new();
    let mut domains = Vec::new();
    for stmt in stmts {
        let domain = scop.stmts[stmt].domain.intersect_params(&scop.context)?;
        domains.push((stmt, with_sizes(&domain.drop_unused_params()?, &mut sizes)?));
    }
    domains.retain(|(_, domain)| domain.is_empty() == Ok(false));
    // Borders come first in the schedule, but the interior shows more.
    domains.sort_by_cached_key(|(_, domain)| std::cmp::Reverse(volume(domain).unwrap_or(0)));
    domains.truncate(MAX_STATEMENTS);
    if domains.is_empty() {
        return Ok(Vec::new());
    }
    let slicer = Slicer {
        scop,
        dependences: Dependences::with(scop, Basis::Memory, Granularity::Access)?,
        names: domains.iter().map(|(stmt, _)| name(*stmt)).collect(),
        stmts: domains,
        sizes,
    };
    let mut planes = Vec::new();
    for inner in depth.saturating_sub(MAX_AXES)..depth {
        for outer in depth.saturating_sub(MAX_AXES)..inner {
            planes.push(slicer.plane([outer, inner])?);
        }
    }
    planes.sort_by_key(|it| (it.arrows.is_empty(), std::cmp::Reverse(it.tiles.len())));
    planes.truncate(MAX_PLANES);
    Ok(planes)
}

/// `set` without parameters. Those that `sizes` lacks are added, with values that leave it points.
fn with_sizes(set: &Set, sizes: &mut BTreeMap<String, i64>) -> Result<Set> {
    let mut set = set.clone();
    for position in 0..set.dim(Dim::Param)? {
        let name = set.dim_name(Dim::Param, position)?;
        let suits = |&value: &i64| {
            set.fix_val(Dim::Param, position, value).and_then(|it| it.is_empty()) == Ok(false)
        };
        let found = || [SIDE, 2 * SIDE, 1, 0, 64, 1024].into_iter().find(suits).unwrap_or(SIDE);
        let value = *sizes.entry(name).or_insert_with(found);
        set = set.fix_val(Dim::Param, position, value)?;
    }
    set.project_out_all_params()
}

/// The first and last value along `dim`, of at most [`SIDE`].
fn window(set: &Set, dim: usize) -> Result<(i64, i64)> {
    let low = set.dim_min_val(dim)?.to_i64()?;
    Ok((low, set.dim_max_val(dim)?.to_i64()?.min(low.saturating_add(SIDE - 1))))
}

fn volume(set: &Set) -> Result<i64> {
    let side = |dim| window(set, dim).map(|(low, high)| high - low + 1);
    (0..set.dim(Dim::Set)?).try_fold(1, |all: i64, dim| Ok(all.saturating_mul(side(dim)?)))
}

fn coordinates(point: &isl::Point, dims: std::ops::Range<usize>) -> Result<Vec<i64>> {
    dims.map(|dim| point.coordinate_val(Dim::Set, dim)?.to_i64()).collect()
}

impl Slicer<'_> {
    fn plane(&self, axes: [usize; 2]) -> Result<Plane> {
        let (scop, (main, domain)) = (self.scop, &self.stmts[0]);
        let loops = &scop.stmts[*main].loops;
        let loop_name = |dim: usize| scop.loops[loops[dim]].name.clone();
        let (mut slice, mut ranges, mut fixed) =
            (domain.clone(), vec![(0, 0); loops.len()], Vec::new());
        for dim in (0..loops.len()).filter(|dim| !axes.contains(dim)) {
            // The value that leaves the most to see: a triangle is widest at one end.
            let (low, high) = window(&slice, dim)?;
            let seen = |&value: &i64| {
                slice.fix_val(Dim::Set, dim, value).and_then(|it| volume(&it)).unwrap_or(0)
            };
            let value = [high, low, low.midpoint(high)].into_iter().max_by_key(seen).unwrap_or(low);
            (slice, ranges[dim]) = (slice.fix_val(Dim::Set, dim, value)?, (value, value));
            fixed.push((loop_name(dim), value));
        }
        for dim in axes {
            let low = window(&slice, dim)?.0;
            // Leaves room for a border that another statement covers.
            let low = if low == 1 { 0 } else { low };
            ranges[dim] = (low, low.saturating_add(SIDE - 1));
        }
        for (name, &value) in &self.sizes {
            let Some(Var::Param(param)) = Var::named(name) else { continue };
            add_new(&mut fixed, (scop.params[param].name.clone(), value));
        }

        let cuts = self.cuts(*main, axes);
        let (mut shown, mut points, mut positions) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for (statement, (stmt, domain)) in self.stmts.iter().enumerate() {
            let within =
                ranges.iter().enumerate().try_fold(domain.clone(), |set, (dim, range)| {
                    set.lower_bound_val(Dim::Set, dim, range.0)?.upper_bound_val(
                        Dim::Set,
                        dim,
                        range.1,
                    )
                })?;
            for point in within.points()? {
                let counters = coordinates(&point, 0..loops.len())?;
                let tile = cuts.iter().map(|(cut, _)| self.tile_number(cut, &counters)).collect();
                points.push(Point { statement, at: axes.map(|dim| counters[dim]), tile });
                positions.insert((*stmt, counters), points.len() - 1);
            }
            shown.insert(*stmt, within);
        }
        Ok(Plane {
            axes: axes.map(loop_name),
            fixed,
            statements: self.names.clone(),
            tiles: cuts.into_iter().map(|(_, words)| words).collect(),
            points,
            arrows: self.arrows(&shown, &positions)?,
        })
    }

    /// One arrow for each pair of instances: a flow of values, if there is one.
    fn arrows(
        &self,
        shown: &BTreeMap<StmtId, Set>,
        positions: &BTreeMap<(StmtId, Vec<i64>), usize>,
    ) -> Result<Vec<Arrow>> {
        let mut arrows = BTreeMap::new();
        for dependence in &self.dependences.all {
            let (Some(sources), Some(sinks)) =
                (shown.get(&dependence.source), shown.get(&dependence.sink))
            else {
                continue;
            };
            let pairs = dependence.relation.intersect_domain(sources)?.intersect_range(sinks)?;
            let pairs = with_sizes(&pairs.wrap()?, &mut self.sizes.clone())?.unwrap()?;
            let depth = sources.dim(Dim::Set)?;
            for pair in pairs.lexmin()?.wrap()?.flatten()?.points()? {
                let from = positions[&(dependence.source, coordinates(&pair, 0..depth)?)];
                let to = positions[&(dependence.sink, coordinates(&pair, depth..2 * depth)?)];
                let new = (dependence.kind, dependence.array);
                arrows
                    .entry((from, to))
                    .and_modify(|known| *known = new.min(*known))
                    .or_insert(new);
            }
        }
        let arrow = |((from, to), (kind, array)): (_, (DependenceKind, ArrayId))| Arrow {
            from,
            to,
            kind: kind.name().into(),
            array: self.scop.arrays[array].name.clone(),
        };
        Ok(arrows.into_iter().map(arrow).collect())
    }

    /// The cuts around `stmt` that cross the plane, each with its words.
    fn cuts(&self, stmt: StmtId, axes: [usize; 2]) -> Vec<(Cut, String)> {
        let mut found: Vec<(Cut, String)> = Vec::new();
        let mut add = |expr: &Expr, size: i64, how: String| {
            let is_axis = |var| axes.iter().any(|&dim| var == Var::Counter(dim));
            let slope = |expr: &Expr| {
                expr.partition(|term| term.factors.iter().any(|it| it.involves(is_axis))).0
            };
            if expr.involves(is_axis)
                && !found.iter().any(|((known, _), _)| slope(known) == slope(expr))
            {
                let words = format!("{} {how}", text::in_counters(self.scop, stmt, expr));
                // A steep cut needs more room, to show as a slope.
                let steepest = slope(expr).terms().iter().map(|it| it.coefficient.abs()).max();
                let most = TILE.saturating_mul(steepest.unwrap_or(1));
                found.push(((expr.clone(), size.clamp(1, most)), words));
            }
        };
        for node in self.scop.schedule.path_to(stmt) {
            match node {
                Tree::Tile(member, size, _) => {
                    if let Some((most, how)) = size.budget.zip(steps::tiles(size)) {
                        add(&member.exprs[&stmt], most, how);
                    }
                }
                Tree::Bisect { members, .. } => {
                    members.iter().for_each(|it| add(&it.exprs[&stmt], TILE, "in halves".into()))
                }
                // A schedule that is only functions has its tiles as quotients.
                Tree::Loop(member, ..) => {
                    for atom in member.exprs[&stmt].terms().iter().flat_map(|term| &term.factors) {
                        if let Atom::Div(pair) = atom
                            && let Some(size) = pair.1.as_const()
                        {
                            add(&pair.0, size, format!("in tiles of {size}"));
                        }
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn tile_number(&self, (expr, size): &Cut, counters: &[i64]) -> i64 {
        let value = expr.substitute(&|var| match var {
            Var::Counter(depth) => Some(counters[depth].into()),
            other => Some(self.sizes.get(&other.to_string()).copied().unwrap_or(SIDE).into()),
        });
        value.constant().div_euclid(*size)
    }
}
