//! Translates isl's preprocessed headers into Rust declarations.
//!
//! The headers are regular enough that this needs no C parser. A function with a type that we do
//! not know is left out, so a mistake here shows as a missing name, never as a wrong signature.

use std::collections::{BTreeMap, BTreeSet};

/// The Rust source for all objects, enums and functions in `headers`.
pub fn generate(headers: &str) -> String {
    let lines = headers.lines().filter(|line| !line.starts_with('#'));
    let text = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let statements: Vec<&str> = text.split(';').map(str::trim).collect();

    let enums: BTreeMap<_, _> = statements.iter().filter_map(|text| parse_enum(text)).collect();
    let functions: BTreeMap<_, _> =
        statements.iter().filter_map(|text| parse_function(text)).collect();
    let objects = functions.keys().filter_map(|name| name.strip_suffix("_copy"));
    let types = Types {
        objects: objects.filter(|name| functions.contains_key(&*format!("{name}_free"))).collect(),
        enums: enums.keys().copied().collect(),
    };

    let mut rust = String::new();
    for name in &types.objects {
        rust += &format!("object!({name}, {name}_copy, {name}_free);\n");
    }
    for (name, body) in &enums {
        rust += &format!("c_enum!({name} {{ {} }});\n", enumerators(body));
    }
    rust += "unsafe extern \"C\" {\n";
    for (name, function) in &functions {
        // `object!` declares these, since some of them lack their annotations.
        let owner = name.strip_suffix("_copy").or(name.strip_suffix("_free"));
        if !owner.is_some_and(|owner| types.objects.contains(owner))
            && let Some(signature) = types.signature(function)
        {
            rust += &format!("    pub fn {name}{signature};\n");
        }
    }
    rust + "}\n"
}

/// A C signature, as text.
struct Function<'a> {
    result: &'a str,
    parameters: &'a str,
}

/// Reads `result name(parameters)`.
fn parse_function(statement: &str) -> Option<(&str, Function<'_>)> {
    let (head, parameters) = statement.strip_suffix(')')?.split_once('(')?;
    let (result, name) = split_name(head)?;
    name.starts_with("isl_").then_some((name, Function { result, parameters }))
}

/// Reads `enum name { body }`.
fn parse_enum(statement: &str) -> Option<(&str, &str)> {
    let (name, body) = statement.strip_prefix("enum ")?.strip_suffix('}')?.split_once(" {")?;
    name.starts_with("isl_").then_some((name, body))
}

/// Gives every enumerator an explicit value.
fn enumerators(body: &str) -> String {
    let mut next = "0".to_owned();
    let mut rust = String::new();
    for item in body.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let (name, value) = match item.split_once(" = ") {
            Some((name, alias)) if alias.starts_with("isl_") => (name, format!("{alias}.0")),
            Some((name, number)) => (name, number.to_owned()),
            None => (item, next),
        };
        rust += &format!("{name} = {value}, ");
        next = format!("{name}.0 + 1");
    }
    rust
}

/// Splits `type name`.
fn split_name(declaration: &str) -> Option<(&str, &str)> {
    let declaration = declaration.trim();
    Some(declaration.split_at(declaration.rfind([' ', '*'])? + 1))
}

/// Splits at the commas outside parentheses.
fn split_parameters(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|parameter| !matches!(*parameter, "" | "void"))
}

/// The types that the headers define.
struct Types<'a> {
    objects: BTreeSet<&'a str>,
    enums: BTreeSet<&'a str>,
}

impl Types<'_> {
    /// `(a: A, b: B) -> R`.
    fn signature(&self, function: &Function) -> Option<String> {
        let parameters = split_parameters(function.parameters).map(|text| self.parameter(text));
        let parameters = parameters.collect::<Option<Vec<_>>>()?.join(", ");
        Some(match function.result.trim() {
            "void" => format!("({parameters})"),
            result => format!("({parameters}) -> {}", self.rust_type(result)?),
        })
    }

    fn parameter(&self, declaration: &str) -> Option<String> {
        if let Some((result, rest)) = declaration.split_once("(*") {
            let (name, rest) = rest.split_once(')')?;
            let parameters = rest.trim().strip_prefix('(')?.strip_suffix(')')?;
            let signature = self.signature(&Function { result, parameters })?;
            return Some(format!("r#{name}: unsafe extern \"C\" fn{signature}"));
        }
        let (c_type, name) = split_name(declaration)?;
        Some(format!("r#{name}: {}", self.rust_type(c_type)?))
    }

    fn rust_type(&self, c_type: &str) -> Option<String> {
        let spaced = c_type.replace('*', " * ");
        let words = spaced.split_whitespace().filter(|word| !matches!(*word, "struct" | "enum"));
        let is_object = |name| self.objects.contains(name);
        Some(match words.collect::<Vec<_>>()[..] {
            ["__isl_give", name, "*"] if is_object(name) => format!("Give<{name}>"),
            ["__isl_take", name, "*"] if is_object(name) => format!("Take<{name}>"),
            ["__isl_keep", name, "*"] if is_object(name) => format!("Keep<{name}>"),
            [name, "*"] if is_object(name) => format!("*mut {name}"),
            [name] if self.enums.contains(name) => name.into(),
            [name @ ("isl_bool" | "isl_stat" | "isl_size")] => name.into(),
            ["isl_ctx", "*"] | ["__isl_keep", "isl_ctx", "*"] => "*mut isl_ctx".into(),
            ["__isl_give", "char", "*"] => "GiveStr".into(),
            ["const", "char", "*"] | ["__isl_keep", "const", "char", "*"] => "*const c_char".into(),
            ["void", "*"] => "*mut c_void".into(),
            ["int"] => "c_int".into(),
            ["unsigned"] | ["unsigned", "int"] => "c_uint".into(),
            ["long"] => "c_long".into(),
            ["unsigned", "long"] => "c_ulong".into(),
            _ => return None,
        })
    }
}
