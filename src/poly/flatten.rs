//! The affine schedule that is closest to a tree of the optimizer.
//!
//! Whoever lowers it can vectorize innermost loops, but keeps no register tile and packs nothing.
//! So the loop in lanes goes innermost, whole; jammed rows go just outside it; tiles get constant
//! sizes; and a bisection becomes tiles around its base case.

use std::collections::HashMap;

use super::order::{Head, Item, nest};
use crate::scop::{LoopId, LoopKind, Member, Tree};

pub(super) fn flatten(tree: &Tree) -> Vec<Item> {
    Above::default().flatten(tree)
}

#[derive(Clone, Default)]
struct Above {
    /// Independent loops that go directly around the statements, the outermost first.
    sunk: Vec<Head>,
    tile_sizes: HashMap<LoopId, i64>,
}

fn head(member: &Member) -> Head {
    Head::plain(member.exprs.clone())
}

fn strips(member: &Member, size: i64) -> Head {
    head(member).map(|_, expr| expr.div(size))
}

impl Above {
    fn flatten(mut self, tree: &Tree) -> Vec<Item> {
        let (heads, body) = match tree {
            Tree::Stmt(stmt) => return nest(&self.sunk, vec![Item::Stmt(*stmt)]),
            Tree::Sequence(parts) => return self.sequence(parts),
            Tree::Loop(member, LoopKind::Lanes { .. }, body) => {
                self.sunk.push(head(member));
                (Vec::new(), &**body)
            }
            Tree::Loop(member, LoopKind::Jam(rows), body) => {
                self.sunk.insert(0, head(member));
                (vec![strips(member, i64::from(*rows))], &**body)
            }
            Tree::Loop(member, _, body) => (vec![head(member)], &**body),
            Tree::Tile(member, size, body) => {
                let shared = size.shared_with.iter().filter_map(|id| self.tile_sizes.get(id));
                let length = size.budget.map(|budget| {
                    shared.fold(budget / size.multiple, |left, used| left / used).max(1)
                        * size.multiple
                });
                self.tile_sizes.extend(member.source.zip(length));
                (length.map(|length| strips(member, length)).into_iter().collect(), &**body)
            }
            Tree::Bisect { members, grain, base, .. } => {
                (members.iter().map(|member| strips(member, *grain)).collect(), &**base)
            }
            // The other nodes do not change the order.
            other => (Vec::new(), *other.children().last().expect("only a statement is a leaf")),
        };
        nest(&heads, self.flatten(body))
    }

    /// Neighbouring statements share the sunk loops.
    fn sequence(&self, parts: &[Tree]) -> Vec<Item> {
        let is_stmt = |part: &Tree| matches!(part, Tree::Stmt(_));
        let flatten = |run: &[Tree]| match run {
            [only] => self.clone().flatten(only),
            _ => nest(&self.sunk, run.iter().flat_map(Tree::stmts).map(Item::Stmt).collect()),
        };
        parts.chunk_by(|a, b| is_stmt(a) && is_stmt(b)).flat_map(flatten).collect()
    }
}
