//! Checked edits of schedules, and the marks on loops.

use polyloom::poly::{DependenceKind, Description, Error, Model, Node, Statement};

use crate::replay::{Bound, run};

/// `S` fills a row from the row above, shifted by `shift`; `T` then sums it.
fn rows(shift: i64) -> Description {
    let fill = Statement::new("[n] -> { S[i, j] : 0 <= i, j < n }", "{ S[i, j] -> [i, 0, j] }")
        .reads(format!("{{ S[i, j] -> A[i - 1, j + {shift}] }}"))
        .writes("{ S[i, j] -> A[i, j] }");
    let sum = Statement::new("[n] -> { T[i, j] : 0 <= j <= i < n }", "{ T[i, j] -> [i, 1, j] }")
        .reads(format!("{{ T[i, j] -> A[i, j + {shift}] }}"))
        .reads("{ T[i, j] -> sum[i] }")
        .writes("{ T[i, j] -> sum[i] }");
    Description::new("[n] -> { : n > 0 }", [fill, sum])
}

fn marks(nodes: &[Node]) -> String {
    let mark = |node: &Node| match node {
        Node::For(each) => {
            let all = [
                (each.parallel, "p"),
                (each.vector, "v"),
                (each.reduction, "r"),
                (each.threads, "t"),
            ];
            let own: String = all.iter().filter(|it| it.0).map(|it| it.1).collect();
            format!("{own}({})", marks(&each.body))
        }
        Node::If(_, then, otherwise) => marks(then) + &marks(otherwise),
        Node::Statement(name, _) => name.clone(),
    };
    nodes.iter().map(mark).collect()
}

#[test]
fn loops_are_marked() {
    let mut model = Model::new(&rows(0)).unwrap();
    assert_eq!(marks(&model.ast().unwrap().body), "(pv(S)r(T))");
    model.distribute("S", 0).unwrap();
    model.parallelize("T", 0).unwrap();
    model.interchange("S", 0, 1).unwrap();
    assert_eq!(marks(&model.ast().unwrap().body), "p((S))pt(r(T))");
    model.tile("T", 0, &[4]).unwrap();
    assert_eq!(marks(&model.ast().unwrap().body), "p((S))pt(p(r(T)))");
}

#[test]
fn unrolling_repeats_the_body() {
    let only = Statement::new("{ S[i] : 0 <= i < 12 }", "{ S[i] -> [i] }");
    let mut model = Model::new(&Description::new("{ : }", [only])).unwrap();
    model.unroll("S", 0, 3).unwrap();
    assert_eq!(marks(&model.ast().unwrap().body), "pv(SSS)");
}

#[test]
fn an_illegal_edit_names_its_dependence_and_changes_nothing() {
    let mut model = Model::new(&rows(1)).unwrap();
    let before = model.schedules().unwrap();
    let refused = [
        (model.reverse("S", 0), "S", "A"),
        (model.parallelize("S", 0), "S", "A"),
        (model.parallelize("T", 1), "T", "sum"),
        (model.fuse("S", "T", 1), "T", "A"),
    ];
    for (result, sink, array) in refused {
        let Err(Error::Illegal(violation)) = result else { panic!("{result:?}") };
        let broken = &violation.dependence;
        assert_eq!(
            (&*broken.sink, &*broken.array, broken.kind),
            (sink, array, DependenceKind::Flow)
        );
    }
    assert_eq!(model.schedules().unwrap(), before);
    model.distribute("S", 0).unwrap();
    assert_eq!(
        model.interchange("S", 0, 1).unwrap_err().to_string(),
        "it breaks the flow dependence on A from S to S: S[0, 1] must run before S[1, 0] (with n = 2)"
    );
}

#[test]
fn an_edit_that_does_not_fit_says_why() {
    let mut model = Model::new(&rows(0)).unwrap();
    let refused = [
        (model.reverse("U", 0), "there is no statement `U`"),
        (model.interchange("S", 0, usize::MAX), "S is in 2 loops"),
        (model.tile("S", 0, &[4, 4]), "distribute it first"),
        (model.tile("S", 0, &[0]), "must be from 1"),
        (model.skew("S", 0, 1, 1), "not around"),
        (model.fuse("T", "S", 1), "does not come right after"),
    ];
    for (result, cause) in refused {
        assert!(
            matches!(&result, Err(Error::Inapplicable(it)) if it.contains(cause)),
            "{result:?}"
        );
    }
}

#[test]
fn random_edits_keep_every_value_and_generate_their_order() {
    let (mut random, mut accepted, mut illegal) = (fastrand::Rng::with_seed(1), 0, 0);
    let mut pick = |count: usize| random.usize(..count);
    for round in 0..18 {
        let description = rows(round % 3 - 1);
        let (bound, mut model) = (Bound::new(&description, 6), Model::new(&description).unwrap());
        for _ in 0..7 {
            let (name, depth) = (["S", "T"][pick(2)], pick(2));
            let result = match pick(9) {
                0 => model.tile(name, 0, &[2, 3][..=depth]),
                1 => model.interchange(name, depth, depth + 1),
                2 => model.skew(name, 1, 0, pick(3) as i64 - 1),
                3 => model.reverse(name, depth),
                4 => model.fuse("S", "T", depth),
                5 => model.shift(name, depth, 1),
                6 => model.unroll(name, depth, 2),
                _ => model.distribute(name, depth),
            };
            match result {
                Ok(()) => accepted += 1,
                Err(Error::Illegal(_)) => illegal += 1,
                Err(error) => assert!(matches!(error, Error::Inapplicable(_)), "{error}"),
            }
        }
        let schedules = model.schedules().unwrap();
        let order = bound.order(&schedules);
        assert!(bound.allows(&order), "{schedules:?}");
        assert_eq!(run(&model.ast().unwrap(), &["S", "T"], 6), order, "{schedules:?}");
        assert!(!bound.allows(&order.into_iter().rev().collect::<Vec<_>>()));
    }
    assert!(accepted > 50 && illegal > 5, "{accepted} accepted, {illegal} illegal");
}
