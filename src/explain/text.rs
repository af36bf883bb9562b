//! Expressions and statements in the source's names.

use std::fmt::Display;

use crate::expr::{Expr, ParamId, Var};
use crate::ir::{Op, TernaryOp, Type};
use crate::scop::{Assignment, Member, Node, NodeId, Param, ParamSource, Place, Scop, StmtId};

/// Nodes are shared, so a statement's text could grow exponentially.
const MAX_STATEMENT_BYTES: usize = 240;
/// A place in a packed block has a longer subscript, which tells nobody anything.
const MAX_SUBSCRIPT_BYTES: usize = 32;
const MAX_DEPTH: usize = 7;

/// `a`, `a and b`, or `a, b and c`.
pub(super) fn list(items: &[String]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Appends `item` unless it is there already.
pub(super) fn add_new<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

/// What the source calls a parameter, or its formula in such names.
pub(super) fn param(scop: &Scop, id: ParamId) -> Option<String> {
    let is_named = |var: Var| matches!(var, Var::Param(inner) if param(scop, inner).is_some());
    let Param { name, source, .. } = &scop.params[id];
    match source {
        _ if *name != id.to_string() => Some(name.clone()),
        ParamSource::Apply { op: Op::Cast(_), args, .. } => param(scop, args[0]),
        ParamSource::Formula(formula) if formula.vars().into_iter().all(is_named) => {
            Some(format!("({})", renamed(scop, formula, &|_| None)))
        }
        _ => None,
    }
}

/// An expression or a condition, with the parameters and what else `name` knows by their names.
pub(super) fn renamed(
    scop: &Scop,
    printed: &dyn Display,
    name: &dyn Fn(Var) -> Option<String>,
) -> String {
    let rename = |word: &str| {
        let counter = || Some(Var::Counter(word.strip_prefix('i')?.parse().ok()?));
        match Var::named(word).or_else(counter)? {
            Var::Param(id) => param(scop, id),
            other => name(other),
        }
    };
    let text = printed.to_string();
    let words =
        text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric());
    words.map(String::from_utf8_lossy).map(|word| rename(&word).unwrap_or(word.into())).collect()
}

/// An expression in the counters of `stmt`.
pub(super) fn in_counters(scop: &Scop, stmt: StmtId, expr: &Expr) -> String {
    renamed(scop, expr, &|var| match var {
        Var::Counter(depth) => Some(scop.loops[*scop.stmts[stmt].loops.get(depth)?].name.clone()),
        _ => None,
    })
}

/// What `member` counts, for each of its statements, without repeats.
pub(super) fn member(scop: &Scop, member: &Member) -> String {
    let mut texts = Vec::new();
    for (&stmt, expr) in &member.exprs {
        add_new(&mut texts, in_counters(scop, stmt, expr));
    }
    texts.join(" | ")
}

/// A statement of the Scop, in its own counters.
pub(super) fn statement(scop: &Scop, stmt: StmtId) -> String {
    let printer = Printer { scop, expr: &|expr| in_counters(scop, stmt, expr) };
    scop.stmts[stmt].assignment().map_or(stmt.to_string(), |it| printer.assignment(it))
}

/// Writes operations as C would, without the conversions.
pub(super) struct Printer<'a> {
    pub scop: &'a Scop,
    pub expr: &'a dyn Fn(&Expr) -> String,
}

/// Text, and how tightly its outermost operator binds.
type Operand = (String, u8);

const SUM: u8 = 3;
const PRODUCT: u8 = 4;
const ATOM: u8 = 5;

impl Printer<'_> {
    pub fn assignment(&self, assignment: &Assignment) -> String {
        let guard = assignment.guard.map(|guard| format!("if ({}) ", self.node(guard, 0).0));
        let (target, value) = (self.place(&assignment.target), self.node(assignment.value, 0).0);
        let mut text = format!("{}{target} = {value}", guard.unwrap_or_default());
        if text.len() > MAX_STATEMENT_BYTES {
            text.truncate(text.floor_char_boundary(MAX_STATEMENT_BYTES));
            text.push('…');
        }
        text
    }

    pub fn operand(&self, id: NodeId) -> String {
        self.node(id, 0).0
    }

    fn place(&self, place: &Place) -> String {
        let subscripts = place.subscripts.iter().map(self.expr).map(|text| match text.len() {
            ..=MAX_SUBSCRIPT_BYTES => format!("[{text}]"),
            _ => "[…]".into(),
        });
        self.scop.arrays[place.array].name.clone() + &subscripts.collect::<String>()
    }

    fn node(&self, id: NodeId, depth: usize) -> Operand {
        let text = match &self.scop.nodes[id] {
            Node::Const(Type::F64, bits) => format!("{:?}", f64::from_bits(*bits)),
            Node::Const(Type::F32, bits) => format!("{:?}", f32::from_bits(*bits as u32)),
            Node::Const(ty, bits) => ty.signed(*bits).to_string(),
            Node::Param(_, id) => param(self.scop, *id).unwrap_or(id.to_string()),
            Node::Index(_, expr) => {
                return ((self.expr)(expr), if expr.as_atom().is_some() { ATOM } else { SUM });
            }
            Node::Read(place, _) => self.place(place),
            Node::Apply { .. } if depth == MAX_DEPTH => "…".into(),
            Node::Apply { op, args, .. } => {
                return apply(op, args.iter().map(|&arg| self.node(arg, depth + 1)).collect());
            }
        };
        (text, ATOM)
    }
}

fn apply(op: &Op, args: Vec<Operand>) -> Operand {
    let within = |(text, own): &Operand, least: u8| {
        if *own < least { format!("({text})") } else { text.clone() }
    };
    let infix = |a: &Operand, sign: &str, b: &Operand, binds: u8| {
        (format!("{} {sign} {}", within(a, binds), within(b, binds + 1)), binds)
    };
    let name = op.name();
    match (op, &args[..]) {
        (Op::Cast(_), [value]) => value.clone(),
        (Op::Unary(_), [value]) if name == "fneg" => (format!("-{}", within(value, ATOM)), PRODUCT),
        (Op::Ternary(TernaryOp::MulAdd), [a, b, c]) => {
            infix(c, "+", &infix(a, "*", b, PRODUCT), SUM)
        }
        (Op::Select, [test, a, b]) => {
            (format!("{} ? {} : {}", within(test, 1), within(a, 1), within(b, 1)), 0)
        }
        (_, [a, b]) if let Some((sign, binds)) = operator(name) => infix(a, sign, b, binds),
        _ => {
            let args: Vec<&str> = args.iter().map(|(text, _)| text.as_str()).collect();
            (format!("{name}({})", args.join(", ")), ATOM)
        }
    }
}

fn operator(name: &str) -> Option<(&'static str, u8)> {
    Some(match name {
        "add" | "fadd" | "ptradd" => ("+", SUM),
        "sub" | "fsub" => ("-", SUM),
        "mul" | "fmul" => ("*", PRODUCT),
        "sdiv" | "udiv" | "fdiv" => ("/", PRODUCT),
        "srem" | "urem" => ("%", PRODUCT),
        "eq" | "oeq" => ("==", 2),
        "ne" | "une" => ("!=", 2),
        "slt" | "ult" | "olt" => ("<", 2),
        "sle" | "ule" | "ole" => ("<=", 2),
        "sgt" | "ugt" | "ogt" => (">", 2),
        "sge" | "uge" | "oge" => (">=", 2),
        _ => return None,
    })
}
