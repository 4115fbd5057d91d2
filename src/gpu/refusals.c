/* Says why something cannot be where residence.c has put it. */
#include "gpu/operations.h"

#include <string.h>

static void refuse(FrResidence *r, FrSpan span, const char *message, const char *help)
{
    if (r->error)
        return;
    r->error = fr_diag(r->lasting, FR_TYPING_ERROR, "%s", message);
    fr_label(r->error, span, NULL);
    fr_help(r->error, "%s", help);
}

static const char *any_device_argument(const FrResidence *r)
{
    for (FrRef ref = 1; ref < r->memories.count; ref++)
        if (fr_memory_at(r, ref) && fr_memory_at(r, ref)->device_argument)
            return fr_memory_at(r, ref)->device_argument;
    return "another";
}

static void refuse_mixture(FrResidence *r, FrSpan span, const FrMemory *host, const char *partner)
{
    if (!host->host_argument) {
        refuse(r, span,
               fr_format(
                   r->scratch,
                   "this needs a list, a global array or a recursive function's result to be on %s",
                   r->device),
               "use an array that this function makes, such as a copy()");
        return;
    }
    const char *name = partner ? partner : any_device_argument(r);
    if (strcmp(name, host->host_argument) == 0) {
        refuse(r, span,
               fr_format(r->scratch, "argument '%s' has arrays both on %s and on cpu", name,
                         r->device),
               "nothing is moved silently: move each array with ferrule.to_device()");
        return;
    }
    refuse(r, span,
           fr_format(r->scratch, "argument '%s' is on %s, but argument '%s' is on cpu", name,
                     r->device, host->host_argument),
           fr_format(r->scratch, "nothing is moved silently: pass ferrule.to_device(%s, \"%s\")",
                     host->host_argument, r->device));
}

void fr_refuse_host_call(FrResidence *r, const FrInst *call)
{
    const char *need = call->op == FR_OP_CALL           ? "a recursive function"
                       : strstr(call->imm.text, "list") ? "a list"
                                                        : "a routine that runs only on the host";
    refuse(r, call->span,
           fr_format(r->scratch, "this cannot run on %s: it needs %s", r->device, need),
           "do it outside this function, after copy_to_host()");
}

void fr_check_operation(FrResidence *r, const FrOperation *op)
{
    const char *partner = NULL;
    FR_EACH (access, op->accesses)
        partner = partner ? partner : fr_memory_at(r, access->pointer)->device_argument;
    if (op->call)
        fr_refuse_host_call(r, op->call);
    FR_EACH (access, op->accesses) {
        const FrMemory *memory = fr_memory_at(r, access->pointer);
        bool is_private = memory->is_stack && !memory->is_used_by_host;
        if (!memory->is_on_device && !is_private &&
            (access->is_write || !fr_can_upload(r->fn, access->pointer)))
            refuse_mixture(r, access->span, memory, partner);
    }
}

void fr_check_merges(FrResidence *r)
{
    FR_EACH (id, r->cfg.order) {
        FR_EACH (ref, fr_block(r->fn, *id)->insts) {
            const FrInst *inst = fr_inst(r->fn, *ref);
            const FrMemory *memory = fr_memory_at(r, *ref);
            bool merges = inst->op == FR_OP_PHI || inst->op == FR_OP_SELECT ||
                          (inst->op == FR_OP_STORE && (memory = fr_memory_at(r, inst->args[2])));
            if (merges && memory && memory->is_on_device && memory->is_fixed_on_host)
                refuse_mixture(r,
                               inst->op == FR_OP_PHI ? fr_terminator(r->fn, r->cfg.idom[*id])->span
                                                     : inst->span,
                               memory, memory->device_argument);
        }
    }
}

void fr_refuse_sequence(FrResidence *r, const FrInst *access)
{
    refuse(r, access->span,
           fr_format(r->scratch, "this goes through an array on %s item by item, in sequence",
                     r->device),
           "use prange or an array expression, or do it after copy_to_host()");
}
