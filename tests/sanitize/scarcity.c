/* The allocators of the sanitized module. Through ctypes, a test has one allocation fail. */
#include <Python.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { NPLACES = 1 << 20 };

static _Atomic int64_t countdown; /* the allocation that takes it to 0 fails */
static _Atomic int place_depth;
static atomic_bool has_failed, is_known_place[NPLACES];

/* Counting from 1. */
void fail_allocation(int64_t number)
{
    countdown = number;
}

/* A place is the innermost `depth` calls. It is new until an allocation has failed there. */
void fail_at_new_place(int depth)
{
    place_depth = depth;
}

/* Tells whether an allocation failed since the last call. */
bool stop_failing(void)
{
    countdown = place_depth = 0;
    return atomic_exchange(&has_failed, false);
}

typedef struct Frame {
    const struct Frame *outer;
    void *return_address;
} Frame;

/* Only the module is sure to keep frame pointers, so the walk ends where it does. */
static bool is_new_place(const Frame *frame, int depth)
{
    struct dl_find_object module;
    if (_dl_find_object(frame->return_address, &module) != 0)
        return false;
    uint64_t hash = 0;
    for (; depth-- > 0 && frame->return_address >= module.dlfo_map_start &&
           frame->return_address < module.dlfo_map_end;
         frame = frame->outer)
        hash = (hash ^ (uintptr_t)frame->return_address) * 0x9e3779b97f4a7c15;
    return !atomic_exchange(&is_known_place[(hash >> 32) % NPLACES], true);
}

static bool fails(const Frame *frame)
{
    int depth = place_depth;
    if (!(countdown > 0 && --countdown == 0) && !(depth && is_new_place(frame, depth)))
        return false;
    place_depth = 0;
    has_failed = true;
    errno = ENOMEM;
    return true;
}

#define SCARCE(Result, name, failure, parameters, arguments) \
    Result scarce_##name parameters \
    { \
        return fails(__builtin_frame_address(0)) ? (failure) : name arguments; \
    }

SCARCE(void *, malloc, NULL, (size_t size), (size))
SCARCE(void *, calloc, NULL, (size_t count, size_t size), (count, size))
SCARCE(void *, realloc, NULL, (void *block, size_t size), (block, size))
SCARCE(void *, aligned_alloc, NULL, (size_t unit, size_t size), (unit, size))
SCARCE(int, posix_memalign, ENOMEM, (void **block, size_t unit, size_t size), (block, unit, size))
SCARCE(char *, strdup, NULL, (const char *text), (text))
SCARCE(FILE *, open_memstream, NULL, (char **text, size_t *size), (text, size))
SCARCE(int, vasprintf, -1, (char **text, const char *format, va_list args), (text, format, args))
SCARCE(void *, PyMem_Malloc, NULL, (size_t size), (size))
SCARCE(void *, PyMem_Calloc, NULL, (size_t count, size_t size), (count, size))
SCARCE(void *, PyMem_Realloc, NULL, (void *block, size_t size), (block, size))
