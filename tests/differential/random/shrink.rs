//! Makes a failing program smaller, one edit of its text at a time.

/// The smallest program found that still `fails`. Edits may give text that is not valid.
pub fn shrink(source: &str, fails: impl Fn(&str) -> bool) -> String {
    let (mut best, mut next) = (source.to_owned(), 0);
    // Edits that did not help are not tried again until all later ones have been.
    let mut fruitless = 0;
    loop {
        let edits = edits(&best);
        if fruitless >= edits.len() {
            return best;
        }
        next %= edits.len();
        if fails(&edits[next]) {
            (best, fruitless) = (edits[next].clone(), 0);
        } else {
            (next, fruitless) = (next + 1, fruitless + 1);
        }
    }
}

/// `source` without a loop, a statement, a condition or an operand. Each is shorter.
fn edits(source: &str) -> Vec<String> {
    let body = source.find('\n').unwrap_or(0);
    let replace =
        |start: usize, end: usize, with: &str| [&source[..start], with, &source[end..]].concat();
    let mut edits = Vec::new();
    for (start, _) in source.match_indices('\n') {
        let Some(line) = source[start + 1..].lines().next() else { continue };
        let end = start + 1 + line.len();
        if line.ends_with('{') {
            edits.extend(closing(source, end - 1).map(|end| replace(start, end, "")));
        } else if line.ends_with(';') && !line.contains("return") {
            edits.push(replace(start, end, ""));
        }
    }
    for (start, _) in source.match_indices('(').filter(|&(start, _)| start > body) {
        let Some(end) = closing(source, start) else { continue };
        if source[..start].ends_with("if ") {
            edits.push(replace(start - 3, end + 1, ""));
        } else if !source[..start].ends_with("for ") {
            let name = source[..start].trim_end_matches(char::is_alphabetic).len();
            edits.extend(operands(&source[start + 1..end - 1]).map(|it| replace(name, end, it)));
        }
    }
    edits
}

/// The position after the bracket that matches the one at `start`.
fn closing(text: &str, start: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |letter: char| {
        depth += nesting(letter);
        depth == 0
    };
    text[start..].find(closes).map(|offset| start + offset + 1)
}

fn nesting(letter: char) -> i32 {
    i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter))
}

fn operands(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let separates = move |letter: char| {
        depth += nesting(letter);
        depth == 0 && "+-*/,&|?:".contains(letter)
    };
    text.split(separates).map(str::trim).filter(|operand| !operand.is_empty())
}

#[test]
fn keeps_only_what_the_failure_needs() {
    let source = "void f() {\n  for (;;) {\n    s = 1;\n  }\n  if (a) u = min(a, (X[0] + s));\n}";
    assert_eq!(shrink(source, |text| text.contains("X[0]")), "void f() {\n  u = X[0];\n}");
}
