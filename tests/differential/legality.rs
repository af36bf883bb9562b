//! The legality check, on trees that the search would never hand it.

use std::cell::RefCell;
use std::rc::Rc;

use polyloom::dependence::{Dependences, check_schedule};
use polyloom::pass::{Observer, PassRecord};
use polyloom::scop::{LoopKind, Member, Scop, TileSize, Tree};
use polyloom::{Options, Target, optimize_with, pipeline};

use crate::harness::{Kernel, forced};

const LANES: LoopKind = LoopKind::Lanes { lanes: 4, vectors: 1 };

#[derive(Default)]
struct First(RefCell<Option<Scop>>);

impl Observer for First {
    fn after(&self, _: &PassRecord, scop: &Scop) {
        self.0.borrow_mut().get_or_insert_with(|| scop.clone());
    }
}

/// The model of `body` in loops over `i` and `j`.
fn model(body: &str) -> Scop {
    let kernel = Kernel::new(&format!(
        "void f(int n, int ld, double A[ld][ld], double B[ld][ld]) {{
            for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) {{ {body} }}
        }}"
    ));
    let options = Options { passes: Some("simplify".into()), ..forced() };
    let (mut pipeline, first) = (pipeline(&options).unwrap(), Rc::new(First::default()));
    pipeline.observe(first.clone());
    optimize_with(&kernel.function, &Target::AVX2, &options, &pipeline);
    first.0.take().expect("the nest is modelled")
}

fn is_legal(scop: &Scop, tree: &Tree) -> bool {
    check_schedule(scop, &Dependences::new(scop).unwrap(), tree).unwrap().is_none()
}

#[test]
fn each_node_is_legal_only_for_some_distances() {
    let cases = [
        ("B[i][j]", "interchange lanes jam unroll tile threads"),
        ("A[i][j - 1]", "interchange jam unroll tile threads"),
        ("A[i - 1][j]", "interchange lanes unroll tile"),
        ("A[i - 1][j - 1]", "interchange lanes unroll tile"),
        ("A[i - 1][j + 1]", "lanes"),
    ];
    for (read, expected) in cases {
        let scop = model(&format!("A[i][j] = {read} + 1;"));
        let stmts = scop.schedule.stmts();
        let [i, j] = scop.stmts[stmts[0]].loops[..] else { panic!("there are two loops") };
        let nest = |outer, outer_kind, inner, inner_kind| {
            Tree::Stmt(stmts[0]).in_loop(&scop, inner, inner_kind).in_loop(&scop, outer, outer_kind)
        };
        let (member, whole) = (|id| Member::of_loop(&scop, id, &stmts), &scop.schedule);
        let trees = [
            ("interchange", nest(j, LoopKind::Plain, i, LoopKind::Plain)),
            ("lanes", nest(i, LoopKind::Plain, j, LANES)),
            ("jam", nest(i, LoopKind::Jam(4), j, LoopKind::Plain)),
            ("unroll", nest(i, LoopKind::Unroll(4), j, LoopKind::Plain)),
            ("tile", Tree::Tile(member(j), TileSize::fixed(8, 1), Box::new(whole.clone()))),
            ("threads", Tree::Threads(member(i), 1, Box::new(whole.clone()))),
        ];
        let legal = trees.iter().filter(|(_, tree)| is_legal(&scop, tree)).map(|(name, _)| *name);
        assert_eq!(legal.collect::<Vec<_>>().join(" "), expected, "{read}");
    }
}

#[test]
fn distribution_must_keep_a_source_before_its_sink() {
    for (read, expected) in [("1", [true, false]), ("B[i - 1][j]", [false, false])] {
        let scop = model(&format!("A[i][j] = {read}; B[i][j] = A[i - 1][j] * 2;"));
        let [a, b] = scop.schedule.stmts()[..] else { panic!("there are two statements") };
        let apart = |order: [_; 2]| {
            Tree::sequence(order.map(|stmt| scop.schedule.retain(&|other| other == stmt)))
        };
        assert_eq!([[a, b], [b, a]].map(|order| is_legal(&scop, &apart(order))), expected);
    }
}
