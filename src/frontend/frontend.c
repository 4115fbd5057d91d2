#include "frontend/frontend.h"

#include "frontend/machine.h"

typedef struct {
    FrArena *arena;
    bool is_library;
    FrMachine machine;
} Job;

static void describe_source(FrMachine *m, FrSource *source, const PyCodeObject *code)
{
    source->file = fr_text_of(m, code->co_filename);
    source->function = m->fn->name = fr_text_of(m, code->co_name);
    source->first_line = (uint32_t)code->co_firstlineno;
    m->span = (FrSpan){.source = source, .line = source->first_line};
}

static void add_params(FrMachine *m, const FrFrame *frame)
{
    uint32_t count = fr_named_params(frame->code) + !!(frame->code->co_flags & CO_VARARGS);
    for (uint32_t i = 0; i < count; i++) {
        FrSymbol *symbol = frame->symbols[i];
        FrRef param = fr_add_param(m->fn, NULL);
        fr_inst(m->fn, param)->name = symbol->variable.name;
        symbol->is_used = true;
        fr_ssa_write(m->ssa, 0, &symbol->variable, param);
    }
}

static void translate(void *context)
{
    Job *job = context;
    FrMachine *m = &job->machine;
    FrSource *source = FR_NEW(job->arena, FrSource, 1);
    source->is_library = job->is_library;
    m->fn = fr_new_func(job->arena, "", source);
    m->block = fr_new_block(m->fn);

    /* Looking up a global can run Python, which may replace the function's code. */
    PyCodeObject *code = (PyCodeObject *)fr_keep_object(m, Py_NewRef(m->function->func_code));
    if (m->failed)
        return;
    describe_source(m, source, code);
    m->fn->is_generator = code->co_flags & CO_GENERATOR;
    m->ssa = fr_ssa_begin(&m->scratch, m->fn);
    FrFrame *frame = fr_new_frame(m, code);
    for (int i = 0; i < code->co_nfreevars; i++)
        frame->symbols[fr_first_free(code) + i]->cell =
            PyTuple_GET_ITEM(m->function->func_closure, i);
    add_params(m, frame);
    fr_run_frame(m, frame);
    if (!m->failed)
        fr_ssa_finish(m->ssa, Py_False, Py_True);
}

FrFunc *fr_translate(FrArena *arena, PyObject *function, bool is_library, uint32_t longest_tuple,
                     PyObject *keep)
{
    if (!PyFunction_Check(function)) {
        PyErr_Format(PyExc_TypeError, "only a Python function can be compiled, not '%s'",
                     Py_TYPE(function)->tp_name);
        return NULL;
    }
    Job job = {
        arena,
        is_library,
        {.function = (PyFunctionObject *)function, .keep = keep, .longest_tuple = longest_tuple}};
    bool had_memory = fr_guarded(translate, &job);
    fr_arena_free(&job.machine.scratch);
    if (!had_memory)
        PyErr_NoMemory();
    return had_memory && !job.machine.failed ? job.machine.fn : NULL;
}
