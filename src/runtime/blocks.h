/* The memory under owners. Private to this folder. */
#pragma once

#include "runtime/abi.h"

/* An owner with one reference, at the start of `size` bytes that are aligned to 32. With
 * `is_zeroed`, those from FR_DATA_OFFSET on are zero. NULL if memory ran out. */
FrOwner *fr_new_owner(FrOwnerKind kind, size_t size, bool is_zeroed);

/* Releases what an owner of each kind holds. */
void fr_empty_fault(FrOwner *owner);
void fr_empty_generator(FrGenerator *generator);

/* Any thread may free any owner. */
void fr_free_owner(FrOwner *owner);

/* Gives the block back, and may be given NULL. Only advice: without huge pages a large block works
 * as well, with more page faults. */
void *fr_with_huge_pages(void *block, size_t size);
