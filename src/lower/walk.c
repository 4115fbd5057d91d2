/* Loops over dicts and sets. Their records have holes, so a loop's count is not a position, and the
 * iterator keeps its own in a small array. */
#include <string.h>

#include "lower/array.h"
#include "lower/sequence.h"
#include "lower/table.h"
#include "runtime/table.h"

enum { SOURCE, COUNT, STEP, STATE };
enum { POSITION, REMAINING, STATE_SIZE };

static const char walk_name[] = "table_iterator";

bool fr_is_table_view(const FrType *type)
{
    return type->kind == FR_ITERATOR && strncmp(type->text, "dict_", strlen("dict_")) == 0;
}

bool fr_needs_walk(const FrType *type)
{
    return fr_is_table(type) || fr_is_table_view(type);
}

bool fr_is_walk(const FrType *type)
{
    return type->kind == FR_ITERATOR && strcmp(type->text, walk_name) == 0;
}

bool fr_has_walk(const FrType *iterator)
{
    bool has_walk = fr_is_walk(iterator);
    for (uint32_t i = 0; iterator->kind == FR_ITERATOR && i < iterator->item->count; i++)
        has_walk |= fr_has_walk(iterator->item->items[i]);
    return has_walk;
}

static FrValue part_of(FrValue iterator, uint32_t which)
{
    return fr_item((FrValue){iterator.type->item, iterator.parts}, which);
}

FrValue fr_viewed_table(FrValue table_or_view)
{
    return fr_is_table(table_or_view.type) ? table_or_view : part_of(table_or_view, 0);
}

static FrRef state_address(FrLowering *l, FrValue walk, int64_t which)
{
    return fr_offset_bytes(&l->b, part_of(walk, STATE).parts[1], which * (int64_t)sizeof(int64_t));
}

static FrRef load_state(FrLowering *l, FrValue walk, int64_t which)
{
    return FR_EMIT(&l->b, LOAD, fr_int64,
                   FR_ARGS(part_of(walk, STATE).parts[0], state_address(l, walk, which)));
}

static void store_state(FrLowering *l, FrValue walk, int64_t which, FrRef value)
{
    FR_EMIT(&l->b, STORE, fr_void,
            FR_ARGS(part_of(walk, STATE).parts[0], state_address(l, walk, which), value));
}

static FrRef count_records(FrLowering *l, FrValue table)
{
    return fr_table_field(l, table, offsetof(FrTable, length));
}

FrValue fr_begin_walk(FrLowering *l, FrValue iterable, bool is_backwards)
{
    if (!fr_needs_walk(iterable.type))
        return iterable;
    FrBuilder *b = &l->b;
    FrValue table = fr_viewed_table(iterable);
    FrRef count = fr_table_count(l, table);
    FrArray state = fr_allocate(l, fr_array_type(fr_int64, 1, FR_LAYOUT_C, false, false),
                                (FrRef[]){fr_i64(b, STATE_SIZE)}, 0);
    FrValue parts[] = {iterable, fr_scalar(l, count),
                       fr_literal(l, fr_int_literal(is_backwards ? -1 : 1)),
                       fr_array_value(l, &state)};
    FrValue sources = fr_tuple(l, parts, FR_COUNT(parts));
    FrValue walk = {fr_iterator_type(walk_name, sources.type), sources.parts};
    store_state(l, walk, POSITION,
                is_backwards ? fr_binary_int(b, FR_OP_SUB, count_records(l, table), 1)
                             : fr_i64(b, 0));
    store_state(l, walk, REMAINING, count);
    return walk;
}

static FrRef record_at(FrLowering *l, FrValue table, FrRef position)
{
    int64_t nslots = 1 + table.type->item->nparts;
    return fr_offset(&l->b, fr_table_field(l, table, offsetof(FrTable, records)), position,
                     fr_i64(&l->b, nslots * (int64_t)sizeof(FrSlot)));
}

static FrRef moved(FrLowering *l, FrValue walk, FrRef position)
{
    return fr_binary_int(&l->b, FR_OP_ADD, position, part_of(walk, STEP).type->value);
}

/* Gives the position of the next key, or one that is out of range. */
static FrRef skip_holes(FrLowering *l, FrValue walk, FrValue table, FrRef length)
{
    FrBuilder *b = &l->b;
    FrBlockId header = fr_new_block(b->fn), test = fr_new_block(b->fn);
    FrBlockId skip = fr_new_block(b->fn), after = fr_new_block(b->fn);
    FrRef position = fr_add_phi(b->fn, header, fr_int64);
    fr_add_operand(b->fn, position, load_state(l, walk, POSITION));
    fr_jump(b, header);
    b->block = header;
    fr_branch(b, fr_is_within(l, position, length), test, after);
    b->block = test;
    FrRef tag = FR_EMIT(b, LOAD, fr_uint64, FR_ARGS(table.parts[0], record_at(l, table, position)));
    fr_branch(b, fr_binary_int(b, FR_OP_LE, tag, FR_TAG_REMOVED), skip, after);
    b->block = skip;
    fr_add_operand(b->fn, position, moved(l, walk, position));
    FrRef back_edge = fr_jump(b, header);
    fr_inst(b->fn, back_edge)->flags |= FR_SCALAR_LOOP;
    b->block = after;
    return position;
}

FrRef fr_walk_bound(FrLowering *l, FrValue walk)
{
    FrBuilder *b = &l->b;
    FrValue table = fr_viewed_table(part_of(walk, SOURCE));
    bool is_dict = table.type->kind == FR_DICT;
    fr_require(l, fr_binary(b, FR_OP_EQ, fr_table_count(l, table), part_of(walk, COUNT).parts[0]),
               "RuntimeError",
               is_dict ? "dictionary changed size during iteration"
                       : "Set changed size during iteration");
    FrRef length = count_records(l, table), position = skip_holes(l, walk, table, length);
    FrRef has_more = fr_is_within(l, position, length);
    store_state(l, walk, POSITION, position);
    return fr_select(b, has_more, fr_i64(b, INT64_MAX), fr_i64(b, 0));
}

FrValue fr_walk_item(FrLowering *l, FrValue walk)
{
    FrValue source = part_of(walk, SOURCE), table = fr_viewed_table(source);
    if (table.type->kind == FR_DICT) {
        FrRef remaining = load_state(l, walk, REMAINING);
        fr_require(l, fr_convert(&l->b, remaining, fr_bool), "RuntimeError",
                   "dictionary keys changed during iteration");
        store_state(l, walk, REMAINING, fr_binary_int(&l->b, FR_OP_SUB, remaining, 1));
    }
    FrRef position = load_state(l, walk, POSITION), record = record_at(l, table, position);
    store_state(l, walk, POSITION, moved(l, walk, position));
    if (fr_is_table(source.type) || strcmp(source.type->text, "dict_keys") == 0)
        return fr_record_key(l, table, record);
    bool is_values = strcmp(source.type->text, "dict_values") == 0;
    return (is_values ? fr_record_value : fr_record_item)(l, table, record);
}
