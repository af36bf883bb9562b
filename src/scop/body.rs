//! Statement bodies: expression graphs with no control flow.
//!
//! All statements share one arena, in which equal operations on equal operands are one node. A node
//! means something only in a statement, which gives the counters their values and the reads their
//! time: a statement reads everything before it writes.

use std::collections::{BTreeSet, HashMap};
use std::ops::Index;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::ArrayId;
use crate::expr::{Expr, ParamId, Var};
use crate::ir::{Callee, Effects, Errno, Flags, Op, Type};

/// An operation of a statement. Its operands have lower ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "n");

/// An element of an array.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The array.
    pub array: ArrayId,
    /// Affine in counters and parameters, outermost first.
    pub subscripts: Vec<Expr>,
    /// The type of the value there.
    pub ty: Type,
    /// The address is a multiple of this.
    pub align: u32,
}

/// What a node computes. Where a guard is false, nothing is touched, and the value does not matter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// These bits.
    Const(Type, u64),
    /// A parameter.
    Param(Type, ParamId),
    /// The low bits of an expression in counters and parameters.
    Index(Type, Expr),
    /// The contents of a place, under a guard.
    Read(Place, Option<NodeId>),
    /// An operation that touches no memory but `errno`; or a load, from a pointer and an offset in
    /// bytes, of memory that nothing in the region writes.
    Apply {
        /// The operation.
        op: Op,
        /// Its floating-point flags.
        flags: Flags,
        /// Its operands.
        args: Vec<NodeId>,
        /// The type of the result.
        ty: Type,
        /// Needed only if it may trap or set `errno`.
        guard: Option<NodeId>,
    },
}

/// `if guard { target = value }`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// What is written.
    pub target: Place,
    /// The value written.
    pub value: NodeId,
    /// A condition on data.
    pub guard: Option<NodeId>,
}

/// The nodes of a Scop.
#[derive(Clone, Default)]
pub struct Nodes {
    all: PrimaryMap<NodeId, Node>,
    numbers: HashMap<Node, NodeId>,
}

impl Place {
    /// A scalar.
    pub fn scalar(array: ArrayId, ty: Type) -> Place {
        Place { array, subscripts: Vec::new(), ty, align: ty.lane_bytes() }
    }

    /// Whether the two plainly name the same bytes, as the same type.
    pub fn same_as(&self, other: &Place) -> bool {
        (self.array, self.ty, &self.subscripts) == (other.array, other.ty, &other.subscripts)
    }

    /// The place, with each counter replaced by the expression at its depth.
    pub fn at(&self, counters: &[Expr]) -> Place {
        let subscripts = self.subscripts.iter().map(|subscript| subscript.at(counters)).collect();
        Place { subscripts, ..*self }
    }

    /// The depths of the counters that the subscripts use.
    pub fn counters(&self) -> BTreeSet<usize> {
        self.subscripts.iter().flat_map(counters_of).collect()
    }
}

fn counters_of(expr: &Expr) -> impl Iterator<Item = usize> + use<> {
    expr.vars().into_iter().filter_map(|var| match var {
        Var::Counter(depth) => Some(depth),
        _ => None,
    })
}

impl Node {
    /// The type of its value.
    pub fn ty(&self) -> Type {
        match self {
            Node::Const(ty, _)
            | Node::Param(ty, _)
            | Node::Index(ty, _)
            | Node::Apply { ty, .. } => *ty,
            Node::Read(place, _) => place.ty,
        }
    }

    /// The nodes that it uses, its guard included.
    pub fn operands(&self) -> impl Iterator<Item = NodeId> + '_ {
        let (args, guard): (&[NodeId], _) = match self {
            Node::Apply { args, guard, .. } => (args, *guard),
            Node::Read(_, guard) => (&[], *guard),
            _ => (&[], None),
        };
        args.iter().copied().chain(guard)
    }

    /// The same operation on the `new` versions of its operands.
    pub(crate) fn with_operands(&self, new: &HashMap<NodeId, NodeId>) -> Node {
        let mut node = self.clone();
        match &mut node {
            Node::Apply { args, guard, .. } => {
                args.iter_mut().chain(guard).for_each(|arg| *arg = new[arg])
            }
            Node::Read(_, Some(guard)) => *guard = new[guard],
            _ => {}
        }
        node
    }

    /// Whether it is a read of `place` under no guard.
    pub(crate) fn is_read_of(&self, place: &Place) -> bool {
        matches!(self, Node::Read(own, None) if own.same_as(place))
    }

    /// The values that it may leave in `errno`.
    pub fn errno(&self) -> Option<Errno> {
        match self {
            Node::Apply { op: Op::Call(Callee { effects: Effects::Errno(errno), .. }), .. } => {
                Some(*errno)
            }
            _ => None,
        }
    }

    /// The depths of the counters that it uses itself, apart from its operands.
    pub fn counters(&self) -> BTreeSet<usize> {
        match self {
            Node::Index(_, expr) => counters_of(expr).collect(),
            Node::Read(place, _) => place.counters(),
            _ => BTreeSet::new(),
        }
    }
}

impl Assignment {
    /// The nodes that it uses directly.
    pub fn roots(&self) -> Vec<NodeId> {
        self.guard.into_iter().chain([self.value]).collect()
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.all[id]
    }
}

impl Nodes {
    /// The id of `node`.
    pub fn add(&mut self, node: Node) -> NodeId {
        *self.numbers.entry(node.clone()).or_insert_with(|| self.all.push(node))
    }

    /// An operation that needs no guard and has no flags.
    pub fn apply(&mut self, op: Op, args: &[NodeId], ty: Type) -> NodeId {
        self.add(Node::Apply { op, flags: Flags::NONE, args: args.to_vec(), ty, guard: None })
    }

    /// `roots` and all that they use, each after its operands.
    pub fn reachable(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let mut seen = BTreeSet::new();
        let mut pending = roots.to_vec();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self[id].operands());
            }
        }
        seen.into_iter().collect()
    }

    /// The places that `roots` read.
    pub fn reads(&self, roots: &[NodeId]) -> Vec<&Place> {
        let place = |id| match &self[id] {
            Node::Read(place, _) => Some(place),
            _ => None,
        };
        self.reachable(roots).into_iter().filter_map(place).collect()
    }

    /// The depths of the counters on which `root` depends.
    pub fn counters(&self, root: NodeId) -> BTreeSet<usize> {
        self.reachable(&[root]).into_iter().flat_map(|id| self[id].counters()).collect()
    }

    /// Rebuilds `root` from the leaves up. `replace` sees each node's old id, and the node with its
    /// operands already replaced.
    pub fn rewrite(
        &mut self,
        root: NodeId,
        replace: &mut dyn FnMut(NodeId, Node) -> Node,
    ) -> NodeId {
        let mut new = HashMap::new();
        for id in self.reachable(&[root]) {
            let node = self[id].with_operands(&new);
            new.insert(id, self.add(replace(id, node)));
        }
        new[&root]
    }

    /// `assignment` with its value and guard rewritten by [`Nodes::rewrite`].
    pub fn rewrite_operands(
        &mut self,
        assignment: &Assignment,
        replace: &mut dyn FnMut(NodeId, Node) -> Node,
    ) -> Assignment {
        Assignment {
            target: assignment.target.clone(),
            value: self.rewrite(assignment.value, replace),
            guard: assignment.guard.map(|guard| self.rewrite(guard, replace)),
        }
    }

    /// `assignment` with each counter replaced by the expression at its depth, in its operations and
    /// in the subscripts of each array that passes `moves`.
    pub fn substitute(
        &mut self,
        assignment: &Assignment,
        counters: &[Expr],
        moves: &dyn Fn(ArrayId) -> bool,
    ) -> Assignment {
        let moved =
            self.move_places(assignment, &|place| moves(place.array).then(|| place.at(counters)));
        self.rewrite_operands(&moved, &mut |_, node| match node {
            Node::Index(ty, expr) => Node::Index(ty, expr.at(counters)),
            other => other,
        })
    }

    /// `assignment` with each place, read or written, that `moved` has an answer for replaced.
    pub fn move_places(
        &mut self,
        assignment: &Assignment,
        moved: &dyn Fn(&Place) -> Option<Place>,
    ) -> Assignment {
        let target = moved(&assignment.target).unwrap_or_else(|| assignment.target.clone());
        let rewritten = self.rewrite_operands(assignment, &mut |_, node| match node {
            Node::Read(place, guard) => Node::Read(moved(&place).unwrap_or(place), guard),
            other => other,
        });
        Assignment { target, ..rewritten }
    }
}
