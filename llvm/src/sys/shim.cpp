// What LLVM's C API lacks. The wrappers in this folder document each function, and all decisions
// are made in Rust.

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

#include <cstring>

using namespace llvm;

struct Host {
  PassBuilder &Builder;
  FunctionAnalysisManager &Analyses;
};

struct Hooks {
  bool (*Guard)(LLVMValueRef, Host *);
  bool (*Define)(LLVMModuleRef, Host *);
  bool (*Annotations)(LLVMModuleRef);
};

enum Severity { Passed, Missed, Failed };

struct CallFacts {
  bool NoMemory, OnlyErrno, Returns, Convergent, Library;
};

namespace {

PreservedAnalyses preserved(bool Changed) {
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

struct PolyloomGuardPass : PassInfoMixin<PolyloomGuardPass> {
  PassBuilder &PB;
  Hooks H;
  PolyloomGuardPass(PassBuilder &PB, Hooks H) : PB(PB), H(H) {}
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    Host Host{PB, FAM};
    return preserved(H.Guard(wrap(&F), &Host));
  }
  // An optnone function is left alone, but its loops still get a verdict.
  static bool isRequired() { return true; }
};

struct PolyloomDefinePass : PassInfoMixin<PolyloomDefinePass> {
  PassBuilder &PB;
  Hooks H;
  PolyloomDefinePass(PassBuilder &PB, Hooks H) : PB(PB), H(H) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    Host Host{PB, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()};
    return preserved(H.Define(wrap(&M), &Host));
  }
  static bool isRequired() { return true; }
};

struct PolyloomAnnotationsPass : PassInfoMixin<PolyloomAnnotationsPass> {
  Hooks H;
  PolyloomAnnotationsPass(Hooks H) : H(H) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return preserved(H.Annotations(wrap(&M)));
  }
  static bool isRequired() { return true; }
};

TargetTransformInfo &costs(Host *H, LLVMValueRef F) {
  return H->Analyses.getResult<TargetIRAnalysis>(*unwrap<Function>(F));
}

} // namespace

extern "C" {

void polyloom_register(PassBuilder *PB, Hooks H) {
  // The pipeline asks for its late CGSCC passes just before it builds the function passes that
  // follow the inliner. Counting Peephole callbacks would not do: profiling adds one.
  auto AfterInliner = std::make_shared<bool>(false);
  PB->registerCGSCCOptimizerLateEPCallback(
      [=](CGSCCPassManager &, OptimizationLevel L) { *AfterInliner = L != OptimizationLevel::O0; });
  PB->registerPeepholeEPCallback([=](FunctionPassManager &FPM, OptimizationLevel) {
    if (std::exchange(*AfterInliner, false))
      FPM.addPass(PolyloomGuardPass(*PB, H));
  });
  PB->registerPipelineStartEPCallback(
      [=](ModulePassManager &MPM, OptimizationLevel) { MPM.addPass(PolyloomAnnotationsPass(H)); });
  auto Define = [=](ModulePassManager &MPM, auto...) { MPM.addPass(PolyloomDefinePass(*PB, H)); };
  PB->registerOptimizerEarlyEPCallback(Define);
  PB->registerFullLinkTimeOptimizationLastEPCallback(Define);

  using Elements = ArrayRef<PassBuilder::PipelineElement>;
  PB->registerPipelineParsingCallback([=](StringRef Name, FunctionPassManager &FPM, Elements) {
    if (Name == "polyloom-guard")
      FPM.addPass(PolyloomGuardPass(*PB, H));
    return Name == "polyloom-guard";
  });
  PB->registerPipelineParsingCallback([=](StringRef Name, ModulePassManager &MPM, Elements) {
    bool All = Name == "polyloom";
    if (All || Name == "polyloom-annotations")
      MPM.addPass(PolyloomAnnotationsPass(H));
    if (All)
      MPM.addPass(createModuleToFunctionPassAdaptor(PolyloomGuardPass(*PB, H)));
    if (All || Name == "polyloom-define")
      Define(MPM);
    return All || Name == "polyloom-annotations" || Name == "polyloom-define";
  });
}

LLVMErrorRef polyloom_run_passes(Host *H, LLVMValueRef F, const char *Passes) {
  FunctionPassManager FPM;
  if (Error E = H->Builder.parsePassPipeline(FPM, Passes))
    return wrap(std::move(E));
  FPM.run(*unwrap<Function>(F), H->Analyses);
  return nullptr;
}

void polyloom_unroll_requested_loops(Host *H, LLVMValueRef F) {
  FunctionPassManager FPM;
  FPM.addPass(createFunctionToLoopPassAdaptor(LoopFullUnrollPass(2, /*OnlyWhenForced=*/true)));
  FPM.run(*unwrap<Function>(F), H->Analyses);
}

unsigned polyloom_constant_trip_count(Host *H, LLVMBasicBlockRef Header) {
  Function &F = *unwrap(Header)->getParent();
  Loop *L = H->Analyses.getResult<LoopAnalysis>(F).getLoopFor(unwrap(Header));
  return H->Analyses.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L);
}

unsigned polyloom_vector_bits(Host *H, LLVMValueRef F) {
  return costs(H, F).getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector).getFixedValue();
}

unsigned polyloom_vector_registers(Host *H, LLVMValueRef F) {
  return costs(H, F).getNumberOfRegisters(costs(H, F).getRegisterClassForType(true));
}

unsigned polyloom_cache_line_bytes(Host *H, LLVMValueRef F) { return costs(H, F).getCacheLineSize(); }

bool polyloom_has_masked_access(Host *H, LLVMValueRef F, LLVMTypeRef T) {
  Align Lane(unwrap(T)->getScalarSizeInBits() / 8);
  return costs(H, F).isLegalMaskedLoad(unwrap(T), Lane, 0) &&
         costs(H, F).isLegalMaskedStore(unwrap(T), Lane, 0);
}

int64_t polyloom_fma_cost(Host *H, LLVMValueRef F, LLVMTypeRef T) {
  Type *Ty = unwrap(T);
  IntrinsicCostAttributes Fma(Intrinsic::fma, Ty, {Ty, Ty, Ty});
  return costs(H, F).getIntrinsicInstrCost(Fma, TargetTransformInfo::TCK_RecipThroughput).getValue();
}

bool polyloom_has_allocator(Host *H, LLVMValueRef F) {
  auto &TLI = H->Analyses.getResult<TargetLibraryAnalysis>(*unwrap<Function>(F));
  return TLI.has(LibFunc_malloc) && TLI.has(LibFunc_free);
}

void polyloom_call_facts(Host *H, LLVMValueRef Call, CallFacts *Facts) {
  auto *C = unwrap<CallBase>(Call);
  auto &TLI = H->Analyses.getResult<TargetLibraryAnalysis>(*C->getFunction());
  LibFunc Known;
  *Facts = {C->doesNotAccessMemory(),
            C->getMemoryEffects().getWithoutLoc(IRMemLocation::ErrnoMem).doesNotAccessMemory(),
            C->doesNotThrow() && C->willReturn(), C->isConvergent(),
            TLI.getLibFunc(*C, Known) && TLI.has(Known)};
}

bool polyloom_returns_noalias(LLVMValueRef Call) { return unwrap<CallBase>(Call)->returnDoesNotAlias(); }

bool polyloom_has_known_contents(LLVMValueRef Global) {
  return unwrap<GlobalVariable>(Global)->hasDefinitiveInitializer();
}

bool polyloom_has_cycle(LLVMValueRef F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(*unwrap<Function>(F), BackEdges);
  return !BackEdges.empty();
}

void polyloom_for_each_loop(LLVMValueRef F, void *State,
                            void (*Visit)(void *, unsigned, BasicBlock *const *, size_t)) {
  LoopInfo Loops{DominatorTree(*unwrap<Function>(F))};
  for (Loop *L : Loops.getLoopsInPreorder())
    Visit(State, L->getLoopDepth(), L->getBlocks().data(), L->getNumBlocks());
}

LLVMMetadataRef polyloom_loop_id(LLVMContextRef C, LLVMMetadataRef Old, const char *Remove,
                                 MDNode *const *Add, size_t Count) {
  return wrap(makePostTransformationMetadata(*unwrap(C), cast_or_null<MDNode>(unwrap(Old)),
                                             {StringRef(Remove)}, ArrayRef(Add, Count)));
}

LLVMBasicBlockRef polyloom_split_predecessors(LLVMBasicBlockRef B, BasicBlock *const *Preds,
                                              size_t Count, const char *Suffix) {
  return wrap(SplitBlockPredecessors(unwrap(B), ArrayRef(Preds, Count), Suffix));
}

void polyloom_remove_predecessor(LLVMBasicBlockRef B, LLVMBasicBlockRef Pred) {
  unwrap(B)->removePredecessor(unwrap(Pred), /*KeepOneInputPHIs=*/true);
}

void polyloom_remove_unreachable_blocks(LLVMValueRef F) {
  EliminateUnreachableBlocks(*unwrap<Function>(F), nullptr, /*KeepOneInputPHIs=*/true);
}

void polyloom_add_definition(LLVMValueRef Original, LLVMValueRef Other) {
  auto *I = unwrap<Instruction>(Original), *J = unwrap<Instruction>(Other);
  SSAUpdater Updater;
  Updater.Initialize(I->getType(), I->getName());
  Updater.AddAvailableValue(I->getParent(), I);
  Updater.AddAvailableValue(J->getParent(), J);
  for (Use *U : to_vector(make_pointer_range(I->uses())))
    Updater.RewriteUseAfterInsertions(*U);
  Updater.UpdateDebugValues(I);
}

LLVMValueRef polyloom_build_intrinsic(LLVMBuilderRef B, unsigned Id, LLVMTypeRef Result,
                                      Value *const *Args, size_t Count) {
  return wrap(unwrap(B)->CreateIntrinsic(unwrap(Result), Id, ArrayRef(Args, Count)));
}

void polyloom_error(LLVMContextRef C, const char *Message) { unwrap(C)->emitError(Message); }

void polyloom_keep_alive(LLVMValueRef Global) {
  auto *G = unwrap<GlobalValue>(Global);
  appendToCompilerUsed(*G->getParent(), {G});
}

void polyloom_remark(LLVMBasicBlockRef B, Severity S, LLVMMetadataRef At, const char *Message) {
  BasicBlock *Block = unwrap(B);
  DiagnosticLocation Loc{DebugLoc(cast_or_null<DILocation>(unwrap(At)))};
  auto Emit = [&](DiagnosticInfoIROptimization &&Remark) {
    Remark.insert(Message);
    Block->getContext().diagnose(Remark);
  };
  if (S == Passed)
    Emit(OptimizationRemark("polyloom", "Optimized", Loc, Block));
  else if (S == Missed)
    Emit(OptimizationRemarkMissed("polyloom", "NotOptimized", Loc, Block));
  else
    Emit(DiagnosticInfoOptimizationFailure("polyloom", "Refused", Loc, Block));
}

LLVMMetadataRef polyloom_variable_type(LLVMMetadataRef Variable) {
  return wrap(unwrap<DIVariable>(Variable)->getType());
}

bool polyloom_is_dereference(LLVMMetadataRef Expression) {
  return unwrap<DIExpression>(Expression)->isDeref();
}

bool polyloom_fragment_offset(LLVMMetadataRef Expression, uint64_t *Bits) {
  auto *E = unwrap<DIExpression>(Expression);
  *Bits = E->isFragment() ? E->getFragmentInfo()->OffsetInBits : 0;
  return all_of(E->expr_ops(), [](auto Op) { return Op.getOp() == dwarf::DW_OP_LLVM_fragment; });
}

LLVMMetadataRef polyloom_base_type(LLVMMetadataRef Type) {
  auto *Derived = dyn_cast<DIDerivedType>(unwrap(Type));
  return Derived ? wrap(Derived->getBaseType()) : nullptr;
}

LLVMMetadataRef polyloom_type_elements(LLVMMetadataRef Type) {
  auto *Composite = dyn_cast<DICompositeType>(unwrap(Type));
  return Composite ? wrap(Composite->getRawElements()) : nullptr;
}

char *polyloom_demangle_name(const char *Symbol) {
  std::string Name;
  return strdup(nonMicrosoftDemangle(Symbol, Name, true, /*ParseParams=*/false) ? Name.c_str() : Symbol);
}

char *polyloom_demangle(const char *Symbol) { return strdup(demangle(Symbol).c_str()); }
}
