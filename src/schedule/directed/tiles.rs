//! The tiles that directives ask for.

use super::{Director, within};
use crate::isl::Result;
use crate::scop::{LoopId, LoopKind, Member, Scop, TileSize, Tree};

impl Director<'_> {
    /// Puts the loop over each asked tile as far out as the dependences allow.
    pub(super) fn tile_all(&mut self, mut tree: Tree) -> Result<Tree> {
        let (scop, stmts) = (self.scop(), tree.stmts());
        for id in scop.loops.keys().filter(|&id| !within(scop, &stmts, id).is_empty()) {
            let Some(size) = self.asked(id).tile.map(i64::from) else { continue };
            let mut cause = None;
            let mut choices = (0..).map_while(|skip| tiled(scop, &tree, id, size, skip));
            let legal = loop {
                let Some(choice) = choices.next() else { break None };
                cause = self.obstacle(&choice, 0)?;
                if cause.is_none() {
                    break Some(choice);
                }
            };
            match legal {
                Some(legal) => (tree, self.is_followed) = (legal, true),
                None => self.refuse(
                    id,
                    "tile",
                    cause.as_deref().unwrap_or("it is inside a jammed loop"),
                ),
            }
        }
        Ok(tree)
    }
}

/// `tree` with the loop `id` in tiles of `size`, which stay inside `skip` more loops than they must.
/// `None` if they would then be inside a loop that is itself to be tiled, which tiles nothing.
fn tiled(scop: &Scop, tree: &Tree, id: LoopId, size: i64, skip: usize) -> Option<Tree> {
    let stmts = tree.stmts();
    let count = within(scop, &stmts, id).len();
    if count == 0 {
        return Some(tree.clone());
    }
    let (is_whole, new) = (count == stmts.len(), TileSize::fixed(size, size));
    let is_own = |node: &Tree| matches!(node, Tree::Tile(member, ..) if member.source == Some(id));
    let is_asked = |member: &Member| {
        member.source.is_some_and(|it| scop.loops[it].hints.directives.tile.is_some())
    };
    let deeper = |body: &Tree, skip: usize| tiled(scop, body, id, size, skip).map(Box::new);
    match tree {
        Tree::Tile(member, _, body) if is_own(tree) => {
            (skip == 0).then(|| Tree::Tile(member.clone(), new, body.clone()))
        }
        Tree::Tile(member, own, body) => {
            Some(Tree::Tile(member.clone(), own.clone(), deeper(body, skip)?))
        }
        _ if is_whole && skip == 0 && !tree.any(&is_own) => {
            Some(Tree::Tile(Member::of_loop(scop, id, &stmts), new, Box::new(tree.clone())))
        }
        Tree::Sequence(parts) => {
            let skip = skip.saturating_sub(usize::from(is_whole));
            let parts = parts.iter().map(|part| tiled(scop, part, id, size, skip));
            Some(Tree::Sequence(parts.collect::<Option<_>>()?))
        }
        Tree::Loop(member, LoopKind::Plain, body)
            if !(is_whole && skip > 0 && is_asked(member)) =>
        {
            let skip = skip.saturating_sub(usize::from(is_whole));
            Some(Tree::Loop(member.clone(), LoopKind::Plain, deeper(body, skip)?))
        }
        _ => None,
    }
}
