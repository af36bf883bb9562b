//! A region's Scop as a jscop file, and the names that the file uses.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::read::TYPES;
use crate::expr::{Expr, Var};
use crate::ir::{Type, is_c_identifier};
use crate::isl::{self, Dim, Space};
use crate::poly::notation::Names;
use crate::poly::order;
use crate::scop::{ArrayId, Place, Scop, Storage};

/// Names in Polly's style, which are the same each time the source is compiled.
pub(super) fn names(scop: &Scop) -> isl::Result<Names> {
    let (mut names, mut taken) = (Names::default(), BTreeSet::new());
    let mut fresh = |prefix: &str, name: &str| {
        let mut name =
            prefix.to_owned() + &name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        if !is_c_identifier(&name) || is_reserved(&name) {
            name = format!("p_{name}");
        }
        let mut unused = (0..).map(|n| if n == 0 { name.clone() } else { format!("{name}_{n}") });
        unused.find(|name| taken.insert(name.clone())).expect("there are endless candidates")
    };
    let mut used = BTreeSet::new();
    for (position, stmt) in scop.schedule.stmts().into_iter().enumerate() {
        names.stmts[stmt] = format!("Stmt_{position}");
        used.extend(params_of(&scop.stmts[stmt].domain.drop_unused_params()?.space()?)?);
        let places = scop.places(stmt);
        used.extend(places.iter().flat_map(|(place, _)| &place.subscripts).flat_map(Expr::vars));
    }
    used.extend(params_of(&scop.context.drop_unused_params()?.space()?)?);
    for array in arrays(scop).into_keys() {
        names.arrays[array] = fresh("MemRef_", &scop.arrays[array].name);
    }
    for var in used {
        if let Var::Param(id) = var {
            names.params.insert(id, fresh("", &scop.params[id].name));
        }
    }
    Ok(names)
}

/// isl's keywords, and the names that it gives to dimensions.
fn is_reserved(name: &str) -> bool {
    const KEYWORDS: &str = "and ceil ceild exists false floor floord implies infinity infty max \
        min mod nan not or rat true";
    KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name))
        || name.strip_prefix(['i', 'o', 'e']).is_some_and(|rest| rest.parse::<u32>().is_ok())
}

fn params_of(space: &Space) -> isl::Result<Vec<Var>> {
    let names = (0..space.dim(Dim::Param)?).map(|position| space.dim_name(Dim::Param, position));
    names.filter_map(|name| name.map(|name| Var::named(&name)).transpose()).collect()
}

/// The arrays that are used, each with one of its places.
pub(super) fn arrays(scop: &Scop) -> BTreeMap<ArrayId, Place> {
    let places = scop.schedule.stmts().into_iter().flat_map(|stmt| scop.places(stmt));
    places.map(|(place, _)| (place.array, place)).collect()
}

/// LLVM's name for the type of an element. Accesses may be wider than that.
pub(super) fn type_name(scop: &Scop, sample: &Place) -> &'static str {
    let bytes = scop.arrays[sample.array].element_bytes;
    let fits = |ty: Type| match sample.ty.lane_bytes() == bytes {
        true => ty == sample.ty,
        false => ty.is_int() && ty.lane_bytes() == bytes,
    };
    TYPES.iter().find(|(_, ty)| fits(*ty)).map_or("i8", |(name, _)| name)
}

pub(super) fn export(scop: &Scop, names: &Names, region: &str) -> isl::Result<Value> {
    let stmts = scop.schedule.stmts();
    let mut statements = Vec::new();
    for (&stmt, schedule) in stmts.iter().zip(order::print(scop, names, &scop.schedule, &stmts)?) {
        let (name, domain) = (&names.stmts[stmt], &scop.stmts[stmt].domain);
        let everywhere = isl::Set::universe(&domain.space()?)?;
        let mut accesses = Vec::new();
        for (place, kind) in scop.places(stmt) {
            let relation = scop.relation(&everywhere, &place)?;
            accesses.push(json!({
                "kind": if kind.writes() { "write" } else { "read" },
                "relation": names.print(&relation, name, Some(&names.arrays[place.array]))?,
            }));
        }
        let domain = names.print_domain(domain, name)?;
        statements.push(
            json!({ "accesses": accesses, "domain": domain, "name": name, "schedule": schedule }),
        );
    }
    // As in Polly, scalars are not listed.
    let arrays = arrays(scop).into_values().filter(|sample| !sample.subscripts.is_empty());
    let describe = |sample: Place| {
        let (name, sizes) = (&names.arrays[sample.array], sizes(scop, names, &sample));
        json!({ "name": name, "sizes": sizes, "type": type_name(scop, &sample) })
    };
    let mut file = json!({
        "arrays": arrays.map(describe).collect::<Vec<_>>(),
        "context": names.print_context(&scop.context)?,
        "name": region,
        "statements": statements,
    });
    if let Some(loc) = stmts.iter().find_map(|&stmt| scop.stmts[stmt].loc.as_ref()) {
        file["location"] = format!("{}:{}", loc.file, loc.line).into();
    }
    Ok(file)
}

/// The length of each dimension: a number, a parameter, or `*` for any other.
fn sizes(scop: &Scop, names: &Names, sample: &Place) -> Vec<String> {
    let length = |dim: usize| {
        let Storage::Memory { strides, .. } = &scop.arrays[sample.array].storage else {
            return None;
        };
        let (outer, own) = (strides.get(dim.checked_sub(1)?)?, strides.get(dim)?);
        let number = outer.content().checked_div(own.content())?;
        let params = names.params.iter().map(|(&id, name)| (Expr::from(id), name.clone()));
        let mut lengths = params.chain([(Expr::from(number), number.to_string())]);
        lengths.find(|(length, _)| length * own == *outer).map(|(_, text)| text)
    };
    (0..sample.subscripts.len()).map(|dim| length(dim).unwrap_or_else(|| "*".into())).collect()
}
