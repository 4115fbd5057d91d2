/* Dicts, which Python shares with compiled code, and sets, which are copied in and out. */
#pragma once

#include "python/values.h"
#include "runtime/table.h"

/* The base of typed.Dict. */
extern PyTypeObject fr_shared_dict_class;

const FrType *fr_type_of_dict(PyObject *dict);
FrTable *fr_table_of_dict(PyObject *dict); /* borrowed */
PyObject *fr_box_dict(const FrType *type, FrTable *dict);

/* An empty one. */
FrTable *fr_new_table_of(const FrType *type);

/* Runs `use` on the parts of `value`, whose owners are counted. */
bool fr_with_parts(const FrType *type, PyObject *value, bool (*use)(void *, const FrSlot *),
                   void *context);

/* Needs fr_guarded. */
const FrType *fr_type_of_set(PyObject *object);
PyObject *fr_box_set(const FrType *type, const FrTable *set);
/* Gives a reference. The set joins *lent, a list that is made when it is first needed. */
FrTable *fr_lend_set(PyObject **lent, const FrType *type, PyObject *set);
/* Gives Python's sets the changes that were made to their copies, and steals `lent`. An exception
 * that is set stays so. */
bool fr_reflect_sets(PyObject *lent);
