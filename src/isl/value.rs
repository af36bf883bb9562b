//! Numbers.

use super::handle::{call, handle, methods};
use super::{Error, Result};

handle! {
    /// A rational number of any size, an infinity or NaN.
    Val(isl_val), print: isl_val_to_str, parse: isl_val_read_from_str
}

methods!(Val {
    fn is_int(&self) -> bool = isl_val_is_int;
});

impl Val {
    /// The value as an integer: [`Error::Overflow`] if it is too large, and [`Error::Failed`] if it
    /// is a fraction, infinite or NaN.
    pub fn to_i64(&self) -> Result<i64> {
        if !self.is_int()? {
            return Err(Error::Failed(format!("{self} is not an integer")));
        }
        // Of a large value, isl returns the low bits or an error, depending on its size.
        let ctx = self.ctx();
        ctx.unmetered(|| {
            let value: i64 = call!(ctx, isl_val_get_num_si(self)).map_err(|_| Error::Overflow)?;
            let is_exact: bool = call!(ctx, isl_val_eq_si(self, value))?;
            if is_exact { Ok(value) } else { Err(Error::Overflow) }
        })
    }
}
