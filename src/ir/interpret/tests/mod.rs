mod calls;
mod memory;
mod operations;

use crate::ir::{Fault, Machine, MachineSettings, Module, parse};

fn module(text: &str) -> Module {
    parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn machine(module: &Module) -> Machine<'_> {
    Machine::new(module, MachineSettings::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// What goes wrong in `body`, where `%p` points to 16 bytes.
fn fault(body: &str) -> Option<Fault> {
    let module = module(&format!(
        "func @f(%p: ptr) {{ {body}; return }}
         func @local() -> ptr {{ %slot = stack_slot 8; return %slot }}"
    ));
    let mut machine = machine(&module);
    let p = machine.alloc(16);
    machine.call("f", &[p]).err().map(|error| error.fault)
}
