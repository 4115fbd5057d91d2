/* What only a kernel has. ferrule/cuda/_language.py describes each operation. */
#pragma once

#include "lower/lowering.h"

/* The arguments of l->typed as a kernel takes them. NULL if it cannot be one. */
const FrValue *fr_kernel_parameters(FrLowering *l);

/* The value that a constant such as cuda.threadIdx.x stands for. Others come back as they are. */
FrValue fr_read_coordinate(FrLowering *l, FrValue constant);

/* `items` is a tuple that ends with sep and end. */
FrValue fr_print_on_device(FrLowering *l, FrValue items);

/* Refuses, unless this code may work with other threads: a kernel's, outside any recursion. */
bool fr_has_threads(FrLowering *l);
/* Refuses host code. */
bool fr_is_on_device(FrLowering *l);

/* What a FILL raises if it would need a temporary. */
const FrFault *fr_overlap_fault(FrLowering *l);

/* Says why a kernel cannot have this ALLOCATE or CALL_C. */
FrDiag *fr_refuse_on_device(FrArena *arena, const FrInst *inst);
