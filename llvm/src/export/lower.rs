//! Translates the IR's instructions to LLVM's.

use std::collections::{BTreeSet, HashMap};

use polyloom::ir::{self, Callee, Effects, InstData, Mem, Op, Scalar, Type, UnaryOp, ValueDef};

use crate::spelling::{self, export_type, to_llvm};
use crate::sys::{self, Builder, Context, Metadata, Module, Position, TypeKind, Value};

/// The state of translating one function.
pub struct Lowering<'a> {
    function: &'a ir::Function,
    module: Module,
    context: Context,
    /// Gives the symbol for a function's name.
    symbol: &'a dyn Fn(&str) -> String,
    values: HashMap<ir::Value, Value>,
    /// For each class of accesses: the list of its own scope, and that of all the others.
    scopes: HashMap<u32, [Metadata; 2]>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        function: &'a ir::Function,
        module: Module,
        symbol: &'a dyn Fn(&str) -> String,
    ) -> Lowering<'a> {
        let (values, scopes) = Default::default();
        Lowering { function, module, context: module.context(), symbol, values, scopes }
    }

    /// Tells LLVM that accesses of different classes do not alias.
    pub fn with_alias_scopes(mut self) -> Lowering<'a> {
        let (context, name) = (self.context, (self.symbol)(&self.function.name));
        let classes: BTreeSet<u32> =
            self.function.insts.values().filter_map(|inst| access(&inst.op)?.class).collect();
        let domain = context.node(&[context.text(&name)]);
        let scope = |class| context.node(&[context.text(&format!("{name}.{class}")), domain]);
        let scopes: Vec<Metadata> = classes.iter().map(scope).collect();
        for (&class, &own) in classes.iter().zip(&scopes) {
            let others: Vec<Metadata> = scopes.iter().copied().filter(|&it| it != own).collect();
            self.scopes.insert(class, [context.node(&[own]), context.node(&others)]);
        }
        self
    }

    pub fn bind(&mut self, value: ir::Value, to: Value) {
        self.values.insert(value, to);
    }

    /// `value` must be a constant, or have been bound or translated.
    pub fn value(&self, value: ir::Value) -> Value {
        let ValueDef::Const(bits) = self.function.values[value].def else {
            return *self.values.get(&value).expect("a value is used before its definition");
        };
        let ty = self.function.ty(value);
        let (integer, lane) = (self.context.int(ty.bits()).constant(bits), self.ty(ty.lane()));
        let lane = match ty.scalar {
            Scalar::Ptr => integer.constant_int_to_pointer(lane),
            _ => integer.constant_bitcast(lane),
        };
        constant_lanes(&vec![lane; ty.lanes.into()])
    }

    /// Copies a function of one block to `builder`, and returns its result.
    pub fn inline(mut self, builder: &Builder, args: &[Value]) -> Value {
        let function = self.function;
        self.values.extend(function.params().iter().copied().zip(args.iter().copied()));
        let block = &function.blocks[function.entry()];
        for &inst in &block.insts {
            self.instruction(builder, &function.insts[inst]);
        }
        self.value(block.terminator.operands()[0])
    }

    pub fn instruction(&mut self, builder: &Builder, inst: &InstData) {
        let args: Vec<Value> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let value = self.operation(builder, inst, &args);
        // An operation that does nothing gives back its operand, whose flags are not ours to set.
        if !args.contains(&value) {
            let flags = spelling::FLAGS.iter().filter(|(flag, _)| inst.flags.has(*flag));
            flags.for_each(|&(_, flag)| value.set_flag(flag));
        }
        // LLVM takes `malloc` and `free` to leave `errno` alone, and would not bother to restore it.
        if self.accesses_errno(inst) {
            value.make_volatile();
        }
        if let Some(result) = inst.result {
            if let Some(name) = &self.function.values[result].name
                && value.is_instruction()
            {
                value.set_name(name);
            }
            self.bind(result, value);
        }
    }

    fn accesses_errno(&self, inst: &InstData) -> bool {
        matches!(inst.op, Op::Load(_) | Op::Store(_))
            && self.function.def_inst(inst.args[0]).is_some_and(
                |address| matches!(&address.op, Op::Call(it) if it.name == "__errno_location"),
            )
    }

    fn ty(&self, ty: Type) -> sys::Type {
        export_type(self.context, ty)
    }

    fn operation(&self, builder: &Builder, inst: &InstData, args: &[Value]) -> Value {
        let context = self.context;
        let result = inst.result.map(|result| self.function.ty(result));
        let ty = result.map_or(context.void(), |ty| self.ty(ty));
        let (no, int) = (context.int(1).zero(), |it: u64| context.int(32).constant(it));
        if let Some(name) = to_llvm(spelling::INTRINSICS, &inst.op) {
            let flag = spelling::has_poison_flag(&inst.op).then_some(no);
            return builder.intrinsic(name, &[args, flag.as_slice()].concat(), ty);
        }
        let opcode = || to_llvm(spelling::OPCODES, &inst.op).expect("no intrinsic, so an opcode");
        let complete = "the tables are complete";
        match &inst.op {
            Op::Unary(UnaryOp::Freeze) => builder.freeze(args[0]),
            Op::Unary(UnaryOp::FNeg) => builder.negate_float(args[0]),
            Op::Unary(_) | Op::Ternary(_) => unreachable!("{:?} is an intrinsic", inst.op),
            Op::Binary(_) => builder.binary(opcode(), args[0], args[1]),
            Op::Cast(_) => builder.cast(opcode(), args[0], ty),
            Op::ICmp(cmp) => {
                let predicate = to_llvm(spelling::INT_PREDICATES, cmp).expect(complete);
                builder.compare_ints(predicate, args[0], args[1])
            }
            Op::FCmp(cmp) => {
                let predicate = to_llvm(spelling::REAL_PREDICATES, cmp).expect(complete);
                builder.compare_floats(predicate, args[0], args[1])
            }
            Op::Overflows(op) => {
                let name = to_llvm(spelling::OVERFLOW_INTRINSICS, op).expect(complete);
                let pair = builder.intrinsic(name, args, context.structure(&[args[0].ty(), ty]));
                builder.extract_field(pair, 1)
            }
            Op::Select => builder.select(args[0], args[1], args[2]),
            Op::PtrAdd => builder.element_address(context.int(8), args[0], args[1]),
            Op::Load(mem) => self.describe_access(builder.load(ty, args[0]), 0, mem),
            Op::Store(mem) => self.describe_access(builder.store(args[1], args[0]), 1, mem),
            Op::MaskedLoad(mem) => {
                let [mask, zero] = [args[1], ty.zero()].map(|it| self.as_vector(builder, it));
                let load = builder.intrinsic("masked.load", &[args[0], mask, zero], zero.ty());
                self.describe_access(load, 0, mem);
                if zero.ty() == ty { load } else { builder.extract_lane(load, int(0)) }
            }
            Op::MaskedStore(mem) => {
                let [value, mask] = [args[1], args[2]].map(|it| self.as_vector(builder, it));
                let store = builder.intrinsic("masked.store", &[value, args[0], mask], ty);
                self.describe_access(store, 1, mem)
            }
            // For reading, into every level, of the data cache.
            Op::Prefetch => builder.intrinsic("prefetch", &[args[0], int(0), int(2), int(1)], ty),
            Op::MemSet => builder.intrinsic("memset", &[args, &[no]].concat(), ty),
            Op::MemMove => builder.intrinsic("memmove", &[args, &[no]].concat(), ty),
            Op::StackSlot(bytes) => {
                builder.alloca(context.int(8).array((*bytes).into())).aligned(16)
            }
            Op::FuncAddr(name) => {
                let function = self.module.function(&(self.symbol)(name));
                function.unwrap_or_else(|| panic!("there is no function `{name}`")).value()
            }
            Op::Call(callee) => self.call(builder, callee, args, ty),
            Op::Opaque { what, .. } => panic!("generated code contains {what}"),
            Op::Splat | Op::LaneIndex | Op::Extract(_) | Op::Insert(_) => {
                self.lane_operation(builder, inst, args)
            }
            Op::Shuffle(_) | Op::AnyLane => self.lane_operation(builder, inst, args),
        }
    }

    /// To the IR a scalar is a vector of one lane; to LLVM it is not.
    fn lane_operation(&self, builder: &Builder, inst: &InstData, args: &[Value]) -> Value {
        let ty = self.function.ty(inst.result.expect("lane operations have a result"));
        let from_vector = inst.args.first().is_some_and(|&arg| self.function.ty(arg).is_vector());
        let index = |lane: u16| self.context.int(32).constant(lane.into());
        let shuffle = |x: Value, y: Value, lanes: &[u16]| {
            let [x, y] = [x, y].map(|it| self.as_vector(builder, it));
            let lanes: Vec<Value> = lanes.iter().map(|&lane| index(lane)).collect();
            let vector = builder.shuffle(x, y, Value::constant_vector(&lanes));
            if ty.is_vector() { vector } else { builder.extract_lane(vector, index(0)) }
        };
        match &inst.op {
            Op::Splat => shuffle(args[0], args[0].ty().poison(), &vec![0; ty.lanes.into()]),
            Op::Shuffle(lanes) => shuffle(args[0], args[1], lanes),
            Op::LaneIndex => {
                let lanes =
                    (0..ty.lanes).map(|it| self.ty(ty.lane()).constant(ty.truncate(it.into())));
                constant_lanes(&lanes.collect::<Vec<_>>())
            }
            Op::Extract(lane) if from_vector => builder.extract_lane(args[0], index(*lane)),
            Op::Insert(lane) if from_vector => builder.insert_lane(args[0], args[1], index(*lane)),
            Op::AnyLane if from_vector => builder.intrinsic("vector.reduce.or", args, self.ty(ty)),
            _ => *args.last().expect("the operation has an operand"),
        }
    }

    fn as_vector(&self, builder: &Builder, value: Value) -> Value {
        match value.ty().kind() {
            TypeKind::LLVMVectorTypeKind => value,
            _ => builder.insert_lane(
                value.ty().vector(1).poison(),
                value,
                self.context.int(32).zero(),
            ),
        }
    }

    /// Adds what `mem` knows to `access`, whose address is the operand at `position`.
    fn describe_access(&self, access: Value, position: usize, mem: &Mem) -> Value {
        if let Some([own, others]) = mem.class.map(|class| self.scopes[&class]) {
            access.set_metadata("alias.scope", Some(own));
            access.set_metadata("noalias", Some(others));
        }
        if !access.is_call() {
            return access.aligned(mem.align);
        }
        let align = self.context.attribute("align", mem.align.into());
        access.call_attributes(Position::Param(position)).add(align);
        access
    }

    fn call(&self, builder: &Builder, callee: &Callee, args: &[Value], result: sys::Type) -> Value {
        if let Some(intrinsic) = callee.name.strip_prefix("llvm.") {
            return builder.intrinsic(intrinsic, args, result);
        }
        if callee.name == polyloom::COUNTERS {
            let words = u64::from(polyloom::COUNTER_BYTES / 8);
            return self.module.zeroed_global(&callee.name, self.context.int(64).array(words));
        }
        let symbol = (self.symbol)(&callee.name);
        let function = self.module.function(&symbol).unwrap_or_else(|| {
            let params: Vec<sys::Type> = args.iter().map(|arg| arg.ty()).collect();
            self.module.add_function(&symbol, result.function(&params))
        });
        let call = builder.call(function, args, result);
        // Under -fno-math-errno, it is the calls that say so, not the declaration.
        let promises: &[&str] = match callee.effects {
            Effects::None => &["nounwind", "willreturn", "memory"],
            Effects::Errno(_) => &["nounwind", "willreturn"],
            Effects::Any => &["nounwind"],
        };
        for promise in promises {
            call.call_attributes(Position::Function).add(self.context.attribute(promise, 0));
        }
        call
    }
}

fn constant_lanes(lanes: &[Value]) -> Value {
    if let [scalar] = lanes { *scalar } else { Value::constant_vector(lanes) }
}

fn access(op: &Op) -> Option<&Mem> {
    match op {
        Op::Load(mem) | Op::Store(mem) | Op::MaskedLoad(mem) | Op::MaskedStore(mem) => Some(mem),
        _ => None,
    }
}
