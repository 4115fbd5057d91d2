#include "ir/builder.h"

#include "ir/lanes.h"
#include "runtime/abi.h"

static bool works_on_floats(const FrFunc *fn, const FrInst *inst)
{
    return inst->type->kind == FR_FLOAT ||
           (inst->nargs > 0 && fr_type_of(fn, inst->args[0])->kind == FR_FLOAT);
}

FrRef fr_emit(FrBuilder *b, FrInst inst)
{
    if (!inst.type)
        inst.type = fr_void;
    if (inst.op == FR_OP_CHECK && fr_equals_int(b->fn, inst.args[0], 1))
        return 0;
    FrRef ref = fr_fold(b->fn, &inst);
    if (ref)
        return ref;
    if (b->fastmath && works_on_floats(b->fn, &inst))
        inst.flags |= b->fastmath;
    inst.span = b->span;
    ref = fr_new_inst(b->fn, &inst);
    if (!(fr_op_info[inst.op].effects & FR_FLOATS))
        fr_append_inst(b->fn, b->block, ref);
    return ref;
}

FrRef fr_binary(FrBuilder *b, FrOp op, FrRef x, FrRef y)
{
    bool compares = op == FR_OP_EQ || op == FR_OP_NE || op == FR_OP_LT || op == FR_OP_LE;
    const FrType *type = fr_type_of(b->fn, x);
    if (compares)
        type = fr_has_lanes(type) ? fr_lanes_type(fr_bool) : fr_bool;
    return fr_emit(b, (FrInst){.op = op, .type = type, FR_ARGS(x, y)});
}

FrRef fr_binary_int(FrBuilder *b, FrOp op, FrRef x, int64_t y)
{
    const FrType *type = fr_type_of(b->fn, x);
    FrRef constant =
        type->kind == FR_FLOAT ? fr_float(b->fn, type, (double)y) : fr_int(b->fn, type, y);
    return fr_binary(b, op, x, constant);
}

FrRef fr_exact(FrBuilder *b, FrOp op, FrRef x, FrRef y)
{
    return fr_emit(
        b, (FrInst){.op = op, .flags = FR_NO_WRAP, .type = fr_type_of(b->fn, x), FR_ARGS(x, y)});
}

FrRef fr_not(FrBuilder *b, FrRef condition)
{
    return fr_binary_int(b, FR_OP_XOR, condition, 1);
}

FrRef fr_select(FrBuilder *b, FrRef condition, FrRef if_true, FrRef if_false)
{
    return FR_EMIT(b, SELECT, fr_type_of(b->fn, if_true), FR_ARGS(condition, if_true, if_false));
}

FrRef fr_convert(FrBuilder *b, FrRef x, const FrType *type)
{
    return FR_EMIT(b, CONVERT, type, FR_ARGS(x));
}

FrRef fr_splat(FrBuilder *b, FrRef x)
{
    const FrInst *inst = fr_inst(b->fn, x);
    if (fr_has_lanes(inst->type))
        return x;
    const FrType *type = fr_lanes_type(inst->type);
    if (inst->op != FR_OP_CONST)
        return fr_convert(b, x, type);
    return type->kind == FR_FLOAT ? fr_float(b->fn, type, inst->imm.f)
                                  : fr_int(b->fn, type, inst->imm.i);
}

FrRef fr_bounded(FrBuilder *b, FrRef x, FrRef low, FrRef high)
{
    return FR_EMIT(b, BOUNDED, fr_int64, FR_ARGS(x, low, high));
}

FrRef fr_offset(FrBuilder *b, FrRef pointer, FrRef index, FrRef stride)
{
    return FR_EMIT(b, OFFSET, fr_pointer, FR_ARGS(pointer, index, stride));
}

FrRef fr_offset_bytes(FrBuilder *b, FrRef pointer, int64_t bytes)
{
    return fr_offset(b, pointer, fr_i64(b, bytes), fr_i64(b, 1));
}

FrRef fr_stack(FrBuilder *b, int64_t nslots)
{
    return FR_EMIT(b, STACK, fr_pointer, .imm.i = nslots > 0 ? nslots : 1);
}

static FrRef slot_address(FrBuilder *b, FrRef slots, int64_t index)
{
    return fr_offset_bytes(b, slots, index * (int64_t)sizeof(FrSlot));
}

FrRef fr_load_slot(FrBuilder *b, FrRef slots, int64_t index, const FrType *type, FrFlags flags)
{
    FrRef address = slot_address(b, slots, index);
    return FR_EMIT(b, LOAD, type, .flags = flags, FR_ARGS(fr_zero(b->fn, fr_owner), address));
}

void fr_store_slot(FrBuilder *b, FrRef slots, int64_t index, FrRef value)
{
    FrRef address = slot_address(b, slots, index);
    FR_EMIT(b, STORE, fr_void, FR_ARGS(fr_zero(b->fn, fr_owner), address, value));
}

void fr_load_item(FrBuilder *b, const FrType *item, FrRef owner, FrRef pointer, FrFlags flags,
                  FrRef *parts)
{
    if (item->kind == FR_RECORD) {
        parts[0] = owner;
        parts[1] = pointer;
        return;
    }
    for (uint32_t i = 0; i < item->nparts; i++) {
        FrRef address = fr_offset_bytes(b, pointer, i * fr_size_of(item->parts[i]));
        parts[i] = FR_EMIT(b, LOAD, item->parts[i], .flags = flags, FR_ARGS(owner, address));
    }
}

void fr_store_item(FrBuilder *b, const FrType *item, FrRef owner, FrRef pointer, FrFlags flags,
                   const FrRef *parts)
{
    if (item->kind == FR_RECORD) {
        FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "memmove",
                FR_ARGS(pointer, parts[1], fr_i64(b, fr_size_of(item))));
        FR_EMIT(b, KEEP, fr_void, FR_ARGS(owner));
        FR_EMIT(b, KEEP, fr_void, FR_ARGS(parts[0]));
        return;
    }
    for (uint32_t i = 0; i < item->nparts; i++) {
        FrRef address = fr_offset_bytes(b, pointer, i * fr_size_of(item->parts[i]));
        FR_EMIT(b, STORE, fr_void, .flags = flags, FR_ARGS(owner, address, parts[i]));
    }
}

FrRef fr_jump(FrBuilder *b, FrBlockId to)
{
    fr_add_edge(b->fn, b->block, to);
    return FR_EMIT(b, JUMP, fr_void);
}

FrRef fr_branch(FrBuilder *b, FrRef condition, FrBlockId if_true, FrBlockId if_false)
{
    fr_add_edge(b->fn, b->block, if_true);
    fr_add_edge(b->fn, b->block, if_false);
    return FR_EMIT(b, BRANCH, fr_void, FR_ARGS(condition));
}

void fr_return_success(FrBuilder *b)
{
    FR_EMIT(b, RETURN, fr_void, FR_ARGS(fr_zero(b->fn, fr_pointer)));
}

FrRef fr_reopen(FrBuilder *b, FrBlockId id)
{
    FrRefs *insts = &fr_block(b->fn, id)->insts;
    b->block = id;
    return insts->at[--insts->n];
}

static FrRef begin_phi(FrBuilder *b, FrRef initial)
{
    FrRef phi = fr_add_phi(b->fn, b->block, fr_type_of(b->fn, initial));
    fr_add_operand(b->fn, phi, initial);
    return phi;
}

FrBlockId fr_begin_if(FrBuilder *b, FrRef condition)
{
    FrBlockId then = fr_new_block(b->fn), after = fr_new_block(b->fn);
    fr_branch(b, condition, then, after);
    b->block = then;
    return after;
}

void fr_go_on_if(FrBuilder *b, FrRef condition, FrBlockId otherwise)
{
    FrBlockId next = fr_new_block(b->fn);
    fr_branch(b, condition, next, otherwise);
    b->block = next;
}

FrBlockId fr_begin_rare(FrBuilder *b, FrRef is_usual)
{
    FrBlockId rare = fr_new_block(b->fn), after = fr_new_block(b->fn);
    fr_inst(b->fn, fr_branch(b, is_usual, after, rare))->flags |= FR_LIKELY;
    b->block = rare;
    return after;
}

void fr_end_if(FrBuilder *b, FrBlockId after)
{
    fr_jump(b, after);
    b->block = after;
}

FrRef fr_merge(FrBuilder *b, FrRef first, FrRef second)
{
    FrRef phi = begin_phi(b, first);
    fr_add_operand(b->fn, phi, second);
    return phi;
}

FrLoop fr_begin_loop(FrBuilder *b, FrRef start, FrRef stop, const FrRef *initial, uint32_t count)
{
    FrLoop loop = {.header = fr_new_block(b->fn), .ncarried = count, .step = fr_i64(b, 1)};
    FrBlockId body = fr_new_block(b->fn);
    loop.exit = fr_new_block(b->fn);
    loop.carried = FR_NEW(b->fn->arena, FrRef, count);

    fr_jump(b, loop.header);
    b->block = loop.header;
    loop.cursor = begin_phi(b, start);
    for (uint32_t i = 0; i < count; i++)
        loop.carried[i] = begin_phi(b, initial[i]);
    fr_branch(b, fr_binary(b, FR_OP_LT, loop.cursor, stop), body, loop.exit);

    b->block = body;
    loop.index = fr_bounded(b, loop.cursor, start, fr_exact(b, FR_OP_SUB, stop, fr_i64(b, 1)));
    return loop;
}

void fr_end_loop(FrBuilder *b, const FrLoop *loop, const FrRef *next, FrFlags flags)
{
    fr_add_operand(b->fn, loop->cursor, fr_exact(b, FR_OP_ADD, loop->cursor, loop->step));
    for (uint32_t i = 0; i < loop->ncarried; i++)
        fr_add_operand(b->fn, loop->carried[i], next[i]);
    fr_inst(b->fn, fr_jump(b, loop->header))->flags |= flags | FR_BUILT_IN;
    b->block = loop->exit;
}

typedef struct {
    FrRef count, length;
    FrRef longer; /* so many of the first chunks take one iteration more */
} Division;

static Division divide(FrBuilder *b, FrRef count, FrRef nchunks)
{
    FrRef length = fr_binary(b, FR_OP_DIV, count, nchunks);
    return (Division){count, length, fr_binary(b, FR_OP_REM, count, nchunks)};
}

static FrFork chunk_of(FrBuilder *b, Division d, FrRef chunk)
{
    FrFork fork = {.chunk = chunk};
    FrRef start = fr_exact(b, FR_OP_ADD, fr_exact(b, FR_OP_MUL, fork.chunk, d.length),
                           fr_binary(b, FR_OP_MIN, fork.chunk, d.longer));
    FrRef extra = fr_convert(b, fr_binary(b, FR_OP_LT, fork.chunk, d.longer), fr_int64);
    FrRef stop = fr_exact(b, FR_OP_ADD, start, fr_exact(b, FR_OP_ADD, d.length, extra));
    fork.start = fr_bounded(b, start, fr_i64(b, 0), d.count);
    fork.stop = fr_bounded(b, stop, fr_i64(b, 0), d.count);
    return fork;
}

FrFork fr_share_out(FrBuilder *b, FrRef count, FrRef nchunks, FrRef chunk)
{
    return chunk_of(b, divide(b, count, nchunks), chunk);
}

FrFork fr_begin_fork(FrBuilder *b, FrRef count, FrRef nchunks)
{
    FrBlockId body = fr_new_block(b->fn), after = fr_new_block(b->fn);
    Division division = divide(b, count, nchunks);
    fr_add_edge(b->fn, b->block, body);
    fr_add_edge(b->fn, b->block, after);
    FR_EMIT(b, FORK, fr_void, FR_ARGS(nchunks));

    b->block = body;
    FrFork fork = chunk_of(b, division, FR_EMIT(b, CHUNK, fr_int64, .flags = FR_EXTENT));
    fork.after = after;
    return fork;
}

void fr_end_fork(FrBuilder *b, const FrFork *fork)
{
    FR_EMIT(b, JOIN, fr_void);
    b->block = fork->after;
}
