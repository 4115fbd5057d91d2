#define NO_IMPORT_UFUNC
#include "python/ufunc_loop.h"

#include <fenv.h>

#include "base/stopwatch.h"
#include "python/services.h"
#include "python/specialization.h"
#include "python/ufunc_flags.h"

enum { CHUNKS_PER_THREAD = 8 };
/* Less work than this does not repay waking threads. */
static const double LEAST_SHARED_SECONDS = 20e-6;

typedef struct Form Form;
struct Form {
    Form *next;
    const FrCompiled *code;
    _Atomic double seconds_per_unit; /* when it last ran; 0 before that */
    char pattern[];
};

typedef struct {
    NpyAuxData base;
    FrLoopSettings settings;
    _Atomic(Form *) forms; /* it only grows, under the GIL */
    FrOperandItem items[];
} Loop;

typedef struct {
    Loop *loop;
    char *const *data;
    const npy_intp *dimensions, *steps;
} Call;

/* Patterns */

static npy_intp core_extent(const Call *call, int operand, int axis)
{
    const PyUFuncObject *ufunc = call->loop->settings.ufunc;
    return call->dimensions[1 + ufunc->core_dim_ixs[ufunc->core_offsets[operand] + axis]];
}

static npy_intp core_step(const Call *call, int operand, int axis)
{
    const PyUFuncObject *ufunc = call->loop->settings.ufunc;
    return call->steps[ufunc->nargs + ufunc->core_offsets[operand] + axis];
}

static int core_rank(const PyUFuncObject *ufunc, int operand)
{
    return ufunc->core_enabled ? ufunc->core_num_dims[operand] : 0;
}

static bool is_dense(const Call *call, int operand)
{
    const PyUFuncObject *ufunc = call->loop->settings.ufunc;
    npy_intp size = call->loop->items[operand].size;
    if (!ufunc->core_enabled)
        return call->dimensions[0] == 1 || call->steps[operand] == size;
    for (int axis = core_rank(ufunc, operand); axis-- > 0;) {
        npy_intp extent = core_extent(call, operand, axis);
        if (extent > 1 && core_step(call, operand, axis) != size)
            return false;
        size *= extent;
    }
    return true;
}

static bool is_output(const Call *call, int operand)
{
    int out = call->loop->settings.ufunc->nin;
    return call->data[operand] == call->data[out] && call->steps[operand] == call->steps[out] &&
           call->loop->items[operand].dtype == call->loop->items[out].dtype;
}

/* Where vectors cannot help, one form serves for all strides. */
static void refine_for_items(const Call *call, char *pattern)
{
    int out = call->loop->settings.ufunc->nin;
    if (out == 2 && call->steps[out] == 0 && is_output(call, 0) && !is_output(call, 1)) {
        pattern[0] = 'O';
        pattern[out] = 'S';
        return;
    }
    bool is_regular = pattern[out] == 'C';
    for (int i = 0; i < out; i++) {
        if (call->steps[i] == 0)
            pattern[i] = 'S';
        else if (is_output(call, i))
            pattern[i] = 'O';
        is_regular &= pattern[i] != 'A';
    }
    if (!is_regular)
        memset(pattern, 'A', (size_t)out + 1);
}

static Form *find_form(const Loop *loop, const char *pattern)
{
    Form *form = atomic_load_explicit(&loop->forms, memory_order_acquire);
    while (form && strcmp(form->pattern, pattern) != 0)
        form = form->next;
    return form;
}

static Form *compile_form(Loop *loop, const char *pattern)
{
    PyObject *made = PyObject_CallFunction(loop->settings.compile, "s", pattern);
    Form *form = NULL;
    if (made && !Py_IS_TYPE(made, &fr_specialization_class))
        PyErr_Format(PyExc_TypeError, "expected a specialisation, not %R", made);
    else if (made && fr_is_invocable((FrSpecialization *)made) &&
             !(form = calloc(1, sizeof *form + strlen(pattern) + 1)))
        PyErr_NoMemory();
    if (form) {
        form->code = &((FrSpecialization *)made)->compiled;
        memcpy(form->pattern, pattern, strlen(pattern) + 1);
        form->next = loop->forms;
        loop->forms = form;
    }
    Py_XDECREF(made);
    return form;
}

static Form *form_for(const Call *call)
{
    Loop *loop = call->loop;
    int count = loop->settings.ufunc->nargs;
    char pattern[NPY_MAXARGS + 1] = {0};
    for (int i = 0; i < count; i++)
        pattern[i] = is_dense(call, i) ? 'C' : 'A';
    if (loop->settings.maps_items && call->dimensions[0] > 1)
        refine_for_items(call, pattern);
    Form *form = find_form(loop, pattern);
    if (form)
        return form;

    /* NumPy would report the compiler's own floating-point exceptions. */
    fexcept_t flags;
    fegetexceptflag(&flags, FE_ALL_EXCEPT);
    PyGILState_STATE gil = PyGILState_Ensure();
    form = compile_form(loop, pattern);
    PyGILState_Release(gil);
    fesetexceptflag(&flags, FE_ALL_EXCEPT);
    return form;
}

/* Running */

static FrFault *run_items(const Call *call, const Form *form, npy_intp start, npy_intp stop)
{
    const PyUFuncObject *ufunc = call->loop->settings.ufunc;
    int last = ufunc->nargs - 1;
    int ncore = ufunc->core_enabled ? ufunc->core_offsets[last] + core_rank(ufunc, last) : 0;
    FrSlot arguments[4 * ufunc->nargs + 2 * ncore], no_result;
    FrSlot *slot = arguments;
    for (int i = 0; i <= last; i++) {
        int rank = core_rank(ufunc, i);
        (slot++)->pointer = NULL;
        (slot++)->pointer = call->data[i] + start * call->steps[i];
        (slot++)->i64 = stop - start;
        for (int axis = 0; axis < rank; axis++)
            (slot++)->i64 = core_extent(call, i, axis);
        (slot++)->i64 = call->steps[i];
        for (int axis = 0; axis < rank; axis++)
            (slot++)->i64 = core_step(call, i, axis);
    }
    return form->code->entry(arguments, &no_result);
}

typedef struct {
    const Call *call;
    const Form *form;
    int64_t nchunks;
    _Atomic int flags; /* each thread has its own */
    _Atomic int64_t nanoseconds;
} Job;

static FrFault *run_chunk(const FrSlot *captures, int64_t chunk)
{
    Job *job = captures->pointer;
    npy_intp count = job->call->dimensions[0];
    npy_intp share = count / job->nchunks, spare = count % job->nchunks;
    npy_intp start = chunk * share + (chunk < spare ? chunk : spare);
    if (fr_rt_thread_id() != 0 && job->nchunks > 1)
        feclearexcept(FE_ALL_EXCEPT);
    double began = fr_now();
    FrFault *fault = run_items(job->call, job->form, start, start + share + (chunk < spare));
    job->nanoseconds += (int64_t)((fr_now() - began) * 1e9);
    job->flags |= fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
    return fault;
}

static intptr_t lowest_byte(const Call *call, int operand)
{
    npy_intp reach = call->steps[operand] * (call->dimensions[0] - 1);
    return (intptr_t)call->data[operand] + (reach < 0 ? reach : 0);
}

static intptr_t end_of_bytes(const Call *call, int operand)
{
    return lowest_byte(call, operand) + labs(call->steps[operand]) * (call->dimensions[0] - 1) +
           call->loop->items[operand].size;
}

/* Might one step's item of `x` be another step's of `y`? */
static bool crosses_steps(const Call *call, int x, int y)
{
    if (end_of_bytes(call, x) <= lowest_byte(call, y) ||
        end_of_bytes(call, y) <= lowest_byte(call, x))
        return false;
    /* The same items are safe, and so are two columns of one array. */
    intptr_t gap = (intptr_t)call->data[y] - (intptr_t)call->data[x], step = labs(call->steps[x]);
    return call->steps[x] != call->steps[y] || gap + call->loop->items[y].size > step ||
           call->loop->items[x].size - gap > step;
}

/* `reduce` and `accumulate` read what the step before wrote. And NumPy makes no copy of an input
 * that a loop in order would read before overwriting it. */
static bool must_run_in_order(const Call *call)
{
    const PyUFuncObject *ufunc = call->loop->settings.ufunc;
    for (int i = 0; i < ufunc->nargs; i++) {
        bool is_written = i >= ufunc->nin || ufunc->op_flags[i] & NPY_ITER_READWRITE;
        if (is_written && call->steps[i] == 0)
            return true;
        for (int other = 0; is_written && other < ufunc->nargs; other++)
            if (other != i && crosses_steps(call, i, other))
                return true;
    }
    return false;
}

static double units_of_work(const Call *call)
{
    const PyUFuncObject *ufunc = call->loop->settings.ufunc;
    double units = 1;
    for (int i = 0; i <= (ufunc->core_enabled ? ufunc->core_num_dim_ix : 0); i++)
        units *= (double)call->dimensions[i] + 1;
    return units;
}

static FrFault *run_shared(const Call *call, Form *form)
{
    double units = units_of_work(call), cost = form->seconds_per_unit;
    Job job = {.call = call, .form = form, .nchunks = 1};
    if (cost == 0 || cost * units >= LEAST_SHARED_SECONDS)
        job.nchunks = fr_rt_chunks(call->dimensions[0], 1, CHUNKS_PER_THREAD, INT64_MAX);
    FrSlot captures = {.pointer = &job};
    FrFault *fault = NULL;
    if (job.nchunks == 1 && !form->code->uses_threads) {
        fault = run_chunk(&captures, 0);
    } else {
        PyThreadState *thread = PyGILState_Check() ? PyEval_SaveThread() : NULL;
        fault = fr_rt_parallel(run_chunk, &captures, job.nchunks);
        if (thread)
            PyEval_RestoreThread(thread);
        feraiseexcept(job.flags);
    }
    atomic_store_explicit(&form->seconds_per_unit, (double)job.nanoseconds * 1e-9 / units,
                          memory_order_relaxed);
    return fault;
}

static FrFault *run(const Call *call, Form *form)
{
    npy_intp count = call->dimensions[0];
    if (call->loop->settings.is_parallel && count > 1 && !must_run_in_order(call))
        return run_shared(call, form);
    /* A task may need the GIL, to print. */
    bool lets_go = form->code->uses_threads && PyGILState_Check();
    PyThreadState *thread = lets_go ? PyEval_SaveThread() : NULL;
    FrFault *fault = run_items(call, form, 0, count);
    if (thread)
        PyEval_RestoreThread(thread);
    return fault;
}

/* A reduction runs as scalar code, and its result need not show what happened on the way. */
static bool are_flags_doubted(const Call *call)
{
    const FrLoopSettings *settings = &call->loop->settings;
    if (!settings->maps_items)
        return settings->has_branches;
    return call->dimensions[0] == 1 || call->steps[settings->ufunc->nin] != 0;
}

int fr_run_ufunc_loop(PyArrayMethod_Context *Py_UNUSED(context), char *const *data,
                      const npy_intp *dimensions, const npy_intp *strides, NpyAuxData *auxiliary)
{
    Loop *loop = (Loop *)auxiliary;
    Call call = {loop, data, dimensions, strides};
    if (dimensions[0] == 0)
        return 0;
    Form *form = form_for(&call);
    if (!form)
        return -1;
    bool is_doubted = are_flags_doubted(&call);
    int before = is_doubted ? fr_reported_flags() : 0;
    FrFault *fault = run(&call, form);
    fr_rt_trim_spares();
    if (fault) {
        PyGILState_STATE gil = PyGILState_Ensure();
        fr_raise_fault(fault);
        PyGILState_Release(gil);
        return -1;
    }
    FrItemwise items = {loop->settings.ufunc->nin, dimensions[0], loop->items, data, strides};
    bool takes_one_branch = loop->settings.maps_items && dimensions[0] == 1;
    bool can_vouch = takes_one_branch || !loop->settings.has_branches;
    if (is_doubted)
        fr_clear_unfounded_flags(before, can_vouch ? &items : NULL);
    return 0;
}

/* Making */

/* The capsule owns the loop, so NumPy's uses of it free and copy nothing. */
static void keep_loop(NpyAuxData *Py_UNUSED(loop))
{
}

static NpyAuxData *share_loop(NpyAuxData *loop)
{
    return loop;
}

static void free_loop(PyObject *capsule)
{
    Loop *loop = PyCapsule_GetPointer(capsule, NULL);
    for (Form *form; (form = loop->forms);) {
        loop->forms = form->next;
        free(form);
    }
    free(loop);
}

PyObject *fr_new_ufunc_loop(FrLoopSettings settings, PyArray_Descr *const *dtypes)
{
    int count = settings.ufunc->nargs;
    Loop *loop = calloc(1, sizeof *loop + (size_t)count * sizeof *loop->items);
    if (!loop)
        return PyErr_NoMemory();
    loop->base = (NpyAuxData){.free = keep_loop, .clone = share_loop};
    loop->settings = settings;
    for (int i = 0; i < count; i++)
        loop->items[i] = (FrOperandItem){dtypes[i], dtypes[i]->type_num, dtypes[i]->elsize};
    PyObject *capsule = PyCapsule_New(loop, NULL, free_loop);
    if (!capsule)
        free(loop);
    return capsule;
}
