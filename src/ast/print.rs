//! An `IslAst` as C, in which statements are calls and comments say how loops run.

use std::fmt::{self, Display, Formatter};

use super::{Ast, IslAst, Loop, Range, Sweep};
use crate::expr::Expr;

impl Display for IslAst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.setup
            .iter()
            .try_for_each(|(var, value)| writeln!(f, "const long {var} = {value};"))?;
        self.root.write(f, 0)
    }
}

impl Ast {
    fn write(&self, f: &mut Formatter<'_>, depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        let header = |Loop { counter, low, high, .. }: &Loop, step: i64| {
            format!("for (long {counter} = {low}; {counter} <= {high}; {counter} += {step}) {{")
        };
        let pieces = |Range { low, high, first, last }: &Range, size: &Expr| {
            format!(
                "for (long {first} = {low}, {last}; {last} = min({first} + {size} - 1, {high}), {first} <= {high}; {first} = {last} + 1) {{"
            )
        };
        let opening = match self {
            Ast::Block(parts) => return parts.iter().try_for_each(|part| part.write(f, depth)),
            Ast::Stmt(stmt, counters, _) => {
                let counters: Vec<String> = counters.iter().map(Expr::to_string).collect();
                return writeln!(f, "{indent}{stmt}({});", counters.join(", "));
            }
            Ast::Team(..) => "{ // one team of threads".into(),
            Ast::If(cond, ..) => format!("if ({cond}) {{"),
            Ast::Let(bindings, _) => bindings.iter().fold("{".into(), |text, (var, value)| {
                format!("{text} const long {var} = {value};")
            }),
            Ast::For(each, step) => header(each, *step),
            Ast::Rows { each, rows, .. } => format!("{} // {rows} rows at once", header(each, 1)),
            Ast::Lanes { each, lanes, vectors, .. } => {
                format!("{} // {vectors} x {lanes} lanes", header(each, 1))
            }
            Ast::Tiles { range, size, .. } => pieces(range, size),
            Ast::Threads { range, .. } => format!(
                "{} // shared among threads",
                pieces(range, &(&range.high - &range.low + 1))
            ),
            Ast::Sweep(sweep) => {
                let Sweep { lanes, vectors, rows, steps, ends, .. } = &**sweep;
                let strips = pieces(rows, &(i64::from(*lanes) * i64::from(*vectors)).into());
                let Range { low, high, first, last } = steps;
                writeln!(f, "{indent}{strips} // swept in {vectors} x {lanes} lanes")?;
                writeln!(f, "{indent}  const long {first} = {low}, {last} = {high};")?;
                ends.write(f, depth + 1)?;
                return writeln!(f, "{indent}}}");
            }
            Ast::Bisect(bisection) => {
                let bounds = bisection
                    .ranges
                    .iter()
                    .map(|r| format!("{} = {}, {} = {}", r.first, r.low, r.last, r.high));
                writeln!(
                    f,
                    "{indent}const long {}; // halved again and again",
                    bounds.collect::<Vec<_>>().join(", ")
                )?;
                format!("if (!({})) {{", bisection.tangled)
            }
        };
        writeln!(f, "{indent}{opening}")?;
        for (position, child) in self.children().into_iter().enumerate() {
            if position > 0 && !child.is_empty() {
                writeln!(f, "{indent}}} else {{")?;
            }
            child.write(f, depth + 1)?;
        }
        writeln!(f, "{indent}}}")
    }
}
