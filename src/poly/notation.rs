//! isl's notation in the user's names, to and from objects in a Scop's names (`p0`, `S0`, `A0`).

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::Error;
use crate::expr::{ParamId, Var};
use crate::isl::{self, Ctx, Dim, Id, Map, Set, Space};
use crate::scop::{ArrayId, Scop, StmtId};

/// isl's parser recurses, and has no limit of its own.
const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_NESTING: usize = 32;
/// The dimensions of one tuple, or the parameters.
pub(crate) const MAX_DIMS: usize = 64;

/// What the user calls the parts of a Scop.
#[derive(Clone, Default)]
pub(crate) struct Names {
    pub params: BTreeMap<ParamId, String>,
    pub stmts: SecondaryMap<StmtId, String>,
    pub arrays: SecondaryMap<ArrayId, String>,
}

/// A set or map as the user wrote it, and where.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub key: &'a str,
    pub text: &'a str,
}

impl Text<'_> {
    pub fn error(self, cause: impl Into<String>) -> Error {
        Error::invalid(self.key, cause)
    }

    /// The set, in the user's names.
    pub fn set(self, ctx: &Ctx) -> Result<Set, Error> {
        let set = self.parse("set", |text| Set::parse(ctx, text))?;
        self.check_space(&set.space()?, &[Dim::Set])?;
        Ok(set)
    }

    /// The map, in the user's names.
    pub fn map(self, ctx: &Ctx) -> Result<Map, Error> {
        let map = self.parse("map", |text| Map::parse(ctx, text))?;
        if !map.space()?.is_map()? {
            return Err(self.error("it is a set, but must be a map such as `{ S[i] -> A[i] }`"));
        }
        self.check_space(&map.space()?, &[Dim::In, Dim::Out])?;
        Ok(map)
    }

    fn parse<T>(self, what: &str, read: impl Fn(&str) -> isl::Result<T>) -> Result<T, Error> {
        screen(self.text).map_err(|cause| self.error(cause))?;
        read(self.text).map_err(|error| match error {
            isl::Error::Failed(_) => self.error(format!(
                "{} is not one {what} in isl's notation, or uses a parameter that it does not declare",
                quoted(self.text)
            )),
            other => self.error(other.to_string()),
        })
    }

    fn check_space(self, space: &Space, tuples: &[Dim]) -> Result<(), Error> {
        for &dim in tuples.iter().chain([&Dim::Param]) {
            if space.dim(dim)? > MAX_DIMS {
                return Err(self.error(format!("it has more than {MAX_DIMS} dimensions")));
            }
        }
        Ok(())
    }
}

/// Refuses what isl would choke on, or would silently skip.
fn screen(text: &str) -> Result<(), String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!("it is longer than {MAX_TEXT_BYTES} bytes"));
    }
    let mut open = Vec::new();
    for (position, symbol) in text.char_indices() {
        match symbol {
            '(' | '[' | '{' if open.len() == MAX_NESTING => {
                return Err(format!("it nests more than {MAX_NESTING} brackets"));
            }
            '(' | '[' | '{' => open.push(symbol),
            ')' | ']' | '}' => match (open.pop(), symbol) {
                (Some('{'), '}') if !text[position + 1..].trim().is_empty() => {
                    return Err(format!("{} goes on after its `}}`", quoted(text)));
                }
                (Some('('), ')') | (Some('['), ']') | (Some('{'), '}') => {}
                (Some(other), _) => {
                    return Err(format!("{} leaves a `{other}` open", quoted(text)));
                }
                (None, _) => return Err(format!("{} has a stray `{symbol}`", quoted(text))),
            },
            // A power takes time that no budget counts.
            _ if symbol == '^' || !symbol.is_ascii() => {
                return Err(format!("{} has the character {symbol:?}", quoted(text)));
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |other| Err(format!("{} leaves a `{other}` open", quoted(text))))
}

/// The start of the user's text, on one line.
pub(crate) fn quoted(text: &str) -> String {
    let start: String = text.chars().take(100).flat_map(char::escape_debug).collect();
    format!("`{start}{}`", if text.chars().nth(100).is_some() { "..." } else { "" })
}

impl Names {
    /// The user's name for the parameter that isl knows as `name`.
    pub fn param(&self, name: &str) -> String {
        match Var::named(name) {
            Some(Var::Param(id)) if self.params.contains_key(&id) => self.params[&id].clone(),
            _ => name.into(),
        }
    }

    /// `map`, with the Scop's names for its parameters.
    fn adopt(&self, text: Text, mut map: Map) -> Result<Map, Error> {
        for position in 0..map.dim(Dim::Param)? {
            let name = map.dim_name(Dim::Param, position)?;
            let Some((id, _)) = self.params.iter().find(|(_, known)| **known == name) else {
                return Err(text.error(format!("there is no parameter `{name}`")));
            };
            map = map.set_dim_name(Dim::Param, position, &id.to_string())?;
        }
        Ok(map)
    }

    /// A set of parameter values.
    pub fn context(&self, ctx: &Ctx, text: Text) -> Result<Set, Error> {
        let set = text.set(ctx)?;
        if set.dim(Dim::Set)? > 0 {
            return Err(text.error("it must be about parameters only, as in `[n] -> { : n > 0 }`"));
        }
        Ok(self.adopt(text, Map::from_domain(&set.params()?.from_params()?)?)?.params()?)
    }

    /// `{ S[counters] }`
    pub fn domain(&self, ctx: &Ctx, stmt: StmtId, text: Text) -> Result<Set, Error> {
        let set = text.set(ctx)?;
        if set.is_params()? {
            return Err(text.error("it must have a tuple, as in `{ S[i] : 0 <= i < 10 }`"));
        }
        let domain = self.adopt(text, Map::from_domain(&set.flatten()?)?)?.domain()?;
        Ok(domain.set_tuple_name(&stmt.to_string())?)
    }

    /// `{ S[counters] -> ... }`, whose range keeps the user's name. As in Polly, the name that the
    /// text gives the statement does not matter.
    pub fn relation(&self, scop: &Scop, stmt: StmtId, text: Text) -> Result<Map, Error> {
        let map = self.adopt(text, text.map(scop.ctx())?)?.flatten_domain()?;
        let (given, wanted) = (map.dim(Dim::In)?, scop.stmts[stmt].loops.len());
        if given != wanted {
            let cause = format!("it has {given} counters, but the domain has {wanted}");
            return Err(text.error(cause));
        }
        Ok(map.set_tuple_name(Dim::In, &stmt.to_string())?)
    }

    /// `map` with all the parameters in their order, which Polly needs, under the user's names.
    fn restore(&self, map: &Map) -> isl::Result<Map> {
        let mut space = Space::params_alloc(map.ctx(), 0)?;
        for id in self.params.keys() {
            space = space.add_param_id(&Id::new(map.ctx(), &id.to_string())?)?;
        }
        let mut map = map.drop_unused_params()?.align_params(&space)?;
        for (position, name) in self.params.values().enumerate() {
            map = map.set_dim_name(Dim::Param, position, name)?;
        }
        Ok(map)
    }

    /// The text of `{ from[..] -> to[..] }`.
    pub fn print(&self, map: &Map, from: &str, to: Option<&str>) -> isl::Result<String> {
        let map = self.restore(map)?.set_tuple_name(Dim::In, from)?;
        Ok(to.map_or(Ok(map.clone()), |to| map.set_tuple_name(Dim::Out, to))?.to_string())
    }

    /// The text of `{ name[..] }`.
    pub fn print_domain(&self, domain: &Set, name: &str) -> isl::Result<String> {
        Ok(self.restore(&Map::from_domain(domain)?)?.domain()?.set_tuple_name(name)?.to_string())
    }

    /// The text of a set of parameter values.
    pub fn print_context(&self, context: &Set) -> isl::Result<String> {
        Ok(self.restore(&Map::from_domain(&context.from_params()?)?)?.params()?.to_string())
    }
}
