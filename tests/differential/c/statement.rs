//! Statements.

use polyloom::ir::{Block, Effects, Op, Type, Value};

use super::expression::Place;
use super::{BOOL, LONG, Number, Parsed, Translator};

impl Translator<'_> {
    pub(super) fn statement(&mut self) -> Parsed<()> {
        let outer = self.scope.len();
        match self.next() {
            "{" => {
                while !self.eat("}") {
                    self.statement()?;
                }
            }
            "if" => self.choice()?,
            "for" => self.for_loop()?,
            "while" => {
                self.expect("(")?;
                let test = self.skip_to(")")?;
                self.repeat(test, None)?;
            }
            word @ ("break" | "continue") => {
                let &(next, exit) = self.loops.last().ok_or("there is no loop")?;
                self.b.jump(if word == "break" { exit } else { next });
                self.end_of_path()?;
            }
            "return" => {
                let value = self.result.map(|number| self.expression_as(number)).transpose()?;
                self.b.ret(value.as_slice());
                self.end_of_path()?;
            }
            _ => {
                self.position -= 1;
                self.simple_statements()?;
                return self.expect(";");
            }
        }
        self.scope.truncate(outer);
        Ok(())
    }

    fn end_of_path(&mut self) -> Parsed<()> {
        self.start_block();
        self.expect(";")
    }

    fn start_block(&mut self) {
        let block = self.b.new_block();
        self.b.switch_to(block);
    }

    pub(super) fn fall_into(&mut self, block: Block) {
        self.b.jump(block);
        self.b.switch_to(block);
    }

    /// Declarations, assignments and calls, with commas between them.
    fn simple_statements(&mut self) -> Parsed<()> {
        let declared = self.number();
        while !matches!(self.peek(0), ";" | ")") {
            if let Some(number) = declared.filter(|_| self.peek(1) == "[") {
                self.local_array(number)?;
            } else if let Some(number) = declared {
                let name = self.next();
                self.expect("=")?;
                let value = self.expression_as(number)?;
                self.declare(name, number, value, Vec::new());
            } else if self.peek(1) == "(" {
                self.call_statement()?;
            } else {
                self.assignment()?;
            }
            self.eat(",");
        }
        Ok(())
    }

    fn local_array(&mut self, number: Number) -> Parsed<()> {
        let (name, shape) = (self.next(), self.shape(number)?);
        let bytes = self.scale(shape.rows.ok_or("an array has no extent")?, shape.strides[0]);
        let memory = self.b.call("malloc", Effects::Any, &[bytes], Some(Type::PTR)).unwrap();
        self.b.function_mut().values[memory].distinct = true;
        self.declare(name, number, memory, shape.strides);
        Ok(())
    }

    fn call_statement(&mut self) -> Parsed<()> {
        let name = self.next();
        self.expect("(")?;
        if name == "swap" {
            let first = self.binding()?.variable;
            self.expect(",")?;
            let second = self.binding()?.variable;
            let values = (self.b.get(first), self.b.get(second));
            self.b.set(first, values.1);
            self.b.set(second, values.0);
        } else if name == "free" {
            let array = self.binding()?.variable;
            let memory = self.b.get(array);
            self.b.call(name, Effects::Any, &[memory], None);
        } else if name.starts_with("mem") {
            self.bulk_operation(name == "memset")?;
        } else {
            self.b.call(name, Effects::Any, &[], None);
        }
        if name == "abort" {
            self.start_block();
        }
        self.expect(")")
    }

    fn bulk_operation(&mut self, fills: bool) -> Parsed<()> {
        let (to, number) = self.address()?;
        self.expect(",")?;
        let from = if fills {
            self.expression_as(Number { ty: Type::I8, signed: true })?
        } else {
            self.address()?.0
        };
        self.expect(",")?;
        let (count, width) =
            (self.expression_as(LONG)?, self.b.int(Type::I64, number.ty.lane_bytes().into()));
        let bytes = self.scale(count, width);
        self.b.effect(if fills { Op::MemSet } else { Op::MemMove }, &[to, from, bytes]);
        Ok(())
    }

    fn address(&mut self) -> Parsed<(Value, Number)> {
        self.expect("&")?;
        let Place::Element(address, number) = self.place()? else {
            return Err("a number has no address".into());
        };
        Ok((address, number))
    }

    fn assignment(&mut self) -> Parsed<()> {
        let place = self.place()?;
        let sign = self.next();
        let operand = if matches!(sign, "++" | "--") { self.int(1) } else { self.expression()? };
        let value = if sign == "=" {
            operand
        } else {
            let old = self.read(place);
            self.operate(sign.get(..1).ok_or("an assignment has no sign")?, old, operand)?
        };
        self.write(place, value);
        Ok(())
    }

    fn choice(&mut self) -> Parsed<()> {
        let [then, otherwise, join] = [(); 3].map(|()| self.b.new_block());
        self.expect("(")?;
        self.branch(then, otherwise)?;
        self.expect(")")?;
        self.b.switch_to(then);
        self.statement()?;
        self.b.jump(join);
        self.b.switch_to(otherwise);
        if self.eat("else") {
            self.statement()?;
        }
        self.fall_into(join);
        Ok(())
    }

    fn branch(&mut self, then: Block, otherwise: Block) -> Parsed<()> {
        let condition = self.expression_as(BOOL)?;
        self.b.branch(condition, then, otherwise);
        Ok(())
    }

    fn for_loop(&mut self) -> Parsed<()> {
        self.expect("(")?;
        let counter = self.peek(1);
        self.simple_statements()?;
        self.expect(";")?;
        let (test, step) = (self.skip_to(";")?, self.skip_to(")")?);
        let header = self.repeat(test, Some(step))?;
        self.counters.push((header, counter));
        Ok(())
    }

    /// Translates a loop's body, with the test and the step at these tokens. Gives its header.
    fn repeat(&mut self, test: usize, step: Option<usize>) -> Parsed<Block> {
        let [head, body, latch, exit] = [(); 4].map(|()| self.b.new_block());
        self.fall_into(head);
        self.at(test, |this| this.branch(body, exit))?;
        self.b.switch_to(body);
        self.loops.push((latch, exit));
        self.statement()?;
        self.loops.pop();
        self.fall_into(latch);
        step.map(|step| self.at(step, Self::simple_statements)).transpose()?;
        if self.rotated {
            self.at(test, |this| this.branch(body, exit))?;
        } else {
            self.b.jump(head);
        }
        self.b.switch_to(exit);
        Ok(if self.rotated { body } else { head })
    }

    /// Skips past `end`, and gives the position before.
    fn skip_to(&mut self, end: &str) -> Parsed<usize> {
        let (start, mut depth) = (self.position, 0);
        loop {
            match self.next() {
                token if token == end && depth == 0 => return Ok(start),
                "(" => depth += 1,
                ")" => depth -= 1,
                "" => return Err(format!("`{end}` is missing")),
                _ => {}
            }
        }
    }

    fn at(&mut self, position: usize, read: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let here = std::mem::replace(&mut self.position, position);
        read(self)?;
        self.position = here;
        Ok(())
    }
}
