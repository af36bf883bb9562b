//! Lanes that go across rows while the loop inside goes along them.
//!
//! As many steps as there are lanes then touch a square of memory, and are emitted together. The
//! square is loaded row by row and transposed into columns; what they store is held back, transposed
//! and stored row by row. A read of a nearby step takes another column, perhaps one carried over from
//! the square before. A read of a nearby row shifts a column by as many lanes.

mod plan;

use std::collections::HashMap;
use std::ops::Range;

use super::emitter::{Copy, Emitter};
use super::memory::Address;
use super::statement::Instance;
use crate::ast::Loop;
use crate::expr::{Cond, Expr, Var};
use crate::ir::{Flags, IntCmp, Op, Value, Variable};
use crate::scop::{ArrayId, Place};

/// How much of each array is on its way into the cache, over all rows of a strip.
const PREFETCHED_BYTES: i64 = 4096;

/// Where an access lies from the anchor of its family.
#[derive(Clone, Copy, PartialEq)]
struct Offset {
    rows: i64,
    steps: i64,
}

/// Accesses to one array that lie a few rows and steps from each other.
struct Family {
    /// The one whose rows the squares hold: the write, if there is one.
    anchor: Place,
    is_written: bool,
    ascends: bool,
    /// The columns, counted from a square's first step, that the square before hands over. Loads
    /// start where they end.
    carried: Range<i64>,
    /// The steps at each end of the loop in which a column might reach memory that is not used.
    margins: (i64, i64),
}

/// The lanes of one copy of the register tile, at one step of the current square.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Column {
    family: usize,
    row: u32,
    vector: u32,
    step: i64,
}

#[derive(Default)]
pub(super) struct Squares {
    families: Vec<Family>,
    members: HashMap<(ArrayId, Vec<Expr>), (usize, Offset)>,
    /// The counter of the loop, and its value at the first step of the current square.
    start: Option<(Var, Expr)>,
    /// The step being emitted.
    step: i64,
    /// What memory holds, or is about to.
    columns: HashMap<Column, Value>,
    /// Elements of the rows next to the strip, by the column beside them and their lane in it.
    halo: HashMap<(Column, i64), Value>,
}

fn key(place: &Place, counters: &[Expr]) -> (ArrayId, Vec<Expr>) {
    (place.array, place.subscripts.iter().map(|subscript| subscript.at(counters)).collect())
}

impl Squares {
    /// The steps that must run before the first square.
    pub fn trail(&self) -> i64 {
        self.families.iter().map(|family| family.margins.0).max().unwrap_or(0)
    }

    /// The column of the current step for the family of `place`, and where the place lies from it.
    fn locate(&self, instance: &Instance, place: &Place) -> Option<(Column, Offset)> {
        let &(family, offset) = self.members.get(&key(place, &instance.counters))?;
        let Copy { row, vector, .. } = instance.copy;
        Some((Column { family, row, vector, step: self.step }, offset))
    }
}

impl Emitter<'_, '_> {
    /// Advances `counter` through whole squares, for as long as they end by `last`.
    pub fn in_squares(
        &mut self,
        each: &Loop,
        mut squares: Squares,
        counter: Variable,
        last: &Expr,
    ) {
        let lanes = i64::from(self.tile.lanes);
        let lead = squares.families.iter().map(|family| family.margins.1).max().unwrap_or(0);
        let (first, last, step) =
            (self.b.get(counter), self.expr(&(last - (lanes - 1 + lead))), self.int(lanes));
        let runs = self.compare(IntCmp::Sle, first, last);
        self.only_if(Some(runs), |this| {
            squares.start = Some((each.counter, this.name(first).into()));
            let mut carried = Vec::new();
            for column in this.columns_of(&squares, |family| family.carried.clone()) {
                let instance = this.instance_at(&squares, column);
                let value = this.read(&instance, &squares.families[column.family].anchor, None);
                let variable = this.b.variable(this.b.ty(value));
                this.b.set(variable, value);
                carried.push((column, variable));
            }
            this.advance(counter, last, step, Some(1), |this, first| {
                squares.start = Some((each.counter, this.name(first).into()));
                squares.columns.extend(
                    carried.iter().map(|&(column, variable)| (column, this.b.get(variable))),
                );
                this.prefetch_rows(each, &squares);
                this.square(each, squares, &carried);
            });
        });
    }

    /// Hardware follows few streams at once, and is slow to start on each row.
    fn prefetch_rows(&mut self, each: &Loop, squares: &Squares) {
        let rows = i64::from(self.tile.lanes) * self.tile.copies.len() as i64;
        let Some((_, first)) = &squares.start else { return };
        let (low, high) = self.spread(each).hull;
        for column in self.columns_of(squares, |_| 0..1) {
            let family = &squares.families[column.family];
            let instance = self.instance_at(squares, column);
            let Some(mut at) = self.address(&instance, &family.anchor, None, false) else {
                continue;
            };
            let size = i64::from(at.ty.lane_bytes());
            let (ahead, step) = (
                (PREFETCHED_BYTES / rows).max(128) / size,
                if family.ascends { size } else { -size },
            );
            let mut distance = Expr::from(ahead * step);
            // Near the end of the rows, it is the start of the next strip that is ahead.
            if let (Some((stride, _)), None) = (
                at.offset.linear_in(Var::Lane(self.tile.lanes)),
                &self.unit.ast.scop.arrays[family.anchor.array].rows,
            ) {
                let onwards = stride * rows - (&high - &low + 1) * step;
                distance =
                    distance + Expr::select(Cond::lt(&high, first + ahead), onwards, 0.into());
            }
            at.offset = at.offset + self.named(&distance);
            for lane in 0..self.tile.lanes {
                let pointer = self.pointer(&at, lane);
                self.b.effect(Op::Prefetch, &[pointer]);
            }
        }
    }

    fn square(&mut self, each: &Loop, squares: Squares, carried: &[(Column, Variable)]) {
        let lanes = i64::from(self.tile.lanes);
        let first = squares.start.clone().unwrap_or((each.counter, 0.into())).1;
        self.squares = Some(squares);
        for step in 0..lanes {
            self.squares.iter_mut().for_each(|squares| squares.step = step);
            self.with_copies(
                |copy| _ = copy.bound.insert(each.counter, &first + step),
                |this| {
                    this.prefetch_columns(each);
                    this.node(&each.body)
                },
            );
        }
        let mut squares = self.squares.take().unwrap_or_default();
        for &(column, variable) in carried {
            let value = self.column(&mut squares, Column { step: column.step + lanes, ..column });
            self.b.set(variable, value);
        }
        for start in self.columns_of(&squares, |family| 0..i64::from(family.is_written)) {
            let (at, columns) = self.square_from(&squares, start);
            let rows =
                self.transpose(columns.iter().map(|column| squares.columns[column]).collect());
            for (lane, row) in (0..).zip(rows) {
                let pointer = self.pointer(&at, lane);
                self.b.store(pointer, row, at.mem);
            }
        }
        self.loaded.clear();
    }

    /// The vector at `place`, if it is part of a square.
    pub fn read_square(
        &mut self,
        instance: &Instance,
        place: &Place,
        at: &Address,
    ) -> Option<Value> {
        let (column, offset) = self.squares.as_ref()?.locate(instance, place)?;
        let column = Column { step: column.step + offset.steps, ..column };
        let mut squares = self.squares.take()?;
        let mut value = self.column(&mut squares, column);
        if offset.rows != 0 {
            let lanes = i64::from(self.tile.lanes);
            let vector = u32::try_from(i64::from(column.vector) + offset.rows.signum()).ok();
            let beside = match vector
                .filter(|&vector| self.tile.copies.iter().any(|copy| copy.vector == vector))
            {
                Some(vector) => self.column(&mut squares, Column { vector, ..column }),
                None => self.halo(&mut squares, column, offset.rows, at),
            };
            let (pair, skipped) = if offset.rows < 0 {
                ([beside, value], lanes + offset.rows)
            } else {
                ([value, beside], offset.rows)
            };
            value = self.shuffle(pair, (0..lanes).map(|lane| (lane + skipped) as u16));
        }
        self.squares = Some(squares);
        Some(value)
    }

    /// Holds back a store that is part of a square. Returns whether it is.
    pub fn write_square(&mut self, instance: &Instance, place: &Place, value: Value) -> bool {
        let Some((column, _)) = self.squares.as_ref().and_then(|it| it.locate(instance, place))
        else {
            return false;
        };
        let value = self.widen(value, self.tile.lanes);
        self.squares.iter_mut().for_each(|squares| _ = squares.columns.insert(column, value));
        true
    }

    fn column(&mut self, squares: &mut Squares, column: Column) -> Value {
        if !squares.columns.contains_key(&column) {
            let step = squares.families[column.family].carried.end;
            let (at, columns) = self.square_from(squares, Column { step, ..column });
            let lanes = self.tile.lanes;
            let load = |lane: u16| {
                let pointer = self.pointer(&at, lane);
                self.b.load(at.ty.with_lanes(lanes), pointer, at.mem)
            };
            let rows = (0..lanes).map(load).collect();
            for (column, value) in columns.into_iter().zip(self.transpose(rows)) {
                squares.columns.entry(column).or_insert(value);
            }
        }
        squares.columns[&column]
    }

    /// What would be the vector beside `column`, as far as a read this many `rows` away needs it.
    /// No lane of the strip writes there.
    fn halo(&mut self, squares: &mut Squares, column: Column, rows: i64, at: &Address) -> Value {
        let lanes = i64::from(self.tile.lanes);
        let mut vector: Option<Value> = None;
        for lane in (0..lanes).filter(|lane| !(0..lanes).contains(&(lane + rows))) {
            let known = squares.halo.get(&(column, lane + rows)).copied();
            let element = known.unwrap_or_else(|| self.load_lane(at, lane as u16));
            squares.halo.extend(at.mask.is_none().then_some(((column, lane + rows), element)));
            let insert = Op::Insert((lane + rows).rem_euclid(lanes) as u16);
            vector = Some(match vector {
                Some(vector) => {
                    self.pure(insert, Flags::NONE, &[vector, element], self.b.ty(vector))
                }
                None => self.widen(element, self.tile.lanes),
            });
        }
        vector.expect("the read leaves the vector")
    }

    /// The lowest address of the square whose first column is `start`, and its columns in the order
    /// of memory.
    fn square_from(&mut self, squares: &Squares, start: Column) -> (Address, Vec<Column>) {
        let family = &squares.families[start.family];
        let steps = start.step..start.step + i64::from(self.tile.lanes);
        let mut columns: Vec<Column> = steps.map(|step| Column { step, ..start }).collect();
        if !family.ascends {
            columns.reverse();
        }
        let instance = self.instance_at(squares, columns[0]);
        let at =
            self.address(&instance, &family.anchor, None, false).expect("squares are in memory");
        (at, columns)
    }

    /// For each family and copy, the columns at some `steps`.
    fn columns_of(&self, squares: &Squares, steps: impl Fn(&Family) -> Range<i64>) -> Vec<Column> {
        let mut all = Vec::new();
        for (family, data) in squares.families.iter().enumerate() {
            for &Copy { row, vector, .. } in &self.tile.copies {
                all.extend(steps(data).map(|step| Column { family, row, vector, step }));
            }
        }
        all
    }

    fn instance_at(&self, squares: &Squares, column: Column) -> Instance {
        let is_it = |copy: &&Copy| (copy.row, copy.vector) == (column.row, column.vector);
        let mut copy = self.tile.copies.iter().find(is_it).expect("the column has a copy").clone();
        copy.bound
            .extend(squares.start.iter().map(|(counter, first)| (*counter, first + column.step)));
        Instance::new(&copy, &[])
    }
}
