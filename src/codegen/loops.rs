//! Loops and branches, inside and outside a register tile.

use super::emitter::{Copy, Cut, Emitter, Guard, Tile};
use crate::ast::{Ast, Loop, Range};
use crate::expr::{Cond, Expr, Var};
use crate::scop::Place;

/// A step of this many copies that reads only packed operands has little overhead to hide. It is
/// unrolled less, which saves compile time.
const FULL_TILE: usize = 12;

/// The bounds of a loop, over all copies and lanes.
pub(super) struct Spread {
    /// Holds every iteration of every copy.
    pub hull: (Expr, Expr),
    /// Every copy runs all of these.
    pub core: (Expr, Expr),
}

impl Spread {
    pub fn low_varies(&self) -> bool {
        self.hull.0 != self.core.0
    }

    pub fn high_varies(&self) -> bool {
        self.hull.1 != self.core.1
    }
}

impl Emitter<'_, '_> {
    pub fn node(&mut self, ast: &Ast) {
        match ast {
            _ if self.team.is_some() && !ast.has_threads() => self.on_first_thread(ast),
            Ast::Block(parts) if self.team.is_some() => {
                parts.iter().for_each(|part| self.node(part))
            }
            Ast::Team(worthwhile, body) => self.team(worthwhile, body),
            Ast::Block(parts) => {
                let is_stmt = |part: &Ast| matches!(part, Ast::Stmt(..));
                for run in parts.chunk_by(|a, b| is_stmt(a) && is_stmt(b)) {
                    if is_stmt(&run[0]) { self.statements(run) } else { self.node(&run[0]) }
                }
            }
            Ast::Stmt(..) => self.statements(std::slice::from_ref(ast)),
            Ast::If(cond, then, otherwise) => self.branch(cond, then, otherwise),
            Ast::Let(bindings, body) => {
                let bind = |copy: &mut Copy| {
                    let values: Vec<_> =
                        bindings.iter().map(|(var, value)| (*var, copy.resolve(value))).collect();
                    copy.bound.extend(values);
                };
                self.with_copies(bind, |this| this.node(body));
            }
            Ast::For(each, step) => self.plain_loop(each, *step),
            Ast::Rows { each, rows, independent } => self.rows(each, *rows, *independent),
            Ast::Lanes { each, lanes, vectors, origin, core } => {
                self.lanes(each, (*lanes, *vectors), origin.as_ref(), core.as_deref())
            }
            Ast::Tiles { range, size, multiple, body } => self.tiles(range, size, *multiple, body),
            Ast::Threads { range, multiple, even, worthwhile, body } => {
                self.threads(range, *multiple, *even, worthwhile, body)
            }
            Ast::Sweep(sweep) => self.sweep(sweep),
            Ast::Bisect(bisection) => self.bisect(bisection),
        }
    }

    pub fn with_tile(&mut self, tile: Tile, emit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.tile, tile);
        emit(self);
        self.tile = outer;
    }

    pub fn with_copies(&mut self, change: impl FnMut(&mut Copy), emit: impl FnOnce(&mut Self)) {
        let mut tile = self.tile.clone();
        tile.copies.iter_mut().for_each(change);
        self.with_tile(tile, emit);
    }

    fn guarded(&mut self, cond: &Cond, body: &Ast) {
        if !body.is_empty() {
            self.with_copies(
                |copy| copy.guards.push(Guard { cond: copy.resolve_cond(cond), kind: Cut::Any }),
                |this| this.node(body),
            );
        }
    }

    /// An expression outside a register tile, or one that is the same all over it.
    pub fn resolve(&self, expr: &Expr) -> Expr {
        self.tile.copies[0].resolve(expr)
    }

    fn is_uniform(&self, cond: &Cond) -> bool {
        let first = self.tile.copies[0].resolve_cond(cond);
        !first.involves(Var::is_lane)
            && self.tile.copies[1..].iter().all(|copy| copy.resolve_cond(cond) == first)
    }

    fn branch(&mut self, cond: &Cond, then: &Ast, otherwise: &Ast) {
        if self.is_uniform(cond) {
            let cond = self.cond(&self.tile.copies[0].resolve_cond(cond));
            self.if_else(cond, |this| this.node(then), |this| this.node(otherwise));
        } else {
            self.guarded(cond, then);
            self.guarded(&!cond.clone(), otherwise);
        }
    }

    pub fn spread(&self, each: &Loop) -> Spread {
        let ends = |bound: &Expr| {
            let ranges = self
                .tile
                .copies
                .iter()
                .map(|copy| copy.resolve(bound).lane_range().expect("bounds are affine"));
            let (least, most): (Vec<Expr>, Vec<Expr>) = ranges.unzip();
            if least.iter().chain(&most).all(|end| *end == least[0]) {
                return (least[0].clone(), least[0].clone());
            }
            (Expr::min_of(least), Expr::max_of(most))
        };
        let (low, high) = (ends(&each.low), ends(&each.high));
        Spread { hull: (low.0, high.1), core: (low.1, high.0) }
    }

    fn is_pack(&self, place: &Place) -> bool {
        self.unit.ast.layouts[&place.array].is_pack()
    }

    fn reads_only_packs(&self, body: &Ast) -> bool {
        let ast = self.unit.ast;
        let is_near = |place: &&Place| {
            self.is_pack(place) || ast.layouts[&place.array].offset(place).is_none()
        };
        matches!(body, Ast::Stmt(_, _, Some(it)) if ast.scop.nodes.reads(&it.roots()).iter().all(is_near))
    }

    fn plain_loop(&mut self, each: &Loop, step: i64) {
        let (spread, counter) = (self.spread(each), Expr::from(each.counter));
        let innermost = !each.body.has_loop();
        // LLVM may do as it likes with scalar loops, and with short ones.
        let is_short = (&spread.hull.1 - &spread.hull.0).as_const().is_some_and(|trips| trips < 8);
        // Unrolling lets LLVM interleave iterations, and integer chains then run out of registers.
        let is_light = self.tile.copies.len() <= 16
            && matches!(&*each.body, Ast::Stmt(_, _, Some(it)) if it.target.ty.is_float() && !self.is_pack(&it.target));
        let times = if self.tile.copies.len() >= FULL_TILE && self.reads_only_packs(&each.body) {
            2
        } else {
            4
        };
        let in_tile = self.tile.lanes > 1 || self.tile.copies.len() > 1;
        let is_whole = step == 1;
        let mut run = |first: &Expr, last: &Expr, step: i64, cond: Cond| {
            let counter = self.counter(first);
            let suits_squares = cond.is_true() && step == 1 && !is_short;
            let squares = suits_squares.then(|| self.plan_squares(each, false)).flatten();
            let is_light = is_light && squares.is_none();
            if let Some(squares) = squares {
                self.in_squares(each, squares, counter, last);
            }
            let is_hot = innermost
                && cond.is_true()
                && self.tile.copies.iter().all(|copy| copy.guards.is_empty());
            let unroll =
                (in_tile && !is_short).then_some(if is_hot && is_light { times } else { 1 });
            let unroll = each.asked_plain_unroll(&self.unit.ast.scop).or(unroll);
            let (last, step) = (self.expr(last), self.int(step));
            self.advance(counter, last, step, unroll, |this, value| {
                this.bind(each.counter, value);
                if is_hot && !is_short {
                    this.prefetch_columns(each);
                }
                let is_unmasked = this.tile.copies.iter().all(|copy| copy.guards.is_empty());
                if cond.is_true() {
                    this.node(&each.body)
                } else if !innermost && is_whole && is_unmasked {
                    let (low, high) = &spread.core;
                    let inside = this.cond(&Cond::all([
                        Cond::le(low, each.counter),
                        Cond::le(each.counter, high),
                    ]));
                    this.if_else(
                        inside,
                        |this| this.node(&each.body),
                        |this| this.guarded(&cond, &each.body),
                    );
                } else {
                    this.guarded(&cond, &each.body)
                }
            });
        };
        let above = if spread.low_varies() { Cond::le(&each.low, &counter) } else { Cond::TRUE };
        let below = if spread.high_varies() { Cond::le(&counter, &each.high) } else { Cond::TRUE };
        let (hull, core) = (&spread.hull, &spread.core);
        if spread.low_varies() && step != 1 {
            run(
                &hull.0,
                &hull.1,
                1,
                Cond::all([above, below, Cond::zero((&counter - &each.low).modulo(step))]),
            );
        } else if !innermost || step != 1 {
            run(&hull.0, &hull.1, step, Cond::all([above, below]));
        } else {
            if spread.low_varies() {
                run(
                    &hull.0,
                    &Expr::min_of([&core.0 - 1, hull.1.clone()]),
                    1,
                    Cond::all([above, below.clone()]),
                );
            }
            run(&core.0, &core.1, 1, Cond::TRUE);
            if spread.high_varies() {
                run(&Expr::max_of([core.0.clone(), &core.1 + 1]), &hull.1, 1, below);
            }
        }
    }

    fn rows(&mut self, each: &Loop, rows: u32, independent: bool) {
        let (low, high) = (self.resolve(&each.low), self.resolve(&each.high));
        let (counter, outside) = (self.counter(&low), self.tile.copies[0].clone());
        let mut run = |rows: u32, last: &Expr| {
            let (last, step) = (self.expr(last), self.int(rows.into()));
            let unroll = each.asked_unroll(&self.unit.ast.scop).or(Some(1));
            self.advance(counter, last, step, unroll, |this, first| {
                let first = Expr::from(this.name(first));
                let copy = |row: u32| {
                    let mut copy = Copy { row, ..outside.clone() };
                    let value = &first + i64::from(row);
                    // Rows past the end do the last row's work again, which is cheaper than masks.
                    let clamps = independent && row > 0;
                    copy.bound.insert(
                        each.counter,
                        if clamps { Expr::min_of([value, high.clone()]) } else { value },
                    );
                    copy
                };
                let tile = Tile {
                    copies: (0..rows).map(copy).collect(),
                    rows: independent.then_some((each.counter, rows)),
                    ordered: !independent,
                    ..this.tile.clone()
                };
                this.with_tile(tile, |this| this.node(&each.body));
            });
        };
        if independent {
            run(rows, &high);
        } else {
            run(rows, &(&high - i64::from(rows - 1)));
            run(1, &high);
        }
    }

    fn tiles(&mut self, range: &Range, size: &Expr, multiple: i64, body: &Ast) {
        let (low, high) = (self.resolve(&range.low), self.resolve(&range.high));
        // As few tiles as the size allows, all about equally long.
        let last = &high - &low;
        let step = (last.div_by(&(last.div_by(size) + 1)) + 1).ceil_div(multiple) * multiple;
        let step = self.named(&step);
        self.count(&low, &high, &step, Some(1), |this, first| {
            this.bind(range.first, first);
            let last = this.expr(&Expr::min_of([&step - 1 + range.first, high.clone()]));
            this.bind(range.last, last);
            this.node(body);
        });
    }
}
