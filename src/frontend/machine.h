/* The stack machine that runs a function's steps once, on symbolic values, and leaves IR. */
#pragma once

#include "frontend/bytecode.h"
#include "frontend/ssa.h"

typedef struct FrOperand FrOperand;
typedef struct FrSymbol FrSymbol;
typedef FR_VEC(const FrOperand *) FrOperands;

/* The items of a display, last first. Paths that fork share them. */
typedef struct FrItem {
    const struct FrItem *previous;
    const FrOperand *operand;
    bool is_spread; /* then the operand is a call of "builtins.tuple" */
} FrItem;

/* An inner function. It has no value: each call of it is inlined. */
typedef struct {
    PyCodeObject *code;
    FrSymbol **captures;
    FrVariable **defaults; /* by parameter; NULL where there is none */
    bool is_named;
} FrInner;

/* A Python variable. A cell is one symbol that several frames share. */
struct FrSymbol {
    FrVariable variable;
    PyObject *cell; /* in the closure of the function being compiled */
    FrInner *inner; /* what it always names */
    bool is_used;
    bool is_pinned; /* an iterator has a copy of its value, which a store would leave stale */
};

/* What is on the stack. It never changes, and it becomes IR only when fr_force asks. */
struct FrOperand {
    enum {
        FR_OPERAND_VALUE,    /* ref; an iterator has a cursor too */
        FR_OPERAND_CONSTANT, /* object; a global has a name */
        FR_OPERAND_NULL,
        FR_OPERAND_TUPLE, /* items */
        FR_OPERAND_LIST,
        FR_OPERAND_DICT,
        FR_OPERAND_INNER,     /* inner */
        FR_OPERAND_CAPTURE,   /* symbol */
        FR_OPERAND_SHADOW,    /* symbol, which stands for `local` */
        FR_OPERAND_HANDLED,   /* ref: the exception that a bare 'raise' raises */
        FR_OPERAND_GENERATOR, /* a generator expression: inner, and ref, its iterable */
    } kind;
    union {
        FrRef ref;
        uint32_t local;
    };
    union {
        FrVariable *cursor;
        PyObject *object;
        const FrItem *items;
        FrInner *inner;
        FrSymbol *symbol;
    };
    const char *name;
    FrSpan span;
    FrRef unrolled;   /* of an iterator: the result of literal_unroll, or 0 */
    bool never_fails; /* of an iterator */
};

/* Inlining and unrolling can multiply a function's size at each level. */
enum { FR_MAX_INSTRUCTIONS = 200000 };

typedef struct FrFrame {
    struct FrFrame *caller; /* NULL unless it is inlined */
    PyCodeObject *code;
    FrSymbol **symbols; /* by local */
    FrOperands stack;
    struct FrConsumer *consumer; /* of a generator expression's items */
} FrFrame;

/* A block that has no terminator yet, and the stack at its end. */
typedef struct {
    FrBlockId block;
    FrOperands stack;
    FrSpan span;
} FrPath;

typedef FR_VEC(FrPath) FrPaths;

/* Where a fault goes: the paths that wait at a handler, and the stack beneath the exception. */
typedef struct {
    FrPaths *paths; /* NULL outside 'try' */
    FrOperands stack;
} FrCatcher;

typedef struct {
    FrArena scratch;
    PyFunctionObject *function;
    PyObject *keep;
    FrFunc *fn;
    FrSsa *ssa;
    uint32_t longest_tuple; /* in the types of the parameters */
    FrFrame *frame;
    FrBlockId block; /* FR_NO_BLOCK once the path has ended; then nothing is emitted */
    FrSpan span;
    FrCatcher catcher;
    bool is_guarded; /* the block began at a TRY, which has not ended */
    bool failed;     /* a Python exception is set */
} FrMachine;

static inline bool fr_is_running(const FrMachine *m)
{
    return m->block != FR_NO_BLOCK;
}

/* machine.c */

/* At m->span unless `inst` has a span. A terminator ends the path. */
FrRef fr_put(FrMachine *m, FrInst inst);
#define FR_PUT(m, id, ...) fr_put(m, (FrInst){.op = FR_OP_##id, __VA_ARGS__})
/* The path must be running. After a branch it goes on where the condition holds; the other block
 * is given. */
void fr_put_jump(FrMachine *m, FrBlockId to);
FrBlockId fr_put_branch(FrMachine *m, FrRef condition);
void fr_put_refusal(FrMachine *m, const char *format, ...) __attribute__((format(printf, 2, 3)));
void fr_refuse_malformed(FrMachine *m);
/* Records that Python raised. */
void fr_give_up(FrMachine *m);
/* Takes a new reference, or NULL if Python raised, and gives a borrowed one. */
PyObject *fr_keep_object(FrMachine *m, PyObject *object);
/* UTF-8 that lives as long as the IR. */
const char *fr_text_of(FrMachine *m, PyObject *string);

/* At m->span unless `operand` has a span. */
const FrOperand *fr_operand(FrMachine *m, FrOperand operand);
const FrOperand *fr_value_operand(FrMachine *m, FrRef ref);
const FrOperand *fr_constant_operand(FrMachine *m, PyObject *object, const char *name);
void fr_push(FrMachine *m, const FrOperand *operand);
/* The top `count` operands, deepest first. A push or another call may overwrite them. */
const FrOperand **fr_peek(FrMachine *m, uint32_t count);
const FrOperand **fr_pop_many(FrMachine *m, uint32_t count);
const FrOperand *fr_pop(FrMachine *m);
void fr_swap(FrMachine *m, uint32_t depth);

/* paths.c */

/* With a copy of the stack. */
FrPath fr_this_path(FrMachine *m);
/* Ends the running path, if there is one, and has it wait among `paths`. */
void fr_park_path(FrMachine *m, FrPaths *paths);
/* Goes on from where they meet. */
void fr_join_paths(FrMachine *m, FrPaths *paths);

/* handlers.c */

/* Inside 'try', begins a TRY unless one is in force. Its landing has the variables as they are now,
 * so it must end before one changes. */
void fr_guard(FrMachine *m);
/* The same at the start of an iteration, as the place for the loop's poll. */
void fr_guard_loop(FrMachine *m);
void fr_end_guard(FrMachine *m);
void fr_set_catcher(FrMachine *m, FrCatcher catcher);
void fr_run_handling(FrMachine *m, const FrStep *step);

/* displays.c */

FrRef fr_force(FrMachine *m, const FrOperand *operand);
FrRef *fr_force_all(FrMachine *m, const FrOperand *const *operands, uint32_t count);
/* Makes a display on the stack a value, so that every use sees the same one. */
void fr_settle(FrMachine *m, uint32_t depth);
const FrItem *fr_add_items(FrMachine *m, const FrItem *items, const FrOperand *const *operands,
                           uint32_t count);
/* Adds a sequence's first items to `known`, as far as they are known one by one. The result holds
 * the others, or is NULL. */
const FrOperand *fr_known_items(FrMachine *m, const FrOperand *sequence, FrOperands *known);
void fr_run_display(FrMachine *m, const FrStep *step);

/* symbols.c */

/* The free variables are the caller's to fill in. */
FrFrame *fr_new_frame(FrMachine *m, PyCodeObject *code);
void fr_assign(FrMachine *m, FrSymbol *symbol, const FrOperand *operand);
void fr_load_global(FrMachine *m, PyObject *name);
void fr_load_symbol(FrMachine *m, FrSymbol *symbol);
void fr_run_variable(FrMachine *m, const FrStep *step);

static inline uint32_t fr_first_free(const PyCodeObject *code)
{
    return (uint32_t)(code->co_nlocalsplus - code->co_nfreevars);
}

/* Without *args. */
static inline uint32_t fr_named_params(const PyCodeObject *code)
{
    return (uint32_t)(code->co_argcount + code->co_kwonlyargcount);
}

/* calls.c */

typedef struct {
    FrOperands positional;
    const FrOperand *spread; /* further positional arguments, or NULL */
    FrOperands by_name;
    FR_VEC(PyObject *) names;
} FrArguments;

/* Adds a dict display's items; false if it refuses. */
bool fr_add_keywords(FrMachine *m, FrArguments *arguments, const FrOperand *dict);
void fr_run_call(FrMachine *m, const FrStep *step);

/* numpy_calls.c */

/* Turns list displays into tuples. Gives the inner function that it took from np.fromfunction, if
 * any, which is to be applied to the call's result. */
const FrInner *fr_adapt_numpy_call(FrMachine *m, const FrOperand *callee, FrArguments *arguments);
const FrOperand *fr_apply_to_grids(FrMachine *m, const FrInner *inner, FrRef grids);

/* known.c */

/* The constant, or the member of a constant module, that it is; else NULL. */
PyObject *fr_known_callee(const FrMachine *m, const FrOperand *callee);
/* The value's instruction, if that calls the function that Ferrule exports under this name. */
FrInst *fr_call_of_ours(const FrMachine *m, FrRef ref, const char *name);
/* A bound on the length of the tuple that a call of literal_unroll gives. */
uint32_t fr_most_items(const FrMachine *m, FrRef call);

/* closures.c */

/* Refuses unless it is no more than its code. */
FrRef fr_inner_as_value(FrMachine *m, const FrInner *inner);
/* Makes closures of the inner functions among the arguments. */
void fr_close_arguments(FrMachine *m, const FrOperand *callee, FrArguments *arguments);

/* objmode.c */

/* False if the context manager on top is another. */
bool fr_run_objmode(FrMachine *m, const FrStep *step);

/* inner.c */

void fr_run_definition(FrMachine *m, const FrStep *step);
/* The frame in which a call runs, with its parameters set. */
FrFrame *fr_enter_inner(FrMachine *m, const FrInner *inner, const FrArguments *arguments);
const FrOperand *fr_inline_call(FrMachine *m, const FrInner *inner, const FrArguments *arguments);

/* consumers.c */

/* NULL unless the function is a generator expression's. */
const FrOperand *fr_defer_generator(FrMachine *m, FrInner *inner, const FrArguments *arguments);
/* The result, if the callee is a built-in that is run as a loop over a generator expression.
 * Otherwise NULL, and an expression that the callee would exhaust has become a list. */
const FrOperand *fr_consume_generator(FrMachine *m, const FrOperand *callee,
                                      FrArguments *arguments);
/* Gives a condition on which no more items are wanted, or 0. */
FrRef fr_feed_consumer(FrMachine *m, struct FrConsumer *consumer, FrRef item);

/* steps.c */

void fr_run_plain_step(FrMachine *m, const FrStep *step);

/* flow.c */

/* Runs the frame's code. An inlined frame goes on to its result; the outermost one returns. */
const FrOperand *fr_run_frame(FrMachine *m, FrFrame *frame);
