/* Python's values to and from the parts that compiled code works with. */
#pragma once

#include "python/core.h"
#include "runtime/runtime.h"

/* NumPy's type number for a number type, and back; NULL, with no exception, if there is none. */
int fr_dtype_number(const FrType *type);
const FrType *fr_type_of_dtype_number(int number);

/* The type names objects that only `value` keeps alive. Each sets its own fr_guarded. */
const FrType *fr_typeof(PyObject *value);
bool fr_has_type(PyObject *value, const FrType *type); /* false may leave an exception */
/* Makes no type and raises nothing. Gives how many were typed before one that needs more. */
Py_ssize_t fr_typeof_at_a_glance(PyObject *const *values, Py_ssize_t count, const FrType **types);
/* With literals, and with each array as a read-only, dense copy. */
const FrType *fr_typeof_constant(PyObject *value);

/* `type`, which is that of `value`, with Python's own numbers weak. Literals stay. */
const FrType *fr_with_weak_numbers(const FrType *type, PyObject *value);

/* Values are unboxed on the C stack. */
enum { FR_MAX_PARTS = 16384 };

typedef struct FrMirrors FrMirrors;

/* Each array or string that is unboxed takes one of `owners` or `copies`. Without `owners`, arrays
 * have a null owner. The caller ends the unboxing, after a failure too. */
typedef struct {
    FrSlot *next;
    FrOwner *owners;
    FrOwner **copies;
    uint32_t ncopies;
    bool is_counted;     /* the values may be stored past the call, so all owners go in `copies` */
    PyObject *kept;      /* NULL, or a list of the objects that were made to be unboxed */
    PyObject *lent_sets; /* NULL, or for fr_reflect_sets */
    FrMirrors *mirrors;  /* NULL if changes to Python's lists are not written back */
} FrUnboxer;

/* The value's type must convert to `type`. */
bool fr_unbox(FrUnboxer *unboxer, const FrType *type, PyObject *value);
bool fr_unbox_each(FrUnboxer *unboxer, const FrType *const *types, PyObject *const *values,
                   uint32_t count);

/* Releases what the unboxer holds, and gives mutable arguments their changes. */
bool fr_end_unboxing(FrUnboxer *unboxer);

/* These borrow the parts. For display, narrow floats stay NumPy's, which print fewer digits. */
PyObject *fr_box(const FrType *type, const FrSlot *parts);
PyObject *fr_box_for_display(const FrType *type, const FrSlot *parts);
PyObject *fr_box_owner(FrOwner *owner); /* an object that keeps it alive */
PyObject *fr_box_record(const FrType *type, const FrSlot *record);

/* The host object that an owner stands for, or NULL. Borrowed. */
static inline PyObject *fr_object_of(const FrOwner *owner)
{
    bool has_object = owner && (owner->kind == FR_OWNS_NOTHING || owner->kind == FR_OWNS_OBJECT);
    return has_object ? owner->base : NULL;
}

/* After compiled code or a release: drops the objects and the spare memory that it let go of. */
void fr_tidy_up(void);

static inline void fr_release_parts(const FrType *type, const FrSlot *parts)
{
    for (uint32_t i = 0; type->nowners && i < type->nparts; i++)
        if (type->parts[i] == fr_owner)
            fr_rt_release(parts[i].pointer);
}

/* Steals `item`; if that is NULL, drops the tuple. */
static inline void fr_fill_tuple(PyObject **tuple, Py_ssize_t index, PyObject *item)
{
    if (item)
        PyTuple_SET_ITEM(*tuple, index, item);
    else
        Py_CLEAR(*tuple);
}

/* A tuple of `tuple_class`, made without running its constructor. Steals `items`. */
PyObject *fr_tuple_of_class(PyTypeObject *tuple_class, PyObject *items);
