/* Builds GPU-level IR that no pass would, and prints what the verifier says of it.
 *
 * Each argument is an operation inside the one before it. */
#include <stdio.h>
#include <string.h>

#include "ir/levels.h"
#include "ir/verify.h"

static FrArena arena;

static FrWork work_named(FrBuilder *b, const char *name, FrFunc *body)
{
    FrWork work = {.op = FR_OP_SEG_MAP, .name = name, .item = fr_none, .body.fn = body};
    if (strcmp(name, "group") == 0)
        work.level = FR_LEVEL_GROUP;
    else if (strcmp(name, "in_group") == 0)
        work.level = FR_LEVEL_IN_GROUP;
    else if (strcmp(name, "body") == 0)
        work.op = FR_OP_DEVICE_BODY;
    else if (strcmp(name, "int32_grid") == 0)
        work.groups = work.group_size = fr_int(b->fn, fr_int32, 1);
    else if (strcmp(name, "sequential") == 0)
        work.sequential = 1;
    else if (strcmp(name, "wrong_result") == 0)
        work.item = fr_float64;
    return work;
}

static FrFunc *nest(char **names)
{
    FrFunc *fn = fr_new_func(&arena, "f", NULL);
    FrBuilder b = {.fn = fn, .block = fr_new_block(fn)};
    if (*names && strcmp(*names, "int32_width") == 0) {
        FrRef one = fr_i64(&b, 1);
        FR_EMIT(&b, GROUPS, fr_int64, FR_ARGS(fr_int(fn, fr_int32, 1), one, one));
    } else if (*names) {
        FrWork work = work_named(&b, *names, nest(names + 1));
        fr_emit_work(&b, &work);
    }
    FR_EMIT(&b, RETURN, fr_void);
    return fn;
}

static void report(void *names)
{
    const char *problem = fr_verify(nest(names), &arena);
    puts(problem ? problem : "Valid.");
}

int main(int count, char **arguments)
{
    return count < 1 || !fr_guarded(report, arguments + 1);
}
