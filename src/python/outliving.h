/* Code that leaves pointers to itself behind. */
#pragma once

#include "python/specialization.h"

/* Might a call store, where Python sees it, something that lasts only as long as the code? */
bool fr_may_be_outlived(const FrSpecialization *made);
