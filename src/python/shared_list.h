/* Python's handle on a list that it shares with compiled code. */
#pragma once

#include "python/core.h"
#include "runtime/abi.h"

typedef struct {
    PyObject ob_base;
    FrList *list; /* one reference; NULL until the item type is known */
    const FrType *type;
    PyObject *native_type; /* keeps alive the objects that `type` names */
} FrSharedList;

extern PyTypeObject fr_shared_list_class;

PyObject *fr_box_shared_list(const FrType *type, FrList *list);
