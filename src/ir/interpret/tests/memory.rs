use super::{fault, machine, module};
use crate::ir::Fault;

#[test]
fn accesses_must_stay_inside_their_allocation() {
    let outside = |offset, bytes| Some(Fault::OutOfBounds { offset, bytes, size: 16 });
    assert_eq!(fault("load i64x2 %p; store 0:i8, %p[15]"), None);
    assert_eq!(fault("load i8 %p[-1]"), outside(-1, 1));
    assert_eq!(fault("store 0.0:f32x4, %p[1]"), outside(16, 4));
    assert_eq!(fault("%q = ptradd %p, 9; load i64 %q align 1"), outside(9, 8));
    assert_eq!(fault("memset %p, 0, -1"), outside(0, usize::MAX));
    assert_eq!(fault("%big = stack_slot 32; memmove %big, %p, 17"), outside(0, 17));
    assert_eq!(fault("load i8 null"), Some(Fault::WildAddress(0)));
    assert!(fault("stack_slot 16; load i8 %p[0x1000000000]").is_some());
    assert_eq!(fault("prefetch null; memset null, 0, 0; memmove null, null, 0"), None);
}

#[test]
fn allocations_are_aligned_to_16_and_no_more() {
    assert_eq!(fault("load i64x2 %p align 16"), None);
    for body in ["load i64x2 %p align 32", "%q = ptradd %p, 2; store 0:i32, %q"] {
        assert!(matches!(fault(body), Some(Fault::Misaligned { .. })), "{body}");
    }
}

#[test]
fn lifetimes_are_checked() {
    let freed = "%q = call ptr @malloc(8); call @free(%q)";
    assert_eq!(fault(&format!("{freed}; call @free(null)")), None);
    assert_eq!(fault(&format!("{freed}; load i8 %q")), Some(Fault::UseAfterFree));
    assert_eq!(fault(&format!("{freed}; call @free(%q)")), Some(Fault::DoubleFree));
    assert_eq!(fault("%q = call @local(); store 0, %q"), Some(Fault::UseAfterFree));
    for body in ["call @free(%p)", "%q = call ptr @malloc(8); %r = ptradd %q, 1; call @free(%r)"] {
        assert!(matches!(fault(body), Some(Fault::InvalidFree(_))), "{body}");
    }
}

#[test]
fn masked_lanes_are_not_touched() {
    let module = module(
        "func @f(%p: ptr, %mask: i1x4) -> i16x4 {
           %old = masked_load i16x4 %p[-1], %mask
           masked_store 9:i16x4, %p[-1], %mask
           return %old
         }",
    );
    let mut machine = machine(&module);
    let p = machine.alloc_from(&[5i16, 6]);
    assert_eq!(machine.call("f", &[p, 0, 0, 1, 0]).unwrap(), [0, 0, 6, 0]);
    assert_eq!(machine.read::<i16>(p, 2).unwrap(), [5, 9]);
    let fault = machine.call("f", &[p, 0, 0, 0, 1]).unwrap_err().fault;
    assert_eq!(fault, Fault::OutOfBounds { offset: 4, bytes: 2, size: 4 });
}

#[test]
fn ranges_may_overlap_in_a_move() {
    let module = module(
        "func @f(%p: ptr) { %q = ptradd %p, 1; memmove %q, %p, 3; memset %p, 7, 1; return }",
    );
    let mut machine = machine(&module);
    let p = machine.alloc(5);
    machine.write(p, &[1u8, 2, 3, 4, 5]).unwrap();
    machine.call("f", &[p]).unwrap();
    assert_eq!(machine.read::<u8>(p, 5).unwrap(), [7, 1, 2, 3, 5]);
}

#[test]
fn malloc_gives_junk_counts_leaks_and_can_fail() {
    let module = module(
        "func @get(%n: i64) -> ptr { %p = call ptr @malloc(%n); return %p }
         func @put(%p: ptr) { call @free(%p); return }",
    );
    let mut machine = machine(&module);
    let p = machine.call("get", &[8]).unwrap()[0];
    assert!(machine.read::<f64>(p, 1).unwrap()[0] > 1e200);
    assert_eq!((machine.leaks(), machine.errno()), (1, 0));
    machine.call("put", &[p]).unwrap();
    assert_eq!(machine.call("get", &[u64::MAX]).unwrap(), [0]);
    machine.settings.malloc_fails = true;
    assert_eq!(machine.call("get", &[8]).unwrap(), [0]);
    assert_eq!((machine.leaks(), machine.errno(), machine.calls("malloc")), (0, 12, 3));
}
