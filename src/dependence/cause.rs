//! Which dependence a schedule breaks, and a pair of instances to show for it.

use super::{Dependence, DependenceKind, Dependences, Violation};
use crate::isl::{Dim, Error, Map, Result};
use crate::scop::Scop;

/// One pair of instances, and values of the parameters for which it exists.
pub(crate) struct Example {
    /// Under their isl names.
    pub params: Vec<(String, i64)>,
    pub source: Vec<i64>,
    pub sink: Vec<i64>,
}

impl DependenceKind {
    /// `flow`, `anti` or `output`.
    pub const fn name(self) -> &'static str {
        match self {
            DependenceKind::Flow => "flow",
            DependenceKind::Anti => "anti",
            DependenceKind::Output => "output",
        }
    }
}

impl Dependences {
    /// The dependence behind `violation`, with only the pairs that would break. A flow of values
    /// explains a refusal best.
    pub(crate) fn cause(&self, violation: &Violation) -> Result<Dependence> {
        let mut between: Vec<&Dependence> = (self.all.iter())
            .filter(|it| (it.source, it.sink) == (violation.source, violation.sink))
            .collect();
        between.sort_by_key(|dependence| dependence.kind);
        for dependence in between {
            let relation = dependence.relation.intersect(&violation.pairs)?;
            if !relation.is_empty()? {
                return Ok(Dependence { relation, ..dependence.clone() });
            }
        }
        Err(Error::Failed(format!("no dependence holds {}", violation.pairs)))
    }
}

impl Example {
    /// The first pair with no negative number, if there is such a pair.
    pub fn of(pairs: &Map) -> Result<Example> {
        let (params, inputs) = (pairs.dim(Dim::Param)?, pairs.dim(Dim::In)?);
        let all = pairs.wrap()?.flatten()?.move_dims(Dim::Set, 0, Dim::Param, 0, params)?;
        let dims = all.dim(Dim::Set)?;
        let natural =
            (0..dims).try_fold(all.clone(), |set, dim| set.lower_bound_val(Dim::Set, dim, 0))?;
        let point = if natural.is_empty()? { all } else { natural.lexmin()? }.sample_point()?;
        let value = |dim| point.coordinate_val(Dim::Set, dim)?.to_i64();
        let param = |dim| Ok((pairs.dim_name(Dim::Param, dim)?, value(dim)?));
        Ok(Example {
            params: (0..params).map(param).collect::<Result<_>>()?,
            source: (params..params + inputs).map(value).collect::<Result<_>>()?,
            sink: (params + inputs..dims).map(value).collect::<Result<_>>()?,
        })
    }
}

impl Dependence {
    /// One of its pairs, in the source's terms: "line 5 reads an element of `a` that line 4 wrote
    /// 1 iteration of `i` earlier".
    pub(crate) fn in_words(&self, scop: &Scop) -> Result<String> {
        let Example { source, sink, .. } = Example::of(&self.relation.drop_unused_params()?)?;
        let (now, before) = match self.kind {
            DependenceKind::Flow => ("reads", "wrote"),
            DependenceKind::Anti => ("overwrites", "read"),
            DependenceKind::Output => ("overwrites", "wrote"),
        };
        let [first, second] = [self.source, self.sink].map(|stmt| {
            let loc = scop.stmts[stmt].loc.as_ref();
            loc.map_or("a statement".into(), |loc| format!("line {}", loc.line))
        });
        let first = if self.source == self.sink { "it" } else { &first };
        let shared = &scop.stmts[self.source].loops[..scop.common_depth(&[self.source, self.sink])];
        let gaps: Vec<String> = (shared.iter().zip(source.iter().zip(&sink)))
            .filter(|(_, (from, to))| from != to)
            .map(|(&id, (from, to))| {
                let (count, name) = (to.abs_diff(*from), &scop.loops[id].name);
                let plural = if count == 1 { "" } else { "s" };
                let side = if from < to { "earlier" } else { "later" };
                format!("{count} iteration{plural} of `{name}` {side}")
            })
            .collect();
        let when = if gaps.is_empty() { "just before".into() } else { gaps.join(" and ") };
        let what = if scop.is_scalar(self.array) { "the value" } else { "an element" };
        let array = scop.variable(self.array);
        Ok(format!("{second} {now} {what} of `{array}` that {first} {before} {when}"))
    }
}
