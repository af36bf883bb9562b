//! Reads the text form, which `docs/ir.md` describes.
//!
//! `lexer` cuts the text into tokens, `grammar` builds the `tree` of each function, and `lower`
//! resolves its names and infers its types.

mod cursor;
mod grammar;
mod instruction;
mod lexer;
mod literal;
mod lower;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashMap;

use super::Module;

/// Why a text is not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: String,
}

type Result<T> = std::result::Result<T, ParseError>;

fn error<T>(line: usize, cause: impl Into<String>) -> Result<T> {
    Err(ParseError { line, cause: cause.into() })
}

/// Reads a module from its text form. Types and dominance are left for
/// [`verify_module`](super::verify_module) to check.
///
/// ```
/// let module = polyloom::ir::parse(
///     "func @clear(%n: i64, %A: ptr) {
///        entry:         jump head(0)
///        head(%i: i64): %go = slt %i, %n; branch %go, body, exit
///        body:          store 0.0, %A[%i]; %next = add nsw %i, 1; jump head(%next)
///        exit:          return
///      }",
/// )?;
/// polyloom::ir::verify_module(&module)?;
/// assert_eq!(module.functions[0].blocks.len(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// On bad syntax, on a name that is not defined exactly once, on a constant that does not fit its
/// type, and on a type that cannot be inferred.
pub fn parse(text: &str) -> Result<Module> {
    let trees = grammar::module(&mut cursor::Cursor::new(lexer::tokens(text)?))?;
    let mut by_name = HashMap::new();
    for tree in &trees {
        if by_name.insert(tree.name.as_str(), tree).is_some() {
            return error(tree.line, format!("`@{}` is defined twice", tree.name));
        }
    }
    let functions = trees.iter().map(|tree| lower::function(tree, &by_name));
    Ok(Module { functions: functions.collect::<Result<_>>()? })
}
