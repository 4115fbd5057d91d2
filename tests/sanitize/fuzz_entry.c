/* Any bytes are either refused, or divided exactly among a header, a label and code. */
#include <assert.h>
#include <string.h>

#include "cache/entry.h"

int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
    FrCacheEntry entry;
    if (!fr_read_entry(bytes, size, &entry))
        return 0;
    assert(memcmp(bytes, FR_ENTRY_MAGIC, strlen(FR_ENTRY_MAGIC)) == 0);
    assert(entry.label == bytes + sizeof(FrEntryHeader));
    assert(entry.code == entry.label + entry.label_size);
    assert(entry.code + entry.code_size == bytes + size);
    FrCacheEntry ignored;
    assert(!fr_read_entry(bytes, size - 1, &ignored));
    return 0;
}
