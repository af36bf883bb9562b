//! The IR level: builds a matrix product, optimizes it, and prints it as C.
//!
//! ```text
//! cargo run --example emit_c > product.c
//! cc -O2 -march=native -c product.c
//! ```
//!
//! The C defines `void matmul(int32_t n, void *a, void *b, void *c)`. With the argument `--threads`,
//! it uses OpenMP.

use polyloom::ir::{BuildError, Function, FunctionBuilder, Type, emit_c};
use polyloom::{Options, Target, optimize};

fn matmul() -> Result<Function, BuildError> {
    let mut f = FunctionBuilder::new("matmul", &[]);
    let n = f.scalar_param("n", Type::I32);
    let [a, b, c] = ["a", "b", "c"].map(|name| f.array_param(name, Type::F64, [n, n]));
    f.for_loop("i", 0, n, |f, i| {
        f.for_loop("j", 0, n, |f, j| {
            f.write(&c, [i, j], 0.0);
            f.for_loop("k", 0, n, |f, k| {
                let (x, y, sum) = (f.read(&a, [i, k]), f.read(&b, [k, j]), f.read(&c, [i, j]));
                let sum = f.mul_add(x, y, sum);
                f.write(&c, [i, j], sum);
            });
        });
    });
    f.finish(&[])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (function, target) = (matmul()?, Target::host());
    let threads = std::env::args().any(|arg| arg == "--threads");
    let optimized = optimize(&function, &target, &Options { threads, ..Options::default() });
    for nest in &optimized.nests {
        eprintln!("{}: {}: {}", nest.function, nest.verdict.name(), nest.transforms.join("; "));
    }
    print!("{}", emit_c(&optimized.apply(&function), &target)?);
    Ok(())
}
