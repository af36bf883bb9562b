//! Why a description, a file or an edit is refused.

use std::fmt::{self, Display, Formatter};

use super::notation::Names;
use super::{Dependence, DependenceKind};
use crate::isl::{self, Dim, Map, Set};

/// Why something was refused. Each prints as one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A part of a description or of a jscop file is wrong.
    #[error("{key}: {cause}")]
    Invalid {
        /// The part, such as `statements[1].schedule`.
        key: String,
        /// What is wrong with it.
        cause: String,
    },
    /// An edit names something that is not there, or does not fit the shape of the loops.
    #[error("{0}")]
    Inapplicable(String),
    /// The new schedule would break a dependence.
    #[error("{0}")]
    Illegal(Box<Violation>),
    /// The work takes too many operations, or has numbers that are too large.
    #[error("{0}")]
    TooLarge(String),
    /// A fault of this library.
    #[error("internal error: {0}")]
    Internal(String),
}

/// A dependence that a schedule would break.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The dependence, with only the pairs that would break.
    pub dependence: Dependence,
    /// One such pair, in words: `S[1, 2] must run before S[2, 1] (with n = 3)`.
    pub example: String,
}

impl Error {
    pub(crate) fn invalid(key: impl Into<String>, cause: impl Into<String>) -> Error {
        Error::Invalid { key: key.into(), cause: cause.into() }
    }
}

impl From<isl::Error> for Error {
    fn from(error: isl::Error) -> Error {
        match error {
            isl::Error::Failed(message) => Error::Internal(message),
            other => Error::TooLarge(other.to_string()),
        }
    }
}

impl Violation {
    pub(super) fn new(
        names: &Names,
        broken: &crate::dependence::Dependence,
        pairs: &Map,
    ) -> isl::Result<Violation> {
        let (source, sink) = (&names.stmts[broken.source], &names.stmts[broken.sink]);
        let pairs = pairs.coalesce()?.drop_unused_params()?;
        let (params, inputs) = (pairs.dim(Dim::Param)?, pairs.dim(Dim::In)?);
        let all = pairs.wrap()?.flatten()?.move_dims(Dim::Set, 0, Dim::Param, 0, params)?;
        let values = small_point(&all)?;
        let mut example = format!(
            "{source}[{}] must run before {sink}[{}]",
            values[params..params + inputs].join(", "),
            values[params + inputs..].join(", ")
        );
        let binding = |position: usize| {
            let name = names.param(&pairs.dim_name(Dim::Param, position)?);
            Ok(format!("{name} = {}", values[position]))
        };
        let bindings = (0..params).map(binding).collect::<isl::Result<Vec<_>>>()?;
        if params > 0 {
            example += &format!(" (with {})", bindings.join(", "));
        }
        let dependence = Dependence {
            kind: broken.kind,
            array: names.arrays[broken.array].clone(),
            source: source.clone(),
            sink: sink.clone(),
            relation: names.print(&pairs, source, Some(sink))?,
        };
        Ok(Violation { dependence, example })
    }
}

/// The coordinates of a point of `set`: the first with no negative one, if there is such a point.
fn small_point(set: &Set) -> isl::Result<Vec<String>> {
    let dims = set.dim(Dim::Set)?;
    let natural =
        (0..dims).try_fold(set.clone(), |set, dim| set.lower_bound_val(Dim::Set, dim, 0))?;
    let point = if natural.is_empty()? { set.clone() } else { natural.lexmin()? }.sample_point()?;
    (0..dims).map(|dim| Ok(point.coordinate_val(Dim::Set, dim)?.to_string())).collect()
}

fn kind_name(kind: DependenceKind) -> &'static str {
    match kind {
        DependenceKind::Flow => "flow",
        DependenceKind::Anti => "anti",
        DependenceKind::Output => "output",
    }
}

impl Display for Dependence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", kind_name(self.kind), self.array, self.relation)
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Dependence { kind, array, source, sink, .. } = &self.dependence;
        let (kind, example) = (kind_name(*kind), &self.example);
        write!(f, "it breaks the {kind} dependence on {array} from {source} to {sink}: {example}")
    }
}
