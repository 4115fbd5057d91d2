#include "gpu/plan_notes.h"

void fr_note_plan(const FrDevicePlan *plan, FrNotes *notes)
{
    const char *device = fr_device_facts(plan->device)->name;
    FR_EACH (kernel, plan->kernels)
        fr_note(notes, (FrNote){"kernel", (*kernel)->span,
                                .text = fr_format(&notes->arena, "%s runs `{}` on %s",
                                                  (*kernel)->name, device)});
    FR_EACH (transfer, plan->transfers) {
        bool is_write = (*transfer)->is_write;
        const char *what = fr_recall(notes, *transfer);
        fr_note(notes, (FrNote){"transfer", (*transfer)->span,
                                .text = fr_format(&notes->arena, "%s is copied %s %s for `{}`",
                                                  what ? what : "a number",
                                                  is_write ? "to" : "from", device)});
    }
}
