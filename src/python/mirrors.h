/* Python's lists as arguments. Compiled code works on a copy, whose changes are written back. */
#pragma once

#include "python/values.h"

/* The lists of one call. It starts with only `lent_sets` set. */
struct FrMirrors {
    struct FrMirror *all;
    Py_ssize_t count, capacity;
    PyObject **lent_sets; /* the call's, which sets inside the lists join */
    PyObject *places;     /* once there are many: a dict from a list's address to its index */
};

/* Gives a reference to a copy. With `mirrors`, it is the same one for the same list. */
FrList *fr_copy_python_list(FrMirrors *mirrors, const FrType *type, PyObject *list);
/* Updates Python's lists. Until the mirrors are dropped, boxing a copy then gives its original. */
bool fr_reflect(FrMirrors *mirrors);
void fr_drop_mirrors(FrMirrors *mirrors);

/* Checks that a list of this type can hold the value, and makes a record that owns its references.
 * `mirrors` may be NULL. */
bool fr_unbox_item(FrMirrors *mirrors, const FrType *list, PyObject *value, FrSlot *record);
void fr_release_record(const FrType *item, const FrSlot *record);
