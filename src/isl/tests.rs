use std::panic::{self, AssertUnwindSafe};

use super::*;

fn set(ctx: &Ctx, text: &str) -> Set {
    Set::parse(ctx, text).unwrap()
}

fn union_map(ctx: &Ctx, text: &str) -> UnionMap {
    UnionMap::parse(ctx, text).unwrap()
}

fn build(ctx: &Ctx) -> Result<AstBuild> {
    AstBuild::from_context(&set(ctx, "{ : }"))
}

/// Drops the last reference to `ctx`, and fails if an isl object is still alive in it.
#[track_caller]
fn assert_no_leak(ctx: Ctx) {
    // SAFETY: the context is live.
    assert_eq!(unsafe { isl_sys::polyloom_isl_get_references(ctx.raw()) }, 0);
}

/// Finds the dependences of a stencil, schedules it, and generates its loops.
fn compile_stencil(ctx: &Ctx) -> Result<AstNode> {
    let domain = UnionSet::parse(ctx, "[n] -> { S[t, i] : 0 <= t < n and 0 < i < n }")?;
    let accesses = |text| UnionMap::parse(ctx, text)?.intersect_domain(&domain);
    let flow =
        UnionAccessInfo::from_sink(&accesses("{ S[t, i] -> A[i - 1]; S[t, i] -> A[i + 1] }")?)?
            .set_must_source(&accesses("{ S[t, i] -> A[i] }")?)?
            .set_schedule_map(&accesses("{ S[t, i] -> [t, i] }")?)?
            .compute_flow()?
            .may_dependence()?;
    let constraints = ScheduleConstraints::on_domain(&domain)?.set_validity(&flow)?;
    let schedule = constraints.compute_schedule()?;
    build(ctx)?.node_from_schedule(&schedule)
}

#[test]
fn the_pinned_isl_is_linked() {
    assert_eq!(version(), "isl-0.27-IMath-32");
}

#[test]
fn failures_are_errors_and_leave_the_context_usable() {
    let ctx = Ctx::new();
    {
        let (a, b) = (set(&ctx, "{ A[i] : i >= 0 }"), set(&ctx, "{ [i, j] }"));
        assert_eq!(Set::parse(&ctx, "{ A[").unwrap_err(), Error::Failed("syntax error".into()));
        assert!(matches!(Set::parse(&ctx, "{ A[i] }\0"), Err(Error::Failed(_))));
        assert_eq!(a.intersect(&b).unwrap_err(), Error::Failed("spaces don't match".into()));
        assert!(matches!(a.project_out(Dim::Set, 1, 1), Err(Error::Failed(_))));
        assert!(matches!(a.points(), Err(Error::Failed(_))));
        assert!(matches!(b.tuple_name(), Err(Error::Failed(_))));
        assert_eq!(a.project_out(Dim::Set, 0, usize::MAX).unwrap_err(), Error::Overflow);
        assert_eq!(ctx.set_schedule_max_coefficient(i64::MAX).unwrap_err(), Error::Overflow);
        assert_eq!(a.is_empty(), Ok(false));
    }
    assert_no_leak(ctx);
}

#[test]
fn contexts_do_not_mix() {
    let (a, b) = (set(&Ctx::new(), "{ [i] }"), set(&Ctx::new(), "{ [i] }"));
    assert!(matches!(a.union(&b), Err(Error::Failed(why)) if why.contains("different contexts")));
}

#[test]
fn arguments_are_left_as_they_were() -> Result<()> {
    let all = set(&Ctx::new(), "[n] -> { S[i] : 0 <= i < n }");
    assert_eq!(all.fix_val(Dim::Param, 0, 3)?.points()?.len(), 3);
    assert_eq!(all.to_string(), "[n] -> { S[i] : 0 <= i < n }");
    assert_eq!(all.space()?.find_dim_by_name(Dim::Param, "n"), Ok(Some(0)));
    assert_eq!(all.space()?.find_dim_by_name(Dim::Param, "m"), Ok(None));
    Ok(())
}

#[test]
fn values_convert_only_if_they_fit() -> Result<()> {
    let ctx = Ctx::new();
    for value in [i64::MIN, i64::MIN + 1, -1 << 31, 0, 1 << 31, i64::MAX] {
        let only = set(&ctx, "{ [i] }").fix_val(Dim::Set, 0, value)?;
        assert_eq!(only.dim_max_val(0)?.to_string(), value.to_string());
        assert_eq!(Val::parse(&ctx, &value.to_string())?.to_i64(), Ok(value));
    }
    for large in ["9223372036854775808", "-9223372036854775809", "18446744073709551617"] {
        assert_eq!(Val::parse(&ctx, large)?.to_i64(), Err(Error::Overflow));
    }
    for other in ["1/2", "infty", "NaN"] {
        assert!(matches!(Val::parse(&ctx, other)?.to_i64(), Err(Error::Failed(_))));
    }
    Ok(())
}

#[test]
fn a_budget_runs_out_and_can_be_renewed() {
    let ctx = Ctx::new();
    for budget in [0, 100] {
        ctx.set_budget(budget);
        assert_eq!(compile_stencil(&ctx).unwrap_err(), Error::OverBudget);
    }
    ctx.set_budget(u64::MAX);
    assert!(compile_stencil(&ctx).is_ok());
}

#[test]
fn a_nested_budget_is_capped_and_charged() {
    let ctx = Ctx::new();
    ctx.set_budget(500);
    assert_eq!(ctx.with_budget(100, || compile_stencil(&ctx)).unwrap_err(), Error::OverBudget);
    assert_eq!(ctx.operations(), 100);
    assert_eq!(set(&ctx, "{ [i] }").is_empty(), Ok(false));
    assert_eq!(ctx.with_budget(u64::MAX, || compile_stencil(&ctx)).unwrap_err(), Error::OverBudget);
    assert_eq!(ctx.operations(), 500);
}

#[test]
fn running_out_anywhere_is_over_budget() {
    let ctx = Ctx::new();
    compile_stencil(&ctx).unwrap();
    let needed = ctx.operations();
    for budget in (0..needed).step_by(needed as usize / 200) {
        let ctx = Ctx::new();
        ctx.set_budget(budget);
        assert_eq!(compile_stencil(&ctx).unwrap_err(), Error::OverBudget, "after {budget}");
    }
    let ctx = Ctx::new();
    ctx.set_budget(needed);
    assert!(compile_stencil(&ctx).is_ok());
    assert_no_leak(ctx);
}

#[test]
fn cloning_and_printing_need_no_budget() -> Result<()> {
    let ctx = Ctx::new();
    let basic = BasicSet::parse(&ctx, "{ [i] : i >= 0 }")?;
    ctx.set_budget(0);
    let used = ctx.operations();
    let copy = basic.clone();
    assert_eq!(copy.to_string(), "{ [i] : i >= 0 }");
    assert_eq!(ctx.operations(), used);
    Ok(())
}

#[test]
fn a_callback_may_fail_or_panic() {
    let ctx = Ctx::new();
    {
        let digits = set(&ctx, "{ [i] : 0 <= i < 10 }");
        let mut visits = 0;
        let stopped = digits.foreach_point(|_| {
            visits += 1;
            Err(Error::Overflow)
        });
        assert_eq!((stopped, visits), (Err(Error::Overflow), 1));

        let panicking =
            || ctx.with_budget(200, || digits.foreach_point(|_| panic!("in a callback")));
        let payload = panic::catch_unwind(AssertUnwindSafe(panicking)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"in a callback"));
        assert!(compile_stencil(&ctx).is_ok(), "the nested budget must end with the panic");
    }
    assert_no_leak(ctx);
}

#[test]
fn parts_come_as_vectors() -> Result<()> {
    let ctx = Ctx::new();
    {
        let odd = set(&ctx, "{ [i] : 0 <= i < 6 and i mod 2 = 1 }").points()?;
        let coordinate = |point: &Point| point.coordinate_val(Dim::Set, 0)?.to_i64();
        let mut odd = odd.iter().map(coordinate).collect::<Result<Vec<_>>>()?;
        odd.sort();
        assert_eq!(odd, [1, 3, 5]);

        let pieces = PwAff::parse(&ctx, "{ [i] -> [i] : i > 0; [i] -> [0] : i < 0 }")?.pieces()?;
        assert_eq!(format!("{:?}", pieces[0]), "({ [i] : i > 0 }, { [i] -> [(i)] })");
        assert_eq!(pieces.len(), 2);

        let constraints = set(&ctx, "{ [i] : i >= 3 }").basic_sets()?[0].constraints()?;
        assert_eq!(format!("{constraints:?}"), "[{ [i] -> [(-3 + i)] } >= 0]");
        assert_eq!(constraints[0].aff()?.constant_val()?.to_i64(), Ok(-3));
        assert_eq!(union_map(&ctx, "{ A[] -> B[]; B[] -> C[] }").maps()?.len(), 2);
    }
    assert_no_leak(ctx);
    Ok(())
}

#[test]
fn a_schedule_tree_becomes_an_ast() -> Result<()> {
    let ctx = Ctx::new();
    {
        let domain = UnionSet::parse(&ctx, "[n] -> { S[i] : 0 <= i < n; T[i] : i = 2 and i < n }")?;
        let order = MultiUnionPwAff::parse(&ctx, "[{ S[i] -> [i]; T[i] -> [i] }]")?;
        let schedule = Schedule::from_domain(&domain)?.insert_partial_schedule(&order)?;
        let band =
            schedule.root()?.child(0)?.band_member_set_ast_loop_type(0, LoopType::Default)?;
        assert_eq!(band.kind(), Ok(NodeKind::Band));
        let schedule = band.schedule()?;
        let build = build(&ctx)?.set_iterators(&[Id::new(&ctx, "k")?])?;
        assert!(!build.to_string().starts_with('<'), "{build}");

        let ast = build.node_from_schedule(&schedule)?;
        let NodeView::For { iterator, init, cond, inc, body } = ast.view()? else {
            panic!("{ast}")
        };
        assert!(matches!(iterator.view()?, ExprView::Id(name) if name == "k"));
        assert!(matches!((init.view()?, inc.view()?), (ExprView::Int(0), ExprView::Int(1))));
        let ExprView::Op(AstOp::Lt, operands) = cond.view()? else { panic!("{ast}") };
        assert_eq!(format!("{operands:?}"), "[k, n]");
        let NodeView::Block(statements) = body.view()? else { panic!("{ast}") };
        let mut texts = Vec::new();
        for statement in statements {
            texts.push(match statement.view()? {
                NodeView::User(call) => call.to_string(),
                NodeView::If { cond, otherwise: None, .. } => cond.to_string(),
                _ => panic!("{ast}"),
            });
        }
        texts.sort();
        assert_eq!(texts, ["S(k)", "k == 2"]);
    }
    assert_no_leak(ctx);
    Ok(())
}
