/* Generators whose frames are on the heap. */
#include "runtime/blocks.h"
#include "runtime/runtime.h"
#include "runtime/stack.h"

FrGenerator *fr_rt_new_generator(FrResume *resume, int64_t nslots)
{
    size_t size = sizeof(FrGenerator) + (size_t)nslots * sizeof(FrSlot);
    FrGenerator *generator = (FrGenerator *)fr_new_owner(FR_OWNS_GENERATOR, size, false);
    if (generator) {
        generator->resume = resume;
        generator->code = NULL;
        generator->is_running = false;
    }
    return generator;
}

static FrFault *already_running(void)
{
    static FrFault fault = {.builtin = "ValueError", .format = "generator already executing"};
    return &fault;
}

static FrFault *resume(FrGenerator *generator, FrSlot *out)
{
    if (generator->is_running)
        return already_running();
    generator->is_running = true;
    FrFault *fault = generator->resume(generator->frame, out);
    generator->is_running = false;
    return fault;
}

/* Generators that draw from one another can make a chain of any length. */
FrFault *fr_rt_resume(FrGenerator *generator, FrSlot *out)
{
    FrFault *fault = fr_check_stack();
    return fault ? fault : resume(generator, out);
}

FrFault *fr_rt_close_generator(FrGenerator *generator)
{
    if (generator->is_running)
        return already_running();
    generator->frame[FR_CLOSING].u8 = true;
    return resume(generator, NULL);
}

void fr_empty_generator(FrGenerator *generator)
{
    fr_rt_discard_fault(fr_rt_close_generator(generator));
    fr_rt_release(generator->code);
}
