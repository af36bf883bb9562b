//! A front end for a little of C, so that tests read like the programs that they stand for.
//!
//! It takes one function, whose parameters are numbers and arrays with all their extents, such as
//! `double A[restrict n][m]`. Statements are those of C without `switch` and `goto`; assignments are
//! statements, not expressions. `min`, `max`, `select` and `swap` (of two arrays) are built in.
//! `double *A[n][m]` stands for a table of `n` pointers to rows of `m` elements. `memset`, `memcpy`
//! and `memmove` take addresses such as `&A[i][0]`, and a number of elements, not of bytes.
//! A local array comes from `malloc`, and `free` gives it back.
//! Like clang, it marks signed arithmetic `nsw` and contracts `a * b + c`.

mod expression;
mod statement;

use polyloom::ir::{Block, Builder, Function, Type, Value, Variable};

type Parsed<T> = Result<T, String>;

/// A type of C.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number {
    pub ty: Type,
    pub signed: bool,
}

const INT: Number = Number { ty: Type::I32, signed: true };
const LONG: Number = Number { ty: Type::I64, signed: true };
const BOOL: Number = Number { ty: Type::I1, signed: false };

/// A parameter of the function.
#[derive(Clone)]
pub struct Param {
    pub name: String,
    /// For an array, the type of its elements.
    pub number: Number,
    pub is_array: bool,
    /// The array is reached through a table of pointers to its rows.
    pub has_table: bool,
}

/// A translated function.
pub struct Translation {
    pub function: Function,
    pub params: Vec<Param>,
    /// From the same parameters, the number of elements and of rows in each of the arrays.
    pub lengths: Function,
}

/// Translates `source`. With `rotated`, loops test at the bottom, behind a guard.
pub fn translate(source: &str, rotated: bool) -> Parsed<Translation> {
    let tokens = tokenize(source);
    let mut lengths = Translator::new(&tokens, rotated)?;
    let counts = lengths.parameters()?;
    lengths.b.function_mut().results = vec![Type::I64; counts.len()];
    lengths.b.ret(&counts);

    let mut body = Translator::new(&tokens, rotated)?;
    body.parameters()?;
    body.statement()?;
    if body.result.is_none() {
        body.b.ret(&[]);
    }
    let mut function = body.b.finish();
    for (header, name) in body.counters {
        let counter = function.blocks[header].params.first().copied();
        counter.into_iter().for_each(|value| function.values[value].name = Some(name.into()));
    }
    Ok(Translation { function, params: body.params, lengths: lengths.b.finish() })
}

fn tokenize(source: &str) -> Vec<&str> {
    const LONG_SIGNS: &str = "<= >= == != && || << >> ++ -- += -= *= /= ^= |= &=";
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    let (mut rest, mut tokens) = (source.trim_start(), Vec::new());
    while !rest.is_empty() {
        let length = match rest.find(|c| !is_word(c)).unwrap_or(rest.len()) {
            0 if LONG_SIGNS.split(' ').any(|sign| rest.starts_with(sign)) => 2,
            length => length.max(1),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

fn number_named(name: &str) -> Option<Number> {
    let (ty, signed) = match name {
        "int8_t" => (Type::I8, true),
        "uint8_t" => (Type::I8, false),
        "short" => (Type::I16, true),
        "uint16_t" => (Type::I16, false),
        "int" => (Type::I32, true),
        "unsigned" => (Type::I32, false),
        "long" => (Type::I64, true),
        "size_t" => (Type::I64, false),
        "float" => (Type::F32, true),
        "double" => (Type::F64, true),
        _ => return None,
    };
    Some(Number { ty, signed })
}

#[derive(Clone)]
struct Binding<'a> {
    name: &'a str,
    /// A number, or the address of an array.
    variable: Variable,
    number: Number,
    /// For each dimension, the bytes from one element to the next.
    strides: Vec<Value>,
}

struct Shape {
    strides: Vec<Value>,
    /// The number of elements.
    count: Value,
    /// The first extent; none for a number.
    rows: Option<Value>,
}

struct Translator<'a> {
    tokens: &'a [&'a str],
    position: usize,
    rotated: bool,
    b: Builder,
    result: Option<Number>,
    params: Vec<Param>,
    scope: Vec<Binding<'a>>,
    /// Where `continue` and `break` go.
    loops: Vec<(Block, Block)>,
    /// The header and the counter's name of each `for` loop.
    counters: Vec<(Block, &'a str)>,
}

impl<'a> Translator<'a> {
    /// Reads up to the first parameter.
    fn new(tokens: &'a [&'a str], rotated: bool) -> Parsed<Translator<'a>> {
        let [result, name, "(", ..] = tokens else { return Err("no function".into()) };
        let result = number_named(result);
        let results = Vec::from_iter(result.map(|number| number.ty));
        Ok(Translator {
            tokens,
            position: 3,
            rotated,
            b: Builder::new(*name, &[], &results),
            result,
            params: Vec::new(),
            scope: Vec::new(),
            loops: Vec::new(),
            counters: Vec::new(),
        })
    }

    /// Declares the parameters, and gives the number of elements and of rows in each array.
    fn parameters(&mut self) -> Parsed<Vec<Value>> {
        let mut lengths = Vec::new();
        while !self.eat(")") {
            let number = self.number().ok_or("a parameter has no type")?;
            let (has_table, name) = (self.eat("*"), self.next());
            let distinct = self.peek(1) == "restrict";
            let Shape { mut strides, count, rows } = self.shape(number)?;
            let is_array = rows.is_some();
            lengths.extend(rows.into_iter().flat_map(|rows| [count, rows]));
            if has_table {
                strides[0] = self.b.int(Type::I64, 8);
            }
            let function = self.b.function_mut();
            let ty = if is_array { Type::PTR } else { number.ty };
            let value = function.add_param(function.entry(), ty);
            function.values[value].distinct = distinct;
            function.values[value].name = Some(name.into());
            self.declare(name, number, value, strides);
            self.params.push(Param { name: name.into(), number, is_array, has_table });
            self.eat(",");
        }
        Ok(lengths)
    }

    /// Reads the extents, if any, of an array of `number`.
    fn shape(&mut self, number: Number) -> Parsed<Shape> {
        let mut extents = Vec::new();
        while self.eat("[") {
            self.eat("restrict");
            extents.push(self.expression_as(LONG)?);
            self.expect("]")?;
        }
        let (mut strides, mut count) = (Vec::new(), self.b.int(Type::I64, 1));
        for &extent in extents.iter().rev() {
            let bytes = self.b.int(Type::I64, number.ty.lane_bytes().into());
            strides.insert(0, self.scale(count, bytes));
            count = self.scale(extent, count);
        }
        Ok(Shape { strides, count, rows: extents.first().copied() })
    }

    fn declare(&mut self, name: &'a str, number: Number, value: Value, strides: Vec<Value>) {
        let variable = self.b.variable(self.b.ty(value));
        self.b.set(variable, value);
        self.scope.push(Binding { name, variable, number, strides });
    }

    fn binding(&mut self) -> Parsed<Binding<'a>> {
        let name = self.next();
        let found = self.scope.iter().rfind(|binding| binding.name == name);
        found.cloned().ok_or_else(|| format!("`{name}` is not declared"))
    }

    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.position + ahead).copied().unwrap_or("")
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek(0);
        self.position += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek(0) == token;
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        let found = self.eat(token).then_some(());
        found.ok_or_else(|| format!("expected `{token}`, not `{}`", self.peek(0)))
    }

    fn number(&mut self) -> Option<Number> {
        number_named(self.peek(0)).inspect(|_| self.position += 1)
    }
}
