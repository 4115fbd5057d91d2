#include "base/notes.h"

void fr_note(FrNotes *notes, FrNote note)
{
    if (!notes || !note.span.source)
        return;
    note.text = fr_strdup(&notes->arena, note.text);
    note.fix = note.fix ? fr_strdup(&notes->arena, note.fix) : NULL;
    FR_PUSH(&notes->arena, notes->all, note);
}

void fr_remember(FrNotes *notes, const void *subject, const char *text)
{
    if (notes)
        fr_map_slot(&notes->arena, &notes->remembered, &subject, sizeof subject)->constant = text;
}

const char *fr_recall(const FrNotes *notes, const void *subject)
{
    return notes ? fr_map_get(&notes->remembered, &subject, sizeof subject).constant : NULL;
}

void fr_remember_at(FrNotes *notes, FrSpan span, const char *text)
{
    if (notes)
        fr_map_slot(&notes->arena, &notes->remembered, &span, sizeof span)->constant = text;
}

const char *fr_recall_at(const FrNotes *notes, FrSpan span)
{
    return notes ? fr_map_get(&notes->remembered, &span, sizeof span).constant : NULL;
}
