//! Prints the text form, which `docs/ir.md` describes.
//!
//! Invariant: parsing what is printed gives a function that prints the same. A type is left out
//! only where `syntax` says that it follows from the others.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntitySet;

use super::names::Names;
use super::syntax::{self, quote_if_needed};
use super::{
    Block, Callee, Edge, Effects, Flags, Function, InstData, Module, Op, Scalar, SourceLoc,
    Terminator, Type, Value, ValueDef,
};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = syntax::SCALARS.iter().find(|(scalar, _)| *scalar == self.scalar);
        f.write_str(name.expect("every scalar has a name").1)?;
        if self.lanes == 1 { Ok(()) } else { write!(f, "x{}", self.lanes) }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, function) in self.functions.iter().enumerate() {
            write!(f, "{}{function}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        write!(f, "func @{}({})", quote_if_needed(&self.name), printer.params(self.params()))?;
        if !self.results.is_empty() {
            write!(f, " -> {}", list(&self.results))?;
        }
        writeln!(f, " {{")?;
        for block in printer.names.order.clone() {
            let data = &self.blocks[block];
            writeln!(f, "{}:", printer.label(block))?;
            printer.defined.extend(data.params.iter().copied());
            for inst in data.insts.iter().map(|&inst| &self.insts[inst]) {
                writeln!(f, "  {}", printer.inst(inst))?;
                printer.defined.extend(inst.result);
            }
            writeln!(f, "  {}", printer.terminator(&data.terminator))?;
        }
        writeln!(f, "}}")
    }
}

/// Shows `inst`, or else the terminator of `block`, for an error message.
pub(super) fn place(function: &Function, block: Block, inst: Option<&InstData>) -> String {
    let mut printer = Printer::new(function);
    printer.defined.extend(function.values.keys());
    let text = match inst {
        Some(inst) => printer.inst(inst),
        None => printer.terminator(&function.blocks[block].terminator),
    };
    format!("block {}, `{text}`", printer.names.block(block))
}

/// Spells the parts of one function.
struct Printer<'a> {
    function: &'a Function,
    names: Names,
    /// The values printed so far. Types are inferred only from these, so never in a circle.
    defined: EntitySet<Value>,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function) -> Printer<'a> {
        Printer { function, names: Names::new(function), defined: EntitySet::new() }
    }

    fn params(&self, params: &[Value]) -> String {
        list(params.iter().map(|&param| {
            let declaration = format!("{}: {}", self.names.value(param), self.function.ty(param));
            [vec![declaration], self.marks(param)].concat().join(" ")
        }))
    }

    fn marks(&self, value: Value) -> Vec<String> {
        let data = &self.function.values[value];
        let marks = [(data.distinct, "distinct"), (data.constant, "constant")];
        marks.iter().filter(|(set, _)| *set).map(|(_, name)| name.to_string()).collect()
    }

    fn label(&self, block: Block) -> String {
        let data = &self.function.blocks[block];
        let mut words = vec![self.names.block(block)];
        if block != self.function.entry() && !data.params.is_empty() {
            words[0] += &format!("({})", self.params(&data.params));
        }
        words.extend(data.hints.unroll.map(|count| format!("unroll {count}")));
        words.extend(data.hints.visited.map(|speed| format!("visited {speed}")));
        let directives = Some(data.hints.directives).filter(|it| !it.is_empty());
        words.extend(directives.map(|directives| format!("asks \"{directives}\"")));
        words.extend(data.hints.loc.as_ref().map(location));
        words.join(" ")
    }

    /// `value`, where the reader expects the type `implied`.
    fn operand(&self, value: Value, implied: Option<Type>) -> String {
        let ty = self.function.ty(value);
        match self.function.values[value].def {
            ValueDef::Const(bits) if implied == Some(ty) => literal(ty, bits),
            ValueDef::Const(bits) => format!("{}:{ty}", literal(ty, bits)),
            ValueDef::Param(..) | ValueDef::Inst(_) => self.names.value(value),
        }
    }

    fn operands(&self, values: &[Value], implied: impl Fn(usize) -> Option<Type>) -> String {
        list(values.iter().enumerate().map(|(index, &value)| self.operand(value, implied(index))))
    }

    fn inst(&self, inst: &InstData) -> String {
        let InstData { op, args, .. } = inst;
        let leads = || syntax::leads(op).filter_map(|index| Some((index, *args.get(index)?)));
        let is_constant = |value| matches!(self.function.values[value].def, ValueDef::Const(_));
        // Where all the leading operands are constants, the first one shows its type.
        let lead = leads().find(|&(_, value)| !is_constant(value)).or(leads().next());
        let lead_type = lead.map(|(_, value)| self.function.ty(value));
        let result_type = inst.result.map(|value| self.function.ty(value));

        let mut words = Vec::new();
        words.extend(inst.result.map(|value| format!("{} =", self.names.value(value))));
        words.push(operation(op));
        words.extend(flag_names(inst.flags).map(String::from));
        let looks_ahead =
            lead.is_some_and(|(_, value)| !is_constant(value) && !self.defined.contains(value));
        if looks_ahead || result_type != syntax::implied_result(op, lead_type) {
            words.extend(result_type.map(|ty| ty.to_string()));
        }

        let operand = |(index, &value): (usize, &Value)| {
            let implied = syntax::implied_operand(op, index, lead_type, result_type);
            self.operand(value, implied.filter(|_| lead != Some((index, value))))
        };
        let mut operands: Vec<String> = args.iter().enumerate().map(operand).collect();
        syntax::swap_store_operands(op, &mut operands);
        let operands = operands.join(", ");
        words.push(match op {
            Op::StackSlot(bytes) => bytes.to_string(),
            Op::FuncAddr(name) => format!("@{}", quote_if_needed(name)),
            Op::Call(callee) => format!("@{}({operands})", quote_if_needed(&callee.name)),
            Op::Opaque { what, .. } => format!("{what:?}({operands})"),
            _ => operands,
        });

        words.extend(attributes(op, result_type.or(lead_type)));
        words.extend(inst.result.into_iter().flat_map(|value| self.marks(value)));
        words.extend(inst.loc.as_ref().map(location));
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }

    fn edge(&self, edge: &Edge) -> String {
        let label = self.names.block(edge.to);
        if edge.args.is_empty() {
            return label;
        }
        let params = self.function.blocks.get(edge.to).map_or(&[][..], |block| &block.params);
        let implied = |index| params.get(index).map(|&param| self.function.ty(param));
        format!("{label}({})", self.operands(&edge.args, implied))
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let edges = || list(terminator.edges().iter().map(|edge| self.edge(edge)));
        let text = match terminator {
            Terminator::Jump(_) => format!("jump {}", edges()),
            Terminator::Branch(condition, _) => {
                format!("branch {}, {}", self.operand(*condition, Some(Type::I1)), edges())
            }
            Terminator::Switch(value, cases, edges) => {
                let ty = self.function.ty(*value);
                let arms = edges.iter().enumerate().map(|(index, edge)| match cases.get(index) {
                    Some(&case) => format!("{} -> {}", literal(ty, case), self.edge(edge)),
                    None => format!("else {}", self.edge(edge)),
                });
                format!("switch {}, {}", self.operand(*value, None), list(arms))
            }
            Terminator::Return(values) => {
                let implied = |index| self.function.results.get(index).copied();
                format!("return {}", self.operands(values, implied))
            }
            Terminator::Unreachable => "unreachable".to_owned(),
            Terminator::Opaque(values, _) => {
                format!("opaque_jump({}) {}", self.operands(values, |_| None), edges())
            }
        };
        text.trim_end().to_owned()
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn operation(op: &Op) -> String {
    let mnemonic = syntax::mnemonic(op);
    match op {
        Op::FCmp(cmp) => format!("{mnemonic} {}", cmp.name()),
        Op::Overflows(op) => format!("{mnemonic} {}", op.name()),
        Op::Extract(lane) | Op::Insert(lane) => format!("{mnemonic}[{lane}]"),
        Op::Shuffle(lanes) => format!("{mnemonic}[{}]", list(lanes)),
        _ => mnemonic.to_owned(),
    }
}

fn flag_names(flags: Flags) -> impl Iterator<Item = &'static str> {
    let fast = flags.has(Flags::FAST);
    let shown = move |flag| flags.has(flag) && !(fast && Flags::FAST.has(flag));
    let names = Flags::NAMED.iter().filter(move |(flag, _)| shown(*flag)).map(|(_, name)| *name);
    names.chain(fast.then_some("fast"))
}

/// What follows the operands of `op`, which loads or stores the type `accessed` if anything.
fn attributes(op: &Op, accessed: Option<Type>) -> Vec<String> {
    match op {
        Op::Load(mem) | Op::Store(mem) | Op::MaskedLoad(mem) | Op::MaskedStore(mem) => {
            let natural = accessed.map(syntax::natural_alignment) == Some(mem.align);
            let align = (!natural).then(|| format!("align {}", mem.align));
            align.into_iter().chain(mem.class.map(|class| format!("class {class}"))).collect()
        }
        Op::Call(Callee { effects, .. }) | Op::Opaque { effects, .. } => match effects {
            Effects::None => vec!["pure".to_owned()],
            Effects::Errno(errno) => vec![format!("errno {}", errno.name())],
            Effects::Any => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn location(loc: &SourceLoc) -> String {
    format!("at({:?}, {}, {})", loc.file, loc.line, loc.column)
}

fn literal(ty: Type, bits: u64) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match ty.scalar {
        Scalar::I1 => (bits != 0).to_string(),
        Scalar::Ptr if bits == 0 => "null".to_owned(),
        Scalar::F32 if !single.is_nan() => format!("{single:?}"),
        Scalar::F64 if !double.is_nan() => format!("{double:?}"),
        Scalar::F32 | Scalar::F64 if bits == syntax::quiet_nan(ty) => "nan".to_owned(),
        Scalar::F32 | Scalar::F64 | Scalar::Ptr => format!("{bits:#x}"),
        _ => ty.signed(bits).to_string(),
    }
}
