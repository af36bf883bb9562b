//! Damaged jscop files and IR get a result or an error, never a panic or an internal error.
//!
//! `POLYLOOM_MUTANTS` sets the number of each.

use std::path::Path;

use fastrand::Rng;
use polyloom::jscop::Jscop;
use polyloom::poly::{Error, Model};
use polyloom::{Options, Target, ir, optimize};

const MUTANTS: u64 = 500;
const NUMBERS: [&str; 9] = [
    "0",
    "1",
    "2",
    "-1",
    "63",
    "2147483647",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
];

/// `text` with a word or sign changed, mostly to another of its kind, so that it often stays valid.
fn mutate(text: &str, random: &mut Rng) -> String {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%_.".contains(byte);
    let mut pieces: Vec<&[u8]> =
        text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect();
    let kind = |piece: &[u8]| match piece[0] {
        b'0'..=b'9' => 0,
        b'%' => 1,
        b'<' | b'>' | b'=' | b'+' | b'-' => 2,
        first if first.is_ascii_alphabetic() => 3 + usize::from(piece.len() > 2),
        _ => 5,
    };
    let wanted = kind(pieces[random.usize(..pieces.len())]).min(random.usize(..8));
    let alike: Vec<usize> = (0..pieces.len()).filter(|&at| kind(pieces[at]) == wanted).collect();
    let Some((&at, &other)) = random.choice(&alike).zip(random.choice(&alike)) else {
        return text.into();
    };
    pieces[at] = match random.u8(..10) {
        0 => b"",
        1 => random.choice(NUMBERS).unwrap().as_bytes(),
        _ if wanted == 0 => random.choice(NUMBERS).unwrap().as_bytes(),
        _ => pieces[other],
    };
    String::from_utf8_lossy(&pieces.concat()).into()
}

/// Has `survives` try mutants of the files in `folder`. It tells whether one is valid, and half of
/// those are mutated further.
fn fuzz(folder: &str, extension: &str, survives: fn(&str) -> bool) {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    let read = |path| -> String {
        let text = std::fs::read_to_string(path).unwrap();
        text.split_inclusive('\n').filter(|line| !line.starts_with("//")).collect()
    };
    let samples: Vec<String> = paths.iter().map(read).collect();
    let count = std::env::var("POLYLOOM_MUTANTS").map_or(MUTANTS, |it| it.parse().unwrap());
    let (random, mut last, mut valid) = (&mut Rng::with_seed(1), None, 0);
    for _ in 0..count {
        let parent = last.take().filter(|_| random.bool());
        let mutant = mutate(parent.as_ref().or(random.choice(&samples)).unwrap(), random);
        let is_valid = std::panic::catch_unwind(|| survives(&mutant));
        if is_valid.unwrap_or_else(|_| panic!("the mutant is\n{mutant}")) {
            (last, valid) = (Some(mutant), valid + 1);
        }
    }
    println!("{valid} of {count} mutants are valid");
    assert!((count / 10..count * 9 / 10).contains(&valid));
}

fn forced() -> Options {
    Options { force: true, ..Options::default() }
}

#[test]
fn jscop_files() {
    fn use_fully(text: &str) -> Result<(), Error> {
        let mut file = Jscop::read(text.as_bytes())?;
        let mut model = Model::new(file.description())?;
        model.dependences()?;
        model.optimize(&Target::AVX2, &forced())?;
        model.ast()?;
        file.set_schedules(&model)
    }
    fuzz("jscop", "jscop", |text| match use_fully(text) {
        Err(Error::Internal(message)) => panic!("{message}"),
        result => result.is_ok(),
    });
}

#[test]
fn ir_files() {
    fuzz("tests/passes/files", "ir", |text| {
        let Ok(module) = ir::parse(text) else { return false };
        if ir::verify_module(&module).is_err() {
            return false;
        }
        for function in &module.functions {
            let optimized = optimize(function, &Target::AVX512, &forced());
            optimized.nests.iter().for_each(|nest| assert_eq!(nest.internal_error(), None));
            ir::verify_module(&optimized.apply(function)).unwrap();
        }
        true
    });
}
