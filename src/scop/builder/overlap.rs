//! The assumptions that different elements lie at different addresses.

use std::collections::BTreeSet;

use super::arrays::Footprint;
use super::{Builder, Built, delinearize};
use crate::expr::{Atom, Bounds, Cond, Expr, ParamId, Term, Var};
use crate::ir::Type;
use crate::isl::{self, Set};
use crate::scop::{
    Assumption, AssumptionKind, Extent, Param, ParamSource, Reason, RowTable, Rows, Storage,
};

const ROW_GAP: i64 = 64;
/// With more pairs of arrays to keep apart, the arrays are sorted by address instead, as rows are.
/// LLVM's time on a test for each pair grows faster still than their number.
const MAX_PAIRS: usize = 120;
/// The isl operations that exact bounds may take, where quick ones would do at a pinch.
const EXACT_BUDGET: u64 = 100_000;

/// The bytes that an array may touch.
struct Span {
    name: String,
    extent: Extent,
    /// The object that it lies in, if that is known to differ from all other known ones.
    object: Option<ParamId>,
    may_be_errno: bool,
}

/// One dimension of an array, as far as it is touched.
struct Side {
    stride: Expr,
    low: Expr,
    high: Expr,
}

impl Builder<'_> {
    pub(super) fn assume_no_overlap(&mut self, footprints: &[Footprint]) -> Built<()> {
        let mut spans = Vec::new();
        for footprint in footprints {
            spans.extend(self.spans(footprint)?);
        }
        let sets_errno =
            self.scop.schedule.stmts().into_iter().any(|stmt| self.scop.sets_errno(stmt));
        let errno =
            (sets_errno && spans.iter().any(|span| span.may_be_errno)).then(|| self.errno_span());
        let (tables, plain): (Vec<&Span>, Vec<&Span>) =
            spans.iter().partition(|span| span.extent.rows.is_some());
        let mut pairs = Vec::new();
        for (position, &a) in plain.iter().enumerate() {
            let errno = errno.iter().filter(|_| a.may_be_errno);
            for b in plain[position + 1..].iter().copied().chain(errno) {
                let known_apart = a.object.is_some() && b.object.is_some() && a.object != b.object;
                if (a.extent.written || b.extent.written) && !known_apart {
                    pairs.push((a, b));
                }
            }
        }
        let sorted = if pairs.len() > MAX_PAIRS {
            pairs.clear();
            spans.iter().collect()
        } else {
            tables
        };
        for (a, b) in pairs {
            let description = format!("`{}` and `{}` do not overlap", a.name, b.name);
            self.assume(AssumptionKind::NoOverlap, Some(description), apart(&a.extent, &b.extent))?;
        }
        if !sorted.is_empty() {
            let mut names: Vec<String> = sorted.iter().map(|it| format!("`{}`", it.name)).collect();
            names.dedup();
            self.scop.assumptions.push(Assumption {
                kind: AssumptionKind::NoOverlap,
                description: format!("no written bytes are shared by rows of {}", names.join(", ")),
                cond: Cond::TRUE,
                apart: spans.iter().chain(&errno).map(|span| span.extent.clone()).collect(),
            });
        }
        Ok(())
    }

    fn errno_span(&mut self) -> Span {
        let param = Param { name: "errno".into(), ty: Type::PTR, source: ParamSource::Errno };
        let param = self.scop.params.push(param);
        self.scop.param_order.push(param);
        let (start, end) = (Expr::from(param), Expr::from(param) + 4);
        let extent = Extent { rows: None, start, end, occupied: Cond::TRUE, written: true };
        Span { name: "errno".into(), extent, object: None, may_be_errno: false }
    }

    /// The bytes of an array, behind each of its pointers. If it is written, assumes that its
    /// dimensions do not run into each other.
    fn spans(&mut self, footprint: &Footprint) -> Built<Vec<Span>> {
        let array = self.scop.arrays[footprint.array].clone();
        let Storage::Memory { base, offset, strides } = &array.storage else {
            return Ok(Vec::new());
        };
        let is_uneven = self.has_uneven_end(footprint)?;
        let (mut sides, mut occupied) = (Vec::new(), Cond::TRUE);
        for (dim, stride) in strides.iter().enumerate().skip(array.rows.iter().len()).rev() {
            let mut subscripts = Vec::new();
            for (block, place) in &footprint.places {
                let is_last = dim + 1 == strides.len();
                let width = if is_last { place.ty.lane_bytes() / array.element_bytes } else { 1 };
                subscripts.extend(
                    [0, width - 1].map(|step| (*block, &place.subscripts[dim] + i64::from(step))),
                );
            }
            // With quotients, quick bounds may be a little wide, and run into the next row or array.
            let mut bounds = self.range(&subscripts, &self.scop.context)?;
            let is_row = footprint.written && dim > 0;
            if bounds.as_ref().is_some_and(|it| has_quotient(&it.low) || has_quotient(&it.high))
                || is_row && subscripts.iter().any(|(_, it)| has_quotient(it))
                || is_uneven
            {
                let exact = || exact_bounds(&self.values(&subscripts)?, &self.scop.context);
                bounds = self.scop.ctx().with_budget(EXACT_BUDGET, exact).unwrap_or(bounds);
            }
            let Some(bounds) = bounds else {
                return Ok(Vec::new());
            };
            sides.push(Side { stride: stride.clone(), low: bounds.low, high: bounds.high });
            occupied = bounds.occupied;
        }
        let element = i64::from(array.element_bytes);
        let is_nested = sides.windows(2).all(|pair| {
            pair[0].stride.as_const().is_some()
                || delinearize::quotient(&pair[1].stride, &pair[0].stride).is_some()
        });
        let (mut start, mut end) = (offset.clone(), offset + element);
        for Side { stride, low, high } in &sides {
            let ends = [stride * low, stride * high];
            let ascending = footprint.written && is_nested || stride.as_const().is_some();
            start = start + if ascending { ends[0].clone() } else { Expr::min_of(ends.clone()) };
            end = end + if ascending { ends[1].clone() } else { Expr::max_of(ends) };
        }
        if footprint.written {
            let distinct =
                if is_nested { nested(&sides, element) } else { in_any_order(&sides, element) };
            let description = format!("the rows of `{}` do not overlap", array.name);
            let cond = Cond::any([!occupied.clone(), distinct]);
            self.assume(AssumptionKind::InBounds, Some(description), cond)?;
        }
        if array.rows.is_some()
            && let Storage::Memory { strides, .. } = &mut self.scop.arrays[footprint.array].storage
        {
            // With a gap, no step from row to row looks like one to the next element.
            strides[0] = (&end - &start + ROW_GAP).grouped();
        }
        let mut extent = Extent { rows: None, start, end, occupied, written: footprint.written };
        let holds_int =
            footprint.places.iter().any(|(_, place)| matches!(place.ty, Type::I8 | Type::I32));
        let pointers = match &array.rows {
            None => std::slice::from_ref(base),
            Some(Rows::Listed(pointers)) => pointers,
            Some(Rows::Table(table)) => {
                self.find_rows(table, footprint, &mut extent)?;
                return Ok(vec![Span {
                    name: array.name,
                    extent,
                    object: None,
                    may_be_errno: holds_int,
                }]);
            }
        };
        let behind = |&pointer: &ParamId| {
            let distinct = self.evolution.is_distinct(pointer);
            let (start, end) = (&extent.start + pointer, &extent.end + pointer);
            Span {
                name: self.param_name(pointer),
                extent: Extent { start, end, ..extent.clone() },
                object: distinct.then_some(pointer),
                may_be_errno: holds_int && !distinct,
            }
        };
        Ok(pointers.iter().map(behind).collect())
    }

    /// Whether a loop around an access takes steps that may stop short of its bound, as `i += 2` does.
    fn has_uneven_end(&self, footprint: &Footprint) -> Built<bool> {
        let steps = |term: &Term| term.coefficient.abs() > 1 && term.involves(Var::is_counter);
        let loops = &self.structure.loops;
        let around: BTreeSet<_> = footprint.places.iter().filter_map(|it| loops.of(it.0)).collect();
        for id in around {
            let bounds = Cond::from_set(self.domain(loops.all[id].header))?;
            if bounds.exprs().into_iter().flat_map(Expr::terms).any(steps) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives `extent` its rows. The check reads their entries, so the bounds must be exact, and the
    /// original must read those entries whatever the data.
    fn find_rows(&self, table: &RowTable, footprint: &Footprint, extent: &mut Extent) -> Built<()> {
        let context = &self.scop.context;
        let touched = footprint.places.iter().map(|(block, it)| (*block, it.subscripts[0].clone()));
        let touched =
            self.values(&touched.collect::<Vec<_>>())?.intersect_params(context)?.coalesce()?;
        let certain =
            self.entries.iter().filter(|it| it.0 == *table && !self.is_uncertain(it.1, None));
        let certain: Vec<_> = certain.map(|(_, block, row)| (*block, row.clone())).collect();
        if !touched.is_subset(&self.values(&certain)?)? {
            let what = format!("a row of `{}`", self.param_name(table.base));
            return Err(Reason::NotHoistable(what).into());
        }
        let Some(Bounds { low, high, occupied, .. }) = exact_bounds(&touched, context)? else {
            extent.occupied = Cond::FALSE;
            return Ok(());
        };
        (extent.rows, extent.occupied) = (Some((table.clone(), low, high)), occupied);
        Ok(())
    }
}

fn has_quotient(expr: &Expr) -> bool {
    expr.terms().iter().flat_map(|term| &term.factors).any(|atom| matches!(atom, Atom::Div(_)))
}

/// The least and the greatest of `values`; `None` if there are none.
fn exact_bounds(values: &Set, context: &Set) -> isl::Result<Option<Bounds>> {
    let values = values.intersect_params(context)?.coalesce()?;
    if values.is_empty()? {
        return Ok(None);
    }
    let [low, high] = [values.dim_min(0)?, values.dim_max(0)?]
        .map(|end| Expr::from_pw_aff(&end.gist_params(context)?));
    let occupied = Cond::from_set(&values.params()?.coalesce()?.gist_params(context)?)?;
    Ok(Some(Bounds { low: low?, high: high?, occupied, within: Cond::TRUE }))
}

pub(super) fn apart(a: &Extent, b: &Extent) -> Cond {
    let (before, after) = (Cond::le(&a.end, &b.start), Cond::le(&b.end, &a.start));
    Cond::any([!a.occupied.clone(), !b.occupied.clone(), before, after])
}

/// Each stride, from the innermost on, reaches past all that the sides before it span.
fn nested(sides: &[Side], element: i64) -> Cond {
    let mut spanned = Expr::from(element);
    Cond::all(sides.iter().map(|Side { stride, low, high }| {
        let reaches = Cond::any([Cond::equal(low, high), Cond::le(&spanned, stride)]);
        spanned = &spanned + stride * (high - low);
        reaches
    }))
}

/// Each stride, whatever its sign, reaches past all that the sides with no greater stride span.
fn in_any_order(sides: &[Side], element: i64) -> Cond {
    let size = |side: &Side| Expr::max_of([side.stride.clone(), -&side.stride]);
    Cond::all(sides.iter().enumerate().map(|(position, side)| {
        let others = sides.iter().enumerate().filter(|(other, _)| *other != position);
        let spanned = others.map(|(_, other)| {
            let span = size(other) * (&other.high - &other.low);
            Expr::select(Cond::le(size(other), size(side)), span, 0.into())
        });
        let reaches = Cond::le(spanned.sum::<Expr>() + element, size(side));
        Cond::any([Cond::equal(&side.low, &side.high), reaches])
    }))
}
