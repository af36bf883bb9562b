//! How each parameter is computed ahead of the region.
//!
//! An operation that may trap, such as a load, is computed only for those values of the earlier
//! parameters at which the original runs it too.

use super::{Builder, Built};
use crate::analysis::{Gate, Symbol};
use crate::expr::{Cond, ParamId, Var, params_of};
use crate::ir::{Flags, Type, Value, ValueDef};
use crate::isl::{Dim, Set};
use crate::scop::rejection::describe;
use crate::scop::{AssumptionKind, Param, ParamSource, Reason};

impl Builder<'_> {
    /// Records that the model relies on `param`, and so on all that it is computed from.
    pub(super) fn use_param(&mut self, param: ParamId) {
        if !self.used.insert(param) {
            return;
        }
        match self.evolution.symbols[param].clone() {
            Symbol::Formula(formula) => self.use_vars(formula.vars()),
            Symbol::Row(_) => unreachable!("a row pointer is only ever the base of an address"),
            Symbol::Value(value) => {
                for operand in self.operand_params(value) {
                    self.use_param(operand);
                }
            }
        }
    }

    /// The parameter that holds `value`, if the model relies on one.
    pub(super) fn used_param(&self, value: Value) -> Option<ParamId> {
        self.evolution.known_param(value).filter(|param| self.used.contains(param))
    }

    /// Whether `param` is an input or a constant, which costs nothing to rely on.
    pub(super) fn is_plain_param(&self, param: ParamId) -> bool {
        match &self.evolution.symbols[param] {
            Symbol::Value(value) => self.function.def_inst(*value).is_none(),
            Symbol::Formula(_) | Symbol::Row(_) => false,
        }
    }

    fn operand_params(&mut self, value: Value) -> Vec<ParamId> {
        let args = self.function.def_inst(value).map_or(&[][..], |inst| &inst.args);
        let param = |&arg: &Value| {
            let first =
                self.evolution.invariance.first(arg).expect("its operands are invariant too");
            self.evolution.param(Symbol::Value(first))
        };
        args.iter().map(param).collect()
    }

    pub(super) fn define_params(&mut self) -> Built<()> {
        let mut order: Vec<ParamId> = self.used.iter().copied().collect();
        order.sort_by_key(|&param| self.readiness(param));
        for param in self.evolution.symbols.keys() {
            let (ty, source) = match self.evolution.symbols[param].clone() {
                Symbol::Formula(formula) => (Type::I64, ParamSource::Formula(formula)),
                Symbol::Row(_) => (Type::PTR, ParamSource::Const(0)),
                Symbol::Value(value) => {
                    let earlier =
                        order.iter().position(|&other| other == param).map(|at| &order[..at]);
                    let source = match earlier {
                        Some(earlier) => self.source_of(value, earlier)?,
                        None => ParamSource::Const(0),
                    };
                    (self.function.ty(value), source)
                }
            };
            self.scop.params.push(Param { name: self.param_name(param), ty, source });
        }
        self.scop.param_order = order;
        Ok(())
    }

    /// A key that sorts each parameter after those that it is computed from.
    fn readiness(&self, param: ParamId) -> (usize, usize, bool) {
        match &self.evolution.symbols[param] {
            Symbol::Value(value) => {
                let (block, index) = self.structure.definition(self.function, *value);
                let computed = self.function.def_inst(*value).is_some();
                (self.structure.position(block), index + usize::from(computed), false)
            }
            Symbol::Formula(formula) | Symbol::Row(formula) => {
                let operands = formula.vars().into_iter().filter_map(Var::as_param);
                let (block, index, _) =
                    operands.map(|it| self.readiness(it)).max().unwrap_or_default();
                (block, index, true)
            }
        }
    }

    fn source_of(&mut self, value: Value, earlier: &[ParamId]) -> Built<ParamSource> {
        let function = self.function;
        let inst = match function.values[value].def {
            ValueDef::Const(bits) => return Ok(ParamSource::Const(bits)),
            ValueDef::Param(_, position) => return Ok(ParamSource::Input(position)),
            ValueDef::Inst(inst) => &function.insts[inst],
        };
        let when = if inst.op.is_speculatable() {
            Cond::TRUE
        } else {
            self.when_computed(value, earlier)?
        };
        let args = self.operand_params(value);
        Ok(ParamSource::Apply { op: inst.op.clone(), flags: inst.flags & Flags::FAST, args, when })
    }

    /// When the original computes `value`, as far as the `earlier` parameters tell. That it does so
    /// at no other time is assumed.
    fn when_computed(&mut self, value: Value, earlier: &[ParamId]) -> Built<Cond> {
        let not_hoistable =
            || Reason::NotHoistable(describe(self.function, value)).at(self.function, value);
        let mut certain = Set::empty(&self.scop.context.space()?)?;
        let mut possible = certain.clone();
        for twin in self
            .function
            .values
            .keys()
            .filter(|&twin| self.evolution.invariance.first(twin) == Some(value))
        {
            let (block, _) = self.structure.definition(self.function, twin);
            // A header runs even if its loop never ends, which its own domain leaves out.
            let mut path = std::iter::successors(Some(block), |&step| self.parent(step));
            let decisive = path.find(|&step| !matches!(*self.structure.gate(step), Gate::Open));
            let runs =
                self.domain(decisive.unwrap_or(self.function.entry())).params()?.coalesce()?;
            let mut known = runs.clone();
            for (position, var) in params_of(&runs)?.into_iter().enumerate().rev() {
                if var.as_param().is_none_or(|param| !earlier.contains(&param)) {
                    known = known.project_out(Dim::Param, position, 1)?;
                }
            }
            if !self.is_uncertain(block, None) && known.is_subset(&runs)? {
                certain = certain.union(&known)?;
            } else if twin == value {
                return Err(not_hoistable());
            } else {
                possible = possible.union(&runs)?;
            }
        }
        self.forbid(AssumptionKind::Size, &possible.subtract(&certain)?)?;
        Ok(Cond::from_set(&certain.coalesce()?)?)
    }
}
