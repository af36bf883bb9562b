//! The results for a person, as tables that are also Markdown.

use crate::compiler::{Compiler, Role};
use crate::results::{Build, Mean, Row, Status, Summary};

/// A heading, a cell for each program, and the mean.
type Column = Vec<String>;

pub fn render(compilers: &[Compiler], rows: &[Row]) -> String {
    let summary = Summary::of(compilers, rows);
    let column = |heading: &str, cell: &dyn Fn(&Row) -> Option<String>, mean: String| -> Column {
        let cells = rows.iter().map(|row| cell(row).unwrap_or_default());
        [heading.to_owned()].into_iter().chain(cells).chain([mean]).collect()
    };
    let names = column("program", &|row| Some(row.name.clone()), "geometric mean".into());
    let (mut speed, mut compile, mut share) = (vec![names.clone()], vec![names], None);

    for compiler in compilers {
        let name = &compiler.name;
        match compiler.role {
            Role::Yardstick => {
                let count = rows.iter().filter_map(|row| row.build(compiler)).count();
                let cell = |row: &Row| Some(cell(row.build(compiler)?, row.vs_openblas, percent));
                let mean = mean(summary.vs_openblas, count, percent);
                share = (count > 0).then(|| column("of OpenBLAS", &cell, mean));
                continue;
            }
            Role::Reference => {
                let cell = |row: &Row| row.build(compiler).map(|b| cell(b, b.best(), seconds));
                speed.push(column("clang s", &cell, String::new()));
            }
            Role::Peer | Role::Ours | Role::Threaded => {
                let cell = |row: &Row| row.build(compiler).map(|b| cell(b, b.speed_up, decimal));
                speed.push(column(name, &cell, mean(summary.speed_up[name], rows.len(), decimal)));
            }
        }
        let cell = |row: &Row| row.build(compiler)?.compile_seconds.map(decimal);
        compile.push(column(name, &cell, mean(summary.compile_seconds[name], rows.len(), decimal)));
    }
    let vs_best = mean(summary.vs_best, rows.len(), decimal);
    speed.push(column("vs best", &|row| row.vs_best.map(decimal), vs_best));
    speed.extend(share);

    format!(
        "Compile time in seconds\n\n{}\nSpeed-up over clang\n\n{}\n{}",
        grid(&compile),
        grid(&speed),
        footnotes(rows)
    )
}

/// `figure`, or a word for why `build` has none.
fn cell(build: &Build, figure: Option<f64>, format: fn(f64) -> String) -> String {
    match (build.status, build.role) {
        (Status::Missing, _) => "missing".into(),
        (Status::Failed, _) => "failed".into(),
        (Status::Timeout, _) => "timeout".into(),
        (Status::Differs, Role::Reference) => "varies".into(),
        (Status::Differs, Role::Ours | Role::Threaded) => "WRONG".into(),
        (Status::Differs, Role::Peer) => {
            figure.map(|f| format!("*{}", format(f))).unwrap_or_default()
        }
        _ => figure.map(format).unwrap_or_default(),
    }
}

/// A mean that covers fewer than `expected` programs is put in parentheses.
fn mean(mean: Option<Mean>, expected: usize, format: fn(f64) -> String) -> String {
    match mean {
        Some(Mean { value, count }) if count < expected => format!("({})", format(value)),
        Some(Mean { value, .. }) => format(value),
        None => String::new(),
    }
}

fn decimal(value: f64) -> String {
    format!("{value:.2}")
}

fn percent(value: f64) -> String {
    format!("{:.0}%", 100.0 * value)
}

fn seconds(value: f64) -> String {
    if value < 0.01 { format!("{value:.1e}") } else { format!("{value:.3}") }
}

fn grid(columns: &[Column]) -> String {
    let mut lines = vec![String::from("|"); columns[0].len() + 1];
    for (index, column) in columns.iter().enumerate() {
        let width = column.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let pad = |cell: &String| match index {
            0 => format!(" {cell:<width$} |"),
            _ => format!(" {cell:>width$} |"),
        };
        let mut cells: Vec<_> = column.iter().map(pad).collect();
        cells.insert(1, "-".repeat(width + 1) + if index == 0 { "-|" } else { ":|" });
        lines.iter_mut().zip(cells).for_each(|(line, cell)| line.push_str(&cell));
    }
    lines.join("\n") + "\n"
}

fn footnotes(rows: &[Row]) -> String {
    let mut lines = Vec::new();
    let builds = || rows.iter().flat_map(|row| row.builds.iter().map(move |build| (row, build)));
    if builds().any(|(_, build)| build.role == Role::Peer && build.status == Status::Differs) {
        lines.push("* marks a peer whose bits are not clang's.".to_owned());
    }

    // A missing compiler says the same about every program: say it once.
    let mut notes: Vec<((&str, &str), Vec<&str>)> = Vec::new();
    for (row, build) in builds() {
        for note in &build.notes {
            let key = (&*build.compiler, &**note);
            match notes.iter_mut().find(|(known, _)| *known == key) {
                Some((_, programs)) => programs.push(&row.name),
                None => notes.push((key, vec![&row.name])),
            }
        }
    }
    lines.extend(notes.iter().map(|((compiler, note), programs)| match programs[..] {
        [program] => format!("{compiler} on {program}: {note}"),
        _ => format!("{compiler} on {} programs: {note}", programs.len()),
    }));

    let failed: Vec<_> = rows.iter().filter(|row| !row.passed()).map(|row| &*row.name).collect();
    lines.push(match failed[..] {
        [] => "polyloom gave clang's bits on every program.".into(),
        _ => format!("FAILED: no match with clang's bits on {}.", failed.join(", ")),
    });
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::Status::*;
    use crate::results::tests::{compilers, row};

    #[test]
    fn every_kind_of_cell() {
        let mut rows = [
            row("good", [(Same, 8.0), (Differs, 4.0), (Differs, 1.0), (Same, 2.0), (Same, 1.0)]),
            row(
                "bad",
                [(Same, 0.002), (Missing, 1.0), (Failed, 1.0), (Same, 0.002), (Differs, 1.0)],
            ),
            row("slow", [(Same, 2.0), (Missing, 1.0), (Timeout, 1.0), (Same, 1.0), (Same, 1.0)]),
        ];
        rows[1].builds[1].notes.push("compiling: no such program".into());
        rows[2].builds[1].notes.push("compiling: no such program".into());
        rows[2].builds[2].notes.push("running: over 9 s".into());
        let expected = "\
Compile time in seconds

| program        | clang |    gcc | polyloom | polyloom-2t |
|----------------|------:|-------:|---------:|------------:|
| good           |  0.50 |   0.50 |     0.50 |        0.50 |
| bad            |  0.50 |        |     0.50 |        0.50 |
| slow           |  0.50 |        |     0.50 |        0.50 |
| geometric mean |  0.50 | (0.50) |     0.50 |        0.50 |

Speed-up over clang

| program        | clang s |     gcc | polyloom | polyloom-2t | vs best | of OpenBLAS |
|----------------|--------:|--------:|---------:|------------:|--------:|------------:|
| good           |   8.000 |   *2.00 |     4.00 |        8.00 |    2.00 |         50% |
| bad            |  2.0e-3 | missing |     1.00 |       WRONG |    1.00 |      failed |
| slow           |   2.000 | missing |     2.00 |        2.00 |    2.00 |     timeout |
| geometric mean |         |  (2.00) |     2.00 |      (4.00) |    1.59 |       (50%) |

* marks a peer whose bits are not clang's.
gcc on 2 programs: compiling: no such program
openblas on slow: running: over 9 s
FAILED: no match with clang's bits on bad.
";
        assert_eq!(render(&compilers(), &rows), expected);
    }

    #[test]
    fn the_share_of_openblas_is_left_out_where_no_program_has_one() {
        let mut row = row("a", [(Same, 1.0); 5]);
        row.builds.retain(|build| build.role != Role::Yardstick);
        let text = render(&compilers(), &[row]);
        assert!(!text.contains("OpenBLAS") && text.ends_with("on every program.\n"), "{text}");
    }
}
