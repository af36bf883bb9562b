//! Edits of the schedule. Each works on a copy, which is checked before it takes over.

use std::ops::RangeInclusive;

use super::order::{self, Head, Item, Run, loops_around, nest};
use super::subscripts::MAX_HEIGHT;
use super::{Error, Model, Violation, check};
use crate::scop::StmtId;

const MAX_DEPTH: usize = 2 * super::notation::MAX_DIMS;
const MAX_FACTOR: i64 = 1 << 20;
const MAX_UNROLL: i64 = 64;

/// A loop is named by a statement inside it and by its depth in the current schedule, 0 being the
/// outermost. An edit applies to all the statements in the loop.
///
/// An edit that would break a dependence fails with [`Error::Illegal`], which names it.
impl Model {
    /// Cuts perfectly nested loops, from `depth` inwards, into tiles of these sizes. The loops over
    /// the tiles take their depths, and they move inwards by `sizes.len()`.
    pub fn tile(&mut self, statement: &str, depth: usize, sizes: &[i64]) -> Result<(), Error> {
        sizes.iter().try_for_each(|&size| within("a tile size", size, 1..=MAX_FACTOR))?;
        self.edit_band(statement, depth, sizes.len(), |heads| {
            let cut = |(head, &size): (&mut Head, &i64)| strip(head, size);
            let tiles: Vec<Head> = heads.iter_mut().zip(sizes).map(cut).collect();
            heads.splice(..0, tiles);
        })
    }

    /// Swaps two loops of a perfect nest.
    pub fn interchange(&mut self, statement: &str, one: usize, other: usize) -> Result<(), Error> {
        let gap = one.abs_diff(other);
        self.edit_band(statement, one.min(other), gap.saturating_add(1), |heads| heads.swap(0, gap))
    }

    /// Adds `factor` times the counter of the loop at depth `outer` to that of the loop at `depth`.
    pub fn skew(
        &mut self,
        statement: &str,
        depth: usize,
        outer: usize,
        factor: i64,
    ) -> Result<(), Error> {
        within("the factor", factor, -MAX_FACTOR..=MAX_FACTOR)?;
        let stmt = self.find_loop(statement, depth)?;
        if outer >= depth {
            return Err(Error::Inapplicable(format!("loop {outer} is not around loop {depth}")));
        }
        let by = loops_around(&self.order, stmt)[outer].clone();
        self.edit_band(statement, depth, 1, |heads| {
            heads[0].exprs = heads[0].map(|stmt, expr| expr + &by.exprs[&stmt] * factor).exprs;
        })
    }

    /// Adds `offset` to the counter of a loop, which can make a fusion legal.
    pub fn shift(&mut self, statement: &str, depth: usize, offset: i64) -> Result<(), Error> {
        within("the offset", offset, -MAX_FACTOR..=MAX_FACTOR)?;
        self.edit_band(statement, depth, 1, |heads| {
            heads[0].exprs = heads[0].map(|_, expr| expr + offset).exprs;
        })
    }

    /// Runs a loop backwards.
    pub fn reverse(&mut self, statement: &str, depth: usize) -> Result<(), Error> {
        self.edit_band(statement, depth, 1, |heads| {
            heads[0].exprs = heads[0].map(|_, expr| -expr).exprs;
        })
    }

    /// Joins the loop around `first` and the loop around `second`, which comes right after it.
    pub fn fuse(&mut self, first: &str, second: &str, depth: usize) -> Result<(), Error> {
        let follower = self.find_loop(second, depth)?;
        self.edit(first, depth, |items, at| match &mut items[at..] {
            [Item::Loop(head, body), Item::Loop(next, more), ..]
                if next.exprs.contains_key(&follower) =>
            {
                head.exprs.append(&mut next.exprs);
                body.append(more);
                items.remove(at + 1);
                Ok(())
            }
            _ => Err(format!("loop {depth} of {second} does not come right after that of {first}")),
        })
    }

    /// Gives each statement or loop that is directly inside a loop its own copy of that loop.
    pub fn distribute(&mut self, statement: &str, depth: usize) -> Result<(), Error> {
        self.edit(statement, depth, |items, at| {
            if let Item::Loop(head, body) = items[at].clone() {
                items.splice(at..=at, body.into_iter().map(|item| head.around(vec![item])));
            }
            Ok(())
        })
    }

    /// Repeats the body of a loop `factor` times. The copies count as a loop at `depth + 1`, which
    /// [`Model::interchange`] can move inwards to jam them.
    pub fn unroll(&mut self, statement: &str, depth: usize, factor: i64) -> Result<(), Error> {
        within("the factor", factor, 1..=MAX_UNROLL)?;
        self.edit_band(statement, depth, 1, |heads| {
            let steps = strip(&mut heads[0], factor);
            heads[0].run = Run::Unrolled;
            heads.insert(0, steps);
        })
    }

    /// Asks for a loop to run on several threads. Later edits must keep it free of dependences.
    pub fn parallelize(&mut self, statement: &str, depth: usize) -> Result<(), Error> {
        self.edit_band(statement, depth, 1, |heads| heads[0].run = Run::Threads)
    }

    /// The statement, if it has a loop at `depth`.
    fn find_loop(&self, statement: &str, depth: usize) -> Result<StmtId, Error> {
        let Some(stmt) = self.scop.stmts.keys().find(|&stmt| self.names.stmts[stmt] == statement)
        else {
            let name = super::notation::quoted(statement);
            return Err(Error::Inapplicable(format!("there is no statement {name}")));
        };
        let count = loops_around(&self.order, stmt).len();
        if depth >= count {
            let cause = format!("{statement} is in {count} loops, so none has depth {depth}");
            return Err(Error::Inapplicable(cause));
        }
        Ok(stmt)
    }

    /// `change` gets the sequence that holds the loop, and its position there.
    fn edit(
        &mut self,
        statement: &str,
        depth: usize,
        change: impl FnOnce(&mut Vec<Item>, usize) -> Result<(), String>,
    ) -> Result<(), Error> {
        self.refill_budget();
        let (stmt, mut order) = (self.find_loop(statement, depth)?, self.order.clone());
        let position = |items: &[Item]| items.iter().take_while(|item| !item.holds(stmt)).count();
        let mut items = &mut order;
        for _ in 0..depth {
            let at = position(items);
            let Item::Loop(_, body) = &mut items[at] else {
                unreachable!("it has that many loops")
            };
            items = body;
        }
        let at = position(items);
        change(items, at).map_err(Error::Inapplicable)?;
        self.commit(order)
    }

    /// `change` gets `count` perfectly nested loops, the outermost first.
    fn edit_band(
        &mut self,
        statement: &str,
        depth: usize,
        count: usize,
        change: impl FnOnce(&mut Vec<Head>),
    ) -> Result<(), Error> {
        self.find_loop(statement, depth.saturating_add(count.saturating_sub(1)))?;
        self.edit(statement, depth, |items, at| {
            let (mut heads, mut body) = (Vec::new(), vec![items[at].clone()]);
            while heads.len() < count {
                let Ok([Item::Loop(head, inner)]) = <[Item; 1]>::try_from(body) else {
                    let outer = depth + heads.len() - 1;
                    return Err(format!(
                        "loop {outer} of {statement} holds more than one loop; distribute it first"
                    ));
                };
                heads.push(head);
                body = inner;
            }
            change(&mut heads);
            items.splice(at..=at, nest(&heads, body));
            Ok(())
        })
    }

    /// Takes `order` as the schedule, if it is legal.
    pub(super) fn commit(&mut self, order: Vec<Item>) -> Result<(), Error> {
        let unrolls = self.check_loops(&order, &[])?;
        check(&self.scop, &self.names, &self.dependences, &order::tree(&self.scop, &order))?;
        if unrolls && self.generate(&order).is_err() {
            return Err(Error::Inapplicable("it would unroll too many iterations".into()));
        }
        self.order = order;
        Ok(())
    }

    /// Checks each loop by itself. Returns whether any is unrolled.
    fn check_loops(&self, items: &[Item], outside: &[&Head]) -> Result<bool, Error> {
        let mut unrolls = false;
        for item in items {
            let Item::Loop(head, body) = item else { continue };
            let loops = [outside, &[head]].concat();
            if loops.len() > MAX_DEPTH || head.exprs.values().any(|it| it.height() > MAX_HEIGHT) {
                return Err(Error::TooLarge(
                    "the schedule is too deep, or its numbers too large".into(),
                ));
            }
            if head.run == Run::Threads
                && let Some((dependence, pairs)) = self.carried(&loops)?.first()
            {
                let violation = Violation::new(&self.names, dependence, pairs)?;
                return Err(Error::Illegal(Box::new(violation)));
            }
            unrolls |= self.check_loops(body, &loops)? || head.run == Run::Unrolled;
        }
        Ok(unrolls)
    }
}

/// The loop over strips of `head`. Threads move out to it.
fn strip(head: &mut Head, size: i64) -> Head {
    let mut strips = head.map(|_, expr| expr.div(size));
    if head.run == Run::Threads {
        std::mem::swap(&mut strips.run, &mut head.run);
    }
    strips
}

fn within(what: &str, value: i64, range: RangeInclusive<i64>) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Error::Inapplicable(format!("{what} must be from {least} to {most}, not {value}")))
}
