//! Value-based dataflow: which write each read sees.

use crate::expr::{Expr, map_of};
use crate::isl::{Dim, Map, Result, UnionAccessInfo, UnionMap};
use crate::scop::{Scop, StmtId};

/// Answers questions about the flow of values among some statements.
pub(crate) struct Flow {
    /// `{ S[x] -> [time] }`
    times: UnionMap,
    length: usize,
}

impl Flow {
    pub fn among(scop: &Scop, stmts: &[StmtId]) -> Result<Flow> {
        let tree = scop.schedule.retain(&|stmt| stmts.contains(&stmt));
        let mut all: Vec<(StmtId, Vec<Expr>)> =
            tree.stmts().into_iter().map(|stmt| (stmt, tree.time_of(stmt))).collect();
        let length = all.iter().map(|(_, time)| time.len()).max().unwrap_or(0) + 1;
        let mut times = UnionMap::empty_ctx(scop.ctx())?;
        for (stmt, time) in &mut all {
            time.insert(0, Expr::from(0));
            time.resize(length, Expr::from(0));
            times = times.add_map(&map_of(time, &scop.stmts[*stmt].domain.space()?)?)?;
        }
        Ok(Flow { times, length })
    }

    /// Reads, after everything else, of all that `accesses` touch. Later questions may use them.
    pub fn read_at_exit(&mut self, accesses: &UnionMap) -> Result<UnionMap> {
        let mut reads = UnionMap::empty_ctx(accesses.ctx())?;
        for elements in accesses.range()?.sets()? {
            let name = format!("Exit{}", elements.tuple_name()?);
            let read: Map = elements.coalesce()?.identity()?.set_tuple_name(Dim::In, &name)?;
            let last = vec![Expr::from(1); self.length];
            self.times = self.times.add_map(&map_of(&last, &read.space()?.domain()?)?)?;
            reads = reads.add_map(&read)?;
        }
        Ok(reads)
    }

    /// `{ write[x] -> read[y] }`: the `writes` from which a value may get to one of the `reads`
    /// without meeting one of the `kills`.
    pub fn reaching(
        &self,
        writes: &UnionMap,
        kills: &UnionMap,
        reads: &UnionMap,
    ) -> Result<UnionMap> {
        let question =
            UnionAccessInfo::from_sink(reads)?.set_may_source(writes)?.set_kill(kills)?;
        question.set_schedule_map(&self.times)?.compute_flow()?.may_dependence()
    }

    /// `{ read[y] -> write[x] }`: the last of the `writes` before each of the `reads`, of one element
    /// each. Then those of the `reads` that come before all the writes.
    pub fn last_writes(&self, writes: &UnionMap, reads: &UnionMap) -> Result<(UnionMap, UnionMap)> {
        let question = UnionAccessInfo::from_sink(reads)?.set_must_source(writes)?;
        let flow = question.set_schedule_map(&self.times)?.compute_flow()?;
        Ok((flow.must_dependence()?.reverse()?, flow.must_no_source()?))
    }
}
