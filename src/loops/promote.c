/* Keeps an item that a loop updates, as in `out[i] += a[i, k]`, in a register. The loop then often
 * only reads memory, and can be vectorised or batched.
 *
 * Every other access in the loop must be apart from the item. Where that takes a test, a copy of
 * the loop serves when it fails. The item is loaded only where its address is known to be good, and
 * stored only where the loop would have stored it or no other thread can see it.
 *
 * Memory is stale while the loop runs. That is harmless in a new array that a fault would free. For
 * any other, the loop must be one pass that needs no poll, and if it can fail its stores stay. */
#include "loops/dependence.h"
#include "loops/passes.h"
#include "opt/passes.h"
#include "opt/uses.h"
#include "runtime/abi.h"

enum { MOST_ITEMS = 8, FEWEST_TRIPS_FOR_A_TEST = 12 };

/* How the address is known to be good. */
typedef enum { STORED_BEFORE, STORED_IF_RUN, IN_ALLOCATION } Evidence;

typedef struct {
    FrRef store; /* the one that gives the evidence */
    Evidence evidence;
    bool keeps_stores;
    bool is_compared;     /* it is stored only if its value has changed */
    FrRef owner, address; /* outside the loop */
    FrRef is_there, initial;
} Item;

typedef struct {
    FrNests *n;
    const FrCounted *loop;
    FrBlockId thread; /* see find_thread */
    const FrRefs *users;
    FR_VEC(Item) items;
    FrDoubts doubts;
    bool is_seen; /* by a handler, or by Python, if the loop stops half way */
} Promoter;

/* Choosing */

static const FrCounted *loop_of(const FrNests *n, FrRef ref)
{
    return &n->loops[n->tree.innermost[fr_inst(n->fn, ref)->block]->index];
}

static bool is_stored_if_run(const Promoter *p, FrRef store)
{
    const FrNests *n = p->n;
    if (fr_has_guard(n, p->loop))
        return false;
    FrBlockId id = fr_inst(n->fn, store)->block;
    for (const FrCounted *own = loop_of(n, store); own != p->loop->parent; own = own->parent) {
        if (!fr_dominates(&n->cfg, id, own->latch) || !fr_has_invariant_ends(n, own, p->loop))
            return false;
        id = own->node->header;
    }
    return true;
}

/* Does nothing else use the item when the store's own loop does not run? */
static bool covers_accesses(const Promoter *p, FrRef store)
{
    FR_EACH (ref, p->loop->accesses)
        if (fr_is_same_item(p->n->fn, *ref, store) &&
            !fr_loop_defines(p->n, loop_of(p->n, store), *ref))
            return false;
    return true;
}

/* In the same iteration of the loop around, so by the same thread. */
static bool is_stored_before(const Promoter *p, FrRef store)
{
    const FrNests *n = p->n;
    FR_EACH (user, p->users[fr_inst(n->fn, store)->args[1]]) {
        const FrInst *use = fr_inst(n->fn, *user);
        if (use->op == FR_OP_STORE && fr_is_same_item(n->fn, *user, store) && p->loop->parent &&
            fr_loop_defines(n, p->loop->parent, *user) &&
            fr_dominates(&n->cfg, use->block, p->loop->node->header))
            return true;
    }
    return false;
}

static bool is_in_thread(const Promoter *p, FrBlockId id)
{
    return fr_dominates(&p->n->cfg, p->thread, id);
}

static bool find_evidence(const Promoter *p, Item *item, bool is_private)
{
    item->evidence = STORED_BEFORE;
    if (is_stored_before(p, item->store))
        return true;
    item->evidence = STORED_IF_RUN;
    FrRef first = item->store;
    FR_EACH (ref, p->loop->accesses) {
        item->store = *ref;
        if (fr_inst(p->n->fn, *ref)->op == FR_OP_STORE && fr_is_same_item(p->n->fn, *ref, first) &&
            is_stored_if_run(p, *ref) && covers_accesses(p, *ref))
            return true;
    }
    item->store = first;
    item->evidence = IN_ALLOCATION;
    /* One that the loop has not changed may be another thread's. No other is compared, since LLVM
     * may see that it was never set, and take it to equal anything. */
    const FrInst *owner = fr_inst(p->n->fn, fr_inst(p->n->fn, first)->args[0]);
    item->is_compared = is_private && !is_in_thread(p, owner->block);
    /* A bool would not be written back as the byte that it was. */
    return is_private && fr_accessed_type(p->n->fn, first) != fr_bool;
}

static bool is_alone(const Promoter *p, FrRef store, FrDoubts *doubts)
{
    FR_EACH (ref, p->loop->accesses)
        if (!fr_is_same_item(p->n->fn, *ref, store) &&
            !fr_are_apart(p->n, p->loop, store, *ref, doubts))
            return false;
    return true;
}

/* If it is the only store, LLVM passes its value on to the next load by itself. */
static bool has_other_store(const Promoter *p, FrRef store)
{
    FR_EACH (ref, p->loop->accesses)
        if (fr_inst(p->n->fn, *ref)->op == FR_OP_STORE && !fr_is_same_item(p->n->fn, *ref, store))
            return true;
    return false;
}

static bool reads_own_row(const Promoter *p, FrRef store)
{
    const FrCounted *around = p->loop->parent;
    const FrFunc *fn = p->n->fn;
    FR_EACH (ref, p->loop->accesses)
        if (fr_inst(fn, *ref)->args[0] == fr_inst(fn, store)->args[0] &&
            !fr_is_same_item(fn, *ref, store) &&
            !(around &&
              fr_have_other_rows(fn, around->node, fr_inst(fn, *ref), fr_inst(fn, store))))
            return true;
    return false;
}

/* A loop that keeps its store, or that reads the row which it writes, is not batched. */
static bool is_worth_a_test(const Promoter *p, const Item *item)
{
    const FrCounted *loop = p->loop;
    bool may_be_batched = !item->keeps_stores && !reads_own_row(p, item->store);
    return (may_be_batched || has_other_store(p, item->store)) &&
           (loop->inner ||
            fr_most_trips(p->n->fn, loop->node, &loop->counter) >= FEWEST_TRIPS_FOR_A_TEST);
}

static bool is_candidate(const Promoter *p, FrRef ref)
{
    const FrFunc *fn = p->n->fn;
    const FrInst *inst = fr_inst(fn, ref);
    FR_EACH (item, p->items)
        if (fr_is_same_item(fn, ref, item->store))
            return false;
    return inst->op == FR_OP_STORE && fr_accessed_type(fn, ref) != fr_pointer && !inst->imm.i &&
           !fr_loop_defines(p->n, p->loop, inst->args[0]) &&
           fr_is_invariant(p->n, p->loop, inst->args[1]) &&
           !fr_comes_of_division(p->n, p->loop, inst->args[1]);
}

/* The first block of the thread that runs the loop, or 0. */
static FrBlockId find_thread(const FrNests *n, const FrCounted *loop)
{
    for (FrBlockId id = loop->node->header; id != 0; id = n->cfg.idom[id]) {
        FrBlockId above = n->cfg.idom[id];
        if (fr_terminator(n->fn, above)->op == FR_OP_FORK && fr_block(n->fn, above)->succs[0] == id)
            return id;
    }
    return 0;
}

/* Threads that race for an item should at least see each other's stores. */
static bool is_shared_by_threads(const Promoter *p, FrRef store)
{
    const FrCounted *outermost = p->loop;
    while (outermost->parent && is_in_thread(p, outermost->parent->node->header))
        outermost = outermost->parent;
    return p->thread && fr_is_invariant(p->n, outermost, fr_inst(p->n->fn, store)->args[1]);
}

static void consider(Promoter *p, FrRef store)
{
    FrFunc *fn = p->n->fn;
    FrDoubts doubts = p->doubts;
    if (!is_candidate(p, store) || !is_alone(p, store, &doubts) || is_shared_by_threads(p, store))
        return;
    if (!p->users)
        p->users = fr_find_users(fn, p->n->scratch);
    bool is_private = !fn->is_generator && !fr_contains_op(fn, FR_OP_TRY) &&
                      fr_is_private(fn, &p->n->cfg, p->users, fr_inst(fn, store)->args[0],
                                    p->loop->node, p->n->scratch);
    Item item = {.store = store, .keeps_stores = !is_private && p->loop->has_checks};
    if ((!is_private && !fr_is_one_pass(p->n, p->loop)) || !find_evidence(p, &item, is_private) ||
        (doubts.n > p->doubts.n && !is_worth_a_test(p, &item)))
        return;
    p->doubts = doubts;
    p->is_seen |= !is_private;
    FR_PUSH(p->n->scratch, p->items, item);
}

/* Changing */

static FrRef lies_in_allocation(FrBuilder *b, const Item *item)
{
    const FrInst *allocation = fr_inst(b->fn, item->owner);
    FrRef data = fr_convert(b, fr_offset_bytes(b, item->owner, FR_DATA_OFFSET), fr_int64);
    FrRef at = fr_binary(b, FR_OP_SUB, fr_convert(b, item->address, fr_int64), data);
    FrRef size = fr_binary_int(b, FR_OP_MUL, allocation->args[0], allocation->imm.i);
    return fr_binary(b, FR_OP_LT, fr_convert(b, at, fr_uint64), fr_convert(b, size, fr_uint64));
}

static FrRef emit_is_there(const Promoter *p, FrBuilder *b, const Item *item)
{
    if (item->evidence == IN_ALLOCATION)
        return lies_in_allocation(b, item);
    FrRef runs = fr_int(b->fn, fr_bool, true);
    const FrCounted *own = loop_of(p->n, item->store);
    for (; item->evidence == STORED_IF_RUN && own != p->loop->parent; own = own->parent) {
        FrRef trips = fr_emit_trips(p->n, own, p->loop, b);
        runs = fr_binary(b, FR_OP_AND, runs, fr_binary_int(b, FR_OP_NE, trips, 0));
    }
    return runs;
}

/* Emits the access only if the condition holds. A load gives zero otherwise. */
static FrRef emit_if(FrBuilder *b, FrRef condition, FrInst access)
{
    if (fr_equals_int(b->fn, condition, 1))
        return fr_emit(b, access);
    FrBlockId then = fr_new_block(b->fn), done = fr_new_block(b->fn);
    fr_branch(b, condition, then, done);
    b->block = then;
    FrRef value = fr_emit(b, access);
    fr_jump(b, done);
    b->block = done;
    return access.op == FR_OP_LOAD ? fr_merge(b, fr_zero(b->fn, access.type), value) : 0;
}

static void load_item(const Promoter *p, FrBuilder *b, Item *item)
{
    const FrInst *store = fr_inst(b->fn, item->store);
    item->owner = store->args[0];
    item->address = fr_hoist(p->n, p->loop, b, store->args[1]);
    item->is_there = emit_is_there(p, b, item);
    FrInst load = {.op = FR_OP_LOAD,
                   .flags = store->flags & FR_UNALIGNED,
                   .type = fr_accessed_type(b->fn, item->store),
                   FR_ARGS(item->owner, item->address)};
    item->initial = emit_if(b, item->is_there, load);
}

static FrRef bits_of(FrBuilder *b, FrRef value)
{
    const FrType *type = fr_type_of(b->fn, value);
    if (type->kind != FR_FLOAT)
        return value;
    return FR_EMIT(b, BITCAST, type->bits == 32 ? fr_int32 : fr_int64, FR_ARGS(value));
}

static void store_item(FrBuilder *b, const Item *item, FrRef value)
{
    FrRef condition = item->is_there;
    if (item->is_compared) {
        FrRef before = bits_of(b, item->initial);
        condition = fr_binary(b, FR_OP_NE, before, bits_of(b, value));
    }
    FrFlags flags = fr_inst(b->fn, item->store)->flags & FR_UNALIGNED;
    emit_if(
        b, condition,
        (FrInst){.op = FR_OP_STORE, .flags = flags, FR_ARGS(item->owner, item->address, value)});
}

/* Takes the item's accesses out of the block, and gives its value at the end. */
static FrRef carry_through(const Item *item, FrReplacements *loads, FrBlockId id, FrRef value)
{
    FrRefs *insts = &fr_block(loads->fn, id)->insts;
    uint32_t kept = 0;
    FR_EACH (ref, *insts) {
        const FrInst *inst = fr_inst(loads->fn, *ref);
        bool is_access = (inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE) &&
                         fr_is_same_item(loads->fn, *ref, item->store);
        if (is_access && inst->op == FR_OP_LOAD)
            loads->by[*ref] = value;
        else if (is_access)
            value = inst->args[2];
        if (!is_access || (inst->op == FR_OP_STORE && item->keeps_stores))
            insts->at[kept++] = *ref;
    }
    insts->n = kept;
    return value;
}

/* Each block starts with a phi; simplifying removes most. Gives the header's. */
static FrRef carry(const Promoter *p, const Item *item, FrReplacements *loads)
{
    FrFunc *fn = p->n->fn;
    FrRef *at_start = FR_NEW(p->n->scratch, FrRef, p->n->nblocks);
    FrRef *at_end = FR_NEW(p->n->scratch, FrRef, p->n->nblocks);
    FR_EACH (id, p->loop->blocks) {
        at_start[*id] = fr_add_phi(fn, *id, fr_type_of(fn, item->initial));
        at_end[*id] = carry_through(item, loads, *id, at_start[*id]);
    }
    FR_EACH (id, p->loop->blocks)
        FR_EACH (pred, fr_block(fn, *id)->preds)
            fr_add_operand(fn, at_start[*id],
                           fr_is_in_loop(p->loop->node, *pred) ? at_end[*pred] : item->initial);
    return at_start[p->loop->node->header];
}

static bool promote_in(FrNests *n, const FrCounted *loop)
{
    Promoter p = {.n = n, .loop = loop, .thread = find_thread(n, loop)};
    FR_EACH (ref, loop->accesses)
        if (p.items.n < MOST_ITEMS)
            consider(&p, *ref);
    if (p.items.n == 0)
        return false;

    FrBuilder b = {.fn = n->fn, .span = loop->node->span};
    if (p.doubts.n) {
        const FrCounted *tested = fr_place_for_test(n, loop, &p.doubts);
        FrOpenBlock entry = fr_open_entry(&b, tested);
        fr_keep_fallback(n, tested, &b, &entry, fr_emit_apart(n, tested, &b, &p.doubts));
    }
    FrOpenBlock edge = fr_open_entry(&b, loop);
    FR_EACH (item, p.items)
        load_item(&p, &b, item);
    fr_close_block(n->fn, &edge, b.block);

    FrReplacements loads = fr_new_replacements(n->fn, n->scratch);
    edge = fr_open_exit(&b, loop);
    FR_EACH (item, p.items) {
        FrRef last = carry(&p, item, &loads);
        if (!item->keeps_stores)
            store_item(&b, item, last);
    }
    fr_close_block(n->fn, &edge, b.block);
    fr_apply_replacements(&loads);
    if (p.is_seen)
        fr_terminator(n->fn, loop->latch)->flags |= FR_UNPOLLED;
    return true;
}

void fr_promote_items(FrFunc *fn, FrArena *scratch)
{
    if (!fr_change_loops(fn, scratch, promote_in))
        return;
    fr_simplify(fn, scratch);
    fr_remove_dead(fn, scratch);
}
