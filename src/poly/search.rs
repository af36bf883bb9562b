//! Runs the schedule optimizer on opaque statements.
//!
//! The optimizer permutes source loops, and costs statement bodies. So it gets a Scop whose counters
//! are those of the current loops, and whose bodies are made-up sums of products of the real
//! accesses. Its dependences are the real ones, and its result is checked like any edit.

use std::collections::BTreeMap;

use super::build::add_loop;
use super::flatten::flatten;
use super::order::{self, Head, Item, Run, loops_around};
use super::subscripts::functions;
use super::{Error, Model, check};
use crate::dependence::Dependences;
use crate::expr::{Atom, Cond, Expr, map_of};
use crate::ir::{BinaryOp, Op, TernaryOp, Type};
use crate::isl::{self, Dim, Set};
use crate::pass::{PassContext, ScopPass};
use crate::scop::{Access, Assignment, Body, LoopId, Node, Place, Scop, StmtId, Storage};
use crate::{Options, Target, schedule};

/// The search is exponential in the depth.
const MAX_LOOPS: usize = 12;
/// Bounds, and subscripts in bytes, must be this small for the cost model's arithmetic.
const MAX_MAGNITUDE: u128 = 1 << 44;

impl Model {
    /// Searches for a schedule that runs faster on `target`, if the innermost loops are then
    /// vectorized. Returns whether it changed the schedule.
    ///
    /// With [`Options::threads`], it also parallelizes the outermost loops that allow it. It uses
    /// [`Options::budget`] and [`Options::force`] too.
    pub fn optimize(&mut self, target: &Target, options: &Options) -> Result<bool, Error> {
        self.scop.ctx().set_budget(options.budget);
        let before = self.order.clone();
        let untiled = without_tiles(&before);
        let tree = order::tree(&self.scop, &untiled);
        let keeps_order = || check(&self.scop, &self.names, &self.dependences, &tree).is_ok();
        let start = if untiled != before && keeps_order() { &untiled } else { &before };
        let mut order = self.search(start, target, options)?.unwrap_or_else(|| before.clone());
        if options.threads {
            self.add_threads(&mut order, &[])?;
        }
        self.commit(order)?;
        Ok(self.order != before)
    }

    fn search(
        &self,
        start: &[Item],
        target: &Target,
        options: &Options,
    ) -> Result<Option<Vec<Item>>, Error> {
        let counters = |stmt: StmtId| {
            (stmt, loops_around(start, stmt).iter().map(|head| head.exprs[&stmt].clone()).collect())
        };
        let counters: BTreeMap<StmtId, Vec<Expr>> = self.scop.stmts.keys().map(counters).collect();
        if counters.values().any(|counters| counters.len() > MAX_LOOPS) {
            return Err(Error::TooLarge(format!("a statement is in more than {MAX_LOOPS} loops")));
        }
        // A single loop has no other order.
        if counters.values().all(|counters| counters.len() < 2) {
            return Ok(None);
        }
        let mut scop = self.scop.clone();
        if !is_small(&scop.context.from_params()?) {
            // Such a context only gives the ranges of 64-bit types.
            scop.context = Set::universe(&scop.context.space()?)?;
        }
        let written = as_source(&mut scop, start, &[], &counters)?;
        scop.schedule = order::tree(&scop, &written);

        let options = Options { threads: false, ..options.clone() };
        let mut context = PassContext::new(target, &options);
        context.keeps_statements = true;
        context.analyses.get::<Dependences>(&scop)?;
        for stmt in scop.stmts.keys() {
            scop.stmts[stmt].body = Body::Assign(stand_in(&mut scop, stmt)?);
        }
        schedule::Schedule.run(&mut scop, &mut context)?;
        let found = flatten(&scop.schedule);
        Ok((found != written).then(|| in_terms_of(found, &counters)))
    }

    fn add_threads(&self, items: &mut [Item], outside: &[&Head]) -> isl::Result<()> {
        for item in items {
            let Item::Loop(head, body) = item else { continue };
            let loops = [outside, &[&*head]].concat();
            let has_loop = body.iter().any(|item| matches!(item, Item::Loop(..)));
            if !self.carried(&loops)?.is_empty() || head.run == Run::Unrolled {
                self.add_threads(body, &loops)?;
            } else if has_loop || outside.is_empty() {
                head.run = Run::Threads;
            }
        }
        Ok(())
    }
}

/// The search chooses tiles of its own.
fn without_tiles(items: &[Item]) -> Vec<Item> {
    let strips =
        |expr: &Expr| expr.terms().iter().any(|term| matches!(term.factors[..], [Atom::Div(_)]));
    let untiled = |item: &Item| match item {
        Item::Loop(head, body) if head.exprs.values().any(strips) && has_only_loops(body) => {
            without_tiles(body)
        }
        Item::Loop(head, body) => vec![Item::Loop(head.clone(), without_tiles(body))],
        Item::Stmt(_) => vec![item.clone()],
    };
    items.iter().flat_map(untiled).collect()
}

fn has_only_loops(items: &[Item]) -> bool {
    items.iter().all(|item| matches!(item, Item::Loop(..)))
}

/// Makes the loops of `items` the source loops of `scop`, and returns them as such.
fn as_source(
    scop: &mut Scop,
    items: &[Item],
    outside: &[LoopId],
    counters: &BTreeMap<StmtId, Vec<Expr>>,
) -> isl::Result<Vec<Item>> {
    let mut written = Vec::new();
    for item in items {
        written.push(match item {
            Item::Loop(head, body) => {
                let loops = [outside, &[add_loop(scop)]].concat();
                let head = head.map(|_, _| Expr::counter(outside.len()));
                Item::Loop(head, as_source(scop, body, &loops, counters)?)
            }
            Item::Stmt(stmt) => {
                let (mut accesses, data) = (scop.accesses(*stmt)?, &mut scop.stmts[*stmt]);
                let change = map_of(&counters[stmt], &data.domain.space()?)?
                    .set_tuple_name(Dim::Out, &stmt.to_string())?;
                for access in &mut accesses {
                    access.relation = access.relation.apply_domain(&change)?;
                }
                data.domain = data.domain.apply(&change)?.gist_params(&scop.context)?;
                (data.loops, data.body) = (outside.to_vec(), Body::Opaque(accesses));
                if !is_small(&data.domain) {
                    return Err(isl::Error::Overflow);
                }
                item.clone()
            }
        });
    }
    Ok(written)
}

fn is_small(set: &Set) -> bool {
    Cond::from_set(set).is_ok_and(|all| all.exprs().iter().all(|it| it.height() <= MAX_MAGNITUDE))
}

/// Undoes [`as_source`].
fn in_terms_of(items: Vec<Item>, counters: &BTreeMap<StmtId, Vec<Expr>>) -> Vec<Item> {
    let convert = |item| match item {
        Item::Loop(head, body) => Item::Loop(
            head.map(|stmt, expr| expr.at(&counters[&stmt])),
            in_terms_of(body, counters),
        ),
        stmt => stmt,
    };
    items.into_iter().map(convert).collect()
}

/// A body that touches memory as `stmt` does. Of several writes, all but one count as reads.
fn stand_in(scop: &mut Scop, stmt: StmtId) -> isl::Result<Assignment> {
    let accesses = scop.accesses(stmt)?;
    let mut places = accesses.iter().map(|it| place(scop, it)).collect::<isl::Result<Vec<_>>>()?;
    let writes = (0..places.len()).filter(|&position| accesses[position].kind.writes());
    let target = match writes.max_by_key(|&position| places[position].counters().len()) {
        Some(position) => places.remove(position),
        None => Place::scalar(scop.add_temporary("unused", Type::F64), Type::F64),
    };
    // An accumulator is added last.
    places.sort_by_key(|place| place.same_as(&target));
    let (nodes, ty) = (&mut scop.nodes, target.ty);
    let mut reads: Vec<_> = places.into_iter().map(|it| nodes.add(Node::Read(it, None))).collect();
    let mut value = reads.pop().unwrap_or_else(|| nodes.add(Node::Const(ty, 0)));
    let one = nodes.add(Node::Const(ty, 1));
    if let [first, rest @ ..] = &reads[..] {
        let (&last, middle) = rest.split_last().unwrap_or((&one, &[]));
        let sum = |sum, &next| nodes.apply(Op::Binary(BinaryOp::FAdd), &[sum, next], ty);
        let factor = middle.iter().fold(*first, sum);
        value = nodes.apply(Op::Ternary(TernaryOp::MulAdd), &[factor, last, value], ty);
    }
    Ok(Assignment { target, value, guard: None })
}

/// Where `access` starts. A subscript that cannot be told is taken to be constant.
fn place(scop: &Scop, access: &Access) -> isl::Result<Place> {
    let (array, relation) = (&scop.arrays[access.array], &access.relation);
    let found = relation.lexmin().and_then(|first| functions(&first, &relation.domain()?));
    let mut subscripts = match found {
        Err(isl::Error::OverBudget) => return Err(isl::Error::OverBudget),
        other => other.unwrap_or(vec![Expr::from(0); relation.dim(Dim::Out)?]),
    };
    if let Storage::Memory { strides, .. } = &array.storage {
        for (subscript, stride) in subscripts.iter_mut().zip(strides) {
            if subscript.height() * stride.height() > MAX_MAGNITUDE {
                *subscript = Expr::from(0);
            }
        }
    }
    let ty = if array.element_bytes == 4 { Type::F32 } else { Type::F64 };
    Ok(Place { subscripts, ..Place::scalar(access.array, ty) })
}
