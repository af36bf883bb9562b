//! Loop metadata: what we read from it, and the marks that we leave in it.

use polyloom::ir::{Directives, LoopHints, SourceLoc};

use crate::pragmas;
use crate::sys::{Block, Context, Loop, Metadata, Value};

/// The kind of metadata that holds a loop's properties, on the jumps back to its header.
pub const LOOP_ID: &str = "llvm.loop";

/// The property of a loop that has had its verdict. It holds the expected speed.
const VISITED: &str = "polyloom.visited";

/// The property that holds the words of a loop's annotations.
const ASKS: &str = "polyloom.asks";

/// How the names of the unroller's properties start.
const UNROLL: &str = "llvm.loop.unroll.";

const ALIGN: &str = "llvm.loop.align";

/// The speed of a loop that was left alone.
pub const SAME_SPEED: u32 = 100;

pub fn source_loc(location: Option<Metadata>) -> Option<SourceLoc> {
    let location = location?.as_location()?;
    Some(SourceLoc { file: location.file.into(), line: location.line, column: location.column })
}

/// Where the loop starts. Only clang records that; the test in its header is the next best.
pub fn start(lp: &Loop) -> Option<Metadata> {
    let header = lp.header.instructions().filter_map(Value::debug_location);
    properties(lp).into_iter().chain(header).find(|node| node.as_location().is_some())
}

/// The line on which the loop ends, which clang records after its start.
pub fn last_line(lp: &Loop) -> Option<u32> {
    Some(properties(lp).into_iter().filter_map(Metadata::as_location).nth(1)?.line)
}

/// What the loop's metadata says.
pub fn hints(lp: &Loop) -> LoopHints {
    let context = lp.header.function().context();
    let properties = properties(lp);
    let visited = properties.iter().find_map(|&property| match context.operands(property)[..] {
        [Some(name), Some(speed)] if name.as_text()? == VISITED && speed.is_constant_int() => {
            u32::try_from(speed.zero_extended()).ok()
        }
        _ => None,
    });
    let asks = properties.iter().find_map(|&property| match context.operands(property)[..] {
        [Some(name), Some(words)] if name.as_text()? == ASKS => words.as_text()?.parse().ok(),
        _ => None,
    });
    let directives = Directives::or(asks.unwrap_or_default(), pragmas::read(context, &properties));
    LoopHints { unroll: None, visited, directives, loc: source_loc(start(lp)) }
}

/// Records what annotations ask of the loop.
pub fn set_directives(lp: &Loop, directives: Directives) {
    let context = lp.header.function().context();
    let words = context.text(&directives.to_string());
    set_properties(lp, ASKS, &[context.node(&[context.text(ASKS), words])]);
}

/// Withdraws the pragmas that new code has followed from its fallback, on which LLVM would try them
/// too, and mostly warn that it cannot.
pub fn withdraw_pragmas(lp: &Loop) {
    let directives = hints(lp).directives;
    if directives.reorders() {
        let kept = pragmas::followups(lp.header.function().context(), &properties(lp));
        set_directives(lp, directives);
        set_properties(lp, "llvm.loop.distribute.", &kept);
        set_properties(lp, "llvm.loop.unroll_and_jam.", &[]);
    }
}

/// Records that the loop has had its verdict, for callers that inline it.
pub fn mark_visited(lp: &Loop, speed: u32) {
    let context = lp.header.function().context();
    set_properties(lp, VISITED, &[number(context, VISITED, speed)]);
}

/// Has the loop tried again.
pub fn forget_verdict(lp: &Loop) {
    set_properties(lp, VISITED, &[]);
}

/// Keeps LLVM from vectorizing or interleaving the loop, and has it unroll exactly `times` times.
pub fn fix_shape(lp: &Loop, times: u32) {
    let context = lp.header.function().context();
    let unroll = match times {
        0 | 1 => context.node(&[context.text("llvm.loop.unroll.disable")]),
        _ => number(context, "llvm.loop.unroll.count", times),
    };
    set_properties(lp, "llvm.loop.", &[number(context, "llvm.loop.isvectorized", 1), unroll]);
}

/// Keeps a short loop within one cache line. A guard moves the code after it, and a fallback that
/// comes to straddle two lines runs up to a quarter slower than it did under plain clang.
pub fn align(lp: &Loop) {
    if !has_property(lp, ALIGN) {
        set_properties(lp, ALIGN, &[number(lp.header.function().context(), ALIGN, 32)]);
    }
}

/// Whether the user has said how to unroll the loop, or not to.
pub fn has_unroll_pragma(lp: &Loop) -> bool {
    has_property(lp, UNROLL)
}

fn has_property(lp: &Loop, prefix: &str) -> bool {
    let context = lp.header.function().context();
    let name = |property| (*context.operands(property).first()?)?.as_text();
    properties(lp).into_iter().filter_map(name).any(|name| name.starts_with(prefix))
}

pub fn request_full_unroll(lp: &Loop) {
    let context = lp.header.function().context();
    set_properties(lp, UNROLL, &[context.node(&[context.text("llvm.loop.unroll.full")])]);
}

fn properties(lp: &Loop) -> Vec<Metadata> {
    let context = lp.header.function().context();
    let ids = lp.latches.iter().copied().filter_map(loop_id);
    ids.flat_map(|id| context.operands(id)).flatten().map(Value::as_metadata).collect()
}

fn loop_id(latch: Block) -> Option<Metadata> {
    latch.terminator().metadata(LOOP_ID)
}

fn number(context: Context, name: &str, value: u32) -> Metadata {
    context.node(&[context.text(name), context.int(32).constant(value.into()).as_metadata()])
}

/// Replaces the properties whose names start with `prefix`, and keeps the others.
fn set_properties(lp: &Loop, prefix: &str, properties: &[Metadata]) {
    let old = lp.latches.iter().find_map(|&latch| loop_id(latch));
    let new = lp.header.function().context().loop_id(old, prefix, properties);
    for latch in &lp.latches {
        latch.terminator().set_metadata(LOOP_ID, Some(new));
    }
}
