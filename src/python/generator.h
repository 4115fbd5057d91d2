/* Python's iterator over a compiled generator. */
#pragma once

#include "python/specialization.h"

typedef struct {
    PyObject ob_base;
    FrGenerator *generator; /* one reference */
    const FrType *type;
    FrSpecialization *maker; /* keeps alive the objects that `type` names */
} FrGeneratorObject;

extern PyTypeObject fr_generator_class;

/* Borrows the generator, which `maker` has returned. */
PyObject *fr_box_generator(FrSpecialization *maker, FrGenerator *generator);
