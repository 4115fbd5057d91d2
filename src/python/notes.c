#include "python/notes.h"

#include "python/values.h"

PyObject *fr_wrap_span(FrSpan span, const char *label)
{
    const FrSource *source = span.source;
    return Py_BuildValue("ssIHHz", source ? source->file : "", source ? source->function : "",
                         span.line, span.column, span.end_column, label);
}

static PyObject *wrap_note(const FrNote *note)
{
    PyObject *quotes = PyTuple_New(FR_COUNT(note->quotes));
    for (uint32_t i = 0; quotes && i < FR_COUNT(note->quotes); i++)
        fr_fill_tuple(&quotes, i, fr_wrap_span(note->quotes[i].span, note->quotes[i].name));
    return Py_BuildValue("sNszN", note->kind, fr_wrap_span(note->span, NULL), note->text, note->fix,
                         quotes);
}

PyObject *fr_wrap_notes(const FrNotes *notes)
{
    PyObject *all = PyTuple_New(notes->all.n);
    for (uint32_t i = 0; all && i < notes->all.n; i++)
        fr_fill_tuple(&all, i, wrap_note(&notes->all.at[i]));
    return all;
}

PyObject *fr_wrap_times(const FrStopwatch *watch)
{
    if (watch->last == 0)
        return PyDict_New();
    const double *seconds = watch->seconds;
    return Py_BuildValue("{sdsdsdsdsdsd}", "front end and typing", seconds[FR_PHASE_TYPING],
                         "lowering", seconds[FR_PHASE_LOWERING], "passes", seconds[FR_PHASE_PASSES],
                         "LLVM's optimiser", seconds[FR_PHASE_LLVM], "code generation",
                         seconds[FR_PHASE_CODEGEN], "linking", seconds[FR_PHASE_LINKING]);
}
