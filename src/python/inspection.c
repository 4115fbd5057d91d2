#include "python/inspection.h"

#include "infer/annotate.h"
#include "lower/call.h"
#include "python/values.h"

static const char *describe_constant(FrArena *arena, void *object)
{
    enum { LONGEST = 60 };
    char text[4 * LONGEST + 4] = "...";
    PyObject *full = PyObject_Repr(object);
    PyObject *start = full ? PyUnicode_Substring(full, 0, LONGEST) : NULL;
    const char *utf8 = start ? PyUnicode_AsUTF8(start) : NULL;
    if (utf8)
        snprintf(text, sizeof text, "%s%s", utf8, PyUnicode_GetLength(full) > LONGEST ? "..." : "");
    PyErr_Clear();
    Py_XDECREF(start);
    Py_XDECREF(full);
    return fr_strdup(arena, text);
}

typedef struct {
    const FrTyped *typed;
    bool with_types;
    FrArena arena;
    FrAnnotations all;
} Job;

static void annotate(void *context)
{
    Job *job = context;
    job->all = fr_annotate(&job->arena, job->typed, job->with_types, describe_constant);
}

PyObject *fr_get_annotations(FrSpecialization *self, PyObject *with_types)
{
    Job job = {.typed = &self->typed, .with_types = with_types == Py_True};
    if (job.with_types && self->typed.state != FR_TYPED)
        return PyErr_Format(PyExc_RuntimeError, "the function has not been typed");
    PyObject *all = fr_run_guarded(annotate, &job) ? PyTuple_New(job.all.n) : NULL;
    for (uint32_t i = 0; all && i < job.all.n; i++)
        fr_fill_tuple(&all, i, Py_BuildValue("Is", job.all.at[i].line, job.all.at[i].text));
    fr_arena_free(&job.arena);
    return all;
}

static void print_line(const char *line)
{
    PySys_FormatStdout("%s\n", line);
}

PyObject *fr_trace_types(FrSpecialization *self, PyObject *Py_UNUSED(ignored))
{
    self->typed.trace = print_line;
    Py_RETURN_NONE;
}

PyObject *fr_rule_names(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    PyObject *names = PyList_New(0);
    for (size_t i = 0; fr_rule_table(i); i++) {
        for (const FrRule *rule = fr_rule_table(i); names && rule->name; rule++) {
            PyObject *name = PyUnicode_FromString(rule->name);
            if (!name || PyList_Append(names, name) < 0)
                Py_CLEAR(names);
            Py_XDECREF(name);
        }
    }
    return names;
}
