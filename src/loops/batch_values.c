/* The instructions of a batch. Lanes outside the mask hold nonsense, which reaches nothing that
 * could trap and is only ever dropped by a BLEND. */
#include "loops/batch_emit.h"

enum { LAST_LANE = FR_LANES - 1 };

static FrRef to_mask(FrBuilder *b, FrRef condition)
{
    if (fr_has_lanes(fr_type_of(b->fn, condition)))
        return FR_EMIT(b, MASK, fr_lanes_type(fr_int64), FR_ARGS(condition));
    return to_mask(b, fr_splat(b, condition));
}

static FrRef to_bools(FrBuilder *b, FrRef mask)
{
    return fr_binary_int(b, FR_OP_LT, mask, 0);
}

FrRef fr_lane_bits(FrBuilder *b, FrRef mask)
{
    return fr_convert(b, FR_EMIT(b, LANE_BITS, fr_uint8, FR_ARGS(to_bools(b, mask))), fr_int64);
}

FrRef fr_any_lane(FrBuilder *b, FrRef mask)
{
    return fr_binary_int(b, FR_OP_NE, fr_lane_bits(b, mask), 0);
}

FrRef fr_narrow_mask(FrBuilder *b, FrRef mask, FrRef condition, bool value)
{
    FrRef own = to_mask(b, condition);
    own = value ? own : fr_binary_int(b, FR_OP_XOR, own, -1);
    return mask ? fr_binary(b, FR_OP_AND, mask, own) : own;
}

FrRef fr_blend(FrBuilder *b, FrRef mask, FrRef inside, FrRef outside)
{
    return FR_EMIT(b, BLEND, fr_type_of(b->fn, inside), FR_ARGS(mask, inside, outside));
}

FrRef fr_new_lanes_slot(FrBuilder *b, const FrType *item)
{
    item = item == fr_bool ? fr_int64 : item;
    FrRef slot = fr_stack(b, fr_size_of(item));
    fr_store_lanes(b, slot, fr_zero(b->fn, fr_lanes_type(item)));
    return slot;
}

FrRef fr_load_lanes(FrBuilder *b, FrRef slot, const FrType *item)
{
    FrRef value = fr_load_slot(b, slot, 0, fr_lanes_type(item == fr_bool ? fr_int64 : item), 0);
    return item == fr_bool ? to_bools(b, value) : value;
}

void fr_store_lanes(FrBuilder *b, FrRef slot, FrRef value)
{
    fr_store_slot(b, slot, 0,
                  fr_type_of(b->fn, value)->kind == FR_BOOL ? to_mask(b, value) : value);
}

FrLaneValue fr_lane_value(FrBatchEmitter *e, FrRef ref, FrBlockId user)
{
    if (fr_is_outside_loop(e->batch, ref))
        return (FrLaneValue){.value = ref};
    if (!fr_has_left_loop(e->batch, ref, user))
        return e->values[ref];
    return (FrLaneValue){.value =
                             fr_load_lanes(&e->b, e->values[ref].kept, fr_type_of(e->b.fn, ref))};
}

static FrRef step_of(FrBuilder *b, FrLaneValue x)
{
    return x.step ? x.step : fr_i64(b, 0);
}

static FrRef distance_to(FrBuilder *b, FrLaneValue x, int64_t lane)
{
    return fr_binary_int(b, FR_OP_MUL, step_of(b, x), lane);
}

static FrRef with_lanes(FrBuilder *b, FrLaneValue x)
{
    if (!x.step)
        return fr_splat(b, x.value);
    FrRef distances[FR_LANES];
    for (int lane = 0; lane < FR_LANES; lane++)
        distances[lane] = distance_to(b, x, lane);
    FrRef packed = FR_EMIT(b, PACK, fr_lanes_type(fr_int64), .args = distances, .nargs = FR_LANES);
    return fr_binary(b, FR_OP_ADD, fr_splat(b, x.value), packed);
}

FrRef fr_each_lane(FrBatchEmitter *e, FrRef ref, FrBlockId user)
{
    return with_lanes(&e->b, fr_lane_value(e, ref, user));
}

/* Guesses */

void fr_bail_unless(FrBatchEmitter *e, FrRef condition)
{
    if (fr_equals_int(e->b.fn, condition, 1))
        return;
    FrBlockId next = fr_new_block(e->b.fn);
    fr_inst(e->b.fn, fr_branch(&e->b, condition, next, e->bail))->flags |= FR_LIKELY;
    e->b.block = next;
}

static FrRef last_lane(FrBuilder *b, FrLaneValue x)
{
    return fr_binary(b, FR_OP_ADD, x.value, distance_to(b, x, LAST_LANE));
}

/* For a small constant step, after which the first and last lanes enclose the others. */
static FrRef last_lane_in_order(FrBatchEmitter *e, FrLaneValue x)
{
    int64_t step = 0;
    fr_is_int(e->b.fn, step_of(&e->b, x), &step);
    if (step > 0)
        fr_bail_unless(e, fr_binary_int(&e->b, FR_OP_LE, x.value, INT64_MAX - LAST_LANE * step));
    else if (step < 0)
        fr_bail_unless(
            e, fr_binary(&e->b, FR_OP_LE, fr_i64(&e->b, INT64_MIN - LAST_LANE * step), x.value));
    return last_lane(&e->b, x);
}

static FrRef compare_all_lanes(FrBatchEmitter *e, FrOp op, FrLaneValue x, FrLaneValue y)
{
    FrRef last_x = last_lane_in_order(e, x), last_y = last_lane_in_order(e, y);
    FrRef first = fr_binary(&e->b, op, x.value, y.value);
    if (!x.step || !y.step)
        fr_bail_unless(e, fr_binary(&e->b, FR_OP_EQ, first, fr_binary(&e->b, op, last_x, last_y)));
    return first;
}

/* A bound is there for the edges, so the linear operand is the likely result. */
static FrLaneValue clamp(FrBatchEmitter *e, FrOp op, FrLaneValue x, FrLaneValue y)
{
    FrRef first_is_less = compare_all_lanes(e, op == FR_OP_MIN ? FR_OP_LE : FR_OP_LT, x, y);
    if (x.step && y.step)
        return (FrLaneValue){.value = fr_binary(&e->b, op, x.value, y.value), .step = x.step};
    fr_bail_unless(e, (op == FR_OP_MIN) == (x.step != 0) ? first_is_less
                                                         : fr_not(&e->b, first_is_less));
    return x.step ? x : y;
}

/* Memory */

static FrSpanOfBytes bytes_of(FrBuilder *b, FrLaneValue address, const FrType *item)
{
    FrRef start = fr_convert(b, address.value, fr_int64), far = distance_to(b, address, LAST_LANE);
    FrRef above =
        fr_binary_int(b, FR_OP_ADD, fr_binary_int(b, FR_OP_MAX, far, 0), fr_size_of(item));
    return (FrSpanOfBytes){fr_binary(b, FR_OP_ADD, start, fr_binary_int(b, FR_OP_MIN, far, 0)),
                           fr_binary(b, FR_OP_ADD, start, above)};
}

static FrSpanOfBytes bytes_stored(FrBatchEmitter *e, const FrInst *store)
{
    return bytes_of(&e->b, fr_lane_value(e, store->args[1], store->block),
                    fr_type_of(e->b.fn, store->args[2]));
}

/* With one comparison, in which only the load's first address changes from one time to the next. */
static void require_apart(FrBatchEmitter *e, const FrInst *load, FrSpanOfBytes written)
{
    FrBuilder *b = &e->b;
    FrLaneValue address = fr_lane_value(e, load->args[1], load->block);
    FrSpanOfBytes around =
        bytes_of(b, (FrLaneValue){.value = fr_i64(b, 0), .step = address.step}, load->type);
    FrRef least = fr_binary_int(b, FR_OP_ADD, fr_binary(b, FR_OP_SUB, written.low, around.high), 1);
    FrRef past = fr_binary(b, FR_OP_SUB, written.high, around.low);
    FrRef count = fr_convert(b, fr_binary(b, FR_OP_SUB, past, least), fr_uint64);
    FrRef position = fr_binary(b, FR_OP_SUB, fr_convert(b, address.value, fr_int64), least);
    fr_bail_unless(e, fr_binary(b, FR_OP_LE, count, fr_convert(b, position, fr_uint64)));
}

static void require_own_row(FrBatchEmitter *e, const FrInst *load, const FrInst *store)
{
    FrBuilder *b = &e->b;
    FrRef read = load->args[1], written = store->args[1];
    int64_t gap = fr_strip_offset(b->fn, &written) - fr_strip_offset(b->fn, &read);
    FrRef step = step_of(b, fr_lane_value(e, load->args[1], load->block));
    int64_t least_rise = gap + fr_size_of(fr_type_of(b->fn, store->args[2]));
    int64_t least_fall = fr_size_of(load->type) - gap;
    FrRef rises = fr_binary(b, FR_OP_LE, fr_i64(b, least_rise > 0 ? least_rise : 0), step);
    FrRef falls = fr_binary_int(b, FR_OP_LE, step, least_fall > 0 ? -least_fall : 0);
    fr_bail_unless(e, fr_binary(b, FR_OP_OR, rises, falls));
}

/* Stores to one array are tested together. */
static void require_separation(FrBatchEmitter *e, const FrInst *load)
{
    FrBuilder *b = &e->b;
    FrSpanOfBytes written = {0, 0};
    FrRef owner = 0;
    FR_EACH (ref, e->batch->stores) {
        const FrInst *store = fr_inst(b->fn, *ref);
        FrSeparation separation = fr_separation(e->batch, load, store);
        if (separation == FR_IN_OWN_ROW)
            require_own_row(e, load, store);
        if (separation != FR_APART_IF_TESTED)
            continue;
        FrSpanOfBytes own = bytes_stored(e, store);
        if (store->args[0] == owner)
            own = (FrSpanOfBytes){fr_binary(b, FR_OP_MIN, own.low, written.low),
                                  fr_binary(b, FR_OP_MAX, own.high, written.high)};
        else if (owner)
            require_apart(e, load, written);
        written = own;
        owner = store->args[0];
    }
    if (owner)
        require_apart(e, load, written);
}

/* A lane outside the mask reads where the first lane inside it does. */
static FrRef load_each_lane(FrBatchEmitter *e, FrInst load, FrLaneValue address)
{
    FrBuilder *b = &e->b;
    FrRef items[FR_LANES], bits = 0, first = 0;
    if (e->mask) {
        bits = fr_lane_bits(b, e->mask);
        first = FR_EMIT(b, MATH, fr_int64, .imm.i = FR_MATH_TRAILING_ZEROS, FR_ARGS(bits));
    }
    for (int lane = 0; lane < FR_LANES; lane++) {
        FrRef index = fr_i64(b, lane);
        if (bits) {
            FrRef bit = fr_binary_int(b, FR_OP_AND, bits, (int64_t)1 << lane);
            index = FR_EMIT(b, SELECT, fr_int64, .flags = FR_BRANCHLESS,
                            FR_ARGS(fr_binary_int(b, FR_OP_NE, bit, 0), index, first));
        }
        load.args[1] = fr_offset(b, address.value, index, address.step);
        items[lane] = fr_emit(b, load);
    }
    return FR_EMIT(b, PACK, fr_lanes_type(load.type), .args = items, .nargs = FR_LANES);
}

static FrRef load_lanes(FrBatchEmitter *e, FrInst load, FrLaneValue address)
{
    if (e->mask || !fr_equals_int(e->b.fn, address.step, fr_size_of(load.type)))
        return load_each_lane(e, load, address);
    load.type = fr_lanes_type(load.type);
    load.flags &= ~FR_EXTENT;
    return fr_emit(&e->b, load);
}

/* Instructions */

static FrRef step_of_result(FrBuilder *b, FrOp op, const FrLaneValue *x)
{
    if (op == FR_OP_MUL)
        return fr_binary(b, op, x[!x[0].step].step, x[x[0].step != 0].value);
    if (op == FR_OP_OFFSET)
        return fr_binary(b, FR_OP_ADD, step_of(b, x[0]),
                         fr_binary(b, FR_OP_MUL, step_of(b, x[1]), x[2].value));
    return fr_binary(b, op, step_of(b, x[0]), step_of(b, x[1]));
}

/* Some operand is linear, and the result does not vary. */
static FrLaneValue emit_linear(FrBatchEmitter *e, FrInst inst, FrShape shape, const FrLaneValue *x)
{
    FrBuilder *b = &e->b;
    switch (inst.op) {
    case FR_OP_WRAP_INDEX:
        fr_bail_unless(e, fr_binary(b, FR_OP_LE, fr_i64(b, 0),
                                    fr_binary(b, FR_OP_OR, x[0].value, last_lane(b, x[0]))));
        return x[0];
    case FR_OP_MIN:
    case FR_OP_MAX:
        return clamp(e, inst.op, x[0], x[1]);
    case FR_OP_LT:
    case FR_OP_LE:
        return (FrLaneValue){.value = compare_all_lanes(e, inst.op, x[0], x[1])};
    default:
        return (FrLaneValue){.value = fr_emit(b, inst),
                             .step = shape.spread == FR_LINEAR ? step_of_result(b, inst.op, x) : 0};
    }
}

static void emit_check(FrBatchEmitter *e, FrRef passes)
{
    if (fr_has_lanes(fr_type_of(e->b.fn, passes)))
        passes = fr_not(&e->b, fr_any_lane(&e->b, fr_narrow_mask(&e->b, e->mask, passes, false)));
    fr_bail_unless(e, passes);
}

static FrLaneValue emit_operation(FrBatchEmitter *e, FrRef ref)
{
    FrBuilder *b = &e->b;
    FrInst inst = *fr_inst(b->fn, ref);
    FrShape shape = e->batch->all->shapes[ref];
    FrLaneValue x[3] = {0};
    FrRef args[3] = {0};
    bool has_linear = false;
    for (uint32_t i = 0; i < inst.nargs; i++) {
        x[i] = fr_lane_value(e, inst.args[i], inst.block);
        args[i] = x[i].value;
        has_linear |= x[i].step != 0;
    }
    inst.args = args;
    inst.flags &= ~FR_INDEPENDENT;
    /* What holds where the original runs may not hold in a lane that does not get there. */
    if (e->mask || !fr_is_in_region(e->batch, ref))
        inst.flags &= ~FR_NO_WRAP;
    if (shape.spread != FR_VARYING)
        return has_linear ? emit_linear(e, inst, shape, x)
                          : (FrLaneValue){.value = fr_emit(b, inst)};
    if (inst.op == FR_OP_LOAD)
        return (FrLaneValue){.value = load_lanes(e, inst, x[1])};
    for (uint32_t i = 0; i < inst.nargs; i++) {
        args[i] = with_lanes(b, x[i]);
        /* Nonsense could send the routine down its slowest path. */
        if (e->mask && fr_calls_math(&inst) && fr_inst(b->fn, args[i])->op != FR_OP_CONST)
            args[i] = fr_blend(b, e->mask, args[i], fr_splat(b, fr_float(b->fn, inst.type, 1)));
    }
    inst.type = fr_lanes_type(inst.type);
    return (FrLaneValue){.value = fr_emit(b, inst)};
}

static void emit_instruction(FrBatchEmitter *e, FrRef ref)
{
    const FrInst *inst = fr_inst(e->b.fn, ref);
    e->b.span = inst->span;
    if (inst->op == FR_OP_CHECK) {
        emit_check(e, fr_lane_value(e, inst->args[0], inst->block).value);
        return;
    }
    FrLaneValue result = emit_operation(e, ref);
    e->values[ref].value = result.value;
    e->values[ref].step = result.step;
}

static void emit_load(FrBatchEmitter *e, FrRef ref)
{
    require_separation(e, fr_inst(e->b.fn, ref));
    emit_instruction(e, ref);
}

/* It cannot be moved out of its loop, since a lane that never gets here may have no such item. */
static void emit_load_once(FrBatchEmitter *e, FrRef ref)
{
    FrBuilder *b = &e->b;
    FrLaneValue *x = &e->values[ref];
    const FrType *type = fr_type_of(b->fn, ref);
    FrRef before = fr_load_slot(b, x->loaded, 0, fr_int64, 0);
    FrRef wanted = fr_binary(b, FR_OP_OR, before, fr_lane_bits(b, e->mask));
    FrBlockId after = fr_begin_rare(b, fr_binary(b, FR_OP_EQ, before, wanted));
    emit_load(e, ref);
    fr_store_lanes(b, x->items, fr_blend(b, e->mask, x->value, fr_load_lanes(b, x->items, type)));
    fr_store_slot(b, x->loaded, 0, wanted);
    fr_end_if(b, after);
    x->value = fr_load_lanes(b, x->items, type);
}

void fr_emit_for_lanes(FrBatchEmitter *e, FrRef ref)
{
    if (e->values[ref].items && e->mask)
        emit_load_once(e, ref);
    else if (fr_inst(e->b.fn, ref)->op == FR_OP_LOAD)
        emit_load(e, ref);
    else
        emit_instruction(e, ref);
}

bool fr_can_run_idle(const FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    bool varies = batch->all->shapes[ref].spread == FR_VARYING, has_linear = false;
    if (inst->op == FR_OP_LOAD || varies)
        return inst->op != FR_OP_LOAD || fr_is_loaded_once(batch, ref);
    for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_CHECK; i++)
        has_linear |= fr_shape_at(batch, inst->args[i], inst->block).spread == FR_LINEAR;
    bool only_sums = inst->op == FR_OP_ADD || inst->op == FR_OP_SUB || inst->op == FR_OP_MUL ||
                     inst->op == FR_OP_OFFSET;
    return inst->op != FR_OP_CHECK && !fr_divides_integers(inst) &&
           (!has_linear || only_sums || inst->op == FR_OP_PHI);
}

void fr_begin_batch(FrBatchEmitter *e)
{
    FR_EACH (id, e->batch->blocks) {
        FR_EACH (ref, fr_block(e->b.fn, *id)->insts) {
            if (!fr_is_loaded_once(e->batch, *ref))
                continue;
            e->values[*ref].items = fr_new_lanes_slot(&e->b, fr_type_of(e->b.fn, *ref));
            e->values[*ref].loaded = fr_stack(&e->b, 1);
            fr_store_slot(&e->b, e->values[*ref].loaded, 0, fr_i64(&e->b, 0));
        }
    }
    FR_EACH (ref, e->batch->slice) {
        if (fr_inst(e->b.fn, *ref)->op == FR_OP_PHI)
            e->values[*ref] = (FrLaneValue){
                .value = *ref, .step = fr_i64(&e->b, e->batch->all->shapes[*ref].step)};
        else
            fr_emit_for_lanes(e, *ref);
    }
}
