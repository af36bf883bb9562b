//! What a [`Model`](super::Model) is made from: plain text, with the structure of a jscop file.

/// Statements, and what is known about their parameters. Sets and maps are in isl's notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// What holds for the parameters, such as `[n] -> { : n > 0 }`.
    pub context: String,
    /// The shapes of some arrays. They only guide [`Model::optimize`](super::Model::optimize).
    pub arrays: Vec<Array>,
    /// The statements. Instances that have the same time run in this order.
    pub statements: Vec<Statement>,
}

/// The shape of an array in row-major order. Arrays of different names do not overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The name that accesses use.
    pub name: String,
    /// The size of an element.
    pub element_bytes: u32,
    /// The length of each dimension, outermost first, where it is a known number.
    pub sizes: Vec<Option<u64>>,
}

/// A statement of which only the accesses are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Its instances, such as `[n] -> { S[i] : 0 <= i < n }`. The tuple names the statement.
    pub domain: String,
    /// When each runs, in lexicographic order, such as `{ S[i] -> [0, i] }`.
    pub schedule: String,
    /// What it may touch.
    pub accesses: Vec<Access>,
}

/// The elements that the instances of a statement may read, or may write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Whether it writes.
    pub writes: bool,
    /// Such as `{ S[i] -> A[i + 1] }`. An instance may have no element, or many.
    pub relation: String,
}

impl Description {
    /// A description with no shapes of arrays.
    pub fn new(
        context: impl Into<String>,
        statements: impl IntoIterator<Item = Statement>,
    ) -> Description {
        let statements = statements.into_iter().collect();
        Description { context: context.into(), arrays: Vec::new(), statements }
    }
}

impl Statement {
    /// A statement with no accesses yet.
    pub fn new(domain: impl Into<String>, schedule: impl Into<String>) -> Statement {
        Statement { domain: domain.into(), schedule: schedule.into(), accesses: Vec::new() }
    }

    /// Adds a read.
    pub fn reads(mut self, relation: impl Into<String>) -> Statement {
        self.accesses.push(Access { writes: false, relation: relation.into() });
        self
    }

    /// Adds a write.
    pub fn writes(mut self, relation: impl Into<String>) -> Statement {
        self.accesses.push(Access { writes: true, relation: relation.into() });
        self
    }
}
