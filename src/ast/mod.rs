//! `IslAst`: the loops that a schedule describes, as a typed tree.
//!
//! isl generates the plain loops. A node that cuts or vectorizes a loop gets its bounds from a
//! projection, and what is below it is generated afresh with its variables as parameters. So tile
//! sizes can be chosen at run time, and isl never sees a tile's arithmetic.

mod bisect;
mod lanes;
mod loops;
mod lower;
mod pack;
mod peel;
mod print;
mod promote;
mod range;
mod source;
mod storage;
mod sweep;
mod width;
mod worth;

use std::collections::BTreeMap;

use crate::expr::{Cond, Expr, ParamId, Var};
use crate::isl::Result;
use crate::scop::{ArrayId, Assignment, Place, Scop, StmtId};

/// The loops for a Scop, and where its arrays live.
pub struct IslAst {
    /// The Scop, with the statements, operations and arrays that its schedule adds.
    pub scop: Scop,
    /// Sizes to compute first, in order. Each must fit [`crate::scop::MAX_PARAM_BITS`].
    pub setup: Vec<(Var, Expr)>,
    /// Where each array that is used lives.
    pub layouts: BTreeMap<ArrayId, Layout>,
    /// The loops.
    pub root: Ast,
    /// A condition on the parameters: whether there is enough work to make up for the overhead.
    pub worthwhile: Cond,
    /// A condition on the parameters: whether there is enough work to think of threads.
    pub wants_threads: Cond,
    /// All local variables have lower numbers.
    pub locals: u32,
}

/// Where an array lives.
#[derive(Clone, Debug)]
pub enum Layout {
    /// In memory, at `offset + sum(strides * subscripts)` bytes from the base.
    Memory {
        /// Where it starts.
        base: Base,
        /// In bytes.
        offset: Expr,
        /// In bytes.
        strides: Vec<Expr>,
    },
    /// In a register, whatever the subscripts.
    Register {
        /// Each row of the enclosing [`Ast::Rows`] has its own.
        per_row: bool,
        /// Each lane of the enclosing [`Ast::Lanes`] has its own.
        per_lane: bool,
    },
}

/// The start of an array in memory.
#[derive(Clone, Debug)]
pub enum Base {
    /// A pointer of the program.
    Param(ParamId),
    /// The pointer that the first subscript picks; the first stride is not part of the address.
    Rows(crate::scop::Rows),
    /// Memory that the generated code allocates.
    Scratch {
        /// Its size, in terms of the setup.
        bytes: Expr,
        /// Each thread has its own.
        per_thread: bool,
        /// It is a packed operand, in which lanes that are off have room too.
        padded: bool,
    },
}

/// An interval that is cut into pieces.
#[derive(Clone, Debug)]
pub struct Range {
    /// The first value of the interval.
    pub low: Expr,
    /// The last value of the interval.
    pub high: Expr,
    /// Holds the first value of the current piece.
    pub first: Var,
    /// Holds the last value of the current piece.
    pub last: Var,
}

/// A loop from `low` to `high`, both included.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Holds the current value.
    pub counter: Var,
    /// The first value.
    pub low: Expr,
    /// A bound on the values.
    pub high: Expr,
    /// What runs for each.
    pub body: Box<Ast>,
}

/// A node of the tree.
#[derive(Clone, Debug)]
pub enum Ast {
    /// One after another.
    Block(Vec<Ast>),
    /// An instance of a statement, with the values of its counters. The assignment is as the
    /// schedule has rewritten it; an opaque statement has none.
    Stmt(StmtId, Vec<Expr>, Option<Assignment>),
    /// The first if the condition holds, else the second.
    If(Cond, Box<Ast>, Box<Ast>),
    /// The body, with variables that stand for expressions.
    Let(Vec<(Var, Expr)>, Box<Ast>),
    /// A plain loop with this step.
    For(Loop, i64),
    /// A loop of which several iterations share each step of the body.
    Rows {
        /// The loop.
        each: Loop,
        /// How many.
        rows: u32,
        /// No iteration depends on another. Otherwise they keep their order within each step of the
        /// `Lanes` inside.
        independent: bool,
    },
    /// A loop whose independent iterations run in the lanes of vectors.
    Lanes {
        /// The loop.
        each: Loop,
        /// The lanes of each vector.
        lanes: u16,
        /// How many vectors run at once.
        vectors: u32,
        /// If given, each step starts a whole number of steps from here.
        origin: Option<Expr>,
        /// If the statements have different domains: the iterations in which all of them run, and the
        /// condition without which there are none.
        core: Option<Box<(Loop, Cond)>>,
    },
    /// The body, for each piece of a range in ascending order.
    Tiles {
        /// The range.
        range: Range,
        /// No piece is longer.
        size: Expr,
        /// Every piece but the last is a multiple of this long, and so is `size`.
        multiple: i64,
        /// What runs for each.
        body: Box<Ast>,
    },
    /// The body, for the pieces of a range on several threads.
    Threads {
        /// The range.
        range: Range,
        /// Every piece but the last is a multiple of this long.
        multiple: i64,
        /// Pieces of one length take equally long.
        even: bool,
        /// Whether there is enough work for more than one thread.
        worthwhile: Cond,
        /// What runs for each.
        body: Box<Ast>,
    },
    /// The body, with threads started once for all the [`Ast::Threads`] in it, if the condition holds.
    Team(Cond, Box<Ast>),
    /// Strips of rows that go through their steps side by side.
    Sweep(Box<Sweep>),
    /// Halves a box until its parts are free of dependences, or small.
    Bisect(Box<Bisection>),
}

/// See [`LoopKind::Sweep`](crate::scop::LoopKind::Sweep).
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The lanes of each vector.
    pub lanes: u16,
    /// How many vectors run at once.
    pub vectors: u32,
    /// All rows, and those of the current strip.
    pub rows: Range,
    /// The steps of the current strip, and those that `ends` runs.
    pub steps: Range,
    /// Runs some steps of any strip, row by row within each step.
    pub ends: Ast,
    /// Holds the row for `each`.
    pub row: Var,
    /// The steps of one row, for the part of a strip in which all rows have work.
    pub each: Loop,
    /// A convex condition on the row, without which `each` means nothing.
    pub occupied: Cond,
}

/// See [`Tree::Bisect`](crate::scop::Tree::Bisect). The conditions are on the current box.
#[derive(Clone, Debug)]
pub struct Bisection {
    /// The sides of the box.
    pub ranges: Vec<Range>,
    /// Cuts are at multiples of this.
    pub grain: i64,
    /// If this does not hold, the box is empty.
    pub occupied: Cond,
    /// If this does not hold, `bulk` may run the box.
    pub tangled: Cond,
    /// For each side, whether a cut across it may help to untangle the box.
    pub helps: Vec<Cond>,
    /// For each side, whether threads may share it wherever a cut across it does not help.
    pub shared: Vec<bool>,
    /// Runs a box that is not tangled.
    pub bulk: Ast,
    /// Runs any box.
    pub base: Ast,
}

impl Layout {
    /// Whether it is that of a packed operand.
    pub fn is_pack(&self) -> bool {
        matches!(self, Layout::Memory { base: Base::Scratch { padded: true, .. }, .. })
    }

    /// The bytes from the base to `place`; `None` for a register.
    pub fn offset(&self, place: &Place) -> Option<Expr> {
        let Layout::Memory { offset, strides, .. } = self else { return None };
        Some(
            offset
                + strides
                    .iter()
                    .zip(&place.subscripts)
                    .map(|(stride, subscript)| stride * subscript)
                    .sum::<Expr>(),
        )
    }
}

impl IslAst {
    /// Generates the loops for the Scop's schedule.
    pub fn new(scop: &Scop) -> Result<IslAst> {
        lower::lower(scop)
    }
}

impl Ast {
    /// Nothing.
    pub const EMPTY: Ast = Ast::Block(Vec::new());

    /// Whether this is [`Ast::EMPTY`].
    pub fn is_empty(&self) -> bool {
        matches!(self, Ast::Block(parts) if parts.is_empty())
    }

    /// This, only if `cond` holds.
    pub fn only_if(self, cond: Cond) -> Ast {
        if cond.is_true() { self } else { Ast::If(cond, Box::new(self), Box::new(Ast::EMPTY)) }
    }

    /// The nodes directly inside.
    pub fn children(&self) -> Vec<&Ast> {
        match self {
            Ast::Block(parts) => parts.iter().collect(),
            Ast::Stmt(..) => Vec::new(),
            Ast::If(_, then, otherwise) => vec![then, otherwise],
            Ast::For(each, _) | Ast::Rows { each, .. } | Ast::Lanes { each, .. } => {
                vec![&each.body]
            }
            Ast::Let(_, body)
            | Ast::Team(_, body)
            | Ast::Tiles { body, .. }
            | Ast::Threads { body, .. } => vec![body],
            Ast::Sweep(sweep) => vec![&sweep.each.body, &sweep.ends],
            Ast::Bisect(bisection) => vec![&bisection.bulk, &bisection.base],
        }
    }

    /// Whether this is, or holds, an [`Ast::Threads`].
    pub fn has_threads(&self) -> bool {
        matches!(self, Ast::Threads { .. }) || self.children().into_iter().any(Ast::has_threads)
    }

    /// Whether this is, or holds, a loop of any kind.
    pub fn has_loop(&self) -> bool {
        match self {
            Ast::Block(_) | Ast::Stmt(..) | Ast::If(..) | Ast::Let(..) => {
                self.children().into_iter().any(Ast::has_loop)
            }
            _ => true,
        }
    }
}
