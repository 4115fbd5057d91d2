/* Specialisations whose arguments are on a device. */
#pragma once

#include "python/core.h"

extern PyMethodDef fr_offload_functions[];
