//! The schedule tree.
//!
//! Loops and sequences give the order. The other nodes cut the instances below them into pieces,
//! each of which then runs in the order of the subtree; without them the tree is still legal.

use std::collections::BTreeMap;

use super::{LoopId, NodeId, Scop, StmtId};
use crate::expr::Expr;

/// One dimension of a schedule: a function of each statement's counters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// The source loop, if it is just that loop's counter for every statement.
    pub source: Option<LoopId>,
    /// An affine expression for each statement below the node.
    pub exprs: BTreeMap<StmtId, Expr>,
}

/// How the iterations of a loop run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    /// One after another.
    Plain,
    /// This many independent iterations share each step of the body.
    Jam(u32),
    /// This many iterations share each step of the one loop inside, and keep their order within it.
    Unroll(u32),
    /// Independent iterations run side by side in the lanes of vectors.
    Lanes {
        /// The lanes of each vector.
        lanes: u16,
        /// How many vectors run at once.
        vectors: u32,
    },
    /// Like `Lanes`, around one loop of statements. An iteration may depend on earlier ones, but
    /// only on their earlier steps of that loop.
    Sweep {
        /// The lanes of each vector.
        lanes: u16,
        /// How many vectors run at once.
        vectors: u32,
    },
}

/// The greatest size of a tile. Code generation evens out the tiles of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TileSize {
    /// A bound on this size times those in `shared_with`; `None` for one tile over the whole range.
    pub budget: Option<i64>,
    /// The source loops of enclosing tiles.
    pub shared_with: Vec<LoopId>,
    /// Every size is a positive multiple of this, whatever the budget.
    pub multiple: i64,
}

/// An operand that is computed into a buffer ahead of its uses, in the order in which they read it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pack {
    /// The first statement below. Any others have the same loops and domain.
    pub stmt: StmtId,
    /// The operand. Nothing below writes what it reads.
    pub operand: NodeId,
    /// The loops below on which it depends, in their order. Each has a tile above.
    pub loops: Vec<LoopId>,
}

/// The order of statement instances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    /// The instances of one statement; the nodes above leave just one at a time.
    Stmt(StmtId),
    /// One subtree after another.
    Sequence(Vec<Tree>),
    /// The body, for each value of the member in ascending order.
    Loop(Member, LoopKind, Box<Tree>),
    /// The body, for each of several ranges of the member in ascending order.
    Tile(Member, TileSize, Box<Tree>),
    /// The body, for several ranges of the member at once. Their sizes are multiples of the number.
    Threads(Member, i64, Box<Tree>),
    /// The body, with an operand packed first.
    Pack(Pack, Box<Tree>),
    /// Halves the box that the members span, again and again, and runs lower halves first.
    Bisect {
        /// No dependence goes backwards along any of them.
        members: Vec<Member>,
        /// Boxes are cut at multiples of this, and not below it.
        grain: i64,
        /// Threads share each large box along a side that no dependence in it crosses.
        threads: bool,
        /// For a box in which statements depend on nothing but their own accumulators.
        bulk: Box<Tree>,
        /// For the other boxes, once they are small. It has the same statements.
        base: Box<Tree>,
    },
    /// Takes out the instances that are tied to nothing here but their own accumulators.
    Peel {
        /// Whether they run before the rest, or after it.
        first: bool,
        /// For those instances. It has some of the statements.
        bulk: Box<Tree>,
        /// For all other instances.
        rest: Box<Tree>,
    },
}

impl LoopKind {
    /// Lanes that are up to this many elements apart are moved as whole vectors, and shuffled.
    pub(crate) const MAX_STRIDE: i64 = 4;
    /// The scalars that run side by side where the end of a loop in lanes cannot be masked.
    pub(crate) const SCALAR_TAIL: u32 = 4;
    /// Lanes across rows are transposed in registers if there are no more than this many,
    pub(crate) const MAX_SQUARE_LANES: u16 = 16;
    /// and if as many steps along the rows have no more than this many operations together.
    pub(crate) const MAX_SQUARE_OPERATIONS: usize = 1000;

    /// The lanes of each vector, and the number of vectors; `None` if it runs in none.
    pub fn vectors(self) -> Option<(u16, u32)> {
        match self {
            LoopKind::Lanes { lanes, vectors } | LoopKind::Sweep { lanes, vectors } => {
                Some((lanes, vectors))
            }
            _ => None,
        }
    }
}

impl Member {
    /// The counter of a source loop that holds all of `stmts`.
    pub fn of_loop(scop: &Scop, id: LoopId, stmts: &[StmtId]) -> Member {
        let counter = |&stmt: &StmtId| {
            (
                stmt,
                Expr::counter(scop.stmts[stmt].depth_of(id).expect("the loop holds the statement")),
            )
        };
        Member { source: Some(id), exprs: stmts.iter().map(counter).collect() }
    }
}

impl TileSize {
    /// At most `size`.
    pub fn fixed(size: i64, multiple: i64) -> TileSize {
        TileSize { budget: Some(size), shared_with: Vec::new(), multiple }
    }
}

impl Tree {
    /// No statement.
    pub const EMPTY: Tree = Tree::Sequence(Vec::new());

    /// `parts` in order, with no sequence directly in another and none of one part.
    pub fn sequence(parts: impl IntoIterator<Item = Tree>) -> Tree {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Tree::Sequence(inner) => flat.extend(inner),
                other => flat.push(other),
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Tree::Sequence(flat) }
    }

    /// This tree inside the source loop `id`.
    pub fn in_loop(self, scop: &Scop, id: LoopId, kind: LoopKind) -> Tree {
        Tree::Loop(Member::of_loop(scop, id, &self.stmts()), kind, Box::new(self))
    }

    /// `stmts` in this textual order, inside those of their source loops whose depths pass `keep`.
    pub fn as_written(scop: &Scop, stmts: &[StmtId], keep: &dyn Fn(usize) -> bool) -> Tree {
        fn from(scop: &Scop, stmts: &[StmtId], keep: &dyn Fn(usize) -> bool, depth: usize) -> Tree {
            let loop_of = |stmt: &StmtId| scop.stmts[*stmt].loops.get(depth).copied();
            let runs = stmts.chunk_by(|a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b));
            Tree::sequence(runs.map(|run| match loop_of(&run[0]) {
                None => Tree::Stmt(run[0]),
                Some(id) if keep(depth) => {
                    from(scop, run, keep, depth + 1).in_loop(scop, id, LoopKind::Plain)
                }
                Some(_) => from(scop, run, keep, depth + 1),
            }))
        }
        from(scop, stmts, keep, 0)
    }

    /// The subtrees.
    pub fn children(&self) -> Vec<&Tree> {
        match self {
            Tree::Stmt(_) => Vec::new(),
            Tree::Sequence(parts) => parts.iter().collect(),
            Tree::Loop(.., body)
            | Tree::Tile(.., body)
            | Tree::Threads(.., body)
            | Tree::Pack(_, body) => vec![body],
            Tree::Bisect { bulk, base: rest, .. } | Tree::Peel { bulk, rest, .. } => {
                vec![bulk, rest]
            }
        }
    }

    /// Whether this node or one below it passes `test`.
    pub fn any(&self, test: &dyn Fn(&Tree) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Whether it has only statements, sequences and plain loops.
    pub(crate) fn is_plain(&self) -> bool {
        !self.any(&|node| {
            !matches!(node, Tree::Stmt(_) | Tree::Sequence(_) | Tree::Loop(_, LoopKind::Plain, _))
        })
    }

    /// Whether it has only statements and sequences.
    pub(crate) fn is_straight(&self) -> bool {
        !self.any(&|node| !matches!(node, Tree::Stmt(_) | Tree::Sequence(_)))
    }

    pub(crate) fn has_pack(&self) -> bool {
        self.any(&|node| matches!(node, Tree::Pack(..)))
    }

    pub(crate) fn has_threads(&self) -> bool {
        self.any(&|node| matches!(node, Tree::Threads(..) | Tree::Bisect { threads: true, .. }))
    }

    /// A tree of loops and sequences in which each loop counts `new` of its member, for each statement.
    pub(crate) fn recounted(&self, new: &dyn Fn(&Member, StmtId) -> Expr) -> Tree {
        match self {
            Tree::Loop(member, kind, body) => {
                let exprs = member.exprs.keys().map(|&stmt| (stmt, new(member, stmt))).collect();
                Tree::Loop(Member { source: None, exprs }, *kind, Box::new(body.recounted(new)))
            }
            Tree::Sequence(parts) => Tree::sequence(parts.iter().map(|part| part.recounted(new))),
            other => other.clone(),
        }
    }

    /// The statements, in textual order.
    pub fn stmts(&self) -> Vec<StmtId> {
        match self {
            Tree::Stmt(stmt) => vec![*stmt],
            Tree::Bisect { base: all, .. } | Tree::Peel { rest: all, .. } => all.stmts(),
            other => other.children().into_iter().flat_map(Tree::stmts).collect(),
        }
    }

    /// Whether `stmt` is below.
    pub fn holds(&self, stmt: StmtId) -> bool {
        match self {
            Tree::Stmt(own) => *own == stmt,
            Tree::Loop(member, ..) => member.exprs.contains_key(&stmt),
            other => other.children().into_iter().any(|child| child.holds(stmt)),
        }
    }

    /// When an instance of `stmt` runs, in lexicographic order, were there only loops and sequences.
    pub fn time_of(&self, stmt: StmtId) -> Vec<Expr> {
        let (mut time, mut node) = (Vec::new(), self);
        loop {
            node = match node {
                Tree::Stmt(_) => return time,
                Tree::Sequence(parts) => {
                    let Some(position) = parts.iter().position(|part| part.holds(stmt)) else {
                        return time;
                    };
                    time.push(Expr::from(position as i64));
                    &parts[position]
                }
                Tree::Loop(member, _, body) => {
                    time.push(member.exprs[&stmt].clone());
                    body
                }
                Tree::Tile(.., body) | Tree::Threads(.., body) | Tree::Pack(_, body) => body,
                Tree::Bisect { base: all, .. } | Tree::Peel { rest: all, .. } => all,
            };
        }
    }

    /// The tree with only the statements that pass `keep`.
    pub fn retain(&self, keep: &dyn Fn(StmtId) -> bool) -> Tree {
        let of = |member: &Member| {
            let exprs = member.exprs.iter().filter(|(stmt, _)| keep(**stmt));
            Member { source: member.source, exprs: exprs.map(|(s, e)| (*s, e.clone())).collect() }
        };
        let inner = |body: &Tree| Box::new(body.retain(keep));
        match self {
            _ if !self.stmts().into_iter().any(keep) => Tree::EMPTY,
            Tree::Stmt(_) => self.clone(),
            Tree::Sequence(parts) => Tree::sequence(parts.iter().map(|part| part.retain(keep))),
            Tree::Loop(member, kind, body) => Tree::Loop(of(member), *kind, inner(body)),
            Tree::Tile(member, size, body) => Tree::Tile(of(member), size.clone(), inner(body)),
            Tree::Threads(member, multiple, body) => {
                Tree::Threads(of(member), *multiple, inner(body))
            }
            Tree::Pack(pack, body) => Tree::Pack(pack.clone(), inner(body)),
            Tree::Peel { first, bulk, rest } => {
                Tree::Peel { first: *first, bulk: inner(bulk), rest: inner(rest) }
            }
            Tree::Bisect { members, grain, threads, bulk, base } => Tree::Bisect {
                threads: *threads,
                members: members.iter().map(of).collect(),
                grain: *grain,
                bulk: inner(bulk),
                base: inner(base),
            },
        }
    }
}
