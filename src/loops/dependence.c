/* The distance between two addresses is a sum of multiples of values. It keeps them apart if it is
 * large enough with each counter at its worst end, or if it falls in the gaps of a common stride.
 */
#include "loops/dependence.h"

#include <stdlib.h>

enum { MOST_TERMS = 24, MOST_STEPS = 128, GUESSED_STRIDE = 1 << 20 };

/* A value that changes in the loop may be another for each access, and so belongs to a side. */
enum { SHARED, FIRST_SIDE, SECOND_SIDE };

typedef struct {
    FrRef value;
    int side;
    int64_t factor;
} Term;

typedef struct {
    const FrNests *n;
    const FrCounted *loop;
    FrBlockId blocks[3]; /* where the values are used, by side */
    Term terms[MOST_TERMS];
    uint32_t nterms, nsteps;
    int64_t constant;
    bool is_guess; /* an unknown stride was taken to be large */
    bool has_failed;
} Sum;

const FrType *fr_accessed_type(const FrFunc *fn, FrRef access)
{
    const FrInst *inst = fr_inst(fn, access);
    return inst->op == FR_OP_LOAD ? inst->type : fr_type_of(fn, inst->args[2]);
}

bool fr_is_same_item(const FrFunc *fn, FrRef access, FrRef store)
{
    const FrInst *x = fr_inst(fn, access), *y = fr_inst(fn, store);
    return x->args[0] == y->args[0] && x->args[1] == y->args[1] &&
           fr_accessed_type(fn, access) == fr_accessed_type(fn, store);
}

static bool may_guard_address(const FrFunc *fn, const FrInst *inst)
{
    if (inst->op != FR_OP_CHECK)
        return false;
    const FrInst *condition = fr_inst(fn, inst->args[0]);
    return !fr_is_division_check(inst) || condition->nargs == 0 ||
           fr_type_of(fn, condition->args[0])->kind != FR_FLOAT;
}

bool fr_has_guard(const FrNests *n, const FrCounted *loop)
{
    FR_EACH (id, loop->blocks)
        FR_EACH (ref, fr_block(n->fn, *id)->insts)
            if (may_guard_address(n->fn, fr_inst(n->fn, *ref)))
                return true;
    return false;
}

bool fr_comes_of_division(const FrNests *n, const FrCounted *loop, FrRef address)
{
    const FrInst *inst = fr_inst(n->fn, address);
    if (!fr_loop_defines(n, loop, address) || inst->op == FR_OP_PHI)
        return false;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (fr_comes_of_division(n, loop, inst->args[i]))
            return true;
    return inst->op == FR_OP_DIV && inst->type->kind == FR_FLOAT;
}

static int64_t times(Sum *s, int64_t x, int64_t y)
{
    int64_t product = 0;
    s->has_failed |= __builtin_mul_overflow(x, y, &product) ||
                     product > FR_MAX_EXTENT / MOST_STEPS || product < -FR_MAX_EXTENT / MOST_STEPS;
    return s->has_failed ? 0 : product;
}

static void add_term(Sum *s, Term term)
{
    if (fr_is_invariant(s->n, s->loop, term.value))
        term.side = SHARED;
    for (Term *known = s->terms; known < s->terms + s->nterms; known++) {
        if (known->value != term.value || known->side != term.side)
            continue;
        known->factor += term.factor;
        if (known->factor == 0)
            *known = s->terms[--s->nterms];
        return;
    }
    s->has_failed |= s->nterms == MOST_TERMS;
    if (!s->has_failed)
        s->terms[s->nterms++] = term;
}

static void add(Sum *s, FrRef ref, int side, int64_t factor)
{
    const FrInst *inst = fr_inst(s->n->fn, ref);
    int64_t known = 0;
    s->has_failed |= ++s->nsteps > MOST_STEPS;
    if (s->has_failed || factor == 0)
        return;
    if (inst->op == FR_OP_CONST) {
        s->constant += times(s, inst->imm.i, factor);
    } else if (inst->op == FR_OP_ADD || inst->op == FR_OP_SUB) {
        add(s, inst->args[0], side, factor);
        add(s, inst->args[1], side, inst->op == FR_OP_ADD ? factor : -factor);
    } else if (inst->op == FR_OP_MUL && fr_is_int(s->n->fn, inst->args[1], &known)) {
        add(s, inst->args[0], side, times(s, factor, known));
    } else {
        add_term(s, (Term){ref, side, factor});
    }
}

/* With the offsets that both addresses share left out, since their strides need not be known. */
static Sum distance(const FrNests *n, const FrCounted *loop, FrRef from, FrRef to)
{
    const FrInst *x = fr_inst(n->fn, from), *y = fr_inst(n->fn, to);
    Sum s = {n, loop, .blocks = {x->block, x->block, y->block}};
    FrRef ends[] = {x->args[1], y->args[1]}, shared = ends[0];
    while (!fr_is_invariant(n, loop, shared) && fr_inst(n->fn, shared)->op == FR_OP_OFFSET)
        shared = fr_inst(n->fn, shared)->args[0];
    for (;; shared = fr_inst(n->fn, shared)->args[0]) {
        FrRef other = ends[1];
        while (other != shared && fr_inst(n->fn, other)->op == FR_OP_OFFSET)
            other = fr_inst(n->fn, other)->args[0];
        if (other == shared || fr_inst(n->fn, shared)->op != FR_OP_OFFSET)
            break;
    }
    for (int i = 0; i < 2; i++) {
        for (; ends[i] != shared; ends[i] = fr_inst(n->fn, ends[i])->args[0]) {
            const FrInst *offset = fr_inst(n->fn, ends[i]);
            int64_t stride = GUESSED_STRIDE;
            s.is_guess |= !fr_is_int(n->fn, offset->args[2], &stride);
            add(&s, offset->args[1], FIRST_SIDE + i, times(&s, stride, i ? 1 : -1));
        }
    }
    return s;
}

/* Puts the end of its loop that makes the sum least in place of the innermost counter. */
static bool replace_counter(Sum *s)
{
    const FrCounted *loop = NULL;
    Term *chosen = NULL;
    for (Term *term = s->terms; term < s->terms + s->nterms; term++) {
        const FrCounted *own = fr_counted_by(s->n, term->value, s->blocks[term->side]);
        if (own && (!loop || own->node->depth > loop->node->depth)) {
            loop = own;
            chosen = term;
        }
    }
    if (!chosen)
        return false;
    Term term = *chosen;
    *chosen = s->terms[--s->nterms];
    if (term.factor > 0) {
        add(s, loop->first, term.side, term.factor);
        return true;
    }
    int64_t factor = loop->counter.rises ? term.factor : -term.factor;
    add(s, loop->counter.bound, term.side, factor);
    if (loop->origin)
        add(s, loop->origin, term.side, -factor);
    s->constant -= term.factor;
    return true;
}

static bool is_at_least(Sum s, int64_t least)
{
    while (!s.has_failed && replace_counter(&s))
        continue;
    for (const Term *term = s.terms; term < s.terms + s.nterms; term++)
        if (term->factor < 0 || !(fr_inst(s.n->fn, term->value)->flags & FR_EXTENT))
            return false;
    return !s.has_failed && s.constant >= least;
}

static bool is_in_gaps(const Sum *s, int64_t first_size, int64_t second_size)
{
    int64_t period = 0;
    for (const Term *term = s->terms; term < s->terms + s->nterms; term++) {
        for (int64_t rest = llabs(term->factor); rest;) {
            int64_t next = period % rest;
            period = rest;
            rest = next;
        }
    }
    if (s->has_failed || s->is_guess || period == 0)
        return false;
    int64_t phase = (s->constant % period + period) % period;
    return phase >= first_size && period - phase >= second_size;
}

/* An array with an owner is not on the stack yet. */
static bool is_slot_beside(const FrFunc *fn, const FrInst *slot, const FrInst *other)
{
    const FrInst *base = fr_inst(fn, fr_base_of(fn, other->args[1]));
    FrOp owner = fr_inst(fn, other->args[0])->op;
    return fr_inst(fn, fr_base_of(fn, slot->args[1]))->op == FR_OP_STACK &&
           (base->op == FR_OP_STACK || owner == FR_OP_ALLOCATE || owner == FR_OP_PARAM ||
            owner == FR_OP_LOAD);
}

static bool have_distinct_roots(const FrNests *n, const FrInst *x, const FrInst *y)
{
    return (x->imm.i == FR_IN_HEADER) != (y->imm.i == FR_IN_HEADER) ||
           !fr_may_alias(&n->aliases, x->args[0], y->args[0]) || is_slot_beside(n->fn, x, y) ||
           is_slot_beside(n->fn, y, x);
}

bool fr_are_apart(const FrNests *n, const FrCounted *loop, FrRef x, FrRef y, FrDoubts *doubts)
{
    const FrInst *first = fr_inst(n->fn, x), *second = fr_inst(n->fn, y);
    FrRef base = fr_base_of(n->fn, first->args[1]);
    if (base != fr_base_of(n->fn, second->args[1])) {
        if (have_distinct_roots(n, first, second))
            return true;
    } else {
        if (!fr_is_invariant(n, loop, base))
            return false;
        int64_t first_size = fr_size_of(fr_accessed_type(n->fn, x));
        int64_t second_size = fr_size_of(fr_accessed_type(n->fn, y));
        Sum ahead = distance(n, loop, x, y);
        bool is_far = is_in_gaps(&ahead, first_size, second_size) ||
                      is_at_least(ahead, first_size) ||
                      is_at_least(distance(n, loop, y, x), second_size);
        if (is_far && !ahead.is_guess)
            return true;
        if (!is_far && !fr_have_other_rows(n->fn, loop->node, first, second))
            return false;
    }
    FR_PUSH(n->scratch, *doubts, (FrAccessPair){x, y});
    return fr_has_extent(n, loop, x) && fr_has_extent(n, loop, y);
}

bool fr_is_unwritten(const FrNests *n, const FrCounted *loop, FrRef load, FrDoubts *doubts)
{
    FR_EACH (ref, loop->accesses)
        if (fr_inst(n->fn, *ref)->op == FR_OP_STORE && !fr_are_apart(n, loop, *ref, load, doubts))
            return false;
    return true;
}

/* The OFFSET that this one starts from, or NULL. */
static const FrInst *axis_before(const FrFunc *fn, const FrInst *offset)
{
    const FrInst *row = offset->op == FR_OP_OFFSET ? fr_inst(fn, offset->args[0]) : NULL;
    return row && row->op == FR_OP_OFFSET ? row : NULL;
}

bool fr_have_other_rows(const FrFunc *fn, const FrLoopNode *loop, const FrInst *x, const FrInst *y)
{
    x = axis_before(fn, fr_inst(fn, x->args[1]));
    y = axis_before(fn, fr_inst(fn, y->args[1]));
    for (; x && y; x = axis_before(fn, x), y = axis_before(fn, y))
        if (x->args[0] == y->args[0])
            return x->args[1] != y->args[1] && fr_can_hoist(fn, loop, x->args[0]) &&
                   fr_can_hoist(fn, loop, x->args[1]) && fr_can_hoist(fn, loop, y->args[1]);
    return false;
}

/* Is it the loop's index, plus or minus what is invariant? */
static bool follows_index(const FrNests *n, const FrCounted *loop, FrRef ref)
{
    const FrInst *inst = fr_inst(n->fn, ref);
    if (inst->op != FR_OP_ADD && inst->op != FR_OP_SUB)
        return ref == loop->counter.phi;
    bool is_second = inst->op == FR_OP_ADD && fr_is_invariant(n, loop, inst->args[0]);
    return fr_is_invariant(n, loop, inst->args[!is_second]) &&
           follows_index(n, loop, inst->args[is_second]);
}

FrRef fr_stride_along(const FrNests *n, const FrCounted *loop, FrRef address)
{
    const FrInst *inst = fr_inst(n->fn, address);
    if (inst->op != FR_OP_OFFSET || !fr_is_invariant(n, loop, inst->args[2]))
        return 0;
    if (fr_is_invariant(n, loop, inst->args[1]))
        return fr_stride_along(n, loop, inst->args[0]);
    return fr_is_invariant(n, loop, inst->args[0]) && follows_index(n, loop, inst->args[1])
               ? inst->args[2]
               : 0;
}
