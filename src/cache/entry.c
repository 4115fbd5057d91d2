#include "cache/entry.h"

#include <string.h>

bool fr_read_entry(const char *bytes, size_t size, FrCacheEntry *entry)
{
    FrEntryHeader header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, FR_ENTRY_MAGIC, sizeof header.magic) != 0 ||
        size - sizeof header != (uint64_t)header.label_size + header.code_size)
        return false;
    *entry = (FrCacheEntry){
        .checksum = header.checksum,
        .label = bytes + sizeof header,
        .code = bytes + sizeof header + header.label_size,
        .label_size = header.label_size,
        .code_size = header.code_size,
    };
    return true;
}
