/* Links object files into this process with ORC. Errors are text in the unit's arena. */
#pragma once

#include <llvm-c/Types.h>

#include "codegen/codegen.h"

/* Takes the object file, and fills its array `table_name` with the addresses of the links. */
FrCode *fr_link_object(const FrUnit *unit, LLVMMemoryBufferRef object, const char *table_name,
                       const char **error);
