//! Decides which addresses belong together: those from one pointer, from pointers that take turns,
//! or from the rows of one table.

use std::collections::{BTreeMap, BTreeSet};

use super::Builder;
use crate::analysis::{Origin, Symbol};
use crate::expr::{Expr, ParamId, Var, gcd};
use crate::ir::{Block, Op};
use crate::scop::{RowTable, Rows};

/// The choices and tables that a region's addresses start from.
#[derive(Default)]
pub(super) struct Roots {
    /// No pointer is in two.
    lists: Vec<BTreeSet<ParamId>>,
    /// The distance between the entries of each table.
    strides: BTreeMap<ParamId, i64>,
    /// The offsets of the entries, which tell apart the fields of a table of structures.
    fields: BTreeSet<(ParamId, Expr)>,
}

impl Roots {
    pub fn new<'a>(origins: impl Iterator<Item = &'a Origin> + Clone) -> Roots {
        let mut roots = Roots::default();
        for origin in origins.clone() {
            match origin {
                Origin::Pointer(_) => {}
                Origin::Choice(pointers) => {
                    let mut list: BTreeSet<ParamId> = pointers.iter().copied().collect();
                    let shares =
                        |other: &mut BTreeSet<_>| pointers.iter().any(|p| other.contains(p));
                    list.extend(roots.lists.extract_if(.., shares).flatten());
                    roots.lists.push(list);
                }
                Origin::Row(table, at) => {
                    let (varying, _) = at.partition(|term| term.involves(Var::is_counter));
                    let stride = roots.strides.entry(*table).or_default();
                    *stride = gcd(*stride, varying.content());
                }
            }
        }
        for origin in origins {
            if let Origin::Row(base, at) = origin {
                roots.fields.extend(roots.entry(*base, at).map(|(table, _)| (*base, table.offset)));
            }
        }
        roots
    }

    /// The table and the row whose entry is `at` bytes from `base`, if there is such a table.
    pub fn table_row(&self, base: ParamId, at: &Expr) -> Option<(RowTable, Expr)> {
        self.entry(base, at)
            .filter(|(table, _)| self.fields.contains(&(base, table.offset.clone())))
    }

    fn entry(&self, base: ParamId, at: &Expr) -> Option<(RowTable, Expr)> {
        let stride = *self.strides.get(&base)?;
        let (whole, _) = at.partition(|term| {
            term.coefficient % stride == 0 && Expr::from_terms([term.clone()]).is_affine()
        });
        let rest = at - &whole;
        let row = whole.divide_exactly(stride) + rest.constant().div_euclid(stride);
        let offset = at - &row * stride;
        (!offset.involves(Var::is_counter)).then_some((RowTable { base, offset, stride }, row))
    }
}

impl Builder<'_> {
    /// The pointer to name the array after, and its rows and the row of `address` if it has any.
    pub(super) fn root(
        &mut self,
        roots: &Roots,
        origin: &Origin,
        address: &Expr,
        block: Block,
    ) -> (ParamId, Option<(Rows, Expr)>) {
        let pointer = match origin {
            Origin::Row(base, at) => {
                let (table, row) = roots.table_row(*base, at).expect("the table was recorded");
                return (*base, Some((Rows::Table(table), row)));
            }
            Origin::Pointer(pointer) => *pointer,
            Origin::Choice(pointers) => pointers[0],
        };
        if let Some(list) = roots.lists.iter().find(|list| list.contains(&pointer)) {
            let list: Vec<ParamId> = list.iter().copied().collect();
            let row = self.evolution.chosen(address, &list).expect("the list has every choice");
            return (list[0], Some((Rows::Listed(list), row)));
        }
        // A row that stays the same, like `a[0]`, is still one of its table.
        if let Symbol::Value(value) = self.evolution.symbols[pointer]
            && let Some(load) =
                self.function.def_inst(value).filter(|it| matches!(it.op, Op::Load(_)))
            && let Ok(entry) = self.evolution.form(load.args[0], block)
            && let Some((base, at)) = self.evolution.split_address(&entry.expr)
            && let Some((table, row)) = roots.table_row(base, &at)
        {
            return (base, Some((Rows::Table(table), row)));
        }
        (pointer, None)
    }
}
