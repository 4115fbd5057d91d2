#include "cache/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "cache/digest.h"
#include "cache/trim.h"

enum { LARGEST_ENTRY = 1 << 30 };

typedef struct {
    char text[NAME_MAX + 1];
} Name;

static Name name_of(FrDigest key, const char *suffix)
{
    Name name;
    for (size_t i = 0; i < sizeof key.bytes; i++)
        snprintf(name.text + 2 * i, 3, "%02x", key.bytes[i]);
    snprintf(name.text + FR_KEY_DIGITS, sizeof name.text - FR_KEY_DIGITS, ".%s", suffix);
    return name;
}

/* Asking the open file leaves nobody a moment in which to swap it. */
static bool is_private(int file, struct stat *facts)
{
    return fstat(file, facts) == 0 && facts->st_uid == geteuid() &&
           !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

/* -1 unless it is private. */
static int open_folder(const char *path)
{
    struct stat facts;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || is_private(folder, &facts))
        return folder;
    close(folder);
    errno = 0;
    return -1;
}

/* The mode binds even a user whom the system would let write. */
static bool is_writable(int folder)
{
    struct stat facts;
    return fstat(folder, &facts) == 0 && facts.st_mode & S_IWUSR &&
           faccessat(folder, ".", W_OK, AT_EACCESS) == 0;
}

const char *fr_cache_problem(const char *path)
{
    int folder = open_folder(path);
    if (folder < 0)
        return errno ? strerror(errno) : "it is another user's, or others can write to it";
    const char *problem = is_writable(folder) ? NULL : "it is read-only";
    close(folder);
    return problem;
}

static FrDigest checksum(FrDigest key, const FrCacheEntry *entry)
{
    FrPiece pieces[] = {
        {&key, sizeof key}, {entry->label, entry->label_size}, {entry->code, entry->code_size}};
    return fr_digest(pieces, FR_COUNT(pieces));
}

static bool is_sound(FrDigest key, const FrCacheEntry *entry)
{
    FrDigest expected = checksum(key, entry);
    return memcmp(&expected, &entry->checksum, sizeof expected) == 0;
}

static void *read_file(int file, FrDigest key, FrCacheEntry *entry)
{
    struct stat facts;
    if (!is_private(file, &facts) || !S_ISREG(facts.st_mode) || facts.st_size > LARGEST_ENTRY)
        return NULL;
    size_t size = (size_t)facts.st_size;
    char *bytes = malloc(size + 1);
    if (bytes && read(file, bytes, size) == facts.st_size && fr_read_entry(bytes, size, entry) &&
        is_sound(key, entry))
        return bytes;
    free(bytes);
    return NULL;
}

void *fr_load_entry(const char *path, FrDigest key, bool marks_as_used, FrCacheEntry *entry)
{
    int folder = open_folder(path);
    if (folder < 0)
        return NULL;
    Name name = name_of(key, "entry");
    int file = openat(folder, name.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0)
        return NULL;
    void *bytes = read_file(file, key, entry);
    if (bytes && marks_as_used)
        futimens(file, NULL);
    close(file);
    return bytes;
}

static void make_folders(const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        return;
    for (char *slash = strchr(copy, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, S_IRWXU);
        *slash = '/';
    }
    mkdir(copy, S_IRWXU);
    free(copy);
}

static Name draft_name(FrDigest key)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char suffix[64];
    snprintf(suffix, sizeof suffix, "%ld.%ld.draft", (long)getpid(), now.tv_nsec);
    return name_of(key, suffix);
}

static size_t size_on_disk(const FrCacheEntry *entry)
{
    return sizeof(FrEntryHeader) + entry->label_size + entry->code_size;
}

/* Nothing is flushed to the disk, since the checksum shows what a crash has torn. */
static bool write_file(int folder, FrDigest key, const FrCacheEntry *entry)
{
    Name draft = draft_name(key), name = name_of(key, "entry");
    int file =
        openat(folder, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    FrEntryHeader header = {.checksum = checksum(key, entry),
                            .label_size = entry->label_size,
                            .code_size = entry->code_size};
    memcpy(header.magic, FR_ENTRY_MAGIC, sizeof header.magic);
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)entry->label, entry->label_size},
                            {(void *)entry->code, entry->code_size}};
    bool is_whole = writev(file, parts, FR_COUNT(parts)) == (ssize_t)size_on_disk(entry);
    if (close(file) == 0 && is_whole && renameat(folder, draft.text, folder, name.text) == 0)
        return true;
    unlinkat(folder, draft.text, 0);
    return false;
}

void fr_store_entry(const FrCache *cache, FrDigest key, const char *code, size_t size)
{
    FrCacheEntry entry = {.label = cache->label,
                          .label_size = (uint32_t)strnlen(cache->label, PATH_MAX),
                          .code = code,
                          .code_size = (uint32_t)size};
    if (size > LARGEST_ENTRY / 2 || size_on_disk(&entry) > cache->limit)
        return;
    int folder = open_folder(cache->folder);
    if (folder < 0 && errno == ENOENT) {
        make_folders(cache->folder);
        folder = open_folder(cache->folder);
    }
    if (folder < 0)
        return;
    if (is_writable(folder) && write_file(folder, key, &entry))
        fr_trim_cache(folder, size_on_disk(&entry), cache->limit);
    close(folder);
}
