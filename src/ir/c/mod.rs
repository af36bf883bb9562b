//! Writes a module as one C translation unit: a label for each block, a variable for each value.

mod scalar;
mod vector;

use std::collections::BTreeMap;

use super::{
    Cfg, Edge, Function, InstData, Module, Op, Scalar, Terminator, TernaryOp, Type, Value,
    ValueDef, VerifyError, verify_module,
};
use crate::Target;
use vector::Vectors;

const PRELUDE: &str = include_str!("prelude.h");

const KEYWORDS: &str = "alignas alignof auto bool break case char const constexpr continue default \
    do double else enum extern false float for goto if inline int long nullptr register restrict \
    return short signed sizeof static static_assert struct switch thread_local true typedef typeof \
    union unsigned void volatile while";

/// Functions that the prelude's headers declare, in types that the IR does not have.
const DECLARED: &str = "abort aligned_alloc calloc exit free malloc memcmp memcpy memmove memset \
    realloc strlen";

/// Why a module cannot be written as C.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EmitError {
    /// The module is not valid.
    #[error(transparent)]
    Invalid(#[from] VerifyError),
    /// A function has something that C cannot express, such as an opaque operation.
    #[error("`{function}` has {what}, which cannot be written as C")]
    Unsupported {
        /// Its name.
        function: String,
        /// What it has.
        what: String,
    },
}

/// `module` as C11 that computes the same bits as the IR does on `target`.
///
/// A function whose name has a `.`, as the optimizer's helpers do, is `static`; the others keep
/// their names. Integers are `intN_t`, truth values `uint8_t` and addresses `void *`. Several
/// results come back through pointers that follow the parameters.
///
/// GCC and clang get vector types and intrinsics; other compilers get loops over the lanes. Threads
/// use `#pragma omp`, and without OpenMP the code runs on one.
pub fn emit_c(module: &Module, target: &Target) -> Result<String, EmitError> {
    verify_module(module)?;
    let symbol = |(position, function): (usize, &Function)| {
        let plain = function.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let own = is_helper(function).then(|| format!("pl_f{position}_{plain}"));
        (function.name.clone(), own.unwrap_or_else(|| function.name.clone()))
    };
    let mut unit = Unit {
        fma: target.fma,
        symbols: module.functions.iter().enumerate().map(symbol).collect(),
        externals: BTreeMap::new(),
        vectors: Vectors::default(),
    };
    let (mut prototypes, mut definitions) = (String::new(), String::new());
    for function in &module.functions {
        let mut writer = Writer { unit: &mut unit, function, text: String::new() };
        let signature = writer
            .function()
            .map_err(|what| EmitError::Unsupported { function: function.name.clone(), what })?;
        prototypes += &format!("{signature};\n");
        definitions += &format!("\n{signature} {{\n{}}}\n", writer.text);
    }
    let externals: String = unit.externals.into_values().collect();
    Ok(format!("{PRELUDE}\n{}\n{externals}{prototypes}{definitions}", unit.vectors.definitions()))
}

pub(crate) fn is_c_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !KEYWORDS.split(' ').any(|keyword| keyword == name)
}

fn is_helper(function: &Function) -> bool {
    function.name.contains('.')
}

/// The error is what cannot be written.
type Written<T> = Result<T, String>;

/// Refuses names that C does not allow, or that the generated code uses.
fn check_symbol(name: &str) -> Written<()> {
    let is_ours = ["pl_", "PL_", "_v", "_t"].iter().any(|prefix| name.starts_with(prefix));
    if is_c_identifier(name) && !is_ours { Ok(()) } else { Err(format!("the name {name:?}")) }
}

struct Unit {
    fma: bool,
    /// The C name of each function of the module.
    symbols: BTreeMap<String, String>,
    /// The prototype of each other function that is called.
    externals: BTreeMap<String, String>,
    vectors: Vectors,
}

struct Writer<'a> {
    unit: &'a mut Unit,
    function: &'a Function,
    text: String,
}

impl Writer<'_> {
    /// Writes the body, and returns the signature.
    fn function(&mut self) -> Written<String> {
        let (function, cfg) = (self.function, Cfg::new(self.function));
        if !is_helper(function) {
            check_symbol(&function.name)?;
        }
        for (_, data) in &function.values {
            let Type { scalar, lanes } = data.ty;
            let is_odd_vector = scalar == Scalar::Ptr || lanes > 64 || !lanes.is_power_of_two();
            if scalar == Scalar::Opaque || (lanes > 1 && is_odd_vector) {
                return Err(format!("a value of type {}", data.ty));
            }
        }
        for &param in cfg.rpo()[1..].iter().flat_map(|&block| &function.blocks[block].params) {
            let declaration = self.declaration(param);
            self.line(&format!("{declaration};"));
        }
        for &block in cfg.rpo() {
            if block != function.entry() {
                self.text += &format!("{block}:;\n");
            }
            let data = &function.blocks[block];
            data.insts.iter().try_for_each(|&inst| self.instruction(&function.insts[inst]))?;
            self.terminator(&data.terminator)?;
        }
        let mut params: Vec<_> = function.params().iter().map(|&it| self.declaration(it)).collect();
        let result = match function.results[..] {
            [only] => Some(only),
            ref several => {
                let pointer = |(position, &ty)| format!("{} *_t{position}", self.type_name(ty));
                params.extend(several.iter().enumerate().map(pointer));
                None
            }
        };
        let name = self.unit.symbols[&function.name].clone();
        let linkage = if is_helper(function) { "static " } else { "" };
        Ok(format!("{linkage}{}", self.signature(&name, &params, result)))
    }

    fn signature(&mut self, name: &str, params: &[String], result: Option<Type>) -> String {
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        format!("{} {name}({params})", result.map_or("void".into(), |ty| self.type_name(ty)))
    }

    fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }

    fn type_name(&mut self, ty: Type) -> String {
        self.unit.vectors.type_name(ty)
    }

    fn declaration(&mut self, value: Value) -> String {
        format!("{} _{value}", self.type_name(self.function.ty(value)))
    }

    fn operand(&mut self, value: Value) -> String {
        let ty = self.function.ty(value);
        match self.function.values[value].def {
            ValueDef::Const(bits) if ty.is_vector() => {
                self.unit.vectors.splat(ty, &scalar::constant(ty.lane(), bits))
            }
            ValueDef::Const(bits) => scalar::constant(ty, bits),
            _ => format!("_{value}"),
        }
    }

    fn operands(&mut self, values: &[Value]) -> Vec<String> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn instruction(&mut self, inst: &InstData) -> Written<()> {
        let (function, args) = (self.function, self.operands(&inst.args));
        let moved = inst.op.mem().and(inst.result.or(inst.args.get(1).copied()));
        if moved.map(|it| function.ty(it)).is_some_and(|ty| ty.is_vector() && ty.bits() == 1) {
            return Err("a vector of truth values in memory".into());
        }
        let declaration = inst.result.map(|result| (result, self.declaration(result)));
        let line = match (&inst.op, declaration) {
            (Op::Load(_), Some((result, declaration))) => {
                format!("{declaration}; memcpy(&_{result}, {}, sizeof _{result});", args[0])
            }
            (Op::StackSlot(bytes), Some((result, declaration))) => {
                let bytes = bytes.max(&1);
                format!("_Alignas(16) char _t{result}[{bytes}]; {declaration} = _t{result};")
            }
            (_, Some((result, declaration))) => {
                format!("{declaration} = {};", self.value(inst, function.ty(result), &args)?)
            }
            (Op::Store(_), None) => {
                let ty = self.type_name(function.ty(inst.args[1]));
                format!("{{ {ty} _t = {}; memcpy({}, &_t, sizeof _t); }}", args[1], args[0])
            }
            (op, None) => {
                let callee = match op {
                    Op::MaskedStore(_) => self.unit.vectors.masked_store(function.ty(inst.args[1])),
                    Op::Prefetch => "PL_PREFETCH".into(),
                    Op::MemSet => "memset".into(),
                    Op::MemMove => "memmove".into(),
                    _ => return self.call(inst, &args).map(|call| self.line(&format!("{call};"))),
                };
                format!("{callee}({});", args.join(", "))
            }
        };
        self.line(&line);
        Ok(())
    }

    fn value(&mut self, inst: &InstData, ty: Type, args: &[String]) -> Written<String> {
        let types: Vec<Type> = inst.args.iter().map(|&arg| self.function.ty(arg)).collect();
        let lane = |arg: usize, lane: u16| vector::lane(types[arg], &args[arg], &lane.to_string());
        let vectors = &mut self.unit.vectors;
        Ok(match &inst.op {
            Op::Call(_) | Op::Opaque { .. } => self.call(inst, args)?,
            Op::FuncAddr(name) => format!("(void *){}", self.unit.symbols[name]),
            Op::PtrAdd => format!("(char *){} + {}", args[0], args[1]),
            Op::MaskedLoad(_) => format!("{}({})", vectors.masked_load(ty), args.join(", ")),
            Op::Splat => vectors.splat(ty, &args[0]),
            Op::LaneIndex => vectors.make(ty, |i| ty.truncate(i.into()).to_string()),
            Op::Extract(at) => lane(0, *at),
            Op::Insert(at) => vectors.make(ty, |i| lane(usize::from(i == *at), i)),
            Op::Shuffle(picks) => {
                let width = types[0].lanes;
                let pick = |i: u16| picks[usize::from(i)];
                let pick = |i: u16| lane(usize::from(pick(i) / width), pick(i) % width);
                if ty.is_vector() { vectors.make(ty, pick) } else { pick(0) }
            }
            Op::AnyLane => format!("{} != 0", args[0]),
            _ => self.lanewise(inst, &types, ty, args).ok_or(format!("{:?}", inst.op))?,
        })
    }

    fn lanewise(
        &mut self,
        inst: &InstData,
        types: &[Type],
        ty: Type,
        args: &[String],
    ) -> Option<String> {
        let op = match &inst.op {
            Op::Ternary(TernaryOp::MulAdd) if self.unit.fma => &Op::Ternary(TernaryOp::Fma),
            other => other,
        };
        if !ty.is_vector() {
            return scalar::apply(op, *types.first()?, ty, args);
        }
        let function = self.function;
        if *op == Op::Select
            && let Some(compare) = function.def_inst(inst.args[0])
            && let Some(&compared) = compare.args.first()
            && let Some(helper) = self.unit.vectors.choose(&compare.op, function.ty(compared), ty)
        {
            let args = [&self.operands(&compare.args), &args[1..]].concat();
            return Some(format!("{helper}({})", args.join(", ")));
        }
        Some(format!("{}({})", self.unit.vectors.lanewise(op, types, ty)?, args.join(", ")))
    }

    fn call(&mut self, inst: &InstData, args: &[String]) -> Written<String> {
        let name = match &inst.op {
            Op::Call(callee) => &callee.name,
            Op::Opaque { what, .. } => return Err(what.clone()),
            other => return Err(format!("{other:?}")),
        };
        if let Some(own) = self.unit.symbols.get(name) {
            return Ok(format!("{own}({})", args.join(", ")));
        }
        match (name.as_str(), args) {
            ("__errno_location", []) => return Ok("&errno".into()),
            ("GOMP_barrier", []) => return Ok("pl_barrier()".into()),
            ("GOMP_parallel", [work, context, threads, _]) => {
                return Ok(format!("pl_parallel({work}, {context}, {threads})"));
            }
            ("omp_get_level" | "omp_get_ancestor_thread_num", _) => {
                return Ok(format!("PL_OPENMP({name}({}), 0)", args.join(", ")));
            }
            ("omp_get_team_size" | "omp_get_max_threads", _) => {
                return Ok(format!("PL_OPENMP({name}({}), 1)", args.join(", ")));
            }
            _ => check_symbol(name)?,
        }
        if !DECLARED.split(' ').any(|declared| declared == name) {
            let function = self.function;
            let params: Vec<_> =
                inst.args.iter().map(|&arg| self.type_name(function.ty(arg))).collect();
            let result = inst.result.map(|result| function.ty(result));
            let prototype = self.signature(&format!("({name})"), &params, result) + ";\n";
            if *self.unit.externals.entry(name.clone()).or_insert(prototype.clone()) != prototype {
                return Err(format!("calls of `{name}` with different types"));
            }
        }
        Ok(format!("{name}({})", args.join(", ")))
    }

    fn terminator(&mut self, terminator: &Terminator) -> Written<()> {
        let edges: Vec<String> = terminator.edges().iter().map(|edge| self.edge(edge)).collect();
        let args = self.operands(terminator.operands());
        let line = match terminator {
            Terminator::Jump(_) => edges[0].clone(),
            Terminator::Branch(..) => format!("if ({}) {} else {}", args[0], edges[0], edges[1]),
            Terminator::Switch(value, cases, _) => {
                let bits = scalar::unsigned(self.function.ty(*value), &args[0]);
                for (case, edge) in cases.iter().zip(&edges) {
                    self.line(&format!("if ({bits} == {case}u) {edge}"));
                }
                edges[cases.len()].clone()
            }
            Terminator::Return(_) if args.len() == 1 => format!("return {};", args[0]),
            Terminator::Return(_) => {
                let results = args.iter().enumerate().map(|(at, arg)| format!("*_t{at} = {arg}; "));
                results.collect::<String>() + "return;"
            }
            Terminator::Unreachable => "abort();".into(),
            Terminator::Opaque(..) => return Err("an opaque jump".into()),
        };
        self.line(&line);
        Ok(())
    }

    /// An argument may be another parameter of the same block, so all are read before any is set.
    fn edge(&mut self, Edge { to, args }: &Edge) -> String {
        let (mut reads, mut writes) = (String::new(), String::new());
        for (&param, &arg) in self.function.blocks[*to].params.iter().zip(args) {
            let mut value = self.operand(arg);
            if matches!(self.function.values[arg].def, ValueDef::Param(block, _) if block == *to) {
                let ty = self.type_name(self.function.ty(arg));
                reads += &format!("{ty} _t{param} = {value}; ");
                value = format!("_t{param}");
            }
            writes += &format!("_{param} = {value}; ");
        }
        format!("{{ {reads}{writes}goto {to}; }}")
    }
}
