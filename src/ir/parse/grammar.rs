//! The syntax of functions, blocks and terminators.

use super::cursor::Cursor;
use super::instruction::instruction;
use super::lexer::Token;
use super::tree::{Block, Edge, Function, Marks, Param, Terminator};
use super::{Result, error};
use crate::ir::LoopHints;

pub(super) fn module(cursor: &mut Cursor) -> Result<Vec<Function>> {
    let mut functions = Vec::new();
    cursor.skip_separators();
    while *cursor.peek(0) != Token::End {
        functions.push(function(cursor)?);
        cursor.skip_separators();
    }
    Ok(functions)
}

fn function(cursor: &mut Cursor) -> Result<Function> {
    let line = cursor.line();
    cursor.expect("func")?;
    let name = cursor.global()?;
    let params = cursor.enclosed(["(", ")"], param)?;
    let results = if cursor.eat("->") { cursor.list(Cursor::ty)? } else { Vec::new() };
    cursor.skip_newlines();
    cursor.expect("{")?;
    cursor.skip_separators();

    let entry = block(cursor, is_at_label(cursor))?;
    if !entry.params.is_empty() {
        return error(entry.line, "the entry block has the function's parameters, and no others");
    }
    let mut blocks = vec![Block { params, ..entry }];
    while !cursor.eat("}") {
        if !matches!(cursor.peek(0), Token::Word(_) | Token::Text(_)) {
            return cursor.expected("a label or `}` after the terminator");
        }
        blocks.push(block(cursor, true)?);
    }
    Ok(Function { line, name, results, blocks })
}

fn param(cursor: &mut Cursor) -> Result<Param> {
    let line = cursor.line();
    let Some(name) = cursor.try_local() else {
        return cursor.expected("a parameter such as `%n: i64`");
    };
    cursor.expect(":")?;
    let ty = cursor.ty()?;
    let mut marks = Marks::default();
    while cursor.eat_mark(&mut marks) {}
    Ok(Param { line, name, ty, marks })
}

/// Labels may be any word, so only what follows tells them from instructions.
fn is_at_label(cursor: &Cursor) -> bool {
    let name_first = matches!(cursor.peek(0), Token::Word(_) | Token::Text(_));
    name_first
        && match (cursor.peek(1), cursor.peek(2)) {
            (Token::Punct(":"), _) => true,
            (Token::Punct("("), _) => !cursor.is_at("opaque_jump"),
            (Token::Word(hint), Token::Number(_)) => hint == "unroll" || hint == "visited",
            (Token::Word(hint), Token::Punct("(")) => {
                hint == "at" && matches!(cursor.peek(3), Token::Text(_))
            }
            _ => false,
        }
}

fn block(cursor: &mut Cursor, labelled: bool) -> Result<Block> {
    let line = cursor.line();
    let (mut label, mut params, mut hints) = (None, Vec::new(), LoopHints::default());
    if labelled {
        label = Some(cursor.label()?);
        if cursor.is_at("(") {
            params = cursor.enclosed(["(", ")"], param)?;
        }
        hints = loop_hints(cursor)?;
        cursor.expect(":")?;
        cursor.skip_separators();
    }
    let mut insts = Vec::new();
    loop {
        let terminator_line = cursor.line();
        if is_at_label(cursor) || cursor.is_at("}") {
            return cursor.expected("a terminator such as `jump` or `return`");
        }
        let terminator = terminator(cursor)?;
        if terminator.is_none() {
            insts.push(instruction(cursor)?);
        }
        if !cursor.is_at_statement_end() {
            return cursor.expected("`;` or the end of the line");
        }
        cursor.skip_separators();
        if let Some(terminator) = terminator {
            return Ok(Block { line, label, params, hints, insts, terminator, terminator_line });
        }
    }
}

fn loop_hints(cursor: &mut Cursor) -> Result<LoopHints> {
    let mut hints = LoopHints::default();
    loop {
        if cursor.eat("unroll") {
            hints.unroll = Some(cursor.number("a count")?);
        } else if cursor.eat("visited") {
            hints.visited = Some(cursor.number("a percentage")?);
        } else if cursor.eat("asks") {
            let Ok(directives) = cursor.text("directives in quotes")?.parse() else {
                return cursor.expected("directives such as \"tile 32, threads\" before this");
            };
            hints.directives = directives;
        } else if cursor.eat("at") {
            hints.loc = Some(cursor.location()?);
        } else {
            return Ok(hints);
        }
    }
}

fn terminator(cursor: &mut Cursor) -> Result<Option<Terminator>> {
    Ok(Some(if cursor.eat("jump") {
        Terminator::Jump(edge(cursor)?)
    } else if cursor.eat("branch") {
        let condition = cursor.operand()?;
        cursor.comma()?;
        let then = edge(cursor)?;
        cursor.comma()?;
        Terminator::Branch(condition, [then, edge(cursor)?])
    } else if cursor.eat("switch") {
        switch(cursor)?
    } else if cursor.eat("return") {
        Terminator::Return(cursor.list(Cursor::operand)?)
    } else if cursor.eat("unreachable") {
        Terminator::Unreachable
    } else if cursor.eat("opaque_jump") {
        Terminator::Opaque(cursor.arguments()?, cursor.list(edge)?)
    } else {
        return Ok(None);
    }))
}

fn switch(cursor: &mut Cursor) -> Result<Terminator> {
    let value = cursor.operand()?;
    let (mut cases, mut edges) = (Vec::new(), Vec::new());
    loop {
        if !cursor.eat_comma() {
            return cursor.expected("`,` and another case, or `, else`");
        }
        if cursor.eat("else") {
            edges.push(edge(cursor)?);
            return Ok(Terminator::Switch(value, cases, edges));
        }
        cases.push(cursor.literal()?);
        cursor.expect("->")?;
        edges.push(edge(cursor)?);
    }
}

fn edge(cursor: &mut Cursor) -> Result<Edge> {
    let to = cursor.label()?;
    let args = if cursor.is_at("(") { cursor.arguments()? } else { Vec::new() };
    Ok(Edge { to, args })
}
