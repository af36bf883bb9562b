//! Executes compiled functions.

use std::rc::Rc;

use super::compile::{Access, Action, Call, Program, Step, Target};
use super::memory::{Owner, junk, word};
use super::{Fault, Machine, RunError, lanes};
use crate::ir::print::place;
use crate::ir::{Block, Inst, Terminator};

/// Calls recurse on the host's stack, of which a test thread has 2 MB.
const MAX_DEPTH: usize = 200;

/// Why a step failed.
pub(super) enum Stop {
    Here(Fault),
    /// In a function that it called.
    Inside(Box<RunError>),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Here(fault)
    }
}

impl Stop {
    /// The error for a stop at `inst`, or else at the terminator of `block`.
    #[cold]
    fn at(self, program: &Program, block: Block, inst: Option<Inst>) -> Box<RunError> {
        let function = program.function;
        match self {
            Stop::Inside(error) => error,
            Stop::Here(fault) => {
                // Every wait at a barrier comes this way, and naming a place is slow.
                let inst = inst.map(|inst| &function.insts[inst]);
                let place = (fault != Fault::Barrier).then(|| place(function, block, inst));
                Box::new(RunError { function: function.name.clone(), place, fault })
            }
        }
    }
}

/// The state of one call.
pub(super) struct Frame {
    registers: Vec<u64>,
    stack_slots: Vec<u64>,
    /// The block, and the step in it, at which it starts or goes on.
    position: (Block, usize),
}

/// A thread that waits at a barrier unwinds as if it had failed. To go on, it makes its calls again.
#[derive(Default)]
pub(super) struct Pause {
    /// The thread is unwinding, or is on its way back to the barrier.
    pub is_on: bool,
    /// Its calls, innermost first.
    pub frames: Vec<Frame>,
}

impl<'m> Machine<'m> {
    /// Runs the module's function at `index`, given one word for each lane of its parameters.
    pub(super) fn run(&mut self, index: usize, args: &[u64]) -> Result<Vec<u64>, Box<RunError>> {
        let programs = Rc::clone(&self.programs);
        let program = &programs[index];
        let name = program.function.name.as_str();
        if self.depth == MAX_DEPTH {
            let fault = Fault::StackOverflow;
            return Err(Box::new(RunError { function: name.to_owned(), place: None, fault }));
        }
        let mut frame = self.pause.frames.pop().unwrap_or_else(|| {
            *self.calls.entry(name).or_default() += 1;
            let mut registers = program.registers.clone();
            program.params.iter().zip(args).for_each(|(&param, &bits)| registers[param] = bits);
            Frame { registers, stack_slots: Vec::new(), position: (program.function.entry(), 0) }
        });
        self.depth += 1;
        let outcome = self.run_blocks(program, &mut frame);
        self.depth -= 1;
        if self.pause.is_on {
            self.pause.frames.push(frame);
            return outcome;
        }
        for slot in frame.stack_slots {
            self.memory.release(slot);
        }
        outcome
    }

    fn run_blocks(
        &mut self,
        program: &Program<'m>,
        frame: &mut Frame,
    ) -> Result<Vec<u64>, Box<RunError>> {
        let (mut block, mut first) = frame.position;
        loop {
            let (data, code) = (&program.function.blocks[block], &program.blocks[block]);
            let fail = move |fault| Err(Stop::Here(fault).at(program, block, None));
            match self.settings.fuel.checked_sub(data.insts.len() as u64 + 1) {
                Some(left) => self.settings.fuel = left,
                None => return fail(Fault::OutOfFuel),
            }
            for (index, step) in code.steps.iter().enumerate().skip(std::mem::take(&mut first)) {
                if let Err(stop) = self.step(step, frame) {
                    frame.position = (block, index);
                    return Err(stop.at(program, block, Some(step.origin)));
                }
            }
            let registers = &mut frame.registers;
            let taken = match &data.terminator {
                Terminator::Jump(_) => 0,
                Terminator::Branch(..) => usize::from(registers[code.operands[0]] == 0),
                Terminator::Switch(_, cases, _) => {
                    let tested = registers[code.operands[0]];
                    cases.iter().position(|&case| case == tested).unwrap_or(cases.len())
                }
                Terminator::Return(_) => {
                    return Ok(code.operands.iter().map(|&lane| registers[lane]).collect());
                }
                Terminator::Unreachable => return fail(Fault::Unreachable),
                Terminator::Opaque(..) => return fail(Fault::Opaque),
            };
            for &(to, from) in &code.copies[taken] {
                registers[to] = registers[from];
            }
            block = data.terminator.edges()[taken].to;
        }
    }

    #[inline(always)]
    fn step(&mut self, step: &Step<'m>, frame: &mut Frame) -> Result<(), Stop> {
        let registers = &mut frame.registers[..];
        let (x, y, z) = (registers[step.args[0]], registers[step.args[1]], registers[step.args[2]]);
        registers[step.result] = match step.action {
            Action::Copy => x,
            Action::Constant(bits) => bits,
            Action::Unary(op, ty) => lanes::unary(op, ty, x),
            Action::Binary(op, ty) => match lanes::binary(op, ty, x, y) {
                Some(bits) => bits,
                None => return Err(Fault::Division.into()),
            },
            Action::Ternary(op, ty) => lanes::ternary(op, ty, [x, y, z], self.settings.fma),
            Action::Cast(op, from, to) => lanes::cast(op, from, to, x),
            Action::ICmp(cmp, ty) => lanes::icmp(cmp, ty, x, y).into(),
            Action::FCmp(cmp, ty) => lanes::fcmp(cmp, ty, x, y).into(),
            Action::Overflows(op, ty) => lanes::overflows(op, ty, x, y).into(),
            Action::Select if x != 0 => y,
            Action::Select => z,
            Action::Load(access) if access.masked && y == 0 => 0,
            Action::Load(access) => access.ty.truncate(word(self.lane_at(x, access, false)?)),
            Action::Store(access) if access.masked && z == 0 => 0,
            Action::Store(access) => {
                let bytes = self.lane_at(x, access, true)?;
                bytes.copy_from_slice(&y.to_le_bytes()[..bytes.len()]);
                0
            }
            Action::MemSet | Action::MemMove if z == 0 => 0,
            Action::MemSet => {
                self.memory.access(x, z as usize, true)?.fill(y as u8);
                0
            }
            Action::MemMove => {
                let moved = self.memory.access(y, z as usize, false)?.to_vec();
                self.memory.access(x, z as usize, true)?.copy_from_slice(&moved);
                0
            }
            Action::StackSlot(bytes) => {
                let slot = self.memory.allocate(junk(bytes as usize), Owner::Stack);
                frame.stack_slots.push(slot);
                slot
            }
            Action::Call(ref call) => return self.step_call(call, registers),
            Action::Fail(ref fault) => return Err(Fault::clone(fault).into()),
        };
        Ok(())
    }

    /// The bytes of one lane of an access at `address`.
    #[inline(always)]
    fn lane_at(&mut self, address: u64, access: Access, write: bool) -> Result<&mut [u8], Fault> {
        if address & u64::from(access.align - 1) != 0 {
            return Err(Fault::Misaligned { address, align: access.align });
        }
        let lane = address.wrapping_add(access.offset.into());
        self.memory.access(lane, access.ty.lane_bytes() as usize, write)
    }

    fn step_call(&mut self, call: &Call<'m>, registers: &mut [u64]) -> Result<(), Stop> {
        let args: Vec<u64> = call.args.iter().map(|&lane| registers[lane]).collect();
        let results = match call.target {
            Target::Module(index) => self.run(index, &args).map_err(Stop::Inside)?,
            Target::External(name, external) => {
                *self.calls.entry(name).or_default() += 1;
                vec![self.call_external(external, &args)?]
            }
        };
        for (&lane, bits) in call.results.iter().zip(results) {
            registers[lane] = bits;
        }
        Ok(())
    }
}
