/* A producer may run inside its readers if nothing between them would notice, and if that costs
 * less than its temporary. */
#include "arrays/fusible.h"

#include "arrays/selections.h"
#include "opt/rewrite.h"
#include "opt/uses.h"

#include <string.h>

/* A stream this cheap may be evaluated again, for broadcasting or for another reader. */
enum { MAX_REPEATED_COST = 6, MAX_REPEATED_VIEWS = 2 };
enum { MAX_BLOCKS_CROSSED = 32 };

bool fr_compacts(const FrFunc *fn, const FrInst *sink)
{
    return fr_inst(fn, fr_sink_input(sink))->op == FR_OP_SELECTED;
}

static bool is_stack_address(const FrFunc *fn, FrRef pointer)
{
    return fr_inst(fn, fr_base_of(fn, pointer))->op == FR_OP_STACK;
}

static bool is_made_later(const FrFuser *f, const FrProducer *p, FrRef owner)
{
    return fr_inst(f->fn, owner)->op == FR_OP_ALLOCATE && fr_precedes(&f->aliases, p->ref, owner);
}

static bool write_matters(const FrFuser *f, const FrProducer *p, FrRef owner)
{
    if (is_made_later(f, p, owner))
        return false;
    if (p->stream.may_raise || p->stream.reads_anything)
        return true;
    FR_EACH (node, p->stream.nodes)
        if (fr_inst(f->fn, *node)->op == FR_OP_VIEW &&
            fr_may_alias(&f->aliases, fr_view(f->fn, *node).owner, owner))
            return true;
    return false;
}

bool fr_outputs_matter(const FrFuser *f, const FrProducer *p, const FrInst *sink)
{
    FrRefs outputs = fr_sink_outputs(f->fn, sink);
    FR_EACH (output, outputs)
        if (write_matters(f, p, fr_view(f->fn, *output).owner))
            return true;
    return false;
}

static bool may_raise(const FrFuser *f, const FrInst *inst)
{
    if (fr_is_sink(inst))
        return fr_sink_stream(f->fn, inst, f->scratch).may_raise;
    return fr_op_info[inst->op].effects & FR_RAISES;
}

/* Putting off a stream keeps all of these alive, where evaluating it would leave one array. */
static uint32_t count_temporaries(const FrFuser *f, const FrProducer *p)
{
    uint32_t count = 0;
    FR_EACH (node, p->stream.nodes) {
        if (fr_inst(f->fn, *node)->op != FR_OP_VIEW)
            continue;
        FrView view = fr_view(f->fn, *node);
        count += fr_starts_allocation(f->fn, view) && fr_stays_local(f->fn, f->users, view.owner);
    }
    return count;
}

/* Whether it shows if the producer runs after `inst` instead of before. */
static bool is_obstacle(const FrFuser *f, const FrProducer *p, const FrInst *inst)
{
    if (p->stream.may_raise && may_raise(f, inst))
        return true;
    if (fr_is_sink(inst))
        return fr_outputs_matter(f, p, inst);
    switch (inst->op) {
    case FR_OP_STORE:
        /* Only a device has arrays on the stack. */
        return (p->fill->imm.fault || !is_stack_address(f->fn, inst->args[1])) &&
               write_matters(f, p, inst->args[0]);
    case FR_OP_KEEP:
        return false;
    case FR_OP_CALL_C: /* Copying an array that overlaps another changes nothing older. */
        if (strcmp(inst->imm.text, "fr_rt_move") == 0)
            return !is_made_later(f, p, fr_base_of(f->fn, inst->args[0])) ||
                   count_temporaries(f, p) > 1;
        return strcmp(inst->imm.text, "fr_rt_overlap") != 0;
    default:
        return fr_op_info[inst->op].effects & FR_WRITES;
    }
}

/* Walks back from before `position` to the producer or the top of the block. */
static bool block_is_clear(const FrFuser *f, const FrProducer *p, FrBlockId id, uint32_t position)
{
    const FrRef *insts = fr_block(f->fn, id)->insts.at;
    for (; position > 0 && insts[position - 1] != p->ref; position--) {
        FrRef ref = insts[position - 1];
        if (f->is_kept[ref] && is_obstacle(f, p, fr_inst(f->fn, ref)))
            return false;
    }
    return true;
}

/* Also refuses a reader that may run many times for one run of the producer. */
static bool blocks_between_are_clear(const FrFuser *f, const FrProducer *p, FrBlockId last)
{
    FrBlockIds found = {0};
    FR_PUSH(f->scratch, found, last);
    for (uint32_t i = 0; i < found.n; i++) {
        if (found.at[i] == p->fill->block)
            continue;
        FR_EACH (pred, fr_block(f->fn, found.at[i])->preds) {
            if (*pred == last || found.n > MAX_BLOCKS_CROSSED)
                return false;
            if (fr_is_listed(&found, *pred))
                continue;
            if (!block_is_clear(f, p, *pred, fr_block(f->fn, *pred)->insts.n))
                return false;
            FR_PUSH(f->scratch, found, *pred);
        }
    }
    return true;
}

static bool path_is_clear(const FrFuser *f, const FrProducer *p, FrRef reader)
{
    FrBlockId id = fr_inst(f->fn, reader)->block;
    return fr_precedes(&f->aliases, p->ref, reader) &&
           block_is_clear(f, p, id, f->position[reader]) && blocks_between_are_clear(f, p, id);
}

static bool is_same_space(FrSpace x, FrSpace y)
{
    for (uint32_t i = 0; i < x.rank && x.rank == y.rank; i++)
        if (x.shape[i] != y.shape[i])
            return false;
    return x.rank == y.rank;
}

static bool plainly_broadcasts(const FrFunc *fn, FrSpace from, FrSpace to)
{
    for (uint32_t back = 1; back <= to.rank; back++)
        if ((back > from.rank || fr_equals_int(fn, from.shape[from.rank - back], 1)) &&
            !fr_equals_int(fn, to.shape[to.rank - back], 1))
            return true;
    return false;
}

/* Nothing says what memory a body reads through an array that it is handed whole. */
static bool suits_loan(const FrFuser *f, const FrProducer *p, FrRef loan)
{
    FR_EACH (user, f->users[loan])
        if (p->stream.reads_anything && fr_inst(f->fn, *user)->op == FR_OP_READS)
            return false;
    return !p->stream.may_raise;
}

static bool suits_reader(const FrFuser *f, const FrProducer *p, FrRef ref)
{
    const FrInst *reader = fr_inst(f->fn, ref);
    if (reader->op == FR_OP_LEND)
        return suits_loan(f, p, ref);
    FrView view = fr_view(f->fn, p->view);
    FrSpace from = {view.shape, view.type->ndim}, to = fr_sink_space(f->fn, reader);
    /* Every check must still run, before any other and before the user's memory changes. */
    if (p->stream.may_raise)
        return reader->block == p->fill->block && is_same_space(from, to) &&
               !may_raise(f, reader) && !fr_outputs_matter(f, p, reader);
    return p->stream.cost <= MAX_REPEATED_COST || !plainly_broadcasts(f->fn, from, to);
}

bool fr_is_cheap_stream(const FrStream *stream)
{
    return stream->cost <= MAX_REPEATED_COST && stream->nviews <= MAX_REPEATED_VIEWS;
}

uint32_t fr_max_readers(const FrFuser *f, const FrProducer *p)
{
    return fr_is_cheap_stream(&p->stream) && f->round != FR_FUSE_CHAINS ? FR_MAX_READERS : 1;
}

const char *fr_why_unfused(const FrFuser *f, const FrProducer *p)
{
    if (p->is_too_deep)
        return "the chain of operations after it is already very long";
    if (p->readers.n > fr_max_readers(f, p) || (p->stream.may_raise && p->readers.n != 1))
        return "it would be computed again for each of its readers";
    FR_EACH (reader, p->readers) {
        const FrInst *sink = fr_inst(f->fn, *reader);
        if (fr_compacts(f->fn, sink))
            return "a mask selects from memory";
        if (fr_compacts(f->fn, p->fill) && !fr_can_skip_items(f->fn, sink, p->view, f->scratch))
            return "only a cheap reduction of all the selected items can do without them";
        if (!path_is_clear(f, p, *reader))
            return "a loop, or an effect that it must precede, lies between them";
        if (suits_reader(f, p, *reader))
            continue;
        if (p->stream.may_raise)
            return "it may raise, and must do so before its reader starts";
        return sink->op == FR_OP_LEND ? "it may read what its reader writes"
                                      : "it is broadcast, and too costly to compute repeatedly";
    }
    return NULL;
}
