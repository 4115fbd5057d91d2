/* Hands a float that one iteration stores to the next one's load in a register, as from a[y, x + 1]
 * to a[y, x]. LLVM does so itself, unless the loop also writes another row of the array in between.
 * Here a test before the loop shows the rows to be apart, and a copy serves when it fails. */
#include "loops/dependence.h"
#include "loops/passes.h"

enum { MOST_RELAYS = 8, FEWEST_TRIPS = 8, MOST_DEPTH = 12 };

/* An item at a constant distance from the loop's counter. */
typedef struct {
    FrRef row, counter;
    int64_t ahead; /* in iterations */
} Place;

typedef struct {
    uint32_t load, store; /* among the loop's accesses */
} Relay;

typedef struct {
    FrNests *n;
    const FrCounted *loop;
    FR_VEC(Relay) relays;
    FrDoubts doubts;
} Relayer;

/* Choosing */

static const FrInst *access_at(const Relayer *r, uint32_t position)
{
    return fr_inst(r->n->fn, r->loop->accesses.at[position]);
}

/* `row` is 0 for any other access. */
static Place place_of(const Relayer *r, uint32_t position)
{
    const FrFunc *fn = r->n->fn;
    const FrCounter *counter = &r->loop->counter;
    const FrInst *address = fr_inst(fn, access_at(r, position)->args[1]);
    const FrType *type = fr_accessed_type(fn, r->loop->accesses.at[position]);
    if (address->op != FR_OP_OFFSET || !fr_equals_int(fn, address->args[2], fr_size_of(type)) ||
        !fr_is_invariant(r->n, r->loop, address->args[0]))
        return (Place){0};
    Place place = {address->args[0], address->args[1], 0};
    place.ahead = fr_strip_constants(fn, &place.counter);
    FrRef moving = counter->moving;
    fr_strip_constants(fn, &moving);
    if (place.counter != counter->phi && place.counter != moving)
        return (Place){0};
    place.ahead *= place.counter == counter->phi || counter->rises ? 1 : -1;
    return place;
}

static bool are_in_step(const Relayer *r, uint32_t x, uint32_t y)
{
    Place first = place_of(r, x), second = place_of(r, y);
    return first.row && first.row == second.row && first.counter == second.counter &&
           fr_accessed_type(r->n->fn, r->loop->accesses.at[x]) ==
               fr_accessed_type(r->n->fn, r->loop->accesses.at[y]);
}

static bool is_always(const Relayer *r, uint32_t position, FrOp op)
{
    const FrInst *inst = access_at(r, position);
    return inst->op == op && fr_dominates(&r->n->cfg, inst->block, r->loop->latch);
}

/* Does no store change the item on its way? */
static bool is_undisturbed(const Relayer *r, Relay relay, FrDoubts *doubts)
{
    const FrRefs *all = &r->loop->accesses;
    for (uint32_t at = 0; at < all->n; at++) {
        bool is_after = at > relay.store, is_before = at < relay.load;
        if (access_at(r, at)->op != FR_OP_STORE || !(is_after || is_before))
            continue;
        if (!are_in_step(r, at, relay.load)) {
            if (!fr_are_apart(r->n, r->loop, all->at[at], all->at[relay.load], doubts))
                return false;
            continue;
        }
        int64_t ahead = place_of(r, at).ahead - place_of(r, relay.load).ahead;
        if ((is_after && ahead == 1) || (is_before && ahead == 0))
            return false;
    }
    return true;
}

static bool comes_of(const Relayer *r, FrRef value, FrRef load, int depth)
{
    const FrInst *inst = fr_inst(r->n->fn, value);
    if (!fr_loop_defines(r->n, r->loop, value) || inst->type->kind != FR_FLOAT)
        return false;
    for (uint32_t i = 0; value != load && depth > 0 && i < inst->nargs; i++)
        if (comes_of(r, inst->args[i], load, depth - (int)(inst->nargs + 1) / 2))
            return true;
    return value == load;
}

/* Says whether it is a recurrence that LLVM would leave in memory. */
static bool consider(Relayer *r, Relay relay)
{
    const FrInst *load = access_at(r, relay.load);
    FrDoubts doubts = r->doubts;
    if (r->relays.n == MOST_RELAYS || !is_always(r, relay.store, FR_OP_STORE) ||
        !are_in_step(r, relay.load, relay.store) ||
        place_of(r, relay.store).ahead != place_of(r, relay.load).ahead + 1 ||
        fr_comes_of_division(r->n, r->loop, load->args[1]) || !is_undisturbed(r, relay, &doubts))
        return false;
    bool passes_own_array = false;
    for (uint32_t i = r->doubts.n; i < doubts.n; i++)
        passes_own_array |= fr_inst(r->n->fn, doubts.at[i].x)->args[0] == load->args[0];
    r->doubts = doubts;
    FR_PUSH(r->n->scratch, r->relays, relay);
    return passes_own_array && comes_of(r, access_at(r, relay.store)->args[2],
                                        r->loop->accesses.at[relay.load], MOST_DEPTH);
}

static bool find_relays(Relayer *r)
{
    const FrCounted *loop = r->loop;
    if (loop->inner || fr_most_trips(r->n->fn, loop->node, &loop->counter) < FEWEST_TRIPS ||
        fr_has_guard(r->n, loop))
        return false;
    bool pays = false;
    for (uint32_t load = 0; load < loop->accesses.n; load++) {
        if (!is_always(r, load, FR_OP_LOAD) || access_at(r, load)->type->kind != FR_FLOAT)
            continue;
        for (uint32_t store = 0; store < loop->accesses.n; store++)
            pays |= consider(r, (Relay){load, store});
    }
    return pays;
}

/* Changing */

static bool relay_if_it_pays(FrNests *n, const FrCounted *loop)
{
    Relayer r = {n, loop, .relays = {0}};
    if (!find_relays(&r))
        return false;
    FrFunc *fn = n->fn;
    FrBuilder b = {.fn = fn, .span = loop->node->span};
    FrOpenBlock entry = fr_open_entry(&b, loop);
    FrRef is_long =
        fr_binary(&b, FR_OP_LE, fr_i64(&b, FEWEST_TRIPS), fr_emit_trips(n, loop, loop, &b));
    fr_keep_fallback(n, loop, &b, &entry,
                     fr_binary(&b, FR_OP_AND, is_long, fr_emit_apart(n, loop, &b, &r.doubts)));

    FrReplacements loads = fr_new_replacements(fn, n->scratch);
    FrRef *at_start = FR_NEW(n->scratch, FrRef, fn->insts.n);
    at_start[loop->counter.phi] = loop->first;
    entry = fr_open_entry(&b, loop);
    FR_EACH (relay, r.relays) {
        FrRef load = loop->accesses.at[relay->load], ways[2];
        ways[loop->entry] = fr_copy_value(n, loop, &b, at_start, load);
        ways[!loop->entry] = access_at(&r, relay->store)->args[2];
        loads.by[load] = fr_add_phi(fn, loop->node->header, fr_type_of(fn, load));
        fr_add_operand(fn, loads.by[load], ways[0]);
        fr_add_operand(fn, loads.by[load], ways[1]);
    }
    fr_close_block(fn, &entry, b.block);
    fr_apply_replacements(&loads);
    return true;
}

void fr_relay_items(FrFunc *fn, FrArena *scratch)
{
    fr_change_loops(fn, scratch, relay_if_it_pays);
}
