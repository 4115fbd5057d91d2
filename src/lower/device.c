/* A thread's view of a kernel: its arguments, its coordinates and its memories. */
#include "lower/device.h"

#include "lower/array.h"
#include "lower/call.h"

#include <string.h>

/* CUDA's limit for one thread; a device states its own for shared memory. */
enum { MAX_LOCAL_BYTES = 512 << 10, MAX_SHARED_BYTES = 1 << 30, WIDEST_ACCESS = 16 };

/* Where code may run */

bool fr_is_on_device(FrLowering *l)
{
    if (l->typing || l->device)
        return true;
    fr_refuse(l, "this works only in a CUDA kernel, but %s() is being compiled for the host",
              l->unit->funcs.at[0]->source->function);
    fr_help(l->error, "call it from a function decorated with @cuda.jit");
    return false;
}

bool fr_has_threads(FrLowering *l)
{
    if (!l->device || !l->device->in_recursion)
        return fr_is_on_device(l);
    fr_refuse(l, "a recursive function cannot use thread indices, shared memory or barriers");
    fr_help(l->error, "pass what it needs as an argument, or write it as a loop");
    return false;
}

const FrFault *fr_overlap_fault(FrLowering *l)
{
    FrFault *site = fr_new_site(l, fr_tuple_type(NULL, 0));
    site->builtin = "ValueError";
    site->format = "the two sides of this assignment overlap in a way that needs a temporary "
                   "array, which a kernel cannot allocate";
    return site;
}

FrDiag *fr_refuse_on_device(FrArena *arena, const FrInst *inst)
{
    const char *need = "the host, which a kernel cannot call";
    if (inst->op == FR_OP_ALLOCATE)
        need = "a new array, which a kernel cannot allocate";
    else if (inst->type == fr_owner)
        need = "a container, which a kernel cannot allocate";
    FrDiag *diag = fr_diag(arena, FR_TYPING_ERROR, "this needs %s", need);
    fr_label(diag, inst->span, NULL);
    fr_help(diag, "work item by item in cuda.local.array(), cuda.shared.array() or an argument");
    return diag;
}

/* Arguments */

static bool can_pass(const FrType *type)
{
    if (type->kind == FR_OPTIONAL)
        return can_pass(type->item);
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (!can_pass(type->items[i]))
            return false;
    return type->kind == FR_TUPLE || type->kind == FR_ARRAY || type->kind == FR_RECORD ||
           type->nowners == 0;
}

static FrValue parameter(FrLowering *l, const FrType *type)
{
    FrFunc *fn = l->b.fn;
    FrRef *parts = FR_NEW(l->arena, FrRef, type->nparts);
    for (uint32_t i = 0; i < type->nparts; i++) {
        const FrType *part = type->parts[i];
        parts[i] = part == fr_owner ? fr_zero(fn, part) : fr_add_param(fn, part);
        if (type->is_extent[i])
            fr_inst(fn, parts[i])->flags |= FR_EXTENT;
    }
    return fr_with_literals(l, (FrValue){type, parts});
}

static FrSpan last_return(const FrLowering *l)
{
    const FrFunc *fn = l->typed->fn;
    FrSpan span = l->b.span;
    FR_EACH (id, l->typed->cfg.order) {
        const FrInst *last = fr_terminator(fn, *id);
        if (last->op == FR_OP_RETURN && l->typed->live_blocks[*id] &&
            l->typed->types[last->args[0]] != fr_none)
            span = last->span;
    }
    return span;
}

const FrValue *fr_kernel_parameters(FrLowering *l)
{
    const FrTyped *typed = l->typed;
    if (typed->result != fr_none && !l->device->kernel->is_callee) {
        fr_refuse(l, "a kernel must return None, not %s", typed->result->plain->name);
        fr_label(l->error, last_return(l), NULL);
        fr_help(l->error, "store the result in an array, or make this a device function");
        return NULL;
    }
    FrValue *args = FR_NEW(l->arena, FrValue, typed->fn->params.n);
    for (uint32_t i = 0; i < typed->fn->params.n; i++) {
        if (!can_pass(typed->params[i])) {
            fr_refuse(l, "argument '%s' is %s, which a kernel cannot take",
                      fr_inst(typed->fn, typed->fn->params.at[i])->name, typed->params[i]->name);
            fr_label(l->error, l->b.span, NULL);
            return NULL;
        }
        args[i] = parameter(l, typed->params[i]);
    }
    return args;
}

/* Coordinates */

static const char *const coordinate_names[] = {
    [FR_THREAD_X] = "cuda.threadIdx.x",
    [FR_THREAD_Y] = "cuda.threadIdx.y",
    [FR_THREAD_Z] = "cuda.threadIdx.z",
    [FR_BLOCK_X] = "cuda.blockIdx.x",
    [FR_BLOCK_Y] = "cuda.blockIdx.y",
    [FR_BLOCK_Z] = "cuda.blockIdx.z",
    [FR_BLOCK_SIZE_X] = "cuda.blockDim.x",
    [FR_BLOCK_SIZE_Y] = "cuda.blockDim.y",
    [FR_BLOCK_SIZE_Z] = "cuda.blockDim.z",
    [FR_GRID_SIZE_X] = "cuda.gridDim.x",
    [FR_GRID_SIZE_Y] = "cuda.gridDim.y",
    [FR_GRID_SIZE_Z] = "cuda.gridDim.z",
    [FR_LANE] = "cuda.laneid",
};

static FrRef coordinate(FrLowering *l, int64_t which)
{
    return FR_EMIT(&l->b, COORDINATE, fr_int32, .imm.i = which);
}

static FrRef wide_coordinate(FrLowering *l, int64_t which)
{
    return fr_convert(&l->b, coordinate(l, which), fr_int64);
}

FrValue fr_read_coordinate(FrLowering *l, FrValue constant)
{
    for (size_t i = 0; constant.type->kind == FR_OBJECT && i < FR_COUNT(coordinate_names); i++)
        if (strcmp(constant.type->text, coordinate_names[i]) == 0)
            return fr_has_threads(l) ? fr_scalar(l, coordinate(l, (int64_t)i)) : FR_NO_VALUE;
    return constant;
}

enum { POSITION, EXTENT };

static FrValue grid(FrLowering *l, const FrCall *call)
{
    const FrType *ndim = call->args[0].type;
    if (ndim->kind != FR_INT || !ndim->is_literal || ndim->value < 1 || ndim->value > 3)
        return fr_refuse(l, "the number of dimensions must be the constant 1, 2 or 3");
    if (!fr_has_threads(l))
        return FR_NO_VALUE;
    FrRef along[3];
    for (int axis = 0; axis < ndim->value; axis++) {
        int blocks = (call->variant == EXTENT ? FR_GRID_SIZE_X : FR_BLOCK_X) + axis;
        FrRef count = wide_coordinate(l, blocks), size = wide_coordinate(l, FR_BLOCK_SIZE_X + axis);
        along[axis] = fr_exact(&l->b, FR_OP_MUL, count, size);
        if (call->variant == POSITION)
            along[axis] =
                fr_exact(&l->b, FR_OP_ADD, along[axis], wide_coordinate(l, FR_THREAD_X + axis));
    }
    return ndim->value == 1 ? fr_scalar(l, along[0])
                            : fr_int_tuple(l, along, (uint32_t)ndim->value);
}

/* Shared and local arrays */

enum { SHAPE, DTYPE, ALIGNMENT, NPARAMETERS };

static bool bind_declaration(const FrCall *call, FrValue *bound)
{
    static const char *const names[] = {"shape", "dtype", "alignment"};
    uint32_t npositional = call->nargs - call->nkeywords;
    for (uint32_t i = 0; i < call->nargs; i++) {
        uint32_t at = i < npositional ? i : npositional;
        while (i >= npositional && at < NPARAMETERS &&
               strcmp(names[at], call->keywords[i - npositional]) != 0)
            at++;
        if (at == NPARAMETERS)
            return false;
        bound[at] = call->args[i];
    }
    return bound[SHAPE].type && bound[DTYPE].type;
}

/* As "float32" or "f4". */
static bool spells(FrLowering *l, const char *text, const FrType *number)
{
    const char *code = fr_format(l->arena, "%c%d", number->name[0], (int)fr_size_of(number));
    return strcmp(text, number->name) == 0 || strcmp(text, code) == 0;
}

static const FrType *named_item(FrLowering *l, const FrType *dtype)
{
    const FrType *numbers[] = {fr_bool,    fr_int8,      fr_int16,     fr_int32,  fr_int64,
                               fr_uint8,   fr_uint16,    fr_uint32,    fr_uint64, fr_float32,
                               fr_float64, fr_complex64, fr_complex128};
    for (size_t i = 0; dtype->kind == FR_STRING && dtype->is_literal && i < FR_COUNT(numbers); i++)
        if (spells(l, dtype->text, numbers[i]))
            return numbers[i];
    return fr_named_number(dtype);
}

/* Sets the type and the shape. */
static bool declare(FrLowering *l, const FrValue *bound, FrArray *array)
{
    FrValue shape = bound[SHAPE].type->kind == FR_TUPLE ? bound[SHAPE] : fr_tuple(l, bound, 1);
    const FrType *item = named_item(l, bound[DTYPE].type);
    if (!item || shape.type->count > FR_MAX_RANK)
        return false;
    for (uint32_t axis = 0; axis < shape.type->count; axis++) {
        if (shape.type->items[axis]->kind != FR_INT)
            return false;
        array->shape[axis] = fr_as(l, fr_item(shape, axis), fr_int64);
    }
    array->type = fr_array_type(item, shape.type->count, FR_LAYOUT_C, false, false);
    array->owner = fr_zero(l->b.fn, fr_owner);
    return true;
}

static bool count_bytes(FrLowering *l, const FrArray *array, int64_t limit, int64_t *size)
{
    *size = fr_size_of(array->type->item);
    for (unsigned axis = 0; axis < array->type->ndim && !l->error; axis++) {
        int64_t extent = 0;
        if (!fr_is_int(l->b.fn, array->shape[axis], &extent)) {
            fr_refuse(l, "the shape of this array must be known when the kernel is compiled");
            fr_help(l->error, "use a constant, a global or a variable of an enclosing function");
        } else if (extent < 0) {
            fr_refuse(l, "negative dimensions are not allowed");
        } else if (__builtin_mul_overflow(*size, extent, size) || *size > limit) {
            fr_refuse(l, "this array is larger than the limit of %lld bytes", (long long)limit);
        }
    }
    return !l->error;
}

static bool read_alignment(FrLowering *l, FrValue wanted, int64_t *alignment)
{
    int64_t bytes = 0;
    if (!wanted.type || wanted.type == fr_none)
        return true;
    if (wanted.type->kind != FR_INT || !fr_is_int(l->b.fn, wanted.parts[0], &bytes) || bytes < 1 ||
        (bytes & (bytes - 1)) || bytes > 1024)
        fr_refuse(l, "the alignment must be a constant power of two, up to 1024");
    *alignment = bytes > *alignment ? bytes : *alignment;
    return !l->error;
}

static const FrShared *reserve_shared(FrLowering *l, int64_t size, int64_t alignment)
{
    int64_t place[] = {(intptr_t)l->typed, l->evaluating, size, alignment};
    FrMapValue *known = fr_map_slot(l->arena, &l->device->shared, place, sizeof place);
    if (known->constant)
        return known->constant;
    int64_t *used = &l->device->kernel->static_shared_bytes;
    FrShared shared = {.size = size, .alignment = alignment};
    if (size > 0) {
        shared.offset = (*used + alignment - 1) / alignment * alignment;
        *used = shared.offset + size;
    }
    return known->constant = fr_copy(l->unit->lasting, &shared, sizeof shared);
}

static void place_shared(FrLowering *l, FrArray *array, FrValue wanted_alignment)
{
    int64_t size, item_size = fr_size_of(array->type->item);
    if (!fr_has_threads(l) || !count_bytes(l, array, MAX_SHARED_BYTES, &size))
        return;
    int64_t sizes = size > 0 ? item_size | WIDEST_ACCESS : WIDEST_ACCESS;
    int64_t alignment = sizes & -sizes; /* a record's size need not be a power of two */
    if (size == 0 && array->type->ndim != 1)
        fr_refuse(l, "dynamic shared memory has one dimension: give 0 as the shape");
    if (l->error || !read_alignment(l, wanted_alignment, &alignment))
        return;
    array->data =
        FR_EMIT(&l->b, SHARED, fr_pointer, .imm.shared = reserve_shared(l, size, alignment));
    if (size == 0)
        array->shape[0] =
            fr_binary_int(&l->b, FR_OP_DIV, wide_coordinate(l, FR_DYNAMIC_SHARED_BYTES), item_size);
}

static void place_local(FrLowering *l, FrArray *array, FrValue wanted_alignment)
{
    FrBuilder *b = &l->b;
    int64_t size, slot = sizeof(FrSlot), alignment = slot;
    if (!fr_is_on_device(l) || !count_bytes(l, array, MAX_LOCAL_BYTES, &size) ||
        !read_alignment(l, wanted_alignment, &alignment))
        return;
    array->data = fr_stack(b, (size + alignment - 1) / slot);
    if (alignment == slot)
        return;
    FrRef back = FR_EMIT(b, NEG, fr_int64, FR_ARGS(fr_convert(b, array->data, fr_int64)));
    FrRef padding = fr_binary_int(b, FR_OP_AND, back, alignment - 1);
    array->data = fr_offset(b, array->data, padding, fr_i64(b, 1));
}

enum { IN_SHARED, IN_LOCAL };

static FrValue make_array(FrLowering *l, const FrCall *call)
{
    FrValue bound[NPARAMETERS] = {0};
    FrArray array = {0};
    if (!bind_declaration(call, bound) || !declare(l, bound, &array))
        return FR_NO_VALUE;
    /* A shape that a device function takes as an argument is known only once that is inlined. */
    if (l->typing)
        return fr_placeholder(l, array.type);
    (call->variant == IN_SHARED ? place_shared : place_local)(l, &array, bound[ALIGNMENT]);
    if (l->error)
        return FR_NO_VALUE;
    fr_make_dense(l, &array);
    return fr_array_value(l, &array);
}

/* Printing */

static bool can_print(const FrType *type)
{
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (type->items[i]->kind == FR_STRING || !can_print(type->items[i]))
            return false;
    return type->kind == FR_TUPLE || fr_is_number(type) ||
           (type->kind == FR_STRING && type->is_literal);
}

FrValue fr_print_on_device(FrLowering *l, FrValue items)
{
    for (uint32_t i = 0; i < items.type->count; i++) {
        const FrType *type = items.type->items[i];
        if (!can_print(type))
            return fr_refuse(l,
                             "a kernel prints numbers, their tuples and constant strings, not %s",
                             type->plain->name);
    }
    FR_EMIT(&l->b, PRINT, fr_void, .args = (FrRef *)items.parts, .nargs = items.type->nparts,
            .imm.fault = fr_new_site(l, items.type));
    return fr_partless(fr_none);
}

const FrRule fr_device_rules[] = {
    {"cuda.grid", grid, 1, 1, POSITION, 0},
    {"cuda.gridsize", grid, 1, 1, EXTENT, 0},
    {"cuda.shared.array", make_array, 2, NPARAMETERS, IN_SHARED, FR_TAKES_KEYWORDS},
    {"cuda.local.array", make_array, 2, NPARAMETERS, IN_LOCAL, FR_TAKES_KEYWORDS},
    {0},
};
