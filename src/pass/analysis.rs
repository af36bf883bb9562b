//! Analyses: computed on demand, cached, and dropped unless a pass preserves them.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::rc::Rc;

use crate::dependence::Dependences;
use crate::isl::Result;
use crate::scop::Scop;

/// Facts about a Scop, computed on demand.
pub trait Analysis: Any + Sized {
    /// Computes the facts. It may ask `analyses` for others.
    fn compute(scop: &Scop, analyses: &mut Analyses) -> Result<Self>;
}

impl Analysis for Dependences {
    fn compute(scop: &Scop, _: &mut Analyses) -> Result<Dependences> {
        Dependences::new(scop)
    }
}

/// The analyses that still hold for one Scop.
#[derive(Clone, Default)]
pub struct Analyses {
    cache: HashMap<TypeId, Rc<dyn Any>>,
}

impl Analyses {
    /// The analysis `A`, from the cache if it is there.
    pub fn get<A: Analysis>(&mut self, scop: &Scop) -> Result<Rc<A>> {
        if let Some(known) =
            self.cache.get(&TypeId::of::<A>()).and_then(|known| known.clone().downcast().ok())
        {
            return Ok(known);
        }
        let computed = Rc::new(A::compute(scop, self)?);
        self.cache.insert(TypeId::of::<A>(), computed.clone());
        Ok(computed)
    }

    /// Drops all but the `preserved` analyses.
    pub(super) fn keep(&mut self, preserved: &Preserved) {
        if let Preserved(Some(kept)) = preserved {
            self.cache.retain(|analysis, _| kept.contains(analysis));
        }
    }
}

/// The analyses that a pass has left true.
pub struct Preserved(Option<Vec<TypeId>>);

impl Preserved {
    /// The pass changed nothing.
    pub fn all() -> Preserved {
        Preserved(None)
    }

    /// The pass may have changed anything.
    pub fn none() -> Preserved {
        Preserved(Some(Vec::new()))
    }

    /// Nothing if `changed`, else all.
    pub fn unless(changed: bool) -> Preserved {
        if changed { Preserved::none() } else { Preserved::all() }
    }

    /// These, and `A`.
    pub fn and<A: Analysis>(mut self) -> Preserved {
        self.0.iter_mut().for_each(|kept| kept.push(TypeId::of::<A>()));
        self
    }

    /// Whether the pass changed nothing.
    pub fn is_all(&self) -> bool {
        self.0.is_none()
    }
}
