//! Metadata and debug information.

use std::iter::successors;

use llvm_sys::LLVMDbgRecordKind;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::shim::*;
use super::{Context, SourceType, Value, Variable, array, borrowed, c_string, handle, non_null};

handle! {
    /// A metadata node, string or constant.
    Metadata(LLVMMetadataRef)
}

/// A place in the source.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Context {
    pub fn text(self, text: &str) -> Metadata {
        Metadata(unsafe { LLVMMDStringInContext2(self.0, text.as_ptr().cast(), text.len()) })
    }

    pub fn node(self, items: &[Metadata]) -> Metadata {
        Metadata(unsafe { LLVMMDNodeInContext2(self.0, array(items), items.len()) })
    }

    /// A new loop ID: the properties of `old` whose names do not start with `remove`, then `add`.
    pub fn loop_id(self, old: Option<Metadata>, remove: &str, add: &[Metadata]) -> Metadata {
        let (old, remove) = (old.map_or(std::ptr::null_mut(), |it| it.0), c_string(remove));
        Metadata(unsafe { polyloom_loop_id(self.0, old, remove.as_ptr(), add.as_ptr(), add.len()) })
    }

    /// The operands of a node, each as a value; nothing for other metadata.
    pub fn operands(self, node: Metadata) -> Vec<Option<Value>> {
        unsafe {
            let node = LLVMMetadataAsValue(self.0, node.0);
            if LLVMIsAMDNode(node).is_null() {
                return Vec::new();
            }
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.into_iter().map(|it| non_null(it, Value)).collect()
        }
    }

    fn metadata_kind(self, name: &str) -> u32 {
        unsafe { LLVMGetMDKindIDInContext(self.0, name.as_ptr().cast(), name.len() as u32) }
    }
}

impl Metadata {
    /// The place that this names, if it is a `DILocation` with a line.
    pub fn as_location(self) -> Option<Location> {
        unsafe {
            if !matches!(LLVMGetMetadataKind(self.0), LLVMMetadataKind::LLVMDILocationMetadataKind)
            {
                return None;
            }
            let file = non_null(LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0)), Metadata)?;
            let file = borrowed(|length| LLVMDIFileGetFilename(file.0, length));
            let (line, column) = (LLVMDILocationGetLine(self.0), LLVMDILocationGetColumn(self.0));
            (line != 0).then_some(Location { file, line, column })
        }
    }
}

impl Value {
    /// Of a constant, or of metadata that `Context::operands` returned.
    pub fn as_metadata(self) -> Metadata {
        Metadata(unsafe { LLVMValueAsMetadata(self.0) })
    }

    /// The contents, if this is a metadata string.
    pub fn as_text(self) -> Option<String> {
        unsafe {
            non_null(LLVMIsAMDString(self.0), Value)?;
            Some(borrowed(|length| LLVMGetMDString(self.0, length)))
        }
    }

    fn context(self) -> Context {
        Context(unsafe { LLVMGetTypeContext(self.ty().0) })
    }

    /// Of an instruction.
    pub fn metadata(self, kind: &str) -> Option<Metadata> {
        let node = unsafe { LLVMGetMetadata(self.0, self.context().metadata_kind(kind)) };
        non_null(node, Value).map(Value::as_metadata)
    }

    /// Of an instruction.
    pub fn set_metadata(self, kind: &str, node: Option<Metadata>) {
        let context = self.context();
        unsafe {
            let node = node.map_or(std::ptr::null_mut(), |it| LLVMMetadataAsValue(context.0, it.0));
            LLVMSetMetadata(self.0, context.metadata_kind(kind), node);
        }
    }

    /// Of an instruction.
    pub fn debug_location(self) -> Option<Metadata> {
        non_null(unsafe { LLVMInstructionGetDebugLoc(self.0) }, Metadata)
    }

    /// Of an instruction: the values that source variables hold just before it, as they are.
    pub fn debug_variables(self) -> Vec<Variable> {
        let first = non_null(unsafe { LLVMGetFirstDbgRecord(self.0) }, |it| it);
        successors(first, |&it| non_null(unsafe { LLVMGetNextDbgRecord(it) }, |it| it))
            .filter_map(|record| unsafe {
                let is_declared = match LLVMDbgRecordGetKind(record) {
                    LLVMDbgRecordKind::LLVMDbgRecordLabel => return None,
                    kind => matches!(kind, LLVMDbgRecordKind::LLVMDbgRecordDeclare),
                };
                let (expression, mut offset_bits) = (LLVMDbgVariableRecordGetExpression(record), 0);
                let is_indirect = !is_declared && polyloom_is_dereference(expression);
                if !is_indirect && !polyloom_fragment_offset(expression, &mut offset_bits) {
                    return None;
                }
                let is_address = is_declared || is_indirect;
                let value = non_null(LLVMDbgVariableRecordGetValue(record, 0), Value)?;
                let variable = Metadata(LLVMDbgVariableRecordGetVariable(record));
                // A `DIVariable` holds its scope, then its name.
                let name = (*self.context().operands(variable).get(1)?)?.as_text()?;
                let ty = non_null(polyloom_variable_type(variable.0), Metadata).map(SourceType);
                let location = non_null(LLVMDbgRecordGetDebugLoc(record), Metadata);
                let is_inlined = location.and_then(Metadata::inlined_at).is_some();
                Some(Variable { value, name, ty, offset_bits, is_address, is_inlined })
            })
            .collect()
    }
}
