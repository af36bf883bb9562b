//! Loop counters, and the values that step along with them.

use super::pointer::by_parity;
use super::{Evolution, Form, Found};
use crate::analysis::LoopId;
use crate::expr::{Cond, Expr, Var};
use crate::ir::{BinaryOp, CastOp, Flags, InstData, Op, Terminator, Value};

/// The most buffers that may take turns.
const MAX_PERIOD: usize = 4;

impl Evolution<'_> {
    /// The first value of the counter of loop `id`, in terms of outer counters.
    pub fn counter_start(&mut self, id: LoopId) -> Form {
        if let Some(known) = self.starts.get(&id) {
            return known.clone();
        }
        let mut candidates =
            self.function.blocks[self.structure.loops.all[id].header].params.clone();
        candidates.sort_by_key(|&param| !self.decides_exit(param, id));
        let start = candidates.into_iter().find_map(|param| {
            let [(preheader, first), (_, next)] = self.structure.incoming(self.function, param)[..]
            else {
                return None;
            };
            let direction = self.unit_step(param, next)?;
            let form = self.form(first, preheader).ok()?;
            let expr = self.linearize(&(&form.expr * direction));
            expr.is_affine().then_some(Form { expr, ..form })
        });
        self.starts.entry(id).or_insert(start.unwrap_or(Form::exactly(0))).clone()
    }

    /// The form of a parameter of the header of loop `id`.
    pub(super) fn induction(&mut self, param: Value, id: LoopId) -> Found<Form> {
        let [(preheader, first), (latch, next)] = self.structure.incoming(self.function, param)[..]
        else {
            return Err(param);
        };
        let depth = self.structure.loops.all[id].depth;
        let (counter, start) = (Var::Counter(depth), self.counter_start(id));
        let first = self.form(first, preheader)?;
        if let Some(step) = self.step(param, next).or_else(|| self.hidden_step(param, next, latch))
        {
            let steps = Form::exactly(Expr::from(counter) - &start.expr);
            let advance =
                step.times(&steps, true).filter(|_| !step.expr.involves(|v| v == counter));
            let advance = advance.ok_or(param)?;
            let exact = first.exact && advance.exact;
            return Ok(Form::from_parts(&first.expr + &advance.expr, exact, &[&first, &advance]));
        }
        if let Some(form) = self.rotation(param, id, &(Expr::from(counter) - &start.expr)) {
            return Ok(form);
        }
        // It may trail another value by one iteration, and start where that one would have.
        let next = self.form(next, latch).map_err(|_| param)?;
        let at = |value: Expr| next.expr.substitute(&|var| (var == counter).then(|| value.clone()));
        if at(&start.expr - 1) == first.expr && next.needs.is_empty() {
            return Ok(Form::from_parts(
                at(Expr::from(counter) - 1),
                first.exact && next.exact,
                &[&first],
            ));
        }
        Err(param)
    }

    /// The form of a parameter that goes round a few values, as swapped pointers and toggled flags
    /// do. `round` counts the iterations from 0.
    fn rotation(&mut self, param: Value, id: LoopId, round: &Expr) -> Option<Form> {
        let header = self.structure.loops.all[id].header;
        let (mut values, mut current) = (Vec::new(), param);
        while values.is_empty() || current != param {
            let is_sibling = self.function.blocks[header].params.contains(&current);
            let [(preheader, first), (_, next)] =
                self.structure.incoming(self.function, current)[..]
            else {
                return None;
            };
            if !is_sibling || values.len() == MAX_PERIOD {
                return None;
            }
            values.push(self.form(first, preheader).ok()?);
            current = next;
            if let Some(second) = self.toggled(param, next, &values) {
                values.push(second);
                break;
            }
        }
        let phase = round.modulo(values.len() as i64);
        let cases = values.iter().map(|form| form.expr.clone()).enumerate().rev();
        let (_, expr) = cases.reduce(|(_, later), (turn, value)| {
            let (shared, own) = value.partition(|term| later.terms().contains(term));
            (turn, by_parity(&Cond::equal(&phase, turn as i64), own, later - &shared) + shared)
        })?;
        let exact = values.iter().all(|form| form.exact);
        Some(Form::from_parts(expr, exact, &values.iter().collect::<Vec<_>>()))
    }

    /// The second value of `param`, if `next` is `constant - param` or `param ^ constant`.
    fn toggled(&self, param: Value, next: Value, values: &[Form]) -> Option<Form> {
        let ([first], inst) = (values, self.function.def_inst(next)?) else { return None };
        let (ty, first) = (self.function.ty(param), first.expr.as_const()?);
        let second = match (&inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Xor), &[a, b]) if a == param => {
                first ^ self.function.as_int(b)?
            }
            (Op::Binary(BinaryOp::Sub), &[a, b]) if b == param => {
                self.function.as_int(a)?.wrapping_sub(first)
            }
            _ => return None,
        };
        let second = i32::try_from(ty.signed(ty.truncate(second as u64))).ok()?;
        Some(Form::exactly(i64::from(second)))
    }

    /// What is added to `param` on the way to `next`; exact if no addition can wrap.
    fn step(&mut self, param: Value, mut next: Value) -> Option<Form> {
        let mut step = Form::exactly(0);
        while next != param {
            let same = self.low_bits_of(next, param);
            if same != next {
                (step.exact, next) = (false, same);
                continue;
            }
            let inst = self.function.def_inst(next)?;
            let (sign, [rest, added]) = match (&inst.op, &inst.args[..]) {
                (Op::Binary(BinaryOp::Add), &[a, b]) if b == param => (1, [b, a]),
                (Op::Binary(BinaryOp::Add) | Op::PtrAdd, &[a, b]) => (1, [a, b]),
                (Op::Binary(BinaryOp::Sub), &[a, b]) => (-1, [a, b]),
                _ => return None,
            };
            let added = self.form(added, self.home(param)).ok()?;
            let exact = step.exact && added.exact && inst.flags.has(Flags::NSW);
            step = Form::from_parts(&step.expr + &added.expr * sign, exact, &[&step, &added]);
            next = rest;
        }
        Some(step)
    }

    /// `value`, less the casts that keep as many bits as `param` has. C adds to a `short` as an `int`.
    fn low_bits_of(&self, mut value: Value, param: Value) -> Value {
        let keeps_bits = |inst: &&InstData| {
            matches!(inst.op, Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt))
                && self.function.ty(inst.args[0]).bits() >= self.function.ty(param).bits()
        };
        while let Some(cast) = self.function.def_inst(value).filter(keeps_bits) {
            value = cast.args[0];
        }
        value
    }

    /// 1 or -1, if `next` is plainly `param` plus that.
    fn unit_step(&self, param: Value, next: Value) -> Option<i64> {
        let inst = self.function.def_inst(self.low_bits_of(next, param))?;
        let is_param = |value| self.low_bits_of(value, param) == param;
        let step = match (&inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Add), &[a, b]) if is_param(a) => self.function.as_int(b)?,
            (Op::Binary(BinaryOp::Sub), &[a, b]) if is_param(a) => {
                self.function.as_int(b)?.checked_neg()?
            }
            _ => return None,
        };
        matches!(step, 1 | -1).then_some(step)
    }

    /// The conditions of the branches out of loop `id`.
    pub(super) fn exit_tests(&self, id: LoopId) -> Vec<Value> {
        let loops = &self.structure.loops;
        let mut tested = Vec::new();
        for &block in &loops.all[id].blocks {
            if let Terminator::Branch(cond, edges) = &self.function.blocks[block].terminator
                && edges.iter().any(|edge| !loops.contains(Some(id), edge.to))
            {
                tested.push(*cond);
            }
        }
        tested
    }

    /// Whether a branch out of loop `id` tests `param`, or something a few operations away from it.
    fn decides_exit(&self, param: Value, id: LoopId) -> bool {
        let mut tested = self.exit_tests(id);
        (0..4).any(|_| {
            let insts = tested.iter().filter_map(|&value| self.function.def_inst(value));
            tested = insts.flat_map(|inst| inst.args.clone()).collect();
            tested.contains(&param)
        })
    }
}
