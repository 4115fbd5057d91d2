#include "runtime/items.h"
#include "runtime/runtime.h"

const FrSymbol fr_runtime_symbols[] = {
    FR_SYMBOL(fr_rt_allocate),    FR_SYMBOL(fr_rt_allocate_zeroed), FR_SYMBOL(fr_rt_retain),
    FR_SYMBOL(fr_rt_release),     FR_SYMBOL(fr_rt_scatter),         FR_SYMBOL(fr_rt_list_new),
    FR_SYMBOL(fr_rt_list_grow),   FR_SYMBOL(fr_rt_list_splice),     FR_SYMBOL(fr_rt_out_of_memory),
    FR_SYMBOL(fr_rt_fault),       FR_SYMBOL(fr_rt_discard_fault),   FR_SYMBOL(fr_rt_chunks),
    FR_SYMBOL(fr_rt_parallel),    FR_SYMBOL(fr_rt_thread_id),       FR_SYMBOL(fr_rt_num_threads),
    FR_SYMBOL(fr_rt_max_threads), FR_SYMBOL(fr_rt_set_num_threads), FR_SYMBOL(fr_rt_move),
    FR_SYMBOL(fr_rt_overlap),     FR_SYMBOL(fr_rt_reshaped_stride), FR_SYMBOL(fr_rt_count_true),
    FR_SYMBOL(fr_rt_find_true),   FR_SYMBOL(fr_rt_move_selected),   {NULL, NULL},
};
