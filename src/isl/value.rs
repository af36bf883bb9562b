//! Numbers.

use super::handle::{call, constructors, handle, methods};
use super::{Ctx, Error, Result, Space};

handle! {
    /// A rational number of any size, an infinity or NaN.
    Val(isl_val), print: isl_val_to_str, parse: isl_val_read_from_str
}

constructors!(Val {
    fn int_from_si(ctx: &Ctx, i: i64) = isl_val_int_from_si;
});

methods!(Val {
    fn is_int(&self) -> bool = isl_val_is_int;
    fn is_infty(&self) -> bool = isl_val_is_infty;
    fn is_neginfty(&self) -> bool = isl_val_is_neginfty;
    fn is_nan(&self) -> bool = isl_val_is_nan;
    fn is_zero(&self) -> bool = isl_val_is_zero;
    fn is_one(&self) -> bool = isl_val_is_one;
    fn is_neg(&self) -> bool = isl_val_is_neg;
    fn is_pos(&self) -> bool = isl_val_is_pos;
    fn is_nonneg(&self) -> bool = isl_val_is_nonneg;
    fn is_nonpos(&self) -> bool = isl_val_is_nonpos;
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

handle! {
    /// A tuple of values.
    MultiVal(isl_multi_val), print: isl_multi_val_to_str, parse: isl_multi_val_read_from_str
}

constructors!(MultiVal {
    fn zero(space: &Space) = isl_multi_val_zero;
});

methods!(MultiVal {
    fn space(&self) -> Space = isl_multi_val_get_space;
    fn size(&self) -> usize = isl_multi_val_size;
    fn at(&self, pos: usize) -> Val = isl_multi_val_get_at;
    fn set_at(&self, pos: usize, el: i64) -> MultiVal = isl_multi_val_set_at;
});
