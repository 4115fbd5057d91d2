/* Which of LLVM's passes run, and how they are tuned. */
#pragma once

#include "codegen/emit.h"

/* Once, before the target machine is made. */
void fr_set_llvm_options(void);

void fr_optimise(FrModule *module);
/* Has AddressSanitizer check the optimised code's loads and stores. */
void fr_check_accesses(FrModule *module);
