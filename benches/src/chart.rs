//! The speed-ups as a chart: a bar for polyloom and a mark for each other build, on a log scale.

use anyhow::{Result, ensure};
use maud::{Markup, html};

use crate::compiler::{Compiler, Role};
use crate::results::{Row, Summary};

const WIDTH: f64 = 840.0;
/// Where the scale starts and ends. Names go before it, and polyloom's figures after.
const LEFT: f64 = 190.0;
const RIGHT: f64 = WIDTH - 70.0;
const TOP: f64 = 84.0;
const ROW: f64 = 17.0;
const OURS: &str = "#2f6fd0";
const OTHERS: [&str; 6] = ["#e07b00", "#1a9850", "#a23cb0", "#222222", "#c9302c", "#8c6d31"];

/// A name, and the speed-up of each compiler.
type Line<'a> = (&'a str, Vec<Option<f64>>);

/// The powers of two at the two ends.
struct Scale(i32, i32);

impl Scale {
    fn x(&self, speed_up: f64) -> f64 {
        let share = (speed_up.log2() - f64::from(self.0)) / f64::from(self.1 - self.0);
        (LEFT + share * (RIGHT - LEFT)).round()
    }
}

/// polyloom on one thread, then the compilers that `marks` names: by default, all that can be drawn.
pub fn series<'a>(
    compilers: &'a [Compiler],
    marks: Option<&[String]>,
) -> Result<Vec<&'a Compiler>> {
    let others = || compilers.iter().filter(|it| matches!(it.role, Role::Peer | Role::Threaded));
    for name in marks.unwrap_or_default() {
        let known: Vec<&str> = others().map(|it| &*it.name).chain(["none"]).collect();
        ensure!(known.contains(&&**name), "cannot mark `{name}`; choose from {}", known.join(", "));
    }
    let ours = compilers.iter().filter(|it| it.role == Role::Ours);
    Ok(ours.chain(others().filter(|it| marks.is_none_or(|all| all.contains(&it.name)))).collect())
}

/// An SVG file of the [`series`], with the greatest gain first and the means last.
pub fn render(mut shown: Vec<&Compiler>, rows: &[Row], summary: &Summary) -> String {
    shown.retain(|it| it.role == Role::Ours || summary.speed_up[&it.name].is_some());
    let mut lines: Vec<Line> = (rows.iter())
        .map(|row| (&*row.name, shown.iter().map(|it| row.build(it)?.speed_up).collect()))
        .collect();
    lines.sort_by(|a, b| b.1[0].unwrap_or(0.0).total_cmp(&a.1[0].unwrap_or(0.0)));
    let means = shown.iter().map(|it| Some(summary.speed_up[&it.name]?.value));
    lines.push(("geometric mean", means.collect()));
    for figure in lines.iter_mut().flat_map(|line| &mut line.1) {
        // A run may be too short for its clock.
        figure.take_if(|it| !it.is_normal());
    }

    let logs = || lines.iter().flat_map(|line| line.1.iter().flatten()).map(|it| it.log2());
    let scale =
        Scale(logs().fold(-1.0, f64::min).floor() as i32, logs().fold(1.0, f64::max).ceil() as i32);
    let bottom = TOP + ROW * (lines.len() as f64 + 0.5);
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(bottom + 14.0)
            viewBox={ "0 0 " (WIDTH) " " (bottom + 14.0) } font-family="sans-serif" font-size="12" fill="#222" {
            rect width="100%" height="100%" fill="#fff" {}
            text x=(LEFT) y="24" font-size="15" font-weight="bold" { "Speed-up over clang -O3 -march=native" }
            (legend(&shown))
            @for power in (scale.0..=scale.1).filter(|power| power % ((scale.1 - scale.0) / 12 + 1) == 0) {
                @let x = scale.x(2f64.powi(power));
                line x1=(x) x2=(x) y1=(TOP - 4.0) y2=(bottom) stroke=(if power == 0 { "#555" } else { "#e2e2e2" }) {}
                text x=(x) y=(TOP - 10.0) text-anchor="middle" fill="#666" {
                    @if power < 0 { "1/" (2f64.powi(-power)) } @else { (2f64.powi(power)) "x" }
                }
            }
            @for (position, line) in lines.iter().enumerate() {
                @let is_mean = position == rows.len();
                @let y = TOP + ROW * (position as f64 + if is_mean { 1.0 } else { 0.5 });
                g transform={ "translate(0 " (y) ")" } font-weight=[is_mean.then_some("bold")] { (bars(line, &scale)) }
            }
        }
    };
    svg.into_string().replace("<g ", "\n<g ") + "\n"
}

fn legend(shown: &[&Compiler]) -> Markup {
    let width = |compiler: &&Compiler| 34.0 + 7.0 * compiler.name.chars().count() as f64;
    html! {
        @for (position, compiler) in shown.iter().enumerate() {
            @let x = LEFT + shown[..position].iter().map(width).sum::<f64>();
            g transform="translate(0 46)" {
                @match position.checked_sub(1) {
                    None => rect x=(x) y="-5" width="12" height="10" fill=(OURS) fill-opacity="0.55" {},
                    Some(other) => (mark(other, x + 6.0)),
                }
                text x=(x + 17.0) y="4" { (compiler.name) }
            }
        }
    }
}

fn bars((name, figures): &Line, scale: &Scale) -> Markup {
    html! {
        text x=(LEFT - 10.0) y="4" text-anchor="end" { (name) }
        @if let Some(ours) = figures[0] {
            @let (start, end) = (scale.x(ours.min(1.0)), scale.x(ours.max(1.0)));
            rect x=(start) y="-5.5" width=((end - start).max(1.0)) height="11" fill=(OURS) fill-opacity="0.55" {}
        }
        text x=(WIDTH - 12.0) y="4" text-anchor="end" {
            (figures[0].map_or("failed".into(), |ours| format!("{ours:.1}x")))
        }
        @for (other, figure) in figures[1..].iter().enumerate() {
            @if let Some(figure) = figure { (mark(other, scale.x(*figure))) }
        }
    }
}

/// Marks differ in shape too, for those who cannot tell the colours apart.
fn mark(number: usize, x: f64) -> Markup {
    const SHAPES: [&str; 4] = [
        "m-3.5 0a3.5 3.5 0 107 0a3.5 3.5 0 10-7 0",
        "m0-4l4 7h-8z",
        "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
        "m-1.5-6h3v12h-3z",
    ];
    html! { path d={ "M" (x) " 0" (SHAPES[number % SHAPES.len()]) } fill=(OTHERS[number % OTHERS.len()]) {} }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Status::*;
    use crate::results::tests::{compilers, row};

    #[test]
    fn marks_can_be_chosen() {
        let all = compilers();
        let names = |mark: Option<&str>| -> Result<Vec<&str>> {
            let marks = mark.map(|it| vec![it.to_owned()]);
            Ok(series(&all, marks.as_deref())?.iter().map(|it| &*it.name).collect())
        };
        assert_eq!(names(None).unwrap(), ["polyloom", "gcc", "polyloom-2t"]);
        assert_eq!(names(Some("gcc")).unwrap(), ["polyloom", "gcc"]);
        assert_eq!(names(Some("none")).unwrap(), ["polyloom"]);
        let error = names(Some("tcc")).unwrap_err().to_string();
        assert_eq!(error, "cannot mark `tcc`; choose from gcc, polyloom-2t, none");
    }

    #[test]
    fn gains_are_sorted_and_to_scale_and_names_stay_text() {
        let rows = [
            row("a<b>", [(Same, 2.0), (Same, 2.0), (Same, 1.0), (Same, 1.0), (Same, 1.0)]),
            row("wrong", [(Same, 2.0), (Same, 2.0), (Same, 1.0), (Differs, 1.0), (Same, 1.0)]),
            row("best", [(Same, 8.0), (Same, 8.0), (Same, 1.0), (Same, 1.0), (Same, 1.0)]),
        ];
        let all = compilers();
        let svg = render(series(&all, None).unwrap(), &rows, &Summary::of(&all, &rows));
        let lines: Vec<&str> = svg.lines().skip_while(|line| !line.contains(">best<")).collect();
        // The scale runs from 1/2 to 8, in four steps of 145.
        let expected = [
            [">best<", "width=\"435\""],
            [">a&lt;b&gt;<", "width=\"145\""],
            [">wrong<", ">failed<"],
            [">geometric mean<", ">4.0x<"],
        ];
        assert_eq!(lines.len(), expected.len(), "{svg}");
        for (line, parts) in lines.iter().zip(expected) {
            assert!(parts.iter().all(|part| line.contains(part)), "{parts:?} in {line}");
        }
    }
}
