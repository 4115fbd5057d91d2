/* The loops of a nest, and the evaluation of its stream at each point. */
#include "arrays/nest.h"
#include "arrays/tiles.h"
#include "opt/clone.h"

#include <string.h>

static void apply_map(const FrNest *n, const FrInst *map, const FrMap *items, FrRef *parts)
{
    FrRefs args = {0};
    for (uint32_t i = 0; i < map->nargs; i++) {
        const FrRef *item = fr_map_get(items, &map->args[i], sizeof(FrRef)).constant;
        if (!item)
            FR_PUSH(n->scratch, args, map->args[i]);
        for (uint32_t k = 0; item && k < fr_type_of(n->b->fn, map->args[i])->nparts; k++)
            FR_PUSH(n->scratch, args, item[k]);
    }
    fr_inline(n->b, map->imm.func, args.at, map->type, parts, n->scratch);
}

static void store_aside(const FrNest *n, const FrInst *also, const FrMap *items, FrFlags flags,
                        FrRef *parts)
{
    const FrAccess *to = n->accesses.at;
    while (to->ref != also->args[0])
        to++;
    fr_store_item(n->b, to->array->item, to->owner, to->cursor, flags,
                  fr_map_get(items, &also->args[1], sizeof(FrRef)).constant);
    memcpy(parts, fr_map_get(items, &also->args[2], sizeof(FrRef)).constant,
           also->type->nparts * sizeof *parts);
}

const FrRef *fr_evaluate_nest(const FrNest *n, FrFlags flags)
{
    const FrAccess *access = n->accesses.at + n->noutputs;
    FrMap items = {0};
    FrRef *parts = NULL;
    FR_EACH (ref, n->stream.nodes) {
        const FrInst *node = fr_inst(n->b->fn, *ref);
        parts = FR_NEW(n->scratch, FrRef, node->type->nparts + 1);
        if (node->op == FR_OP_MAP)
            apply_map(n, node, &items, parts);
        else if (node->op == FR_OP_ALSO)
            store_aside(n, node, &items, flags, parts);
        else if (node->op == FR_OP_IOTA)
            parts[0] = access->cursor;
        else
            fr_load_item(n->b, access->array->item, access->owner, access->cursor,
                         flags | fr_access_flags(access), parts);
        access += node->op == FR_OP_VIEW || node->op == FR_OP_IOTA;
        fr_map_slot(n->scratch, &items, ref, sizeof *ref)->constant = parts;
    }
    return parts;
}

FrLoop fr_begin_nest_loop(const FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrLoop loop = fr_begin_loop(n->b, start, stop, state, n->nstate);
    fr_take_carried(n, &loop, state);
    return loop;
}

void fr_end_nest_loop(const FrNest *n, const FrLoop *loop, FrRef *state, FrFlags flags)
{
    fr_end_loop(n->b, loop, state, flags);
    fr_take_carried(n, loop, state);
}

static void emit_innermost(const FrNest *n, FrRef start, FrRef stop, bool is_unit, FrRef *state)
{
    bool is_independent = is_unit && n->nstate == 0 && !n->stream.touches_memory;
    FrFlags flags = is_independent ? FR_INDEPENDENT : 0;
    FrLoop loop = fr_begin_nest_loop(n, start, stop, state);
    FrNest here = fr_advance_nest(n, n->rank - 1, loop.index, is_unit);
    n->point(&here, fr_evaluate_nest(&here, flags), flags, state);
    fr_end_nest_loop(n, &loop, state, is_unit ? flags : FR_SCALAR_LOOP);
}

static void emit_unit_row(const FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrRef step = fr_fill_tiles(n, fr_exact(n->b, FR_OP_SUB, stop, start));
    if (!step) {
        emit_innermost(n, start, stop, true, state);
        return;
    }
    FrBuilder *b = n->b;
    FrLoop loop = fr_begin_nest_loop(n, start, stop, state);
    FrRef length = fr_binary(b, FR_OP_MIN, step, fr_exact(b, FR_OP_SUB, stop, loop.cursor));
    FrNest block = fr_read_tiles(n, loop.cursor);
    emit_innermost(&block, fr_i64(b, 0), length, true, state);
    loop.step = length;
    fr_end_nest_loop(n, &loop, state, FR_SCALAR_LOOP);
}

void fr_emit_row(FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    int64_t is_unit = 0;
    if (fr_is_int(b->fn, n->is_unit, &is_unit)) {
        if (is_unit)
            emit_unit_row(n, start, stop, state);
        else
            emit_innermost(n, start, stop, false, state);
        return;
    }
    FrBlockId unit = fr_new_block(b->fn), strided = fr_new_block(b->fn), done = fr_new_block(b->fn);
    FrRef *other = fr_copy(n->scratch, state, n->nstate * sizeof *state);
    fr_branch(b, n->is_unit, unit, strided);
    b->block = unit;
    emit_unit_row(n, start, stop, state);
    fr_jump(b, done);
    b->block = strided;
    emit_innermost(n, start, stop, false, other);
    fr_jump(b, done);
    b->block = done;
    for (uint32_t i = 0; i < n->nstate; i++)
        state[i] = fr_merge(b, state[i], other[i]);
}

static void emit_axis(FrNest *n, uint32_t axis, const FrRef *starts, const FrRef *stops,
                      FrRef *state)
{
    if (axis == n->rank - 1) {
        n->row(n, starts[axis], stops[axis], state);
        return;
    }
    FrLoop loop = fr_begin_nest_loop(n, starts[axis], stops[axis], state);
    FrNest inner = fr_advance_nest(n, axis, loop.index, false);
    emit_axis(&inner, axis + 1, starts, stops, state);
    fr_end_nest_loop(n, &loop, state, FR_SCALAR_LOOP);
}

/* If the nest turns out to be flat, each outer loop runs once. */
void fr_emit_loops(FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    FrRef starts[FR_MAX_RANK] = {0}, stops[FR_MAX_RANK] = {0};
    FrRef zero = fr_i64(b, 0), one = fr_i64(b, 1);
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        bool is_first = axis == 0, is_last = axis == n->rank - 1;
        starts[axis] = fr_select(b, n->is_flat, is_last ? start : zero, is_first ? start : zero);
        stops[axis] =
            fr_select(b, n->is_flat, is_last ? stop : one, is_first ? stop : n->extents[axis]);
    }
    emit_axis(n, 0, starts, stops, state);
}
