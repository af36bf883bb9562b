//! Checks an order point by point. It shares nothing with dependence analysis or the search.

use std::collections::BTreeMap;

use polyloom::isl::{Ctx, Dim, Map, Set};
use polyloom::poly::{Ast, BinaryOp, Description, Expr, Node};

/// A statement's position, and a point of its domain.
pub type Instance = (usize, Vec<i64>);

/// In a large domain, only counters near the usual tile boundaries are followed.
const SAMPLE: [i64; 14] = [0, 1, 2, 3, 7, 8, 23, 24, 32, 63, 64, 255, 256, 257];
const MAX_POINTS: usize = 3000;

/// A description whose parameters have values.
pub struct Bound<'a> {
    description: &'a Description,
    params: Set,
    domains: Vec<Set>,
}

impl<'a> Bound<'a> {
    /// Each parameter is `size` if the context allows it.
    pub fn new(description: &'a Description, size: i64) -> Bound<'a> {
        let ctx = Ctx::new();
        let domains = description.statements.iter().map(|it| Set::parse(&ctx, &it.domain).unwrap());
        let domains: Vec<Set> = domains.collect();
        let align = |all: Set, next: &Set| all.align_params(&next.space().unwrap()).unwrap();
        let mut params =
            domains.iter().fold(Set::parse(&ctx, &description.context).unwrap(), align);
        for position in 0..params.dim(Dim::Param).unwrap() {
            let any = params.sample_point().unwrap().coordinate_val(Dim::Param, position).unwrap();
            let fixed = |value: i64| params.fix_val(Dim::Param, position, value).unwrap();
            let mut choices = [size, 5, 1].into_iter().chain(any.to_i64()).map(fixed);
            params = choices.find(|set| !set.is_empty().unwrap()).unwrap();
        }
        let domains = domains.iter().map(|it| sample(it.intersect_params(&params).unwrap()));
        Bound { description, domains: domains.collect(), params }
    }

    /// The pairs of `relation` on the domain of a statement.
    fn pairs(&self, stmt: usize, relation: &str) -> (String, Vec<(Instance, Vec<i64>)>) {
        let domain = self.domains[stmt].reset_tuple_id().unwrap();
        let map = Map::parse(self.params.ctx(), relation).unwrap().reset_tuple_id(Dim::In).unwrap();
        let mut map = map.intersect_domain(&domain).unwrap();
        let (inputs, outputs) = (map.dim(Dim::In).unwrap(), map.dim(Dim::Out).unwrap());
        let name = map.tuple_name(Dim::Out).unwrap_or_default();
        if !map.is_single_valued().unwrap() {
            let all = Set::universe(&map.space().unwrap().range().unwrap()).unwrap();
            let near = (0..outputs).fold(all, |set, dim| {
                let set = set.lower_bound_val(Dim::Set, dim, -2).unwrap();
                set.upper_bound_val(Dim::Set, dim, 40).unwrap()
            });
            map = map.intersect_range(&near).unwrap();
        }
        let points = map.project_out_all_params().unwrap().wrap().unwrap().points().unwrap();
        let pair = |point: polyloom::isl::Point| {
            let value = |dim| point.coordinate_val(Dim::Set, dim).unwrap().to_i64().unwrap();
            (
                (stmt, (0..inputs).map(value).collect()),
                (inputs..inputs + outputs).map(value).collect(),
            )
        };
        (name, points.into_iter().map(pair).collect())
    }

    /// The instances, in the order of `schedules`.
    pub fn order(&self, schedules: &[String]) -> Vec<Instance> {
        let times = schedules.iter().enumerate().flat_map(|(stmt, it)| self.pairs(stmt, it).1);
        let mut times: Vec<_> = times.collect();
        let length = times.iter().map(|(_, time)| time.len()).max().unwrap_or(0);
        times.iter_mut().for_each(|(_, time)| time.resize(length, 0));
        times.sort_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
        times.into_iter().map(|(instance, _)| instance).collect()
    }

    pub fn original(&self) -> Vec<Instance> {
        let statements = self.description.statements.iter();
        self.order(&statements.map(|it| it.schedule.clone()).collect::<Vec<_>>())
    }

    /// Whether each access comes after the same writes of its element as in the original order.
    pub fn allows(&self, order: &[Instance]) -> bool {
        let mut touches = BTreeMap::<Instance, Vec<_>>::new();
        for (stmt, statement) in self.description.statements.iter().enumerate() {
            for access in &statement.accesses {
                let (array, pairs) = self.pairs(stmt, &access.relation);
                for (instance, element) in pairs {
                    touches.entry(instance).or_default().push((
                        array.clone(),
                        element,
                        access.writes,
                    ));
                }
            }
        }
        let replay = |order: &[Instance]| {
            let (mut writes, mut seen) = (BTreeMap::new(), Vec::new());
            for instance in order {
                let mut counts = Vec::new();
                for (array, element, is_write) in touches.get(instance).into_iter().flatten() {
                    let count = writes.entry((array, element)).or_insert(0);
                    counts.push(*count);
                    *count += usize::from(*is_write);
                }
                seen.push((instance.clone(), counts));
            }
            seen.sort();
            seen
        };
        replay(&self.original()) == replay(order)
    }
}

fn sample(domain: Set) -> Set {
    let (dims, mut count) = (domain.dim(Dim::Set).unwrap(), 0);
    let is_small = domain.foreach_point(|_| {
        count += 1;
        if count > MAX_POINTS { Err(polyloom::isl::Error::OverBudget) } else { Ok(()) }
    });
    if is_small.is_ok() {
        return domain;
    }
    let values = &SAMPLE[..SAMPLE.len().min((MAX_POINTS as f64).powf(1.0 / dims as f64) as usize)];
    let values = if dims > 2 { &[0, 1, 8, 24, 64, 256][..values.len().min(6)] } else { values };
    (0..dims).fold(domain, |set, dim| {
        let slices = values.iter().map(|&value| set.fix_val(Dim::Set, dim, value).unwrap());
        slices.reduce(|a, b| a.union(&b).unwrap()).unwrap()
    })
}

/// The instances that `ast` runs when each parameter is `size`.
pub fn run(ast: &Ast, statements: &[&str], size: i64) -> Vec<Instance> {
    let mut walker = Walker { statements, size, counters: BTreeMap::new(), trace: Vec::new() };
    walker.nodes(&ast.body);
    walker.trace
}

struct Walker<'a> {
    statements: &'a [&'a str],
    size: i64,
    counters: BTreeMap<usize, i64>,
    trace: Vec<Instance>,
}

impl Walker<'_> {
    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::For(each) => {
                    let range = self.value(&each.first)..=self.value(&each.last);
                    for value in range.step_by(each.step as usize) {
                        self.counters.insert(each.depth, value);
                        self.nodes(&each.body);
                    }
                }
                Node::If(cond, then, otherwise) => {
                    self.nodes(if self.value(cond) != 0 { then } else { otherwise })
                }
                Node::Statement(name, point) => {
                    let stmt = self.statements.iter().position(|it| it == name).unwrap();
                    self.trace.push((stmt, point.iter().map(|it| self.value(it)).collect()));
                }
            }
        }
    }

    fn value(&self, expr: &Expr) -> i64 {
        match expr {
            Expr::Int(value) => *value,
            Expr::Param(_) => self.size,
            Expr::Counter(depth) => self.counters[depth],
            Expr::Neg(operand) => -self.value(operand),
            Expr::Select(parts) => {
                self.value(&parts[if self.value(&parts[0]) != 0 { 1 } else { 2 }])
            }
            Expr::Binary(op, sides) => {
                let (a, b) = (self.value(&sides[0]), self.value(&sides[1]));
                match op {
                    BinaryOp::Add => a + b,
                    BinaryOp::Sub => a - b,
                    BinaryOp::Mul => a * b,
                    BinaryOp::Div => a / b,
                    BinaryOp::Rem => a % b,
                    BinaryOp::FloorDiv => a.div_euclid(b),
                    BinaryOp::Min | BinaryOp::And => a.min(b),
                    BinaryOp::Max | BinaryOp::Or => a.max(b),
                    BinaryOp::Eq => (a == b).into(),
                    BinaryOp::Lt => (a < b).into(),
                    BinaryOp::Le => (a <= b).into(),
                    BinaryOp::Gt => (a > b).into(),
                    BinaryOp::Ge => (a >= b).into(),
                }
            }
        }
    }
}
