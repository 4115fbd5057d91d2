/* Frozen arrays, strings read from them, and the functions, generators and exceptions that compiled
 * code makes have no owner that keeps the code. The types of the containers tell where they fit. */
#include "python/outliving.h"

#include "frontend/frontend.h"
#include "python/native_type.h"

typedef struct {
    unsigned escapes;
    PyObject *seen; /* a list of the defined types that have been looked into, or NULL */
} Search;

static bool has_room(Search *search, const FrType *type);

static bool is_first_visit(Search *search, PyObject *definition)
{
    for (Py_ssize_t i = 0; search->seen && i < PyList_GET_SIZE(search->seen); i++)
        if (PyList_GET_ITEM(search->seen, i) == definition)
            return false;
    return (search->seen || (search->seen = PyList_New(0))) &&
           PyList_Append(search->seen, definition) == 0;
}

/* An instance's type does not list its fields. If they cannot be had, anything may be there. */
static bool fields_have_room(Search *search, PyObject *definition)
{
    PyObject *fields = is_first_visit(search, definition)
                           ? PyObject_CallMethod(definition, "_hidden_fields", NULL)
                           : NULL;
    const FrType *type = fields ? fr_unwrap_type(fields) : NULL;
    bool has = type ? has_room(search, type) : PyErr_Occurred() != NULL;
    fr_ignore_exception();
    Py_XDECREF(fields);
    return has;
}

static bool may_be_the_codes(unsigned escapes, const FrType *type)
{
    if (type->kind == FR_GENERATOR || type->kind == FR_CAUGHT)
        return true;
    return (escapes & FR_HOLDS_FROZEN) && (type->is_readonly || type->kind == FR_FUNCTION ||
                                           (type == fr_string && (escapes & FR_BORROWS_TEXT)));
}

static bool has_room(Search *search, const FrType *type)
{
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (has_room(search, type->items[i]))
            return true;
    return may_be_the_codes(search->escapes, type) ||
           (type->kind == FR_DEFINED && fields_have_room(search, type->object)) ||
           (type->item && has_room(search, type->item));
}

/* Python's generator keeps its maker, but what it yields may be stored by other code. */
static bool is_shared_with_room(Search *search, const FrType *type)
{
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (is_shared_with_room(search, type->items[i]))
            return true;
    return type->kind != FR_TUPLE && type->holds_shared &&
           has_room(search, type->kind == FR_GENERATOR ? type->item : type);
}

bool fr_may_be_outlived(const FrSpecialization *made)
{
    Search search = {made->compiled.escapes, NULL};
    bool may = ((search.escapes & FR_HOLDS_FROZEN) && (search.escapes & FR_SHOWS_CONTAINER)) ||
               is_shared_with_room(&search, made->typed.result);
    for (uint32_t i = 0; i < made->nparams && !may; i++)
        may = is_shared_with_room(&search, made->typed.params[i]);
    Py_XDECREF(search.seen);
    return may;
}
