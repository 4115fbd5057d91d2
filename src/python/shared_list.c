#include "python/shared_list.h"

#include "python/native_type.h"
#include "python/values.h"

PyObject *fr_box_shared_list(const FrType *type, FrList *list)
{
    FrSharedList *self = (FrSharedList *)PyType_GenericAlloc(&fr_shared_list_class, 0);
    if (!self)
        return NULL;
    fr_rt_retain(&list->owner);
    self->list = list;
    self->type = type;
    if (!(self->native_type = fr_wrap_type(type)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void deallocate(PyObject *object)
{
    FrSharedList *self = (FrSharedList *)object;
    fr_rt_release(&self->list->owner);
    Py_XDECREF(self->native_type);
    Py_TYPE(self)->tp_free(self);
    fr_tidy_up();
}

PyTypeObject fr_shared_list_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.SharedList",
    .tp_basicsize = sizeof(FrSharedList),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = deallocate,
};
