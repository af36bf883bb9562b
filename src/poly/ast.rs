//! The loops that isl generates for a model's schedule, as plain data with marks.

use super::order::{Item, Run, loops_around};
use super::{DependenceKind, Error, Model};
use crate::isl::{
    self, AstBuild, AstExpr, AstNode, AstOp, ExprView, Id, LoopType, MultiUnionPwAff, NodeView,
    Schedule, UnionPwAff, UnionSet,
};
use crate::scop::StmtId;

/// Loops that run each statement instance once, in the order of the schedule, for any parameters
/// that satisfy the context. It prints as a C function that calls the statements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ast {
    /// The names of the parameters.
    pub params: Vec<String>,
    /// What runs, in order.
    pub body: Vec<Node>,
}

/// A part of an [`Ast`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// A loop.
    For(Loop),
    /// The first nodes if the condition holds, else the second.
    If(Expr, Vec<Node>, Vec<Node>),
    /// An instance of the named statement, at this point of its domain.
    Statement(String, Vec<Expr>),
}

/// `for (counter = first; counter <= last; counter += step) body`
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    /// Its depth in the schedule, by which edits and [`Expr::Counter`] name it. The loops of a
    /// schedule that have one iteration, or are unrolled, are not in the tree.
    pub depth: usize,
    /// The first value of the counter.
    pub first: Expr,
    /// A bound on the counter.
    pub last: Expr,
    /// A positive step.
    pub step: i64,
    /// It carries no dependence: its iterations may run in any order, or at once.
    pub parallel: bool,
    /// It is parallel and innermost, so its iterations may run in the lanes of vectors.
    pub vector: bool,
    /// It carries dependences, but only between updates of an element by one statement, which reads
    /// and writes it. If you know the update to be associative, the loop is a parallel reduction.
    pub reduction: bool,
    /// It is parallel, and threads were asked for.
    pub threads: bool,
    /// What runs in each iteration.
    pub body: Vec<Node>,
}

/// An integer. A condition is 1 or 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// A constant.
    Int(i64),
    /// The named parameter.
    Param(String),
    /// The counter of the enclosing loop that has this [`Loop::depth`].
    Counter(usize),
    /// `-a`
    Neg(Box<Expr>),
    /// An operator on two operands.
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// `a ? b : c`
    Select(Box<[Expr; 3]>),
}

/// The operator of an [`Expr::Binary`]. Divisors are positive constants, so none traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, where rounding down and rounding towards zero give the same.
    Div,
    /// `a % b`, where `a` is not negative or the result is only compared with zero.
    Rem,
    /// `a / b`, rounded down.
    FloorDiv,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// `a == b`
    Eq,
    /// `a < b`
    Lt,
    /// `a <= b`
    Le,
    /// `a > b`
    Gt,
    /// `a >= b`
    Ge,
    /// `a && b`
    And,
    /// `a || b`
    Or,
}

impl Model {
    /// Generates the loops for the current schedule.
    pub fn ast(&self) -> Result<Ast, Error> {
        self.refill_budget();
        let body = self.generate(&self.order)?.map(|root| self.read(&root, &mut Vec::new()));
        let params = self.names.params.values().cloned().collect();
        Ok(Ast { params, body: body.transpose()?.unwrap_or_default() })
    }

    /// `None` if there are no statements.
    pub(super) fn generate(&self, order: &[Item]) -> isl::Result<Option<AstNode>> {
        let Some(schedule) = self.isl_schedule(order)? else { return Ok(None) };
        let build = AstBuild::from_context(&self.scop.context)?;
        let depths = self.scop.stmts.iter();
        let depth = depths.map(|(id, stmt)| loops_around(order, id).len() + stmt.loops.len()).max();
        let counters = (0..depth.unwrap_or(0)).map(|it| Id::new(build.ctx(), &format!("c{it}")));
        let build = build.set_iterators(&counters.collect::<isl::Result<Vec<_>>>()?)?;
        build.node_from_schedule(&schedule).map(Some)
    }

    fn isl_schedule(&self, items: &[Item]) -> isl::Result<Option<Schedule>> {
        let mut whole: Option<Schedule> = None;
        for item in items {
            let next = match item {
                Item::Stmt(stmt) => {
                    Schedule::from_domain(&UnionSet::from_set(&self.scop.stmts[*stmt].domain)?)?
                }
                Item::Loop(head, body) => {
                    let Some(inner) = self.isl_schedule(body)? else { continue };
                    let mut time = UnionPwAff::empty_ctx(self.scop.ctx())?;
                    for (&stmt, expr) in &head.exprs {
                        let part = expr.to_pw_aff(&self.scop.stmts[stmt].domain.space()?)?;
                        time = time.union_add(&UnionPwAff::from_pw_aff(&part)?)?;
                    }
                    let time = MultiUnionPwAff::from_union_pw_aff(&time)?;
                    let band = inner.insert_partial_schedule(&time)?.root()?.child(0)?;
                    let is_unrolled = head.run == Run::Unrolled;
                    let how = if is_unrolled { LoopType::Unroll } else { LoopType::Default };
                    band.band_member_set_ast_loop_type(0, how)?.schedule()?
                }
            };
            whole = Some(whole.map_or(Ok(next.clone()), |whole| whole.sequence(&next))?);
        }
        Ok(whole)
    }

    /// Adds the statements that it meets to `seen`.
    fn read(&self, node: &AstNode, seen: &mut Vec<StmtId>) -> isl::Result<Vec<Node>> {
        Ok(vec![match node.view()? {
            NodeView::Block(parts) => {
                let parts = parts.iter().map(|part| self.read(part, seen));
                return Ok(parts.collect::<isl::Result<Vec<_>>>()?.concat());
            }
            NodeView::Mark { node, .. } => return self.read(&node, seen),
            NodeView::If { cond, then, otherwise } => {
                let then = self.read(&then, seen)?;
                let otherwise = otherwise.map_or(Ok(Vec::new()), |node| self.read(&node, seen))?;
                Node::If(self.read_expr(&cond)?, then, otherwise)
            }
            NodeView::For { iterator, init, cond, inc, body } => {
                let (Expr::Counter(depth), Expr::Binary(op, sides), Expr::Int(step)) =
                    (self.read_expr(&iterator)?, self.read_expr(&cond)?, self.read_expr(&inc)?)
                else {
                    return Err(unexpected(&cond));
                };
                let last = match (op, *sides) {
                    (BinaryOp::Le, [_, bound]) => bound,
                    (BinaryOp::Lt, [_, bound]) => binary(BinaryOp::Sub, bound, Expr::Int(1)),
                    _ => return Err(unexpected(&cond)),
                };
                let body = self.read(&body, seen)?;
                let inside = *seen.last().ok_or_else(|| unexpected(&cond))?;
                let loops = loops_around(&self.order, inside);
                let loops = loops.get(..=depth).ok_or_else(|| unexpected(&iterator))?;
                let carried = self.carried(loops)?;
                let is_update = |(own, _): &(&crate::dependence::Dependence, _)| {
                    let reads = carried.iter().any(|(other, _)| {
                        (other.source, other.array, other.kind)
                            == (own.source, own.array, DependenceKind::Flow)
                    });
                    own.accumulates && reads
                };
                let parallel = carried.is_empty();
                Node::For(Loop {
                    depth,
                    first: self.read_expr(&init)?,
                    last,
                    step,
                    parallel,
                    vector: parallel && !has_loop(&body),
                    reduction: !parallel && carried.iter().all(is_update),
                    threads: loops[depth].run == Run::Threads,
                    body,
                })
            }
            NodeView::User(call) => {
                let ExprView::Op(AstOp::Call, args) = call.view()? else {
                    return Err(unexpected(&call));
                };
                let name = args[0].to_string();
                let stmt = self.scop.stmts.keys().find(|stmt| stmt.to_string() == name);
                let stmt = stmt.ok_or_else(|| unexpected(&call))?;
                seen.push(stmt);
                let point = args[1..].iter().map(|arg| self.read_expr(arg));
                Node::Statement(self.names.stmts[stmt].clone(), point.collect::<isl::Result<_>>()?)
            }
        }])
    }

    fn read_expr(&self, expr: &AstExpr) -> isl::Result<Expr> {
        let (op, args) = match expr.view()? {
            ExprView::Int(value) => return Ok(Expr::Int(value)),
            ExprView::Id(name) => {
                let depth = name.strip_prefix('c').and_then(|depth| depth.parse().ok());
                return Ok(
                    depth.map_or_else(|| Expr::Param(self.names.param(&name)), Expr::Counter)
                );
            }
            ExprView::Op(op, args) => (op, args),
        };
        let mut args: Vec<Expr> =
            args.iter().map(|arg| self.read_expr(arg)).collect::<isl::Result<_>>()?;
        let op = match op {
            AstOp::Minus => return Ok(Expr::Neg(Box::new(args.remove(0)))),
            AstOp::Cond | AstOp::Select => {
                return args.try_into().map(Expr::Select).map_err(|_| unexpected(expr));
            }
            AstOp::And | AstOp::AndThen => BinaryOp::And,
            AstOp::Or | AstOp::OrElse => BinaryOp::Or,
            AstOp::Max => BinaryOp::Max,
            AstOp::Min => BinaryOp::Min,
            AstOp::Add => BinaryOp::Add,
            AstOp::Sub => BinaryOp::Sub,
            AstOp::Mul => BinaryOp::Mul,
            AstOp::Div | AstOp::PDivQ => BinaryOp::Div,
            AstOp::FDivQ => BinaryOp::FloorDiv,
            AstOp::PDivR | AstOp::ZDivR => BinaryOp::Rem,
            AstOp::Eq => BinaryOp::Eq,
            AstOp::Le => BinaryOp::Le,
            AstOp::Lt => BinaryOp::Lt,
            AstOp::Ge => BinaryOp::Ge,
            AstOp::Gt => BinaryOp::Gt,
            AstOp::Call | AstOp::Access | AstOp::Member | AstOp::AddressOf => {
                return Err(unexpected(expr));
            }
        };
        args.into_iter().reduce(|a, b| binary(op, a, b)).ok_or_else(|| unexpected(expr))
    }
}

fn binary(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    Expr::Binary(op, Box::new([a, b]))
}

fn has_loop(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| match node {
        Node::For(_) => true,
        Node::If(_, then, otherwise) => has_loop(then) || has_loop(otherwise),
        Node::Statement(..) => false,
    })
}

fn unexpected(expr: &AstExpr) -> isl::Error {
    isl::Error::Failed(format!("unexpected `{expr}` among isl's loops"))
}
