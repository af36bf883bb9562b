//! Dependences and the answers that follow from them, against a replay of every instance.

use std::collections::{BTreeMap, BTreeSet};

use polyloom::dependence::{
    Basis, DependenceKind, Dependences, Granularity, Parallelism, Reduction, check_schedule,
};
use polyloom::expr::{Expr, Var};
use polyloom::ir::{Machine, MachineSettings, Module};
use polyloom::isl::{Dim, Set};
use polyloom::scop::{AccessKind, ArrayId, Member, Scop, StmtId, Tree};

use crate::nests::nest;
use crate::support::{forced, parse, seeds, transform};

/// The value of every parameter.
const SIZE: i64 = 3;

/// The kind, the array, the statement and access of each side, and the counters of both.
type Pair = (DependenceKind, ArrayId, [(StmtId, usize); 2], Vec<i64>);

struct Event {
    time: Vec<i64>,
    stmt: StmtId,
    counters: Vec<i64>,
    access: usize,
    kind: AccessKind,
}

fn points(scop: &Scop, set: &Set) -> Vec<Vec<i64>> {
    let mut set = set.intersect_params(&scop.context).unwrap();
    for param in 0..set.dim(Dim::Param).unwrap() {
        set = set.fix_val(Dim::Param, param, SIZE).unwrap();
    }
    let dims = set.dim(Dim::Set).unwrap();
    let points = set.project_out_all_params().unwrap().points().unwrap().into_iter();
    let coordinate = |point: &polyloom::isl::Point, dim| {
        point.coordinate_val(Dim::Set, dim).unwrap().to_i64().unwrap()
    };
    points.map(|point| (0..dims).map(|dim| coordinate(&point, dim)).collect()).collect()
}

fn evaluate(exprs: &[Expr], counters: &[i64]) -> Vec<i64> {
    let value = |var| Some(if let Var::Counter(at) = var { counters[at] } else { SIZE }.into());
    exprs.iter().map(|expr| expr.substitute(&value).as_const().unwrap()).collect()
}

fn replay(scop: &Scop, basis: Basis) -> BTreeSet<Pair> {
    let mut histories = BTreeMap::<_, Vec<Event>>::new();
    for stmt in scop.schedule.stmts() {
        for counters in points(scop, &scop.stmts[stmt].domain) {
            for (access, (place, kind)) in scop.places(stmt).into_iter().enumerate() {
                let time = evaluate(&scop.schedule.time_of(stmt), &counters);
                let element = (place.array, evaluate(&place.subscripts, &counters));
                let event = Event { time, stmt, counters: counters.clone(), access, kind };
                histories.entry(element).or_default().push(event);
            }
        }
    }
    let mut pairs = BTreeSet::new();
    for ((array, _), events) in &histories {
        for (first, second) in events.iter().flat_map(|a| events.iter().map(move |b| (a, b))) {
            let kind = match (first.kind.writes(), second.kind.writes()) {
                (true, false) => DependenceKind::Flow,
                (false, true) => DependenceKind::Anti,
                (true, true) => DependenceKind::Output,
                (false, false) => continue,
            };
            let kills = |other: &Event| {
                other.kind == AccessKind::Write
                    && first.time < other.time
                    && other.time < second.time
            };
            if first.time < second.time && (basis == Basis::Memory || !events.iter().any(kills)) {
                let sides = [first, second].map(|event| (event.stmt, event.access));
                pairs.insert((
                    kind,
                    *array,
                    sides,
                    [&first.counters[..], &second.counters].concat(),
                ));
            }
        }
    }
    pairs
}

fn listed(scop: &Scop, dependences: &Dependences) -> BTreeSet<Pair> {
    let mut pairs = BTreeSet::new();
    for found in &dependences.all {
        let (first, second) = found.accesses.unwrap_or_default();
        let sides = [(found.source, first), (found.sink, second)];
        let all = points(scop, &found.relation.wrap().unwrap().flatten().unwrap());
        pairs.extend(all.into_iter().map(|counters| (found.kind, found.array, sides, counters)));
    }
    pairs
}

fn scop_of(function: &polyloom::ir::Function) -> Option<Scop> {
    transform(function, &forced("verify")).1.into_iter().next().map(|(_, scop)| scop)
}

#[test]
fn dependences_are_those_of_a_replay() {
    let mut compared = 0;
    for seed in seeds(30) {
        let Some(scop) = scop_of(&nest(seed, 3)) else { continue };
        for basis in [Basis::Memory, Basis::Value] {
            let want = replay(&scop, basis);
            let fine = Dependences::with(&scop, basis, Granularity::Access).unwrap();
            assert!(listed(&scop, &fine) == want, "seed {seed}, {basis:?}\n{scop}");
            let coarse = Dependences::with(&scop, basis, Granularity::Array).unwrap();
            let blur = |(kind, array, sides, at): Pair| (kind, array, sides.map(|s| (s.0, 0)), at);
            compared += want.len();
            assert!(listed(&scop, &coarse) == want.into_iter().map(blur).collect(), "seed {seed}");
        }
    }
    assert!(compared > 1000);
}

/// `for i, j { A[i + 3][j] = A[i][j + shift] + 1 }`, with its two members.
fn shifted(shift: u64) -> (Scop, [Member; 2]) {
    let scop = scop_of(&parse(&format!(
        "func @f(%n: i64, %A: ptr) {{
         entry: jump outer(0)
         outer(%i: i64): %more = slt %i, %n; branch %more, inner(0), exit
         inner(%j: i64): %x = load f64 %A[%i * 16 + %j + {shift}]; %y = fadd %x, 1.0
           store %y, %A[(%i + 3) * 16 + %j]
           %j1 = add nsw %j, 1; %go = slt %j1, 8; branch %go, inner(%j1), next
         next: %i1 = add nsw %i, 1; jump outer(%i1)
         exit: return
         }}"
    )))
    .unwrap();
    let stmts = scop.schedule.stmts();
    let members = [0, 1].map(|at| Member::of_loop(&scop, scop.stmts[stmts[0]].loops[at], &stmts));
    (scop, members)
}

#[test]
fn loops_know_their_parallelism_and_least_distance() {
    let (scop, [i, j]) = shifted(1);
    let (all, outer) = (Dependences::new(&scop).unwrap(), std::slice::from_ref(&i));
    assert_eq!(all.parallelism(&scop, &[], &i), Ok(Parallelism::Sequential));
    assert_eq!(all.least_distance(&scop, &[], &i), Ok(Some(3)));
    assert_eq!(all.parallelism(&scop, outer, &j), Ok(Parallelism::Parallel));
    assert_eq!(all.least_distance(&scop, outer, &j), Ok(None));
}

#[test]
fn an_illegal_interchange_gives_a_violated_pair() {
    for shift in [0, 1] {
        let (scop, members) = shifted(shift);
        let swapped = members.iter().fold(Tree::Stmt(scop.schedule.stmts()[0]), |tree, member| {
            tree.in_loop(&scop, member.source.unwrap(), polyloom::scop::LoopKind::Plain)
        });
        let found = check_schedule(&scop, &Dependences::new(&scop).unwrap(), &swapped).unwrap();
        assert_eq!(found.is_some(), shift == 1);
        if let Some(violation) = found {
            let pair = violation.example().unwrap().project_out_all_params().unwrap();
            let [pair] = &points(&scop, &pair.wrap().unwrap().flatten().unwrap())[..] else {
                panic!("{pair} is not one pair")
            };
            assert_eq!([pair[2] - pair[0], pair[3] - pair[1]], [3, -1]);
        }
    }
}

/// The reduction of `for i { %x = A[i]; %s = S[0]; update; S[0] = %new }`.
fn reduction(ty: &str, update: &str) -> Option<Reduction> {
    let scop = scop_of(&parse(&format!(
        "func @f(%n: i64, %A: ptr, %S: ptr) {{
         entry: jump head(0)
         head(%i: i64): %x = load {ty} %A[%i]; %s = load {ty} %S; {update}; store %new, %S
           %i1 = add nsw %i, 1; %go = slt %i1, %n; branch %go, head(%i1), exit
         exit: return
         }}"
    )))
    .unwrap();
    let all = Dependences::new(&scop).unwrap();
    let found = all.all[0].reduction;
    assert!(all.all.iter().all(|dependence| dependence.reduction == found));
    assert_eq!(all.without_reductions().all.is_empty(), found.is_some());
    found
}

#[test]
fn reductions_are_found_only_where_order_does_not_matter() {
    for (ty, update, want) in [
        ("i32", "%new = sub %s, %x", Some("add")),
        ("i32", "%new = sub %x, %s", None),
        ("i32", "%t = add %x, %s; %new = add %t, 3", Some("add")),
        ("i32", "%t = add %x, %s; %new = mul %t, 3", None),
        ("i32", "%new = add %s, %s", None),
        ("i32", "%new = sadd_sat %s, %x", None),
        ("i32", "%c = slt %x, %s; %new = select %c, %x, %s", Some("smin")),
        ("i32", "%c = ult %x, %s; %new = select %c, %s, %x", Some("umax")),
        ("i32", "%c = slt %x, %s; %new = select %c, 1, %s", None),
        ("i32", "%c = slt %x, 0; %t = xor %s, %x; %new = select %c, %t, %s", Some("xor")),
        ("i32", "%c = slt %s, 9; %t = add %s, %x; %new = select %c, %t, %s", None),
        ("i32", "%c = slt %x, 0; %new = select %c, %x, %s", None),
        ("f64", "%new = fadd %s, %x", None),
        ("f64", "%new = maxnum %s, %x", None),
        ("f64", "%t = fadd %s, %x; %new = fadd reassoc %t, %x", None),
        ("f64", "%new = fmuladd reassoc %x, %x, %s", Some("fadd")),
        ("f64", "%new = fmuladd reassoc %s, %x, %x", None),
        ("f64", "%c = fcmp ogt reassoc %x, %s; %new = select %c, %x, %s", None),
        ("f64", "%c = fcmp ogt fast %x, %s; %new = select %c, %x, %s", Some("maxnum")),
    ] {
        assert_eq!(reduction(ty, update).map(|found| found.op.name()), want, "{update}");
    }
}

#[test]
fn the_identity_of_a_reduction_changes_nothing() {
    let integers = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];
    let floats = ["fadd", "fmul", "minnum", "maxnum", "minimum", "maximum"];
    let integers = integers.map(|op| (op, "i32", "", [0, 5, 0x7fff_ffff, 0x8000_0000, u32::MAX]));
    let values = [0.0, -0.0, 2.5, f32::INFINITY, f32::NEG_INFINITY].map(f32::to_bits);
    for (op, ty, flag, values) in
        integers.into_iter().chain(floats.map(|op| (op, "f32", "reassoc", values)))
    {
        let update = format!("%new = {op} {flag} %s, %x");
        let identity = reduction(ty, &update).expect(op).identity();
        let apply = format!("func @f(%s: {ty}, %x: {ty}) -> {ty} {{ {update}; return %new }}");
        let module = Module { functions: vec![parse(&apply)] };
        let mut machine = Machine::new(&module, MachineSettings::default()).unwrap();
        for value in values.map(u64::from) {
            assert_eq!(machine.call("f", &[identity, value]).unwrap(), [value], "{op}");
        }
    }
}
