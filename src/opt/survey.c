#include "opt/survey.h"

#include "ir/loop_tree.h"
#include "opt/streams.h"
#include "runtime/abi.h"

#include <string.h>

/* Runs with `inst` pointing at each instruction of the function. */
#define EACH_INST(inst, fn) \
    FR_EACH (block_, (fn)->blocks) \
        FR_EACH (ref_, (*block_)->insts) \
            for (const FrInst *inst = fr_inst(fn, *ref_); inst; inst = NULL)

void fr_begin_survey(const FrUnit *unit)
{
    FR_EACH (fn, unit->funcs)
        (*fn)->notes = unit->notes;
}

/* Fusion */

static void note_fused(const FrUnit *unit, const FrFunc *fn, const FrInst *sink)
{
    FrMap seen = {0};
    uint32_t first_line = sink->span.line;
    fr_map_slot(unit->arena, &seen, &sink->span, sizeof sink->span);
    FrStream stream = fr_sink_stream(fn, sink, unit->arena);
    FR_EACH (ref, stream.nodes) {
        const FrInst *node = fr_inst(fn, *ref);
        if (node->op == FR_OP_VIEW)
            continue;
        fr_map_slot(unit->arena, &seen, &node->span, sizeof node->span);
        if (node->span.source == sink->span.source && node->span.line < first_line)
            first_line = node->span.line;
    }
    if (seen.count < 2)
        return;
    const char *from = first_line < sink->span.line
                           ? fr_format(unit->arena, ", from line %u on,", first_line)
                           : "";
    fr_note(unit->notes,
            (FrNote){"fusion", sink->span,
                     .text = fr_format(unit->arena, "%u operations%s are fused into `{}`",
                                       seen.count, from)});
}

/* Some other sink evaluates a stream that loads what `fill` wrote. */
static bool is_read_by_a_sink(const FrUnit *unit, const FrFunc *fn, const FrInst *fill)
{
    FrRef owner = fr_view(fn, fill->args[0]).owner;
    EACH_INST (sink, fn) {
        if (!fr_is_sink(sink) || fr_is_same_span(sink->span, fill->span))
            continue;
        FrStream stream = fr_sink_stream(fn, sink, unit->arena);
        FR_EACH (ref, stream.nodes)
            if (fr_inst(fn, *ref)->op == FR_OP_VIEW && fr_view(fn, *ref).owner == owner)
                return true;
    }
    return false;
}

static void note_unfused(const FrUnit *unit, const FrFunc *fn, const FrInst *fill)
{
    const FrInst *owner = fr_inst(fn, fr_view(fn, fill->args[0]).owner);
    const char *reason = fr_recall(unit->notes, fill);
    if (reason && owner->op == FR_OP_ALLOCATE && fr_is_same_span(owner->span, fill->span) &&
        is_read_by_a_sink(unit, fn, fill))
        fr_note(unit->notes,
                (FrNote){"fusion", fill->span,
                         .text = fr_format(unit->arena, "`{}` is not fused into its reader: %s",
                                           reason)});
}

void fr_survey_fusion(const FrUnit *unit)
{
    FR_EACH (fn, unit->funcs) {
        EACH_INST (inst, *fn) {
            if (fr_is_sink(inst))
                note_fused(unit, *fn, inst);
            if (inst->op == FR_OP_FILL)
                note_unfused(unit, *fn, inst);
        }
    }
}

/* Memory */

/* Whether the loop starts threads, or is run by them. */
static bool is_shared(const FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop)
{
    FR_EACH (id, cfg->order)
        if (fr_terminator(fn, *id)->op == FR_OP_FORK &&
            (fr_is_in_loop(loop, *id) ||
             fr_dominates(cfg, fr_block(fn, *id)->succs[0], loop->header)))
            return true;
    return false;
}

static FrLoopTree loops_of(const FrUnit *unit, const FrFunc *fn)
{
    FrCfg cfg = fr_analyse_cfg(fn, unit->arena);
    return fr_find_loop_tree(fn, &cfg, unit->arena);
}

/* Marks each function that some loop calls, directly or not. */
static void mark_repeated(const FrUnit *unit, const FrFunc *fn, bool is_repeated, FrMap *repeated)
{
    FrLoopTree tree = loops_of(unit, fn);
    EACH_INST (inst, fn) {
        if (inst->op != FR_OP_CALL || !(is_repeated || tree.innermost[inst->block]))
            continue;
        const FrFunc *callee = inst->imm.func;
        FrMapValue *known = fr_map_slot(unit->arena, repeated, &callee, sizeof(FrFunc *));
        if (!known->number++ && callee->blocks.n > 0)
            mark_repeated(unit, callee, true, repeated);
    }
}

static bool allocates(const FrInst *inst)
{
    return inst->op == FR_OP_ALLOCATE || (inst->op == FR_OP_CALL_C && inst->flags & FR_OWNED);
}

static const char *allocated_by(const FrInst *inst)
{
    if (inst->op == FR_OP_ALLOCATE)
        return "an array";
    return strstr(inst->imm.text, "list") ? "a list" : "memory";
}

static const char *describe_loop(const FrUnit *unit, const FrLoopNode *loop, FrSpan from)
{
    const FrSource *source = loop->span.source;
    if (fr_is_same_span(loop->span, from) || source->is_library)
        return ", inside a loop of its own";
    if (source == from.source)
        return fr_format(unit->arena, ", inside the loop on line %u", loop->span.line);
    return fr_format(unit->arena, ", inside the loop on line %u of %s", loop->span.line,
                     source->function);
}

static void note_allocation(const FrUnit *unit, const FrInst *inst, const FrLoopNode *loop,
                            bool is_repeated, bool may_hoist)
{
    const char *purpose = fr_recall(unit->notes, inst);
    const char *when = loop          ? describe_loop(unit, loop, inst->span)
                       : is_repeated ? ", and is called inside a loop"
                                     : "";
    FrNote note = {"memory", inst->span,
                   .text = fr_format(unit->arena, "`{}` allocates %s%s",
                                     purpose ? purpose : allocated_by(inst), when)};
    if (may_hoist && !purpose && inst->op == FR_OP_ALLOCATE &&
        !fr_is_same_span(loop->span, inst->span))
        note.fix = "if no iteration keeps it, make it once before the loop and store into it";
    fr_note(unit->notes, note);
}

/* What the code generator will see only as a branch out of the loop. */
static const char *way_out(const FrUnit *unit, const FrInst *inst)
{
    FrArena *arena = &unit->notes->arena;
    if (allocates(inst))
        return "allocates";
    if (inst->op == FR_OP_CALL)
        return "is a call that is not inlined";
    if (inst->op != FR_OP_CHECK)
        return NULL;
    const char *name = inst->imm.fault->builtin;
    return fr_format(arena, "may raise %s", name ? name : "an exception");
}

static const char precompiled[] = "`{}` does its work in a precompiled routine";

/* Loops that are not in the IR: those of C functions that are handed an array's data. */
static void note_routine(const FrUnit *unit, const FrFunc *fn, const FrInst *call)
{
    const char *name = call->imm.text;
    bool takes_data = false;
    for (uint32_t i = 0; i < call->nargs; i++)
        takes_data |= fr_type_of(fn, call->args[i]) == fr_pointer;
    if (!takes_data || strstr(name, "fr_rt_") || strcmp(name, "memset") == 0 ||
        strcmp(name, "fr_host_print") == 0 || strcmp(name, "fr_host_call") == 0)
        return;
    const char *text = strcmp(name, "memmove") ? precompiled : "`{}` copies memory with memmove";
    fr_note(unit->notes, (FrNote){"loop", call->span, .text = text});
}

void fr_survey_memory(const FrUnit *unit)
{
    FrMap repeated = {0};
    FR_EACH (fn, unit->funcs)
        mark_repeated(unit, *fn, false, &repeated);
    FR_EACH (fn, unit->funcs) {
        FrCfg cfg = fr_analyse_cfg(*fn, unit->arena);
        FrLoopTree tree = fr_find_loop_tree(*fn, &cfg, unit->arena);
        EACH_INST (inst, *fn) {
            const FrLoopNode *loop = tree.innermost[inst->block];
            const char *way = loop ? way_out(unit, inst) : NULL;
            if (way)
                fr_remember_at(unit->notes, inst->span, way);
            if (inst->op == FR_OP_CALL_C)
                note_routine(unit, *fn, inst);
            if (allocates(inst))
                note_allocation(unit, inst, loop,
                                fr_map_get(&repeated, fn, sizeof(FrFunc *)).number,
                                loop && !is_shared(*fn, &cfg, loop));
        }
    }
}

/* Threads */

static bool has_threads_note(const FrNotes *notes, FrSpan span)
{
    FR_EACH (note, notes->all)
        if (note->span.source == span.source && note->span.line == span.line &&
            strcmp(note->kind, "threads") == 0)
            return true;
    return false;
}

/* Lowering has remembered which functions lack parallel=True, and has noted their pranges. */
static void note_serial(const FrUnit *unit, const FrLoopNode *loop)
{
    const FrSource *source = loop->span.source;
    const char *reason = fr_recall(unit->notes, source);
    if (source->is_library)
        return;
    if (reason)
        fr_note(unit->notes,
                (FrNote){"threads", {source, source->first_line, 0, 0}, .text = reason});
    else if (!(loop->flags & FR_SCALAR_LOOP) && !has_threads_note(unit->notes, loop->span))
        fr_note(unit->notes,
                (FrNote){"threads", loop->span,
                         .text = "`{}` is not threaded: only prange and array expressions are"});
}

void fr_survey_threads(const FrUnit *unit)
{
    FR_EACH (fn, unit->funcs) {
        FrCfg cfg = fr_analyse_cfg(*fn, unit->arena);
        EACH_INST (inst, *fn)
            if (inst->op == FR_OP_FORK)
                fr_note(unit->notes, (FrNote){"threads", inst->span, .text = "`{}` is threaded"});
        FrLoopTree tree = fr_find_loop_tree(*fn, &cfg, unit->arena);
        FR_EACH (loop, tree.loops)
            if (!(*loop)->parent && !is_shared(*fn, &cfg, *loop))
                note_serial(unit, *loop);
    }
}

/* The prelude */

static void move_to_callers(const FrUnit *unit, FrNote note, FrMap *visited)
{
    const FrSource *source = note.span.source;
    if (!source->is_library) {
        FR_PUSH(&unit->notes->arena, unit->notes->all, note);
        return;
    }
    if (fr_map_slot(unit->arena, visited, &source, sizeof(FrSource *))->number++)
        return;
    FR_EACH (fn, unit->funcs) {
        EACH_INST (inst, *fn) {
            if (inst->op == FR_OP_CALL && inst->imm.func->source == source) {
                note.span = inst->span;
                move_to_callers(unit, note, visited);
            }
        }
    }
}

/* That np.sort's copy is vectorised and threaded would suggest that the sorting is. */
static bool is_beside_a_routine(const FrNotes *notes, const FrNote *note)
{
    if (strcmp(note->kind, "loop") != 0 && strcmp(note->kind, "threads") != 0)
        return false;
    FR_EACH (other, notes->all)
        if (fr_is_same_span(other->span, note->span) && strcmp(other->text, precompiled) == 0)
            return strcmp(note->text, precompiled) != 0;
    return false;
}

static FrNotes take_all(FrNotes *notes)
{
    FrNotes taken = {.all = notes->all};
    memset(&notes->all, 0, sizeof notes->all);
    return taken;
}

void fr_end_survey(const FrUnit *unit)
{
    FrNotes written = take_all(unit->notes);
    FR_EACH (note, written.all)
        move_to_callers(unit, *note, &(FrMap){0});
    FrNotes moved = take_all(unit->notes);
    FR_EACH (note, moved.all)
        if (!is_beside_a_routine(&moved, note))
            fr_note(unit->notes, *note);
}
