//! A Scop as text, for tests and debugging.

use std::fmt::{self, Display, Formatter};

use super::{Body, LoopKind, Member, Node, NodeId, Place, Scop, StmtId, Tree};

impl Display for Scop {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params: Vec<_> =
            self.param_order.iter().map(|&id| format!("{id}={}", self.params[id].name)).collect();
        writeln!(f, "parameters {}", params.join(" "))?;
        writeln!(f, "context {}", self.context)?;
        for assumption in &self.assumptions {
            writeln!(f, "assume {}: {}", assumption.description, assumption.cond)?;
        }
        for stmt in self.schedule.stmts() {
            writeln!(f, "domain {}", self.stmts[stmt].domain)?;
        }
        self.write_tree(f, &self.schedule, 0)
    }
}

impl Scop {
    /// What `stmt` does, on one line.
    pub fn stmt_text(&self, stmt: StmtId) -> String {
        match &self.stmts[stmt].body {
            Body::Opaque(accesses) => {
                let texts: Vec<_> =
                    accesses.iter().map(|a| format!("{:?} {}", a.kind, a.relation)).collect();
                texts.join(", ")
            }
            Body::Assign(assignment) => {
                let guard =
                    assignment.guard.map(|guard| format!("if {}: ", self.node_text(guard, 0)));
                let value = self.node_text(assignment.value, 0);
                format!(
                    "{}{} = {value}",
                    guard.unwrap_or_default(),
                    self.place_text(&assignment.target)
                )
            }
        }
    }

    /// The name of a source loop, or else the member's expressions.
    pub fn member_text(&self, member: &Member) -> String {
        match member.source {
            Some(id) => self.loops[id].name.clone(),
            None => {
                let exprs: Vec<_> =
                    member.exprs.iter().map(|(stmt, expr)| format!("{stmt}: {expr}")).collect();
                format!("{{{}}}", exprs.join("; "))
            }
        }
    }

    fn place_text(&self, place: &Place) -> String {
        let subscripts: String =
            place.subscripts.iter().map(|subscript| format!("[{subscript}]")).collect();
        format!("{}{subscripts}", self.arrays[place.array].name)
    }

    /// Nodes are shared, so printing them as a tree must stop somewhere.
    fn node_text(&self, id: NodeId, depth: usize) -> String {
        match &self.nodes[id] {
            Node::Const(crate::ir::Type::F64, bits) => format!("{:?}", f64::from_bits(*bits)),
            Node::Const(crate::ir::Type::F32, bits) => {
                format!("{:?}", f32::from_bits(*bits as u32))
            }
            Node::Const(ty, bits) => ty.signed(*bits).to_string(),
            Node::Param(_, param) => self.params[*param].name.clone(),
            Node::Index(_, expr) => expr.to_string(),
            Node::Read(place, _) => self.place_text(place),
            Node::Apply { .. } if depth >= 8 => id.to_string(),
            Node::Apply { op, args, .. } => {
                let args: Vec<_> = args.iter().map(|&arg| self.node_text(arg, depth + 1)).collect();
                format!("{}({})", op.name(), args.join(", "))
            }
        }
    }

    fn write_tree(&self, f: &mut Formatter<'_>, tree: &Tree, depth: usize) -> fmt::Result {
        let line = match tree {
            Tree::Sequence(parts) => {
                return parts.iter().try_for_each(|part| self.write_tree(f, part, depth));
            }
            Tree::Stmt(stmt) => format!("{stmt}: {}", self.stmt_text(*stmt)),
            Tree::Loop(member, kind, _) => {
                let how = match kind {
                    LoopKind::Plain => String::new(),
                    LoopKind::Jam(rows) => format!(" jam {rows}"),
                    LoopKind::Unroll(rows) => format!(" unroll {rows}"),
                    LoopKind::Sweep { lanes, vectors } => format!(" sweep {vectors}x{lanes}"),
                    LoopKind::Lanes { lanes, vectors } => format!(" lanes {vectors}x{lanes}"),
                };
                format!("for {}{how}", self.member_text(member))
            }
            Tree::Tile(member, size, _) => {
                let budget = size.budget.map_or("whole".into(), |budget| budget.to_string());
                let shared: String = size
                    .shared_with
                    .iter()
                    .map(|&id| format!(" / {}", self.loops[id].name))
                    .collect();
                format!("tile {} by {budget}{shared}", self.member_text(member))
            }
            Tree::Threads(member, ..) => format!("threads {}", self.member_text(member)),
            Tree::Peel { first, .. } => format!("peel {}", if *first { "first" } else { "last" }),
            Tree::Pack(pack, _) => format!("pack {}", self.node_text(pack.operand, 0)),
            Tree::Bisect { members, grain, .. } => {
                let members: Vec<_> =
                    members.iter().map(|member| self.member_text(member)).collect();
                format!("bisect {} down to {grain}", members.join(", "))
            }
        };
        let indent = "  ".repeat(depth);
        writeln!(f, "{indent}{line}")?;
        for (position, child) in tree.children().into_iter().enumerate() {
            if position > 0 {
                writeln!(f, "{indent}else")?;
            }
            self.write_tree(f, child, depth + 1)?;
        }
        Ok(())
    }
}
