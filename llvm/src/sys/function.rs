//! Functions, their blocks and their loops.

use std::collections::HashSet;
use std::ffi::c_void;
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::shim::*;
use super::{Context, Linkage, Module, Opcode, Type, Value, borrowed, c_string, handle, non_null};

handle! {
    /// A function, defined or only declared.
    Function(LLVMValueRef)
}

handle! {
    /// A basic block.
    Block(LLVMBasicBlockRef)
}

/// A natural loop.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub blocks: HashSet<Block>,
    /// The blocks whose jumps hold its metadata: those that go back to the header, unless they
    /// also close an inner loop.
    pub latches: Vec<Block>,
}

impl Function {
    pub fn value(self) -> Value {
        Value(self.0)
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.0) })
    }

    pub fn context(self) -> Context {
        self.module().context()
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn return_type(self) -> Type {
        Type(unsafe { LLVMGetReturnType(self.ty().0) })
    }

    pub fn linkage(self) -> Linkage {
        unsafe { LLVMGetLinkage(self.0) }
    }

    pub fn set_linkage(self, linkage: Linkage) {
        unsafe { LLVMSetLinkage(self.0, linkage) }
    }

    /// Whether other modules cannot name it.
    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
    }

    /// Whether the source names its section.
    pub fn has_section(self) -> bool {
        let name = unsafe { LLVMGetSection(self.0) };
        !name.is_null() && unsafe { *name } != 0
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    /// The name of an intrinsic, without "llvm." and without the suffixes that name types.
    pub fn intrinsic(self) -> Option<String> {
        let id = unsafe { LLVMGetIntrinsicID(self.0) };
        let name =
            (id != 0).then(|| unsafe { borrowed(|length| LLVMIntrinsicGetName(id, length)) });
        Some(name?.strip_prefix("llvm.")?.to_owned())
    }

    pub fn params(self) -> Vec<Value> {
        unsafe { (0..LLVMCountParams(self.0)).map(|it| Value(LLVMGetParam(self.0, it))).collect() }
    }

    /// Of a definition.
    pub fn entry(self) -> Block {
        Block(unsafe { LLVMGetEntryBasicBlock(self.0) })
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        let first = non_null(unsafe { LLVMGetFirstBasicBlock(self.0) }, Block);
        successors(first, |block| non_null(unsafe { LLVMGetNextBasicBlock(block.0) }, Block))
    }

    pub fn append_block(self, name: &str) -> Block {
        let name = c_string(name);
        Block(unsafe { LLVMAppendBasicBlockInContext(self.context().0, self.0, name.as_ptr()) })
    }

    /// Whether the control flow has a cycle, be it a natural loop or not.
    pub fn has_cycle(self) -> bool {
        unsafe { polyloom_has_cycle(self.0) }
    }

    /// The natural loops, each before those inside it.
    pub fn loops(self) -> Vec<Loop> {
        unsafe extern "C" fn visit(loops: *mut c_void, depth: u32, start: *const Block, n: usize) {
            let blocks = unsafe { std::slice::from_raw_parts(start, n) };
            let (header, blocks) = (blocks[0], blocks.iter().copied().collect());
            let found = Loop { header, depth, blocks, latches: Vec::new() };
            unsafe { (*loops.cast::<Vec<Loop>>()).push(found) };
        }
        let mut loops: Vec<Loop> = Vec::new();
        unsafe { polyloom_for_each_loop(self.0, (&raw mut loops).cast(), visit) };
        let mut taken = HashSet::new();
        for lp in loops.iter_mut().rev() {
            lp.latches = lp.header.predecessors();
            lp.latches.retain(|&block| lp.blocks.contains(&block) && taken.insert(block));
        }
        loops
    }

    /// Keeps the phis of the remaining blocks, even those left with one input.
    pub fn remove_unreachable_blocks(self) {
        unsafe { polyloom_remove_unreachable_blocks(self.0) }
    }

    pub fn copy_calling_convention(self, original: Function) {
        unsafe { LLVMSetFunctionCallConv(self.0, LLVMGetFunctionCallConv(original.0)) }
    }

    /// Stops LLVM from deleting the function when it has no callers.
    pub fn keep_alive(self) {
        unsafe { polyloom_keep_alive(self.0) }
    }
}

impl Block {
    /// Empty if there is none.
    pub fn name(self) -> String {
        Value(unsafe { LLVMBasicBlockAsValue(self.0) }).name()
    }

    pub fn function(self) -> Function {
        Function(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let first = non_null(unsafe { LLVMGetFirstInstruction(self.0) }, Value);
        successors(first, |inst| non_null(unsafe { LLVMGetNextInstruction(inst.0) }, Value))
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|inst| inst.opcode() == Some(Opcode::LLVMPHI))
    }

    /// Of a finished block.
    pub fn terminator(self) -> Value {
        non_null(unsafe { LLVMGetBasicBlockTerminator(self.0) }, Value).expect("a finished block")
    }

    /// In order, with repeats.
    pub fn successors(self) -> Vec<Block> {
        let end = self.terminator().0;
        unsafe {
            (0..LLVMGetNumSuccessors(end)).map(|it| Block(LLVMGetSuccessor(end, it))).collect()
        }
    }

    /// Without repeats.
    pub fn predecessors(self) -> Vec<Block> {
        let users = Value(unsafe { LLVMBasicBlockAsValue(self.0) }).users();
        let mut seen = HashSet::new();
        let jumps = users.into_iter().filter(|user| user.is_instruction());
        jumps.map(Value::block).filter(|&block| seen.insert(block)).collect()
    }

    /// Adds an empty block just before this one in the layout.
    pub fn insert_before(self, name: &str) -> Block {
        let (context, name) = (self.function().context(), c_string(name));
        Block(unsafe { LLVMInsertBasicBlockInContext(context.0, self.0, name.as_ptr()) })
    }

    /// Sends the edges from `predecessors` through a new block, which is returned.
    pub fn split_predecessors(self, predecessors: &[Block], suffix: &str) -> Block {
        let (start, count, suffix) = (predecessors.as_ptr(), predecessors.len(), c_string(suffix));
        non_null(
            unsafe { polyloom_split_predecessors(self.0, start, count, suffix.as_ptr()) },
            Block,
        )
        .expect("the block is no exception pad")
    }

    /// Takes one edge from `predecessor` out of the phis, and keeps them all.
    pub fn remove_predecessor(self, predecessor: Block) {
        unsafe { polyloom_remove_predecessor(self.0, predecessor.0) }
    }
}
