/* Exceptions that carry run-time values. */
#include <stdlib.h>

#include "runtime/runtime.h"

FrFault *fr_rt_out_of_memory(void)
{
    static FrFault fault = {.builtin = "MemoryError"};
    return &fault;
}

FrFault *fr_rt_fault(const FrFault *site, const FrSlot *record, int64_t nslots, int64_t nowners)
{
    FrFault *copy = malloc(sizeof *copy);
    FrList *values = copy ? fr_rt_list_new(nslots, nowners, 1) : NULL;
    if (!values) {
        free(copy);
        return fr_rt_out_of_memory();
    }
    for (int64_t i = 0; i < nslots; i++)
        values->records[i] = record[i];
    for (int64_t i = 0; i < nowners; i++)
        fr_rt_retain(record[i].pointer);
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

void fr_rt_discard_fault(FrFault *fault)
{
    if (!fault || !fault->values)
        return;
    fr_rt_release(&fault->values->owner);
    free(fault->detail);
    free(fault);
}
