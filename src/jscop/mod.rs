//! jscop, Polly's JSON format for the polyhedral model of a region.
//!
//! ```
//! use polyloom::jscop::Jscop;
//! use polyloom::poly::Model;
//!
//! let mut file = Jscop::read(r#"{
//!   "context": "{ : }",
//!   "statements": [{
//!     "domain": "{ S[i, j] : 0 <= i, j < 100 }",
//!     "schedule": "{ S[i, j] -> [i, j] }",
//!     "accesses": [{ "kind": "write", "relation": "{ S[i, j] -> A[j, i] }" }]
//!   }]
//! }"#.as_bytes())?;
//! let mut model = Model::new(file.description())?;
//! model.interchange("S", 0, 1)?;
//! file.set_schedules(&model)?;
//! assert!(file.to_string().contains("{ S[i, j] -> [j, i] }"));
//! # Ok::<(), polyloom::poly::Error>(())
//! ```

mod exchange;
mod export;
mod import;
mod read;

use std::fmt::{self, Display, Formatter};
use std::io::Read;

use serde_json::Value;

pub use crate::options::Exchange;

use crate::poly::{Description, Error, Model};

/// A jscop file. It prints as JSON, with every key that it was read with, in their order.
#[derive(Clone, Debug)]
pub struct Jscop {
    json: Value,
    description: Description,
}

impl Jscop {
    /// Reads the JSON and checks its keys; at most 4 MiB. [`Model::new`] checks the sets and maps in them.
    pub fn read(source: impl Read) -> Result<Jscop, Error> {
        let json = read::json(source)?;
        Ok(Jscop { description: read::description(&json)?, json })
    }

    /// The context, the arrays and the statements.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Takes the schedules of `model`, which must have been made from this file.
    pub fn set_schedules(&mut self, model: &Model) -> Result<(), Error> {
        let (schedules, statements) = (model.schedules()?, &mut self.description.statements);
        if schedules.len() != statements.len() {
            return Err(Error::Inapplicable("the model has other statements than the file".into()));
        }
        for (position, (statement, schedule)) in statements.iter_mut().zip(schedules).enumerate() {
            self.json["statements"][position]["schedule"] = schedule.as_str().into();
            statement.schedule = schedule;
        }
        Ok(())
    }
}

impl Display for Jscop {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:#}", self.json)
    }
}
