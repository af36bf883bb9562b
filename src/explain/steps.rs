//! What a schedule does with each statement, in words: for the report, and for a person.

use super::text;
use crate::scop::{LoopId, LoopKind, Member, Scop, StmtId, TileSize, Tree};

/// How the report of each kind of fusion starts.
pub(crate) const FUSED: &str = "fused";

/// One thing that the nodes around a statement do.
#[derive(Default)]
pub(super) struct Step {
    /// As the report lists it.
    pub transform: Option<String>,
    /// The source loop that it is done to, and the words for that loop's label.
    pub label: Option<(LoopId, String)>,
    /// Its place in the order of the loops.
    pub order: Option<String>,
    /// No label, order or list of scratch memory tells it, so a note must.
    pub needs_note: bool,
}

impl Step {
    fn reported(transform: String) -> Step {
        Step { transform: Some(transform), ..Step::default() }
    }

    fn noted(transform: &str) -> Step {
        Step { needs_note: true, ..Step::reported(transform.into()) }
    }
}

/// The transformations that lead from the source's order to `tree`, with repeats.
pub(crate) fn transforms(scop: &Scop, tree: &Tree) -> Vec<String> {
    let all = tree.stmts().into_iter().flat_map(|stmt| around(scop, tree, stmt));
    all.filter_map(|step| step.transform).collect()
}

/// The steps on the way to `stmt`, from the outside in.
pub(super) fn around(scop: &Scop, tree: &Tree, stmt: StmtId) -> Vec<Step> {
    let name = |id: LoopId| format!("`{}`", scop.loops[id].name);
    let source = |member: &Member| member.source.map_or("a new loop".into(), name);
    let counted =
        |member: &Member| format!("`{}`", text::in_counters(scop, stmt, &member.exprs[&stmt]));
    let (own, mut loops, mut steps) = (&scop.stmts[stmt].loops, Vec::new(), Vec::new());
    for node in tree.path_to(stmt) {
        match node {
            Tree::Stmt(_) if loops != *own => {
                let names: Vec<&str> = loops.iter().map(|&id| &*scop.loops[id].name).collect();
                steps.push(Step::reported(format!("interchanged to {}", names.join(", "))));
            }
            Tree::Stmt(_) => {}
            Tree::Sequence(_) => {
                steps.extend(own.iter().filter(|&&id| node.distributes(id)).map(|&id| Step {
                    label: Some((id, "distributed".into())),
                    ..Step::reported(format!("distributed {}", name(id)))
                }))
            }
            Tree::Loop(member, kind, body) => {
                if member.source.is_none() && matches!(**body, Tree::Threads(..)) {
                    steps.push(Step::noted("tiled in diagonals"));
                }
                loops.extend(member.source);
                steps.push(Step {
                    transform: kind_transform(*kind, &source(member)),
                    label: member.source.zip(how_it_runs(*kind)),
                    order: Some(counted(member)),
                    needs_note: member.source.is_none(),
                });
            }
            Tree::Tile(member, size, body) => {
                if member.source.is_none() && scop.common_depth(&body.stmts()) == loops.len() {
                    steps.push(Step::noted(&format!("{FUSED} nests into tiles")));
                }
                steps.extend(tiles(size).map(|words| Step {
                    label: member.source.zip(Some(words)),
                    order: Some(format!("tiles of {}", counted(member))),
                    ..Step::reported(format!("tiled {}", source(member)))
                }));
            }
            Tree::Threads(member, ..) => steps.push(Step {
                label: member.source.zip(Some("on threads".into())),
                order: Some(format!("threads along {}", counted(member))),
                ..Step::reported(format!("threaded {}", source(member)))
            }),
            Tree::Pack(pack, _) => {
                for place in scop.nodes.reads(&[pack.operand]) {
                    let array = &scop.arrays[place.array].name;
                    steps.push(Step::reported(format!("packed `{array}`")));
                }
            }
            Tree::Peel { .. } => steps.push(Step::noted("peeled off blocks free of dependences")),
            Tree::Bisect { threads, .. } => {
                steps.extend(threads.then(|| Step::noted("threaded the blocks")));
                let order = Some("halved boxes".into());
                steps.push(Step {
                    order,
                    ..Step::noted("bisected into blocks free of dependences")
                });
            }
        }
    }
    steps
}

fn kind_transform(kind: LoopKind, name: &str) -> Option<String> {
    Some(match kind {
        LoopKind::Plain => return None,
        LoopKind::Jam(rows) | LoopKind::Unroll(rows) => {
            format!("jammed {rows} iterations of {name}")
        }
        LoopKind::Sweep { lanes, vectors } => format!("swept {name} in {vectors} x {lanes} lanes"),
        LoopKind::Lanes { lanes, vectors } => {
            format!("vectorized {name} in {vectors} x {lanes} lanes")
        }
    })
}

pub(super) fn how_it_runs(kind: LoopKind) -> Option<String> {
    match kind {
        LoopKind::Plain => None,
        LoopKind::Jam(rows) | LoopKind::Unroll(rows) => {
            Some(format!("unrolled and jammed, {rows} iterations at once"))
        }
        LoopKind::Sweep { lanes, vectors } => {
            Some(format!("in wavefronts of {vectors} x {lanes} lanes"))
        }
        LoopKind::Lanes { lanes, vectors: 1 } => Some(format!("in vectors of {lanes}")),
        LoopKind::Lanes { lanes, vectors } => Some(format!("in {vectors} vectors of {lanes}")),
    }
}

/// `None` for one tile over the whole range.
pub(super) fn tiles(size: &TileSize) -> Option<String> {
    Some(match size.budget? {
        _ if !size.shared_with.is_empty() => "in tiles that fit the cache".into(),
        most if most <= size.multiple => format!("in tiles of {}", size.multiple),
        most => format!("in tiles of up to {most}"),
    })
}
