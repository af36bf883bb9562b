//! Reads expressions off relations, and recovers the subscripts of flattened accesses.

use std::collections::BTreeSet;

use crate::expr::{Atom, Expr, map_of};
use crate::isl::{Dim, Error, Map, PwMultiAff, Result, Set};

/// Leaves room for products with strides and tile sizes.
pub(super) const MAX_HEIGHT: u128 = 1 << 40;

/// The outputs of `map` as functions of its inputs. On `domain`, it must have one value.
pub(crate) fn functions(map: &Map, domain: &Set) -> Result<Vec<Expr>> {
    // The domain's equalities would otherwise rewrite what the user wrote.
    let map = if map.is_single_valued()? { map.clone() } else { map.intersect_domain(domain)? };
    let mut function = PwMultiAff::from_map(&map)?;
    if function.n_piece()? > 1 {
        function = function.gist(domain)?;
    }
    let output = |position: usize| {
        let expr = Expr::from_pw_aff(&function.at(position)?)?;
        if expr.height() > MAX_HEIGHT { Err(Error::Overflow) } else { Ok(expr) }
    };
    (0..map.dim(Dim::Out)?).map(output).collect()
}

/// Rewrites all `accesses` of a one-dimensional array, such as `A[i + 700j]`, to `A[j, i]`. Returns
/// the lengths of the inner dimensions that it found.
///
/// An inner subscript is proved to stay within its length, so the same instances meet as before.
pub(super) fn delinearize(accesses: &mut [&mut Map]) -> Result<Vec<u64>> {
    let mut all = Vec::new();
    for access in accesses.iter() {
        if access.dim(Dim::Out)? != 1 || !access.is_single_valued()? {
            return Ok(Vec::new());
        }
        let domain = access.domain()?;
        match functions(access, &domain) {
            Ok(subscripts) => all.push((domain, subscripts)),
            Err(Error::Overflow) => return Ok(Vec::new()),
            Err(error) => return Err(error),
        }
    }
    let mut lengths = Vec::new();
    while let Some(length) = split_outermost(&mut all)? {
        lengths.insert(0, length.unsigned_abs());
    }
    for (access, (domain, subscripts)) in accesses.iter_mut().zip(all) {
        let array = access.tuple_name(Dim::Out)?;
        let map = map_of(&subscripts, &domain.space()?)?;
        **access = map.set_tuple_name(Dim::Out, &array)?.intersect_domain(&domain)?;
    }
    Ok(lengths)
}

/// Splits each first subscript in two, at the least coefficient that works for all of them.
fn split_outermost(all: &mut [(Set, Vec<Expr>)]) -> Result<Option<i64>> {
    let terms = all.iter().flat_map(|(_, subscripts)| subscripts[0].terms());
    let lengths: BTreeSet<i64> = terms
        .filter(|term| matches!(term.factors[..], [Atom::Var(var)] if var.is_counter()))
        .map(|term| term.coefficient.abs())
        .filter(|&length| length > 1)
        .collect();
    for length in lengths {
        let parts = all.iter().map(|(domain, subscripts)| split(&subscripts[0], length, domain));
        if let Some(parts) = parts.collect::<Result<Option<Vec<_>>>>()? {
            for ((_, subscripts), parts) in all.iter_mut().zip(parts) {
                subscripts.splice(..1, parts);
            }
            return Ok(Some(length));
        }
    }
    Ok(None)
}

/// The quotient and the remainder of `index`, if both are as simple as it is.
fn split(index: &Expr, length: i64, domain: &Set) -> Result<Option<[Expr; 2]>> {
    let (rows, rest) = index.partition(|term| term.coefficient % length == 0);
    let values = domain.apply(&map_of(std::slice::from_ref(&rest), &domain.space()?)?)?;
    let row = |bound: crate::isl::Val| bound.to_i64().ok().map(|it| it.div_euclid(length));
    let (first, last) = (row(values.dim_min_val(0)?), row(values.dim_max_val(0)?));
    let only = first.filter(|row| first == last && row.unsigned_abs() < 1 << 20);
    Ok(only.map(|row| [rows.divide_exactly(length) + row, rest - row * length]))
}
