//! Builds the order that the user's directives ask for.
//!
//! Loops keep the source's order down to the last that is to be distributed or jammed, and the search
//! orders what is inside. Tiles are added last. Each step is checked against the dependences, and
//! one that would break any is left out and named in a refusal.

pub(super) mod forbidden;
mod tiles;

use self::forbidden::penalty;
use super::choice::Choice;
use super::directions::outer;
use super::search::Search;
use crate::dependence::{Dependences, check_schedule};
use crate::explain::Label;
use crate::ir::Directives;
use crate::isl::Result;
use crate::pass::PassContext;
use crate::scop::{LoopId, LoopKind, Member, Scop, StmtId, TileSize, Tree};

/// Each jammed iteration is a copy of the body.
const MAX_JAM: u32 = 32;

/// The order that the directives ask for; `None` if they ask for none, or none can be followed.
/// The context gets the refusals.
pub(super) fn follow(source: &Choice, context: &mut PassContext) -> Result<Option<Tree>> {
    let Choice { scop, dependences, .. } = source;
    if !scop.loops.values().any(|source| source.hints.directives.reorders()) {
        return Ok(None);
    }
    let model = source.model(context.target)?;
    let attempt = |searches: bool| -> Result<(Option<Tree>, Vec<Label>)> {
        let mut search = Search::new(&model);
        // The user's tiles take the place of those along a band.
        search.bands = scop.loops.values().all(|it| it.hints.directives.tile.is_none());
        let mut director =
            Director { search, dependences, searches, is_followed: false, refusals: Vec::new() };
        let tree = director.inside(&scop.schedule.stmts(), 0, false)?;
        let tree = director.tile_all(tree)?;
        Ok((director.is_followed.then_some(tree), director.refusals))
    };
    let (mut tree, mut refusals) = attempt(true)?;
    if !refusals.is_empty() {
        // The search's order may be what stands in the way of a tile.
        let plain = attempt(false)?;
        if plain.1.len() < refusals.len() || tree.is_none() {
            (tree, refusals) = plain;
        }
    }
    context.refusals.extend(refusals);
    context.is_directed = tree.is_some();
    Ok(tree)
}

/// For a nest that got no threads: if a loop asked for them, names the dependence that it carries.
pub(super) fn refuse_threads(
    scop: &Scop,
    dependences: &Dependences,
    context: &mut PassContext,
) -> Result<()> {
    let stmts = scop.schedule.stmts();
    let mut loops = stmts.iter().flat_map(|&stmt| scop.stmts[stmt].loops.iter().copied());
    let Some(id) = loops.find(|&id| scop.loops[id].hints.directives.threads == Some(true)) else {
        return Ok(());
    };
    let group = within(scop, &stmts, id);
    let loops = scop.stmts[group[0]].loops.iter().take_while(|&&around| around != id);
    let outside: Vec<Member> = loops.map(|&around| Member::of_loop(scop, around, &group)).collect();
    let carried = dependences.carried(scop, &outside, &Member::of_loop(scop, id, &group))?;
    if let Some(cause) = carried.iter().min_by_key(|it| it.kind) {
        context.refusals.push(refusal(scop, id, "use threads for", &cause.in_words(scop)?));
    }
    Ok(())
}

fn refusal(scop: &Scop, id: LoopId, action: &str, cause: &str) -> Label {
    let source = &scop.loops[id];
    Label {
        at: source.hints.loc.clone(),
        text: format!("cannot {action} `{}`: {cause}", source.name),
    }
}

/// Those of `stmts` that are in the loop `id`.
fn within(scop: &Scop, stmts: &[StmtId], id: LoopId) -> Vec<StmtId> {
    stmts.iter().copied().filter(|&stmt| scop.stmts[stmt].loops.contains(&id)).collect()
}

/// A `depth` is the number of source loops that are outside, in their own order.
struct Director<'a> {
    search: Search<'a>,
    dependences: &'a Dependences,
    /// Whether the search may reorder the loops that have no directives.
    searches: bool,
    is_followed: bool,
    refusals: Vec<Label>,
}

impl<'a> Director<'a> {
    fn scop(&self) -> &'a Scop {
        self.search.model.scop
    }

    fn asked(&self, id: LoopId) -> Directives {
        self.scop().loops[id].hints.directives
    }

    fn refuse(&mut self, id: LoopId, action: &str, cause: &str) {
        let refusal = refusal(self.scop(), id, action, cause);
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }

    /// The dependence that `tree` would break, in words.
    fn obstacle(&self, tree: &Tree, depth: usize) -> Result<Option<String>> {
        let (scop, stmts) = (self.scop(), tree.stmts());
        let outside = scop.stmts[stmts[0]].loops[..depth].iter().rev();
        let whole = outside.fold(tree.clone(), |tree, &id| tree.in_loop(scop, id, LoopKind::Plain));
        let own = self.dependences.all.iter();
        let own = own.filter(|it| stmts.contains(&it.source) && stmts.contains(&it.sink));
        let own = Dependences { all: own.cloned().collect() };
        let violation = check_schedule(scop, &own, &whole)?;
        violation.map(|violation| own.cause(&violation)?.in_words(scop)).transpose()
    }

    /// Whether a loop of `group`, at `depth` or deeper, is to be distributed or jammed.
    fn has_requests(&self, group: &[StmtId], depth: usize) -> bool {
        let mut loops =
            group.iter().flat_map(|&stmt| self.scop().stmts[stmt].loops.iter().skip(depth));
        loops.any(|&id| Directives { tile: None, ..self.asked(id) }.reorders())
    }

    /// The order of `group`. A jammed loop outside it rules out the search's own register tiles.
    fn inside(&mut self, group: &[StmtId], depth: usize, is_jammed: bool) -> Result<Tree> {
        if self.searches && !is_jammed && !self.has_requests(group, depth) {
            return Ok(self.search.best(group, outer(depth))?.tree);
        }
        let scop = self.scop();
        let loop_of = |stmt: &StmtId| scop.stmts[*stmt].loops.get(depth).copied();
        let mut parts = Vec::new();
        for run in group.chunk_by(|a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b)) {
            let Some(id) = loop_of(&run[0]) else {
                parts.push(Tree::Stmt(run[0]));
                continue;
            };
            for part in self.distribute(run, id, depth)? {
                parts.push(self.one_loop(&part, id, depth, is_jammed)?);
            }
        }
        Ok(Tree::sequence(parts))
    }

    /// The groups that each get their own copy of the loop `id`.
    fn distribute(
        &mut self,
        group: &[StmtId],
        id: LoopId,
        depth: usize,
    ) -> Result<Vec<Vec<StmtId>>> {
        if self.asked(id).distribute != Some(true) {
            return Ok(vec![group.to_vec()]);
        }
        let parts = self.search.components(group, outer(depth));
        if parts.len() > 1 {
            self.is_followed = true;
        } else {
            let apart = group.iter().map(|&stmt| self.search.as_written(&[stmt], outer(depth)));
            let cause = self.obstacle(&Tree::sequence(apart), depth)?;
            self.refuse(id, "distribute", cause.as_deref().unwrap_or("it has only one statement"));
        }
        Ok(parts)
    }

    fn one_loop(
        &mut self,
        group: &[StmtId],
        id: LoopId,
        depth: usize,
        is_jammed: bool,
    ) -> Result<Tree> {
        if let Some(rows) = self.asked(id).jam.filter(|&rows| rows > 1)
            && let Some(tree) = self.jam(group, id, depth, rows, is_jammed)?
        {
            self.is_followed = true;
            return Ok(tree);
        }
        if self.searches && !is_jammed && !self.has_requests(group, depth + 1) {
            return Ok(self.search.together(group, outer(depth))?.tree);
        }
        let tree =
            self.inside(group, depth + 1, is_jammed)?.in_loop(self.scop(), id, LoopKind::Plain);
        let is_innermost =
            group.iter().all(|&stmt| self.scop().stmts[stmt].loops.len() == depth + 1);
        if is_innermost && !is_jammed { self.with_lanes(tree, depth) } else { Ok(tree) }
    }

    fn jam(
        &mut self,
        group: &[StmtId],
        id: LoopId,
        depth: usize,
        rows: u32,
        is_jammed: bool,
    ) -> Result<Option<Tree>> {
        const ACTION: &str = "unroll and jam";
        if rows > MAX_JAM {
            self.refuse(id, ACTION, &format!("at most {MAX_JAM} iterations can be jammed"));
            return Ok(None);
        }
        let scop = self.scop();
        let body = self.inside(group, depth + 1, true)?;
        // Code generation keeps the rows of only one loop in registers.
        if !is_jammed {
            let independent = body.clone().in_loop(scop, id, LoopKind::Jam(rows));
            if self.obstacle(&independent, depth)?.is_none() {
                return self.with_lanes(independent, depth).map(Some);
            }
            if matches!(&body, Tree::Loop(_, _, inner) if !inner.any(&is_loop)) {
                let ordered = body.clone().in_loop(scop, id, LoopKind::Unroll(rows));
                for tree in self.lane_choices(&ordered) {
                    if self.obstacle(&tree, depth)?.is_none() {
                        return Ok(Some(tree));
                    }
                }
            }
        }
        let strips = TileSize::fixed(rows.into(), rows.into());
        let sunk =
            Tree::Tile(Member::of_loop(scop, id, group), strips, Box::new(sink(scop, id, &body)));
        let Some(cause) = self.obstacle(&sunk, depth)? else { return Ok(Some(sunk)) };
        self.refuse(id, ACTION, &cause);
        Ok(None)
    }

    /// `tree`, with loops in lanes wherever that is legal and pays.
    fn with_lanes(&self, mut tree: Tree, depth: usize) -> Result<Tree> {
        let cost = |tree: &Tree| self.search.model.cost(tree, outer(depth));
        'improve: loop {
            let mut choices: Vec<(f64, Tree)> =
                self.lane_choices(&tree).into_iter().map(|it| (cost(&it), it)).collect();
            choices.sort_by(|a, b| a.0.total_cmp(&b.0));
            let now = cost(&tree);
            for (_, choice) in choices.into_iter().filter(|(cost, _)| *cost < now) {
                if self.obstacle(&choice, depth)?.is_none() {
                    tree = choice;
                    continue 'improve;
                }
            }
            return Ok(tree);
        }
    }

    /// Each tree that differs from `tree` by one more loop in lanes, legal or not.
    fn lane_choices(&self, tree: &Tree) -> Vec<Tree> {
        let (model, scop) = (self.search.model, self.scop());
        match tree {
            Tree::Sequence(parts) => {
                let with = |position: usize, new: Tree| {
                    let mut parts = parts.clone();
                    parts[position] = new;
                    Tree::Sequence(parts)
                };
                let each = |at: usize| {
                    self.lane_choices(&parts[at]).into_iter().map(move |it| with(at, it))
                };
                (0..parts.len()).flat_map(each).collect()
            }
            Tree::Loop(_, LoopKind::Lanes { .. } | LoopKind::Sweep { .. }, _) => Vec::new(),
            Tree::Loop(member, kind, body) => {
                let stmts = body.stmts();
                let depth = member.source.and_then(|id| scop.stmts[stmts[0]].depth_of(id));
                let lanes = depth.and_then(|depth| model.lanes(&stmts, depth));
                let own = lanes.filter(|_| tree.is_plain()).into_iter().flat_map(|lanes| {
                    [2, 1].map(|vectors| (LoopKind::Lanes { lanes, vectors }, (**body).clone()))
                });
                let deeper = self.lane_choices(body).into_iter().map(|body| (*kind, body));
                own.chain(deeper)
                    .map(|(kind, body)| Tree::Loop(member.clone(), kind, Box::new(body)))
                    .filter(|tree| penalty(scop, tree) == 0.0)
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

fn is_loop(node: &Tree) -> bool {
    matches!(node, Tree::Loop(..))
}

/// `body`, with the loop `id` directly around its statements.
fn sink(scop: &Scop, id: LoopId, body: &Tree) -> Tree {
    match body {
        Tree::Loop(member, kind, inner) => {
            Tree::Loop(member.clone(), *kind, Box::new(sink(scop, id, inner)))
        }
        Tree::Tile(member, size, inner) => {
            Tree::Tile(member.clone(), size.clone(), Box::new(sink(scop, id, inner)))
        }
        Tree::Sequence(parts) => {
            let runs = parts.chunk_by(|a, b| !a.any(&is_loop) && !b.any(&is_loop));
            Tree::sequence(runs.map(|run| match run {
                [only] => sink(scop, id, only),
                _ => Tree::Sequence(run.to_vec()).in_loop(scop, id, LoopKind::Plain),
            }))
        }
        _ => body.clone().in_loop(scop, id, LoopKind::Plain),
    }
}
