//! The pass manager, with passes, analyses and observers from outside the library.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use polyloom::isl::{Error, Result};
use polyloom::pass::{
    Analyses, Analysis, Observer, PassContext, PassRecord, Pipeline, Preserved, ScopPass, verify,
};
use polyloom::scop::{Scop, Tree};
use polyloom::{Options, Target};

use crate::nests::nest;
use crate::support::{forced, transform};

type Action = fn(&mut Scop, &mut PassContext) -> Result<Preserved>;

struct Custom(&'static str, Action);

impl ScopPass for Custom {
    fn name(&self) -> &str {
        self.0
    }

    fn run(&self, scop: &mut Scop, context: &mut PassContext) -> Result<Preserved> {
        self.1(scop, context)
    }
}

thread_local!(static COMPUTED: Cell<usize> = const { Cell::new(0) });

struct Counted;

impl Analysis for Counted {
    fn compute(_: &Scop, _: &mut Analyses) -> Result<Counted> {
        COMPUTED.set(COMPUTED.get() + 1);
        Ok(Counted)
    }
}

#[derive(Default)]
struct Trace(RefCell<String>);

impl Observer for Trace {
    fn before(&self, name: &str, _: &Scop) {
        *self.0.borrow_mut() += &format!("<{name}");
    }

    fn after(&self, record: &PassRecord, _: &Scop) {
        *self.0.borrow_mut() += if record.changed { "!>" } else { ">" };
    }
}

fn known() -> Vec<Rc<dyn ScopPass>> {
    let passes = [
        Custom("ask", |scop, context| {
            context.analyses.get::<Counted>(scop).map(|_| Preserved::all())
        }),
        Custom("keep", |_, _| Ok(Preserved::none().and::<Counted>())),
        Custom("drop", |_, _| Ok(Preserved::none())),
        Custom("stop", |_, context| {
            context.stopped = Some("enough");
            Ok(Preserved::all())
        }),
        Custom("clear", |scop, context| {
            scop.schedule = Tree::EMPTY;
            context.did("cleared", "everything");
            Ok(context.preserved())
        }),
        Custom("like", |scop, context| {
            context.speed = if scop.schedule == Tree::EMPTY { 3.0 } else { 2.0 };
            Ok(Preserved::all())
        }),
        Custom("choke", |scop, _| match scop.schedule == Tree::EMPTY {
            true => Err(Error::OverBudget),
            false => Ok(Preserved::all()),
        }),
    ];
    passes.into_iter().map(|pass| Rc::new(pass) as _).collect()
}

fn some_scop() -> Scop {
    transform(&nest(1, 3), &forced("verify")).1.remove(0).1
}

/// The Scop, the records and the trace after the passes of `text`.
fn run(text: &str) -> (Scop, Vec<PassRecord>, String) {
    let (mut scop, options, trace) = (some_scop(), Options::default(), Rc::new(Trace::default()));
    let mut pipeline = Pipeline::parse(text, &known()).unwrap();
    assert_eq!(pipeline.to_string(), text);
    pipeline.observe(trace.clone());
    let mut context = PassContext::new(&Target::AVX2, &options);
    pipeline.run(&mut scop, &mut context).unwrap();
    (scop, context.records, trace.0.take())
}

#[test]
fn analyses_are_cached_until_a_pass_drops_them() {
    for (passes, computed) in [("drop", 0), ("ask,ask,keep,ask", 1), ("ask,drop,ask,ask", 2)] {
        COMPUTED.set(0);
        run(passes);
        assert_eq!(COMPUTED.get(), computed, "{passes}");
    }
}

#[test]
fn observers_see_each_pass_until_one_stops_the_pipeline() {
    let (_, records, trace) = run("ask,clear,stop,drop");
    assert_eq!(trace, "<ask><clear!><stop>");
    assert_eq!(records[1].counts["cleared"], 1);
    assert_eq!(records[1].remarks, ["cleared: everything"]);
    assert!(records[2].remarks.is_empty());
}

#[test]
fn a_pass_on_trial_is_kept_only_if_it_pays() {
    for (passes, is_kept) in
        [("clear?,like", true), ("clear?,ask", false), ("clear?,like,choke", false)]
    {
        let (scop, records, _) = run(passes);
        assert_eq!((scop.schedule == Tree::EMPTY, records[0].changed), (is_kept, is_kept));
        assert_eq!(records.len(), passes.split(',').count());
    }
    assert_eq!(run("ask?,like").2, "<ask><like>");
}

#[test]
fn an_unknown_pass_is_named_with_those_that_exist() {
    let error = Pipeline::parse("ask,aks?", &known()[..2]).err().unwrap();
    assert_eq!(error.to_string(), "there is no pass `aks`; the passes are ask, keep");
}

#[test]
fn the_verifier_finds_broken_scops() {
    let (mut twice, mut shallow) = (some_scop(), some_scop());
    twice.schedule = Tree::sequence([twice.schedule.clone(), twice.schedule.clone()]);
    assert!(verify(&twice).unwrap_err().to_string().contains("is scheduled twice"));
    shallow.stmts.values_mut().for_each(|stmt| stmt.loops.clear());
    assert!(verify(&shallow).unwrap_err().to_string().contains("dimension for each loop"));
}
