//! Forms the statements: one for each store, and one for each write of a scalar.
//!
//! A statement recomputes its operands from as far back in the same iteration as is plainly safe.
//! Any other value that it needs goes through a scalar, as do block parameters that are not
//! counters. Branches on data become guards and selects.

mod classify;
mod guards;
mod operands;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cranelift_entity::EntitySet;

use super::{Builder, Built};
use crate::analysis::{Gate, Item, Symbol};
use crate::ir::{
    Block, Callee, Effects, Errno, Flags, Inst, InstData, Op, Terminator, Type, Value, ValueDef,
};
use crate::scop::rejection::source_name;
use crate::scop::{
    ArrayId, Assignment, Body, LoopKind, Node, NodeId, Place, Reason, Stmt, StmtId, Tree,
};

const MAX_STATEMENTS: usize = 200;

/// A point in the program: just before the instruction of a block at this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Site {
    block: Block,
    index: usize,
}

/// Orders the statements at one site.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// Gives a block parameter a scalar.
    Parameter,
    Instruction,
    /// Passes an argument to the next block.
    Argument,
}

/// A gate, kept alive so that its address stays its own, and its condition.
type KnownGate = (Rc<Gate>, Option<NodeId>);

struct Former<'a, 'b> {
    builder: &'a mut Builder<'b>,
    scalars: HashMap<Value, ArrayId>,
    /// Block parameters whose scalars no edge writes yet.
    unwired: Vec<Value>,
    /// Values that always go through their scalar.
    shared: EntitySet<Value>,
    /// Values that depend on nothing but counters and parameters.
    synthesizable: EntitySet<Value>,
    nodes: HashMap<(Value, Site), NodeId>,
    gates: HashMap<(*const Gate, Site), KnownGate>,
    stores: Vec<(Site, ArrayId)>,
    formed: BTreeMap<(Block, usize, Phase, StmtId), StmtId>,
}

impl Builder<'_> {
    pub(super) fn form_statements(&mut self) -> Built<()> {
        let mut former = Former {
            builder: self,
            scalars: HashMap::new(),
            unwired: Vec::new(),
            shared: EntitySet::new(),
            synthesizable: EntitySet::new(),
            nodes: HashMap::new(),
            gates: HashMap::new(),
            stores: Vec::new(),
            formed: BTreeMap::new(),
        };
        former.classify()?;
        former.form_roots()?;
        while let Some(param) = former.unwired.pop() {
            former.wire(param)?;
        }
        former.builder.scop.schedule = former.tree(&former.builder.structure.items);
        Ok(())
    }
}

impl<'b> Former<'_, 'b> {
    fn instructions(&self) -> Vec<(Site, Inst, &'b InstData)> {
        let (function, builder) = (self.builder.function, &*self.builder);
        let blocks = builder.structure.order.iter().filter(|&&block| !function.is_dead_end(block));
        let of_block = |&block: &Block| {
            let insts = function.blocks[block].insts.iter().enumerate();
            insts.map(move |(index, &inst)| (Site { block, index }, inst, &function.insts[inst]))
        };
        blocks.flat_map(of_block).collect()
    }

    /// The statements that have an effect: stores, calls that set `errno`, and the outputs.
    fn form_roots(&mut self) -> Built<()> {
        let function = self.builder.function;
        let mut errors = Vec::new();
        for (site, inst, data) in self.instructions() {
            match (&data.op, data.result) {
                (Op::Store(_), _) => {
                    let (value, guard) =
                        (self.node(data.args[1], site)?, self.guard(site.block, site)?);
                    let target = self.builder.places[&inst].clone();
                    self.add(site, Phase::Instruction, Assignment { target, value, guard })?;
                }
                (Op::Call(Callee { effects: Effects::Errno(error), .. }), Some(result)) => {
                    errors.push(*error);
                    self.shared.insert(result);
                    self.scalar(result)?;
                }
                _ => {}
            }
        }
        // If every call that fails leaves the same value, their order does not show.
        if errors.iter().any(|&error| error == Errno::Either || error != errors[0]) {
            self.builder.scop.errno = Some(self.builder.scop.add_temporary("errno", Type::I32));
        }
        for &block in &self.builder.structure.order {
            let Terminator::Return(values) = &function.blocks[block].terminator else { continue };
            let site = self.end_of(block);
            for &output in values {
                let value = self.node(output, site)?;
                let target = self.temporary(output);
                self.builder.scop.outputs.push(target.array);
                self.add(site, Phase::Instruction, Assignment { target, value, guard: None })?;
            }
        }
        Ok(())
    }

    /// Makes each edge into the block of `param` write its scalar.
    fn wire(&mut self, param: Value) -> Built<()> {
        let (function, structure) = (self.builder.function, self.builder.structure);
        let ValueDef::Param(block, _) = function.values[param].def else { return Ok(()) };
        let target = Place::scalar(self.scalars[&param], function.ty(param));
        for (pred, arg) in structure.incoming(function, param) {
            let site = self.end_of(pred);
            let mut value = self.node(arg, site)?;
            if structure.loops.headed_by(block).is_none() {
                let guard = if self.builder.is_uncertain(pred, structure.anchor(block)) {
                    self.guard(pred, site)?
                } else {
                    None
                };
                self.add(
                    site,
                    Phase::Argument,
                    Assignment { target: target.clone(), value, guard },
                )?;
                continue;
            }
            // All parameters of a header change at once, so one that reads another is staged.
            let siblings = function.blocks[block].params.iter().filter(|&&other| other != param);
            let siblings: Vec<ArrayId> =
                siblings.filter_map(|other| self.scalars.get(other).copied()).collect();
            if self
                .builder
                .scop
                .nodes
                .reads(&[value])
                .iter()
                .any(|place| siblings.contains(&place.array))
            {
                let staged = self.temporary(param);
                self.add(
                    site,
                    Phase::Instruction,
                    Assignment { target: staged.clone(), value, guard: None },
                )?;
                value = self.builder.scop.nodes.add(Node::Read(staged, None));
            }
            self.add(
                site,
                Phase::Argument,
                Assignment { target: target.clone(), value, guard: None },
            )?;
        }
        Ok(())
    }

    fn end_of(&self, block: Block) -> Site {
        Site { block, index: self.builder.function.blocks[block].insts.len() }
    }

    fn temporary(&mut self, value: Value) -> Place {
        let (function, scop) = (self.builder.function, &mut self.builder.scop);
        let name = source_name(function, value).unwrap_or_else(|| "t".into());
        let array = scop.add_temporary(format!("{name}{}", scop.arrays.len()), function.ty(value));
        Place::scalar(array, function.ty(value))
    }

    fn add(&mut self, site: Site, phase: Phase, assignment: Assignment) -> Built<()> {
        let builder = &mut *self.builder;
        let insts = &builder.function.blocks[site.block].insts;
        let loc = insts.get(site.index).and_then(|&inst| builder.function.insts[inst].loc.clone());
        let domain = builder
            .domain(site.block)
            .set_tuple_name(&builder.scop.stmts.next_key().to_string())?;
        let loops = builder.structure.loops.around(site.block);
        let stmt =
            builder.scop.stmts.push(Stmt { loops, domain, body: Body::Assign(assignment), loc });
        self.formed.insert((site.block, site.index, phase, stmt), stmt);
        Ok(Reason::limit("statements", self.formed.len(), MAX_STATEMENTS)?)
    }

    /// The scalar that holds `value` from its definition on.
    fn scalar(&mut self, value: Value) -> Built<Place> {
        let function = self.builder.function;
        if let Some(&known) = self.scalars.get(&value) {
            return Ok(Place::scalar(known, function.ty(value)));
        }
        let target = self.temporary(value);
        self.scalars.insert(value, target.array);
        let (block, index) = self.builder.structure.definition(function, value);
        let phase =
            if function.def_inst(value).is_some() { Phase::Instruction } else { Phase::Parameter };
        if phase == Phase::Parameter
            && !self.synthesizable.contains(value)
            && !self.is_choice(value, block)?
        {
            self.unwired.push(value);
        } else {
            let site = Site { block, index };
            let value = self.compute(value, site)?;
            self.add(site, phase, Assignment { target: target.clone(), value, guard: None })?;
        }
        Ok(target)
    }

    /// `value`, as a statement at `site` gets it.
    fn node(&mut self, value: Value, site: Site) -> Built<NodeId> {
        if let Some(&known) = self.nodes.get(&(value, site)) {
            return Ok(known);
        }
        let id = if self.can_recompute(value, site)? {
            self.compute(value, site)?
        } else {
            let place = self.scalar(value)?;
            self.builder.scop.nodes.add(Node::Read(place, None))
        };
        self.nodes.insert((value, site), id);
        Ok(id)
    }

    fn can_recompute(&self, value: Value, site: Site) -> Built<bool> {
        let (builder, structure) = (&*self.builder, self.builder.structure);
        let (block, index) = structure.definition(builder.function, value);
        if self.synthesizable.contains(value) {
            return Ok(builder.evolution.invariance.first(value).is_some()
                || structure.loops.contains(structure.loops.of(block), site.block));
        }
        if self.shared.contains(value)
            || structure.loops.of(block) != structure.loops.of(site.block)
        {
            return Ok(false);
        }
        let ValueDef::Inst(inst) = builder.function.values[value].def else {
            return self.is_choice(value, block);
        };
        if builder.function.insts[inst].op.is_speculatable() {
            return Ok(true);
        }
        let time = |site: Site| (structure.position(site.block), site.index);
        let overwritten = builder.places.get(&inst).is_some_and(|place| {
            let between = time(Site { block, index })..time(site);
            self.stores
                .iter()
                .any(|&(store, array)| array == place.array && between.contains(&time(store)))
        });
        Ok(!overwritten
            && (structure.cfg.dominates(block, site.block)
                || builder.domain(site.block).is_subset(builder.domain(block))?))
    }

    /// The operation that defines `value`, on operands as a statement at `site` gets them.
    fn compute(&mut self, value: Value, site: Site) -> Built<NodeId> {
        let (function, ty) = (self.builder.function, self.builder.function.ty(value));
        let (block, _) = self.builder.structure.definition(function, value);
        let node = match (function.values[value].def, self.builder.used_param(value)) {
            (ValueDef::Const(bits), _) => Node::Const(ty, bits),
            (_, Some(param)) => Node::Param(ty, param),
            (ValueDef::Param(..), _) if block == function.entry() => {
                let param = self.builder.evolution.param(Symbol::Value(value));
                self.builder.use_param(param);
                Node::Param(ty, param)
            }
            (ValueDef::Param(..), _) if self.synthesizable.contains(value) => {
                return self.counter(value, block);
            }
            (ValueDef::Param(..), _) => return self.choice(value, block, site),
            (ValueDef::Inst(inst), _) => {
                let data = &function.insts[inst];
                let guard = if data.op.is_speculatable() { None } else { self.guard(block, site)? };
                match self.builder.places.get(&inst) {
                    Some(place) => Node::Read(place.clone(), guard),
                    None if self.builder.lookups.contains_key(&inst) => {
                        let args = self.lookup(self.builder.lookups[&inst].clone(), site)?;
                        Node::Apply { op: data.op.clone(), flags: Flags::NONE, args, ty, guard }
                    }
                    None if self.may_fold(data) => {
                        return Err(Reason::FoldableProduct.at(function, value));
                    }
                    None => {
                        let args = data
                            .args
                            .iter()
                            .map(|&arg| self.node(arg, site))
                            .collect::<Built<_>>()?;
                        Node::Apply {
                            op: data.op.clone(),
                            flags: data.flags & Flags::FAST,
                            args,
                            ty,
                            guard,
                        }
                    }
                }
            }
        };
        Ok(self.builder.scop.nodes.add(node))
    }

    fn tree(&self, items: &[Item]) -> Tree {
        Tree::sequence(items.iter().map(|item| {
            match item {
                Item::Block(block) => Tree::sequence(
                    self.formed
                        .iter()
                        .filter(|(key, _)| key.0 == *block)
                        .map(|(_, &stmt)| Tree::Stmt(stmt)),
                ),
                Item::Loop(id, body) => match self.tree(body) {
                    body if body == Tree::EMPTY => body,
                    body => body.in_loop(&self.builder.scop, *id, LoopKind::Plain),
                },
            }
        }))
    }
}
