//! Loops and branches, inside and outside a register tile.

use super::emitter::{Copy, Emitter, Guard, Tile};
use crate::ast::{Ast, Loop, Range};
use crate::expr::{Cond, Expr, Var};
use crate::ir::IntCmp;

/// The bounds of a loop, over all copies and lanes.
struct Spread {
    /// Holds every iteration of every copy.
    hull: (Expr, Expr),
    /// Every copy runs all of these.
    core: (Expr, Expr),
}

impl Spread {
    fn low_varies(&self) -> bool {
        self.hull.0 != self.core.0
    }

    fn high_varies(&self) -> bool {
        self.hull.1 != self.core.1
    }
}

/// The steps of a loop in lanes: step `x` starts at `origin + scale * x`.
struct Strips<'a> {
    each: &'a Loop,
    origin: Expr,
    scale: i64,
}

impl Emitter<'_, '_> {
    pub fn node(&mut self, ast: &Ast) {
        match ast {
            Ast::Block(parts) => parts.iter().for_each(|part| self.node(part)),
            Ast::Stmt(_, counters, assignment) => {
                self.statement(counters, assignment.as_ref().expect("bodies were checked"))
            }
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
            Ast::Lanes { each, lanes, vectors, origin } => {
                self.lanes(each, *lanes, *vectors, origin.as_ref())
            }
            Ast::Tiles { range, size, multiple, body } => self.tiles(range, size, *multiple, body),
            Ast::Threads { range, multiple, even, worthwhile, body } => {
                self.threads(range, *multiple, *even, worthwhile, body)
            }
            Ast::Bisect(bisection) => self.bisect(bisection),
        }
    }

    fn with_tile(&mut self, tile: Tile, emit: impl FnOnce(&mut Self)) {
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
        if !matches!(body, Ast::Block(parts) if parts.is_empty()) {
            self.with_copies(
                |copy| copy.guards.push(Guard { cond: copy.resolve_cond(cond), is_tail: false }),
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

    fn spread(&self, each: &Loop) -> Spread {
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

    fn plain_loop(&mut self, each: &Loop, step: i64) {
        let (spread, counter) = (self.spread(each), Expr::from(each.counter));
        let innermost = !each.body.has_loop();
        // LLVM may do as it likes with scalar loops, and with short ones.
        let is_short = (&spread.hull.1 - &spread.hull.0).as_const().is_some_and(|trips| trips < 8);
        // Unrolling lets LLVM interleave iterations, and integer chains then run out of registers.
        let is_light = self.tile.copies.len() <= 16
            && matches!(&*each.body, Ast::Stmt(_, _, Some(assignment)) if assignment.target.ty.is_float());
        let in_tile = self.tile.lanes > 1 || self.tile.copies.len() > 1;
        let mut run = |first: &Expr, last: &Expr, step: i64, cond: Cond| {
            let counter = self.counter(first);
            let squares =
                self.plan_squares(each).filter(|_| cond.is_true() && step == 1 && !is_short);
            let is_light = is_light && squares.is_none();
            if let Some(squares) = squares {
                let lanes = i64::from(self.tile.lanes);
                let (last, step) = (self.expr(&(last - (lanes - 1))), self.int(lanes));
                self.advance(counter, last, step, Some(1), |this, first| {
                    let first = this.name(first).into();
                    this.square(each, &first, squares);
                });
            }
            let is_hot = innermost
                && cond.is_true()
                && self.tile.copies.iter().all(|copy| copy.guards.is_empty());
            let unroll = (in_tile && !is_short).then_some(if is_hot && is_light { 4 } else { 1 });
            let unroll = each.asked_plain_unroll(&self.unit.ast.scop).or(unroll);
            let (last, step) = (self.expr(last), self.int(step));
            self.advance(counter, last, step, unroll, |this, value| {
                this.bind(each.counter, value);
                if is_hot && !is_short {
                    this.prefetch_columns(each);
                }
                if cond.is_true() { this.node(&each.body) } else { this.guarded(&cond, &each.body) }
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

    fn lanes(&mut self, each: &Loop, lanes: u16, vectors: u32, origin: Option<&Expr>) {
        let spread = self.spread(each);
        let width = i64::from(lanes) * i64::from(vectors);
        let strips = match origin {
            Some(origin) => Strips { each, origin: self.resolve(origin), scale: width },
            None => Strips { each, origin: 0.into(), scale: 1 },
        };
        let step_at = |value: &Expr| (value - &strips.origin).div(strips.scale);
        let ragged_start =
            spread.low_varies() || (origin.is_some() && spread.hull.0 != strips.origin);
        let is_tail = !ragged_start && !spread.high_varies();
        let (tail_lanes, tail_vectors) = match (self.suits_masks(each), each.body.has_loop()) {
            _ if origin.is_some() => (lanes, vectors),
            (true, true) => (lanes, vectors),
            // Without inner loops, small steps finish sooner than one large masked step.
            (true, false) => (lanes, 1),
            (false, true) if is_tail && self.tile.copies.len() == 1 => (1, 4),
            (false, _) => (1, 1),
        };
        let tail_width = i64::from(tail_lanes) * i64::from(tail_vectors);
        let counter = self.counter(&step_at(&spread.hull.0));
        let (last_full, last) = (
            self.expr(&step_at(&(&spread.core.1 - (width - 1)))),
            self.expr(&step_at(&spread.hull.1)),
        );
        let (step, tail_step) =
            (self.int(width / strips.scale), self.int(tail_width / strips.scale));
        let full = |this: &mut Self, x| this.strip(&strips, x, lanes, vectors, None);
        let partial =
            |this: &mut Self, x| this.strip(&strips, x, tail_lanes, tail_vectors, Some(is_tail));
        let unroll = each.asked_unroll(&self.unit.ast.scop).or(Some(1));
        if !ragged_start {
            self.advance(counter, last_full, step, unroll, full);
            return self.advance(counter, last, tail_step, Some(1), partial);
        }
        let first_full = self.expr(&step_at(&(&spread.core.0 + (strips.scale - 1))));
        self.repeat(Some(1), |this| {
            let x = this.b.get(counter);
            let inside = this.compare(IntCmp::Sge, x, first_full);
            this.only_if(Some(inside), |this| this.advance(counter, last_full, step, unroll, full));
            let x = this.b.get(counter);
            let more = this.compare(IntCmp::Sle, x, last);
            this.only_if(Some(more), |this| partial(this, x));
            let next = this.binary(crate::ir::BinaryOp::Add, x, tail_step);
            this.b.set(counter, next);
            this.compare(IntCmp::Sle, next, last)
        });
    }

    /// One step of a loop in lanes. If it is `masked`, that tells whether it is a plain tail.
    fn strip(
        &mut self,
        strips: &Strips,
        x: crate::ir::Value,
        lanes: u16,
        vectors: u32,
        masked: Option<bool>,
    ) {
        let number = Expr::from(self.name(x));
        let start = &strips.origin + &number * strips.scale;
        let lane = if lanes > 1 { Expr::from(Var::Lane(lanes)) } else { 0.into() };
        let mut copies = Vec::new();
        for row in &self.tile.copies {
            for vector in 0..vectors {
                let mut copy = Copy { vector, ..row.clone() };
                let mut value = &start + i64::from(vector) * i64::from(lanes) + &lane;
                let high = row.resolve(&strips.each.high);
                let below = Cond::le(&value, &high);
                match masked {
                    Some(true) if lanes == 1 && vector == 0 => {}
                    // As with rows, scalars past the end repeat the last one.
                    Some(true) if lanes == 1 => value = Expr::min_of([value, high]),
                    Some(true) => copy.guards.push(Guard { cond: below, is_tail: true }),
                    Some(false) => {
                        let cond =
                            Cond::all([Cond::le(row.resolve(&strips.each.low), &value), below]);
                        copy.guards.push(Guard { cond, is_tail: false });
                    }
                    None => {}
                }
                copy.bound.insert(strips.each.counter, value);
                copies.push(copy);
            }
        }
        let tile =
            Tile { strip_guards: Some(copies[0].guards.len()), copies, lanes, ..self.tile.clone() };
        self.with_tile(tile, |this| {
            if strips.scale > 1 && masked.is_none() {
                this.prefetch_next_rows(&strips.each.body, &number);
            }
            // Packed operands are read without masks, which is safe only while some lane is on.
            let doubtful = (strips.scale > 1 || strips.each.body.has_loop())
                && this.tile.copies[0].guards.iter().any(|guard| !guard.is_tail);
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

    /// Whether the hardware can mask each access in the body of a loop in lanes.
    fn suits_masks(&self, each: &Loop) -> bool {
        fn visit(this: &Emitter, ast: &Ast, lanes: &[Var]) -> bool {
            let varies = |expr: &Expr| expr.involves(|var| lanes.contains(&var));
            match ast {
                Ast::Stmt(_, counters, Some(assignment)) => {
                    let ast = this.unit.ast;
                    let mut places = ast
                        .scop
                        .nodes
                        .reads(&assignment.roots())
                        .into_iter()
                        .chain([&assignment.target]);
                    places.all(|place| {
                        let Some(offset) = ast.layouts[&place.array]
                            .offset(place)
                            .map(|offset| offset.at(counters))
                        else {
                            return true;
                        };
                        let size = i64::from(place.ty.lane_bytes());
                        let steps = |&var: &Var| {
                            offset
                                .linear_in(var)
                                .and_then(|(slope, _)| slope.as_const())
                                .is_some_and(|slope| slope.abs() == size)
                        };
                        let is_wide = this
                            .unit
                            .target
                            .masked_element_bits
                            .is_some_and(|bits| i64::from(bits) <= 8 * size);
                        !varies(&offset) || (is_wide && lanes.iter().any(steps))
                    })
                }
                Ast::Let(bindings, body) => {
                    let aliases =
                        bindings.iter().filter(|(_, value)| varies(value)).map(|(var, _)| *var);
                    visit(this, body, &lanes.iter().copied().chain(aliases).collect::<Vec<_>>())
                }
                other => other.children().into_iter().all(|child| visit(this, child, lanes)),
            }
        }
        visit(self, &each.body, &[each.counter])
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
