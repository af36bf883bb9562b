//! Packing: computes an operand into a buffer, laid out in the order in which a register tile reads it.

use super::lower::{Lowering, Scope};
use super::{Base, Layout};
use crate::expr::{Expr, Var};
use crate::isl::{Dim, Error, Result};
use crate::scop::{Assignment, LoopId, LoopKind, Node, Pack, Place, Tree};

impl Lowering {
    /// The tree that fills the buffer, and a scope in which the statement reads it.
    pub(super) fn pack(
        &mut self,
        pack: &Pack,
        body: &Tree,
        scope: &Scope,
    ) -> Result<(Tree, Scope)> {
        let (part, data) = (&scope.parts[&pack.stmt], self.scop.stmts[pack.stmt].clone());
        let misplaced = || Error::Failed("a packed operand is outside its tiles".into());
        let fixed = &scope.fixed;
        let lanes = lanes_loop(body).filter(|(id, ..)| pack.loops.contains(id));

        // The position in a strip of lanes, or else among the rows, comes last.
        let (mut index, mut capacity, mut last) =
            (Expr::from(0), Expr::from(1), (Expr::from(0), 1));
        for &id in &pack.loops {
            let tile = scope.tiles.get(&id).ok_or_else(misplaced)?;
            let position = Expr::counter(data.depth_of(id).ok_or_else(misplaced)?) - tile.first;
            let extent = Expr::from(tile.last) - tile.first + 1;
            let strip = match lanes {
                Some((along, lanes, vectors)) if along == id => {
                    i64::from(lanes) * i64::from(vectors)
                }
                _ => 1,
            };
            if strip > 1 {
                last = (position.modulo(strip), strip);
            }
            index = index * extent.ceil_div(strip) + position.div(strip);
            capacity = capacity * tile.size.ceil_div(strip);
        }
        if let Some((_, rows)) = scope.rows {
            index = index * i64::from(rows) + Var::Row;
            capacity = capacity * i64::from(rows);
        }
        let ty = self.scop.nodes[pack.operand].ty();
        let element = i64::from(ty.lane_bytes());
        let array = self.scop.add_temporary(format!("pack{}", self.scop.arrays.len()), ty);
        let bytes = self.precompute(capacity * last.1 * element);
        let base = Base::Scratch { bytes, per_thread: scope.in_threads, padded: true };
        self.layouts.insert(
            array,
            Layout::Memory { base, offset: 0.into(), strides: vec![element.into()] },
        );
        let slot = Place { subscripts: vec![index * last.1 + last.0], ..Place::scalar(array, ty) };

        let mut domain = part.domain.clone();
        for (depth, id) in data.loops.iter().enumerate() {
            if !fixed.contains(id) && !pack.loops.contains(id) {
                domain = domain.eliminate(Dim::Set, depth, 1)?.fix_val(Dim::Set, depth, 0)?;
            }
        }
        let mut inner = scope.clone();
        let filling = Assignment { target: slot.clone(), value: pack.operand, guard: None };
        let filler = self.add_part(&mut inner, pack.stmt, domain.coalesce()?, filling);
        for stmt in body.stmts() {
            let assignment = scope.parts[&stmt].assignment.as_ref().ok_or_else(misplaced)?;
            let reading = self.scop.nodes.rewrite_operands(assignment, &mut |id, node| {
                if id == pack.operand { Node::Read(slot.clone(), None) } else { node }
            });
            inner.parts.entry(stmt).and_modify(|part| part.assignment = Some(reading));
        }

        // The source is read along its rows: the loop with the shortest stride goes inside.
        let mut order = pack.loops.clone();
        let reads = self.scop.nodes.reads(&[pack.operand]);
        let is_last_subscript = |id: &LoopId| {
            let along = |place: &&Place| {
                place.subscripts.last().is_some_and(|last| {
                    last.involves(|var| Some(var) == data.depth_of(*id).map(Var::Counter))
                })
            };
            reads.iter().any(along)
        };
        order.sort_by_key(is_last_subscript);
        let fill = order.iter().rev().fold(Tree::Stmt(filler), |tree, &id| {
            let kind = match lanes {
                Some((along, lanes, vectors)) if along == id => LoopKind::Lanes { lanes, vectors },
                _ => LoopKind::Plain,
            };
            Tree::Loop(
                crate::scop::Member::of_loop(&self.scop, id, &[filler, part.model]),
                kind,
                Box::new(tree),
            )
        });
        Ok((fill, inner))
    }

    /// Whether a statement of `scope` reads or fills a packed operand.
    pub(super) fn touches_pack(&self, scope: &Scope) -> bool {
        let is_packed = |place: &Place| self.layouts[&place.array].is_pack();
        let assignments = scope.parts.values().filter_map(|part| part.assignment.as_ref());
        assignments.into_iter().any(|a| {
            is_packed(&a.target) || self.scop.nodes.reads(&a.roots()).into_iter().any(is_packed)
        })
    }
}

fn lanes_loop(tree: &Tree) -> Option<(LoopId, u16, u32)> {
    match tree {
        Tree::Loop(member, LoopKind::Lanes { lanes, vectors }, _) => {
            Some((member.source?, *lanes, *vectors))
        }
        other => other.children().into_iter().find_map(lanes_loop),
    }
}
