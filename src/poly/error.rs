//! Why a description, a file or an edit is refused.

use std::fmt::{self, Display, Formatter};

use super::Dependence;
use super::notation::Names;
use crate::dependence::Example;
use crate::isl::{self, Map};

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
        let pair = Example::of(&pairs)?;
        let tuple =
            |values: &[i64]| values.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        let (first, second) = (tuple(&pair.source), tuple(&pair.sink));
        let mut example = format!("{source}[{first}] must run before {sink}[{second}]");
        let bindings =
            pair.params.iter().map(|(name, value)| format!("{} = {value}", names.param(name)));
        if !pair.params.is_empty() {
            example += &format!(" (with {})", bindings.collect::<Vec<_>>().join(", "));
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

impl Display for Dependence {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.kind.name(), self.array, self.relation)
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Dependence { kind, array, source, sink, .. } = &self.dependence;
        let (kind, example) = (kind.name(), &self.example);
        write!(f, "it breaks the {kind} dependence on {array} from {source} to {sink}: {example}")
    }
}
