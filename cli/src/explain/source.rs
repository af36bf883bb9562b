//! The files that nests are in, and the way from clang's lines and columns to their text.

use std::collections::HashMap;
use std::ops::Range;

use polyloom::ir::SourceLoc;
use polyloom_protocol::Record;

/// The files that could be read, by their names in the verdicts.
pub struct Sources(HashMap<String, Source>);

pub struct Source {
    /// With plain line ends, and no byte-order mark.
    pub text: String,
    /// Each line's bytes, by which clang counts columns, and its place in the text.
    lines: Vec<(Vec<u8>, Range<usize>)>,
}

impl Sources {
    pub fn of(nests: &[Record]) -> Sources {
        let mut files = HashMap::new();
        for file in nests.iter().filter_map(|nest| nest.file.as_ref()) {
            if !files.contains_key(file) {
                files.extend(std::fs::read(file).ok().map(|it| (file.clone(), Source::new(&it))));
            }
        }
        Sources(files)
    }

    pub fn get(&self, nest: &Record) -> Option<&Source> {
        self.0.get(nest.file.as_ref()?)
    }
}

fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned()
}

impl Source {
    fn new(bytes: &[u8]) -> Source {
        let mut source = Source { text: String::new(), lines: Vec::new() };
        // As for clang, a line ends in LF, CR LF or CR.
        let lines = bytes
            .split(|&byte| byte == b'\n')
            .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
        for line in lines.map(<[u8]>::trim_ascii_end) {
            let start = source.text.len();
            source.text += &decode(line);
            source.lines.push((line.to_vec(), start..source.text.len()));
            source.text.push('\n');
        }
        source
    }

    /// Counted from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        Some(&self.text[self.lines.get(number.checked_sub(1)? as usize)?.1.clone()])
    }

    /// The word at `loc`, with the brackets that follow it on its line: a loop's head, or a call.
    /// For an operator, it is the whole expression around it.
    pub fn span(&self, loc: &SourceLoc) -> Option<Range<usize>> {
        let (bytes, line) = self.lines.get(loc.line.checked_sub(1)? as usize)?;
        let before = match loc.column.checked_sub(1) {
            Some(count) => bytes.get(..count as usize)?,
            None => &bytes[..bytes.len() - bytes.trim_ascii_start().len()],
        };
        let start = line.start + decode(before).len();
        let (before, rest) = (self.text.get(line.start..start)?, self.text.get(start..line.end)?);
        let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        if word == 0 {
            let left = before.rfind(ends_operand(")]", "([")).map_or(0, |end| end + 1);
            let right = rest.find(ends_operand("([", ")]")).unwrap_or(rest.len()).max(1);
            let right = rest[..rest.ceil_char_boundary(right)].trim_end();
            return Some(start - before[left..].trim_start().len()..start + right.len());
        }
        let mut depth = 0;
        let closes = |it: char| {
            depth += i32::from("([".contains(it)) - i32::from(")]".contains(it));
            depth == 0 && ")]".contains(it)
        };
        let length = match rest[word..].trim_start().chars().next() {
            Some('(' | '[') => rest.find(closes).map_or(rest.len(), |end| end + 1),
            _ => word,
        };
        Some(start..start + length)
    }
}

/// Finds the first character past an operand, going away from its operator. The head of a loop or an
/// `if` is no part of it, and shows by a word that follows its `)`.
fn ends_operand(opening: &'static str, closing: &'static str) -> impl FnMut(char) -> bool {
    let (mut depth, mut is_beside_word) = (0, false);
    move |it| {
        let is_head = it == ')' && is_beside_word;
        if !it.is_whitespace() {
            is_beside_word = it.is_alphanumeric() || it == '_';
        }
        if depth == 0 && (is_head || closing.contains(it) || ";,{}".contains(it)) {
            return true;
        }
        depth += i32::from(opening.contains(it)) - i32::from(closing.contains(it));
        false
    }
}
