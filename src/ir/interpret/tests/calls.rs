use super::{fault, machine, module};
use crate::ir::{Fault, Lane, Module};

const FACTORIAL: &str = "func @factorial(%n: i64) -> i64 {
         %done = eq %n, 0; branch %done, one, more
   one:  return 1
   more: %less = sub %n, 1; %rest = call @factorial(%less); %all = mul %n, %rest; return %all
 }";

#[test]
fn recursion_is_counted_and_limited() {
    let module = module(FACTORIAL);
    let mut machine = machine(&module);
    assert_eq!(machine.call("factorial", &[5]).unwrap(), [120]);
    assert_eq!((machine.calls("factorial"), machine.calls("malloc")), (6, 0));
    assert_eq!(machine.call("factorial", &[200]).unwrap_err().fault, Fault::StackOverflow);
    assert_eq!(machine.call("factorial", &[199]).unwrap(), [0]);
}

#[test]
fn fuel_counts_instructions_and_terminators() {
    let module = module(FACTORIAL);
    let mut machine = machine(&module);
    machine.settings.fuel = 9;
    assert_eq!(machine.call("factorial", &[1]).unwrap(), [1]);
    assert_eq!(machine.settings.fuel, 0);
    assert_eq!(machine.call("factorial", &[0]).unwrap_err().fault, Fault::OutOfFuel);
}

#[test]
fn an_error_names_the_innermost_instruction() {
    let module = module(
        "func @f() { call @g(0); return }
         func @g(%n: i64) { entry: %q = udiv 1, %n; return }",
    );
    let error = machine(&module).call("f", &[]).unwrap_err();
    assert_eq!(error.to_string(), "in @g, block entry, `%q = udiv 1, %n`: the division traps");
    let error = machine(&module).call("g", &[]).unwrap_err();
    assert_eq!(error.to_string(), "in @g: the call does not match the signature of @g");
    let error = machine(&module).call("h", &[]).unwrap_err();
    assert_eq!(error.fault, Fault::UnknownFunction("h".to_owned()));
}

#[test]
fn what_cannot_be_run_fails_only_when_reached() {
    assert_eq!(fault("call @abort()"), Some(Fault::Abort));
    assert_eq!(fault("call @puts(%p)"), Some(Fault::UnknownFunction("puts".to_owned())));
    assert_eq!(fault("call f32 @sqrt(1.0)"), Some(Fault::WrongSignature("sqrt".to_owned())));
    assert_eq!(fault("opaque \"a fence\"()"), Some(Fault::Opaque));
    assert_eq!(fault("opaque_jump() next; next:"), Some(Fault::Opaque));
    assert_eq!(fault("branch false, bad, good; bad: call @puts(%p); unreachable; good:"), None);
}

#[test]
fn math_functions_set_errno_as_glibc_does() {
    let (kept, edom, erange) = (1, 33, 34);
    for (call, errno) in [
        ("f64 @sqrt(-1.0)", edom),
        ("f64 @sqrt(-1.0) pure", kept),
        ("f64 @sqrt(-0.0)", kept),
        ("f32 @sqrtf(nan:f32)", kept),
        ("f64 @exp(710.0)", erange),
        ("f64 @exp(-745.0)", kept),
        ("f64 @exp(-746.0)", erange),
        ("f64 @exp(-inf)", kept),
        ("f32 @expf(89:f32)", erange),
        ("f32 @expf(-103:f32)", kept),
        ("f32 @expf(-103.5:f32)", erange),
        ("f64 @log(0.0)", erange),
        ("f64 @log(1.0)", kept),
        ("f32 @logf(-inf:f32)", edom),
        ("f64 @pow(-1.0, 0.5)", edom),
        ("f64 @pow(0.0, -1.0)", erange),
        ("f64 @pow(0.0, -inf)", kept),
        ("f64 @pow(0.0, 2.0)", kept),
        ("f64 @pow(2.0, -1100.0)", erange),
        ("f32 @powf(2:f32, -149.5:f32)", erange),
        ("f32 @powf(2:f32, 128:f32)", erange),
        ("f64 @sin(inf)", edom),
        ("f32 @cosf(-inf:f32)", edom),
        ("f64 @tanh(inf)", kept),
    ] {
        let module = module(&format!(
            "func @f() -> i32 {{
               call {call}; %at = call ptr @__errno_location(); %errno = load i32 %at; return %errno
             }}"
        ));
        let mut machine = machine(&module);
        machine.set_errno(1);
        assert_eq!(machine.call("f", &[]).unwrap(), [errno], "{call}");
    }
}

#[test]
fn math_functions_compute_in_their_precision() {
    let module = module(
        "func @f() -> f64, f32 {
           %a = call f64 @pow(2.0, 10.0); %b = call f32 @sqrtf(2:f32); return %a, %b
         }",
    );
    let expected = [1024f64.to_lane(), std::f32::consts::SQRT_2.to_lane()];
    assert_eq!(machine(&module).call("f", &[]).unwrap(), expected);
}

/// `@f(%p, %threads)` runs `body` twice on a team, in which `%t` is the thread's number.
fn parallel(body: &str) -> Module {
    module(&format!(
        "func @f(%p: ptr, %threads: i32) {{
           %body = func_addr @body
           call @GOMP_parallel(%body, %p, %threads, 0:i32)
           store 0:i8, %p[1]
           call @GOMP_parallel(%body, %p, %threads, 0:i32)
           return
         }}
         func @body(%p: ptr) {{
           %level = call i32 @omp_get_level()
           %number = call i32 @omp_get_ancestor_thread_num(%level); %t = zext i64 %number; {body}; return
         }}
         func @nested(%p: ptr) {{ %n = call i32 @omp_get_team_size(2:i32); store %n, %p; return }}"
    ))
}

#[test]
fn each_thread_of_a_team_runs_once() {
    let module = parallel(
        "%size = call i32 @omp_get_team_size(%level); %most = call i32 @omp_get_max_threads()
         %tens = mul %most, 10; %both = add %tens, %size; store %both, %p[%t]",
    );
    for (requested, expected) in [(0, [33, 33, 33, 0]), (2, [32, 32, 0, 0]), (9, [33, 33, 33, 0])] {
        let mut machine = machine(&module);
        machine.settings.threads = 3;
        let p = machine.alloc_from(&[0i32; 4]);
        machine.call("f", &[p, requested]).unwrap();
        assert_eq!(machine.read::<i32>(p, 4).unwrap(), expected);
        assert_eq!(machine.calls("body"), 2 * u64::from(expected[0] as u8 % 10));
    }
}

#[test]
fn races_are_found_byte_by_byte() {
    let race = |offset| Some(Fault::DataRace { threads: [0, 1], offset });
    let nested = "%f = func_addr @nested; call @GOMP_parallel(%f, %q, 0:i32, 0:i32)";
    for (body, expected) in [
        ("load i8 %p[8]; load i8 %p[%t]; store 1:i8, %p[%t]", None),
        ("%slot = stack_slot 8; store 1, %slot", None),
        ("store 1:i8, %p[3]", race(3)),
        ("store 1:i8, %p[%t]; load i8 %p[0]", race(0)),
        ("load i8 %p[%t + 1]; store 1:i8, %p[%t]", race(1)),
        ("%q = ptradd %p, %t; memset %q, 0, 2", race(1)),
        (&format!("%at = mul %t, 4; %q = ptradd %p, %at; {nested}"), None),
        (&format!("%q = ptradd %p, 4; {nested}"), race(4)),
    ] {
        let module = parallel(body);
        let mut machine = machine(&module);
        let p = machine.alloc(16);
        assert_eq!(machine.call("f", &[p, 0]).err().map(|error| error.fault), expected, "{body}");
    }
}

#[test]
fn only_the_first_thread_shares_the_callers_errno() {
    for (argument, errno) in [("fsub 0, %x", 0), ("fsub %x, 1", 33)] {
        let module = parallel(&format!("%x = uitofp f64 %t; %y = {argument}; call f64 @sqrt(%y)"));
        let mut machine = machine(&module);
        let p = machine.alloc(2);
        machine.call("f", &[p, 0]).unwrap();
        assert_eq!(machine.errno(), errno, "{argument}");
    }
}
