/* A function with its types, and what the compiler asks of its host while typing one. */
#pragma once

#include "ir/cfg.h"
#include "runtime/abi.h"
#include "types/lifetime.h"

typedef struct FrTyped FrTyped;

typedef enum {
    FR_INLINE_IF_SMALL,
    FR_INLINE_ALWAYS,
    FR_INLINE_AS_PART, /* always, and under the caller's `fastmath` too */
    FR_INLINE_NEVER,
} FrInlining;

typedef struct {
    const char *name;
    const FrType *type;
} FrLocal;

typedef struct {
    FrFlags fastmath; /* FR_NNAN and the rest */
    bool parallel;
    bool nogil;
    bool boundscheck;
    bool numpy_errors; /* error_model="numpy": dividing by zero does not raise */
    bool weak_scalars; /* promotion="numpy" */
    bool unfused;      /* for tests: each array operation keeps its own loop and memory */
    bool ignores_signals;
    FrInlining inlining;
    const FrLocal *locals;
    uint32_t nlocals;
} FrOptions;

/* A frozen value. Its owners are null, and its pointers stay valid while the asker lives. */
typedef struct {
    const FrType *type;
    const FrSlot *slots; /* one for each part */
} FrConstant;

typedef enum {
    FR_CALL_OBJECT,    /* `callee` is an FR_OBJECT */
    FR_CALL_BUILTIN,   /* `name` is canonical, as "operator.add" */
    FR_CALL_METHOD,    /* `name` of the first argument */
    FR_CALL_ATTRIBUTE, /* `name` of the only argument */
    FR_CALL_OFFLOADED, /* the form of the prelude's `callee` that a device can run */
    FR_CALL_ADAPTER,   /* `callee` behind exactly the signature of the only argument's type */
} FrCallKind;

/* A call that no built-in rule takes. Literals are still in the types. */
typedef struct {
    FrCallKind kind;
    const FrType *callee;
    const char *name;
    const FrType *const *args;
    uint32_t nargs, nkeywords; /* the last `nkeywords` arguments are passed by name */
    const char *const *keywords;
} FrRequest;

/* Where one parameter of a callee gets its value, which is then cast to the parameter's type. */
typedef struct {
    enum { FR_FROM_ARGUMENT, FR_FROM_DEFAULT, FR_FROM_REST } from;
    uint32_t index;      /* the argument, or the first positional one that *args takes */
    FrConstant constant; /* the default */
} FrBinding;

typedef struct {
    FrTyped *callee; /* need not be inferred yet; the same one for the same question */
    const FrBinding *bindings;
} FrTarget;

/* Answers are in the asker's arena, and the host keeps what they refer to alive for as long as the
 * asker. A failure sets *error, without labels: the compiler adds the place. */
typedef struct {
    /* `name` is the global's, or NULL. Ints that fit int64, bools and strings are literals. */
    bool (*constant)(FrTyped *asker, void *object, const char *name, FrConstant *constant,
                     FrDiag **error);
    /* An attribute of an FR_OBJECT. */
    bool (*attribute)(FrTyped *asker, const FrType *object, const char *name, FrConstant *constant,
                      FrDiag **error);
    /* False with no error means that nothing is registered that takes these arguments. */
    bool (*resolve)(FrTyped *asker, const FrRequest *request, FrTarget *target, FrDiag **error);
    bool (*has_method)(FrTyped *asker, const FrType *receiver, const char *name, FrDiag **error);
    /* isinstance(value, classes), for a value that is not optional. */
    bool (*is_instance)(FrTyped *asker, const FrType *value, const FrType *classes, bool *answer,
                        FrDiag **error);
} FrHost;

/* Names one of the item types of the empty container that an operation makes. */
typedef struct {
    FrRef ref;
    uint32_t index;
} FrSite;

typedef enum { FR_UNTYPED, FR_TYPING, FR_PROVISIONAL, FR_TYPED, FR_FAILED } FrTypingState;

/* One specialisation of a function. The host makes it zeroed, fills the first group, and frees the
 * arena with it. */
struct FrTyped {
    FrArena arena;
    FrTypeSet held; /* the types that typing and compiling it have made */
    const FrHost *host;
    void *handle;     /* the host's */
    const FrFunc *fn; /* untyped SSA; inference may peel its loops */
    FrOptions options;
    const FrType *const *params;
    const FrType *declared_result;       /* or NULL */
    const struct FrPlacement *placement; /* NULL unless some arguments are on a device */
    struct FrCache *cache;               /* NULL unless it has cache=True */
    void (*trace)(const char *line);     /* or NULL; is told each change of a type */

    /* From inference. */
    FrTypingState state;
    const FrDiag *error;
    const FrType *result; /* none if it never returns */
    FrCfg cfg;
    const FrType **types;    /* by ref; NULL where nothing is computed */
    FrConstant *constants;   /* by ref; for constants and attributes of modules */
    FrMap closed_types;      /* by FrSite; what later use puts in an empty container */
    const FrTyped **callees; /* by ref; the function that a call reaches, if any */
    uint8_t *live_edges;     /* by block: bit i is set if successor i can be taken */
    bool *live_blocks;
    const FrDiag *conflict; /* the error that peeling a loop avoided, if any */
    bool is_recursive;
    bool has_open_displays; /* later stores widen `[0]` as they do `[]` */
    uint32_t size;          /* operations, with those of callees that are inlined */
    FrMap targets;          /* the host's answers */
    struct FrInference *inference;

    /* Set once some unit holds its code under the internal convention. */
    const char *symbol;
    struct FrProgram *program;
    bool uses_threads;
    unsigned escapes;
};
