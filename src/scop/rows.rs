//! Arrays whose rows lie anywhere: swapped buffers, `double **`, `vector<vector<T>>`.

use crate::expr::{Cond, Expr, ParamId};

/// Where the rows of an array start.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rows {
    /// At these pointers, from row 0 on.
    Listed(Vec<ParamId>),
    /// At the pointers in a table, which nothing writes.
    Table(RowTable),
}

/// The pointer to row `r` is stored at `base + offset + stride * r`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowTable {
    /// A pointer.
    pub base: ParamId,
    /// In bytes, in terms of parameters.
    pub offset: Expr,
    /// In bytes.
    pub stride: i64,
}

/// Bytes that an array may touch: one interval, or one in each row.
#[derive(Clone, Debug)]
pub struct Extent {
    /// The table, and the first and last row. The original reads both of their entries.
    pub rows: Option<(RowTable, Expr, Expr)>,
    /// The first byte: an address, or an offset from each row's pointer.
    pub start: Expr,
    /// The byte after the last, likewise.
    pub end: Expr,
    /// If this does not hold, nothing is touched, and the bounds mean nothing.
    pub occupied: Cond,
    /// Whether it may be written.
    pub written: bool,
}
