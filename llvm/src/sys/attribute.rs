//! Attributes of functions and calls.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Context, Function, Value, borrowed, handle, non_null};

handle! {
    /// An attribute.
    Attribute(LLVMAttributeRef)
}

/// What an attribute describes.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    Function,
    Result,
    Param(usize),
}

/// The attributes at one position of a function or of a call.
#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    owner: LLVMValueRef,
    is_call: bool,
    index: u32,
}

fn kind(name: &str) -> u32 {
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
    kind
}

impl Context {
    /// A built-in attribute. `value` is 0 for those that have none.
    pub fn attribute(self, name: &str, value: u64) -> Attribute {
        Attribute(unsafe { LLVMCreateEnumAttribute(self.0, kind(name), value) })
    }

    pub fn string_attribute(self, key: &str, value: &str) -> Attribute {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        Attribute(unsafe { LLVMCreateStringAttribute(self.0, key, key_length, value, length) })
    }
}

impl Attribute {
    /// The key and value of a string attribute.
    pub fn as_strings(self) -> Option<(String, String)> {
        unsafe {
            (LLVMIsStringAttribute(self.0) != 0).then(|| {
                let key = borrowed(|length| LLVMGetStringAttributeKind(self.0, length));
                (key, borrowed(|length| LLVMGetStringAttributeValue(self.0, length)))
            })
        }
    }
}

impl Function {
    pub fn attributes(self, position: Position) -> Attributes {
        Attributes::new(self.0, false, position)
    }
}

impl Value {
    /// Of a call: its own, not those of its callee.
    pub fn call_attributes(self, position: Position) -> Attributes {
        Attributes::new(self.0, true, position)
    }
}

impl Attributes {
    fn new(owner: LLVMValueRef, is_call: bool, position: Position) -> Attributes {
        let index = match position {
            Position::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Position::Result => llvm_sys::LLVMAttributeReturnIndex,
            Position::Param(index) => index as u32 + 1,
        };
        Attributes { owner, is_call, index }
    }

    pub fn all(self) -> Vec<Attribute> {
        let count =
            if self.is_call { LLVMGetCallSiteAttributeCount } else { LLVMGetAttributeCountAtIndex };
        let fill = if self.is_call { LLVMGetCallSiteAttributes } else { LLVMGetAttributesAtIndex };
        let mut all = vec![std::ptr::null_mut(); unsafe { count(self.owner, self.index) } as usize];
        unsafe { fill(self.owner, self.index, all.as_mut_ptr()) };
        all.into_iter().map(Attribute).collect()
    }

    /// The built-in attribute of this name.
    pub fn get(self, name: &str) -> Option<Attribute> {
        let get =
            if self.is_call { LLVMGetCallSiteEnumAttribute } else { LLVMGetEnumAttributeAtIndex };
        non_null(unsafe { get(self.owner, self.index, kind(name)) }, Attribute)
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The value of the string attribute with this key.
    pub fn string(self, key: &str) -> Option<String> {
        self.all()
            .into_iter()
            .filter_map(Attribute::as_strings)
            .find(|it| it.0 == key)
            .map(|it| it.1)
    }

    pub fn add(self, attribute: Attribute) {
        let add = if self.is_call { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
        unsafe { add(self.owner, self.index, attribute.0) }
    }

    /// Removes the built-in attribute of this name.
    pub fn remove(self, name: &str) {
        let remove = match self.is_call {
            true => LLVMRemoveCallSiteEnumAttribute,
            false => LLVMRemoveEnumAttributeAtIndex,
        };
        unsafe { remove(self.owner, self.index, kind(name)) }
    }
}
