//! Generating loops from a schedule, and reading the result.

use super::handle::{call, constructors, enumeration, handle, methods};
use super::{Id, Result, Schedule, Set, Space, Val};

enumeration! {
    /// The operator of an [`ExprView::Op`].
    AstOp(isl_ast_expr_op_type) {
        /// Both hold; both may be evaluated.
        And = isl_ast_expr_op_and,
        /// Both hold; the second is evaluated only if the first holds.
        AndThen = isl_ast_expr_op_and_then,
        /// Either holds; both may be evaluated.
        Or = isl_ast_expr_op_or,
        /// Either holds; the second is evaluated only if the first fails.
        OrElse = isl_ast_expr_op_or_else,
        /// The greatest of two or more.
        Max = isl_ast_expr_op_max,
        /// The least of two or more.
        Min = isl_ast_expr_op_min,
        /// `-a`
        Minus = isl_ast_expr_op_minus,
        /// `a + b`
        Add = isl_ast_expr_op_add,
        /// `a - b`
        Sub = isl_ast_expr_op_sub,
        /// `a * b`
        Mul = isl_ast_expr_op_mul,
        /// A division that is known to be exact.
        Div = isl_ast_expr_op_div,
        /// A division by a positive number, rounded down.
        FDivQ = isl_ast_expr_op_fdiv_q,
        /// The quotient of a non-negative and a positive number.
        PDivQ = isl_ast_expr_op_pdiv_q,
        /// The remainder of a non-negative and a positive number.
        PDivR = isl_ast_expr_op_pdiv_r,
        /// A remainder that is only compared with zero.
        ZDivR = isl_ast_expr_op_zdiv_r,
        /// `a ? b : c`, where only the chosen operand is evaluated.
        Cond = isl_ast_expr_op_cond,
        /// `a ? b : c`, where all operands may be evaluated.
        Select = isl_ast_expr_op_select,
        /// `a == b`
        Eq = isl_ast_expr_op_eq,
        /// `a <= b`
        Le = isl_ast_expr_op_le,
        /// `a < b`
        Lt = isl_ast_expr_op_lt,
        /// `a >= b`
        Ge = isl_ast_expr_op_ge,
        /// `a > b`
        Gt = isl_ast_expr_op_gt,
        /// The first operand, called with the others.
        Call = isl_ast_expr_op_call,
        /// The first operand, subscripted by the others.
        Access = isl_ast_expr_op_access,
        /// `a.b`
        Member = isl_ast_expr_op_member,
        /// `&a`
        AddressOf = isl_ast_expr_op_address_of,
    }
}

handle! {
    /// The settings for generating an AST.
    AstBuild(isl_ast_build), text: |this| Ok(this.schedule_space()?.to_string())
}

constructors!(AstBuild {
    fn from_context(set: &Set) = isl_ast_build_from_context;
});

methods!(AstBuild {
    fn set_iterators(&self, iterators: &[Id]) -> AstBuild = isl_ast_build_set_iterators;
    fn schedule_space(&self) -> Space = isl_ast_build_get_schedule_space;
    fn node_from_schedule(&self, schedule: &Schedule) -> AstNode = isl_ast_build_node_from_schedule;
});

handle! {
    /// A statement of a generated AST. It prints as C.
    AstNode(isl_ast_node), print: isl_ast_node_to_C_str
}

/// The top level of an [`AstNode`].
#[derive(Clone, Debug)]
pub enum NodeView {
    /// `for (iterator = init; cond; iterator += inc) body`
    For {
        /// The name of the counter.
        iterator: AstExpr,
        /// Its first value.
        init: AstExpr,
        /// The test before each iteration.
        cond: AstExpr,
        /// Its step, a positive constant.
        inc: AstExpr,
        /// What is repeated.
        body: AstNode,
    },
    /// `if (cond) then else otherwise`
    If {
        /// The test.
        cond: AstExpr,
        /// What runs if it holds.
        then: AstNode,
        /// What runs if it fails.
        otherwise: Option<AstNode>,
    },
    /// Statements in order.
    Block(Vec<AstNode>),
    /// The code for the subtree under a mark of the schedule.
    Mark {
        /// The name of the mark.
        name: String,
        /// The code.
        node: AstNode,
    },
    /// A statement instance: a call of its tuple name with its coordinates.
    User(AstExpr),
}

impl AstNode {
    /// What kind of statement this is, with its parts.
    pub fn view(&self) -> Result<NodeView> {
        let ctx = self.ctx();
        Ok(match call!(ctx, isl_ast_node_get_type(self))? {
            NodeType::For => NodeView::For {
                iterator: call!(ctx, isl_ast_node_for_get_iterator(self))?,
                init: call!(ctx, isl_ast_node_for_get_init(self))?,
                cond: call!(ctx, isl_ast_node_for_get_cond(self))?,
                inc: call!(ctx, isl_ast_node_for_get_inc(self))?,
                body: call!(ctx, isl_ast_node_for_get_body(self))?,
            },
            NodeType::If => {
                let has_else: bool = call!(ctx, isl_ast_node_if_has_else_node(self))?;
                let otherwise = has_else.then(|| call!(ctx, isl_ast_node_if_get_else_node(self)));
                NodeView::If {
                    cond: call!(ctx, isl_ast_node_if_get_cond(self))?,
                    then: call!(ctx, isl_ast_node_if_get_then_node(self))?,
                    otherwise: otherwise.transpose()?,
                }
            }
            NodeType::Block => NodeView::Block(call!(ctx, isl_ast_node_block_get_children(self))?),
            NodeType::Mark => {
                let id: Id = call!(ctx, isl_ast_node_mark_get_id(self))?;
                let node = call!(ctx, isl_ast_node_mark_get_node(self))?;
                NodeView::Mark { name: id.name()?, node }
            }
            NodeType::User => NodeView::User(call!(ctx, isl_ast_node_user_get_expr(self))?),
        })
    }
}

enumeration! {
    NodeType(isl_ast_node_type) {
        For = isl_ast_node_for,
        If = isl_ast_node_if,
        Block = isl_ast_node_block,
        Mark = isl_ast_node_mark,
        User = isl_ast_node_user,
    }
}

handle! {
    /// An expression of a generated AST. It prints as C.
    AstExpr(isl_ast_expr), print: isl_ast_expr_to_C_str
}

/// The top level of an [`AstExpr`].
#[derive(Clone, Debug)]
pub enum ExprView {
    /// A counter, a parameter, or the name of a statement or an array.
    Id(String),
    /// A constant.
    Int(i64),
    /// An operator with its operands.
    Op(AstOp, Vec<AstExpr>),
}

impl AstExpr {
    /// What kind of expression this is, with its parts.
    pub fn view(&self) -> Result<ExprView> {
        let ctx = self.ctx();
        Ok(match call!(ctx, isl_ast_expr_get_type(self))? {
            ExprType::Id => {
                let id: Id = call!(ctx, isl_ast_expr_id_get_id(self))?;
                ExprView::Id(id.name()?)
            }
            ExprType::Int => {
                let value: Val = call!(ctx, isl_ast_expr_int_get_val(self))?;
                ExprView::Int(value.to_i64()?)
            }
            ExprType::Op => {
                let op = call!(ctx, isl_ast_expr_op_get_type(self))?;
                let count: usize = call!(ctx, isl_ast_expr_op_get_n_arg(self))?;
                let operands = (0..count).map(|at| call!(ctx, isl_ast_expr_op_get_arg(self, at)));
                ExprView::Op(op, operands.collect::<Result<_>>()?)
            }
        })
    }
}

enumeration! {
    ExprType(isl_ast_expr_type) {
        Id = isl_ast_expr_id,
        Int = isl_ast_expr_int,
        Op = isl_ast_expr_op,
    }
}
