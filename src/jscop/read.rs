//! From bytes to a description. Each error names its key.

use std::io::Read;

use serde_json::Value;

use crate::ir::Type;
use crate::poly::notation::quoted;
use crate::poly::{Access, Array, Description, Error, Statement};

/// LLVM's names for the types of elements.
pub(super) const TYPES: [(&str, Type); 8] = [
    ("double", Type::F64),
    ("float", Type::F32),
    ("i64", Type::I64),
    ("i32", Type::I32),
    ("i16", Type::I16),
    ("i8", Type::I8),
    ("i1", Type::I1),
    ("ptr", Type::PTR),
];

const MAX_BYTES: usize = 4 << 20;
const WHOLE_FILE: &str = "the file";

pub(super) fn json(source: impl Read) -> Result<Value, Error> {
    let mut bytes = Vec::new();
    (source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::invalid(WHOLE_FILE, format!("it cannot be read: {error}")))?;
    if bytes.len() > MAX_BYTES {
        let cause = format!("it is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Error::invalid(WHOLE_FILE, cause));
    }
    // This follows a byte-order mark, and drops it.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(Error::invalid(WHOLE_FILE, "it is not text in UTF-8"));
    }
    serde_json::from_str(&text)
        .map_err(|error| Error::invalid(WHOLE_FILE, format!("it is not JSON: {error}")))
}

pub(super) fn description(json: &Value) -> Result<Description, Error> {
    let root = Field { key: String::new(), value: json };
    let arrays = root.optional("arrays")?.map_or(Ok(Vec::new()), |all| all.list(array))?;
    let context = root.get("context")?.text()?;
    Ok(Description { context, arrays, statements: root.get("statements")?.list(statement)? })
}

fn array(field: Field) -> Result<Array, Error> {
    let ty = field.get("type")?.text()?;
    let ty = TYPES.iter().find(|(name, _)| *name == ty).map_or(Type::PTR, |(_, ty)| *ty);
    let size = |size: Field| match size.value.as_u64() {
        Some(number) => Ok(Some(number)),
        None => Ok(size.text()?.trim().parse().ok()),
    };
    let sizes = field.get("sizes")?.list(size)?;
    Ok(Array { name: field.get("name")?.text()?, element_bytes: ty.lane_bytes(), sizes })
}

fn statement(field: Field) -> Result<Statement, Error> {
    Ok(Statement {
        domain: field.get("domain")?.text()?,
        schedule: field.get("schedule")?.text()?,
        accesses: field.get("accesses")?.list(access)?,
    })
}

fn access(field: Field) -> Result<Access, Error> {
    let kind = field.get("kind")?;
    let writes = match kind.text()?.as_str() {
        "read" => false,
        "write" => true,
        other => return Err(kind.error(format!("{} is neither `read` nor `write`", quoted(other)))),
    };
    Ok(Access { writes, relation: field.get("relation")?.text()? })
}

/// A value, and the path to it.
struct Field<'a> {
    key: String,
    value: &'a Value,
}

impl<'a> Field<'a> {
    fn error(&self, cause: impl Into<String>) -> Error {
        Error::invalid(if self.key.is_empty() { WHOLE_FILE } else { &self.key }, cause)
    }

    fn key_of(&self, name: &str) -> String {
        if self.key.is_empty() { name.into() } else { format!("{}.{name}", self.key) }
    }

    fn optional(&self, name: &str) -> Result<Option<Field<'a>>, Error> {
        let object = self.value.as_object().ok_or_else(|| self.error("it must be an object"))?;
        let value = object.get(name).filter(|value| !value.is_null());
        Ok(value.map(|value| Field { key: self.key_of(name), value }))
    }

    fn get(&self, name: &str) -> Result<Field<'a>, Error> {
        self.optional(name)?.ok_or_else(|| Error::invalid(self.key_of(name), "the key is missing"))
    }

    fn text(&self) -> Result<String, Error> {
        self.value.as_str().map(Into::into).ok_or_else(|| self.error("it must be a string"))
    }

    fn list<T>(&self, read: impl Fn(Field<'a>) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let values = self.value.as_array().ok_or_else(|| self.error("it must be a list"))?;
        let field = |(position, value)| Field { key: format!("{}[{position}]", self.key), value };
        values.iter().enumerate().map(field).map(read).collect()
    }
}
