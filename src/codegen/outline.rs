//! Functions for parts of the code.

use super::emitter::Emitter;
use crate::ir::{Mem, Type, Value};

impl Emitter<'_, '_> {
    /// Everything that a function inside needs from this one.
    fn captures(&mut self) -> impl Iterator<Item = &mut Value> {
        let vars = self.frames.iter_mut().flat_map(|frame| &mut frame.vars).map(|(_, value)| value);
        vars.chain(self.params.values_mut()).chain(self.scratch.values_mut())
    }

    /// Defines a function that takes a context and `extra` integers. Returns its name and the context.
    pub fn outline(
        &mut self,
        what: &str,
        extra: usize,
        body: impl FnOnce(&mut Emitter, &str, &[Value]),
    ) -> (String, Value) {
        let values: Vec<Value> = self.captures().map(|value| *value).collect();
        let types: Vec<Type> = values.iter().map(|&value| self.b.ty(value)).collect();
        let context = self.b.stack_slot(8 * values.len().max(1) as u32);
        for (position, &value) in values.iter().enumerate() {
            let slot = self.slot(context, position);
            self.b.store(slot, value, Mem::aligned(8));
        }
        self.unit.started += 1;
        let name = format!("{}.{what}{}", self.unit.name, self.unit.started);
        let params = [vec![Type::PTR], vec![Type::I64; extra]].concat();
        let mut inner = Emitter::new(self.unit, name.clone(), &params, &[]);
        inner.frame().vars = self.frames.iter().flat_map(|frame| frame.vars.clone()).collect();
        (inner.params, inner.scratch) = (self.params.clone(), self.scratch.clone());
        (inner.tile, inner.threads) = (self.tile.clone(), self.threads);
        let args = inner.b.function().params().to_vec();
        let load = |(position, ty): (usize, Type)| {
            let slot = inner.slot(args[0], position);
            inner.b.load(ty, slot, Mem::aligned(8))
        };
        let loaded: Vec<Value> = types.into_iter().enumerate().map(load).collect();
        inner.captures().zip(loaded).for_each(|(value, loaded)| *value = loaded);
        body(&mut inner, &name, &args);
        inner.b.ret(&[]);
        let function = inner.b.finish();
        self.unit.helpers.push(function);
        (name, context)
    }

    pub fn slot(&mut self, base: Value, position: usize) -> Value {
        let offset = self.int(8 * position as i64);
        self.b.ptr_add(base, offset)
    }
}
