/* Any text gives either types, or a message about a part of that text. */
#include <assert.h>
#include <string.h>

#include "types/signature.h"

typedef struct {
    FrArena arena;
    const char *text;
    size_t size;
} Input;

static void check_type(const FrType *type)
{
    assert(strlen(type->name) > 0 && type->plain && type->ndim <= FR_MAX_RANK);
    for (uint32_t i = 0; i < type->nparts; i++)
        assert(type->parts[i]->nparts == 1);
}

static void parse(void *context)
{
    Input *input = context;
    FrSignature signature;
    FrSignatureError error = {0};
    if (!fr_parse_signature(&input->arena, input->text, input->size, &signature, &error)) {
        assert(strlen(error.message) > 0 && (!error.help || strlen(error.help) > 0));
        assert(error.start <= error.end && error.end <= input->size);
        return;
    }
    assert(!signature.is_lone_type || (signature.result && signature.nparams == 0));
    if (signature.result)
        check_type(signature.result);
    for (uint32_t i = 0; i < signature.nparams; i++)
        check_type(signature.params[i]);
}

int LLVMFuzzerTestOneInput(const char *text, size_t size)
{
    Input input = {.text = text, .size = size};
    assert(fr_guarded(parse, &input));
    fr_arena_free(&input.arena);
    return 0;
}
