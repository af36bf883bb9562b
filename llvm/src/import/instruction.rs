//! Instructions other than calls, addresses, phis and terminators.

use polyloom::ir::{self, BinaryOp, CastOp, Effects, Flags, Mem, Op, Type};

use super::{Importer, describe};
use crate::spelling::{self, from_llvm, import_type};
use crate::sys::{Opcode, TypeKind, Value};

impl Importer<'_> {
    pub(super) fn instruction(&mut self, inst: Value) {
        let opcode = inst.opcode().expect("an instruction has an opcode");
        let imported = match opcode {
            Opcode::LLVMCall => return self.call(inst),
            Opcode::LLVMExtractValue => self.overflow_field(inst),
            Opcode::LLVMExtractElement if self.values.contains_key(&inst) => Some(()),
            Opcode::LLVMLoad if inst.ty().kind() == TypeKind::LLVMVectorTypeKind => {
                self.lanes(inst)
            }
            _ if describe::opaque_type(inst).is_some() => None,
            Opcode::LLVMGetElementPtr => self.address(inst).map(|it| self.define(inst, it)),
            _ => self.plain(inst, opcode),
        };
        if imported.is_none() {
            self.opaque(inst, if is_pure(opcode) { Effects::None } else { Effects::Any });
        }
    }

    /// Imports an instruction on types that the IR has, if the IR has the operation too.
    fn plain(&mut self, inst: Value, opcode: Opcode) -> Option<()> {
        let op = match opcode {
            Opcode::LLVMLoad | Opcode::LLVMStore if inst.is_volatile() || inst.is_atomic() => {
                return None;
            }
            Opcode::LLVMLoad => Op::Load(Mem::aligned(inst.alignment())),
            Opcode::LLVMStore => Op::Store(Mem::aligned(inst.alignment())),
            Opcode::LLVMICmp => {
                Op::ICmp(from_llvm(spelling::INT_PREDICATES, inst.int_predicate())?)
            }
            Opcode::LLVMFCmp => {
                Op::FCmp(from_llvm(spelling::REAL_PREDICATES, inst.real_predicate())?)
            }
            Opcode::LLVMPtrToAddr => Op::Cast(CastOp::PtrToInt),
            _ => from_llvm(spelling::OPCODES, opcode)?,
        };
        let mut args = self.values(inst.operands());
        if let Op::Store(_) = op {
            args.reverse();
        }
        self.emit(inst, op, &args);
        Some(())
    }

    /// Imports the load of a pair of floats, as C passes small structures, as a load of each.
    fn lanes(&mut self, load: Value) -> Option<()> {
        let is_lane = |user: &Value| {
            user.opcode() == Some(Opcode::LLVMExtractElement)
                && user.block() == load.block()
                && user.operand(1).is_constant_int()
                && user.operand(1).zero_extended() < 2
        };
        let is_pair = load.ty() == self.out.original.context().float().vector(2);
        let is_plain = !load.is_volatile()
            && !load.is_atomic()
            && import_type(load.operand(0).ty()) == Type::PTR;
        if !is_pair || !is_plain || !load.users().iter().all(is_lane) {
            return None;
        }
        let base = self.value(load.operand(0));
        for user in load.users() {
            let bytes = self.out.function.constant(Type::I64, 4 * user.operand(1).zero_extended());
            let address = self.compute(Op::PtrAdd, &[base, bytes], Type::PTR, Flags::NONE);
            self.emit(user, Op::Load(Mem::aligned(load.alignment().min(4))), &[address]);
        }
        Some(())
    }

    /// Imports one half of a signed `with.overflow` intrinsic.
    fn overflow_field(&mut self, inst: Value) -> Option<()> {
        let call = inst.operand(0);
        let checked = checked_operation(call)?;
        let op = match (inst.first_index(), checked) {
            (0, ir::OverflowOp::Add) => Op::Binary(BinaryOp::Add),
            (0, ir::OverflowOp::Sub) => Op::Binary(BinaryOp::Sub),
            (0, ir::OverflowOp::Mul) => Op::Binary(BinaryOp::Mul),
            _ => Op::Overflows(checked),
        };
        let args = self.values(call.arguments());
        self.emit(inst, op, &args);
        Some(())
    }

    /// Appends `op` as the import of `inst`, with its type and flags.
    pub(super) fn emit(&mut self, inst: Value, op: Op, args: &[ir::Value]) {
        let ty = Some(inst.ty()).filter(|ty| !ty.is_void()).map(import_type);
        let is_opaque = matches!(op, Op::Opaque { .. });
        let flags = spelling::FLAGS.iter().filter(|&&(_, flag)| !is_opaque && inst.has_flag(flag));
        let data = self.append(op, args, ty);
        data.flags = flags.fold(Flags::NONE, |all, &(flag, _)| all | flag);
        if let Some(result) = data.result {
            self.define(inst, result);
        }
    }

    pub(super) fn opaque(&mut self, inst: Value, effects: Effects) {
        let args = self.opaque_operands(inst);
        self.emit(inst, Op::Opaque { what: describe::what(inst), effects }, &args);
        let is_fresh =
            inst.opcode() == Some(Opcode::LLVMAlloca) || inst.is_call() && inst.returns_noalias();
        if is_fresh && import_type(inst.ty()) == Type::PTR {
            self.out.function.values[self.values[&inst]].distinct = true;
        }
    }

    /// The operands that analyses care about: not labels, metadata, callees or odd constants.
    pub(super) fn opaque_operands(&mut self, inst: Value) -> Vec<ir::Value> {
        let matters = |operand: &Value| match operand.is_constant() {
            true => import_type(operand.ty()) != Type::OPAQUE && operand.as_function().is_none(),
            false => self.values.contains_key(operand),
        };
        let operands: Vec<Value> = inst.operands().filter(matters).collect();
        self.values(operands)
    }
}

/// What `call` computes, if it is a signed `with.overflow` whose pair never leaves its block.
pub(super) fn checked_operation(call: Value) -> Option<ir::OverflowOp> {
    let op = from_llvm(spelling::OVERFLOW_INTRINSICS, call.intrinsic()?.as_str())?;
    let splits_it = |user: &Value| {
        user.opcode() == Some(Opcode::LLVMExtractValue) && user.block() == call.block()
    };
    (import_type(call.operand(0).ty()) != Type::OPAQUE && call.users().iter().all(splits_it))
        .then_some(op)
}

fn is_pure(opcode: Opcode) -> bool {
    use Opcode::*;
    from_llvm(spelling::OPCODES, opcode).is_some()
        || matches!(
            opcode,
            LLVMFRem
                | LLVMICmp
                | LLVMFCmp
                | LLVMGetElementPtr
                | LLVMAddrSpaceCast
                | LLVMPtrToAddr
                | LLVMExtractElement
                | LLVMInsertElement
                | LLVMShuffleVector
                | LLVMExtractValue
                | LLVMInsertValue
        )
}
