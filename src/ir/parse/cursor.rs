//! A position in the tokens, and the small phrases that the whole grammar uses.

use std::str::FromStr;

use super::lexer::Token;
use super::literal::Literal;
use super::tree::{Marks, Operand};
use super::{Result, error};
use crate::ir::syntax::SCALARS;
use crate::ir::{SourceLoc, Type};

pub(super) struct Cursor {
    /// Never empty: the last is `End`, and the cursor does not move past it.
    tokens: Vec<(Token, usize)>,
    position: usize,
}

impl Cursor {
    pub(super) fn new(tokens: Vec<(Token, usize)>) -> Cursor {
        Cursor { tokens, position: 0 }
    }

    pub(super) fn line(&self) -> usize {
        self.tokens[self.position].1
    }

    /// The token `ahead` places on.
    pub(super) fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.position + ahead).map_or(&Token::End, |(token, _)| token)
    }

    /// Moves past the next token if `read` makes something of it.
    pub(super) fn take<T>(&mut self, read: impl FnOnce(&Token) -> Option<T>) -> Option<T> {
        let found = read(self.peek(0))?;
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        Some(found)
    }

    /// Like `take`, but `what` must come.
    pub(super) fn need<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&Token) -> Option<T>,
    ) -> Result<T> {
        self.take(read).map_or_else(|| self.expected(what), Ok)
    }

    pub(super) fn expected<T>(&self, what: &str) -> Result<T> {
        error(self.line(), format!("expected {what}, found {}", self.peek(0)))
    }

    /// Whether the next token is this keyword or punctuation.
    pub(super) fn is_at(&self, text: &str) -> bool {
        match self.peek(0) {
            Token::Word(word) => word == text,
            Token::Punct(punct) => *punct == text,
            _ => false,
        }
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.is_at(text) && self.take(|_| Some(())).is_some()
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub(super) fn skip_newlines(&mut self) {
        while self.take(|token| (*token == Token::Newline).then_some(())).is_some() {}
    }

    pub(super) fn skip_separators(&mut self) {
        self.skip_newlines();
        while self.eat(";") {
            self.skip_newlines();
        }
    }

    pub(super) fn is_at_statement_end(&self) -> bool {
        matches!(self.peek(0), Token::Newline | Token::End | Token::Punct(";" | "}"))
    }

    /// A comma, after which the line may break.
    pub(super) fn eat_comma(&mut self) -> bool {
        let found = self.eat(",");
        if found {
            self.skip_newlines();
        }
        found
    }

    pub(super) fn comma(&mut self) -> Result<()> {
        if self.eat_comma() { Ok(()) } else { self.expected("`,`") }
    }

    /// Items with commas between them, up to the end of the statement.
    pub(super) fn list<T>(&mut self, item: impl Fn(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut more = !self.is_at_statement_end();
        while more {
            items.push(item(self)?);
            more = self.eat_comma();
        }
        Ok(items)
    }

    /// Items with commas between them, in brackets.
    pub(super) fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl Fn(&mut Cursor) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        self.skip_newlines();
        let mut items = Vec::new();
        while !self.is_at(close) {
            items.push(item(self)?);
            if !self.eat_comma() {
                break;
            }
        }
        self.expect(close)?;
        Ok(items)
    }

    /// The one of `choices` whose name comes next.
    pub(super) fn choice<T: Copy>(
        &mut self,
        choices: &[T],
        name: impl Fn(T) -> &'static str,
    ) -> Option<T> {
        choices.iter().copied().find(|&choice| self.eat(name(choice)))
    }

    pub(super) fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.need(what, |token| match token {
            Token::Number(digits) => digits.parse().ok(),
            _ => None,
        })
    }

    pub(super) fn text(&mut self, what: &str) -> Result<String> {
        self.need(what, |token| match token {
            Token::Text(text) => Some(text.clone()),
            _ => None,
        })
    }

    pub(super) fn label(&mut self) -> Result<String> {
        self.need("a label", |token| match token {
            Token::Word(name) | Token::Text(name) => Some(name.clone()),
            _ => None,
        })
    }

    pub(super) fn global(&mut self) -> Result<String> {
        self.need("a function such as `@f`", |token| match token {
            Token::Global(name) => Some(name.clone()),
            _ => None,
        })
    }

    pub(super) fn try_local(&mut self) -> Option<String> {
        self.take(|token| match token {
            Token::Local(name) => Some(name.clone()),
            _ => None,
        })
    }

    pub(super) fn try_type(&mut self) -> Option<Type> {
        self.take(|token| {
            let Token::Word(word) = token else { return None };
            let (name, lanes) = word.split_once('x').unwrap_or((word, "1"));
            let &(scalar, _) = SCALARS.iter().find(|(_, known)| *known == name)?;
            Some(Type { scalar, lanes: lanes.parse().ok().filter(|&lanes| lanes > 0)? })
        })
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        self.try_type().map_or_else(|| self.expected("a type"), Ok)
    }

    pub(super) fn literal(&mut self) -> Result<Literal> {
        let negative = self.eat("-");
        self.need("a value", |token| Literal::new(negative, token))
    }

    pub(super) fn operand(&mut self) -> Result<Operand> {
        if let Some(name) = self.try_local() {
            return Ok(Operand::Named(name));
        }
        let literal = self.literal()?;
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        Ok(Operand::Constant(literal, ty))
    }

    /// Operands in parentheses.
    pub(super) fn arguments(&mut self) -> Result<Vec<Operand>> {
        self.enclosed(["(", ")"], Cursor::operand)
    }

    /// Adds the next word to `marks` if it is one.
    pub(super) fn eat_mark(&mut self, marks: &mut Marks) -> bool {
        if self.eat("distinct") {
            marks.distinct = true;
        } else if self.eat("constant") {
            marks.constant = true;
        } else {
            return false;
        }
        true
    }

    /// What follows `at`.
    pub(super) fn location(&mut self) -> Result<SourceLoc> {
        self.expect("(")?;
        let file = self.text("a file name in quotes")?.into();
        self.comma()?;
        let line = self.number("a line")?;
        let column = if self.eat_comma() { self.number("a column")? } else { 0 };
        self.expect(")")?;
        Ok(SourceLoc { file, line, column })
    }
}
