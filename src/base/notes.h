/* What the compiler decided, in the user's words. Notes exist only while a report is being made;
 * at other times the pointer to them is NULL, and these functions do nothing. */
#pragma once

#include "base/diag.h"
#include "base/map.h"

/* A piece of the user's code: `name` if there is one, and otherwise the text at `span`. */
typedef struct {
    FrSpan span;
    const char *name;
} FrQuote;

/* In `text` and `fix`, {} stands for the code at `span`, and {0}, {1} and {2} for the quotes. */
typedef struct {
    const char *kind; /* a short label, such as "memory" */
    FrSpan span;
    const char *text;
    const char *fix; /* may be NULL */
    FrQuote quotes[3];
} FrNote;

/* A zeroed struct is empty. Its owner frees the arena. */
typedef struct {
    FrArena arena;
    FR_VEC(FrNote) all;
    FrMap remembered;
} FrNotes;

/* Copies the texts. */
void fr_note(FrNotes *notes, FrNote note);

/* Leaves a lasting text for a later stage, which alone knows whether it is worth a note. */
void fr_remember(FrNotes *notes, const void *subject, const char *text);
const char *fr_recall(const FrNotes *notes, const void *subject);
/* The same for a place, which outlives the copying of instructions. */
void fr_remember_at(FrNotes *notes, FrSpan span, const char *text);
const char *fr_recall_at(const FrNotes *notes, FrSpan span);

static inline bool fr_is_same_span(FrSpan a, FrSpan b)
{
    return a.source == b.source && a.line == b.line && a.column == b.column &&
           a.end_column == b.end_column;
}
