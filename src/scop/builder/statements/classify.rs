//! Sorts values by how a statement gets them: from counters and parameters, as a choice, or
//! through a scalar.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Built, Former};
use crate::expr::Var;
use crate::ir::{Block, Value, ValueDef};

impl Former<'_, '_> {
    /// Decides which values are synthesizable, and which are shared.
    pub(super) fn classify(&mut self) -> Built<()> {
        let (function, structure) = (self.builder.function, self.builder.structure);
        let mut uses = SecondaryMap::<Value, Vec<Block>>::new();
        let mut passed = EntitySet::new();
        for (value, data) in &function.values {
            let is_leaf = match data.def {
                ValueDef::Const(_) => true,
                ValueDef::Param(block, _) if block == function.entry() => true,
                ValueDef::Param(block, _) if function.blocks[block].params.contains(&value) => {
                    self.has_form(value, block)
                }
                _ => self.builder.used_param(value).is_some(),
            };
            if is_leaf {
                self.synthesizable.insert(value);
            }
        }
        for (site, inst, data) in self.instructions() {
            data.args.iter().for_each(|&arg| uses[arg].push(site.block));
            match (data.result, &data.op) {
                (None, _) => self.stores.push((site, self.builder.places[&inst].array)),
                (Some(result), op)
                    if op.is_speculatable()
                        && data.args.iter().all(|&arg| self.synthesizable.contains(arg)) =>
                {
                    self.synthesizable.insert(result);
                }
                _ => {}
            }
        }
        for &block in &structure.order {
            function.blocks[block].terminator.uses().for_each(|value| uses[value].push(block));
            for &param in &function.blocks[block].params {
                if !self.synthesizable.contains(param) && !self.is_choice(param, block)? {
                    structure
                        .incoming(function, param)
                        .into_iter()
                        .for_each(|(_, arg)| _ = passed.insert(arg));
                }
            }
        }
        // Computing such a value twice would hide that its scalar and its other use are copies.
        for (value, users) in uses
            .iter()
            .filter(|(value, users)| users.len() > 1 && !self.synthesizable.contains(*value))
        {
            let level = structure.loops.of(structure.definition(function, value).0);
            if passed.contains(value) || users.iter().any(|&user| structure.loops.of(user) != level)
            {
                self.shared.insert(value);
            }
        }
        Ok(())
    }

    fn has_form(&mut self, param: Value, block: Block) -> bool {
        let Ok(form) = self.builder.evolution.form(param, block) else { return false };
        // A merge of data is better computed as it was written than under assumptions.
        let is_header = self.builder.structure.loops.headed_by(block).is_some();
        let known =
            |param| self.builder.used.contains(&param) || self.builder.is_plain_param(param);
        (is_header || form.needs.is_empty())
            && form.expr.vars().into_iter().filter_map(Var::as_param).all(known)
    }

    /// Whether the block parameter is best seen as a select between its arguments.
    pub(super) fn is_choice(&self, param: Value, block: Block) -> Built<bool> {
        let (builder, structure) = (&*self.builder, self.builder.structure);
        let Some(anchor) = structure.anchor(block) else { return Ok(false) };
        let between = &structure.order[structure.position(anchor)..structure.position(block)];
        if between.iter().any(|&other| structure.loops.of(other) != structure.loops.of(block)) {
            return Ok(false);
        }
        for (pred, arg) in structure.incoming(builder.function, param) {
            if !self.synthesizable.contains(arg)
                && !builder.domain(block).is_subset(builder.domain(pred))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
