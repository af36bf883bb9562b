//! Arrays whose rows lie anywhere: finding a row, and checking that no two overlap.

use super::emitter::Emitter;
use crate::expr::{Cond, Expr, Var};
use crate::ir::{self, BinaryOp, Block, CastOp, Flags, Mem, Op, Type, Value};
use crate::scop::{Extent, RowTable, Rows};

const ENTRY_BYTES: i64 = 16;
/// With more rows than this, the original runs.
const MAX_ROWS: i64 = 1 << 22;
/// Sorting the rows takes longer than working on them if they are shorter than this on average.
const MIN_ROW_BYTES: i64 = 256;

/// The row of one access.
#[derive(Clone)]
pub(super) struct Row {
    pub rows: Rows,
    /// It may involve the lane.
    pub number: Expr,
    /// What the offset of the access counts for each row.
    pub stride: Expr,
    /// Where this is off, the row may not exist.
    pub mask: Option<Value>,
}

impl Emitter<'_, '_> {
    /// Where `row` starts in `lane`.
    pub fn row_pointer(&mut self, row: &Row, lane: u16) -> Value {
        let number = row.number.substitute(&|var| var.is_lane().then(|| i64::from(lane).into()));
        match &row.rows {
            Rows::Listed(pointers) => {
                let mut chosen = self.params[&pointers[0]];
                for (position, pointer) in pointers.iter().enumerate().skip(1) {
                    let is_it = self.cond(&Cond::equal(&number, position as i64));
                    chosen = self.select(is_it, self.params[pointer], chosen);
                }
                chosen
            }
            Rows::Table(table) => {
                let mut entry = self.table_entry(table, &number);
                if let Some(mask) = row.mask {
                    let on = match row.number.involves(Var::is_lane) {
                        true => self.lane_of(mask, lane),
                        false => self.any_lane(mask),
                    };
                    let dummy = self.dummy_slot();
                    entry = self.select(on, entry, dummy);
                }
                // Nothing writes a table, so one load serves all, and loops can hoist it.
                let class = Some(self.unit.ast.scop.arrays.len() as u32);
                self.pure(Op::Load(Mem { align: 1, class }), Flags::NONE, &[entry], Type::PTR)
            }
        }
    }

    /// Goes on only if no two of the intervals overlap, unless both are only read. Unless `always`,
    /// the rows must also be long enough to be worth the check.
    pub fn check_apart(&mut self, extents: &[Extent], always: bool, give_up: Block) {
        let (mut count, mut bytes, mut counts) = (Expr::from(0), Expr::from(0), Vec::new());
        for extent in extents {
            let rows = extent.rows.as_ref().map_or(1.into(), |(_, first, last)| last - first + 1);
            let is_used =
                Cond::all([extent.occupied.clone(), Cond::lt(&extent.start, &extent.end)]);
            let [rows, start, length] = [
                Expr::select(is_used, rows, 0.into()),
                extent.start.clone(),
                &extent.end - &extent.start,
            ]
            .map(|expr| {
                let value = self.expr(&expr);
                Expr::from(self.name(value))
            });
            let tag = self.expr(&(&length * 2 + i64::from(extent.written)));
            counts.push((count.clone(), rows.clone(), start, tag));
            (count, bytes) = (count + &rows, bytes + rows * length);
        }
        let is_worthwhile = Cond::any([always.into(), Cond::le(&count * MIN_ROW_BYTES, bytes)]);
        self.insist(&Cond::all([Cond::le(&count, MAX_ROWS), is_worthwhile]), give_up);

        let checking = self.overflowed.take();
        let list = self.malloc(&((&count + 1) * ENTRY_BYTES), give_up);
        for (extent, (before, rows, start, tag)) in extents.iter().zip(counts) {
            self.count(&0.into(), &(rows - 1), &1.into(), Some(1), |this, row| {
                let (row, mut start) = (Expr::from(this.name(row)), this.expr(&start));
                if let Some((table, first, _)) = &extent.rows {
                    let entry = this.table_entry(table, &(first + &row));
                    let pointer = this.b.load(Type::PTR, entry, Mem::aligned(1));
                    let address = this.b.cast(CastOp::PtrToInt, pointer, Type::I64);
                    let address = this.b.unary(ir::UnaryOp::Freeze, address);
                    start = this.binary(BinaryOp::Add, address, start);
                }
                for (word, value) in [(0, start), (8, tag)] {
                    let offset = this.expr(&((&before + &row) * ENTRY_BYTES + word));
                    let slot = this.b.ptr_add(list, offset);
                    this.b.store(slot, value, Mem::aligned(8));
                }
            });
        }
        let mut sweep = ir::parse(include_str!("apart.ir")).expect("it parses").functions.remove(0);
        sweep.name = format!("{}.apart", self.unit.name);
        let count = self.expr(&count);
        let apart = self.call(&sweep.name, &[list, count], Type::I1);
        self.unit.helpers.push(sweep);
        self.free(list);
        self.go_on_if(apart, give_up);
        self.overflowed = checking;
    }

    fn table_entry(&mut self, table: &RowTable, row: &Expr) -> Value {
        let offset = self.expr(&(row * table.stride + &table.offset));
        self.pure(Op::PtrAdd, Flags::NONE, &[self.params[&table.base], offset], Type::PTR)
    }
}
