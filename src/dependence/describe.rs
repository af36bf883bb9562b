//! Dependences as text.

use super::{Dependences, Parallelism};
use crate::isl::Result;
use crate::scop::{Member, Scop, Tree};

impl Dependences {
    /// A line for each dependence, then one for each loop of the schedule that says if it is parallel.
    pub fn describe(&self, scop: &Scop) -> Result<String> {
        let mut lines = Vec::new();
        for dependence in &self.all {
            let kind = dependence.kind.name();
            let reduction = dependence.reduction.map(|found| format!(" ({})", found.op.name()));
            let pairs = dependence.relation.gist_params(&scop.context)?;
            let array = &scop.arrays[dependence.array].name;
            lines.push(format!("{kind} `{array}`{}: {pairs}", reduction.unwrap_or_default()));
        }
        self.describe_loops(scop, &scop.schedule, &[], &mut lines)?;
        Ok(lines.join("\n"))
    }

    fn describe_loops(
        &self,
        scop: &Scop,
        tree: &Tree,
        outer: &[Member],
        lines: &mut Vec<String>,
    ) -> Result<()> {
        let mut around = outer.to_vec();
        if let Tree::Loop(member, ..) = tree {
            let verdict = match self.parallelism(scop, outer, member)? {
                Parallelism::Parallel => "parallel",
                Parallelism::Reductions(_) => "parallel but for reductions",
                Parallelism::Sequential => "sequential",
            };
            let distance = self.least_distance(scop, outer, member)?;
            let distance = distance.map(|least| format!(", least distance {least}"));
            let (indent, name) = ("  ".repeat(outer.len()), scop.member_text(member));
            lines.push(format!("{indent}for {name}: {verdict}{}", distance.unwrap_or_default()));
            around.push(member.clone());
        }
        let mut children = tree.children().into_iter();
        children.try_for_each(|child| self.describe_loops(scop, child, &around, lines))
    }
}
