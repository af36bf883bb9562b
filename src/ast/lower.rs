//! Lowers the nodes of a schedule tree that isl does not generate.

use std::collections::BTreeMap;

use super::{Ast, IslAst, Layout, Range, range, worth};
use crate::dependence::{Dependence, Dependences};
use crate::expr::{Bounds, Cond, Expr, Var, map_of, set_space};
use crate::isl::{Result, Set};
use crate::scop::{ArrayId, Assignment, LoopId, LoopKind, Member, Scop, StmtId, TileSize, Tree};

/// What is left of a statement at some node.
#[derive(Clone)]
pub(super) struct Part {
    pub domain: Set,
    pub assignment: Option<Assignment>,
    /// The statement whose members give its place in the loops above: itself, unless it was added.
    pub model: StmtId,
}

/// The current piece of a tiled loop.
#[derive(Clone)]
pub(super) struct TileVars {
    pub first: Var,
    pub last: Var,
    /// A bound on its length, in terms of the setup.
    pub size: Expr,
}

/// All that the nodes above have settled.
#[derive(Clone)]
pub(super) struct Scope {
    pub parts: BTreeMap<StmtId, Part>,
    /// What is known about parameters and local variables.
    pub context: Set,
    pub tiles: BTreeMap<LoopId, TileVars>,
    /// The source loops whose counters have one value here.
    pub fixed: Vec<LoopId>,
    /// A loop of another kind is above, and its value is not yet a parameter. An added statement
    /// would have no place in that loop.
    pub in_new_loop: bool,
    pub rows: Option<(LoopId, u32)>,
    pub in_lanes: bool,
    pub in_threads: bool,
    pub in_team: bool,
}

pub(super) struct Lowering {
    pub scop: Scop,
    pub setup: Vec<(Var, Expr)>,
    pub layouts: BTreeMap<ArrayId, Layout>,
    /// Temporaries that hold just one tile of a member, each with its stride along it.
    pub windows: Vec<(Member, ArrayId, Expr)>,
    pub locals: u32,
}

pub(super) fn lower(scop: &Scop) -> Result<IslAst> {
    let mut lowering = Lowering {
        scop: scop.clone(),
        setup: Vec::new(),
        layouts: BTreeMap::new(),
        windows: Vec::new(),
        locals: 0,
    };
    lowering.lay_out_arrays()?;
    let part = |stmt: StmtId| {
        let data = &scop.stmts[stmt];
        (
            stmt,
            Part {
                domain: data.domain.clone(),
                assignment: data.assignment().cloned(),
                model: stmt,
            },
        )
    };
    let scope = Scope {
        parts: scop.schedule.stmts().into_iter().map(part).collect(),
        context: scop.context.clone(),
        tiles: BTreeMap::new(),
        fixed: Vec::new(),
        in_new_loop: false,
        rows: None,
        in_lanes: false,
        in_threads: false,
        in_team: false,
    };
    let root = lowering.node(&scop.schedule, &scope)?;
    let worthwhile = worth::of_region(scop, &scope)?;
    let wants_threads =
        if scop.schedule.has_threads() { worth::of_runtime(scop, &scope)? } else { false.into() };
    let Lowering { scop, setup, layouts, locals, .. } = lowering;
    let ast = IslAst { scop, setup, layouts, root, worthwhile, wants_threads, locals };
    range::check(&ast)?;
    Ok(ast)
}

impl Scope {
    /// Only the statements of `tree`.
    pub fn of(&self, tree: &Tree) -> Scope {
        let parts =
            tree.stmts().into_iter().map(|stmt| (stmt, self.parts[&stmt].clone())).collect();
        Scope {
            parts,
            tiles: self.tiles.clone(),
            context: self.context.clone(),
            fixed: self.fixed.clone(),
            ..*self
        }
    }

    /// Inside a loop over `member`.
    pub fn fix(mut self, member: &Member) -> Scope {
        self.fixed.extend(member.source);
        self.in_new_loop |= member.source.is_none();
        self
    }

    /// Only the instances for which `cond`, given their value of `member`, holds.
    pub fn restrict(&mut self, member: &Member, cond: impl Fn(&Expr) -> Cond) -> Result<()> {
        for part in self.parts.values_mut() {
            part.domain = cond(&member.exprs[&part.model]).restrict(&part.domain)?;
        }
        Ok(())
    }

    /// Bounds on the values of `member`.
    pub fn bounds(&self, member: &Member) -> Result<Option<Bounds>> {
        let mut values = Set::empty(&set_space(self.context.ctx(), 1)?)?;
        for part in self.parts.values() {
            let function =
                map_of(std::slice::from_ref(&member.exprs[&part.model]), &part.domain.space()?)?;
            values = values.union(&part.domain.apply(&function)?)?;
        }
        Bounds::of_hull(&values, &self.context)
    }

    /// Learns that each of `vars` lies within `bounds`.
    fn learn(&mut self, bounds: &Bounds, vars: &[Var]) -> Result<()> {
        let within = vars
            .iter()
            .map(|&var| bounds.within.substitute(&|v| v.is_counter().then(|| var.into())));
        // Only what is convex is worth knowing.
        let occupied = (!bounds.within.is_true()).then(|| bounds.occupied.clone());
        let ordered = vars.windows(2).map(|pair| Cond::le(pair[0], pair[1]));
        self.context = Cond::all(within.chain(occupied).chain(ordered))
            .restrict(&self.context.from_params()?)?
            .params()?;
        Ok(())
    }
}

impl Lowering {
    pub fn local(&mut self) -> Var {
        self.locals += 1;
        Var::Local(self.locals - 1)
    }

    /// `expr`, which is in terms of parameters, computed once and checked for overflow.
    pub fn precompute(&mut self, expr: Expr) -> Expr {
        if let Some((known, _)) = self.setup.iter().find(|(_, value)| *value == expr) {
            return Expr::from(*known);
        }
        if expr.as_const().is_some() {
            return expr;
        }
        let var = self.local();
        self.setup.push((var, expr));
        var.into()
    }

    /// The dependences among the statements of `scope`, on their whole domains.
    pub fn dependences(&self, scope: &Scope) -> Result<Vec<Dependence>> {
        let mut within = self.scop.clone();
        within.schedule = self.scop.schedule.retain(&|stmt| scope.parts.contains_key(&stmt));
        Dependences::new(&within)?.by_statement()
    }

    /// Whether `tree` would start threads again and again, and can run in a function of its own.
    fn suits_team(&self, tree: &Tree, scope: &Scope) -> bool {
        let has_threads = |tree: &Tree| tree.any(&|node| matches!(node, Tree::Threads(..)));
        let repeats = match tree {
            Tree::Sequence(parts) => parts.iter().filter(|part| has_threads(part)).count() > 1,
            Tree::Loop(..) | Tree::Tile(..) => has_threads(tree),
            _ => false,
        };
        let leaves_in_register = |stmt: StmtId| {
            self.scop.places(stmt).iter().any(|(place, _)| {
                matches!(self.layouts[&place.array], Layout::Register { .. })
                    && !(self.scop.is_private(place.array)
                        && self.scop.users(place.array).iter().all(|&user| tree.holds(user)))
            })
        };
        repeats
            && !scope.in_team
            && !tree.any(&|node| matches!(node, Tree::Bisect { threads: true, .. }))
            && !tree.stmts().into_iter().any(leaves_in_register)
    }

    pub fn node(&mut self, tree: &Tree, scope: &Scope) -> Result<Ast> {
        match tree {
            _ if self.suits_team(tree, scope) => {
                let body = self.node(tree, &Scope { in_team: true, ..scope.clone() })?;
                Ok(Ast::Team(worth::of_threads(&self.scop, scope)?, Box::new(body)))
            }
            Tree::Sequence(parts)
                if !self.is_promotable(tree, scope)
                    && parts.iter().any(|part| !matches!(part, Tree::Stmt(_))) =>
            {
                Ok(Ast::Block(
                    parts
                        .iter()
                        .map(|part| self.node(part, &scope.of(part)))
                        .collect::<Result<_>>()?,
                ))
            }
            Tree::Stmt(_) | Tree::Sequence(_) | Tree::Loop(_, LoopKind::Plain, _) => {
                self.generate(tree, scope)
            }
            Tree::Loop(member, LoopKind::Sweep { lanes, vectors }, body) => {
                self.sweep(member, *lanes, *vectors, body, scope)
            }
            Tree::Loop(member, kind, body) => self.shared_loop(member, *kind, body, scope),
            Tree::Tile(member, size, body) => self.tile(member, size, body, scope),
            Tree::Threads(member, multiple, body) => {
                let mut inner = Scope { in_threads: true, ..scope.clone() };
                let Some((range, occupied)) = self.cut(member, &mut inner)? else {
                    return Ok(Ast::EMPTY);
                };
                let (even, worthwhile) =
                    (worth::is_even(&self.scop, member)?, worth::of_threads(&self.scop, scope)?);
                let body = Box::new(self.node(body, &inner)?);
                Ok(Ast::Threads { range, multiple: *multiple, even, worthwhile, body }
                    .only_if(occupied))
            }
            Tree::Pack(pack, body) => {
                let (fill, inner) = self.pack(pack, body, scope)?;
                Ok(Ast::Block(vec![
                    self.node(&fill, &inner.of(&fill))?,
                    self.node(body, &inner.of(body))?,
                ]))
            }
            Tree::Peel { first, bulk, rest } => self.peel(bulk, rest, *first, scope),
            Tree::Bisect { members, grain, threads, bulk, base } => {
                self.bisect(members, *grain, *threads, [bulk, base], scope)
            }
        }
    }

    /// Narrows `scope` to one piece of the range of `member`. Returns the range, and the condition
    /// under which it is valid; nothing if it is empty.
    pub fn cut(&mut self, member: &Member, scope: &mut Scope) -> Result<Option<(Range, Cond)>> {
        let Some(bounds) = scope.bounds(member)? else { return Ok(None) };
        Ok(Some((self.cut_within(member, &bounds, scope)?, bounds.occupied)))
    }

    pub fn cut_within(
        &mut self,
        member: &Member,
        bounds: &Bounds,
        scope: &mut Scope,
    ) -> Result<Range> {
        let (first, last) = (self.local(), self.local());
        scope
            .restrict(member, |value| Cond::all([Cond::le(first, value), Cond::le(value, last)]))?;
        scope.learn(bounds, &[first, last])?;
        Ok(Range { low: bounds.low.clone(), high: bounds.high.clone(), first, last })
    }

    fn tile(
        &mut self,
        member: &Member,
        size: &TileSize,
        body: &Tree,
        scope: &Scope,
    ) -> Result<Ast> {
        let mut inner = scope.clone();
        let Some((range, occupied)) = self.cut(member, &mut inner)? else { return Ok(Ast::EMPTY) };
        for (_, array, stride) in self.windows.extract_if(.., |(own, ..)| own == member) {
            if let Some(Layout::Memory { offset, .. }) = self.layouts.get_mut(&array) {
                *offset = &*offset - stride * range.first;
            }
        }
        let multiple = size.multiple;
        let mut limits = Vec::new();
        if let Some(budget) = size.budget {
            let shared: Expr =
                size.shared_with.iter().map(|id| scope.tiles[id].size.clone()).product();
            limits.push(Expr::max_of([Expr::from(budget / multiple).div_by(&shared), 1.into()]));
        }
        // Only a buffer's size, or another tile's, gains from knowing that the range is short.
        if size.budget.is_none() || body.has_pack() {
            limits.push(self.whole_extent(member)?.ceil_div(multiple));
        }
        let size = self.precompute(Expr::min_of(limits) * multiple);
        if let Some(id) = member.source {
            inner
                .tiles
                .insert(id, TileVars { first: range.first, last: range.last, size: size.clone() });
        }
        let body = Box::new(self.node(body, &inner)?);
        Ok(Ast::Tiles { range, size, multiple, body }.only_if(occupied))
    }

    /// A positive bound, in terms of parameters, on the number of values of `member`.
    fn whole_extent(&self, member: &Member) -> Result<Expr> {
        let values = member.exprs.iter().map(|(stmt, expr)| (&self.scop.stmts[*stmt].domain, expr));
        Ok(worth::span(values, &self.scop.context)?.1)
    }

    /// A variable for the value of `member`, its bounds, and the scope in which it has that value.
    pub fn pin(&mut self, member: &Member, scope: &Scope) -> Result<Option<(Var, Bounds, Scope)>> {
        let Some(bounds) = scope.bounds(member)? else { return Ok(None) };
        let (counter, mut inner) =
            (self.local(), Scope { in_new_loop: false, ..scope.clone().fix(member) });
        inner.restrict(member, |value| Cond::equal(value, counter))?;
        inner.learn(&bounds, &[counter])?;
        Ok(Some((counter, bounds, inner)))
    }
}
