/* What shows Python how functions are typed. */
#pragma once

#include "python/specialization.h"

/* annotations(with_types): a tuple of (line, text). */
PyObject *fr_get_annotations(FrSpecialization *self, PyObject *with_types);
/* trace_types(): inference will print each change of a type. */
PyObject *fr_trace_types(FrSpecialization *self, PyObject *ignored);
/* rule_names(): a list of the names that the compiler's own rules take. */
PyObject *fr_rule_names(PyObject *module, PyObject *ignored);
