//! Names for nests that stay the same from one build to the next.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A hash of a nest's file, function and position. It prints as eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct NestId(u32);

/// The ids from one to another, both included; or none at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct NestRange(pub Option<(NestId, NestId)>);

impl NestId {
    /// The id of the nest at `position` among those of the function `symbol`.
    pub fn new(file: &str, symbol: &str, position: usize) -> NestId {
        let key = format!("{file}\0{symbol}\0{position}");
        NestId(xxhash_rust::xxh3::xxh3_64(key.as_bytes()) as u32)
    }
}

impl NestRange {
    pub fn contains(self, id: NestId) -> bool {
        self.0.is_some_and(|(first, last)| (first..=last).contains(&id))
    }
}

impl Display for NestId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl From<NestId> for String {
    fn from(id: NestId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for NestId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<NestId, Self::Error> {
        let id = u32::from_str_radix(&text, 16);
        id.map(NestId).map_err(|_| "expected an id from the report, two as FIRST-LAST, or `none`")
    }
}

impl Display for NestRange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => write!(f, "none"),
            Some((first, last)) if first == last => write!(f, "{first}"),
            Some((first, last)) => write!(f, "{first}-{last}"),
        }
    }
}

impl FromStr for NestRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<NestRange, Self::Err> {
        if text == "none" {
            return Ok(NestRange(None));
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Ok(NestRange(Some((first.to_owned().try_into()?, last.to_owned().try_into()?))))
    }
}

impl From<NestRange> for String {
    fn from(range: NestRange) -> String {
        range.to_string()
    }
}

impl TryFrom<String> for NestRange {
    type Error = &'static str;

    fn try_from(text: String) -> Result<NestRange, Self::Error> {
        text.parse()
    }
}
