/* The limits that typing and lowering enforce; docs/limits.md states them. Passing one is a final
 * error, since other paths through the program would most likely pass it too. */
#pragma once

#include "lower/lowering.h"

/* Each gives false, with l->error set, past its limit. */
bool fr_check_type_size(FrLowering *l, const FrType *type);
bool fr_check_code_size(FrLowering *l);
bool fr_check_inlining_depth(FrLowering *l);
bool fr_check_loop_depth(FrLowering *l);
bool fr_check_call_depth(FrLowering *l, uint32_t depth);
bool fr_check_function_count(FrLowering *l, uint32_t count);

/* As fr_tuple, but refuses one that is too large before its type, which lasts for ever, is made. */
FrValue fr_checked_tuple(FrLowering *l, const FrValue *items, uint32_t count);
