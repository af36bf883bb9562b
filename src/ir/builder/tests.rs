use std::collections::HashSet;

use fastrand::Rng;

use crate::ir::{
    BinaryOp, Builder, CastOp, Effects, Function, IntCmp, Machine, MachineSettings, Mem, Module,
    Type, Value, parse, verify,
};

const VARIABLES: usize = 5;

/// How many blocks a random program runs before it stops.
const STEPS: i64 = 40;

/// A block of a random program: assignments `to = 3 * x + y + 1`, then a branch on the lowest bit
/// of a variable.
struct Plan {
    assignments: Vec<[usize; 3]>,
    tested: usize,
    next: [usize; 2],
}

/// Any graph, so also irreducible loops, double edges and unreachable blocks.
fn random_program(random: &mut Rng) -> Vec<Plan> {
    let count = 1 + random.usize(..10);
    let mut plan = |_| Plan {
        assignments: (0..random.usize(..3))
            .map(|_| [(); 3].map(|()| random.usize(..VARIABLES)))
            .collect(),
        tested: random.usize(..VARIABLES),
        next: [random.usize(..count), random.usize(..count)],
    };
    (0..count).map(&mut plan).collect()
}

/// The first two variables after `STEPS` blocks. The first starts as `input`, the others as zero.
fn evaluate(program: &[Plan], input: u64) -> Vec<u64> {
    let mut variables = [0; VARIABLES];
    variables[0] = input;
    let mut plan = &program[0];
    for _ in 0..STEPS {
        for &[to, x, y] in &plan.assignments {
            variables[to] = variables[x].wrapping_mul(3).wrapping_add(variables[y]).wrapping_add(1);
        }
        plan = &program[plan.next[usize::from(variables[plan.tested] & 1 == 0)]];
    }
    variables[..2].to_vec()
}

fn build(program: &[Plan], random: &mut Rng) -> Function {
    let mut b = Builder::new("f", &[Type::I64], &[Type::I64; 2]);
    let variables = [(); VARIABLES].map(|()| b.variable(Type::I64));
    let steps = b.variable(Type::I64);
    let blocks: Vec<_> = program.iter().map(|_| b.new_block()).collect();
    let exit = b.new_block();
    let [one, three, limit] = [1, 3, STEPS].map(|number| b.int(Type::I64, number));
    b.set(variables[0], b.param(0));
    b.jump(blocks[0]);

    b.switch_to(exit);
    let results = [b.get(variables[0]), b.get(variables[1])];
    b.ret(&results);

    let mut unfilled: Vec<usize> = (0..program.len()).collect();
    while !unfilled.is_empty() {
        let index = unfilled.swap_remove(random.usize(..unfilled.len()));
        let (plan, go_on) = (&program[index], b.new_block());
        b.switch_to(blocks[index]);
        for &[to, x, y] in &plan.assignments {
            let (x, y) = (b.get(variables[x]), b.get(variables[y]));
            let tripled = b.binary(BinaryOp::Mul, x, three);
            let sum = b.binary(BinaryOp::Add, tripled, y);
            let value = b.binary(BinaryOp::Add, sum, one);
            b.set(variables[to], value);
        }
        let before = b.get(steps);
        let after = b.binary(BinaryOp::Add, before, one);
        b.set(steps, after);
        let done = b.icmp(IntCmp::Eq, after, limit);
        b.branch(done, exit, go_on);

        b.switch_to(go_on);
        let tested = b.get(variables[plan.tested]);
        let odd = b.cast(CastOp::Trunc, tested, Type::I1);
        b.branch(odd, blocks[plan.next[0]], blocks[plan.next[1]]);
    }
    b.finish()
}

fn assert_tidy(function: &Function) {
    let blocks = || function.blocks.values();
    let insts = || blocks().flat_map(|block| &block.insts).map(|&inst| &function.insts[inst]);
    let used: HashSet<Value> = (insts().flat_map(|inst| inst.args.iter().copied()))
        .chain(blocks().flat_map(|block| block.terminator.uses()))
        .collect();
    assert!(
        insts().filter_map(|inst| inst.result).all(|value| used.contains(&value)),
        "{function}"
    );
    for (block, data) in function.blocks.iter().skip(1) {
        for (index, param) in data.params.iter().enumerate() {
            let edges = blocks().flat_map(|block| block.terminator.edges());
            let args = edges.filter(|edge| edge.to == block).map(|edge| edge.args[index]);
            let others: HashSet<Value> = args.filter(|arg| arg != param).collect();
            assert!(others.len() > 1 && used.contains(param), "{function}");
        }
    }
}

#[test]
fn random_programs_compute_what_direct_evaluation_does() {
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let program = random_program(&mut random);
        let function = build(&program, &mut random);
        assert_tidy(&function);
        let text = function.to_string();
        let reread = parse(&text).unwrap();
        assert_eq!(reread.to_string(), text);
        for module in [Module { functions: vec![function] }, reread] {
            let mut machine = Machine::new(&module, MachineSettings::default()).unwrap();
            for input in [random.u64(..), random.u64(..)] {
                let results = machine.call("f", &[input]).unwrap();
                assert_eq!(results, evaluate(&program, input), "seed {seed}\n{text}");
            }
        }
    }
}

#[test]
fn finish_keeps_effects_and_drops_what_only_feeds_itself() {
    let mut b = Builder::new("f", &[Type::I1, Type::PTR], &[]);
    let (head, exit, unreachable) = (b.new_block(), b.new_block(), b.new_block());
    let (idle, unset) = (b.variable(Type::F32), b.variable(Type::F32));
    b.jump(head);

    b.switch_to(head);
    let (old, loaded) = (b.get(idle), b.load(Type::F32, b.param(1), Mem::aligned(4)));
    let new = b.binary(BinaryOp::FAdd, old, loaded);
    b.set(idle, new);
    b.call("sinf", Effects::None, &[new], Some(Type::F32));
    b.branch(b.param(0), head, exit);

    b.switch_to(unreachable);
    b.store(b.param(1), new, Mem::aligned(4));
    b.set(unset, new);
    b.jump(exit);

    b.switch_to(exit);
    let (slot, zero, tenth) = (b.stack_slot(16), b.get(unset), b.float(Type::F32, 0.1));
    let (zeros, tenths) = (b.splat(zero, 4), b.splat(tenth, 4));
    let sums = b.binary(BinaryOp::FAdd, zeros, tenths);
    b.store(slot, sums, Mem::aligned(16));
    b.call("rand", Effects::Any, &[], Some(Type::I32));
    b.ret(&[]);

    let expected = "func @f(%0: i1, %1: ptr) {
b0:
  %2 = stack_slot 16
  jump b1
b1:
  branch %0, b1, b2
b2:
  %3 = splat f32x4 0.0
  %4 = fadd %3, 0.1
  store %4, %2 align 16
  %5 = call i32 @rand()
  return
b3:
  unreachable
}
";
    assert_eq!(b.finish().to_string(), expected);
}

#[test]
fn a_variable_passes_through_deeply_nested_loops() {
    let mut b = Builder::new("f", &[Type::I1, Type::I64], &[Type::I64]);
    let variable = b.variable(Type::I64);
    b.set(variable, b.param(1));
    let heads: Vec<_> = (0..25_000).map(|_| b.new_block()).collect();
    for &head in &heads {
        b.jump(head);
        b.switch_to(head);
    }
    for &head in heads.iter().rev() {
        let after = b.new_block();
        b.branch(b.param(0), head, after);
        b.switch_to(after);
    }
    let value = b.get(variable);
    b.ret(&[value]);
    let (last, input) = (b.current(), b.param(1));
    let function = b.finish();
    assert_eq!(verify(&function), Ok(()));
    assert_eq!(function.blocks[last].terminator.operands(), [input]);
}
