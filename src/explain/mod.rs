//! A verdict's details, as plain data in the source's names: for a person to read, or to draw.

mod advice;
mod loops;
mod plane;
mod steps;
mod summary;
mod text;
mod tree;

use serde::{Deserialize, Serialize};

use crate::ast::IslAst;
use crate::ir::SourceLoc;
use crate::scop::{Reason, Rejection, Scop, StmtId};

pub(crate) use steps::{FUSED, transforms};

/// How many isl operations the pictures of one region may use.
const DRAWING_BUDGET: u64 = 5_000_000;

/// What there is to say about a nest, beyond its verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// What kept the whole nest from being modelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Label>,
    /// What the user can do about the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// The directives that could not be followed, each at its loop.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Label>,
    /// What was done to each loop.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub loops: Vec<Label>,
    /// The new order, its scratch memory, and when it runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// One for each region that was modelled, if [`Options::draw`](crate::Options) is set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drawings: Vec<Drawing>,
}

/// Words about a place in the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The place, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<SourceLoc>,
    /// The words.
    pub text: String,
}

/// What to show of one region.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Drawing {
    /// The schedule tree.
    pub schedule: Branch,
    /// The generated loops, in the manner of C; `None` if the region stays as it was.
    pub loops: Option<String>,
    /// Slices of the iteration space, the most telling first.
    pub planes: Vec<Plane>,
}

/// A node of a schedule tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    /// One word, such as `loop`, `tile` or `statement`.
    pub kind: String,
    /// The rest.
    pub text: String,
    /// The nodes below.
    pub children: Vec<Branch>,
}

/// A corner of the iteration space along two loops, with all else fixed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plane {
    /// The names of the outer and the inner loop.
    pub axes: [String; 2],
    /// The other counters and the sizes, with their values.
    pub fixed: Vec<(String, i64)>,
    /// The statements that are shown.
    pub statements: Vec<String>,
    /// The tiles that cross the plane, in words. They are drawn smaller than they are.
    pub tiles: Vec<String>,
    /// The instances.
    pub points: Vec<Point>,
    /// From each instance, the nearest that depends on it through each pair of accesses.
    pub arrows: Vec<Arrow>,
}

/// An instance of a statement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    /// A position in [`Plane::statements`].
    pub statement: usize,
    /// Its counters along the two axes.
    pub at: [i64; 2],
    /// Its tile's number along each of [`Plane::tiles`].
    pub tile: Vec<i64>,
}

/// A dependence between two instances.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrow {
    /// The position in [`Plane::points`] of the one that runs first.
    pub from: usize,
    /// That of the other.
    pub to: usize,
    /// `flow`, `anti` or `output`.
    pub kind: String,
    /// The array.
    pub array: String,
}

/// Why a region gets new code, given the cost model's ratio. That ranks schedules well, but is often
/// far from what a run measures, so the words give only its class.
pub(crate) fn expected_gain(speed: f64) -> String {
    let how = match speed {
        ..=1.0 => return "`force` asks for it".into(),
        ..2.0 => "somewhat faster",
        ..10.0 => "faster",
        _ => "much faster",
    };
    format!("it is expected to run {how} at large sizes")
}

impl Explanation {
    /// With `is_futile`, the loop would stay as it is even without the obstacle.
    pub(crate) fn reject(&mut self, Rejection { reason, at }: &Rejection, is_futile: bool) {
        self.obstacle = Some(Label { at: at.clone(), text: reason.to_string() });
        let can_help =
            !is_futile || advice::may_hide_loops(reason) || matches!(reason, Reason::Internal(_));
        self.advice = advice::about(reason).filter(|_| can_help).map(String::from);
    }

    /// Says what keeps `scop` in its order, if the user can change that.
    pub(crate) fn keep_order(&mut self, scop: &Scop) {
        self.advice = advice::about_order(scop);
    }

    /// Describes new code. `transforms` are the passes' own words; with `force`, it runs at any size.
    pub(crate) fn describe(
        &mut self,
        scop: &Scop,
        ast: &IslAst,
        transforms: &[String],
        force: bool,
    ) {
        let paths = summary::paths(scop);
        self.loops = summary::labels(scop, &paths);
        self.notes = summary::notes(scop, &paths, ast, transforms);
        self.notes.extend(summary::threshold(ast).filter(|_| !force));
        if let Some(drawing) = self.drawings.last_mut() {
            drawing.loops = Some(loops::print(ast));
        }
    }

    /// Adds what there is to say about a loop inside the nest.
    pub(crate) fn add_part(&mut self, part: Explanation) {
        self.refusals.extend(part.refusals);
        self.loops.extend(part.loops);
        self.notes.extend(part.notes);
        self.drawings.extend(part.drawings);
    }
}

impl Drawing {
    /// The drawing of a compiled region, so far without generated loops.
    pub(crate) fn of(scop: &Scop) -> Drawing {
        Drawing::with_names(scop, &|stmt| text::statement(scop, stmt))
    }

    pub(crate) fn with_names(scop: &Scop, name: &dyn Fn(StmtId) -> String) -> Drawing {
        // Drawing is free of charge, so that asking for it changes no verdict.
        let planes = scop.ctx().aside(DRAWING_BUDGET, || plane::planes(scop, name));
        let schedule = tree::branch(scop, &scop.schedule, name);
        Drawing { schedule, loops: None, planes: planes.unwrap_or_default() }
    }
}
