/* One SSA form serves every stage; ops.h says which operations belong to which. */
#pragma once

#include "base/diag.h"
#include "base/map.h"
#include "base/notes.h"
#include "base/stopwatch.h"
#include "ir/flags.h"
#include "ir/ops.h"
#include "types/type.h"

typedef uint32_t FrRef;     /* index into FrFunc.insts; 0 is no value */
typedef uint32_t FrBlockId; /* index into FrFunc.blocks; 0 is the entry, which has no predecessor */
typedef struct FrFunc FrFunc;
typedef struct FrFault FrFault;
typedef FR_VEC(FrRef) FrRefs;
typedef FR_VEC(FrBlockId) FrBlockIds;

#define FR_NO_BLOCK UINT32_MAX

/* The last `nkeywords` operands of a PY_CALL are passed by name. */
typedef struct {
    uint32_t nkeywords;
    const char *const *keywords;
    bool spreads; /* the last positional operand is a tuple of further arguments */
} FrCallShape;

/* Something of this process that generated code reaches by name. */
typedef struct {
    const char *symbol;
    const void *address;
    size_t size; /* of constant data, which a device needs a copy of; otherwise 0 */
} FrLink;

typedef union {
    int64_t i;
    double f; /* a float32 constant is held exactly */
    const char *text;
    void *object;
    const FrType *type;
    const FrCallShape *call;
    const FrLink *link;
    const struct FrShared *shared;
    const FrFault *fault;
    const struct FrWork *work;
    const struct FrTunable *tunable;
    FrFunc *func;
} FrImm;

typedef struct {
    FrOp op;
    FrBlockId block; /* FR_NO_BLOCK for an operation that floats */
    FrFlags flags;
    uint32_t nargs;
    FrRef *args;
    const FrType *type; /* NULL in Python's operations, whose types are in an FrTyped */
    FrImm imm;
    FrSpan span;
    const char *name; /* the user's variable, if any */
} FrInst;

/* Phis come first and a terminator last. The two successors are never the same block. A block that
 * is out of use has no instructions, predecessors or successors. */
typedef struct {
    FrRefs insts;
    FrBlockIds preds;
    FrBlockId succs[2];
    uint32_t nsuccs;
    uint32_t pred_hint; /* where fr_pred_index last found one */
} FrBlock;

/* An array that a body takes whole: its parts are the MAP's operands from `first` on. */
typedef struct {
    const FrType *type;
    uint32_t first;
} FrWholeArray;

/* Instructions and blocks never move, so pointers to them stay valid while the function grows.
 * Only instructions listed in a block, and the floating ones they use, are part of it. */
struct FrFunc {
    FrArena *arena;
    const char *name; /* in a unit, its symbol */
    const FrSource *source;
    FR_VEC(FrInst *) insts;
    FR_VEC(FrBlock *) blocks; /* none if the function is only declared */
    FrRefs params;
    const FrType *c_result;      /* if set, it returns this or fr_void in place of a fault */
    FR_VEC(FrWholeArray) arrays; /* of a MAP's body */
    bool is_exported;
    bool is_light;     /* LLVM's usual passes would take too long, or gain nothing */
    FrMap lenders;     /* while lowering: by ref, the owner of what an integer is the address of */
    bool is_generator; /* below the typed IR, it is then an FrResume */
    FR_VEC(const FrType *) frame; /* of an FrResume: what each slot holds */
    bool has_handlers;            /* in an FrResume: closing it may do more than release */
    FrMap constants;
    FrMap capacities; /* of operand lists that have room to spare, by address */
    FrNotes *notes;   /* its unit's, for the passes */
};

/* LLVM's assembly for a module that defines `symbol` as an FrEntry, to be inlined at each call. */
typedef struct {
    const char *symbol, *text;
} FrSnippet;

/* How what a call only borrows might come to outlive it. */
enum {
    FR_SHOWS_CONTAINER = 1 << 0, /* Python sees a shared container that is no argument or result */
    FR_HOLDS_FROZEN = 1 << 1,    /* an array or a function that lasts only as long as the code */
    FR_BORROWS_TEXT = 1 << 2,    /* a string points into an array */
};

/* What becomes one object file. Each function returns an FrFault *, null for success. */
typedef struct {
    FrArena *arena;   /* the IR; freed once code is made */
    FrArena *lasting; /* links, and what they point to; lives as long as the code */
    const char *name; /* unique in the process; prefixes the unit's symbols */
    FR_VEC(FrFunc *) funcs;
    FR_VEC(const FrLink *) links;
    FR_VEC(FrSnippet) snippets;
    FrMap generators;          /* each one's FrResume, by its typed function */
    FR_VEC(FrDiag *) warnings; /* in `lasting` */
    bool uses_threads;
    unsigned escapes;
    bool ignores_signals;   /* its code does not poll for them */
    bool is_self_contained; /* holds even the callees that have code elsewhere, as a listing does */
    FrNotes *notes;         /* NULL unless it is compiled for a report */
    FrStopwatch *watch;     /* may be NULL */
    struct FrCache *cache;  /* NULL unless its code is kept on disk */
} FrUnit;

static inline FrInst *fr_inst(const FrFunc *fn, FrRef ref)
{
    return fn->insts.at[ref];
}

static inline FrBlock *fr_block(const FrFunc *fn, FrBlockId id)
{
    return fn->blocks.at[id];
}

static inline const FrType *fr_type_of(const FrFunc *fn, FrRef ref)
{
    return fr_inst(fn, ref)->type;
}

static inline bool fr_has_operand(const FrInst *inst, FrRef ref)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (inst->args[i] == ref)
            return true;
    return false;
}

/* Does it depend only on its operands, and do nothing else? */
static inline bool fr_is_pure(const FrInst *inst)
{
    return !(fr_op_info[inst->op].effects & ~(unsigned)FR_COMMUTES);
}

static inline bool fr_is_listed(const FrBlockIds *list, FrBlockId id)
{
    FR_EACH (listed, *list)
        if (*listed == id)
            return true;
    return false;
}

static inline FrInst *fr_terminator(const FrFunc *fn, FrBlockId id)
{
    const FrBlock *block = fr_block(fn, id);
    return fr_inst(fn, block->insts.at[block->insts.n - 1]);
}

FrFunc *fr_new_func(FrArena *arena, const char *name, const FrSource *source);
FrBlockId fr_new_block(FrFunc *fn);
/* Copies `inst` and its operand list. The result is in no block yet. */
FrRef fr_new_inst(FrFunc *fn, const FrInst *inst);
void fr_append_inst(FrFunc *fn, FrBlockId block, FrRef ref);
FrRef fr_add_param(FrFunc *fn, const FrType *type);
/* After the block's other phis, with no operands. */
FrRef fr_add_phi(FrFunc *fn, FrBlockId block, const FrType *type);
void fr_add_operand(FrFunc *fn, FrRef ref, FrRef operand);

/* The caller gives each phi of `to` its operand. */
void fr_add_edge(FrFunc *fn, FrBlockId from, FrBlockId to);
/* Drops the phis' operands too. The caller fixes the terminator of `from`. */
void fr_remove_edge(FrFunc *fn, FrBlockId from, FrBlockId to);
uint32_t fr_pred_index(const FrFunc *fn, FrBlockId block, FrBlockId pred);
/* Puts a block that only jumps on the edge. */
FrBlockId fr_split_edge(FrFunc *fn, FrBlockId from, FrBlockId to);
/* Moves the instructions from `position` on, and the successors, to a new block. The old one is
 * left without a terminator. */
FrBlockId fr_split_block(FrFunc *fn, FrBlockId block, uint32_t position);

/* Interned constants. fr_int serves bools, and null pointers and owners, too. */
FrRef fr_int(FrFunc *fn, const FrType *type, int64_t value);
FrRef fr_float(FrFunc *fn, const FrType *type, double value);
FrRef fr_zero(FrFunc *fn, const FrType *type);
/* Is it a constant integer or bool? */
bool fr_is_int(const FrFunc *fn, FrRef ref, int64_t *value);
bool fr_equals_int(const FrFunc *fn, FrRef ref, int64_t value);

/* Is it a PY_BUILTIN of this name? */
bool fr_is_builtin(const FrInst *inst, const char *name);
/* What a pointer is an OFFSET from, through any number of them. */
FrRef fr_base_of(const FrFunc *fn, FrRef pointer);

/* Takes the small constants that are added or subtracted off an integer, and gives their sum. */
int64_t fr_strip_constants(const FrFunc *fn, FrRef *ref);

/* How many instructions its blocks, or those of all its functions, list. */
uint32_t fr_func_size(const FrFunc *fn);
uint32_t fr_unit_size(const FrUnit *unit);

/* The table's effects, and for a sink those of every body that it runs. */
unsigned fr_effects(const FrFunc *fn, const FrInst *inst);

/* Adds a link to the unit and gives its SYMBOL. */
FrRef fr_link(FrUnit *unit, FrFunc *fn, const void *address);
/* The same for constant data, which holds no pointer. */
FrRef fr_link_data(FrUnit *unit, FrFunc *fn, const void *address, size_t size);
