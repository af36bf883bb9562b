//! Generated loops for a person: named after the source's, and with their statements written out.

use std::collections::BTreeMap;

use super::steps::how_it_runs;
use super::text::{self, Printer};
use crate::ast::{Ast, IslAst, Loop, Range};
use crate::expr::{Atom, Expr, Var};
use crate::scop::{LoopKind, Scop};

pub(super) fn print(ast: &IslAst) -> String {
    let mut writer = Writer { scop: &ast.scop, lines: Vec::new() };
    let mut scope = Scope::default();
    // Most of the setup is the sizes of buffers, which the loops do not show.
    for (var, value) in &ast.setup {
        scope.values.insert(*var, scope.resolve(value));
    }
    writer.node(&ast.root, &scope);
    writer.lines.join("\n")
}

#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    names: BTreeMap<Var, String>,
    /// The variables that only stand for expressions.
    values: BTreeMap<Var, Expr>,
}

impl Scope {
    fn resolve(&self, expr: &Expr) -> Expr {
        expr.substitute(&|var| self.values.get(&var).cloned())
    }

    fn deeper(&self) -> Scope {
        Scope { depth: self.depth + 1, ..self.clone() }
    }

    /// Gives `var` the name `wish`, with primes if that is taken.
    fn name(&mut self, var: Var, mut wish: String) -> String {
        while self.names.values().any(|taken| *taken == wish) {
            wish.push('\'');
        }
        self.names.insert(var, wish.clone());
        wish
    }
}

struct Writer<'a> {
    scop: &'a Scop,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn line(&mut self, scope: &Scope, text: &str) {
        self.lines.push("  ".repeat(scope.depth) + text);
    }

    fn text(&self, scope: &Scope, printed: &dyn std::fmt::Display) -> String {
        text::renamed(self.scop, printed, &|var| match var {
            Var::Row => Some("row".into()),
            _ => scope.names.get(&var).cloned(),
        })
    }

    fn expr(&self, scope: &Scope, expr: &Expr) -> String {
        self.text(scope, &scope.resolve(expr))
    }

    fn node(&mut self, ast: &Ast, scope: &Scope) {
        match ast {
            Ast::Stmt(_, counters, Some(assignment)) => {
                let expr = |expr: &Expr| self.expr(scope, &expr.at(counters));
                let text = Printer { scop: self.scop, expr: &expr }.assignment(assignment);
                self.line(scope, &text);
            }
            Ast::If(cond, then, otherwise) => {
                let cond = self.text(scope, &cond.map(&mut |expr| scope.resolve(expr)));
                self.line(scope, &format!("if ({cond})"));
                self.node(then, &scope.deeper());
                if !matches!(&**otherwise, Ast::Block(parts) if parts.is_empty()) {
                    self.line(scope, "else");
                    self.node(otherwise, &scope.deeper());
                }
            }
            Ast::Let(bindings, body) => {
                let mut inner = scope.clone();
                inner.values.extend(bindings.iter().map(|(var, it)| (*var, scope.resolve(it))));
                self.node(body, &inner);
            }
            Ast::For(each, 1) => self.each(each, None, scope),
            Ast::For(each, step) => self.each(each, Some(format!("in steps of {step}")), scope),
            Ast::Rows { each, rows, .. } => {
                self.each(each, how_it_runs(LoopKind::Jam(*rows)), scope)
            }
            &Ast::Lanes { ref each, lanes, vectors, .. } => {
                self.each(each, how_it_runs(LoopKind::Lanes { lanes, vectors }), scope)
            }
            Ast::Tiles { range, size, body, .. } => {
                let how = match scope.resolve(size).as_const() {
                    Some(size) => format!("tiles of up to {size}"),
                    None => "tiles, sized at run time".into(),
                };
                let mut inner = scope.deeper();
                let pieces = self.pieces(range, body, &mut inner);
                self.line(scope, &format!("for {pieces}  // {how}"));
                self.node(body, &inner);
            }
            Ast::Threads { range, body, .. } => {
                let mut inner = scope.deeper();
                let pieces = self.pieces(range, body, &mut inner);
                self.line(scope, &format!("for {pieces}  // on threads"));
                self.node(body, &inner);
            }
            Ast::Team(_, body) => self.node(body, scope),
            Ast::Sweep(sweep) => {
                let (Range { low, high, .. }, lanes, vectors) =
                    (sweep.rows.clone(), sweep.lanes, sweep.vectors);
                let rows = Loop {
                    counter: sweep.row,
                    low,
                    high,
                    body: Box::new(Ast::For(sweep.each.clone(), 1)),
                };
                self.each(&rows, how_it_runs(LoopKind::Sweep { lanes, vectors }), scope)
            }
            Ast::Bisect(bisection) => {
                let mut inner = scope.deeper();
                let sides = bisection.ranges.iter();
                let sides: Vec<String> =
                    sides.map(|it| self.pieces(it, &bisection.base, &mut inner)).collect();
                self.line(scope, &format!("for {}  // halved again and again", sides.join(", ")));
                self.line(&inner, "if (the box is free of dependences)");
                self.node(&bisection.bulk, &inner.deeper());
                self.line(&inner, "else");
                self.node(&bisection.base, &inner.deeper());
            }
            other => other.children().into_iter().for_each(|child| self.node(child, scope)),
        }
    }

    fn each(&mut self, each: &Loop, how: Option<String>, scope: &Scope) {
        let mut inner = scope.deeper();
        let name = inner.name(each.counter, self.name_of(each));
        let (low, high) = (self.expr(scope, &each.low), self.expr(scope, &each.high));
        let how = how.map(|how| format!("  // {how}")).unwrap_or_default();
        self.line(scope, &format!("for {name} = {low} .. {high}{how}"));
        self.node(&each.body, &inner);
    }

    /// A loop that has been skewed, or is new, has no plain name.
    fn name_of(&self, each: &Loop) -> String {
        let name = each.source(self.scop).map(|id| &self.scop.loops[id].name);
        name.filter(|name| !name.contains(' ')).cloned().unwrap_or("w".into())
    }

    /// Names the ends of a piece after the loop that goes over it.
    fn pieces(&self, range: &Range, body: &Ast, inner: &mut Scope) -> String {
        let (low, high) = (self.expr(inner, &range.low), self.expr(inner, &range.high));
        let stem = bounded(body, range).map_or("w".into(), |each| self.name_of(each));
        let first = inner.name(range.first, format!("{stem}_lo"));
        let last = inner.name(range.last, format!("{stem}_hi"));
        format!("[{first}, {last}] in {low} .. {high}")
    }
}

/// The first loop whose counter is what `range` cuts.
fn bounded<'a>(ast: &'a Ast, range: &Range) -> Option<&'a Loop> {
    let starts_with_piece = |low: &Expr| match low.as_atom() {
        Some(Atom::Max(all)) => all.contains(&range.first.into()),
        _ => *low == range.first.into(),
    };
    match ast {
        Ast::For(each, _) | Ast::Rows { each, .. } | Ast::Lanes { each, .. }
            if starts_with_piece(&each.low) =>
        {
            Some(each)
        }
        Ast::Tiles { range: inner, body, .. } if starts_with_piece(&inner.low) => {
            bounded(body, inner)
        }
        other => other.children().into_iter().find_map(|child| bounded(child, range)),
    }
}
