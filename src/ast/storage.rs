//! Finds a home for each temporary.
//!
//! A subscript that the loops around all its accesses fix needs no storage, since the values of one
//! iteration are dead in the next. A temporary with no subscript left lives in a register.

use std::collections::{BTreeMap, BTreeSet};

use super::lower::Lowering;
use super::{Base, Layout, worth};
use crate::expr::{Expr, Var};
use crate::isl::Result;
use crate::scop::{ArrayId, LoopKind, Member, Place, StmtId, Storage, Tree};

/// What the nodes around all accesses to a temporary do with its dimensions.
#[derive(Default)]
struct Surroundings {
    /// Those that a plain loop fixes.
    fixed: BTreeSet<usize>,
    rows: Option<usize>,
    lanes: Option<usize>,
    /// The most iterations in a strip of those lanes, unless they sweep.
    strip: Option<i64>,
    /// Those that a tile limits, with its member and its greatest size.
    tiled: BTreeMap<usize, (Member, i64)>,
    in_threads: bool,
}

impl Lowering {
    pub(super) fn lay_out_arrays(&mut self) -> Result<()> {
        for array in self.scop.arrays.keys() {
            let layout = match self.scop.arrays[array].storage.clone() {
                Storage::Memory { base, offset, strides } => {
                    let rows = self.scop.arrays[array].rows.clone();
                    Layout::Memory {
                        base: rows.map_or(Base::Param(base), Base::Rows),
                        offset,
                        strides,
                    }
                }
                Storage::Temporary(_) => self.lay_out_temporary(array)?,
            };
            self.layouts.insert(array, layout);
        }
        Ok(())
    }

    fn lay_out_temporary(&mut self, array: ArrayId) -> Result<Layout> {
        let scop = &self.scop;
        let of_array = |stmt: StmtId| {
            scop.places(stmt).into_iter().filter(move |(place, _)| place.array == array)
        };
        let users = scop.users(array);
        let accesses: Vec<(StmtId, Place)> = users
            .iter()
            .flat_map(|&stmt| of_array(stmt).map(move |(place, _)| (stmt, place)))
            .collect();
        let Some((_, sample)) = accesses.first().filter(|_| scop.errno != Some(array)) else {
            return Ok(Layout::Register { per_row: false, per_lane: false });
        };
        let (around, inside) = surroundings(&scop.schedule, &accesses);
        let writes = |stmt: &StmtId| of_array(*stmt).any(|(_, kind)| kind.writes());
        let escapes = inside.any(&|node| match node {
            Tree::Threads(..) | Tree::Bisect { .. } => users.iter().any(|&stmt| node.holds(stmt)),
            Tree::Loop(_, kind, _) if *kind != LoopKind::Plain => {
                users.iter().filter(|stmt| writes(stmt)).any(|&stmt| node.holds(stmt))
            }
            _ => false,
        });
        let kept: Vec<usize> =
            (0..sample.subscripts.len()).filter(|dim| !around.fixed.contains(dim)).collect();
        if !escapes && kept.iter().all(|&dim| [around.rows, around.lanes].contains(&Some(dim))) {
            return Ok(Layout::Register {
                per_row: around.rows.is_some(),
                per_lane: around.lanes.is_some(),
            });
        }
        // What each lane has to itself lies side by side, so that a vector of it is one access.
        let in_strip = around.lanes.zip(around.strip).filter(|_| around.rows.is_none());
        let mut spans = Vec::new();
        for &dim in kept.iter().rev().filter(|&&dim| in_strip.is_none_or(|(lanes, _)| lanes != dim))
        {
            let values = accesses
                .iter()
                .map(|(stmt, place)| (&scop.stmts[*stmt].domain, &place.subscripts[dim]));
            spans.push((dim, worth::span(values, &scop.context)?));
        }
        let mut strides = vec![Expr::from(0); sample.subscripts.len()];
        let (mut bytes, mut offset) =
            (Expr::from(i64::from(sample.ty.lane_bytes())), Expr::from(0));
        if let Some((_, width)) = in_strip {
            (offset, bytes) = (&bytes * Var::Slot, &bytes * width);
        }
        for (dim, (low, extent)) in spans {
            strides[dim] = bytes.clone();
            if let Some((member, size)) = around.tiled.get(&dim) {
                self.windows.push((member.clone(), array, bytes.clone()));
                bytes = self.precompute(bytes * *size);
            } else {
                offset = offset - self.precompute(low) * &bytes;
                bytes = self.precompute(bytes * extent);
            }
        }
        Ok(Layout::Memory {
            base: Base::Scratch { bytes, per_thread: around.in_threads, padded: false },
            offset,
            strides,
        })
    }
}

/// Goes down while the nodes keep all accesses to each element together. Also returns where it stopped.
fn surroundings<'a>(mut node: &'a Tree, accesses: &[(StmtId, Place)]) -> (Surroundings, &'a Tree) {
    let dimension = |member: &Member| {
        let is_member = |dim: usize| {
            let subscript = &accesses[0].1.subscripts[dim];
            subscript.involves(Var::is_counter)
                && accesses.iter().all(|(stmt, place)| member.exprs[stmt] == place.subscripts[dim])
        };
        (0..accesses[0].1.subscripts.len()).find(|&dim| is_member(dim))
    };
    // A member that is a function of the subscripts has one value for each element.
    let keeps_together = |member: &Member| {
        let (first, sample) = &accesses[0];
        let is_subscript = |var: &Var| {
            let dim = sample.subscripts.iter().position(|subscript| *subscript == Expr::from(*var));
            !var.is_counter()
                || dim.is_some_and(|dim| {
                    accesses.iter().all(|(_, place)| place.subscripts[dim] == Expr::from(*var))
                })
        };
        member.exprs[first].vars().iter().all(is_subscript)
            && accesses.iter().all(|(stmt, _)| member.exprs[stmt] == member.exprs[first])
    };
    let mut around = Surroundings::default();
    loop {
        node = match node {
            Tree::Sequence(parts) => {
                match parts.iter().find(|part| accesses.iter().all(|(stmt, _)| part.holds(*stmt))) {
                    Some(part) => part,
                    None => break,
                }
            }
            Tree::Loop(member, LoopKind::Plain, body) | Tree::Tile(member, _, body)
                if dimension(member).is_none() && keeps_together(member) =>
            {
                body
            }
            Tree::Loop(member, kind, body) => {
                let Some(dim) = dimension(member) else { break };
                let steps_too =
                    matches!(&**body, Tree::Loop(step, ..) if dimension(step).is_some());
                match kind {
                    LoopKind::Plain => _ = around.fixed.insert(dim),
                    LoopKind::Jam(_) | LoopKind::Unroll(_) => around.rows = Some(dim),
                    // The ends of a sweep are scalar, so lanes hold only a step's own values.
                    LoopKind::Sweep { .. } if !steps_too => {
                        break;
                    }
                    LoopKind::Sweep { .. } => around.lanes = Some(dim),
                    LoopKind::Lanes { lanes, vectors } => {
                        let width = i64::from(*lanes) * i64::from(*vectors);
                        (around.lanes, around.strip) =
                            (Some(dim), Some(width.max(LoopKind::SCALAR_TAIL.into())));
                    }
                }
                body
            }
            Tree::Threads(member, _, body)
                if dimension(member).is_some() || keeps_together(member) =>
            {
                around.in_threads = true;
                body
            }
            Tree::Tile(member, size, body) => {
                let Some(dim) = dimension(member) else { break };
                if let Some(budget) = size.budget {
                    around.tiled.entry(dim).or_insert((member.clone(), budget.max(size.multiple)));
                }
                body
            }
            Tree::Peel { bulk, rest, .. }
                if !accesses.iter().any(|(stmt, _)| bulk.holds(*stmt)) =>
            {
                rest
            }
            _ => break,
        };
    }
    (around, node)
}
