/* The names that a signature may use, and what they mean. Private to this folder. */
#pragma once

#include <string.h>

#include "base/vec.h"
#include "types/signature.h"

typedef struct {
    const char *start;
    uint32_t size;
} FrWord;

static inline bool fr_word_is(FrWord word, const char *text)
{
    return strlen(text) == word.size && memcmp(word.start, text, word.size) == 0;
}

typedef enum {
    FR_A_TYPE,
    FR_A_TYPE_LIST,
    FR_A_NUMBER,
    FR_A_TRUTH,
    FR_A_STRING,
    FR_A_SIGNATURE, /* gives `types`, the result first */
    FR_A_CONSTANT,  /* gives its `type` */
} FrArgumentKind;

typedef FR_VEC(const FrType *) FrTypeList;

/* One argument of a type's constructor. It is zero if it was left out. */
typedef struct {
    FrWord text; /* as written, with a string's quotes */
    const FrType *type;
    FrTypeList types;
    uint32_t number; /* a truth is 0 or 1 */
} FrArgument;

typedef struct {
    const char *message;
    FrWord at;
} FrComplaint;

enum { FR_MOST_ARGUMENTS = 6 };

typedef struct {
    const char *name;
    const char *example;
    const FrType *(*build)(const FrArgument *arguments,
                           FrComplaint *complaint); /* NULL: complains */
    unsigned nrequired;
    struct {
        const char *name; /* NULL after the last */
        FrArgumentKind kind;
    } params[FR_MOST_ARGUMENTS + 1];
} FrConstructor;

/* Each gives NULL if there is none. */
const FrType *fr_named_type(FrWord name);
const FrConstructor *fr_named_constructor(FrWord name);
const char *fr_nearest_type_name(FrWord name);

/* Why there is no such array, or NULL if there is. */
const char *fr_array_problem(const FrType *item, uint32_t ndim);

/* Whether the word is "C", "F" or "A". */
bool fr_named_layout(FrWord name, FrLayout *layout);
