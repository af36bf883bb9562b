//! The polyhedral level: opaque statements, their dependences and checked edits of their schedule.

use std::ffi::c_char;

use polyloom::jscop::Jscop;
use polyloom::poly::{self, Description, Model, Statement};

use crate::boundary::{Result, give, given, run, slice, text};
use crate::error::{PolyloomError, c_string};
use crate::options::{self, PolyloomOptions};

/// Opaque statements, their dependences and a schedule that keeps them. One thread at a time may
/// use it. An edit names a loop by a statement in it and by its depth, 0 being the outermost.
pub struct PolyloomModel(Model);

/// A statement, in isl's notation.
#[repr(C)]
pub struct PolyloomStatement {
    /// Its instances, such as "[n] -> { S[i] : 0 <= i < n }". The tuple names the statement.
    pub domain: *const c_char,
    /// When each runs, such as "{ S[i] -> [0, i] }".
    pub schedule: *const c_char,
    /// What it may read, such as "{ S[i] -> A[i + 1] }": a list that ends in null, or null.
    pub reads: *const *const c_char,
    /// What it may write, in the same form.
    pub writes: *const *const c_char,
}

/// `list` must be null, or strings up to a null.
unsafe fn texts<'a>(mut list: *const *const c_char, name: &str) -> Result<Vec<&'a str>> {
    let mut all = Vec::new();
    // SAFETY: as the caller promises.
    unsafe {
        while let Some(&next) = list.as_ref().filter(|next| !next.is_null()) {
            all.push(text(next, name)?);
            list = list.add(1);
        }
    }
    Ok(all)
}

fn boxed(description: &Description) -> Result<*mut PolyloomModel> {
    Ok(Box::into_raw(Box::new(PolyloomModel(Model::new(description)?))))
}

/// Makes a model. `context` says what holds for the parameters, such as "[n] -> { : n > 0 }".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_new(
    context: *const c_char,
    statements: *const PolyloomStatement,
    count: usize,
    out: *mut *mut PolyloomModel,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe {
        give(out, || {
            let mut all = Vec::new();
            for it in slice(statements, count, "statements")? {
                let bare =
                    Statement::new(text(it.domain, "domain")?, text(it.schedule, "schedule")?);
                let reading = texts(it.reads, "reads")?.into_iter().fold(bare, Statement::reads);
                all.push(texts(it.writes, "writes")?.into_iter().fold(reading, Statement::writes));
            }
            boxed(&Description::new(text(context, "context")?, all))
        })
    }
}

/// Makes a model from the text of a jscop file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_from_jscop(
    json: *const c_char,
    out: *mut *mut PolyloomModel,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { give(out, || boxed(Jscop::read(text(json, "json")?.as_bytes())?.description())) }
}

/// Frees a model.
#[unsafe(no_mangle)]
pub extern "C" fn polyloom_model_free(model: Option<Box<PolyloomModel>>) {
    drop(model);
}

/// Gives out the items that `list` makes, one a line.
unsafe fn give_lines<T: ToString>(
    model: Option<&PolyloomModel>,
    out: *mut *mut c_char,
    list: impl FnOnce(&Model) -> std::result::Result<Vec<T>, poly::Error>,
) -> Option<Box<PolyloomError>> {
    let lines = || {
        let items = list(&given(model, "model")?.0)?;
        let lines = items.iter().map(|item| item.to_string().trim_end().to_owned() + "\n");
        Ok(c_string(lines.collect::<String>()).into_raw())
    };
    // SAFETY: the header's contract holds for `out`.
    unsafe { give(out, lines) }
}

/// The dependences, one a line: the kind, the array and the relation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_dependences(
    model: Option<&PolyloomModel>,
    out: *mut *mut c_char,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for `out`.
    unsafe { give_lines(model, out, Model::dependences) }
}

/// The schedule of each statement, one a line.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_schedules(
    model: Option<&PolyloomModel>,
    out: *mut *mut c_char,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for `out`.
    unsafe { give_lines(model, out, Model::schedules) }
}

/// The loops, as a C function that calls the statements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_c(
    model: Option<&PolyloomModel>,
    out: *mut *mut c_char,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for `out`.
    unsafe { give_lines(model, out, |model| Ok(vec![model.ast()?])) }
}

/// Searches for a faster schedule. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_optimize(
    model: Option<&mut PolyloomModel>,
    options: Option<&PolyloomOptions>,
) -> Option<Box<PolyloomError>> {
    run(|| {
        // SAFETY: the header's contract holds for the options.
        let (target, options) = unsafe { options::read(options)? };
        given(model, "model")?.0.optimize(&target, &options)?;
        Ok(())
    })
}

/// `statement` must be null or a string.
unsafe fn edit(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    change: impl FnOnce(&mut Model, &str) -> Result<()>,
) -> Option<Box<PolyloomError>> {
    // SAFETY: as the caller promises.
    run(|| change(&mut given(model, "model")?.0, unsafe { text(statement, "statement")? }))
}

/// Cuts `count` perfectly nested loops, from `depth` inwards, into tiles of these sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_tile(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
    sizes: *const i64,
    count: usize,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe {
        edit(model, statement, |model, name| {
            Ok(model.tile(name, depth, slice(sizes, count, "sizes")?)?)
        })
    }
}

/// Swaps two loops of a perfect nest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_interchange(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    one: usize,
    other: usize,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.interchange(name, one, other)?)) }
}

/// Adds `factor` times the counter of the loop at depth `outer` to that of the loop at `depth`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_skew(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
    outer: usize,
    factor: i64,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.skew(name, depth, outer, factor)?)) }
}

/// Adds `offset` to the counter of a loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_shift(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
    offset: i64,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.shift(name, depth, offset)?)) }
}

/// Runs a loop backwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_reverse(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.reverse(name, depth)?)) }
}

/// Joins the loop around `statement` and the loop around `next`, which comes right after it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_fuse(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    next: *const c_char,
    depth: usize,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe {
        edit(model, statement, |model, name| Ok(model.fuse(name, text(next, "next")?, depth)?))
    }
}

/// Gives each statement or loop that is directly inside a loop its own copy of that loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_distribute(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.distribute(name, depth)?)) }
}

/// Repeats the body of a loop `factor` times. The copies count as a loop at `depth + 1`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_unroll(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
    factor: i64,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.unroll(name, depth, factor)?)) }
}

/// Asks for a loop to run on several threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn polyloom_model_parallelize(
    model: Option<&mut PolyloomModel>,
    statement: *const c_char,
    depth: usize,
) -> Option<Box<PolyloomError>> {
    // SAFETY: the header's contract holds for each pointer.
    unsafe { edit(model, statement, |model, name| Ok(model.parallelize(name, depth)?)) }
}
