/* Scalar IR to LLVM IR: the state that the emitter's files share. */
#pragma once

#include <llvm-c/Core.h>

#include "codegen/machine.h"
#include "ir/cfg.h"
#include "ir/lanes.h"
#include "ir/loop_tree.h"

typedef struct FrGpuModule FrGpuModule;
typedef struct FrLoopMath FrLoopMath;
typedef struct FrParking FrParking;
typedef struct FrRemarks FrRemarks;

typedef struct {
    const FrUnit *unit;
    const FrMachine *machine;
    FrGpuModule *gpu; /* NULL for the host */
    FrArena *scratch;
    LLVMContextRef context;
    LLVMModuleRef llvm;
    LLVMBuilderRef builder;
    const char *link_table_name; /* the loader fills it with the addresses of the unit's links */
    LLVMValueRef link_table;
    FrMap link_indexes;
    FrMap infallible; /* by FrFunc * */
    FR_VEC(FrLoopMath *) loop_math;
    bool has_stencil, skips_pairing;
    FrRemarks *remarks; /* only for a report */
    const char *error;  /* the first, in the unit's arena */
} FrModule;

typedef struct FrLoopFacts {
    FrBlockId header;
    struct FrLoopFacts *unrolled_into; /* or NULL if it stays a loop */
    bool has_vector_math;
    bool divides;              /* floats, or takes their roots */
    bool keeps_order;          /* of a sum, and so is not vectorised */
    bool is_scattered;         /* in its accesses, and so is not vectorised */
    LLVMValueRef access_group; /* if its iterations are independent */
} FrLoopFacts;

typedef struct {
    FrRef origin;     /* once known */
    FrRef traced_for; /* the owner whose search last came here */
} FrOrigin;

typedef struct {
    FrModule *module;
    LLVMBuilderRef b;
    const FrFunc *fn;
    FrCfg cfg;
    LLVMValueRef function;
    LLVMValueRef *values;
    LLVMBasicBlockRef *blocks;
    FrLoopFacts **loop_of; /* for each block, its innermost loop or NULL */
    FrOrigin *origins;     /* by owner */
    FrBlockId block;       /* where the builder is */
    FrParking *parking;    /* NULL unless the function is light */
} FrEmitter;

/* emit.c */
void fr_emit_unit(FrModule *module);
void fr_module_fail(FrModule *module, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* A floating operation or a parked value may add code at the builder's position. */
LLVMValueRef fr_llvm_value(FrEmitter *e, FrRef ref);
LLVMValueRef *fr_llvm_operands(FrEmitter *e, const FrInst *inst);
LLVMValueRef fr_llvm_stack_slots(FrEmitter *e, int64_t count);

/* declare.c */
#define FR_LIGHT "ferrule-light" /* the attribute of a function to optimise lightly */
LLVMTypeRef fr_llvm_type(const FrModule *module, const FrType *type);
void fr_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                      uint64_t value);
void fr_set_metadata(LLVMValueRef inst, const char *kind, LLVMValueRef node);
LLVMValueRef fr_llvm_string(const FrModule *module, const char *text);
LLVMValueRef fr_llvm_node(const FrModule *module, const LLVMValueRef *items, uint32_t count);
LLVMValueRef fr_declare_function(FrModule *module, const FrFunc *fn);
/* A function of `nargs` values of its result's type that touches no memory. */
LLVMValueRef fr_declare_pure(FrModule *module, const char *name, LLVMTypeRef type, uint32_t nargs);
/* `name` is "llvm.sqrt" or the like. */
LLVMValueRef fr_declare_intrinsic(FrModule *module, const char *name, LLVMTypeRef type);
LLVMValueRef fr_llvm_call(FrEmitter *e, LLVMValueRef function, LLVMValueRef *args, uint32_t nargs);
/* CALL, CALL_C, RETAIN and RELEASE. */
LLVMValueRef fr_emit_call(FrEmitter *e, const FrInst *inst);

/* fallible.c */
void fr_find_infallible(FrModule *module);
bool fr_is_infallible(const FrModule *module, const FrFunc *fn);

/* snippets.c */
/* NULL after failing the module. */
LLVMModuleRef fr_parse_llvm(FrModule *module, const char *text);
/* The optimiser inlines them. */
void fr_link_snippets(FrModule *module);

/* origins.c */
bool fr_is_allocator(const char *symbol);
void fr_annotate_origin(FrEmitter *e, const FrInst *inst, LLVMValueRef access);

/* parked.c */
void fr_plan_parking(FrEmitter *e);
/* Those of the block that has just been emitted. */
void fr_park_values(FrEmitter *e);
/* Any value that has been emitted, for use in the present block. */
LLVMValueRef fr_unpark(FrEmitter *e, FrRef ref);

/* neighbours.c */
/* By a LOAD, or by a STORE. */
bool fr_touches_neighbours(const FrEmitter *e, const FrLoopTree *tree, FrOp op);

/* scattered.c */
void fr_find_scattered_loops(const FrEmitter *e, const FrLoopTree *tree);

/* loops.c */
void fr_find_loops(FrEmitter *e);
/* A loop's node has itself in place of the first item. */
LLVMValueRef fr_loop_node(const FrModule *module, const LLVMValueRef *items, uint32_t count);
/* Once all blocks are emitted. */
void fr_annotate_back_edges(FrEmitter *e, FrBlockId from);
void fr_annotate_access(FrEmitter *e, const FrInst *inst, LLVMValueRef access);

/* arithmetic.c: NULL unless the operation is one of its own. */
LLVMValueRef fr_emit_arithmetic(FrEmitter *e, const FrInst *inst);

/* arguments.c */
void fr_drop_idle_arguments(LLVMValueRef function);

/* chains.c */
/* This and the next three may change what precedes the instruction, but leave it in its place. */
void fr_shorten_chain(const FrModule *module, LLVMValueRef inst);

/* conversions.c */
void fr_convert_by_halves(const FrModule *module, LLVMValueRef inst);

/* selects.c */
void fr_keep_select(const FrModule *module, LLVMValueRef inst);
void fr_store_whole_vector(const FrModule *module, LLVMValueRef inst);

/* spills.c: around each call of a pure function of floats. No pass may follow. */
void fr_spill_copies(FrModule *module, LLVMValueRef function);

/* lanes.c */
/* `item`, or lanes of it if the model has lanes. */
LLVMTypeRef fr_llvm_type_like(const FrModule *module, const FrType *item, const FrType *model);
/* The constant in every lane of `type`, or as it is if that has none. */
LLVMValueRef fr_llvm_repeated(LLVMTypeRef type, LLVMValueRef constant);
LLVMValueRef fr_emit_splat(FrEmitter *e, LLVMValueRef x);
LLVMValueRef fr_emit_pack(FrEmitter *e, const FrInst *inst);
LLVMValueRef fr_emit_mask(FrEmitter *e, const FrInst *inst);
LLVMValueRef fr_emit_blend(FrEmitter *e, const FrInst *inst);
/* Applies a function of scalars, or of shorter vectors, to every lane. */
LLVMValueRef fr_call_in_pieces(FrEmitter *e, LLVMValueRef function, const LLVMValueRef *x);

/* alerts.c */
LLVMValueRef fr_emit_alert(FrEmitter *e, const FrInst *inst);

/* conceal.c: the same integer, in a register. */
LLVMValueRef fr_conceal(FrEmitter *e, LLVMValueRef value);

/* atomic.c */
LLVMValueRef fr_emit_atomic(FrEmitter *e, const FrInst *inst);
LLVMValueRef fr_emit_fence(FrEmitter *e, const FrInst *inst);

/* math.c */
LLVMValueRef fr_emit_math(FrEmitter *e, const FrInst *inst);
/* After vectorising, turns the stand-ins that loops call into real functions. */
void fr_bind_loop_math(FrModule *module);
