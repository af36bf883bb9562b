//! Files that a release wrote or read stay readable. Those in `stored/` are never edited: a release
//! that extends a format adds its own.

use polyloom::ir::{self, Machine, MachineSettings};
use polyloom::jscop::Jscop;
use polyloom::poly::{Error, Model};

#[test]
fn ir_of_0_1_keeps_its_meaning() {
    let module = ir::parse(include_str!("stored/0.1-axpy.ir")).unwrap();
    ir::verify_module(&module).unwrap();
    let mut machine = Machine::new(&module, MachineSettings::default()).unwrap();
    let (x, y) = (machine.alloc_from(&[1.0, 2.0, 3.0]), machine.alloc_from(&[10.0, 20.0]));
    machine.call("axpy", &[2, 0.5f64.to_bits(), x, y]).unwrap();
    assert_eq!(machine.read::<f64>(y, 2).unwrap(), [11.0, 21.5]);

    let module = ir::parse(include_str!("stored/0.1-every-form.ir")).unwrap();
    ir::verify_module(&module).unwrap();
    let names: Vec<&str> = module.functions.iter().map(|it| &*it.name).collect();
    assert_eq!(names, ["scalars", "9 \"lives\""]);
}

#[test]
fn jscop_of_0_1_keeps_its_meaning() {
    let file = Jscop::read(&include_bytes!("stored/0.1-sums.jscop")[..]).unwrap();
    let mut model = Model::new(file.description()).unwrap();
    let arrays: Vec<String> = model.dependences().unwrap().into_iter().map(|it| it.array).collect();
    assert_eq!(arrays, ["MemRef_sum"; 3]);
    assert!(matches!(model.reverse("Stmt_0", 1), Err(Error::Illegal(_))));
    model.interchange("Stmt_0", 0, 1).unwrap();
}
