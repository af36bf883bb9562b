//! The verdicts that no small C program gets: their messages, and their advice.

use polyloom::ir::{Function, FunctionBuilder, Type};
use polyloom::{Nest, Options, Target, Verdict, optimize};

use crate::programs::product;

fn nests(function: &Function, options: Options) -> Vec<Nest> {
    optimize(function, &Target::AVX2, &options).nests
}

/// Adds up the columns of six matrices, `per_nest` of them in each nest.
fn column_sums(per_nest: usize) -> Function {
    let mut f = FunctionBuilder::new("sums", &[]);
    let n = f.scalar_param("n", Type::I64);
    let matrices =
        ["a", "b", "c", "d", "e", "g"].map(|name| f.array_param(name, Type::F64, [n, n]));
    for group in matrices.chunks(per_nest) {
        f.for_loop("j", 0, n, |f, j| {
            for matrix in group {
                f.for_loop("i", 1, n, |f, i| {
                    let above = f.sub(i, 1);
                    let (x, y) = (f.read(matrix, [above, j]), f.read(matrix, [i, j]));
                    let sum = f.add(x, y);
                    f.write(matrix, [i, j], sum);
                });
            }
        });
    }
    f.finish(&[]).unwrap()
}

#[test]
fn a_nest_over_its_budget_fits_once_it_is_split() {
    let within =
        |per_nest, budget| nests(&column_sums(per_nest), Options { budget, ..Options::default() });
    let is_whole = |nest: &Nest| nest.modelled && nest.verdict == Verdict::Optimized;
    let budget =
        (10..24).map(|bits| 1 << bits).find(|&budget| within(1, budget).iter().all(is_whole));
    let [nest] = &within(6, budget.unwrap())[..] else { panic!("it is one nest") };
    assert!(nest.reason.contains("takes more than the budget"), "{nest:#?}");
    assert_eq!(nest.explanation.advice.as_deref(), Some("split the nest into smaller ones"));
}

#[test]
fn an_internal_error_asks_to_be_reported() {
    let nest = &nests(&product(), Options { passes: Some("none".into()), ..Options::default() })[0];
    assert!(nest.verdict == Verdict::Rejected && nest.internal_error().is_some(), "{nest:#?}");
    assert!(nest.explanation.advice.as_ref().unwrap().starts_with("this is a bug in polyloom"));
}
