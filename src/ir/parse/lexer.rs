//! Cuts text into tokens.

use std::fmt;

use super::{Result, error};
use crate::ir::syntax::is_name_char;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// A keyword, type or label.
    Word(String),
    /// `%name`
    Local(String),
    /// `@name`
    Global(String),
    /// Anything that starts with a digit.
    Number(String),
    /// `"text"`
    Text(String),
    Punct(&'static str),
    Newline,
    End,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Word(text) | Token::Number(text) => write!(f, "`{text}`"),
            Token::Local(name) => write!(f, "`%{name}`"),
            Token::Global(name) => write!(f, "`@{name}`"),
            Token::Text(text) => write!(f, "{text:?}"),
            Token::Punct(text) => write!(f, "`{text}`"),
            Token::Newline => f.write_str("the end of the line"),
            Token::End => f.write_str("the end of the text"),
        }
    }
}

const PUNCTUATION: [&str; 14] =
    ["->", "(", ")", "[", "]", "{", "}", ",", ":", ";", "=", "+", "-", "*"];

/// The tokens of `text`, each with its line. The last is `End`.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, usize)>> {
    let mut tokens = Vec::new();
    let mut lexer = Lexer { rest: "", line: 0 };
    for line in text.strip_prefix('\u{feff}').unwrap_or(text).lines() {
        lexer = Lexer { rest: line, line: lexer.line + 1 };
        while let Some(token) = lexer.token()? {
            tokens.push((token, lexer.line));
        }
        tokens.push((Token::Newline, lexer.line));
    }
    tokens.push((Token::End, lexer.line.max(1)));
    Ok(tokens)
}

/// Reads one line.
struct Lexer<'a> {
    rest: &'a str,
    line: usize,
}

impl Lexer<'_> {
    fn token(&mut self) -> Result<Option<Token>> {
        self.rest = self.rest.trim_start();
        let Some(first) = self.rest.chars().next().filter(|_| !self.rest.starts_with("//")) else {
            return Ok(None);
        };
        Ok(Some(match first {
            '%' => Token::Local(self.name_after("%")?),
            '@' => Token::Global(self.name_after("@")?),
            '"' => Token::Text(self.text()?),
            '0'..='9' => Token::Number(self.number()),
            _ if is_name_char(first) => Token::Word(self.word()),
            _ => match PUNCTUATION.into_iter().find(|punct| self.eat(punct)) {
                Some(punct) => Token::Punct(punct),
                None => return error(self.line, format!("unexpected character {first:?}")),
            },
        }))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn word(&mut self) -> String {
        let end = self.rest.find(|c| !is_name_char(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        word.to_owned()
    }

    fn name_after(&mut self, sigil: &str) -> Result<String> {
        self.eat(sigil);
        match self.rest.chars().next() {
            Some('"') => self.text(),
            Some(c) if is_name_char(c) => Ok(self.word()),
            _ => error(self.line, format!("expected a name after `{sigil}`")),
        }
    }

    fn number(&mut self) -> String {
        let mut number = self.word();
        if number.ends_with(['e', 'E'])
            && !number.starts_with("0x")
            && let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign))
        {
            number += sign;
            number += &self.word();
        }
        number
    }

    /// A string with Rust's escapes, which is what `{:?}` prints.
    fn text(&mut self) -> Result<String> {
        self.eat("\"");
        let mut text = String::new();
        loop {
            match self.char() {
                Some('"') => return Ok(text),
                Some('\\') => match self.escape() {
                    Some(c) => text.push(c),
                    None => return error(self.line, "unknown escape in a string"),
                },
                Some(c) => text.push(c),
                None => return error(self.line, "the string is not closed"),
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        match self.char()? {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            '0' => Some('\0'),
            c @ ('\\' | '"' | '\'') => Some(c),
            'u' => {
                let (digits, rest) = self.rest.strip_prefix('{')?.split_once('}')?;
                self.rest = rest;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)
            }
            _ => None,
        }
    }
}
