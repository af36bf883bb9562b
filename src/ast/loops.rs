//! Has isl generate the plain loops at the top of a tree.
//!
//! A node of another kind is shown to isl as one statement, whose counters are the values of the
//! loops above it.

use super::lower::{Lowering, Scope};
use super::{Ast, Loop};
use crate::expr::{AstReader, Cond, Expr, Var, map_of, set_space};
use crate::isl::{
    AstBuild, AstNode, AstOp, Error, ExprView, Id, MultiUnionPwAff, NodeView, Result, Schedule,
    Set, UnionPwAff, UnionSet,
};
use crate::scop::{Assignment, LoopKind, Member, StmtId, Tree};

/// A statement as isl sees it.
struct Leaf {
    domain: Set,
    /// Its value in each loop above it.
    times: Vec<Expr>,
    content: Content,
}

enum Content {
    Stmt(StmtId, Option<Assignment>),
    /// The variables that take its counters, and the node.
    Nested(Vec<Var>, Ast),
}

impl Lowering {
    pub(super) fn generate(&mut self, tree: &Tree, scope: &Scope) -> Result<Ast> {
        let mut leaves = Vec::new();
        let Some(schedule) = self.schedule(tree, scope, &[], &mut leaves)? else {
            return Ok(Ast::EMPTY);
        };
        // isl adds loops of its own where the schedule leaves a statement's instances together.
        let depth =
            leaves.iter().map(|leaf| Ok(leaf.times.len() + leaf.domain.dim(crate::isl::Dim::Set)?));
        let depth = depth.collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or(0);
        let ctx = scope.context.ctx();
        let names = (0..depth)
            .map(|_| Id::new(ctx, &self.local().to_string()))
            .collect::<Result<Vec<_>>>()?;
        let build = AstBuild::from_context(&scope.context)?.set_iterators(&names)?;
        read(&build.node_from_schedule(&schedule)?, &leaves)
    }

    fn schedule(
        &mut self,
        tree: &Tree,
        scope: &Scope,
        above: &[&Member],
        leaves: &mut Vec<Leaf>,
    ) -> Result<Option<Schedule>> {
        let Some((loads, stores, inner)) = self.promote(tree, scope)? else {
            return self.schedule_as_is(tree, scope, above, leaves);
        };
        let parts: Vec<Tree> = loads.into_iter().chain([tree.clone()]).chain(stores).collect();
        self.schedule_as_is(&Tree::Sequence(parts), &inner, above, leaves)
    }

    fn schedule_as_is(
        &mut self,
        tree: &Tree,
        scope: &Scope,
        above: &[&Member],
        leaves: &mut Vec<Leaf>,
    ) -> Result<Option<Schedule>> {
        let mut leaf = match tree {
            Tree::Sequence(parts) => {
                let mut whole: Option<Schedule> = None;
                for part in parts {
                    if let Some(next) = self.schedule(part, &scope.of(part), above, leaves)? {
                        whole =
                            Some(whole.map_or(Ok(next.clone()), |whole| whole.sequence(&next))?);
                    }
                }
                return Ok(whole);
            }
            Tree::Loop(member, LoopKind::Plain, body) => {
                let start = leaves.len();
                let inner = self.schedule(
                    body,
                    &scope.clone().fix(member),
                    &[above, &[member]].concat(),
                    leaves,
                )?;
                let mut time = UnionPwAff::empty_ctx(scope.context.ctx())?;
                for leaf in &leaves[start..] {
                    time = time.union_add(&UnionPwAff::from_pw_aff(
                        &leaf.times[above.len()].to_pw_aff(&leaf.domain.space()?)?,
                    )?)?;
                }
                return inner
                    .map(|inner| {
                        inner.insert_partial_schedule(&MultiUnionPwAff::from_union_pw_aff(&time)?)
                    })
                    .transpose();
            }
            Tree::Stmt(stmt) => {
                let part = &scope.parts[stmt];
                let times = above.iter().map(|member| member.exprs[&part.model].clone()).collect();
                Leaf {
                    domain: part.domain.clone(),
                    times,
                    content: Content::Stmt(*stmt, part.assignment.clone()),
                }
            }
            _ => self.nested(tree, scope, above)?,
        };
        leaf.domain = leaf.domain.set_tuple_name(&format!("T{}", leaves.len()))?;
        if leaf.domain.intersect_params(&scope.context)?.is_empty()? {
            return Ok(None);
        }
        let schedule = Schedule::from_domain(&UnionSet::from_set(&leaf.domain)?)?;
        leaves.push(leaf);
        Ok(Some(schedule))
    }

    fn nested(&mut self, tree: &Tree, scope: &Scope, above: &[&Member]) -> Result<Leaf> {
        let mut domain = Set::empty(&set_space(scope.context.ctx(), above.len())?)?;
        for part in scope.parts.values() {
            let times: Vec<Expr> =
                above.iter().map(|member| member.exprs[&part.model].clone()).collect();
            domain = domain.union(&part.domain.apply(&map_of(&times, &part.domain.space()?)?)?)?;
        }
        let mut domain = domain.remove_divs()?.coalesce()?;
        // Each piece would get a copy of the node, which finds out by itself where it is empty.
        let hull = Set::from_basic_set(&domain.simple_hull()?)?;
        if domain.n_basic_set()? > 1 && hull.is_bounded()? {
            domain = hull;
        }
        let vars: Vec<Var> = above.iter().map(|_| self.local()).collect();
        let mut inner = Scope { in_new_loop: false, ..scope.clone() };
        for (member, &var) in above.iter().zip(&vars) {
            inner.restrict(member, |value| Cond::equal(value, var))?;
        }
        if domain.n_basic_set()? == 1 {
            let values: Vec<Expr> = vars.iter().map(|&var| var.into()).collect();
            let known = Cond::from_set(&domain)?.map(&mut |expr| expr.at(&values));
            inner.context = known.restrict(&inner.context.from_params()?)?.params()?;
        }
        let times = (0..above.len()).map(Expr::counter).collect();
        Ok(Leaf { domain, times, content: Content::Nested(vars, self.node(tree, &inner)?) })
    }
}

fn unexpected(what: &dyn std::fmt::Display) -> Error {
    Error::Failed(format!("unexpected `{what}` among isl's loops"))
}

fn read(node: &AstNode, leaves: &[Leaf]) -> Result<Ast> {
    Ok(match node.view()? {
        NodeView::Block(parts) => {
            Ast::Block(parts.iter().map(|part| read(part, leaves)).collect::<Result<_>>()?)
        }
        NodeView::Mark { node, .. } => read(&node, leaves)?,
        NodeView::If { cond, then, otherwise } => {
            let otherwise = otherwise.map_or(Ok(Ast::EMPTY), |node| read(&node, leaves))?;
            Ast::If(AstReader::cond(&cond)?, Box::new(read(&then, leaves)?), Box::new(otherwise))
        }
        NodeView::For { iterator, init, cond, inc, body } => {
            let counter = AstReader::expr(&iterator)?
                .vars()
                .pop_first()
                .ok_or_else(|| unexpected(&iterator))?;
            let high = match AstReader::cond(&cond)? {
                Cond::NonNeg(slack) => slack + counter,
                _ => return Err(unexpected(&cond)),
            };
            let step =
                AstReader::expr(&inc)?.as_const().filter(|_| !high.involves(|var| var == counter));
            let each = Loop {
                counter,
                low: AstReader::expr(&init)?,
                high,
                body: Box::new(read(&body, leaves)?),
            };
            Ast::For(each, step.ok_or_else(|| unexpected(&cond))?)
        }
        NodeView::User(call) => {
            let ExprView::Op(AstOp::Call, args) = call.view()? else {
                return Err(unexpected(&call));
            };
            let ExprView::Id(name) = args[0].view()? else { return Err(unexpected(&call)) };
            let leaf = name[1..]
                .parse()
                .ok()
                .and_then(|number: usize| leaves.get(number))
                .ok_or_else(|| unexpected(&call))?;
            let values = args[1..].iter().map(AstReader::expr).collect::<Result<Vec<_>>>()?;
            match &leaf.content {
                Content::Stmt(stmt, assignment) => Ast::Stmt(*stmt, values, assignment.clone()),
                Content::Nested(vars, ast) => {
                    Ast::Let(vars.iter().copied().zip(values).collect(), Box::new(ast.clone()))
                }
            }
        }
    })
}
