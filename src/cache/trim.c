/* Listing the folder after each store would be slow, so the length of the file "usage" counts the
 * pages that have been added. Appending to it needs no lock, and each listing corrects it. */
#include "cache/trim.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/vec.h"

enum { PAGE = 4096 };

typedef struct {
    const char *name;
    uint64_t pages;
    double last_use;
} File;

typedef struct {
    DIR *listing;
    int folder;
    FrArena arena;
    uint64_t most, pages;
} Trim;

static uint64_t pages_of(uint64_t bytes)
{
    return (bytes + PAGE - 1) / PAGE;
}

static bool is_ours(const char *name)
{
    return strspn(name, "0123456789abcdef") == FR_KEY_DIGITS && name[FR_KEY_DIGITS] == '.';
}

static int by_last_use(const void *x, const void *y)
{
    double first = ((const File *)x)->last_use, second = ((const File *)y)->last_use;
    return (first > second) - (first < second);
}

static void remove_oldest(void *context)
{
    Trim *trim = context;
    int folder = trim->folder;
    FR_VEC(File) files = {0};
    struct stat facts;
    for (const struct dirent *item; (item = readdir(trim->listing));) {
        if (!is_ours(item->d_name) || fstatat(folder, item->d_name, &facts, AT_SYMLINK_NOFOLLOW))
            continue;
        File file = {fr_strdup(&trim->arena, item->d_name), pages_of((uint64_t)facts.st_size),
                     (double)facts.st_mtim.tv_sec + 1e-9 * (double)facts.st_mtim.tv_nsec};
        FR_PUSH(&trim->arena, files, file);
        trim->pages += file.pages;
    }
    if (!files.n)
        return;
    qsort(files.at, files.n, sizeof *files.at, by_last_use);
    /* The slack keeps the next listing far off. */
    for (uint32_t i = 0; i + 1 < files.n && trim->pages > trim->most / 4 * 3; i++) {
        unlinkat(folder, files.at[i].name, 0);
        trim->pages -= files.at[i].pages;
    }
}

static void recount(int folder, int usage, uint64_t most)
{
    int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (own < 0)
        return;
    Trim trim = {.listing = fdopendir(own), .folder = folder, .most = most};
    if (!trim.listing) {
        close(own);
        return;
    }
    /* Set to nothing first, so that what others add in the meantime is still counted. */
    bool is_reset = usage >= 0 && ftruncate(usage, 0) == 0;
    struct stat since;
    if (fr_guarded(remove_oldest, &trim) && is_reset && fstat(usage, &since) == 0)
        (void)!ftruncate(usage, since.st_size + (off_t)trim.pages);
    fr_arena_free(&trim.arena);
    closedir(trim.listing);
}

void fr_trim_cache(int folder, size_t added, uint64_t limit)
{
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int usage = openat(folder, "usage", flags, S_IRUSR | S_IWUSR);
    size_t pages = pages_of(added);
    char *marks = calloc(pages, 1);
    struct stat facts;
    bool is_counted = marks && usage >= 0 && write(usage, marks, pages) == (ssize_t)pages &&
                      fstat(usage, &facts) == 0 && (size_t)facts.st_size > pages;
    if (!is_counted || (uint64_t)facts.st_size > limit / PAGE)
        recount(folder, usage, limit / PAGE);
    free(marks);
    if (usage >= 0)
        close(usage);
}
