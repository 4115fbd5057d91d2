/* Every operation, declared once. Passes ask about effects instead of listing opcodes. */
#pragma once

#include <stdint.h>

enum {
    FR_READS = 1 << 0,
    FR_WRITES = 1 << 1,
    FR_RAISES = 1 << 2,
    FR_JUMPS = 1 << 3,    /* ends a block */
    FR_UNIQUE = 1 << 4,   /* two of them never merge, but an unused one may go */
    FR_FLOATS = 1 << 5,   /* belongs to no block, and dominates every use */
    FR_AS_BODY = 1 << 6,  /* also has the effects of imm.func */
    FR_COMMUTES = 1 << 7, /* the operands may swap */
    FR_SYNCS = 1 << 8,    /* waits for other threads of a kernel; never moved or duplicated */
    FR_AS_WORK = 1 << 9,  /* has an imm.work; see ir/levels.h */
    FR_OPAQUE = FR_READS | FR_WRITES | FR_RAISES,
};

enum { FR_VARIADIC = -1 };

/* clang-format off */
#define FR_OPS(X) \
    /* id           text           operands     effects */ \
    /* At every level. A phi's operands follow its block's predecessors. */ \
    X(PARAM,        "param",       0,           FR_FLOATS | FR_UNIQUE) /* imm.i: position */ \
    X(PHI,          "phi",         FR_VARIADIC, FR_UNIQUE) \
    X(JUMP,         "jump",        0,           FR_JUMPS) \
    /* bool; the true successor is first. Among Python's operations, imm.i is 0, or has the bit of \
     * the one successor that inference assumes to be taken. */ \
    X(BRANCH,       "branch",      1,           FR_JUMPS) \
    X(RETURN,       "return",      FR_VARIADIC, FR_JUMPS) \
    X(UNREACHABLE,  "unreachable", 0,           FR_JUMPS) \
    \
    /* Python's operations, from the front end. */ \
    X(PY_CONST,     "const",       0,           0) /* imm.object; a global has its name */ \
    X(PY_UNSET,     "unset",       0,           0) /* what an unassigned variable holds */ \
    X(PY_ASSIGN,    "assign",      1,           0) /* its operand, as the variable `name` */ \
    X(PY_REQUIRE_SET, "require_set", 1,         FR_RAISES) /* bool: was `name` assigned? */ \
    X(PY_GETATTR,   "getattr",     1,           FR_OPAQUE) /* imm.text */ \
    X(PY_CALL,      "call",        FR_VARIADIC, FR_OPAQUE) /* callee, arguments; imm.call */ \
    X(PY_BUILTIN,   "builtin",     FR_VARIADIC, FR_OPAQUE) /* imm.text, as "operator.add" */ \
    X(PY_TUPLE,     "tuple",       FR_VARIADIC, 0) \
    X(PY_LIST,      "list",        FR_VARIADIC, FR_UNIQUE) \
    X(PY_UNPACK,    "unpack",      1,           FR_OPAQUE) /* to a tuple of imm.i items */ \
    X(PY_ITEM,      "item",        1,           0) /* item imm.i of a tuple */ \
    X(PY_ITER,      "iter",        1,           FR_OPAQUE) /* the iterable, fixed for one loop */ \
    X(PY_START,     "start",       1,           0) /* iter: a loop's first cursor */ \
    X(PY_MORE,      "more",        2,           FR_OPAQUE) /* iter, cursor: is there an item? */ \
    X(PY_NEXT,      "next",        2,           FR_OPAQUE) /* iter, cursor: that item */ \
    X(PY_ADVANCE,   "advance",     2,           0) /* iter, cursor: the following cursor */ \
    X(PY_RAISE,     "raise",       1,           FR_JUMPS | FR_RAISES) /* class or instance */ \
    X(PY_CAUGHT,    "caught",      0,           FR_UNIQUE) /* the exception, in a TRY's landing */ \
    X(PY_YIELD,     "yield",       1,           FR_READS | FR_WRITES) \
    X(PY_RESUMED,   "resumed",     0,           FR_OPAQUE) /* None, unless the generator is closed */ \
    X(PY_REFUSE,    "refuse",      0,           FR_JUMPS) /* imm.text; `name` if undefined */ \
    \
    /* Scalars. Operands have the result's type unless a comment says otherwise; signedness \
     * comes from the type. Integers wrap. Bool has the logic, EQ, NE, SELECT and CONVERT. */ \
    X(CONST,        "const",       0,           FR_FLOATS) /* imm.i, extended by sign; or imm.f */ \
    X(SYMBOL,       "symbol",      0,           FR_FLOATS) /* address of imm.link */ \
    X(FUNCTION,     "function",    0,           FR_FLOATS) /* address of imm.func */ \
    X(STACK,        "stack",       0,           FR_FLOATS | FR_UNIQUE) /* imm.i slots */ \
    X(ADD,          "add",         2,           FR_COMMUTES) \
    X(SUB,          "sub",         2,           0) \
    X(MUL,          "mul",         2,           FR_COMMUTES) \
    X(MUL_SATURATE, "mul_saturate", 2,          FR_COMMUTES) /* int64s >= 0; at most INT64_MAX */ \
    X(DIV,          "div",         2,           0) /* floats, or integers >= 0 and > 0 */ \
    X(REM,          "rem",         2,           0) /* integers >= 0 and > 0 */ \
    X(FLOOR_DIV,    "floor_div",   2,           0) /* Python's, signed; the divisor is not 0 */ \
    X(FLOOR_MOD,    "floor_mod",   2,           0) \
    X(NEG,          "neg",         1,           0) \
    X(MIN,          "min",         2,           FR_COMMUTES) /* integers */ \
    X(MAX,          "max",         2,           FR_COMMUTES) \
    X(AND,          "and",         2,           FR_COMMUTES) \
    X(OR,           "or",          2,           FR_COMMUTES) \
    X(XOR,          "xor",         2,           FR_COMMUTES) \
    X(SHL,          "shl",         2,           0) /* the count is less than the width */ \
    X(SHR,          "shr",         2,           0) \
    X(EQ,           "eq",          2,           FR_COMMUTES) /* these four give bool, and */ \
    X(NE,           "ne",          2,           FR_COMMUTES) /* only NE is true for a NaN */ \
    X(LT,           "lt",          2,           0) \
    X(LE,           "le",          2,           0) \
    X(SELECT,       "select",      3,           0) /* bool, if true, if false */ \
    /* By value, as in C. A float that does not fit gives some integer, never poison; narrow \
     * integers go by way of int64. Pointers and owners convert to and from int64. */ \
    X(CONVERT,      "convert",     1,           0) \
    X(BITCAST,      "bitcast",     1,           0) \
    X(MATH,         "math",        FR_VARIADIC, 0) /* imm.i: an FrMath */ \
    X(BOUNDED,      "bounded",     3,           0) /* int64 x, known here to be in [low, high] */ \
    X(CONCEAL,      "conceal",     1,           0) /* its operand, whose making LLVM may not study */ \
    X(WRAP_INDEX,   "wrap_index",  2,           0) /* int64: index < 0 ? index + extent : index */ \
    X(OFFSET,       "offset",      3,           0) /* pointer or owner + index * stride in bytes */ \
    \
    /* Several iterations at once; see ir/lanes.h. A LOAD or STORE takes neighbouring items. */ \
    X(PACK,         "pack",        FR_VARIADIC, 0) /* a number for each lane */ \
    /* int64s that are -1 where the bools are true and 0 elsewhere, as a processor holds them. */ \
    X(MASK,         "mask",        1,           0) \
    X(BLEND,        "blend",       3,           0) /* a SELECT by a mask */ \
    X(LANE_BITS,    "lane_bits",   1,           0) /* uint8: a bit for each lane's bool */ \
    \
    /* Memory. The owner operand keeps the memory alive and is its alias root; it is null for \
     * memory that needs neither. Bool is a byte in memory, and any nonzero byte is true. */ \
    X(LOAD,         "load",        2,           FR_READS) /* owner, pointer */ \
    X(STORE,        "store",       3,           FR_WRITES) /* owner, pointer, value */ \
    X(PREFETCH,     "prefetch",    1,           FR_WRITES) /* any pointer, valid or not; a hint */ \
    /* An owner of `count` (the operand) items of imm.i bytes, at FR_DATA_OFFSET from it. Raises \
     * MemoryError, but an unused one may go. */ \
    X(ALLOCATE,     "allocate",    1,           FR_UNIQUE) \
    X(RETAIN,       "retain",      1,           FR_WRITES) \
    X(RELEASE,      "release",     1,           FR_WRITES) \
    X(KEEP,         "keep",        1,           FR_WRITES) /* the owner lives until here */ \
    X(HOLD,         "hold",        1,           FR_UNIQUE | FR_READS) /* a borrowed owner, owned */ \
    \
    /* Calls use C's convention, with at most one result. FR_INDIRECT is a symbol too. */ \
    X(CALL,         "call",        FR_VARIADIC, FR_READS | FR_WRITES) /* imm.func */ \
    X(CALL_C,       "call_c",      FR_VARIADIC, FR_READS | FR_WRITES) /* imm.text: a symbol */ \
    \
    /* Errors. These end no block until reference counts are inserted. */ \
    /* bool, then the parts of imm.fault's arguments. Fails unless the bool is true. */ \
    X(CHECK,        "check",       FR_VARIADIC, FR_RAISES) \
    X(PROPAGATE,    "propagate",   1,           FR_RAISES) /* fails with a non-null FrFault * */ \
    /* TRY goes to its first successor. Whatever fails from there until END_TRY goes to the second, \
     * the landing, which has no other predecessor and so sees the values from before the TRY. \
     * They nest, and the front end makes them too. The effects keep all work on its own side. \
     * With imm.i, it is in each iteration of a loop, and has the handler around that loop. */ \
    X(TRY,          "try",         0,           FR_JUMPS | FR_OPAQUE) \
    X(END_TRY,      "end_try",     0,           FR_OPAQUE) \
    X(CATCH,        "catch",       0,           FR_OPAQUE) /* first in a landing: the FrFault * */ \
    /* Bools that are nearly always false; see opt/polls.h. */ \
    X(SIGNALLED,    "signalled",   0,           FR_READS | FR_UNIQUE) \
    X(STACK_UNSURE, "stack_unsure", 0,          FR_READS | FR_UNIQUE) \
    \
    /* A generator's function returns here, and goes on when it is next called. */ \
    X(SUSPEND,      "suspend",     0,           FR_READS | FR_WRITES) \
    \
    /* Threads. FORK runs its first successor once for each of `count` (the operand) chunks, each \
     * ending at a JOIN, and then goes to its second. Only memory carries results out. */ \
    X(FORK,         "fork",        1,           FR_JUMPS | FR_OPAQUE) \
    X(CHUNK,        "chunk",       0,           FR_UNIQUE) /* int64: which chunk this is */ \
    X(JOIN,         "join",        0,           FR_JUMPS) \
    \
    /* Kernels; ir/kernel.h has the kinds. Pointers to all of a device's memories are generic. */ \
    X(COORDINATE,   "coordinate",  0,           0) /* int32; imm.i: an FrCoordinate */ \
    X(SHARED,       "shared",      0,           FR_FLOATS) /* pointer; imm.shared */ \
    /* Owner, pointer, the expected value if it compares, value. Gives the old value; imm.i is an \
     * FrAtomic. The ordering is relaxed. */ \
    X(ATOMIC,       "atomic",      FR_VARIADIC, FR_READS | FR_WRITES) \
    X(FENCE,        "fence",       0,           FR_READS | FR_WRITES) /* imm.i: an FrScope */ \
    X(SLEEP,        "sleep",       1,           FR_READS | FR_WRITES) /* uint32 nanoseconds */ \
    X(BARRIER,      "barrier",     FR_VARIADIC, FR_READS | FR_WRITES | FR_SYNCS) /* FrBarrier */ \
    X(WARP,         "warp",        FR_VARIADIC, FR_READS | FR_WRITES | FR_SYNCS) /* FrWarp */ \
    /* The parts of imm.fault's arguments: numbers and literal strings, then sep and end. */ \
    X(PRINT,        "print",       FR_VARIADIC, FR_READS | FR_WRITES) \
    \
    /* Parallel operations. A stream gives an item (of the instruction's type) for each point of \
     * an index space, and is evaluated by its sink, FILL or below. Streams align on their last \
     * axis and broadcast along dimensions of 1. Lowering has checked the shapes. */ \
    X(VIEW,         "view",        FR_VARIADIC, 0) /* an array's parts; imm.type: its type */ \
    X(IOTA,         "iota",        1,           0) /* extent: the index, imm.i axes before the last */ \
    /* imm.func takes the parts of each stream's item, and any other operand as it is, and \
     * returns the parts of one item. It may check, but it writes nothing. */ \
    X(MAP,          "map",         FR_VARIADIC, 0) \
    /* VIEW, VIEW of bools of that shape: the items where it is true. Only a FILL takes it. */ \
    X(SELECTED,     "selected",    2,           0) \
    /* VIEW of a new array, a stream to store in it, and the stream to give. Only the expansion \
     * into loops may follow the pass that makes these. */ \
    X(ALSO,         "also",        3,           0) \
    /* VIEW, stream of the same item type. The view's shape is the space. Behaves as if the whole \
     * stream were read before anything is written. On a device, where no temporary can make it \
     * so, imm.fault is raised if no order of the points does. */ \
    X(FILL,         "fill",        2,           FR_READS | FR_WRITES | FR_AS_BODY) \
    /* Stream, the parts of the identity, the space's shape. imm.func combines two items, and is \
     * associative; unless FR_ORDERED, commutative too. An item may be a tuple of numbers. The \
     * result is read through PART. */ \
    X(REDUCE,       "reduce",      FR_VARIADIC, FR_READS | FR_AS_BODY) \
    /* As REDUCE, with more operands before the shape: a constant with a bit for each axis to work \
     * along, and a VIEW for each number in an item. These are new arrays, dense in the space's \
     * order. FOLD's have an extent of 1 on its axes. SCAN has one axis, and is inclusive. */ \
    X(FOLD,         "fold",        FR_VARIADIC, FR_READS | FR_WRITES | FR_AS_BODY) \
    X(SCAN,         "scan",        FR_VARIADIC, FR_READS | FR_WRITES | FR_AS_BODY) \
    X(APART,        "apart",       2,           FR_UNIQUE) /* two owners cannot alias; a constant */ \
    /* 1-d stream, length: lets loops take the items one at a time, until fusion is over. */ \
    X(LEND,         "lend",        2,           FR_READS | FR_UNIQUE) \
    X(ITEM,         "lent_item",   2,           FR_READS) /* LEND, index; read through PART */ \
    X(READS,        "loan_reads",  2,           FR_READS) /* LEND, VIEW: may they share memory? */ \
    X(PART,         "part",        1,           0) /* part imm.i */ \
    \
    /* The GPU level. The operands of the first five are those that fr_work_of lists. */ \
    X(SEG_MAP,      "seg_map",     FR_VARIADIC, FR_OPAQUE | FR_AS_WORK) \
    X(SEG_REDUCE,   "seg_reduce",  FR_VARIADIC, FR_OPAQUE | FR_AS_WORK) \
    X(SEG_SCAN,     "seg_scan",    FR_VARIADIC, FR_OPAQUE | FR_AS_WORK) /* inclusive */ \
    X(SEG_HIST,     "seg_hist",    FR_VARIADIC, FR_OPAQUE | FR_AS_WORK) \
    X(DEVICE_BODY,  "device_body", FR_VARIADIC, FR_OPAQUE | FR_AS_WORK) /* on one thread */ \
    X(FETCH,        "fetch",       2,           FR_READS) /* a LOAD of a kernel's final result */ \
    X(SIZE,         "size",        0,           FR_UNIQUE) /* imm.tunable */ \
    X(SIZE_LIMIT,   "size_limit",  0,           FR_UNIQUE) /* imm.i: an FrSizeClass */ \
    X(THRESHOLD,    "threshold",   1,           FR_UNIQUE) /* bool: imm.tunable <= the operand */ \
    X(GROUPS,       "groups",      3,           FR_UNIQUE) /* width, cap, workers in a group */

/* C's functions on float32 and float64, and bit counts on integers. */
#define FR_MATH(X) \
    X(SQRT, "sqrt", 1) X(FABS, "fabs", 1) X(FLOOR, "floor", 1) X(CEIL, "ceil", 1) \
    X(TRUNC, "trunc", 1) X(RINT, "rint", 1) X(COPYSIGN, "copysign", 2) X(FMA, "fma", 3) \
    X(FMIN, "fmin", 2) X(FMAX, "fmax", 2) \
    X(MINIMUM, "minimum", 2) X(MAXIMUM, "maximum", 2) /* NaN if either is */ \
    /* From here on, those of floats are routines. */ \
    X(SIN, "sin", 1) X(COS, "cos", 1) X(TAN, "tan", 1) \
    X(ASIN, "asin", 1) X(ACOS, "acos", 1) X(ATAN, "atan", 1) X(ATAN2, "atan2", 2) \
    X(SINH, "sinh", 1) X(COSH, "cosh", 1) X(TANH, "tanh", 1) \
    X(ASINH, "asinh", 1) X(ACOSH, "acosh", 1) X(ATANH, "atanh", 1) \
    X(EXP, "exp", 1) X(EXP2, "exp2", 1) X(EXPM1, "expm1", 1) \
    X(LOG, "log", 1) X(LOG2, "log2", 1) X(LOG10, "log10", 1) X(LOG1P, "log1p", 1) \
    X(POW, "pow", 2) X(CBRT, "cbrt", 1) X(HYPOT, "hypot", 2) X(FMOD, "fmod", 2) \
    X(REMAINDER, "remainder", 2) X(NEXTAFTER, "nextafter", 2) \
    X(ERF, "erf", 1) X(ERFC, "erfc", 1) X(TGAMMA, "tgamma", 1) X(LGAMMA, "lgamma", 1) \
    X(POPCOUNT, "popcount", 1) X(LEADING_ZEROS, "leading_zeros", 1) \
    X(TRAILING_ZEROS, "trailing_zeros", 1)

typedef enum {
#define X(id, text, nargs, effects) FR_OP_##id,
    FR_OPS(X)
#undef X
    FR_OP_COUNT
} FrOp;

typedef enum {
#define X(id, text, nargs) FR_MATH_##id,
    FR_MATH(X)
#undef X
    FR_MATH_COUNT
} FrMath;
/* clang-format on */

typedef struct {
    const char *text;
    int nargs;
    unsigned effects;
} FrOpInfo;

extern const FrOpInfo fr_op_info[FR_OP_COUNT];
extern const FrOpInfo fr_math_info[FR_MATH_COUNT];

/* As imm.i of a LOAD or STORE: the part of a list or an instance that it touches. Nothing else is
 * in a header, or among fields. */
enum { FR_IN_HEADER = 1, FR_IN_RECORDS, FR_IN_FIELDS };

/* As the symbol of a CALL_C: the first operand is the function's address. */
#define FR_INDIRECT "*"

#define FR_MAX_EXTENT ((int64_t)1 << 56)
