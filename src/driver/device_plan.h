/* The plan of an offloaded function, which compiles its kernels as they are needed. */
#pragma once

#include "runtime/plan.h"

/* `lasting` is the unit's. */
FrDevicePlan *fr_new_device_plan(FrArena *lasting, FrDevice *device);
/* Unloads its programs, before that arena is freed. Accepts NULL. */
void fr_free_device_plan(FrDevicePlan *plan);
