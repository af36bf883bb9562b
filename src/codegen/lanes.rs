//! A loop in lanes: whole strips in the middle, and partial ones at its ends.

use super::emitter::{Copy, Cut, Emitter, Guard, Tile};
use super::statement::assignments;
use crate::ast::{Ast, Base, Layout, Loop};
use crate::expr::{Cond, Expr, Var};
use crate::ir::Value;
use crate::scop::{ArrayId, Assignment, LoopKind};

/// A loop this many vectors long starts with a partial strip, so that its stores are aligned.
const ALIGNED_VECTORS: i64 = 8;
/// The same, where that strip needs masks that are slow.
const SLOWLY_ALIGNED_VECTORS: i64 = 64;

/// The steps of a loop in lanes: step `x` starts at `origin + scale * x`.
struct Strips<'a> {
    each: &'a Loop,
    /// What the whole strips run instead, within its bounds and under its condition.
    core: Option<&'a (Loop, Cond)>,
    origin: Expr,
    scale: i64,
}

/// The lanes of each vector of a strip, and its vectors.
type Shape = (u16, u32);

/// How a partial strip keeps to the iterations that are its own.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// Lanes past the end are off.
    Tail,
    /// Lanes outside the bounds of their row are off.
    Ragged,
    /// It moves back until it ends with the loop. Lanes that have run already store nothing new.
    Overlap,
    /// The same, where running an iteration twice does no harm.
    Repeat,
}

/// How the body of a loop in lanes goes through memory.
#[derive(Default)]
struct Survey {
    /// Some access would need a mask that the hardware lacks.
    lacks_masks: bool,
    /// Some access goes lane by lane.
    scatters: bool,
    /// An innermost loop stores to the program's memory.
    stores_in_loop: bool,
    read: Vec<ArrayId>,
    written: Vec<ArrayId>,
}

impl Emitter<'_, '_> {
    pub fn lanes(
        &mut self,
        each: &Loop,
        whole: Shape,
        origin: Option<&Expr>,
        core: Option<&(Loop, Cond)>,
    ) {
        let (spread, lanes) = (self.spread(each), whole.0);
        let strips = match origin {
            Some(origin) => {
                Strips { each, core, origin: self.resolve(origin), scale: width(whole) }
            }
            None => Strips { each, core, origin: 0.into(), scale: 1 },
        };
        let is_even = core.is_none()
            && !spread.low_varies()
            && !spread.high_varies()
            && (origin.is_none() || spread.hull.0 == strips.origin);
        let fit = if is_even { Fit::Tail } else { Fit::Ragged };
        if origin.is_some() {
            return self.strips(&strips, whole, whole, fit);
        }
        let mut survey = Survey::default();
        self.survey(&each.body, &[each.counter, Var::Slot], &mut survey);
        let has_loop = each.body.has_loop();
        // Without inner loops, small steps finish sooner than one large partial step.
        let stores_slowly = has_loop && survey.stores_in_loop && !self.has_fast_masks();
        let in_vectors = if has_loop && !(is_even && stores_slowly) { whole } else { (lanes, 1) };
        let in_scalars = (
            1,
            if has_loop && is_even && self.tile.copies.len() == 1 {
                LoopKind::SCALAR_TAIL
            } else {
                1
            },
        );
        let repeats = !survey.written.iter().any(|array| survey.read.contains(array));
        let beats_masks =
            survey.lacks_masks || stores_slowly || repeats && !has_loop && !self.has_fast_masks();
        if is_even && !survey.scatters && beats_masks {
            let fits =
                self.cond(&Cond::le(&spread.hull.0 + (i64::from(lanes) - 1), &spread.hull.1));
            let overlap = if repeats { Fit::Repeat } else { Fit::Overlap };
            self.if_else(
                fits,
                |this| this.strips(&strips, whole, in_vectors, overlap),
                |this| {
                    let (low, high) = &spread.hull;
                    this.count(low, high, &1.into(), Some(1), |this, x| {
                        this.strip(&strips, x, (1, 1), None)
                    })
                },
            );
        } else {
            self.strips(
                &strips,
                whole,
                if survey.lacks_masks { in_scalars } else { in_vectors },
                fit,
            );
        }
    }

    /// Only hardware that masks every width of element masks stores at no cost.
    pub fn has_fast_masks(&self) -> bool {
        self.unit.target.masks(8)
    }

    fn strips(&mut self, strips: &Strips, whole: Shape, partial: Shape, fit: Fit) {
        let mut spread = self.spread(strips.each);
        let middle = Strips {
            each: strips.core.map_or(strips.each, |core| &core.0),
            core: None,
            origin: strips.origin.clone(),
            ..*strips
        };
        if let Some((each, occupied)) = strips.core {
            let everywhere =
                Cond::all(self.tile.copies.iter().map(|copy| copy.resolve_cond(occupied)));
            let (low, high) = self.spread(each).core;
            spread.core = (
                Expr::select(everywhere, low, &spread.hull.1 + 1),
                Expr::min_of([high, spread.hull.1.clone()]),
            );
        }
        let step_at = |value: &Expr| (value - &strips.origin).div(strips.scale);
        let counter = self.counter(&step_at(&spread.hull.0));
        let (last_full, last) = (
            self.expr(&step_at(&(&spread.core.1 - (width(whole) - 1)))),
            self.named(&step_at(&spread.hull.1)),
        );
        let (step, partial_step) =
            (self.int(width(whole) / strips.scale), width(partial) / strips.scale);
        let full = |this: &mut Self, x| this.strip(&middle, x, whole, None);
        let unroll = strips.each.asked_unroll(&self.unit.ast.scop).or(Some(1));
        let first_full = match fit {
            Fit::Ragged if spread.low_varies() || strips.scale > 1 => {
                Some(step_at(&(&spread.core.0 + (strips.scale - 1))))
            }
            Fit::Tail | Fit::Repeat if strips.scale == 1 && partial.0 > 1 => {
                self.aligned_start(strips.each, whole.0, fit)
            }
            _ => None,
        };
        let Some(first_full) = first_full.map(|first| self.named(&first)) else {
            self.advance(counter, last_full, step, unroll, full);
            let (last, step) = (self.expr(&last), self.int(partial_step));
            return self.advance(counter, last, step, Some(1), |this, x| {
                this.strip(strips, x, partial, Some((fit, &spread.hull.1)))
            });
        };
        // Both ends share one copy of the partial strip.
        self.repeat(Some(1), |this| {
            let x = this.b.get(counter);
            let x = this.name(x);
            let inside = this.test(&Cond::le(&first_full, x));
            this.only_if(inside, |this| this.advance(counter, last_full, step, unroll, full));
            let start = this.b.get(counter);
            let x = Expr::from(this.name(start));
            let is_head = Cond::all([Cond::from(fit != Fit::Ragged), Cond::lt(&x, &first_full)]);
            let next =
                this.named(&Expr::select(is_head.clone(), first_full.clone(), &x + partial_step));
            let end = this.named(&Expr::select(is_head, &first_full - 1, spread.hull.1.clone()));
            let more = this.test(&Cond::le(&x, &last));
            this.only_if(more, |this| this.strip(strips, start, partial, Some((fit, &end))));
            let value = this.expr(&next);
            this.b.set(counter, value);
            this.cond(&Cond::le(next, &last))
        });
    }

    /// The first iteration at which a vector of the first store is aligned, if the loop is long.
    fn aligned_start(&self, each: &Loop, lanes: u16, fit: Fit) -> Option<Expr> {
        let (low, high) = (self.resolve(&each.low), self.resolve(&each.high));
        let least = if fit == Fit::Repeat || self.has_fast_masks() {
            ALIGNED_VECTORS
        } else {
            SLOWLY_ALIGNED_VECTORS
        };
        let is_long = Cond::le(&low + least * i64::from(lanes), high);
        let skipped = assignments(&each.body)?.into_iter().find_map(|(counters, assignment)| {
            let (layout, size) = (
                &self.unit.ast.layouts[&assignment.target.array],
                i64::from(assignment.target.ty.lane_bytes()),
            );
            let Layout::Memory { base: Base::Param(base), .. } = layout else { return None };
            let (slope, rest) = self
                .resolve(&layout.offset(&assignment.target)?.at(counters))
                .linear_in(each.counter)?;
            let (address, bytes) = (rest + &low * size + *base, size * i64::from(lanes));
            (slope.as_const() == Some(size) && bytes >= 32)
                .then(|| (-address).modulo(bytes).div(size))
        })?;
        (!is_long.is_false()).then(|| &low + Expr::select(is_long, skipped, 0.into()))
    }

    /// One step of a loop in lanes. A `partial` one ends at the given iteration.
    fn strip(
        &mut self,
        strips: &Strips,
        x: Value,
        (lanes, vectors): Shape,
        partial: Option<(Fit, &Expr)>,
    ) {
        let number = Expr::from(self.name(x));
        let start = &strips.origin + &number * strips.scale;
        let lane = if lanes > 1 { Expr::from(Var::Lane(lanes)) } else { 0.into() };
        let mut copies = Vec::new();
        for row in self.tile.copies.clone() {
            let (low, high) = (row.resolve(&strips.each.low), row.resolve(&strips.each.high));
            for vector in 0..vectors {
                let mut copy = Copy { vector, ..row.clone() };
                let first = &start + i64::from(vector) * i64::from(lanes);
                let mut value = &first + &lane;
                let mut guard = |cond: Cond, kind: Cut| copy.guards.push(Guard { cond, kind });
                match partial {
                    Some((Fit::Tail, _)) if lanes == 1 && vector == 0 => {}
                    // As with rows, scalars past the end repeat the last one.
                    Some((Fit::Tail, end)) if lanes == 1 => {
                        value = Expr::min_of([value, end.clone()])
                    }
                    Some((Fit::Tail, end)) => guard(Cond::le(&value, end), Cut::Tail),
                    Some((Fit::Ragged, _)) => guard(
                        Cond::all([Cond::le(&low, &value), Cond::le(&value, &high)]),
                        Cut::Any,
                    ),
                    Some((fit, _)) => {
                        value = self.named(&Expr::min_of([first, &high - (i64::from(lanes) - 1)]))
                            + &lane;
                        if fit == Fit::Overlap {
                            guard(Cond::le(&start, &value), Cut::Repeated);
                        }
                    }
                    None => {}
                }
                copy.bound.insert(strips.each.counter, value);
                copy.bound.insert(Var::Slot, &lane + i64::from(vector) * i64::from(lanes));
                copies.push(copy);
            }
        }
        let tile =
            Tile { strip_guards: Some(copies[0].guards.len()), copies, lanes, ..self.tile.clone() };
        self.with_tile(tile, |this| {
            if strips.scale > 1 && partial.is_none() {
                this.prefetch_next_rows(&strips.each.body, &number);
            }
            // Packed operands are read without masks, which is safe only while some lane is on.
            let doubtful = (strips.scale > 1 || strips.each.body.has_loop())
                && this.tile.copies[0].guards.iter().any(|guard| guard.kind == Cut::Any);
            let any = doubtful.then(|| {
                let each = this
                    .tile
                    .copies
                    .iter()
                    .map(|copy| Cond::all(copy.guards.iter().map(|guard| guard.cond.clone())));
                let mask = this.cond(&Cond::any(each));
                this.any_lane(mask)
            });
            this.only_if(any, |this| {
                let together =
                    if this.tile.ordered { vectors as usize } else { this.tile.copies.len() };
                for copies in this.tile.copies.clone().chunks(together) {
                    this.with_tile(Tile { copies: copies.to_vec(), ..this.tile.clone() }, |this| {
                        this.node(&strips.each.body)
                    });
                }
            });
        });
    }

    /// `lanes` are the variables that differ among the lanes.
    fn survey(&self, ast: &Ast, lanes: &[Var], found: &mut Survey) {
        let varies = |expr: &Expr| expr.involves(|var| lanes.contains(&var));
        match ast {
            Ast::Stmt(_, counters, Some(assignment)) => {
                let reads = self
                    .unit
                    .ast
                    .scop
                    .nodes
                    .reads(&assignment.roots())
                    .into_iter()
                    .map(|place| (place, false));
                for (place, writes) in reads.chain([(&assignment.target, true)]) {
                    let Some(offset) = self.unit.ast.layouts[&place.array].offset(place) else {
                        continue;
                    };
                    let (offset, size) = (offset.at(counters), i64::from(place.ty.lane_bytes()));
                    if writes { &mut found.written } else { &mut found.read }.push(place.array);
                    let slopes =
                        lanes.iter().filter_map(|&var| offset.linear_in(var)?.0.as_const());
                    let stride = slopes.map(i64::abs).filter(|&slope| slope > 0).min();
                    if varies(&offset) {
                        found.lacks_masks |=
                            stride != Some(size) || !self.unit.target.masks(8 * size as u32);
                        found.scatters |=
                            stride.is_none_or(|stride| stride > LoopKind::MAX_STRIDE * size);
                    }
                }
            }
            Ast::Let(bindings, body) => {
                let aliases =
                    bindings.iter().filter(|(_, value)| varies(value)).map(|(var, _)| *var);
                self.survey(body, &lanes.iter().copied().chain(aliases).collect::<Vec<_>>(), found)
            }
            other => {
                let is_memory = |(_, it): &(_, &Assignment)| {
                    let layout = &self.unit.ast.layouts[&it.target.array];
                    matches!(layout, Layout::Memory { base: Base::Param(_) | Base::Rows(_), .. })
                };
                if let Ast::For(each, _) = other {
                    found.stores_in_loop |=
                        assignments(&each.body).is_some_and(|all| all.iter().any(is_memory));
                }
                other.children().into_iter().for_each(|child| self.survey(child, lanes, found))
            }
        }
    }
}

fn width((lanes, vectors): Shape) -> i64 {
    i64::from(lanes) * i64::from(vectors)
}
