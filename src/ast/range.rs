//! Proves that the bounds and conditions of the generated loops cannot overflow.

use std::collections::HashMap;

use super::{Ast, IslAst, Loop, Range, Sweep};
use crate::expr::{Cond, Expr, Var};
use crate::isl::{Error, Result};
use crate::scop::MAX_PARAM_BITS;

/// Leaves room for code generation to add and subtract a few bounds.
const LIMIT: f64 = (1u64 << 60) as f64;

pub(super) fn check(ast: &IslAst) -> Result<()> {
    let bound = |bits: u32| 2f64.powi(bits.min(MAX_PARAM_BITS) as i32);
    let params = ast.scop.params.iter().map(|(id, param)| (Var::Param(id), bound(param.ty.bits())));
    let setup = ast.setup.iter().map(|(var, _)| (*var, bound(MAX_PARAM_BITS)));
    Magnitudes(params.chain(setup).collect()).node(&ast.root)
}

struct Magnitudes(HashMap<Var, f64>);

impl Magnitudes {
    fn of(&self, expr: &Expr) -> Result<f64> {
        let of = |var| self.0.get(&var).copied().unwrap_or(f64::INFINITY);
        expr.magnitude(&of, LIMIT).ok_or(Error::Overflow)
    }

    fn cond(&self, cond: &Cond) -> Result<()> {
        cond.exprs().into_iter().try_for_each(|expr| self.of(expr).map(drop))
    }

    fn between(&mut self, vars: &[Var], low: &Expr, high: &Expr) -> Result<()> {
        let magnitude = self.of(low)?.max(self.of(high)?);
        self.0.extend(vars.iter().map(|&var| (var, magnitude)));
        Ok(())
    }

    fn range(&mut self, Range { low, high, first, last }: &Range) -> Result<()> {
        self.between(&[*first, *last], low, high)
    }

    fn node(&mut self, ast: &Ast) -> Result<()> {
        match ast {
            Ast::Block(_) | Ast::Team(..) => {}
            Ast::Stmt(_, counters, _) => {
                counters.iter().try_for_each(|expr| self.of(expr).map(drop))?
            }
            Ast::If(cond, ..) => self.cond(cond)?,
            Ast::Let(bindings, _) => {
                bindings.iter().try_for_each(|(var, value)| self.between(&[*var], value, value))?
            }
            Ast::For(each, _) | Ast::Rows { each, .. } | Ast::Lanes { each, .. } => {
                let Loop { counter, low, high, .. } = each;
                if let Ast::Lanes { core: Some(core), .. } = ast {
                    self.between(&[core.0.counter], &core.0.low, &core.0.high)?;
                    self.cond(&core.1)?;
                    self.node(&core.0.body)?;
                }
                self.between(&[*counter], low, high)?;
            }
            Ast::Tiles { range, .. } | Ast::Threads { range, .. } => self.range(range)?,
            Ast::Sweep(sweep) => {
                let Sweep { rows, steps, row, each, occupied, .. } = &**sweep;
                self.range(rows)?;
                self.range(steps)?;
                self.between(&[*row], &rows.low, &rows.high)?;
                self.between(&[each.counter], &each.low, &each.high)?;
                self.cond(occupied)?;
            }
            Ast::Bisect(bisection) => {
                bisection.ranges.iter().try_for_each(|range| self.range(range))?;
                [&bisection.occupied, &bisection.tangled]
                    .into_iter()
                    .chain(&bisection.helps)
                    .try_for_each(|cond| self.cond(cond))?;
            }
        }
        ast.children().into_iter().try_for_each(|child| self.node(child))
    }
}
