//! An [`Ast`] as C, in which statements are calls.

use std::fmt::{self, Display, Formatter};

use super::{Ast, BinaryOp, Expr, Loop, Node};

/// The functions that bounds may call, each with its value. Macros would double in size at each
/// level of a nested minimum.
const HELPERS: [(&str, &str); 3] =
    [("min", "a < b ? a : b"), ("max", "a > b ? a : b"), ("floord", "a / b - (a % b < 0)")];

/// Binds tighter than any binary operator.
const UNARY: u8 = 7;

impl Display for Ast {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut taken: Vec<&str> = self.params.iter().map(String::as_str).collect();
        statement_names(&self.body, &mut taken);
        let mut printer = Printer { taken, text: String::new(), used: Vec::new() };
        printer.nodes(&self.body, 1);
        for (name, value) in HELPERS.iter().filter(|(name, _)| printer.used.contains(name)) {
            let name = printer.fresh(name);
            writeln!(f, "static inline long {name}(long a, long b) {{ return {value}; }}")?;
        }
        let params: Vec<String> = self.params.iter().map(|name| format!("long {name}")).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let gap = if printer.used.is_empty() { "" } else { "\n" };
        writeln!(f, "{gap}void {}({params}) {{\n{}}}", printer.fresh("scop"), printer.text)
    }
}

fn statement_names<'a>(nodes: &'a [Node], names: &mut Vec<&'a str>) {
    for node in nodes {
        match node {
            Node::For(each) => statement_names(&each.body, names),
            Node::If(_, then, otherwise) => {
                statement_names(then, names);
                statement_names(otherwise, names);
            }
            Node::Statement(name, _) => names.push(name),
        }
    }
}

struct Printer<'a> {
    /// The user's names.
    taken: Vec<&'a str>,
    text: String,
    /// The helpers that the text calls.
    used: Vec<&'static str>,
}

impl Printer<'_> {
    fn fresh(&self, name: &str) -> String {
        if self.taken.contains(&name) { self.fresh(&format!("{name}_")) } else { name.into() }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(depth));
    }

    fn nodes(&mut self, nodes: &[Node], depth: usize) {
        for node in nodes {
            match node {
                Node::For(each) => self.for_loop(each, depth),
                Node::If(cond, then, otherwise) => {
                    let cond = self.expr(cond, 0);
                    self.line(depth, &format!("if ({cond}) {{"));
                    self.nodes(then, depth + 1);
                    if !otherwise.is_empty() {
                        self.line(depth, "} else {");
                        self.nodes(otherwise, depth + 1);
                    }
                    self.line(depth, "}");
                }
                Node::Statement(name, point) => {
                    let point: Vec<String> = point.iter().map(|it| self.expr(it, 0)).collect();
                    self.line(depth, &format!("{name}({});", point.join(", ")));
                }
            }
        }
    }

    fn for_loop(&mut self, each: &Loop, depth: usize) {
        if each.threads {
            self.line(depth, "#pragma omp parallel for");
        }
        let mark = match each {
            Loop { vector: true, .. } => " // parallel, vector",
            Loop { parallel: true, .. } => " // parallel",
            Loop { reduction: true, .. } => " // reduction",
            _ => "",
        };
        let (c, step) = (self.expr(&Expr::Counter(each.depth), 0), each.step);
        let (first, last) = (self.expr(&each.first, 0), self.expr(&each.last, 5));
        self.line(
            depth,
            &format!("for (long {c} = {first}; {c} <= {last}; {c} += {step}) {{{mark}"),
        );
        self.nodes(&each.body, depth + 1);
        self.line(depth, "}");
    }

    /// In parentheses, unless it binds at least as tightly as `least`.
    fn expr(&mut self, expr: &Expr, least: u8) -> String {
        let (text, binds) = match expr {
            Expr::Int(i64::MIN) => (format!("{} - 1", i64::MIN + 1), 5),
            Expr::Int(value) => (value.to_string(), UNARY),
            Expr::Param(name) => return name.clone(),
            Expr::Counter(depth) => return self.fresh(&format!("c{depth}")),
            Expr::Neg(operand) => (format!("-{}", self.expr(operand, UNARY + 1)), UNARY),
            Expr::Select(parts) => {
                let [cond, then, otherwise] = parts.each_ref().map(|part| self.expr(part, 1));
                (format!("{cond} ? {then} : {otherwise}"), 0)
            }
            Expr::Binary(op, sides) => match spelling(*op) {
                (helper, None) => {
                    self.used.push(helper);
                    let [a, b] = sides.each_ref().map(|side| self.expr(side, 0));
                    return format!("{}({a}, {b})", self.fresh(helper));
                }
                (symbol, Some(binds)) => {
                    // Compilers warn of `&&` within `||`.
                    let left = if *op == BinaryOp::Or { 3 } else { binds };
                    let (a, b) =
                        (self.expr(&sides[0], left), self.expr(&sides[1], left.max(binds + 1)));
                    (format!("{a} {symbol} {b}"), binds)
                }
            },
        };
        if binds < least { format!("({text})") } else { text }
    }
}

/// The symbol and how tightly it binds, or else the name of a helper.
fn spelling(op: BinaryOp) -> (&'static str, Option<u8>) {
    match op {
        BinaryOp::Min => ("min", None),
        BinaryOp::Max => ("max", None),
        BinaryOp::FloorDiv => ("floord", None),
        BinaryOp::Or => ("||", Some(1)),
        BinaryOp::And => ("&&", Some(2)),
        BinaryOp::Eq => ("==", Some(3)),
        BinaryOp::Lt => ("<", Some(4)),
        BinaryOp::Le => ("<=", Some(4)),
        BinaryOp::Gt => (">", Some(4)),
        BinaryOp::Ge => (">=", Some(4)),
        BinaryOp::Add => ("+", Some(5)),
        BinaryOp::Sub => ("-", Some(5)),
        BinaryOp::Mul => ("*", Some(6)),
        BinaryOp::Div => ("/", Some(6)),
        BinaryOp::Rem => ("%", Some(6)),
    }
}
