//! Makes a Scop with opaque statements from a description.

use cranelift_entity::PrimaryMap;

use super::notation::{MAX_DIMS, Names, Text};
use super::subscripts::delinearize;
use super::{BUDGET, Description, Error, Model, Statement, order};
use crate::dependence::Dependences;
use crate::expr::{Expr, ParamId};
use crate::ir::{Type, is_c_identifier};
use crate::isl::{Ctx, Dim, Map, Set, Space};
use crate::scop::{
    Access, AccessKind, Array, ArrayId, Body, Param, ParamSource, Scop, SourceLoop, Stmt, StmtId,
    Storage, Tree,
};

const MAX_STATEMENTS: usize = 500;
const MAX_COUNTERS: usize = 16;
/// What the cost model takes for a dimension of unknown length.
const NOMINAL_LENGTH: u64 = 1000;
/// Longer strides all cost the same.
const MAX_STRIDE: u64 = 1 << 30;

impl Model {
    /// Checks `description`, and finds its dependences.
    pub fn new(description: &Description) -> Result<Model, Error> {
        let statements = &description.statements;
        if statements.len() > MAX_STATEMENTS {
            let cause = format!("there are more than {MAX_STATEMENTS}");
            return Err(Error::invalid("statements", cause));
        }
        let ctx = Ctx::new();
        ctx.set_budget(BUDGET);
        let mut builder = Builder::new(&ctx)?;
        let context = Text { key: "context", text: &description.context };
        builder.declare_params(context, &context.set(&ctx)?.space()?)?;
        builder.scop.context = builder.names.context(&ctx, context)?;
        for (position, statement) in statements.iter().enumerate() {
            builder.add_statement(&format!("statements[{position}]"), statement)?;
        }
        builder.lay_out_arrays(description)?;
        let Builder { mut scop, names, .. } = builder;
        let schedules = scop.stmts.keys().zip(statements.iter().map(|it| it.schedule.as_str()));
        let order = order::parse(&scop, &names, schedules)?;
        scop.schedule = order::tree(&scop, &order);
        Ok(Model { dependences: Dependences::new(&scop)?, scop, names, order })
    }
}

struct Builder {
    scop: Scop,
    names: Names,
    /// Stands for the address of every array: no code is generated for them.
    base: ParamId,
    /// The number of subscripts of each array.
    ranks: PrimaryMap<ArrayId, usize>,
}

impl Builder {
    fn new(ctx: &Ctx) -> Result<Builder, Error> {
        let mut scop = Scop {
            params: PrimaryMap::new(),
            param_order: Vec::new(),
            context: Set::universe(&Space::params_alloc(ctx, 0)?)?,
            assumptions: Vec::new(),
            arrays: PrimaryMap::new(),
            loops: PrimaryMap::new(),
            stmts: PrimaryMap::new(),
            nodes: Default::default(),
            schedule: Tree::EMPTY,
            inputs: Vec::new(),
            outputs: Vec::new(),
            errno: None,
        };
        let base = add_input(&mut scop, "base", Type::PTR);
        Ok(Builder { scop, names: Names::default(), base, ranks: PrimaryMap::new() })
    }

    fn declare_params(&mut self, text: Text, space: &Space) -> Result<(), Error> {
        for position in 0..space.dim(Dim::Param)? {
            let name = identifier(text, "parameter", space.dim_name(Dim::Param, position).ok())?;
            if !self.names.params.values().any(|known| *known == name) {
                self.names.params.insert(add_input(&mut self.scop, &name, Type::I64), name);
            }
        }
        if self.names.params.len() > MAX_DIMS {
            return Err(text.error(format!("there are more than {MAX_DIMS} parameters")));
        }
        Ok(())
    }

    fn add_statement(&mut self, key: &str, statement: &Statement) -> Result<(), Error> {
        let (ctx, stmt) = (self.scop.ctx().clone(), self.scop.stmts.next_key());
        let text = Text { key: &format!("{key}.domain"), text: &statement.domain };
        let written = text.set(&ctx)?;
        self.declare_params(text, &written.space()?)?;
        let domain = self.names.domain(&ctx, stmt, text)?;
        let name = identifier(text, "statement", written.tuple_name().ok())?;
        if self.names.stmts.values().any(|known| *known == name) {
            return Err(text.error(format!("an earlier statement is called `{name}` too")));
        }
        if domain.dim(Dim::Set)? > MAX_COUNTERS {
            return Err(text.error(format!("it has more than {MAX_COUNTERS} counters")));
        }
        if !domain.intersect_params(&self.scop.context)?.is_bounded()? {
            return Err(text.error("a counter has no lower or no upper bound"));
        }
        self.names.stmts[stmt] = name;
        let loops = (0..domain.dim(Dim::Set)?).map(|_| add_loop(&mut self.scop)).collect();
        self.scop.stmts.push(Stmt { loops, domain, body: Body::Opaque(Vec::new()), loc: None });

        let text = Text { key: &format!("{key}.schedule"), text: &statement.schedule };
        self.declare_params(text, &text.map(&ctx)?.space()?)?;
        let mut accesses = Vec::new();
        for (position, access) in statement.accesses.iter().enumerate() {
            let key = &format!("{key}.accesses[{position}].relation");
            let kind = if access.writes { AccessKind::MayWrite } else { AccessKind::Read };
            accesses.extend(self.access(stmt, kind, Text { key, text: &access.relation })?);
        }
        self.scop.stmts[stmt].body = Body::Opaque(accesses);
        Ok(())
    }

    /// `None` if it touches nothing.
    fn access(
        &mut self,
        stmt: StmtId,
        kind: AccessKind,
        text: Text,
    ) -> Result<Option<Access>, Error> {
        self.declare_params(text, &text.map(self.scop.ctx())?.space()?)?;
        let relation = self.names.relation(&self.scop, stmt, text)?;
        let name = identifier(text, "array", relation.tuple_name(Dim::Out).ok())?;
        let relation = relation.flatten_range()?.intersect_domain(&self.scop.stmts[stmt].domain)?;
        if relation.is_empty()? {
            return Ok(None);
        }
        let rank = relation.dim(Dim::Out)?;
        let known = self.ranks.keys().find(|&array| self.names.arrays[array] == name);
        let array = known.unwrap_or_else(|| self.ranks.push(rank));
        if self.ranks[array] != rank {
            let before = self.ranks[array];
            return Err(text.error(format!("`{name}` has {rank} subscripts here, {before} before")));
        }
        self.names.arrays[array] = name;
        let relation = relation.set_tuple_name(Dim::Out, &array.to_string())?;
        Ok(Some(Access { array, kind, relation }))
    }

    fn lay_out_arrays(&mut self, description: &Description) -> Result<(), Error> {
        for (array, &rank) in &self.ranks {
            let name = self.names.arrays[array].clone();
            let shape = description.arrays.iter().find(|shape| shape.name == name);
            let mut lengths = delinearize(&mut relations(&mut self.scop, array))?;
            let declared = |dim: usize| shape.and_then(|shape| *shape.sizes.get(dim)?);
            lengths.extend((1..rank).map(|dim| declared(dim).unwrap_or(NOMINAL_LENGTH)));
            // The cost model knows `float` and `double` well.
            let element_bytes = if shape.is_some_and(|it| it.element_bytes <= 4) { 4 } else { 8 };
            let stride = |dim: usize| {
                let grow = |bytes: u64, length: &u64| bytes.saturating_mul(*length);
                let bytes = lengths[dim..].iter().fold(u64::from(element_bytes), grow);
                Expr::from(bytes.min(MAX_STRIDE) as i64)
            };
            let strides = (0..lengths.len() + rank.min(1)).map(stride).collect();
            let storage = Storage::Memory { base: self.base, offset: Expr::from(0), strides };
            self.scop.arrays.push(Array { name, storage, element_bytes, rows: None });
        }
        Ok(())
    }
}

fn relations(scop: &mut Scop, array: ArrayId) -> Vec<&mut Map> {
    let accesses = scop.stmts.values_mut().flat_map(|stmt| match &mut stmt.body {
        Body::Opaque(accesses) => &mut accesses[..],
        _ => &mut [],
    });
    accesses.filter(|access| access.array == array).map(|access| &mut access.relation).collect()
}

fn add_input(scop: &mut Scop, name: &str, ty: Type) -> ParamId {
    let source = ParamSource::Input(scop.inputs.len());
    let id = scop.params.push(Param { name: name.into(), ty, source });
    scop.inputs.push(ty);
    scop.param_order.push(id);
    id
}

pub(super) fn add_loop(scop: &mut Scop) -> crate::scop::LoopId {
    scop.loops.push(SourceLoop {
        name: format!("loop{}", scop.loops.len()),
        conditional: false,
        break_even: 0,
        hints: Default::default(),
    })
}

/// Names end up in C.
fn identifier(text: Text, what: &str, name: Option<String>) -> Result<String, Error> {
    match name {
        Some(name) if is_c_identifier(&name) => Ok(name),
        Some(name) => Err(text.error(format!("the {what} `{name}` needs a name that C allows"))),
        None => Err(text.error(format!("the {what} has no name"))),
    }
}
