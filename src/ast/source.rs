//! Leads from a generated loop back to the loop of the source that it steps through.

use super::{Ast, Loop};
use crate::expr::{Expr, Var};
use crate::ir::Directives;
use crate::scop::{LoopId, Scop};

/// `unroll all` applies to loops of at most this many iterations.
const MAX_FULL_UNROLL: i64 = 1024;

impl Loop {
    /// The source loop whose counter this one's is, for some statement inside.
    pub fn source(&self, scop: &Scop) -> Option<LoopId> {
        counted(&self.body, &[self.counter], scop)
    }

    /// How often to unroll it, if the user has a say in its shape.
    pub fn asked_unroll(&self, scop: &Scop) -> Option<u32> {
        if scop.loops.values().all(|source| source.hints.directives.is_empty()) {
            return None;
        }
        let asked = match self.source(scop).and_then(|id| scop.loops[id].hints.directives.unroll) {
            Some(Directives::ALL) => (&self.high - &self.low + 1)
                .as_const()
                .filter(|trips| (1..=MAX_FULL_UNROLL).contains(trips))
                .map(|trips| trips as u32),
            other => other,
        };
        // A loop with no count would be left to LLVM's vectorizer.
        asked.or(must_stay_scalar(&self.body, scop).then_some(1))
    }

    /// The same for a plain loop, which may be a jammed one that has sunk to the bottom of its nest.
    pub fn asked_plain_unroll(&self, scop: &Scop) -> Option<u32> {
        let sunk = self.source(scop).filter(|_| !self.body.has_loop());
        let rows = sunk.and_then(|id| scop.loops[id].hints.directives.jam);
        rows.filter(|&rows| rows > 1).or_else(|| self.asked_unroll(scop))
    }
}

/// `names` all hold the same value.
fn counted(ast: &Ast, names: &[Var], scop: &Scop) -> Option<LoopId> {
    let is_named = |value: &Expr| names.iter().any(|&name| *value == name.into());
    match ast {
        Ast::Stmt(stmt, counters, _) => {
            scop.stmts[*stmt].loops.get(counters.iter().position(is_named)?).copied()
        }
        Ast::Let(bindings, body) => {
            let copies = bindings.iter().filter(|(_, value)| is_named(value)).map(|(var, _)| *var);
            counted(body, &copies.chain(names.iter().copied()).collect::<Vec<_>>(), scop)
        }
        other => other.children().into_iter().find_map(|child| counted(child, names, scop)),
    }
}

fn must_stay_scalar(ast: &Ast, scop: &Scop) -> bool {
    match ast {
        Ast::Stmt(stmt, ..) => {
            scop.stmts[*stmt].loops.iter().any(|&id| scop.loops[id].hints.directives.scalar)
        }
        other => other.children().into_iter().any(|child| must_stay_scalar(child, scop)),
    }
}
