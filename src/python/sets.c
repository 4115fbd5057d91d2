/* A set argument is copied for the call, and what the call changes is copied back. Meanwhile the
 * copy's `base` is the set. */
#include "python/native_type.h"
#include "python/tables.h"
#include "types/lifetime.h"
#include "types/tables.h"

static const FrType *refuse(PyObject *reason)
{
    Py_XDECREF(FR_ASK_HOST("refuse", "(N)", reason));
    return NULL;
}

static bool is_live(const setentry *entry)
{
    return entry->key && entry->hash != -1;
}

const FrType *fr_type_of_set(PyObject *object)
{
    const PySetObject *set = (PySetObject *)object;
    const FrType *common = NULL;
    for (Py_ssize_t i = 0; i <= set->mask; i++) {
        if (!is_live(&set->table[i]))
            continue;
        PyObject *key = Py_NewRef(set->table[i].key);
        const FrType *type = fr_typeof(key);
        fr_retain_type(type);
        Py_DECREF(key);
        if (!fr_hand_over_type(type))
            return NULL;
        if (common && type != common)
            return refuse(PyUnicode_FromFormat("a set's items cannot be both %s and %s",
                                               common->name, type->name));
        common = type;
    }
    if (!common)
        return refuse(PyUnicode_FromString("the item type of an empty set is not known"));
    if (fr_unhashable_part(common))
        return refuse(PyUnicode_FromFormat("a set of %s is not supported", common->name));
    return fr_table_type(FR_SET, common);
}

static bool add_keys(PyObject *set, const FrType *type, const FrTable *table)
{
    FR_EACH_RECORD (record, table) {
        PyObject *key = fr_box(type->item, record + 1);
        bool is_added = key && PySet_Add(set, key) == 0;
        Py_XDECREF(key);
        if (!is_added)
            return false;
    }
    return true;
}

PyObject *fr_box_set(const FrType *type, const FrTable *set)
{
    if (set->owner.base)
        return Py_NewRef(set->owner.base);
    PyObject *made = PySet_New(NULL);
    if (made && !add_keys(made, type, set))
        Py_CLEAR(made);
    return made;
}

typedef struct {
    FrTable *table;
    Py_ssize_t position;
    int64_t hash;
} Placing;

static bool place(void *context, const FrSlot *key)
{
    Placing *placing = context;
    placing->hash = fr_put_in_set(placing->table, placing->position, key);
    return true;
}

/* Each key keeps its place, so that loops meet the keys in the interpreter's order. */
static bool copy_places(FrTable *table, const FrType *type, const PySetObject *set)
{
    if (!fr_resize_set(table, set->mask))
        return PyErr_NoMemory();
    bool hashes_agree = true;
    for (Py_ssize_t i = 0; i <= set->mask && set->mask < table->length; i++) {
        setentry entry = set->table[i];
        Placing placing = {table, i, 0};
        if (entry.key && !is_live(&entry))
            fr_put_in_set(table, i, NULL);
        if (!is_live(&entry))
            continue;
        Py_INCREF(entry.key);
        bool is_placed = fr_with_parts(type->item, entry.key, place, &placing);
        Py_DECREF(entry.key);
        if (!is_placed)
            return false;
        hashes_agree &= placing.hash == entry.hash;
    }
    return hashes_agree || fr_resize_set(table, set->mask) || PyErr_NoMemory();
}

typedef struct {
    FrTable *table;
    PyObject *set;
    const FrType *type;
    uint64_t changes;
} Loan;

static const Loan *loan_at(PyObject *lent, Py_ssize_t index)
{
    return (const Loan *)PyBytes_AS_STRING(PyList_GET_ITEM(lent, index));
}

static bool record_loan(PyObject **lent, Loan loan)
{
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)&loan, sizeof loan);
    bool is_recorded =
        bytes && (*lent || (*lent = PyList_New(0))) && PyList_Append(*lent, bytes) == 0;
    Py_XDECREF(bytes);
    if (is_recorded) {
        fr_rt_retain(&loan.table->owner);
        loan.table->owner.base = Py_NewRef(loan.set);
    }
    return is_recorded;
}

FrTable *fr_lend_set(PyObject **lent, const FrType *type, PyObject *set)
{
    for (Py_ssize_t i = 0; *lent && i < PyList_GET_SIZE(*lent); i++) {
        const Loan *loan = loan_at(*lent, i);
        if (loan->set == set) {
            fr_rt_retain(&loan->table->owner);
            return loan->table;
        }
    }
    FrTable *table = fr_new_table_of(type);
    if (table && copy_places(table, type, (PySetObject *)set) &&
        record_loan(lent, (Loan){table, set, type, table->changes}))
        return table;
    fr_rt_release((FrOwner *)table);
    return NULL;
}

bool fr_reflect_sets(PyObject *lent)
{
    PyObject *pending = PyErr_Occurred() ? fr_take_exception() : NULL;
    bool is_reflected = true;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(lent); i++) {
        const Loan *loan = loan_at(lent, i);
        loan->table->owner.base = NULL;
        if (is_reflected && loan->table->changes != loan->changes)
            is_reflected =
                PySet_Clear(loan->set) == 0 && add_keys(loan->set, loan->type, loan->table);
        fr_rt_release(&loan->table->owner);
        Py_DECREF(loan->set);
    }
    Py_DECREF(lent);
    if (pending)
        fr_restore_exception(pending);
    return is_reflected;
}
