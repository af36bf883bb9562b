//! The polyhedral model of a region, and how it is found and built.
//!
//! A [`Scop`] is plain data. Its isl objects name parameters `p0, p1, ...`, statements `S0, ...`
//! and arrays `A0, ...` after their ids, so isl holds no pointer into our data.

mod access;
mod assumption;
mod body;
pub(crate) mod builder;
pub(crate) mod detect;
mod names;
mod print;
mod rejection;
mod rows;
mod steps;
mod tree;

use cranelift_entity::{PrimaryMap, entity_impl};

pub use access::{Access, AccessKind};
pub use assumption::{Assumption, AssumptionKind, MAX_PARAM_BITS};
pub use body::{Assignment, Node, NodeId, Nodes, Place};
pub(crate) use rejection::{Reason, Rejection, culprit};
pub use rows::{Extent, RowTable, Rows};
pub use tree::{LoopKind, Member, Pack, TileSize, Tree};

pub use crate::analysis::LoopId;
use crate::expr::{Cond, Expr, ParamId};
use crate::ir::{Flags, LoopHints, Op, SourceLoc, Type};
use crate::isl::{Ctx, Set};

/// A statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StmtId(u32);
entity_impl!(StmtId, "S");

/// An array or a scalar.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId, "A");

/// A static control part: statements, the instances of them that run, and their order.
#[derive(Clone)]
pub struct Scop {
    /// The values that stay the same while it runs.
    pub params: PrimaryMap<ParamId, Param>,
    /// The parameters that must be computed, each after those that it needs.
    pub param_order: Vec<ParamId>,
    /// What is known about the parameters once the assumptions hold.
    pub context: Set,
    /// What must be checked before the model may stand in for the original.
    pub assumptions: Vec<Assumption>,
    /// Its arrays and scalars. No two overlap, unless both are only read.
    pub arrays: PrimaryMap<ArrayId, Array>,
    /// The loops of the source.
    pub loops: PrimaryMap<LoopId, SourceLoop>,
    /// Its statements. Only those in the schedule run; ids never shift or get reused.
    pub stmts: PrimaryMap<StmtId, Stmt>,
    /// The operations of all statements.
    pub nodes: Nodes,
    /// The order of the statement instances.
    pub schedule: Tree,
    /// The types of the region's inputs.
    pub inputs: Vec<Type>,
    /// The scalars that hold the region's outputs at its end.
    pub outputs: Vec<ArrayId>,
    /// A scalar that stands for `errno`, if the order of the calls that set it matters.
    pub errno: Option<ArrayId>,
}

/// A value that stays the same while a region runs. Expressions read it as a signed number.
#[derive(Clone, Debug)]
pub struct Param {
    /// What to call it.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// How to compute it.
    pub source: ParamSource,
}

/// How a parameter gets its value.
#[derive(Clone, Debug)]
pub enum ParamSource {
    /// The input of the region at this position.
    Input(usize),
    /// These bits.
    Const(u64),
    /// A polynomial in other parameters.
    Formula(Expr),
    /// An operation, perhaps a load, on other parameters.
    Apply {
        /// The operation.
        op: Op,
        /// Its floating-point flags.
        flags: Flags,
        /// Its operands.
        args: Vec<ParamId>,
        /// When the original runs it. Otherwise it might trap, and its value does not matter.
        when: Cond,
    },
    /// The address of `errno`.
    Errno,
}

/// A loop of the source.
#[derive(Clone, Debug)]
pub struct SourceLoop {
    /// The name of its counter.
    pub name: String,
    /// Whether data decide if it runs at all. The model runs it always, with its effects masked.
    pub conditional: bool,
    /// With fewer iterations than about this, the schedule is not expected to gain.
    pub break_even: i64,
    /// Where it starts, and what the user asks of it.
    pub hints: LoopHints,
}

/// Memory that statements address by subscripts.
#[derive(Clone, Debug)]
pub struct Array {
    /// What to call it.
    pub name: String,
    /// Where it lives.
    pub storage: Storage,
    /// The size of an element. An access may cover several, along the last dimension.
    pub element_bytes: u32,
    /// If given, the first subscript picks a pointer, which takes the place of the base. The first
    /// stride then only tells how long a row is.
    pub rows: Option<Rows>,
}

/// Where an array lives.
#[derive(Clone, Debug)]
pub enum Storage {
    /// In the program's memory, at `base + offset + sum(strides * subscripts)` bytes.
    Memory {
        /// A pointer.
        base: ParamId,
        /// In terms of parameters.
        offset: Expr,
        /// In terms of parameters, outermost first.
        strides: Vec<Expr>,
    },
    /// Wherever code generation puts it; nothing outside the region sees it. A scalar of the source
    /// starts with no subscripts.
    Temporary(Type),
}

/// A statement: one operation for each point of its domain.
#[derive(Clone, Debug)]
pub struct Stmt {
    /// The source loops around it, outermost first: one for each dimension of the domain.
    pub loops: Vec<LoopId>,
    /// `{ S[counters] }`
    pub domain: Set,
    /// What each instance does.
    pub body: Body,
    /// Where it was written.
    pub loc: Option<SourceLoc>,
}

/// What a statement does.
#[derive(Clone, Debug)]
pub enum Body {
    /// It computes one value and stores it.
    Assign(Assignment),
    /// Only its accesses are known. No code can be generated for it.
    Opaque(Vec<Access>),
}

impl Scop {
    /// The isl context of all its sets and maps.
    pub fn ctx(&self) -> &Ctx {
        self.context.ctx()
    }

    /// Adds a scalar.
    pub fn add_temporary(&mut self, name: impl Into<String>, ty: Type) -> ArrayId {
        let storage = Storage::Temporary(ty);
        self.arrays.push(Array {
            name: name.into(),
            storage,
            element_bytes: ty.lane_bytes(),
            rows: None,
        })
    }

    /// Whether only the region sees `array`, and nothing after it.
    pub fn is_private(&self, array: ArrayId) -> bool {
        matches!(self.arrays[array].storage, Storage::Temporary(_))
            && !self.outputs.contains(&array)
            && self.errno != Some(array)
    }

    /// Whether `array` is a scalar, whose only subscripts, if any, come from privatization.
    /// A privatized scratch array has more, and is not one.
    pub fn is_scalar(&self, array: ArrayId) -> bool {
        matches!(self.arrays[array].storage, Storage::Temporary(_)) && {
            let users = self.users(array);
            let shared: Vec<Expr> = (0..self.common_depth(&users)).map(Expr::counter).collect();
            let mut places = users.into_iter().flat_map(|stmt| self.places(stmt));
            places.all(|(place, _)| place.array != array || shared.starts_with(&place.subscripts))
        }
    }

    /// The statements that run inside the source loop `id`, in textual order.
    pub fn stmts_in(&self, id: LoopId) -> Vec<StmtId> {
        let mut stmts = self.schedule.stmts();
        stmts.retain(|&stmt| self.stmts[stmt].loops.contains(&id));
        stmts
    }

    /// The number of source loops, from the outermost, that hold all of `stmts`.
    pub fn common_depth(&self, stmts: &[StmtId]) -> usize {
        let Some((&first, rest)) = stmts.split_first() else { return 0 };
        let loops = &self.stmts[first].loops;
        let shared = |&other: &StmtId| {
            loops.iter().zip(&self.stmts[other].loops).take_while(|(a, b)| a == b).count()
        };
        rest.iter().map(shared).min().unwrap_or(loops.len())
    }
}

impl Stmt {
    /// The assignment, unless the statement is opaque.
    pub fn assignment(&self) -> Option<&Assignment> {
        match &self.body {
            Body::Assign(assignment) => Some(assignment),
            Body::Opaque(_) => None,
        }
    }

    /// The dimension of the domain that belongs to the source loop `id`.
    pub fn depth_of(&self, id: LoopId) -> Option<usize> {
        self.loops.iter().position(|&around| around == id)
    }
}
