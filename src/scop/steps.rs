//! Questions about where a loop or a statement is in a schedule tree.

use super::{LoopId, StmtId, Tree};

impl Tree {
    /// Whether this is a sequence of which several parts step through the source loop `id`.
    pub(crate) fn distributes(&self, id: LoopId) -> bool {
        let steps = |node: &Tree| matches!(node, Tree::Loop(own, ..) if own.source == Some(id));
        matches!(self, Tree::Sequence(parts) if parts.iter().filter(|it| it.any(&steps)).count() > 1)
    }

    /// The nodes that lead to `stmt`, outermost first. Where it is in two places, they lead to the
    /// one that runs the bulk of its instances.
    pub(crate) fn path_to(&self, stmt: StmtId) -> impl Iterator<Item = &Tree> {
        std::iter::successors(Some(self), move |node| {
            node.children().into_iter().find(|child| child.holds(stmt))
        })
    }
}
