/* A function for one list of parameter types: its typed IR and, once called from Python, its code.
 */
#pragma once

#include "python/core.h"

#include "driver/driver.h"

typedef struct {
    PyObject ob_base;
    FrTyped typed; /* its handle is this object */
    FrCompiled compiled;
    uint32_t nparams, nparts, nowners; /* over all parameters */
    bool may_store_arguments;          /* somewhere that outlives the call */
    bool releases_gil;
    FrStopwatch front_end;
    PyObject *keep;  /* a list of what the IR refers to, callees included */
    FrMap constants; /* FrConstant * by object, and PyObject * by object and attribute */
} FrSpecialization;

extern PyTypeObject fr_specialization_class;
extern const FrHost fr_python_host;

/* Raises unless fr_call_compiled may be used. */
bool fr_is_invocable(const FrSpecialization *self);
/* Needs a value for each parameter that converts to its type. */
PyObject *fr_call_compiled(FrSpecialization *self, PyObject *const *values);

/* Raises if it is being compiled. */
bool fr_is_idle(const FrSpecialization *self);
/* Raises what a status other than FR_OK stands for. */
PyObject *fr_raise_status(FrSpecialization *self, FrStatus status);
