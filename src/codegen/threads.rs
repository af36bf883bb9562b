//! Threads, through the OpenMP runtime: one start for a shared loop, or one for a team that runs many.

use super::emitter::Emitter;
use super::entry::scratch_arrays;
use crate::ast::{Ast, Range};
use crate::expr::{Cond, Expr, Var};
use crate::ir::{CastOp, Effects, Flags, IntCmp, Mem, Op, Type, Value, Variable};

/// With uneven work, each thread gets this many pieces, from alternate ends of each round.
const UNEVEN_ROUNDS: i64 = 4;

/// What the entry has prepared for threads.
#[derive(Clone, Copy)]
pub(super) struct Threads {
    /// The most that may run.
    pub most: Var,
    /// The distance between their scratch areas.
    pub stride: Var,
    /// If statements set `errno`, the address of a word in which each thread leaves its own.
    pub errnos: Option<Var>,
}

/// A thread's place in a team. All threads run the loops and branches alike.
#[derive(Clone, Copy)]
pub(super) struct Team {
    own: Var,
    all: Var,
    /// Whether threads other than the first may have work in progress.
    is_busy: Variable,
}

impl Emitter<'_, '_> {
    /// Calls `omp_get_*`.
    pub fn ask_runtime(&mut self, question: &str, args: &[Value]) -> Value {
        let answer = self.call(question, args, Type::I32);
        self.b.cast(CastOp::SExt, answer, Type::I64)
    }

    fn prepared(&self) -> Threads {
        self.threads.expect("the entry has counted the threads")
    }

    fn is_worth_sharing(&self, worthwhile: &Cond, threads: Var) -> Cond {
        let worthwhile = if self.unit.always { &Cond::TRUE } else { worthwhile };
        Cond::all([self.tile.copies[0].resolve_cond(worthwhile), Cond::lt(1, threads)])
    }

    pub fn threads(
        &mut self,
        range: &Range,
        multiple: i64,
        even: bool,
        worthwhile: &Cond,
        body: &Ast,
    ) {
        let Some(team) = self.team.take() else {
            return self.share(range, multiple, even, worthwhile, |this, own| {
                this.use_scratch_of(own);
                this.node(body);
            });
        };
        let parallel = self.is_worth_sharing(worthwhile, team.all);
        let sharing = self.named(&Expr::select(parallel, team.all.into(), 1.into()));
        self.enter_phase(team, &sharing, |this| {
            this.pieces(range, multiple, even, [&team.own.into(), &sharing], |this| this.node(body))
        });
        self.team = Some(team);
    }

    pub fn team(&mut self, worthwhile: &Cond, body: &Ast) {
        self.fork(worthwhile, |this, own, all| {
            let (is_busy, no) = (this.b.variable(Type::I1), this.b.int(Type::I1, 0));
            this.b.set(is_busy, no);
            this.use_scratch_of(&own.into());
            this.team = Some(Team { own, all, is_busy });
            this.node(body);
        });
    }

    /// Serial code in a team.
    pub fn on_first_thread(&mut self, ast: &Ast) {
        let team = self.team.take();
        if let Some(team) = team.filter(|_| !ast.is_empty()) {
            self.enter_phase(team, &1.into(), |this| this.node(ast));
        }
        self.team = team;
    }

    /// Has the first threads run `work`. There is no barrier between phases that both have just one.
    fn enter_phase(&mut self, team: Team, threads: &Expr, work: impl FnOnce(&mut Self)) {
        let (was_busy, is_busy) = (self.b.get(team.is_busy), self.cond(&Cond::lt(1, threads)));
        let waits = self.select(was_busy, was_busy, is_busy);
        self.only_if(Some(waits), |this| {
            let wait = |this: &mut Self| _ = this.b.call("GOMP_barrier", Effects::Any, &[], None);
            if this.prepared().errnos.is_some() { this.keeping_errno(wait) } else { wait(this) }
        });
        self.b.set(team.is_busy, is_busy);
        let takes_part = self.test(&Cond::lt(team.own, threads));
        self.only_if(takes_part, work);
    }

    /// Moves on to the scratch memory of one thread.
    pub fn use_scratch_of(&mut self, thread: &Expr) {
        let skipped = self.expr(&(thread * self.prepared().stride));
        for (array, ..) in scratch_arrays(self.unit.ast).filter(|&(_, _, per_thread)| per_thread) {
            let start = self.b.ptr_add(self.scratch[&array], skipped);
            self.scratch.insert(array, start);
        }
    }

    /// Starts threads, each of which runs `body`, which gets its number, on its pieces of `range`.
    pub fn share(
        &mut self,
        range: &Range,
        multiple: i64,
        even: bool,
        worthwhile: &Cond,
        body: impl FnOnce(&mut Emitter, &Expr),
    ) {
        self.fork(worthwhile, |this, own, all| {
            let own = Expr::from(own);
            this.pieces(range, multiple, even, [&own, &all.into()], |this| body(this, &own));
        });
    }

    fn pieces(
        &mut self,
        range: &Range,
        multiple: i64,
        even: bool,
        [own, all]: [&Expr; 2],
        body: impl FnOnce(&mut Self),
    ) {
        let (low, high) = (self.resolve(&range.low), self.resolve(&range.high));
        let rounds = Expr::select(
            Cond::all([Cond::from(!even), Cond::lt(1, all)]),
            UNEVEN_ROUNDS.into(),
            1.into(),
        );
        let size = self
            .named(&(((&high - &low).div_by(&(all * &rounds)) + 1).ceil_div(multiple) * multiple));
        self.count(&0.into(), &(rounds - 1), &1.into(), Some(1), |this, round| {
            let round = Expr::from(this.name(round));
            let turn = Expr::select(Cond::zero(round.modulo(2)), own.clone(), all - 1 - own);
            let first = this.expr(&(&low + (&round * all + turn) * &size));
            this.bind(range.first, first);
            let last = this.expr(&Expr::min_of([&size - 1 + range.first, high.clone()]));
            this.bind(range.last, last);
            let occupied =
                this.cond(&Cond::all([Cond::le(&low, &high), Cond::le(range.first, range.last)]));
            this.only_if(Some(occupied), body);
        });
    }

    /// Has each thread run `body`, which gets its number and how many there are. Unless it is
    /// `worthwhile`, there is just the caller.
    fn fork(&mut self, worthwhile: &Cond, body: impl FnOnce(&mut Emitter, Var, Var)) {
        let Threads { most, errnos, .. } = self.prepared();
        let (share, context) = self.outline("share", 2, |this, _, args| {
            let (own, all) = (this.name(args[1]), this.name(args[2]));
            let Some(errnos) = errnos else { return body(this, own, all) };
            this.keeping_errno(|this| {
                let (errno, zero) = (this.errno_address(), this.b.int(Type::I32, 0));
                this.b.store(errno, zero, Mem::aligned(4));
                body(this, own, all);
                let (left, word) = (
                    this.b.load(Type::I32, errno, Mem::aligned(4)),
                    this.errno_word(errnos, args[1]),
                );
                this.b.store(word, left, Mem::aligned(4));
            });
        });
        let worker = format!("{share}.worker");
        let mut start = Emitter::new(self.unit, worker.clone(), &[Type::PTR], &[]);
        // Programs built without OpenMP often define `omp_get_thread_num` and `omp_get_num_threads`.
        let level = start.call("omp_get_level", &[], Type::I32);
        let args = [
            start.b.param(0),
            start.ask_runtime("omp_get_ancestor_thread_num", &[level]),
            start.ask_runtime("omp_get_team_size", &[level]),
        ];
        start.b.call(&share, Effects::Any, &args, None);
        start.b.ret(&[]);
        let function = start.b.finish();
        self.unit.helpers.push(function);

        let zero = self.b.int(Type::I32, 0);
        self.each_errno(|this, word| this.b.store(word, zero, Mem::aligned(4)));
        let parallel = self.cond(&self.is_worth_sharing(worthwhile, most));
        let start = |this: &mut Self| {
            let worker = this.b.emit(Op::FuncAddr(worker), Flags::NONE, &[], Type::PTR);
            let args = [worker, context, this.expr_as(&most.into(), Type::I32), zero];
            this.keeping_errno(|this| this.b.call("GOMP_parallel", Effects::Any, &args, None));
        };
        self.if_else(parallel, start, |this| {
            let args = [context, this.int(0), this.int(1)];
            this.b.call(&share, Effects::Any, &args, None);
        });
        self.each_errno(|this, word| {
            let left = this.b.load(Type::I32, word, Mem::aligned(4));
            let is_set = this.compare(IntCmp::Ne, left, zero);
            this.only_if(Some(is_set), |this| {
                let errno = this.errno_address();
                this.b.store(errno, left, Mem::aligned(4));
            });
        });
    }

    fn errno_word(&mut self, errnos: Var, thread: Value) -> Value {
        let thread = Expr::from(self.name(thread));
        let (words, offset) = (self.expr(&errnos.into()), self.expr(&(thread * 4)));
        self.b.ptr_add(words, offset)
    }

    fn each_errno(&mut self, visit: impl FnOnce(&mut Self, Value)) {
        let Threads { most, errnos: Some(errnos), .. } = self.prepared() else { return };
        self.count(&0.into(), &(Expr::from(most) - 1), &1.into(), Some(1), |this, thread| {
            let word = this.errno_word(errnos, thread);
            visit(this, word)
        });
    }
}
