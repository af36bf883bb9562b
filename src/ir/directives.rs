//! What the user asks of one loop, and the words for it.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

const MAX_NUMBER: u32 = 1 << 20;

/// What the user asks of one loop. `None` leaves the choice to the optimizer.
///
/// It parses from, and prints as, words such as `tile 32, threads`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    /// `on`, `off`: whether it may be optimized.
    pub enabled: Option<bool>,
    /// `threads`, `no-threads`: overrides [`Options::threads`](crate::Options) for its nest.
    pub threads: Option<bool>,
    /// `tile N`: cut it into tiles of this many iterations.
    pub tile: Option<u32>,
    /// `unroll N`, `unroll all`: repeat its body so often, or [`Directives::ALL`].
    pub unroll: Option<u32>,
    /// `jam N`: this many iterations share each step of the loops inside.
    pub jam: Option<u32>,
    /// `distribute`, `no-distribute`: whether its statements get loops of their own.
    pub distribute: Option<bool>,
    /// `no-vectorize`: none of its statements runs in vectors.
    pub scalar: bool,
}

/// Words that are not [`Directives`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadDirective {
    /// This word means nothing.
    #[error(
        "`{0}` is not a directive; the directives are on, off, threads, no-threads, tile N, \
         unroll N, jam N, distribute, no-distribute and no-vectorize"
    )]
    Unknown(String),
    /// This word lacks its number.
    #[error("`{0}` must be followed by a number from 1 to {MAX_NUMBER}")]
    Number(String),
}

impl Directives {
    /// The value of `unroll` that stands for every iteration, if their number is a constant.
    pub const ALL: u32 = 0;

    /// Whether nothing is asked.
    pub fn is_empty(&self) -> bool {
        *self == Directives::default()
    }

    /// Whether it asks for another order, and does not just rule some out.
    pub fn reorders(&self) -> bool {
        self.tile.is_some() || self.jam > Some(1) || self.distribute == Some(true)
    }

    /// These, and `others` where these are silent.
    pub fn or(self, others: Directives) -> Directives {
        Directives {
            enabled: self.enabled.or(others.enabled),
            threads: self.threads.or(others.threads),
            tile: self.tile.or(others.tile),
            unroll: self.unroll.or(others.unroll),
            jam: self.jam.or(others.jam),
            distribute: self.distribute.or(others.distribute),
            scalar: self.scalar || others.scalar,
        }
    }
}

impl FromStr for Directives {
    type Err = BadDirective;

    fn from_str(text: &str) -> Result<Directives, BadDirective> {
        let separates = |it: char| it.is_whitespace() || it == ',' || it == '=';
        let mut words = text.split(separates).filter(|word| !word.is_empty()).peekable();
        let mut all = Directives::default();
        while let Some(word) = words.next() {
            if word == "unroll" && words.next_if_eq(&"all").is_some() {
                all.unroll = Some(Directives::ALL);
                continue;
            }
            let mut number = || {
                let number = words.next().and_then(|it| it.parse().ok());
                number
                    .filter(|it| (1..=MAX_NUMBER).contains(it))
                    .ok_or_else(|| BadDirective::Number(word.into()))
            };
            match word {
                "on" | "off" => all.enabled = Some(word == "on"),
                "threads" | "no-threads" => all.threads = Some(word == "threads"),
                "tile" => all.tile = Some(number()?),
                "unroll" => all.unroll = Some(number()?),
                "jam" => all.jam = Some(number()?),
                "distribute" | "no-distribute" => all.distribute = Some(word == "distribute"),
                "no-vectorize" => all.scalar = true,
                _ => return Err(BadDirective::Unknown(word.into())),
            }
        }
        Ok(all)
    }
}

impl Display for Directives {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let either = |choice: Option<bool>, yes: &str, no: &str| {
            choice.map(|choice| String::from(if choice { yes } else { no }))
        };
        let words = [
            either(self.enabled, "on", "off"),
            either(self.threads, "threads", "no-threads"),
            self.tile.map(|size| format!("tile {size}")),
            self.unroll.map(|times| match times {
                Directives::ALL => "unroll all".into(),
                _ => format!("unroll {times}"),
            }),
            self.jam.map(|rows| format!("jam {rows}")),
            either(self.distribute, "distribute", "no-distribute"),
            self.scalar.then(|| "no-vectorize".into()),
        ];
        f.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_print_as_they_parse() {
        for text in [
            "",
            "on, threads, tile 32, unroll all, jam 4, distribute, no-vectorize",
            "off, no-threads, unroll 1, no-distribute",
        ] {
            assert_eq!(text.parse::<Directives>().unwrap().to_string(), text);
        }
        assert_eq!(
            " tile=8\tthreads".parse::<Directives>().unwrap().to_string(),
            "threads, tile 8"
        );
    }

    #[test]
    fn bad_words_are_named() {
        assert_eq!("tiles 8".parse::<Directives>(), Err(BadDirective::Unknown("tiles".into())));
        for text in ["tile", "tile 0", "tile -4", "tile 99999999999", "tile off"] {
            assert_eq!(text.parse::<Directives>(), Err(BadDirective::Number("tile".into())));
        }
    }
}
