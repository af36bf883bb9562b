//! Changes a region's Scop as a jscop file says: its context, its accesses and then its schedule.

use std::collections::BTreeMap;

use super::Jscop;
use super::export::{arrays, type_name};
use super::read::TYPES;
use crate::dependence::Dependences;
use crate::expr::Cond;
use crate::isl::{Dim, Map, Set};
use crate::poly::notation::{Names, Text, quoted};
use crate::poly::subscripts::functions;
use crate::poly::{self, Error, Statement, order};
use crate::scop::{
    AccessKind, ArrayId, Assumption, AssumptionKind, Body, Node, Place, Scop, StmtId,
};

/// The elements of a new array take at most this much memory.
const MAX_ARRAY_BYTES: u64 = 1 << 40;

/// What a file has changed.
#[derive(Clone, Copy, Default)]
pub(super) struct Changes {
    pub context: bool,
    pub accesses: bool,
    pub schedule: bool,
}

struct Importer<'a> {
    scop: &'a mut Scop,
    names: Names,
    /// One place in each array, for its type and its number of subscripts.
    samples: BTreeMap<ArrayId, Place>,
    /// The elements of each new array.
    bounds: BTreeMap<ArrayId, Vec<u64>>,
}

/// After an error, the Scop is half changed.
pub(super) fn import(scop: &mut Scop, names: Names, file: &Jscop) -> Result<Changes, Error> {
    let (stmts, statements) = (scop.schedule.stmts(), &file.description.statements);
    expect_count("statements", statements.len(), stmts.len())?;
    let mut importer = Importer { samples: arrays(scop), scop, names, bounds: BTreeMap::new() };
    let mut changes =
        Changes { context: importer.context(&file.description.context)?, ..Changes::default() };
    importer.arrays(file)?;
    for (position, (&stmt, statement)) in stmts.iter().zip(statements).enumerate() {
        changes.accesses |=
            importer.statement(&format!("statements[{position}]"), stmt, statement)?;
    }
    let Importer { scop, names, .. } = importer;
    let own = order::print(scop, &names, &scop.schedule, &stmts)?;
    let old =
        order::parse(scop, &names, stmts.iter().copied().zip(own.iter().map(String::as_str)))?;
    let given = statements.iter().map(|statement| statement.schedule.as_str());
    let new = order::parse(scop, &names, stmts.iter().copied().zip(given))?;
    changes.schedule = new != old;
    if changes.schedule {
        let tree = order::tree(scop, &new);
        poly::check(scop, &names, &Dependences::new(scop)?, &tree).map_err(|error| {
            let Error::Illegal(violation) = &error else { return error };
            let is_earlier = |stmt: &&StmtId| names.stmts[**stmt] != violation.dependence.sink;
            let position = stmts.iter().take_while(is_earlier).count();
            Error::invalid(format!("statements[{position}].schedule"), violation.to_string())
        })?;
        scop.schedule = tree;
    }
    Ok(changes)
}

fn expect_count(key: &str, given: usize, own: usize) -> Result<(), Error> {
    let cause = || format!("there are {given}, but the region has {own}");
    if given == own { Ok(()) } else { Err(Error::invalid(key, cause())) }
}

impl Importer<'_> {
    /// What the file's context adds is checked at run time.
    fn context(&mut self, text: &str) -> Result<bool, Error> {
        let text = Text { key: "context", text };
        let given = self.names.context(self.scop.ctx(), text)?;
        if self.scop.context.is_subset(&given)? {
            return Ok(false);
        }
        let both = self.scop.context.intersect(&given)?;
        if both.is_empty()? {
            return Err(text.error("the region never runs with such parameters"));
        }
        let added = given.gist(&self.scop.context)?;
        self.scop.assumptions.push(Assumption {
            kind: AssumptionKind::Size,
            description: format!("the imported context {}", self.names.print_context(&added)?),
            cond: Cond::from_set(&added.from_params()?)?,
            apart: Default::default(),
        });
        self.scop.context = both;
        Ok(true)
    }

    fn find_array(&self, name: &str) -> Option<Place> {
        self.samples.values().find(|sample| self.names.arrays[sample.array] == name).cloned()
    }

    fn arrays(&mut self, file: &Jscop) -> Result<(), Error> {
        for (position, array) in file.description.arrays.iter().enumerate() {
            let error = |key, cause| Error::invalid(format!("arrays[{position}].{key}"), cause);
            let ty = file.json["arrays"][position]["type"].as_str().unwrap_or_default();
            if let Some(sample) = self.find_array(&array.name) {
                let key = format!("arrays[{position}].sizes");
                expect_count(&key, array.sizes.len(), sample.subscripts.len())?;
                let own = type_name(self.scop, &sample);
                if ty != own {
                    return Err(error("type", format!("it is `{own}` in the region")));
                }
                continue;
            }
            let Some(&(_, ty)) = TYPES.iter().find(|(name, _)| *name == ty) else {
                let known = TYPES.map(|(name, _)| name).join(", ");
                return Err(error("type", format!("{} is not one of {known}", quoted(ty))));
            };
            let sizes = array.sizes.iter().map(|size| size.filter(|&size| size > 0));
            let fits = |sizes: &Vec<u64>| {
                let bytes = u64::from(ty.lane_bytes());
                sizes.iter().fold(bytes, |all, &size| all.saturating_mul(size)) <= MAX_ARRAY_BYTES
            };
            let Some(sizes) = sizes.collect::<Option<Vec<u64>>>().filter(fits) else {
                let name = quoted(&array.name);
                let cause = format!("{name} is new, so it needs positive numbers, within 1 TiB");
                return Err(error("sizes", cause));
            };
            let id = self.scop.add_temporary(&array.name, ty);
            let subscripts = vec![0.into(); sizes.len()];
            self.samples.insert(id, Place { subscripts, ..Place::scalar(id, ty) });
            self.names.arrays[id] = array.name.clone();
            self.bounds.insert(id, sizes);
        }
        Ok(())
    }

    /// Returns whether an access has changed.
    fn statement(&mut self, key: &str, stmt: StmtId, given: &Statement) -> Result<bool, Error> {
        let text = Text { key: &format!("{key}.domain"), text: &given.domain };
        let own = self.scop.stmts[stmt].domain.clone();
        let mut domain = own.intersect_params(&self.scop.context)?;
        let written = self.names.domain(self.scop.ctx(), stmt, text)?;
        if !written.intersect_params(&self.scop.context)?.is_equal(&domain)? {
            let own = self.names.print_domain(&own, &self.names.stmts[stmt])?;
            return Err(text.error(format!("it cannot change, and in the region it is `{own}`")));
        }
        let places = self.scop.places(stmt);
        expect_count(&format!("{key}.accesses"), given.accesses.len(), places.len())?;
        let mut moves: Vec<(Place, AccessKind, Place)> = Vec::new();
        // A write comes last, and says where the statement runs; the reads must cover only that.
        for (position, (place, kind)) in places.into_iter().enumerate().rev() {
            let (access, key) = (&given.accesses[position], format!("{key}.accesses[{position}]"));
            if access.writes != kind.writes() {
                let own = if kind.writes() { "write" } else { "read" };
                let cause = format!("it is `{own}` in the region");
                return Err(Error::invalid(format!("{key}.kind"), cause));
            }
            let text = Text { key: &format!("{key}.relation"), text: &access.relation };
            let (sample, relation) = self.relation(stmt, text, &domain)?;
            if sample.array == place.array
                && relation.is_equal(&self.scop.relation(&domain, &place)?)?
            {
                continue;
            }
            if [Some(place.array), Some(sample.array)].contains(&self.scop.errno) {
                return Err(text.error("an access to `errno` cannot change"));
            }
            if !domain.is_subset(&relation.domain()?)? {
                if !kind.writes() {
                    return Err(text.error("a read needs an element wherever its statement writes"));
                }
                domain = relation.domain()?.coalesce()?;
                self.scop.stmts[stmt].domain = domain.clone();
            }
            let moved = self.place(text, &place, sample, &relation)?;
            moves.push((place, kind, moved));
        }
        self.move_places(stmt, &moves);
        Ok(!moves.is_empty())
    }

    /// A place in the array that `text` names, and the relation on `domain`.
    fn relation(&self, stmt: StmtId, text: Text, domain: &Set) -> Result<(Place, Map), Error> {
        let relation = self.names.relation(self.scop, stmt, text)?;
        let name =
            relation.tuple_name(Dim::Out).map_err(|_| text.error("the array has no name"))?;
        let Some(sample) = self.find_array(&name) else {
            return Err(text.error(format!("`{name}` is neither in the region nor in `arrays`")));
        };
        let relation = relation.flatten_range()?;
        let (given, rank) = (relation.dim(Dim::Out)?, sample.subscripts.len());
        if given != rank {
            return Err(text.error(format!("`{name}` takes {rank} subscripts, not {given}")));
        }
        let relation = relation.set_tuple_name(Dim::Out, &sample.array.to_string())?;
        Ok((sample, relation.intersect_domain(domain)?))
    }

    /// The place that stands for `relation`, instead of `old`.
    fn place(
        &self,
        text: Text,
        old: &Place,
        sample: Place,
        relation: &Map,
    ) -> Result<Place, Error> {
        let array = sample.array;
        if array != old.array && sample.ty != old.ty {
            let (name, ty) = (&self.names.arrays[array], old.ty);
            return Err(
                text.error(format!("it moves a value of type {ty} to `{name}`, which has none"))
            );
        }
        let domain = relation.domain()?;
        let several = || text.error("it gives an instance more or fewer elements than it touches");
        let first = relation.lexmin().map_err(|_| several())?;
        let subscripts = functions(&first, &domain).map_err(|it| text.error(it.to_string()))?;
        let align = old.align.min(sample.align).min(self.scop.arrays[array].element_bytes);
        let place = Place { array, subscripts, ty: old.ty, align };
        if !self.scop.relation(&domain, &place)?.is_equal(relation)? {
            return Err(several());
        }
        let elements = relation.range()?;
        for (dim, &size) in self.bounds.get(&array).into_iter().flatten().enumerate() {
            let within = elements.lower_bound_val(Dim::Set, dim, 0)?;
            if !elements.is_subset(&within.upper_bound_val(Dim::Set, dim, size as i64 - 1)?)? {
                let cause = format!("a subscript may leave the size {size}; narrow the context");
                return Err(text.error(cause));
            }
        }
        Ok(place)
    }

    /// A read and a write of one place may go different ways.
    fn move_places(&mut self, stmt: StmtId, moves: &[(Place, AccessKind, Place)]) {
        let Some(old) = self.scop.stmts[stmt].assignment().cloned() else { return };
        let moved = |place: Place, writes: bool| {
            let found = moves.iter().find(|it| it.0.same_as(&place) && it.1.writes() == writes);
            found.map_or(place, |(.., new)| new.clone())
        };
        let mut new = self.scop.nodes.rewrite_operands(&old, &mut |_, node| match node {
            Node::Read(place, guard) => Node::Read(moved(place, false), guard),
            other => other,
        });
        new.target = moved(old.target, true);
        self.scop.stmts[stmt].body = Body::Assign(new);
    }
}
