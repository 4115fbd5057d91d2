#include "runtime/runtime.h"

#define SYMBOL(function) {#function, (void (*)(void))(function)}

const FrSymbol fr_runtime_symbols[] = {
    SYMBOL(fr_rt_allocate),
    SYMBOL(fr_rt_allocate_zeroed),
    SYMBOL(fr_rt_retain),
    SYMBOL(fr_rt_release),
    SYMBOL(fr_rt_scatter),
    SYMBOL(fr_rt_list_new),
    SYMBOL(fr_rt_list_grow),
    SYMBOL(fr_rt_out_of_memory),
    SYMBOL(fr_rt_fault),
    SYMBOL(fr_rt_discard_fault),
    SYMBOL(fr_rt_chunks),
    SYMBOL(fr_rt_parallel),
    SYMBOL(fr_rt_thread_id),
    SYMBOL(fr_rt_num_threads),
    SYMBOL(fr_rt_max_threads),
    SYMBOL(fr_rt_set_num_threads),
    {NULL, NULL},
};
