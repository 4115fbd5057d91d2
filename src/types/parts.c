/* The machine scalars that make up a value of each kind. */
#include "types/derive.h"

/* Runs twice: to count, while `parts` is NULL, and then to fill. */
typedef struct {
    const FrType **parts;
    bool *is_extent;
    uint32_t count;
} Parts;

static void add(Parts *list, const FrType *part, uint32_t times, bool is_extent)
{
    for (uint32_t i = 0; i < times; i++, list->count++) {
        if (list->parts) {
            list->parts[list->count] = part;
            list->is_extent[list->count] = is_extent;
        }
    }
}

static void add_parts_of(Parts *list, const FrType *type)
{
    for (uint32_t i = 0; i < type->nparts; i++)
        add(list, type->parts[i], 1, type->is_extent[i]);
}

static void list_parts(Parts *list, const FrType *type)
{
    switch (type->kind) {
    case FR_BOOL:
    case FR_INT:
        add_parts_of(list, type->plain);
        break;
    case FR_OPTIONAL:
        add(list, fr_bool, 1, false);
        add_parts_of(list, type->item);
        break;
    case FR_TUPLE:
        for (uint32_t i = 0; i < type->count; i++)
            add_parts_of(list, type->items[i]);
        break;
    case FR_ARRAY:
        add(list, fr_owner, 1, false);
        add(list, fr_pointer, 1, false);
        add(list, fr_int64, type->ndim, true);
        add(list, fr_int64, type->ndim, false);
        break;
    case FR_DATETIME:
    case FR_TIMEDELTA:
    case FR_CHOICE:
        add(list, fr_int64, 1, false);
        break;
    case FR_FUNCTION:
        add(list, fr_owner, 1, false);
        add(list, fr_pointer, 3, false);
        break;
    case FR_ADDRESS:
    case FR_RECORD:
    case FR_CAUGHT:
        add(list, fr_owner, 1, false);
        add(list, fr_pointer, 1, false);
        break;
    case FR_SLICE:
        add(list, fr_int64, 3, false);
        add(list, fr_bool, 2, false);
        break;
    case FR_RANGE:
        add(list, fr_int64, 3, false);
        break;
    case FR_LIST:
    case FR_DICT:
    case FR_SET:
    case FR_GENERATOR:
        add(list, fr_owner, 1, false);
        break;
    case FR_METHOD:
    case FR_ITERATOR:
    case FR_EXCEPTION:
    case FR_DEFINED:
        add_parts_of(list, type->item);
        break;
    default:
        break;
    }
}

static void assign_record_slots(FrArena *arena, FrType *type)
{
    type->nowners = 0;
    for (uint32_t i = 0; i < type->nparts; i++)
        type->nowners += type->parts[i] == fr_owner;

    uint32_t *slots = FR_NEW(arena, uint32_t, type->nparts);
    uint32_t next_owner = 0, next_other = type->nowners;
    for (uint32_t i = 0; i < type->nparts; i++)
        slots[i] = type->parts[i] == fr_owner ? next_owner++ : next_other++;
    type->record_slots = slots;
}

void fr_lay_out_parts(FrArena *arena, FrType *type)
{
    Parts list = {0};
    list_parts(&list, type);
    list = (Parts){FR_NEW(arena, const FrType *, list.count), FR_NEW(arena, bool, list.count), 0};
    list_parts(&list, type);

    type->parts = list.parts;
    type->is_extent = list.is_extent;
    type->nparts = list.count;
    assign_record_slots(arena, type);
}
