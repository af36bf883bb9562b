//! clang's loop pragmas, as the directives that they amount to.

use polyloom::ir::{self, Directives};

use crate::sys::{Context, Metadata, Value};

/// What `unroll_and_jam` means with no count.
const DEFAULT_JAM: u32 = 4;

/// What a loop's properties ask for.
pub fn read(context: Context, properties: &[Metadata]) -> Directives {
    let mut all = Directives::default();
    for &property in properties.iter().chain(&followups(context, properties)) {
        let operands = context.operands(property);
        let number = operands.get(1).copied().flatten().filter(|it| it.is_constant_int());
        let number = number.and_then(|it| u32::try_from(it.zero_extended()).ok());
        match (name(&operands).strip_prefix("llvm.loop.").unwrap_or_default(), number) {
            ("unroll.disable", _) => all.unroll = Some(1),
            ("unroll.count", Some(times @ 1..)) => all.unroll = Some(times),
            ("unroll.full" | "unroll.enable", _) => all.unroll = Some(Directives::ALL),
            ("unroll_and_jam.disable", _) => all.jam = Some(1),
            ("unroll_and_jam.count", Some(rows @ 1..)) => all.jam = Some(rows),
            ("unroll_and_jam.enable", _) => all.jam = all.jam.or(Some(DEFAULT_JAM)),
            ("distribute.enable", Some(flag)) => all.distribute = Some(flag != 0),
            ("vectorize.enable", Some(0)) | ("vectorize.width", Some(1)) => all.scalar = true,
            _ => {}
        }
    }
    all
}

/// The properties that are to apply once another has been acted on. With several pragmas on one
/// loop, clang nests all but the first like this.
pub fn followups(context: Context, properties: &[Metadata]) -> Vec<Metadata> {
    let is_followup = |operands: &Vec<Option<Value>>| {
        [".followup_all", ".followup_outer"].iter().any(|end| name(operands).ends_with(end))
    };
    let lists = properties.iter().map(|&property| context.operands(property)).filter(is_followup);
    let nested = lists.flat_map(|list| list.into_iter().skip(1).flatten()).map(Value::as_metadata);
    // Older IR nests a whole loop ID, which names itself and has no name of its own.
    let mut found: Vec<Metadata> =
        nested.filter(|&it| !name(&context.operands(it)).is_empty()).collect();
    if !found.is_empty() {
        found.extend(followups(context, &found));
    }
    found
}

fn name(operands: &[Option<Value>]) -> String {
    operands.first().copied().flatten().and_then(Value::as_text).unwrap_or_default()
}

/// Tells `#pragma nounroll` from `-O1` and `-fno-unroll-loops`, which mark every loop alike and are
/// meant for LLVM's unroller. The pragma rules out jamming too.
pub fn settle_unrolling(function: &mut ir::Function, headers: &[ir::Block], is_pragma: bool) {
    let is_silent = |&header: &ir::Block| function.blocks[header].hints.directives.unroll.is_none();
    let is_pragma = is_pragma || headers.iter().any(is_silent);
    for &header in headers {
        let directives = &mut function.blocks[header].hints.directives;
        match directives.unroll {
            Some(1) if is_pragma => directives.jam = directives.jam.or(Some(1)),
            Some(1) => directives.unroll = None,
            _ => {}
        }
    }
}
