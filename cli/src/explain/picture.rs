//! A slice of an iteration space, as SVG. The outer loop runs down, and the inner one across.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use polyloom::explain::{Arrow, Plane, Point};

const CELL: f64 = 31.0;
/// Room for the axes.
const MARGIN: f64 = 42.0;
const RADIUS: f64 = 3.0;
/// The number of `shade` classes in the style sheet.
const SHADES: i64 = 4;
/// The kinds of dependence, and what they mean.
const KINDS: [(&str, &str); 3] = [
    ("flow", "reads what was written"),
    ("anti", "overwrites what was read"),
    ("output", "overwrites what was written"),
];

/// The arrowheads, which all pictures of a page share.
pub fn definitions() -> Markup {
    html! {
        svg.definitions width="0" height="0" aria-hidden="true" {
            @for (kind, _) in KINDS {
                marker id=(kind) class=(kind) viewBox="0 0 6 6" refX="5" refY="3" markerWidth="5"
                    markerHeight="5" orient="auto" { path d="M0 0L6 3L0 6z" {} }
            }
        }
    }
}

pub fn legend(planes: &[Plane]) -> Markup {
    let is_used =
        |kind: &str| planes.iter().flat_map(|it| &it.arrows).any(|arrow| arrow.kind == kind);
    html! {
        ul.legend {
            @for (number, statement) in planes[0].statements.iter().enumerate() {
                li { span class={ "s" (number) } { "● " } code { (statement) } }
            }
            @for (kind, meaning) in KINDS.into_iter().filter(|(kind, _)| is_used(kind)) {
                li { span class=(kind) { "⟶ " } (kind) " dependence: the nearest instance that " (meaning) }
            }
            li { "Point at an instance to see its arrows. Tiles are shaded, and drawn at most 4 wide. "
                 "A loop that does not count up by 1 is shown by the numbers of its iterations." }
        }
    }
}

struct Grid<'a> {
    plane: &'a Plane,
    /// The least and the greatest counter along each axis.
    ends: [(i64, i64); 2],
}

impl Grid<'_> {
    /// The middle of the cell at `value` along `axis`.
    fn middle(&self, axis: usize, value: i64) -> f64 {
        MARGIN + CELL * ((value - self.ends[axis].0) as f64 + 0.5)
    }

    /// Statements that share a cell lie along its diagonal.
    fn position(&self, point: &Point) -> (f64, f64) {
        let shares = self.plane.points.iter().filter(|other| other.at == point.at);
        let before = shares.clone().filter(|other| other.statement < point.statement).count();
        let shift = 6.5 * (before as f64 - (shares.count() - 1) as f64 / 2.0);
        (self.middle(1, point.at[1]) + shift, self.middle(0, point.at[0]) + shift)
    }

    /// A long arrow bends, so that it does not hide the short ones.
    fn path(&self, arrow: &Arrow) -> String {
        let [from, to] = [arrow.from, arrow.to].map(|it| self.position(&self.plane.points[it]));
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let length = dx.hypot(dy);
        let (bend, short) = (if length > 1.8 * CELL { 0.15 } else { 0.0 }, (RADIUS + 1.0) / length);
        let control = (from.0.midpoint(to.0) + bend * dy, from.1.midpoint(to.1) - bend * dx);
        let end = (to.0 - dx * short, to.1 - dy * short);
        format!(
            "M{} {}Q{:.1} {:.1} {:.1} {:.1}",
            from.0, from.1, control.0, control.1, end.0, end.1
        )
    }
}

pub fn figure(plane: &Plane) -> Markup {
    let values =
        [0, 1].map(|axis| plane.points.iter().map(|it| it.at[axis]).collect::<BTreeSet<_>>());
    let ends = [0, 1]
        .map(|axis| (*values[axis].first().unwrap_or(&0), *values[axis].last().unwrap_or(&0)));
    let grid = Grid { plane, ends };
    let [height, width] = [0, 1].map(|axis| grid.middle(axis, ends[axis].1) + CELL);
    let cells: BTreeMap<[i64; 2], &[i64]> =
        plane.points.iter().map(|it| (it.at, &it.tile[..])).collect();
    // Tiles that touch, even at a corner, get different shades.
    let shade = |tile: &[i64]| {
        tile.iter()
            .zip([1, 2].iter().cycle())
            .map(|(at, weight)| at.rem_euclid(SHADES) * weight)
            .sum::<i64>()
            % SHADES
    };
    // All arrows at full strength would be a thicket, so those of one cell near the middle stand out.
    let off_centre = |at: &[i64; 2]| {
        (0..2).map(|axis| at[axis].abs_diff(ends[axis].0.midpoint(ends[axis].1))).sum::<u64>()
    };
    let sample =
        plane.arrows.iter().map(|arrow| plane.points[arrow.from].at).min_by_key(off_centre);
    let [down, across] = &plane.axes;
    let fixed: Vec<String> =
        plane.fixed.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    html! {
        figure {
            svg width=(width) height=(height) role="img" aria-label={ "Instances along " (down) " and " (across) } {
                text.axis x=(MARGIN + 8.0) y="14" { (across) " →" }
                text.axis transform={ "translate(5 " (MARGIN + 8.0) ") rotate(90)" } { (down) " →" }
                @for &value in &values[1] { text.tick x=(grid.middle(1, value)) y=(MARGIN - 8.0) { (value) } }
                @for &value in &values[0] { text.tick x=(MARGIN - 12.0) y=(grid.middle(0, value) + 4.0) { (value) } }
                @for (at, tile) in cells.iter().filter(|_| !plane.tiles.is_empty()) {
                    rect class={ "shade" (shade(tile)) } width=(CELL) height=(CELL)
                        x=(grid.middle(1, at[1]) - CELL / 2.0) y=(grid.middle(0, at[0]) - CELL / 2.0) {}
                }
                @for (number, point) in plane.points.iter().enumerate() {
                    @let (x, y) = grid.position(point);
                    g.instance.sample[Some(point.at) == sample] {
                        @for arrow in plane.arrows.iter().filter(|arrow| arrow.from == number) {
                            path class={ "arrow " (arrow.kind) } d=(grid.path(arrow))
                                marker-end={ "url(#" (arrow.kind) ")" } {
                                title { (arrow.kind) " dependence on " (arrow.array) }
                            }
                        }
                        circle class={ "s" (point.statement) } cx=(x) cy=(y) r=(RADIUS) {}
                    }
                }
            }
            figcaption {
                @if !fixed.is_empty() { div { "at " (fixed.join(", ")) } }
                @for tile in &plane.tiles { div { (tile) } }
                @if plane.arrows.is_empty() { div { "no dependence lies in this plane" } }
            }
        }
    }
}
