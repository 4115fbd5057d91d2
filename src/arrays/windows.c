#include "arrays/windows.h"

#include "opt/uses.h"
#include "runtime/abi.h"

#include <string.h>

enum { NO_AXIS = -1 };

/* A distance in the temporary: so many items along one of its axes. */
typedef struct {
    int axis;
    FrRef count;
} Move;

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrRef window;
    bool is_trial; /* no code is made, and only success counts */
    FrView whole, part;
    bool is_linear;            /* the temporary and all its sources are taken as 1-d */
    FrRef starts[FR_MAX_RANK]; /* by the temporary's axis */
    Move steps[FR_MAX_RANK];   /* by the window's */
} Window;

static FrRef add(const Window *w, FrInst inst)
{
    if (w->is_trial)
        return inst.args[0];
    FrRef folded = fr_fold(w->fn, &inst);
    inst.span = fr_inst(w->fn, w->window)->span;
    return folded ? folded : fr_insert_before(w->fn, w->window, inst);
}

#define ADD(w, id, result, ...) add(w, (FrInst){.op = FR_OP_##id, .type = (result), __VA_ARGS__})

static FrRef number(const Window *w, int64_t value)
{
    return w->is_trial ? w->window : fr_int(w->fn, fr_int64, value);
}

/* `bytes` / `unit` if it is plain to see that this is whole; otherwise 0. */
static FrRef quotient(const Window *w, FrRef bytes, FrRef unit)
{
    int64_t x = 0, y = 0;
    if (bytes == unit)
        return number(w, 1);
    if (fr_is_int(w->fn, bytes, &x) && fr_is_int(w->fn, unit, &y))
        return y > 0 && x % y == 0 ? number(w, x / y) : 0;
    const FrInst *product = fr_inst(w->fn, bytes);
    for (uint32_t i = 0; product->op == FR_OP_MUL && i < 2; i++) {
        FrRef factor = quotient(w, product->args[i], unit);
        if (factor)
            return ADD(w, MUL, fr_int64, FR_ARGS(factor, product->args[1 - i]));
    }
    return 0;
}

static int fastest_axis(FrView view)
{
    return view.type->layout == FR_LAYOUT_F ? 0 : view.type->ndim - 1;
}

/* The slowest axis that fits is the one meant, unless a step leaves at most one item. */
static bool find_move(const Window *w, FrRef bytes, Move *move)
{
    int rank = w->whole.type->ndim, fastest = fastest_axis(w->whole);
    for (int i = w->is_linear ? rank - 1 : 0; i < rank; i++) {
        int axis = fastest == 0 ? rank - 1 - i : i;
        bool is_long = w->is_linear || !fr_equals_int(w->fn, w->whole.shape[axis], 1);
        *move = (Move){axis, is_long ? quotient(w, bytes, w->whole.strides[axis]) : 0};
        if (move->count)
            return true;
    }
    return false;
}

static bool find_starts(Window *w)
{
    for (uint32_t axis = 0; axis < w->whole.type->ndim; axis++)
        w->starts[axis] = number(w, 0);
    for (FrRef data = w->part.data; data != w->whole.data; data = fr_inst(w->fn, data)->args[0]) {
        const FrInst *offset = fr_inst(w->fn, data);
        Move move;
        if (offset->op != FR_OP_OFFSET || !find_move(w, offset->args[2], &move))
            return false;
        FrRef items = ADD(w, MUL, fr_int64, FR_ARGS(offset->args[1], move.count));
        w->starts[move.axis] = ADD(w, ADD, fr_int64, FR_ARGS(w->starts[move.axis], items));
    }
    return true;
}

static bool find_steps(Window *w)
{
    for (uint32_t axis = 0; axis < w->part.type->ndim; axis++) {
        w->steps[axis] = (Move){.axis = NO_AXIS};
        if (!fr_equals_int(w->fn, w->part.shape[axis], 1) &&
            !find_move(w, w->part.strides[axis], &w->steps[axis]))
            return false;
    }
    return true;
}

static bool has_dense_sources(const Window *w, const FrInst *fill)
{
    FrStream stream = fr_sink_stream(w->fn, fill, w->scratch);
    FR_EACH (node, stream.nodes) {
        if (fr_inst(w->fn, *node)->op == FR_OP_MAP)
            continue;
        if (fr_inst(w->fn, *node)->op != FR_OP_VIEW)
            return false;
        FrView view = fr_view(w->fn, *node);
        if (view.type->layout != w->whole.type->layout || view.type->ndim != w->whole.type->ndim ||
            memcmp(view.shape, w->whole.shape, view.type->ndim * sizeof(FrRef)) != 0)
            return false;
    }
    return true;
}

static bool is_reshaped(const FrFunc *fn, FrView view)
{
    return fr_inst(fn, view.owner)->flags & FR_RESHAPED;
}

/* Slices keep to the axes. A reshape may cross from row to row, as the sources must then allow. */
static bool read_window(Window *w, const FrInst *fill)
{
    w->whole = fr_view(w->fn, fill->args[0]);
    w->part = fr_view(w->fn, w->window);
    w->is_linear = w->whole.type->ndim > 1 && is_reshaped(w->fn, w->whole);
    return w->part.type->item == w->whole.type->item && w->part.type->ndim > 0 &&
           (!w->is_linear || has_dense_sources(w, fill)) && find_starts(w) && find_steps(w);
}

static bool is_product(const FrFunc *fn, FrRef count, const FrRef *factors, uint32_t nfactors)
{
    int64_t known = 1, extent = 0;
    uint32_t nknown = 0;
    for (; nknown < nfactors && fr_is_int(fn, factors[nknown], &extent); nknown++)
        if (__builtin_mul_overflow(known, extent, &known))
            return false;
    if (nknown == nfactors)
        return fr_equals_int(fn, count, known);
    FrRef last = factors[nfactors - 1];
    if (fr_equals_int(fn, last, 1))
        return is_product(fn, count, factors, nfactors - 1);
    if (nknown == nfactors - 1 && known == 1)
        return count == last;
    const FrInst *product = fr_inst(fn, count);
    return product->op == FR_OP_MUL_SATURATE &&
           (product->args[0] == last || product->args[1] == last) &&
           is_product(fn, product->args[product->args[0] == last], factors, nfactors - 1);
}

static bool is_whole_allocation(const FrFunc *fn, FrView view)
{
    const FrInst *owner = fr_inst(fn, view.owner);
    return fr_starts_allocation(fn, view) && view.type->layout != FR_LAYOUT_ANY &&
           view.type->ndim > 0 && fr_is_number(view.type->item) &&
           owner->imm.i == fr_size_of(view.type->item) &&
           fr_equals_int(fn, fr_inst(fn, view.data)->args[1], FR_DATA_OFFSET) &&
           is_product(fn, owner->args[0], view.shape, view.type->ndim);
}

static bool only_makes_views(const FrFunc *fn, const FrRefs *users, FrRef address)
{
    FR_EACH (user, users[address]) {
        FrOp op = fr_inst(fn, *user)->op;
        if (op != FR_OP_VIEW && (op != FR_OP_OFFSET || !only_makes_views(fn, users, *user)))
            return false;
    }
    return true;
}

FrRefs fr_find_windows(FrFunc *fn, const FrRefs *users, const FrInst *fill, FrArena *scratch)
{
    FrView whole = fr_view(fn, fill->args[0]);
    FrRefs windows = {0};
    if (!is_whole_allocation(fn, whole) || !only_makes_views(fn, users, whole.owner))
        return windows;
    FR_EACH (user, users[whole.owner]) {
        Window w = {.fn = fn, .scratch = scratch, .window = *user, .is_trial = true};
        if (*user == whole.data || *user == fill->args[0])
            continue;
        if (fr_inst(fn, *user)->op != FR_OP_VIEW || !read_window(&w, fill))
            return (FrRefs){0};
        FR_PUSH(scratch, windows, *user);
    }
    return windows;
}

bool fr_may_repeat_items(const FrFunc *fn, FrRef window)
{
    FrView view = fr_view(fn, window);
    return is_reshaped(fn, view) && view.type->layout == FR_LAYOUT_ANY;
}

/* A VIEW or an IOTA, along one axis of the temporary. */
typedef struct {
    FrRef extent, stride;
} Source;

static FrRef if_it_moves(const Window *w, Source source, int axis, FrRef value, int64_t otherwise)
{
    if (source.extent && source.extent == w->whole.shape[axis])
        return value;
    if (!source.extent || fr_equals_int(w->fn, source.extent, 1))
        return number(w, otherwise);
    FrRef moves = ADD(w, EQ, fr_bool, FR_ARGS(source.extent, w->whole.shape[axis]));
    return ADD(w, SELECT, fr_int64, FR_ARGS(moves, value, number(w, otherwise)));
}

static Source source_along(const Window *w, FrView view, int axis)
{
    int own = axis + view.type->ndim - w->whole.type->ndim;
    if (axis == NO_AXIS || own < 0)
        return (Source){0, number(w, 0)};
    if (w->is_linear)
        return (Source){w->whole.shape[axis], number(w, fr_size_of(view.type->item))};
    return (Source){view.shape[own], view.strides[own]};
}

static FrLayout layout_through(const Window *w, FrView view)
{
    FrLayout layout = view.type->layout;
    if (layout != w->whole.type->layout || view.type->ndim != w->whole.type->ndim)
        return FR_LAYOUT_ANY;
    return w->part.type->layout;
}

static FrRef view_through(const Window *w, FrView view)
{
    uint32_t rank = w->part.type->ndim;
    FrRef *args = FR_NEW(w->scratch, FrRef, 2 + 2 * rank), *shape = args + 2;
    args[0] = view.owner;
    args[1] = view.data;
    for (int axis = 0; axis < w->whole.type->ndim; axis++) {
        Source source = source_along(w, view, axis);
        FrRef start = if_it_moves(w, source, axis, w->starts[axis], 0);
        args[1] = ADD(w, OFFSET, fr_pointer, FR_ARGS(args[1], start, source.stride));
    }
    for (uint32_t i = 0; i < rank; i++) {
        Move step = w->steps[i];
        Source source = source_along(w, view, step.axis);
        bool is_uncut = source.extent && w->part.shape[i] == w->whole.shape[step.axis];
        shape[i] =
            is_uncut ? source.extent : if_it_moves(w, source, step.axis, w->part.shape[i], 1);
        shape[rank + i] = source.extent ? ADD(w, MUL, fr_int64, FR_ARGS(source.stride, step.count))
                                        : number(w, 0);
    }
    const FrType *old = view.type;
    return ADD(w, VIEW, old->item, .args = args, .nargs = 2 + 2 * rank,
               .imm.type = fr_array_type(old->item, rank, layout_through(w, view), old->is_readonly,
                                         old->is_unaligned));
}

/* A start, plus a step times a new IOTA for each axis that runs along the old one. */
static FrRef iota_through(const Window *w, const FrInst *iota)
{
    int axis = w->whole.type->ndim - 1 - (int)iota->imm.i;
    Source source = {.extent = axis < 0 ? 0 : iota->args[0]};
    FrBuilder b = fr_new_body(w->fn, iota->span);
    FrRefs args = {0};
    FrRef start = axis < 0 ? number(w, 0) : if_it_moves(w, source, axis, w->starts[axis], 0);
    FR_PUSH(w->scratch, args, start);
    FrRef sum = fr_add_param(b.fn, fr_int64);
    for (uint32_t i = 0, rank = w->part.type->ndim; i < rank && axis >= 0; i++) {
        if (w->steps[i].axis != axis)
            continue;
        FrRef index = ADD(w, IOTA, fr_int64, .imm.i = rank - 1 - i, FR_ARGS(w->part.shape[i]));
        FrRef step = if_it_moves(w, source, axis, w->steps[i].count, 0);
        FR_PUSH(w->scratch, args, index);
        FR_PUSH(w->scratch, args, step);
        FrRef term = fr_add_param(b.fn, fr_int64);
        term = fr_binary(&b, FR_OP_MUL, term, fr_add_param(b.fn, fr_int64));
        sum = fr_binary(&b, FR_OP_ADD, sum, term);
    }
    FR_EMIT(&b, RETURN, fr_void, FR_ARGS(sum));
    return ADD(w, MAP, fr_int64, .imm.func = b.fn, .args = args.at, .nargs = args.n);
}

static FrRef node_through(const void *context, FrRef node, FrInst copy)
{
    const Window *w = context;
    if (copy.op == FR_OP_VIEW)
        return view_through(w, fr_view(w->fn, node));
    return copy.op == FR_OP_IOTA ? iota_through(w, &copy)
                                 : fr_insert_before(w->fn, w->window, copy);
}

FrRef fr_seen_through(FrFunc *fn, const FrInst *fill, FrRef window, FrArena *scratch)
{
    Window w = {.fn = fn, .scratch = scratch, .window = window};
    read_window(&w, fill);
    return fr_rewrite_stream(fn, fill->args[1], node_through, &w, scratch);
}
