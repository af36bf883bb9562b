//! What the source said beyond its code: annotations and the types of variables. And remarks on it.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;

use super::shim::*;
use super::{Block, Context, Function, Metadata, Module, Value, borrowed, c_string, non_null};

/// A variable of the source, and a value that it holds.
pub struct Variable {
    pub value: Value,
    pub name: String,
    pub ty: Option<SourceType>,
    /// Where the value starts, if it is a part of the variable.
    pub offset_bits: u64,
    /// The value is the variable's address, and not its contents.
    pub is_address: bool,
    /// It belongs to a function that was inlined.
    pub is_inlined: bool,
}

/// A `DIType`: a type of the source, or a member of one.
#[derive(Clone, Copy)]
pub struct SourceType(pub(super) Metadata);

/// How a message about a loop is shown.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Severity {
    /// Under `-Rpass`.
    Passed,
    /// Under `-Rpass-missed`.
    Missed,
    /// As the warning `-Wpass-failed`.
    Failed,
}

impl Context {
    /// Reports an error as the host does its own, so that the compilation fails.
    pub fn error(self, message: &str) {
        unsafe { polyloom_error(self.0, c_string(message).as_ptr()) }
    }
}

impl Module {
    pub fn source_file(self) -> String {
        unsafe { borrowed(|length| LLVMGetSourceFileName(self.0, length)) }
    }

    pub fn functions(self) -> impl Iterator<Item = Function> {
        let first = non_null(unsafe { LLVMGetFirstFunction(self.0) }, Function);
        successors(first, |it| non_null(unsafe { LLVMGetNextFunction(it.0) }, Function))
    }

    /// A structure for each annotation of a global: the global, the text, the file and the line.
    pub fn annotations(self) -> Vec<Value> {
        let list = unsafe { LLVMGetNamedGlobal(self.0, c"llvm.global.annotations".as_ptr()) };
        let entries = non_null(list, Value).and_then(Value::initializer);
        entries.map_or(Vec::new(), |entries| entries.operands().collect())
    }
}

impl Value {
    fn initializer(self) -> Option<Value> {
        non_null(unsafe { LLVMGetInitializer(self.is_global_variable().then_some(self)?.0) }, Value)
    }

    /// The contents, if this is a global that holds a C string.
    pub fn as_c_string(self) -> Option<String> {
        let data = non_null(unsafe { LLVMIsAConstantDataArray(self.initializer()?.0) }, Value)?;
        let is_text = unsafe { LLVMIsConstantString(data.0) } != 0;
        let text =
            is_text.then(|| unsafe { borrowed(|length| LLVMGetAsString(data.0, length)) })?;
        Some(text.trim_end_matches('\0').to_owned())
    }
}

impl Block {
    /// Tells the user about the loop that this heads. `at` is a `DILocation`.
    pub fn remark(self, severity: Severity, at: Option<Metadata>, message: &str) {
        let at = at.map_or(std::ptr::null_mut(), |it| it.0);
        unsafe { polyloom_remark(self.0, severity, at, c_string(message).as_ptr()) }
    }
}

impl Metadata {
    /// Of a `DILocation`: that of the call through which it was inlined.
    pub fn inlined_at(self) -> Option<Metadata> {
        non_null(unsafe { LLVMDILocationGetInlinedAt(self.0) }, Metadata)
    }
}

impl SourceType {
    /// Its `DW_TAG_*`.
    pub fn tag(self) -> u16 {
        unsafe { LLVMGetDINodeTag(self.0.0) }
    }

    pub fn name(self) -> String {
        unsafe { borrowed(|length| LLVMDITypeGetName(self.0.0, length)) }
    }

    /// Of a member.
    pub fn is_static(self) -> bool {
        unsafe { LLVMDITypeGetFlags(self.0.0) & LLVMDIFlagStaticMember != 0 }
    }

    /// Of a member.
    pub fn offset_bits(self) -> u64 {
        unsafe { LLVMDITypeGetOffsetInBits(self.0.0) }
    }

    /// What a pointer points to, a typedef or a qualified type stands for, or a member holds.
    pub fn base(self) -> Option<SourceType> {
        non_null(unsafe { polyloom_base_type(self.0.0) }, Metadata).map(SourceType)
    }

    /// The members and base classes of a structure, with the types that it declares.
    pub fn members(self, context: Context) -> Vec<SourceType> {
        let list = non_null(unsafe { polyloom_type_elements(self.0.0) }, Metadata);
        let elements = list.into_iter().flat_map(|list| context.operands(list)).flatten();
        let is_derived = |node: &Metadata| {
            let kind = unsafe { LLVMGetMetadataKind(node.0) };
            matches!(kind, LLVMMetadataKind::LLVMDIDerivedTypeMetadataKind)
        };
        elements.map(Value::as_metadata).filter(is_derived).map(SourceType).collect()
    }
}
