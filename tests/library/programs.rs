//! Functions from the structured builder. Each takes a size and one block of memory, which holds
//! three matrices of `f64`.

use polyloom::ir::{
    Array, BuildError, Function, FunctionBuilder, Machine, MachineSettings, Module, Type, Value,
};
use polyloom::{Options, Target, Verdict, optimize};

fn build(body: impl FnOnce(&mut FunctionBuilder, Value, [Array; 3])) -> Function {
    let mut f = FunctionBuilder::new("work", &[]);
    let (n, memory) = (f.scalar_param("n", Type::I64), f.scalar_param("memory", Type::PTR));
    let elements = f.mul(n, n);
    let matrices = [("a", 0), ("b", 8), ("c", 16)].map(|(name, step)| {
        let offset = f.mul(elements, step);
        let base = f.ptr_add(memory, offset);
        f.function_mut().values[base].name = Some(name.into());
        f.array(base, Type::F64, [n, n])
    });
    body(&mut f, n, matrices);
    f.finish(&[]).unwrap()
}

fn cube(update: impl FnOnce(&mut FunctionBuilder, [Value; 3]) -> Value) -> Function {
    build(|f, n, [a, b, c]| {
        f.for_loop("i", 0, n, |f, i| {
            f.for_loop("j", 0, n, |f, j| {
                f.for_loop("k", 0, n, |f, k| {
                    let operands = [f.read(&a, [i, k]), f.read(&b, [k, j]), f.read(&c, [i, j])];
                    let value = update(f, operands);
                    f.write(&c, [i, j], value);
                });
            });
        });
    })
}

pub fn product() -> Function {
    cube(|f, [x, y, sum]| f.mul_add(x, y, sum))
}

/// A C compiler would like to fuse its product and its sum.
pub fn least_product() -> Function {
    cube(|f, [x, y, old]| {
        let (least, product) = (f.variable(Type::F64), f.mul(x, y));
        let new = f.add(product, 0.1);
        let is_less = f.less(new, old);
        f.if_else(is_less, |f| f.set(least, new), |f| f.set(least, old));
        f.get(least)
    })
}

/// `b[i][j] = a[j][i] / 3`
pub fn transpose() -> Function {
    build(|f, n, [a, b, _]| {
        f.for_loop("i", 0, n, |f, i| {
            f.for_loop("j", 0, n, |f, j| {
                let x = f.read(&a, [j, i]);
                let third = f.div(x, 3.0);
                f.write(&b, [i, j], third);
            });
        });
    })
}

/// `b[i][j] = a[i][j]`, and then `c[i][j] = b[i][j] + c[i - 1][j]`
pub fn running_sums() -> Function {
    build(|f, n, [a, b, c]| {
        f.for_loop("i", 1, n, |f, i| {
            f.for_loop("j", 0, n, |f, j| {
                let x = f.read(&a, [i, j]);
                f.write(&b, [i, j], x);
            });
            f.for_loop("j", 0, n, |f, j| {
                let above = f.sub(i, 1);
                let (x, y) = (f.read(&b, [i, j]), f.read(&c, [above, j]));
                let sum = f.add(x, y);
                f.write(&c, [i, j], sum);
            });
        });
    })
}

pub fn matrices(n: usize) -> Vec<f64> {
    (0..3 * n * n).map(|at| (at * 37 % 101) as f64 / 7.0 - 5.0).collect()
}

/// The memory after `work` has run in the interpreter.
pub fn interpret(module: &Module, fma: bool, n: usize, memory: &[f64]) -> Vec<f64> {
    let mut machine = Machine::new(module, MachineSettings { fma, ..Default::default() }).unwrap();
    let address = machine.alloc_from(memory);
    machine.call("work", &[n as u64, address]).unwrap();
    machine.read(address, memory.len()).unwrap()
}

pub fn alone(function: &Function) -> Module {
    Module { functions: vec![function.clone()] }
}

#[test]
fn built_functions_compute_what_they_say() {
    let memory = [1., 2., 3., 4., 5., 6., 7., 8., 0., 0., 100., 1.];
    assert_eq!(interpret(&alone(&product()), true, 2, &memory)[8..], [19., 22., 143., 51.]);
    assert_eq!(interpret(&alone(&least_product()), true, 2, &memory)[8..], [0., 0., 15.1, 1.]);
}

#[test]
fn mistakes_come_back_from_finish() {
    let mistake = |body: fn(&mut FunctionBuilder, &Array)| {
        let mut f = FunctionBuilder::new("f", &[]);
        let array = f.array_param("a", Type::I32, [4, 4]);
        body(&mut f, &array);
        f.finish(&[]).unwrap_err()
    };
    assert!(matches!(
        mistake(|f, a| f.write(a, [1], 0)),
        BuildError::Subscripts { rank: 2, given: 1 }
    ));
    assert!(matches!(mistake(|f, a| f.write(a, [1, 1], 0.5)), BuildError::Type { .. }));
    let branch_on_address = mistake(|f, _| f.if_then(f.param(0), |_| {}));
    assert!(matches!(branch_on_address, BuildError::Invalid(_)));
}

#[test]
fn threads_optimize_separate_functions_at_once() {
    let code = |function: &Function| {
        let optimized = optimize(function, &Target::AVX2, &Options::default());
        assert_eq!(optimized.nests[0].verdict, Verdict::Optimized);
        optimized.apply(function).to_string()
    };
    let (functions, start) = ([product(), least_product(), product()], std::sync::Barrier::new(3));
    let together = std::thread::scope(|scope| {
        let work = |function| {
            start.wait();
            code(function)
        };
        functions.each_ref().map(|it| scope.spawn(move || work(it))).map(|it| it.join().unwrap())
    });
    assert_eq!(together, functions.each_ref().map(code));
}
