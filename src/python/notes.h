/* What a report is made from, as Python's values. See ferrule/_reports/explaining.py. */
#pragma once

#include "python/core.h"

#include "base/notes.h"
#include "base/stopwatch.h"

/* (file, function, line, column, end column, label) */
PyObject *fr_wrap_span(FrSpan span, const char *label);
/* A tuple of (kind, place, text, fix, quotes), where a quote is a place labelled with its name. */
PyObject *fr_wrap_notes(const FrNotes *notes);
/* Seconds by the name of the phase; none if the watch never ran. */
PyObject *fr_wrap_times(const FrStopwatch *watch);
