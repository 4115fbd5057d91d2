#include "base/diag.h"

FrDiag *fr_diag(FrArena *arena, FrDiagKind kind, const char *format, ...)
{
    FrDiag *diag = FR_NEW(arena, FrDiag, 1);
    va_list args;
    va_start(args, format);
    *diag = (FrDiag){.kind = kind, .message = fr_vformat(arena, format, args), .arena = arena};
    va_end(args);
    return diag;
}

void fr_label(FrDiag *diag, FrSpan span, const char *text)
{
    FrLabel label = {span, text ? fr_strdup(diag->arena, text) : NULL};
    FR_PUSH(diag->arena, diag->labels, label);
}

void fr_help(FrDiag *diag, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diag->help = fr_vformat(diag->arena, format, args);
    va_end(args);
}

FrDiag *fr_diag_at_call(FrArena *arena, const FrDiag *diag, FrSpan call)
{
    FrDiag *copy = fr_diag(arena, diag->kind, "%s", diag->message);
    copy->is_final = diag->is_final;
    if (diag->help)
        fr_help(copy, "%s", diag->help);
    if (diag->missing)
        copy->missing = fr_strdup(arena, diag->missing);
    FR_EACH (label, diag->labels)
        if (!label->span.source->is_library)
            fr_label(copy, label->span, label->text);
    FR_EACH (caller, diag->callers)
        FR_PUSH(arena, copy->callers, *caller);
    if (copy->labels.n == 0)
        fr_label(copy, call, NULL);
    else if (!call.source->is_library)
        FR_PUSH(arena, copy->callers, call);
    return copy;
}
