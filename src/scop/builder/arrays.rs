//! Groups the loads and stores into arrays, and gives each its subscripts.

use std::collections::BTreeMap;

use super::delinearize::{self, Linear};
use super::roots::Roots;
use super::{Builder, Built, lookups};
use crate::analysis::{Origin, Symbol};
use crate::expr::{Expr, ParamId, Var, gcd, map_of, params_of};
use crate::ir::{Block, Inst, Op, Type};
use crate::isl::{Dim, Set};
use crate::scop::rejection::{describe, source_name};
use crate::scop::{Array, ArrayId, AssumptionKind, Place, Reason, Rejection, Rows, Storage};

const MAX_ARRAYS: usize = 64;

/// What puts trial sizes into an expression, and the domains at those sizes.
type Trial<F> = (F, Vec<Set>);

/// A load or a store.
struct Reference {
    inst: Inst,
    block: Block,
    ty: Type,
    align: u32,
    writes: bool,
    offset: Linear,
    /// Which of the rows, if they lie anywhere. The subscripts are those within it.
    row: Option<Expr>,
    subscripts: Vec<Expr>,
}

impl Reference {
    /// Whether it goes backwards along a row, so that its start looks like that of the next row.
    fn is_mirrored(&self) -> bool {
        let last = self.subscripts.last().map_or(&[][..], Expr::terms);
        last.iter().any(|term| {
            term.coefficient < 0 && term.factors.iter().any(|it| it.involves(Var::is_counter))
        })
    }
}

/// Where an array is touched.
pub(super) struct Footprint {
    pub array: ArrayId,
    pub written: bool,
    pub places: Vec<(Block, Place)>,
}

impl Builder<'_> {
    pub(super) fn find_arrays(&mut self) -> Built<Vec<Footprint>> {
        let mut found = Vec::new();
        for &block in &self.structure.order {
            for &inst in &self.function.blocks[block].insts {
                found.extend(self.references(inst, block)?);
            }
        }
        let roots = Roots::new(found.iter().map(|(origin, ..)| origin));
        let mut rooted = Vec::new();
        for (origin, address, mut reference) in found {
            let (base, rows) = match self.lookups.get(&reference.inst) {
                Some(lookup) => (lookup.base, None),
                None => self.root(&roots, &origin, &address, reference.block),
            };
            self.use_param(base);
            if let Some((rows, row)) = &rows {
                self.use_vars(match rows {
                    Rows::Listed(pointers) => pointers.iter().map(|&it| Var::Param(it)).collect(),
                    Rows::Table(table) => table.offset.vars(),
                });
                self.use_vars(row.vars());
                reference.row = Some(row.settled(self.domain(reference.block))?);
            }
            let (_, offset) = self.evolution.origin(&address).expect("it has been split before");
            let is_pointer = reference.ty == Type::PTR
                && !reference.writes
                && rows.is_none()
                && !self.lookups.contains_key(&reference.inst);
            let entry = roots.table_row(base, &offset).filter(|_| is_pointer);
            self.entries.extend(entry.clone().map(|(table, row)| (table, reference.block, row)));
            rooted.push((base, rows.map(|(rows, _)| rows), entry.is_some(), reference));
        }
        // A load that is taken not to change has its own array, so that it is checked against stores.
        let mut groups: BTreeMap<(ParamId, Option<Rows>, bool), Vec<Reference>> = BTreeMap::new();
        for (base, rows, is_entry, reference) in rooted {
            let result = self.function.insts[reference.inst].result;
            let hoisted = result.is_some_and(|result| self.used_param(result).is_some());
            let is_constant = hoisted || is_entry || self.lookups.contains_key(&reference.inst);
            groups.entry((base, rows, is_constant)).or_default().push(reference);
        }
        let mut footprints = Vec::new();
        for ((base, rows, _), group) in groups {
            footprints.extend(self.shape(base, rows, group)?);
        }
        Reason::limit("arrays", footprints.len(), MAX_ARRAYS)?;
        Ok(footprints)
    }

    /// If `inst` is a load or a store: where its address starts, the address, and the rest. A load
    /// that depends on data gives the two ends of its range.
    fn references(&mut self, inst: Inst, block: Block) -> Built<Vec<(Origin, Expr, Reference)>> {
        let (function, data) = (self.function, &self.function.insts[inst]);
        let (mem, value, writes) = match (&data.op, data.result) {
            (Op::Load(mem), Some(result)) => (mem, result, false),
            (Op::Store(mem), _) => (mem, data.args[1], true),
            _ => return Ok(Vec::new()),
        };
        let reject = |what: String| Rejection {
            reason: Reason::NonAffineAddress(what),
            at: data.loc.clone(),
        };
        let (addresses, needs) = match self.evolution.form(data.args[0], block) {
            Ok(form) => (vec![form.expr], form.needs),
            Err(culprit) => {
                let lookup =
                    lookups::find(function, self.structure, &mut self.evolution, data, block)
                        .ok_or_else(|| reject(describe(function, culprit)))?;
                self.lookups.insert(inst, lookup.clone());
                let ends = [lookup.spread.start(), lookup.spread.end()];
                let ends = ends.map(|&end| &lookup.offset.expr + lookup.base + end as i64);
                (ends.to_vec(), lookup.offset.needs)
            }
        };
        self.require(block, AssumptionKind::NoWrap, needs);
        let mut found = Vec::new();
        for address in addresses {
            let origin = self.evolution.origin(&address);
            let (origin, offset) =
                origin.ok_or_else(|| reject(crate::scop::culprit::POINTERS.into()))?;
            self.use_vars(offset.vars());
            let offset = Linear::new(&offset.settled(self.domain(block))?)
                .ok_or_else(|| reject("a product of counters".into()))?;
            let (ty, align, subscripts) = (function.ty(value), mem.align, Vec::new());
            let reference =
                Reference { inst, block, ty, align, writes, offset, row: None, subscripts };
            found.push((origin, address, reference));
        }
        Ok(found)
    }

    /// The arrays behind one pointer: one for each offset that is no subscript.
    fn shape(
        &mut self,
        base: ParamId,
        rows: Option<Rows>,
        group: Vec<Reference>,
    ) -> Built<Vec<Footprint>> {
        let unit = group
            .iter()
            .fold(0, |unit, r| gcd(gcd(unit, r.offset.content()), r.ty.lane_bytes().into()));
        let offsets: Vec<&Linear> = group.iter().map(|reference| &reference.offset).collect();
        let strides = delinearize::strides(&offsets, unit, false);
        let flat_strides = delinearize::strides(&offsets, unit, true);
        let mut parts: BTreeMap<Expr, Vec<Reference>> = BTreeMap::new();
        for mut reference in group {
            let found = reference.offset.subscripts(&strides);
            reference.subscripts = found.subscripts;
            parts.entry(found.offset).or_default().push(reference);
        }
        let mut footprints = Vec::new();
        for (mut offset, mut part) in parts {
            let written = part.iter().any(|reference| reference.writes);
            let mut strides = strides.clone();
            if written && !self.align_rows(&mut part, &mut strides, &mut offset)? {
                // Constant strides need no guess: isl can take them as they are.
                let flat: Vec<_> = part
                    .iter()
                    .map(|reference| reference.offset.subscripts(&flat_strides))
                    .collect();
                if flat.iter().all(|found| found.offset == flat[0].offset) {
                    (strides, offset) = (flat_strides.clone(), flat[0].offset.clone());
                    part.iter_mut()
                        .zip(flat)
                        .for_each(|(reference, found)| reference.subscripts = found.subscripts);
                    self.align_rows(&mut part, &mut strides, &mut offset)?;
                }
            }
            if !written && part.len() > 1 && part.iter().any(Reference::is_mirrored) {
                self.align_rows(&mut part, &mut strides, &mut offset)?;
            }
            // The length of a row is filled in once the sizes are known.
            strides.splice(..0, rows.as_ref().map(|_| Expr::from(0)));
            let storage = Storage::Memory { base, offset, strides };
            let array = self.scop.arrays.push(Array {
                name: self.param_name(base),
                storage,
                element_bytes: unit as u32,
                rows: rows.clone(),
            });
            let mut places = Vec::new();
            for Reference { inst, block, ty, align, row, subscripts, .. } in part {
                let subscripts = row.into_iter().chain(subscripts).collect();
                let place = Place { array, subscripts, ty, align };
                if !self.lookups.contains_key(&inst) {
                    self.places.insert(inst, place.clone());
                }
                places.push((block, place));
            }
            footprints.push(Footprint { array, written, places });
        }
        Ok(footprints)
    }

    /// Long division cannot tell `[i][n - 1]` from `[i + 1][-1]`. This moves whole rows between
    /// neighbouring subscripts so that, at trial sizes, the inner ones lie close together. Returns
    /// whether they then fit their constant strides.
    fn align_rows(
        &self,
        part: &mut [Reference],
        strides: &mut [Expr],
        offset: &mut Expr,
    ) -> Built<bool> {
        scale_strides(part, strides, offset);
        if strides.len() == 1 {
            return Ok(true);
        }
        let Some((size, domains)) = self.trial_sizes(part)? else { return Ok(true) };
        let mut fits = true;
        for inner in (1..strides.len()).rev() {
            let Some(row) = delinearize::row_length(&strides[inner - 1], &strides[inner]) else {
                continue;
            };
            let Some(length) = size(&row).as_const().filter(|&length| length > 0) else { continue };
            let mut ranges = Vec::new();
            for (reference, domain) in part.iter().zip(&domains) {
                let values = domain
                    .apply(&map_of(&[size(&reference.subscripts[inner])], &domain.space()?)?)?;
                ranges.push((values.dim_min_val(0)?.to_i64()?, values.dim_max_val(0)?.to_i64()?));
            }
            let shifts =
                |slack: i64| ranges.iter().map(move |(low, _)| (low + slack).div_euclid(length));
            let span = |slack: &i64| {
                let moved = || {
                    ranges
                        .iter()
                        .zip(shifts(*slack))
                        .map(|((low, high), rows)| (low - rows * length, high - rows * length))
                };
                moved().map(|range| range.1).max().unwrap_or(0)
                    - moved().map(|range| range.0).min().unwrap_or(0)
            };
            let slack = [0, length / 2].into_iter().min_by_key(span).unwrap_or(0);
            fits &= row.as_const().is_none() || span(&slack) < length;
            for (reference, rows) in part.iter_mut().zip(shifts(slack)) {
                reference.subscripts[inner] = &reference.subscripts[inner] - &row * rows;
                reference.subscripts[inner - 1] = &reference.subscripts[inner - 1] + rows;
            }
        }
        Ok(fits)
    }

    /// A choice of small sizes at which every reference runs, and their domains there.
    fn trial_sizes(
        &self,
        part: &[Reference],
    ) -> Built<Option<Trial<impl Fn(&Expr) -> Expr + use<>>>> {
        let mut bounding = Vec::new();
        for reference in part {
            bounding.extend(params_of(&self.domain(reference.block).drop_unused_params()?)?);
        }
        'sizes: for trial in [10, 100, 1000] {
            let mut domains = Vec::new();
            for reference in part {
                let mut domain = self.domain(reference.block).drop_unused_params()?;
                for position in 0..domain.dim(Dim::Param)? {
                    domain = domain.fix_val(Dim::Param, position, trial)?;
                }
                if domain.is_empty()? {
                    continue 'sizes;
                }
                domains.push(domain.project_out_all_params()?);
            }
            // A parameter that bounds no loop is a leading dimension, or else an offset.
            let size = move |expr: &Expr| {
                expr.substitute(&|var| {
                    (!var.is_counter())
                        .then(|| Expr::from(if bounding.contains(&var) { trial } else { 0 }))
                })
            };
            return Ok(Some((size, domains)));
        }
        Ok(None)
    }

    /// The source's name for a parameter.
    pub(super) fn param_name(&self, param: ParamId) -> String {
        let name = match self.evolution.symbols[param] {
            Symbol::Value(value) => source_name(self.function, value).or_else(|| {
                let address = *self
                    .function
                    .def_inst(value)
                    .filter(|inst| matches!(inst.op, Op::Load(_)))?
                    .args
                    .first()?;
                source_name(self.function, address)
            }),
            Symbol::Formula(_) | Symbol::Row(_) => None,
        };
        name.unwrap_or_else(|| param.to_string())
    }
}

/// Moves a factor that all of a dimension's subscripts share into its stride.
fn scale_strides(part: &mut [Reference], strides: &mut [Expr], offset: &mut Expr) {
    for dim in 0..strides.len() - 1 {
        let (_, shared) = part[0].subscripts[dim].partition(|term| term.involves(Var::is_counter));
        let factor = part.iter().fold(0, |factor, reference| {
            gcd(factor, (&reference.subscripts[dim] - &shared).content())
        });
        if factor > 1 {
            *offset = &*offset + &strides[dim] * &shared;
            strides[dim] = &strides[dim] * factor;
            for reference in part.iter_mut() {
                reference.subscripts[dim] =
                    (&reference.subscripts[dim] - &shared).divide_exactly(factor);
            }
        }
    }
}
