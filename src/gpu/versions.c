/* Grids, tunable sizes, and the choice among the versions of work that has rows. */
#include "gpu/work.h"

#include <string.h>

const char *fr_name_operation(const FrSite *s, const char *kind)
{
    return fr_format(s->offload->unit->lasting, "%s%u", kind, ++s->offload->plan->noperations);
}

static FrTunable *new_tunable(const FrSite *s, const FrWork *work, FrSizeClass size_class)
{
    FrArena *lasting = s->offload->unit->lasting;
    FrDevicePlan *plan = s->offload->plan;
    FrTunable *tunable = FR_NEW(lasting, FrTunable, 1);
    tunable->name = fr_format(lasting, "%s.%s", work->name, fr_size_class_names[size_class]);
    tunable->size_class = size_class;
    tunable->device = plan->device;
    /* A group would stride through such a row. */
    bool is_never = size_class == FR_SIZE_MANY_ROWS && (work->flags & FR_ROWS_ADJACENT);
    tunable->value = tunable->initial =
        is_never ? INT64_MAX : fr_default_size(fr_site_facts(s), size_class);
    FR_PUSH(lasting, plan->tunables, tunable);
    return tunable;
}

static FrRef size_of(const FrSite *s, const FrWork *work, FrSizeClass size_class)
{
    return FR_EMIT(s->b, SIZE, fr_int64, .imm.tunable = new_tunable(s, work, size_class));
}

/* Every size of group divides the largest, so a multiple of that leaves no thread idle. */
static bool fills_any_group(const FrSite *s, const FrWork *map)
{
    int64_t width = 0;
    return map->op == FR_OP_SEG_MAP && map->mode == FR_VIRTUALISED &&
           fr_is_int(s->b->fn, map->extents[map->rank - 1], &width) &&
           width % fr_size_limit(fr_site_facts(s), FR_SIZE_GROUP) == 0;
}

/* Cuts the last axis into tiles of the group's size. All other axes are sequential. */
static bool tile_for_group(const FrSite *s, FrRef ref, FrRef *replacement, void *context)
{
    FrBuilder *b = s->b;
    (void)replacement, (void)context;
    FrWork map = fr_is_work(fr_inst(b->fn, ref)) ? fr_work_of(fr_inst(b->fn, ref)) : (FrWork){0};
    if (!fills_any_group(s, &map))
        return false;
    uint32_t last = map.rank - 1;
    FrRef size = fr_coordinate64(b, FR_BLOCK_SIZE_X);
    FrRef *extents = FR_NEW(s->scratch, FrRef, map.rank + 1);
    memcpy(extents, map.extents, last * sizeof *extents);
    extents[last] = fr_binary(b, FR_OP_DIV, map.extents[last], size);
    extents[map.rank] = size;

    FrOpenClosure body = fr_open_closure(b, map.rank + 1, fr_none);
    FrRef *indices = fr_copy(s->scratch, body.params.at, map.rank * sizeof *indices);
    FrStretch turns = {body.params.at[map.rank], size, extents[last]};
    indices[last] = fr_position_in(b, turns, indices[last]);
    fr_run_body_at(s, &map, indices, 0);
    FrWork tiled = fr_cut_map(s, &body, map.name, extents);
    tiled.level = FR_LEVEL_IN_GROUP;
    tiled.mode = FR_FULL;
    tiled.sequential = ((uint64_t)1 << map.rank) - 1;
    fr_emit_work(b, &tiled);
    return true;
}

void fr_launch_work(const FrSite *s, FrWork work, FrLevel level, const FrWork *like)
{
    FrBuilder *b = s->b;
    work.level = level;
    if (work.op == FR_OP_SEG_MAP && work.rank == 0 && level == FR_LEVEL_THREAD) {
        work.op = FR_OP_DEVICE_BODY;
        fr_emit_work(b, &work);
        return;
    }
    if (level == FR_LEVEL_GROUP)
        fr_rebuild(s, work.body.fn, tile_for_group, NULL);
    work.group_size = like ? like->group_size : size_of(s, &work, FR_SIZE_GROUP);
    work.groups = like ? like->groups : size_of(s, &work, FR_SIZE_GROUPS);
    if (work.op == FR_OP_SEG_MAP) {
        FrRef width = fr_product(b, work.extents, work.rank);
        FrRef each = level == FR_LEVEL_GROUP ? fr_i64(b, 1) : work.group_size;
        if (fr_equals_int(b->fn, width, 1)) {
            work.mode = level == FR_LEVEL_GROUP ? FR_FULL : FR_NOT_VIRTUALISED;
            work.groups = width;
        } else {
            work.groups = FR_EMIT(b, GROUPS, fr_int64, FR_ARGS(width, work.groups, each));
        }
    }
    fr_emit_work(b, &work);
}

static FrRef reaches(const FrSite *s, const FrWork *work, FrSizeClass size_class, FrRef value)
{
    return FR_EMIT(s->b, THRESHOLD, fr_bool, .imm.tunable = new_tunable(s, work, size_class),
                   FR_ARGS(value));
}

FrVersions fr_begin_versions(const FrSite *s, const FrWork *work, FrRef rows, FrRef length)
{
    FrBuilder *b = s->b;
    FrVersions v = {0};
    FrBlockId long_rows = fr_new_block(b->fn);
    for (int i = 0; i < FR_VERSION_COUNT; i++)
        v.starts[i] = fr_new_block(b->fn);
    v.after = fr_new_block(b->fn);
    FrRef is_long = reaches(s, work, FR_SIZE_SHORT_ROW, fr_binary_int(b, FR_OP_SUB, length, 1));
    fr_branch(b, is_long, long_rows, v.starts[FR_THREAD_PER_ROW]);
    b->block = long_rows;
    fr_branch(b, reaches(s, work, FR_SIZE_MANY_ROWS, rows), v.starts[FR_GROUP_PER_ROW],
              v.starts[FR_FLATTENED]);
    return v;
}

const char *fr_version_name(const FrSite *s, const FrWork *work, FrVersion version)
{
    static const char *const names[] = {"thread_per_row", "group_per_row", "flattened"};
    return fr_format(s->offload->unit->lasting, "%s.%s", work->name, names[version]);
}

static void launch_version(const FrSite *s, const FrWork *work, FrVersion version, FrRef rows)
{
    FrWork named = *work;
    named.name = fr_version_name(s, work, version);
    if (version == FR_FLATTENED) {
        fr_launch_work(s, named, FR_LEVEL_THREAD, NULL);
        return;
    }
    FrSite inside = *s;
    inside.place = version == FR_GROUP_PER_ROW ? FR_IN_GROUP : FR_IN_THREAD;
    FrOpenClosure body = fr_open_closure(s->b, 1, fr_none);
    FrWork row = fr_narrow_work(s, work, body.params.at[0], fr_whole_row(s->b, work));
    fr_run_nested(&inside, &row);
    fr_launch_work(s, fr_cut_map(s, &body, named.name, &rows),
                   version == FR_GROUP_PER_ROW ? FR_LEVEL_GROUP : FR_LEVEL_THREAD, NULL);
}

FrRef *fr_run_work(const FrSite *s, const FrWork *work)
{
    if (s->place != FR_ON_HOST)
        return fr_run_nested(s, work);
    if (work->op == FR_OP_SEG_MAP || work->rank == work->ninner) {
        fr_launch_work(s, *work, FR_LEVEL_THREAD, NULL);
        return NULL;
    }
    FrRef rows = fr_count_rows(s->b, work);
    FrVersions versions = fr_begin_versions(s, work, rows, fr_row_length(s->b, work));
    for (FrVersion version = 0; version < FR_VERSION_COUNT; version++) {
        s->b->block = versions.starts[version];
        launch_version(s, work, version, rows);
        fr_jump(s->b, versions.after);
    }
    s->b->block = versions.after;
    return NULL;
}
