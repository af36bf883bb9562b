//! An affine schedule: loops and sequences only. It converts to and from one time per instance.

use std::collections::BTreeMap;

use super::Error;
use super::notation::{Names, Text};
use super::subscripts::functions;
use crate::expr::{Expr, map_of};
use crate::isl;
use crate::scop::{LoopKind, Member, Scop, StmtId, Tree};

/// A part of a sequence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Stmt(StmtId),
    Loop(Head, Vec<Item>),
}

/// What a loop counts, for each statement inside, and how it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    pub exprs: BTreeMap<StmtId, Expr>,
    pub run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Run {
    Plain,
    Threads,
    Unrolled,
}

impl Head {
    pub fn plain(exprs: BTreeMap<StmtId, Expr>) -> Head {
        Head { exprs, run: Run::Plain }
    }

    /// A plain loop over another function of each statement's value.
    pub fn map(&self, change: impl Fn(StmtId, &Expr) -> Expr) -> Head {
        Head::plain(self.exprs.iter().map(|(&stmt, expr)| (stmt, change(stmt, expr))).collect())
    }

    /// The loop around `body`, which may hold only some of its statements.
    pub fn around(&self, body: Vec<Item>) -> Item {
        let mut head = self.clone();
        head.exprs.retain(|&stmt, _| body.iter().any(|item| item.holds(stmt)));
        Item::Loop(head, body)
    }
}

impl Item {
    pub fn holds(&self, stmt: StmtId) -> bool {
        match self {
            Item::Stmt(own) => *own == stmt,
            Item::Loop(head, _) => head.exprs.contains_key(&stmt),
        }
    }
}

/// `body` inside `heads`, the first outermost.
pub(super) fn nest(heads: &[Head], body: Vec<Item>) -> Vec<Item> {
    heads.iter().rev().fold(body, |body, head| vec![head.around(body)])
}

/// The loops around `stmt`, outermost first.
pub(super) fn loops_around(mut items: &[Item], stmt: StmtId) -> Vec<&Head> {
    let mut heads = Vec::new();
    while let Some(Item::Loop(head, body)) = items.iter().find(|item| item.holds(stmt)) {
        heads.push(head);
        items = body;
    }
    heads
}

pub(crate) fn tree(scop: &Scop, items: &[Item]) -> Tree {
    Tree::sequence(items.iter().map(|item| match item {
        Item::Stmt(stmt) => Tree::Stmt(*stmt),
        Item::Loop(head, body) => {
            let source_of = |(&stmt, expr): (&StmtId, &Expr)| {
                let mut loops = scop.stmts[stmt].loops.iter().enumerate();
                loops.find(|(depth, _)| *expr == Expr::counter(*depth)).map(|(_, &id)| id)
            };
            let mut sources = head.exprs.iter().map(source_of);
            let source = sources.next().flatten().filter(|&id| sources.all(|it| it == Some(id)));
            let member = Member { source, exprs: head.exprs.clone() };
            Tree::Loop(member, LoopKind::Plain, Box::new(tree(scop, body)))
        }
    }))
}

/// The text of `{ S[x] -> [time] }` for each of `stmts`, with times of one length.
pub(crate) fn print(
    scop: &Scop,
    names: &Names,
    tree: &Tree,
    stmts: &[StmtId],
) -> isl::Result<Vec<String>> {
    let times: Vec<Vec<Expr>> = stmts.iter().map(|&stmt| tree.time_of(stmt)).collect();
    let length = times.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let text = |(&stmt, mut time): (&StmtId, Vec<Expr>)| {
        time.resize(length, Expr::from(0));
        names.print(&map_of(&time, &scop.stmts[stmt].domain.space()?)?, &names.stmts[stmt], None)
    };
    stmts.iter().zip(times).map(text).collect()
}

/// The order that the schedules of the statements give. Shorter times end in zeros. Instances with
/// the same time run in the order of their statements, and then of their counters.
pub(crate) fn parse<'a>(
    scop: &Scop,
    names: &Names,
    texts: impl Iterator<Item = (StmtId, &'a str)>,
) -> Result<Vec<Item>, Error> {
    let (mut times, mut ties) = (Vec::new(), Vec::new());
    for (position, (stmt, text)) in texts.enumerate() {
        let text = Text { key: &format!("statements[{position}].schedule"), text };
        let map = names.relation(scop, stmt, text)?.flatten_range()?;
        let domain = scop.stmts[stmt].domain.intersect_params(&scop.context)?;
        let within = map.intersect_domain(&domain)?;
        if !domain.is_subset(&map.domain()?)? {
            return Err(text.error("it gives some instances no time"));
        }
        if !within.is_single_valued()? {
            return Err(text.error("it gives some instances several times"));
        }
        let time = functions(&map, &domain).map_err(|error| text.error(error.to_string()))?;
        times.push((stmt, time));
        ties.push(!within.is_injective()?);
    }
    let length = times.iter().map(|(_, time)| time.len()).max().unwrap_or(0);
    for (position, (stmt, time)) in times.iter_mut().enumerate() {
        time.resize(length, Expr::from(0));
        time.push(Expr::from(position as i64));
        let counters = if ties[position] { scop.stmts[*stmt].loops.len() } else { 0 };
        time.extend((0..counters).map(Expr::counter));
    }
    Ok(from_times(&times.iter().map(|(stmt, time)| (*stmt, &time[..])).collect::<Vec<_>>()))
}

/// No time may be the start of another.
fn from_times(group: &[(StmtId, &[Expr])]) -> Vec<Item> {
    let (mut exprs, mut rests) = (BTreeMap::new(), Vec::new());
    for &(stmt, time) in group {
        let Some((first, rest)) = time.split_first() else { return vec![Item::Stmt(stmt)] };
        exprs.insert(stmt, first.clone());
        rests.push((stmt, rest));
    }
    if exprs.values().any(|expr| expr.as_const().is_none()) {
        return vec![Item::Loop(Head::plain(exprs), from_times(&rests))];
    }
    rests.sort_by_key(|(stmt, _)| exprs[stmt].constant());
    rests.chunk_by(|a, b| exprs[&a.0] == exprs[&b.0]).flat_map(from_times).collect()
}
