//! What values are once their loop has ended, as with a pointer that walks on through a whole nest.

use super::{Evolution, Form, Need, Symbol, Test};
use crate::analysis::LoopId;
use crate::expr::{Cond, Expr, Var};
use crate::ir::{Block, Terminator, Value, ValueDef};

impl Evolution<'_> {
    /// Whether loop `id` ends whatever the parameters: its counter rises past a bound.
    pub fn surely_ends(&mut self, id: LoopId) -> bool {
        let counter = Var::Counter(self.structure.loops.all[id].depth);
        let rises = |expr: &Expr| {
            expr.linear_in(counter)
                .is_some_and(|(slope, _)| slope.as_const().is_some_and(|it| it > 0))
        };
        self.leaving(id).is_some_and(|test| {
            test.exact
                && test.needs.is_empty()
                && matches!(&test.if_true, Cond::NonNeg(it) if rises(it))
        })
    }

    /// When loop `id` is left, if it has one way out, and every iteration gets there.
    fn leaving(&mut self, id: LoopId) -> Option<Test> {
        let (function, structure) = (self.function, self.structure);
        let (the_loop, loops) = (&structure.loops.all[id], &structure.loops);
        let leaves = |to: Block| !loops.contains(Some(id), to) && !function.is_dead_end(to);
        let mut exits = the_loop.blocks.iter().filter(|&&it| function.successors(it).any(leaves));
        let from = *exits.next().filter(|_| exits.next().is_none())?;
        let mut latches =
            structure.cfg.preds(the_loop.header).iter().filter(|&&it| loops.contains(Some(id), it));
        let Terminator::Branch(cond, [then, _]) = &function.blocks[from].terminator else {
            return None;
        };
        if loops.of(from) != Some(id) || !latches.all(|&it| structure.cfg.dominates(from, it)) {
            return None;
        }
        Some(self.test(*cond, from).is(leaves(then.to)))
    }

    /// The last value of the counter of loop `id`, if a simple test decides it.
    fn last_counter(&mut self, id: LoopId) -> Option<Form> {
        let (test, start) = (self.leaving(id)?, self.counter_start(id));
        let counter = Var::Counter(self.structure.loops.all[id].depth);
        // An unsigned test also leaves at a negative counter, which one that starts at 0 never is.
        let is_behind = |cond: &Cond| match cond {
            Cond::NonNeg(expr) => expr.linear_in(counter).is_some_and(|(slope, rest)| {
                slope.as_const().is_some_and(|it| it < 0)
                    && (slope * &start.expr + rest).as_const().is_some_and(|it| it < 0)
            }),
            _ => false,
        };
        let leaving = match test.if_true {
            Cond::Any(parts) => Cond::any(parts.into_iter().filter(|part| !is_behind(part))),
            other => other,
        };
        let (Cond::NonNeg(expr) | Cond::Zero(expr)) = &leaving else { return None };
        let (slope, rest) = expr.linear_in(counter).filter(|_| test.exact && expr.is_affine())?;
        let slope = slope.as_const().filter(|&slope| slope != 0)?;
        let last = match leaving {
            Cond::NonNeg(_) if slope < 0 => return None,
            _ => (-&rest * slope.signum()).ceil_div(slope.abs()),
        };
        let at_last = |var| (var == counter).then(|| last.clone());
        let reached = Cond::all([Cond::le(&start.expr, &last), leaving.substitute(&at_last)]);
        let mut needs: Vec<Need> = test.needs.iter().map(|it| it.substitute(&at_last)).collect();
        needs.extend(start.needs);
        needs.extend((!reached.is_true()).then_some(Need::Holds(reached)));
        Some(Form { expr: last, exact: true, needs })
    }

    /// The `form` of `value`, as `block` sees it after the loops around `value` have ended.
    pub(super) fn after_loops(
        &mut self,
        mut form: Form,
        value: Value,
        block: Block,
    ) -> Option<Form> {
        let loops = &self.structure.loops;
        if self.has_row(&form.expr) {
            return None;
        }
        let ended = loops.around(self.home(value)).into_iter().rev();
        for id in ended.take_while(|&id| !loops.contains(Some(id), block)) {
            let last = self.last_counter(id)?;
            let at_last =
                |var| (var == Var::Counter(loops.all[id].depth)).then(|| last.expr.clone());
            if form.expr.height() * last.expr.height() > super::MAX_HEIGHT {
                return None;
            }
            form.needs = form.needs.iter().map(|need| need.substitute(&at_last)).collect();
            form = Form::from_parts(form.expr.substitute(&at_last), form.exact, &[&form, &last]);
        }
        Some(form)
    }

    /// What an iteration adds to `param`, by whatever way. It takes `param` for a parameter, works
    /// out `next`, and forgets all that it learnt on the way.
    pub(super) fn hidden_step(&mut self, param: Value, next: Value, latch: Block) -> Option<Form> {
        let is_sibling = matches!(self.function.values[next].def, ValueDef::Param(block, _) if block == self.home(param));
        self.attempts = self.attempts.checked_sub(1).filter(|_| !is_sibling)?;
        let known = (self.forms.clone(), self.tests.clone(), self.starts.clone());
        let itself = Var::Param(self.param(Symbol::Value(param)));
        // What failed inside the loop may have failed only because it is waiting for `param`.
        let (function, structure, header) = (self.function, self.structure, self.home(param));
        let is_inside = |value: &Value| {
            structure
                .loops
                .contains(structure.loops.of(header), structure.definition(function, *value).0)
                && !function.blocks[header].params.contains(value)
        };
        self.forms.retain(|value, form| form.is_ok() || !is_inside(value));
        self.tests.retain(|value, test| test.exact || !is_inside(value));
        self.forms.insert(param, Ok(Form::exactly(itself)));
        let next = self.form(next, latch);
        (self.forms, self.tests, self.starts) = known;
        let mut step = next.ok()?;
        step.expr = step.expr - itself;
        let counter = Var::Counter(self.structure.loops.depth(latch) - 1);
        let varies = |var| var == counter || self.stands_on(var, itself);
        let is_steady = !step.expr.involves(|var| varies(var) || self.is_pointer(var))
            && !step.needs.iter().any(|need| need.involves(varies));
        is_steady.then_some(step)
    }

    /// Whether `var` is `other`, or is defined in terms of it.
    fn stands_on(&self, var: Var, other: Var) -> bool {
        let Var::Param(param) = var else { return false };
        match &self.symbols[param] {
            Symbol::Formula(expr) | Symbol::Row(expr) => {
                expr.involves(|it| self.stands_on(it, other))
            }
            Symbol::Value(_) => var == other,
        }
    }
}
