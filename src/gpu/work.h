/* What the passes over segmented operations share. */
#pragma once

#include "gpu/closure.h"
#include "gpu/segments.h"
#include "ir/kernel.h"
#include "opt/alias.h"

typedef enum { FR_ON_HOST, FR_IN_GROUP, FR_IN_THREAD } FrPlace;

/* Where code is being built. */
typedef struct {
    FrOffload *offload;
    FrBuilder *b;
    FrArena *scratch;
    FrPlace place;
    const FrAliases *aliases; /* while sinks and loops are being segmented */
} FrSite;

static inline const FrDeviceFacts *fr_site_facts(const FrSite *s)
{
    return fr_device_facts(s->offload->plan->device);
}

/* How many neighbouring items a thread takes when order matters. A GPU's take one sector. */
static inline int64_t fr_items_per_thread(const FrSite *s)
{
    return fr_site_facts(s)->is_gpu ? 4 : 16;
}

/* indices.c */
FrRef fr_coordinate64(FrBuilder *b, FrCoordinate coordinate);
FrRef fr_ceiling(FrBuilder *b, FrRef count, FrRef divisor);
FrRef fr_product(FrBuilder *b, const FrRef *factors, uint32_t count);
FrRef fr_count_rows(FrBuilder *b, const FrWork *work);
FrRef fr_row_length(FrBuilder *b, const FrWork *work);
/* The indices of the point at `position`, in C order. */
void fr_unravel(FrBuilder *b, FrRef position, const FrRef *extents, uint32_t rank, FrRef *indices);
/* A row's indices, with room for those along it. */
FrRef *fr_row_indices(const FrSite *s, const FrWork *work, FrRef row);

/* `count` positions of a row. */
typedef struct {
    FrRef start, step, count;
} FrStretch;

/* The iterations of one worker among several that take turns. */
FrStretch fr_share_of(FrBuilder *b, FrRef count, FrRef worker, FrRef nworkers);
/* One of the pieces of this size that lie end to end. Those past `length` are empty. */
FrStretch fr_piece_of(FrBuilder *b, FrRef length, FrRef piece, FrRef size);
FrRef fr_position_in(FrBuilder *b, FrStretch stretch, FrRef index);
FrStretch fr_whole_row(FrBuilder *b, const FrWork *work);

/* cells.c */

/* Items in memory, a slot for each part. */
typedef struct {
    const FrType *item;
    FrRef owner, data;
} FrCells;

/* In the device's memory; inside a kernel, they belong to the group or the thread. */
FrCells fr_allocate_cells(const FrSite *s, const FrType *item, FrRef count, FrFlags flags);
/* Room for an ALLOCATE in each of `nparts` workers or iterations, `*stride` bytes apart. */
FrCells fr_allocate_parts(const FrSite *s, FrRef count, int64_t item_size, FrRef nparts,
                          FrRef *stride);
/* What stands for that ALLOCATE as the base of an OFFSET. */
FrRef fr_part_of_memory(FrBuilder *b, FrRef data, FrRef index, FrRef stride);
FrRef fr_cell(FrBuilder *b, const FrCells *cells, FrRef index, uint32_t part);
/* `op` is LOAD or FETCH. */
FrRef *fr_read_cell(const FrSite *s, FrOp op, const FrCells *cells, FrRef index);
void fr_write_cell(const FrSite *s, const FrCells *cells, FrRef index, const FrRef *item);
/* Makes work on one row into a reduction that leaves its result in this cell, or in a new one. */
void fr_reduce_into(const FrSite *s, FrWork *work, const FrCells *cells, FrRef index);
FrCells fr_store_in_cell(const FrSite *s, FrWork *work);

/* in_thread.c */
/* Combines the stretch's items in a loop. A scan stores as it goes. */
FrRef *fr_run_stretch(const FrSite *s, const FrWork *work, FrRef *indices, FrStretch stretch);
/* Runs one worker's part of a map. */
void fr_share_map(const FrSite *s, const FrWork *map, FrRef worker, FrRef nworkers);
/* Runs work inside a kernel. Gives the result of a reduction that does not store it. */
FrRef *fr_run_nested(const FrSite *s, const FrWork *work);

/* work.c */
void fr_refuse_offload(FrOffload *offload, FrSpan where, const char *obstacle);

FrRef *fr_combine_items(const FrSite *s, const FrWork *work, const FrRef *left, const FrRef *right);
FrRef *fr_select_items(const FrSite *s, const FrWork *work, FrRef condition, const FrRef *if_true,
                       const FrRef *if_false);

FrRef *fr_run_body_at(const FrSite *s, const FrWork *work, FrRef *indices, FrRef position);
/* A scan's result goes where fr_run_body_at last left the indices. */
void fr_store_result(const FrSite *s, const FrWork *work, const FrRef *indices, const FrRef *item);

/* The same work on one stretch alone. */
FrWork fr_narrow_work(const FrSite *s, const FrWork *work, FrRef row, FrStretch stretch);

/* What a scan's last result would be, given through PART. */
FrWork fr_reduction_of(const FrWork *work);

/* Ends a body that returns nothing, and gives a map of it. */
FrWork fr_cut_map(const FrSite *s, FrOpenClosure *body, const char *name, const FrRef *extents);

/* Whether it has an instruction with one of these effects. */
bool fr_has_effect(const FrFunc *fn, unsigned effects);

/* Builds something in place of an instruction and says so, or leaves it. */
typedef bool FrRebuilder(const FrSite *s, FrRef ref, FrRef *replacement, void *context);
void fr_rebuild(const FrSite *s, FrFunc *fn, FrRebuilder *rebuild, void *context);

/* versions.c */
const char *fr_name_operation(const FrSite *s, const char *kind);
/* Emits work on the host as a kernel, with the grid that `like` has or else a tunable one. */
void fr_launch_work(const FrSite *s, FrWork work, FrLevel level, const FrWork *like);
/* Runs work anywhere; on the host, rows get each version. */
FrRef *fr_run_work(const FrSite *s, const FrWork *work);

typedef enum { FR_THREAD_PER_ROW, FR_GROUP_PER_ROW, FR_FLATTENED, FR_VERSION_COUNT } FrVersion;

typedef struct {
    FrBlockId starts[FR_VERSION_COUNT], after;
} FrVersions;

/* Branches on thresholds. The caller fills each start, and jumps to `after`. */
FrVersions fr_begin_versions(const FrSite *s, const FrWork *work, FrRef rows, FrRef length);
const char *fr_version_name(const FrSite *s, const FrWork *work, FrVersion version);

/* segments.c. Turns the sinks of a body that runs at `place` into what suits it. */
void fr_segment_body(const FrSite *s, FrFunc *fn, FrPlace place);

/* from_sinks.c. Gives the parts of a REDUCE's result. */
const FrRef *fr_segment_sink(const FrSite *s, FrRef sink);

/* from_forks.c. The builder's block ends in the FORK. Values that are replaced go in `by`. */
void fr_segment_fork(const FrSite *s, FrRef *by);

/* distribute.c. False if the body has a loop of its own. */
bool fr_distribute(const FrSite *s, const FrWork *map);

/* iterations.c */
void fr_run_iterations(const FrSite *s, FrWork loop, FrVersion version);

/* stages.c, and chain.c for a scan in one pass. Does a reduction or a scan that spans groups as
 * maps. */
void fr_stage_work(const FrSite *s, const FrWork *work);
void fr_chain_scan(const FrSite *s, const FrWork *scan);

/* histogram.c. Makes a SEG_HIST of a map that only adds to one array, atomically. */
void fr_find_histogram(const FrSite *s, FrWork *work);
void fr_stage_histogram(const FrSite *s, const FrWork *work);

/* in_group.c. Gives the local memory that the kernel needs, in bytes for each thread. */
int64_t fr_lower_in_group(const FrSite *s, FrFunc *kernel);

/* launches.c. Makes a kernel of a map or a device body, and launches it. */
void fr_extract_kernel(const FrSite *s, const FrWork *work);
/* A call of the runtime that gives a fault. */
void fr_call_or_fail(FrBuilder *b, const char *symbol, const FrRef *args, uint32_t count);
