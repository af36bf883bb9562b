//! The state of code generation within one function.

use std::collections::{BTreeMap, HashMap};

use super::known::Known;
use super::squares::Squares;
use super::strided::Held;
use super::threads::{Team, Threads};
use crate::Target;
use crate::ast::IslAst;
use crate::expr::{Cond, Expr, ParamId, Var};
use crate::ir::{BinaryOp, Builder, Flags, Function, IntCmp, Op, Type, Value, Variable};
use crate::scop::ArrayId;

/// What all functions of one region share.
pub(super) struct Unit<'a> {
    pub ast: &'a IslAst,
    pub target: &'a Target,
    pub name: &'a str,
    /// Small sizes are not treated apart.
    pub always: bool,
    pub helpers: Vec<Function>,
    /// How many helpers have been begun.
    pub started: usize,
    pub locals: u32,
}

/// A condition that limits the lanes or rows for which code runs.
#[derive(Clone, PartialEq)]
pub(super) struct Guard {
    pub cond: Cond,
    pub kind: Cut,
}

/// Which lanes a guard turns off.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut {
    Any,
    /// Only the end of a strip, some lane of which is on in every row.
    Tail,
    /// Iterations that an earlier strip has run. Their memory may be read, and stored back.
    Repeated,
}

/// One row and vector of a register tile.
#[derive(Clone, Default)]
pub(super) struct Copy {
    pub row: u32,
    pub vector: u32,
    /// The variables that have no one value, in terms of those that do and of the lane.
    pub bound: BTreeMap<Var, Expr>,
    /// All copies have equally many.
    pub guards: Vec<Guard>,
}

/// The shape of the register tile being emitted.
#[derive(Clone)]
pub(super) struct Tile {
    pub copies: Vec<Copy>,
    pub lanes: u16,
    /// The counter of the independent rows, and how many there are.
    pub rows: Option<(Var, u32)>,
    /// The rows must run one after another within each strip of lanes.
    pub ordered: bool,
    /// How many guards there were on entering the strip; `None` outside one.
    pub strip_guards: Option<usize>,
}

/// Values that are available until control leaves a structured construct.
#[derive(Default)]
pub(super) struct Frame {
    pub vars: Vec<(Var, Value)>,
    pub exprs: HashMap<Expr, Value>,
    ops: HashMap<(Op, Flags, Vec<Value>, Type), Value>,
}

pub(super) struct Emitter<'a, 'u> {
    pub unit: &'u mut Unit<'a>,
    pub b: Builder,
    pub frames: Vec<Frame>,
    pub params: BTreeMap<ParamId, Value>,
    pub scratch: BTreeMap<ArrayId, Value>,
    /// By array, row, vector and lanes.
    pub registers: HashMap<(ArrayId, u32, u32, u16), Variable>,
    /// Forgotten at every branch.
    pub loaded: Known,
    pub tile: Tile,
    /// While arithmetic is checked, whether any has overflowed.
    pub overflowed: Option<Value>,
    pub threads: Option<Threads>,
    /// Set in the part of a team's code that all its threads run.
    pub team: Option<Team>,
    dummy: Option<Value>,
    pub squares: Option<Squares>,
    /// Strided stores that wait for their neighbours.
    pub held: Vec<Held>,
}

impl Copy {
    pub fn resolve(&self, expr: &Expr) -> Expr {
        expr.substitute(&|var| {
            if var == Var::Row {
                Some(i64::from(self.row).into())
            } else {
                self.bound.get(&var).cloned()
            }
        })
    }

    pub fn resolve_cond(&self, cond: &Cond) -> Cond {
        cond.map(&mut |expr| self.resolve(expr))
    }
}

impl<'a, 'u> Emitter<'a, 'u> {
    pub fn new(
        unit: &'u mut Unit<'a>,
        name: String,
        params: &[Type],
        results: &[Type],
    ) -> Emitter<'a, 'u> {
        Emitter {
            unit,
            b: Builder::new(name, params, results),
            frames: vec![Frame::default()],
            params: BTreeMap::new(),
            scratch: BTreeMap::new(),
            registers: HashMap::new(),
            loaded: Known::default(),
            tile: Tile {
                copies: vec![Copy::default()],
                lanes: 1,
                rows: None,
                ordered: false,
                strip_guards: None,
            },
            overflowed: None,
            threads: None,
            team: None,
            dummy: None,
            squares: None,
            held: Vec::new(),
        }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("there is always a frame")
    }

    pub fn bind(&mut self, var: Var, value: Value) {
        self.frame().vars.push((var, value));
    }

    /// A variable that has no value yet.
    pub fn fresh(&mut self) -> Var {
        self.unit.locals += 1;
        Var::Local(self.unit.locals - 1)
    }

    /// A new variable that holds `value`.
    pub fn name(&mut self, value: Value) -> Var {
        let var = self.fresh();
        self.bind(var, value);
        var
    }

    /// `expr` as one variable, so that what is built on it stays small.
    pub fn named(&mut self, expr: &Expr) -> Expr {
        let value = self.expr(expr);
        self.name(value).into()
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.b.int(Type::I64, value)
    }

    /// A pure operation, unless the same one is already available.
    pub fn pure(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        let key = (op, flags, args.to_vec(), ty);
        if let Some(&known) = self.frames.iter().rev().find_map(|frame| frame.ops.get(&key)) {
            return known;
        }
        let value = self.b.emit(key.0.clone(), flags, args, ty);
        self.frame().ops.insert(key, value);
        value
    }

    /// `value` in each of `lanes`, unless it is a vector already.
    pub fn widen(&mut self, value: Value, lanes: u16) -> Value {
        let ty = self.b.ty(value);
        match self.b.function().values[value].def {
            _ if ty.lanes == lanes || ty.is_vector() => value,
            crate::ir::ValueDef::Const(_) => self.b.splat(value, lanes),
            _ => self.pure(Op::Splat, Flags::NONE, &[value], ty.with_lanes(lanes)),
        }
    }

    /// `op` lane by lane: on vectors if any operand is one. `ty` is the type of a lane of the result.
    pub fn lanewise(&mut self, op: Op, flags: Flags, args: &[Value], ty: Type) -> Value {
        let lanes = args.iter().map(|&arg| self.b.ty(arg).lanes).max().unwrap_or(1);
        let args: Vec<Value> = args.iter().map(|&arg| self.widen(arg, lanes)).collect();
        self.pure(op, flags, &args, ty.with_lanes(lanes))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.lanewise(Op::Binary(op), Flags::NONE, &[x, y], self.b.ty(x).lane())
    }

    pub fn compare(&mut self, cmp: IntCmp, x: Value, y: Value) -> Value {
        self.lanewise(Op::ICmp(cmp), Flags::NONE, &[x, y], Type::I1)
    }

    pub fn select(&mut self, cond: Value, then: Value, otherwise: Value) -> Value {
        self.lanewise(Op::Select, Flags::NONE, &[cond, then, otherwise], self.b.ty(then).lane())
    }

    /// Both masks. Where the first is off, the second may be poison.
    pub fn both(&mut self, first: Option<Value>, second: Option<Value>) -> Option<Value> {
        let (Some(first), Some(second)) = (first, second) else { return first.or(second) };
        let off = self.b.int(Type::I1, 0);
        Some(self.select(first, second, off))
    }

    pub fn any_lane(&mut self, mask: Value) -> Value {
        if self.b.ty(mask).is_vector() {
            self.pure(Op::AnyLane, Flags::NONE, &[mask], Type::I1)
        } else {
            mask
        }
    }

    pub fn lane_of(&mut self, value: Value, lane: u16) -> Value {
        let ty = self.b.ty(value);
        if ty.is_vector() {
            self.pure(Op::Extract(lane), Flags::NONE, &[value], ty.lane())
        } else {
            value
        }
    }

    /// The listed lanes of two vectors laid end to end.
    pub fn shuffle(&mut self, pair: [Value; 2], lanes: impl IntoIterator<Item = u16>) -> Value {
        let lanes: Box<[u16]> = lanes.into_iter().collect();
        let ty = self.b.ty(pair[0]).with_lanes(lanes.len() as u16);
        self.pure(Op::Shuffle(lanes), Flags::NONE, &pair, ty)
    }

    /// Where a scalar access that is masked off goes instead, which needs no branch.
    pub fn dummy_slot(&mut self) -> Value {
        *self.dummy.get_or_insert_with(|| self.b.stack_slot(8))
    }
}
