//! Affine expressions, alone, in pieces and in tuples.

use super::handle::{constructors, handle, methods};
use super::{Ctx, Dim, LocalSpace, Map, Set, Space, Val};

handle! {
    /// An affine expression, which may contain integer divisions.
    Aff(isl_aff), print: isl_aff_to_str, parse: isl_aff_read_from_str
}

constructors!(Aff {
    fn val_on_domain(ls: &LocalSpace, value: i64) = isl_aff_val_on_domain;
});

methods!(Aff {
    fn domain_space(&self) -> Space = isl_aff_get_domain_space;
    fn dim(&self, dim: Dim) -> usize = isl_aff_dim;
    fn scale_val(&self, value: i64) -> Aff = isl_aff_scale_val;
    fn set_coefficient_val(&self, dim: Dim, pos: usize, value: i64) -> Aff = isl_aff_set_coefficient_val;
    fn coefficient_val(&self, dim: Dim, pos: usize) -> Val = isl_aff_get_coefficient_val;
    fn constant_val(&self) -> Val = isl_aff_get_constant_val;
    fn denominator_val(&self) -> Val = isl_aff_get_denominator_val;
    fn div(&self, pos: usize) -> Aff = isl_aff_get_div;
});

handle! {
    /// A piecewise affine expression.
    PwAff(isl_pw_aff), print: isl_pw_aff_to_str, parse: isl_pw_aff_read_from_str
}

constructors!(PwAff {
    fn from_aff(aff: &Aff) = isl_pw_aff_from_aff;
});

methods!(PwAff {
    fn domain_space(&self) -> Space = isl_pw_aff_get_domain_space;
    fn coalesce(&self) -> PwAff = isl_pw_aff_coalesce;
    fn gist_params(&self, context: &Set) -> PwAff = isl_pw_aff_gist_params;
    fn intersect_domain(&self, set: &Set) -> PwAff = isl_pw_aff_intersect_domain;
    fn add(&self, other: &PwAff) -> PwAff = isl_pw_aff_add;
    fn floor(&self) -> PwAff = isl_pw_aff_floor;
    fn scale_val(&self, value: i64) -> PwAff = isl_pw_aff_scale_val;
    fn scale_down_val(&self, factor: i64) -> PwAff = isl_pw_aff_scale_down_val;
    fn min(&self, other: &PwAff) -> PwAff = isl_pw_aff_min;
    fn max(&self, other: &PwAff) -> PwAff = isl_pw_aff_max;
    fn union_add(&self, other: &PwAff) -> PwAff = isl_pw_aff_union_add;
    fn nonneg_set(&self) -> Set = isl_pw_aff_nonneg_set;
    fn zero_set(&self) -> Set = isl_pw_aff_zero_set;
    fn non_zero_set(&self) -> Set = isl_pw_aff_non_zero_set;
});

handle! {
    /// A tuple of affine expressions.
    MultiAff(isl_multi_aff), print: isl_multi_aff_to_str, parse: isl_multi_aff_read_from_str
}

methods!(MultiAff {
    fn list(&self) -> Vec<Aff> = isl_multi_aff_get_list;
});

handle! {
    /// A piecewise tuple of affine expressions.
    PwMultiAff(isl_pw_multi_aff),
    print: isl_pw_multi_aff_to_str,
    parse: isl_pw_multi_aff_read_from_str
}

constructors!(PwMultiAff {
    fn from_map(map: &Map) = isl_pw_multi_aff_from_map;
});

methods!(PwMultiAff {
    fn coalesce(&self) -> PwMultiAff = isl_pw_multi_aff_coalesce;
    fn gist(&self, set: &Set) -> PwMultiAff = isl_pw_multi_aff_gist;
    fn n_piece(&self) -> usize = isl_pw_multi_aff_n_piece;
    fn at(&self, pos: usize) -> PwAff = isl_pw_multi_aff_get_at;
});

handle! {
    /// Piecewise affine expressions on any number of spaces.
    UnionPwAff(isl_union_pw_aff),
    print: isl_union_pw_aff_to_str,
    parse: isl_union_pw_aff_read_from_str
}

constructors!(UnionPwAff {
    fn empty_ctx(ctx: &Ctx) = isl_union_pw_aff_empty_ctx;
    fn from_pw_aff(pa: &PwAff) = isl_union_pw_aff_from_pw_aff;
});

methods!(UnionPwAff {
    fn union_add(&self, other: &UnionPwAff) -> UnionPwAff = isl_union_pw_aff_union_add;
    fn pw_affs(&self) -> Vec<PwAff> = isl_union_pw_aff_get_pw_aff_list;
});

handle! {
    /// A tuple of [`UnionPwAff`], such as the schedule of a band.
    MultiUnionPwAff(isl_multi_union_pw_aff),
    print: isl_multi_union_pw_aff_to_str,
    parse: isl_multi_union_pw_aff_read_from_str
}

constructors!(MultiUnionPwAff {
    fn from_union_pw_aff(upa: &UnionPwAff) = isl_multi_union_pw_aff_from_union_pw_aff;
});

methods!(MultiUnionPwAff {
    fn list(&self) -> Vec<UnionPwAff> = isl_multi_union_pw_aff_get_list;
});
