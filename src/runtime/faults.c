/* Exceptions that carry run-time values. */
#include <stdlib.h>
#include <string.h>

#include "runtime/blocks.h"
#include "runtime/runtime.h"

FrFault *fr_rt_out_of_memory(void)
{
    static FrFault fault = {.builtin = "MemoryError"};
    return &fault;
}

FrFault *fr_rt_fault(const FrFault *site, const FrSlot *record, int64_t nslots, int64_t nowners)
{
    FrList *values = fr_rt_list_new(nslots, nowners, 1);
    FrOwner *owner =
        values ? fr_new_owner(FR_OWNS_FAULT, sizeof(FrOwner) + sizeof(FrFault), false) : NULL;
    if (!owner) {
        fr_rt_release((FrOwner *)values);
        return fr_rt_out_of_memory();
    }
    for (int64_t i = 0; i < nslots; i++)
        values->records[i] = record[i];
    for (int64_t i = 0; i < nowners; i++)
        fr_rt_retain(record[i].pointer);
    FrFault *copy = (FrFault *)(owner + 1);
    *copy = *site;
    copy->values = values;
    return copy;
}

FrFault *fr_rt_add_detail(FrFault *fault, char *detail)
{
    FrFault *copy = fault->values ? fault : fr_rt_fault(fault, NULL, 0, 0);
    if (copy->values)
        copy->detail = detail;
    else
        free(detail);
    return copy;
}

FrFault *fr_rt_add_cause(const FrFault *fault, FrFault *cause)
{
    const FrList *values = fault->values;
    FrFault *copy = values ? fr_rt_fault(fault, values->records, values->nslots, values->nowners)
                           : fr_rt_fault(fault, NULL, 0, 0);
    if (copy->values) {
        copy->detail = fault->detail ? strdup(fault->detail) : NULL;
        copy->cause = cause;
        fr_rt_retain(fr_rt_fault_owner(cause));
    }
    return copy;
}

FrOwner *fr_rt_fault_owner(FrFault *fault)
{
    return fault && fault->values ? (FrOwner *)fault - 1 : NULL;
}

void fr_rt_discard_fault(FrFault *fault)
{
    fr_rt_release(fr_rt_fault_owner(fault));
}

void fr_empty_fault(FrOwner *owner)
{
    FrFault *fault = (FrFault *)(owner + 1);
    fr_rt_release(&fault->values->owner);
    free(fault->detail);
    fr_rt_discard_fault(fault->cause);
}
