/* The data that compiled code shares with the runtime and the host. */
#pragma once

#include <stdatomic.h>

#include "base/diag.h"

/* One part of a value, at the start of the slot in its own width. A bool is one byte. */
typedef union {
    int64_t i64;
    uint64_t u64;
    int32_t i32;
    int16_t i16;
    int8_t i8;
    uint8_t u8;
    double f64;
    float f32;
    void *pointer;
} FrSlot;

typedef enum {
    FR_OWNS_BUFFER, /* data at FR_DATA_OFFSET */
    FR_OWNS_LIST,
    FR_OWNS_TABLE,
    FR_OWNS_NOTHING, /* stands for `base`, a host object that outlives the call */
    FR_OWNS_OBJECT,  /* the same, counted, and with a reference to `base` */
    FR_OWNS_DEVICE_MEMORY,
    FR_OWNS_GENERATOR,
    FR_OWNS_FAULT, /* a copy of one, which follows the owner */
} FrOwnerKind;

typedef struct {
    _Atomic int64_t references;
    FrOwnerKind kind;
    uint32_t size_class; /* the allocator's */
    void *base;
} FrOwner;

enum { FR_DATA_OFFSET = 32 };

/* Each record is `nslots` slots, of which the first `nowners` hold references. */
typedef struct {
    FrOwner owner;
    int64_t length, capacity;
    FrSlot *records;
    int64_t nslots, nowners;
} FrList;

/* An exception on its way to the caller. The compiler makes one for each place that can fail; if
 * its arguments have parts, failing makes a copy that holds their values. */
typedef struct FrFault {
    void *exception_class;          /* a host object, or NULL for a built-in class: */
    const char *builtin;            /* "ValueError" and so on */
    const struct FrType *arguments; /* a tuple, or NULL for none */
    const char *format;             /* if set, the one argument is format.format(*arguments) */
    FrSpan span;                    /* its source may be NULL */
    FrList *values;                 /* in a copy: one record */
    char *detail;                   /* in a copy: more for the message, or NULL */
    bool holds_exception;           /* the one value is the owner of the host's exception object */
    bool is_interrupt;              /* a signal's handler raised it */
    struct FrFault *cause;          /* in a copy: what it was raised from, or NULL */
} FrFault;

/* Arguments are borrowed, and results owned. */
typedef FrFault *FrEntry(const FrSlot *arguments, FrSlot *results);
typedef FrFault *FrTask(const FrSlot *captures, int64_t chunk);

/* Runs a generator to its next item. If there is one, it sets out[0] and puts the item's parts,
 * owned, after that. With FR_CLOSING set it raises GeneratorExit where it stopped instead. */
typedef FrFault *FrResume(FrSlot *frame, FrSlot *out);

/* The slots of a frame. The function's arguments, owned, and what it saves come after these. */
enum { FR_STATE, FR_CLOSING, FR_FRAME_HEAD };
/* Any other state is a place where it stopped. */
enum { FR_FINISHED = -1, FR_UNSTARTED };

typedef struct {
    FrOwner owner;
    FrResume *resume;
    FrOwner *code; /* keeps `resume` alive, once the host has seen the generator */
    bool is_running;
    FrSlot frame[];
} FrGenerator;
