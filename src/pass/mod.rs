//! The pass manager: runs passes on a Scop, and keeps the analyses that they preserve.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::rc::Rc;

use crate::dependence::Dependences;
use crate::isl::Result;
use crate::scop::Scop;
use crate::{Options, Target};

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
#[derive(Default)]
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
}

/// What passes share.
pub struct PassContext<'a> {
    /// The machine.
    pub target: &'a Target,
    /// What the user asked for.
    pub options: &'a Options,
    /// The cached analyses.
    pub analyses: Analyses,
    /// What has been done, for the report.
    pub transforms: Vec<String>,
    /// How many times as fast as the original the Scop is now expected to run.
    pub speed: f64,
    /// A pass has removed something that kept the original from being vectorized.
    pub was_irregular: bool,
}

impl<'a> PassContext<'a> {
    /// A context for a Scop that no pass has seen.
    pub fn new(target: &'a Target, options: &'a Options) -> PassContext<'a> {
        PassContext {
            target,
            options,
            analyses: Analyses::default(),
            transforms: Vec::new(),
            speed: 1.0,
            was_irregular: false,
        }
    }

    /// Adds to what has been done, unless it is there already.
    pub fn report(&mut self, transform: impl Into<String>) {
        let transform = transform.into();
        if !self.transforms.contains(&transform) {
            self.transforms.push(transform);
        }
    }
}

/// A transformation of a Scop.
pub trait ScopPass {
    /// Its name in a pipeline.
    fn name(&self) -> &str;

    /// Transforms `scop`. After an error the Scop is thrown away.
    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved>;
}

/// A pipeline names a pass that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no pass `{name}`; the passes are {known}")]
pub struct UnknownPass {
    name: String,
    known: String,
}

/// Passes in order.
pub struct Pipeline {
    passes: Vec<Rc<dyn ScopPass>>,
}

impl Pipeline {
    /// The passes among `known` that `text` names, separated by commas.
    pub fn parse(
        text: &str,
        known: &[Rc<dyn ScopPass>],
    ) -> std::result::Result<Pipeline, UnknownPass> {
        let find = |name: &str| {
            known.iter().find(|pass| pass.name() == name).cloned().ok_or_else(|| UnknownPass {
                name: name.into(),
                known: known.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", "),
            })
        };
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Pipeline { passes: names.map(find).collect::<std::result::Result<_, _>>()? })
    }

    /// Runs each pass, and drops the analyses that it does not preserve.
    pub fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<()> {
        for pass in &self.passes {
            if let Preserved(Some(kept)) = pass.run(scop, context)? {
                context.analyses.cache.retain(|analysis, _| kept.contains(analysis));
            }
        }
        Ok(())
    }
}
