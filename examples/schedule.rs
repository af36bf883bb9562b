//! The polyhedral level: edits the schedule of a stencil by hand, and walks the loops that result.
//!
//! ```text
//! cargo run --example schedule
//! ```

use polyloom::poly::{Description, Error, Model, Node, Statement};

fn main() -> Result<(), Error> {
    // for t, i: A[t + 1][i] = f(A[t][i - 1], A[t][i], A[t][i + 1])
    let step =
        Statement::new("[T, n] -> { S[t, i] : 0 <= t < T and 0 < i < n }", "{ S[t, i] -> [t, i] }")
            .reads("{ S[t, i] -> A[t, near] : i - 1 <= near <= i + 1 }")
            .writes("{ S[t, i] -> A[t + 1, i] }");
    let mut model = Model::new(&Description::new("[T, n] -> { : T > 0 and n > 1 }", [step]))?;
    for dependence in model.dependences()? {
        println!("{dependence}");
    }

    if let Err(refusal) = model.tile("S", 0, &[16, 256]) {
        println!("no tiles yet: {refusal}");
    }
    model.skew("S", 1, 0, 1)?;
    model.tile("S", 0, &[16, 256])?;

    let ast = model.ast()?;
    println!("\n{ast}");
    lower(&ast.body);
    Ok(())
}

/// A compiler would emit its own IR here.
fn lower(nodes: &[Node]) {
    for node in nodes {
        match node {
            Node::For(each) => {
                println!("loop {}: {}", each.depth, if each.vector { "vectors" } else { "scalar" });
                lower(&each.body);
            }
            Node::If(_, then, otherwise) => {
                lower(then);
                lower(otherwise);
            }
            Node::Statement(name, point) => println!("{name}, with {} counters", point.len()),
        }
    }
}
