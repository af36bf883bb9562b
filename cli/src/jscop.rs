//! `polyloom jscop`: works on a jscop file alone, with no compiler.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use polyloom::jscop::Jscop;
use polyloom::poly::{Error, Model};
use polyloom::{Options, Target};

use crate::explain::page;
use crate::output::{Output, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check that a file is well formed
    Check {
        #[command(flatten)]
        input: Input,
        /// Also check that its schedules keep the dependences that its accesses have under the
        /// schedules of ORIGINAL
        #[arg(long, value_name = "ORIGINAL")]
        against: Option<PathBuf>,
    },
    /// Print the dependences, one a line
    Deps(Input),
    /// Print the loops as C, in which the statements are macros
    Ast(Input),
    /// Draw the schedule and the iteration space, on a page of HTML
    Draw {
        #[command(flatten)]
        input: Input,
        /// Where to write; `-` is standard output
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// Write the file again, with faster schedules if there are any
    Optimize {
        #[command(flatten)]
        input: Input,
        /// Where to write; `-` is standard output
        #[arg(short, long, value_name = "OUT", default_value = "-")]
        output: PathBuf,
        /// The machine: host, sse2, avx2, avx512 or neon
        #[arg(long, default_value = "host")]
        target: Target,
    },
}

#[derive(clap::Args)]
pub struct Input {
    /// A jscop file; `-` reads standard input
    file: PathBuf,
}

impl Command {
    /// What `polyloom explain` does with a jscop file.
    pub fn explaining(file: PathBuf, page: Option<PathBuf>) -> Command {
        let input = Input { file };
        match page {
            Some(output) => Command::Draw { input, output },
            None => Command::Ast(input),
        }
    }
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check { input, against } => {
            let (file, model) = load(&input.file)?;
            if let Some(original) = against {
                check_against(&file, &load(&original)?.0).with_context(|| name(&input.file))?;
            }
            let (statements, dependences) =
                (file.description().statements.len(), model.dependences()?.len());
            print(&format!("ok: {statements} statements, {dependences} dependences\n"))?;
        }
        Command::Deps(input) => {
            let dependences = load(&input.file)?.1.dependences()?;
            print(&dependences.iter().map(|it| format!("{it}\n")).collect::<String>())?;
        }
        Command::Ast(input) => {
            let ast = load(&input.file)?.1.ast().with_context(|| name(&input.file))?;
            print(&ast.to_string())?;
        }
        Command::Draw { input, output } => {
            let (file, model) = load(&input.file)?;
            let output = Output::beside(std::slice::from_ref(&input.file), &output)?;
            let drawing = model.draw().with_context(|| name(&input.file))?;
            let page =
                page::of_jscop(&input.file, file.description(), &model.dependences()?, &drawing);
            output.write(page.as_bytes())?;
        }
        Command::Optimize { input, output, target } => {
            let (mut file, mut model) = load(&input.file)?;
            let output = Output::create(&output)?;
            let unchanged = match model.optimize(&target, &Options::default()) {
                Ok(true) => file.set_schedules(&model).map(|()| None)?,
                Ok(false) => Some("no other order is expected to be faster".into()),
                Err(error) => Some(error.to_string()),
            };
            output.write(file.to_string().as_bytes())?;
            if let Some(reason) = unchanged {
                eprintln!("polyloom: {}: unchanged: {reason}", name(&input.file));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn check_against(file: &Jscop, original: &Jscop) -> Result<(), Error> {
    let (mut before, original) = (file.description().clone(), &original.description().statements);
    let (own, wanted) = (before.statements.len(), original.len());
    if own != wanted {
        let cause = format!("there are {own}, but the original has {wanted}");
        return Err(Error::Invalid { key: "statements".into(), cause });
    }
    let schedules: Vec<String> = (before.statements.iter_mut().zip(original))
        .map(|(own, original)| std::mem::replace(&mut own.schedule, original.schedule.clone()))
        .collect();
    Model::new(&before)?.set_schedules(&schedules)
}

fn load(path: &Path) -> Result<(Jscop, Model)> {
    let file = if path == "-" {
        Jscop::read(io::stdin())
    } else {
        Jscop::read(File::open(path).with_context(|| format!("cannot read {}", name(path)))?)
    };
    let file = file.with_context(|| name(path))?;
    let model = Model::new(file.description()).with_context(|| name(path))?;
    Ok((file, model))
}

fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}
