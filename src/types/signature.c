/* Recursive descent over:
 *
 *   signature = "(" types ")" | type "(" types ")" | type "," types | type
 *   type      = {module "."} name ["(" arguments ")"] ["[" axes "]"]
 *   axes      = nothing | "(" ")" | slices | layouts
 */
#include "types/signature.h"

#include "base/spelling.h"
#include "types/vocabulary.h"

enum { LONGEST_QUOTED = 40 }; /* bytes of the user's text that a message repeats */

/* Any other token is one character, and its kind is that byte. */
enum { END = 256, NAME, NUMBER, STRING };

typedef struct {
    int kind;
    FrWord text;
} Token;

typedef struct {
    FrArena *arena;
    const char *start, *end;
    Token token;
    const char *taken; /* the end of the previous token */
    unsigned depth;
    FrSignatureError *error;
} Parser;

/* Not <ctype.h>, whose answers depend on the locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Bytes beyond ASCII count as letters, so no token ends inside a character. */
static bool is_name_byte(char c)
{
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           (unsigned char)c >= 0x80;
}

static const char *skip(const char *at, const char *end, bool (*matches)(char))
{
    while (at < end && matches(*at))
        at++;
    return at;
}

static Token make_token(int kind, const char *start, const char *end)
{
    return (Token){kind, {start, (uint32_t)(end - start)}};
}

static Token next_token(const Parser *p)
{
    const char *at = skip(p->token.text.start + p->token.text.size, p->end, is_space);
    if (at == p->end)
        return make_token(END, at, at);
    if (is_digit(*at))
        return make_token(NUMBER, at, skip(at, p->end, is_digit));
    if (is_name_byte(*at))
        return make_token(NAME, at, skip(at, p->end, is_name_byte));
    const char *closing =
        *at == '\'' || *at == '"' ? memchr(at + 1, *at, (size_t)(p->end - at - 1)) : NULL;
    return closing ? make_token(STRING, at, closing + 1) : make_token(*at, at, at + 1);
}

static FrWord take(Parser *p)
{
    FrWord text = p->token.text;
    p->taken = text.start + text.size;
    p->token = next_token(p);
    return text;
}

static bool accept(Parser *p, int kind)
{
    if (p->token.kind != kind)
        return false;
    take(p);
    return true;
}

static FrWord taken_since(const Parser *p, const char *start)
{
    return (FrWord){start, (uint32_t)(p->taken - start)};
}

/* The word in quotes, cut short between characters if it is long. */
static const char *quoted(const Parser *p, FrWord word)
{
    uint32_t size = word.size > LONGEST_QUOTED ? LONGEST_QUOTED : word.size;
    while (size > 0 && size < word.size && ((unsigned char)word.start[size] & 0xc0U) == 0x80)
        size--;
    return fr_format(p->arena, "'%.*s%s'", (int)size, word.start, size < word.size ? "..." : "");
}

static bool fail(Parser *p, FrWord at, const char *message, const char *help)
{
    uint32_t start = (uint32_t)(at.start - p->start);
    *p->error = (FrSignatureError){message, help, start, start + at.size};
    return false;
}

static bool fail_expecting(Parser *p, const char *what, const char *help)
{
    const char *ending = p->token.kind == END ? ", but the signature ends here" : "";
    return fail(p, p->token.text, fr_format(p->arena, "expected %s%s", what, ending), help);
}

static bool fail_unknown(Parser *p, const char *what, FrWord name, const char *nearest)
{
    return fail(p, name, fr_format(p->arena, "unknown %s %s", what, quoted(p, name)),
                nearest ? fr_format(p->arena, "did you mean '%s'?", nearest) : NULL);
}

/* After an item of a list: takes the comma, or sees that `closer` is next. */
static bool end_item(Parser *p, int closer)
{
    if (accept(p, ',') || p->token.kind == closer)
        return true;
    return fail_expecting(p, closer == END ? "','" : fr_format(p->arena, "',' or '%c'", closer),
                          NULL);
}

static bool parse_type(Parser *p, const FrType **type);

static bool parse_types(Parser *p, int closer, FrTypeList *types)
{
    while (!accept(p, closer)) {
        const FrType *type = NULL;
        if (!parse_type(p, &type) || !end_item(p, closer))
            return false;
        FR_PUSH(p->arena, *types, type);
    }
    return true;
}

/* Stops growing far above every limit. */
static uint32_t number_of(FrWord digits)
{
    uint32_t number = 0;
    for (uint32_t i = 0; i < digits.size && number < UINT32_MAX / 100; i++)
        number = number * 10 + (uint32_t)(digits.start[i] - '0');
    return number;
}

static bool parse_function(Parser *p, const char *help, FrTypeList *types)
{
    const FrType *result = NULL;
    if (!parse_type(p, &result))
        return false;
    FR_PUSH(p->arena, *types, result);
    return accept(p, '(') ? parse_types(p, ')', types) : fail_expecting(p, "'('", help);
}

/* The tokens of a number such as -1.5e-3 are a sign, digits, a point, a name and so on. */
static bool parse_number(Parser *p, const char *help, const FrType **type)
{
    accept(p, '-');
    *type = accept(p, NUMBER) ? fr_int64 : NULL;
    if (accept(p, '.') && (accept(p, NUMBER) || *type))
        *type = fr_float64;
    if (*type && p->token.kind == NAME && (*p->token.text.start | ' ') == 'e') {
        *type = fr_float64;
        if (take(p).size == 1 && (accept(p, '-') || accept(p, '+')))
            accept(p, NUMBER);
    }
    return *type || fail_expecting(p, "a number, a string, True, False or None", help);
}

static bool parse_constant(Parser *p, const char *help, const FrType **type)
{
    FrWord text = p->token.text;
    if (p->token.kind == STRING)
        *type = fr_string;
    else if (fr_word_is(text, "True") || fr_word_is(text, "False"))
        *type = fr_bool;
    else if (fr_word_is(text, "None"))
        *type = fr_none;
    else
        return parse_number(p, help, type);
    take(p);
    return true;
}

static bool parse_value(Parser *p, FrArgumentKind kind, const char *help, FrArgument *argument)
{
    FrWord text = p->token.text;
    switch (kind) {
    case FR_A_TYPE:
        return parse_type(p, &argument->type);
    case FR_A_TYPE_LIST:
        if (accept(p, '(') || accept(p, '['))
            return parse_types(p, *text.start == '(' ? ')' : ']', &argument->types);
        return fail_expecting(p, "types in parentheses", help);
    case FR_A_SIGNATURE:
        return parse_function(p, help, &argument->types);
    case FR_A_CONSTANT:
        return parse_constant(p, help, &argument->type);
    case FR_A_NUMBER:
        if (!accept(p, NUMBER))
            return fail_expecting(p, "a non-negative integer", help);
        argument->number = number_of(text);
        return true;
    case FR_A_TRUTH:
        argument->number = fr_word_is(text, "True");
        if (!argument->number && !fr_word_is(text, "False"))
            return fail_expecting(p, "True or False", help);
        return accept(p, NAME);
    default:
        return accept(p, STRING) || fail_expecting(p, "a string in quotes", help);
    }
}

static bool parse_keyword(Parser *p, const FrConstructor *constructor, unsigned *index)
{
    FrWord keyword = take(p);
    take(p);
    FrSuggestion suggestion = {.typo = keyword.start, .size = keyword.size};
    for (*index = 0; constructor->params[*index].name; ++*index) {
        if (fr_word_is(keyword, constructor->params[*index].name))
            return true;
        fr_consider_name(&suggestion, constructor->params[*index].name);
    }
    return fail_unknown(p, "keyword", keyword, suggestion.best);
}

static bool parse_arguments(Parser *p, const FrConstructor *constructor, const char *help,
                            FrArgument *arguments)
{
    bool has_keywords = false;
    for (unsigned position = 0; !accept(p, ')'); position++) {
        FrWord first = p->token.text;
        unsigned index = position;
        if (p->token.kind == NAME && next_token(p).kind == '=') {
            has_keywords = true;
            if (!parse_keyword(p, constructor, &index))
                return false;
        } else if (has_keywords || !constructor->params[position].name) {
            return fail_expecting(p, has_keywords ? "a keyword or ')'" : "')'", help);
        }

        FrArgument *argument = &arguments[index];
        if (argument->text.size)
            return fail(p, first, fr_format(p->arena, "%s is given twice", quoted(p, first)), NULL);
        const char *start = p->token.text.start;
        if (!parse_value(p, constructor->params[index].kind, help, argument))
            return false;
        argument->text = taken_since(p, start);
        if (!end_item(p, ')'))
            return false;
    }
    return true;
}

static bool parse_construction(Parser *p, FrWord name, const FrConstructor *constructor,
                               const FrType **type)
{
    const char *help = fr_format(p->arena, "write it like %s", constructor->example);
    FrArgument arguments[FR_MOST_ARGUMENTS] = {0};
    if (!accept(p, '('))
        return fail_expecting(p, "'('", help);
    if (!parse_arguments(p, constructor, help, arguments))
        return false;
    for (unsigned i = 0; i < constructor->nrequired; i++)
        if (!arguments[i].text.size)
            return fail(p, taken_since(p, name.start),
                        fr_format(p->arena, "%s needs its '%s'", constructor->name,
                                  constructor->params[i].name),
                        help);

    FrComplaint complaint = {0};
    *type = constructor->build(arguments, &complaint);
    return *type || fail(p, complaint.at, complaint.message, NULL);
}

static const char axes_help[] = "write it like float64[:, :], float64[:, ::1] or float64[F, F]";

/* A step of 1 on the first axis means F order, and otherwise on the last means C. */
static bool parse_slices(Parser *p, uint32_t *ndim, FrLayout *layout)
{
    bool is_first_dense = false, is_last_dense = false;
    while (!accept(p, ']')) {
        if (!accept(p, ':'))
            return fail_expecting(p, "':' or '::1'", axes_help);
        is_last_dense = accept(p, ':') && p->token.kind == NUMBER;
        if (is_last_dense && number_of(p->token.text) != 1)
            return fail(p, p->token.text, "the only step that a type can have is 1", axes_help);
        if (is_last_dense)
            take(p);
        if ((*ndim)++ == 0)
            is_first_dense = is_last_dense;
        if (!end_item(p, ']'))
            return false;
    }
    *layout = is_last_dense ? FR_LAYOUT_C : FR_LAYOUT_ANY;
    if (is_first_dense)
        *layout = FR_LAYOUT_F;
    return true;
}

static bool parse_layouts(Parser *p, uint32_t *ndim, FrLayout *layout)
{
    while (!accept(p, ']')) {
        FrLayout own;
        if (!fr_named_layout(p->token.text, &own))
            return fail_expecting(p, *ndim ? "C, F or A" : "':', '::1', C, F or A", axes_help);
        if ((*ndim)++ > 0 && own != *layout)
            return fail(p, p->token.text, "every axis must name the same layout", axes_help);
        *layout = own;
        take(p);
        if (!end_item(p, ']'))
            return false;
    }
    return true;
}

static bool parse_axes(Parser *p, uint32_t *ndim, FrLayout *layout)
{
    if (accept(p, '('))
        return (accept(p, ')') || fail_expecting(p, "')'", NULL)) &&
               (accept(p, ']') || fail_expecting(p, "']'", NULL));
    return p->token.kind == NAME ? parse_layouts(p, ndim, layout) : parse_slices(p, ndim, layout);
}

static bool parse_array_suffix(Parser *p, const char *start, const FrType **type)
{
    uint32_t ndim = 0;
    FrLayout layout = FR_LAYOUT_C;
    if (!parse_axes(p, &ndim, &layout))
        return false;
    const char *problem = fr_array_problem(*type, ndim);
    if (problem)
        return fail(p, taken_since(p, start), problem, NULL);
    *type = fr_array_type(*type, ndim, layout, false, false);
    return true;
}

static bool is_module(FrWord name)
{
    return fr_word_is(name, "types") || fr_word_is(name, "ferrule") || fr_word_is(name, "numba") ||
           fr_word_is(name, "nb") || fr_word_is(name, "core");
}

static bool parse_name(Parser *p, FrWord *name)
{
    for (;;) {
        if (p->token.kind != NAME)
            return fail_expecting(p, "a type", NULL);
        *name = take(p);
        if (p->token.kind != '.')
            return true;
        if (!is_module(*name))
            return fail(p, *name, fr_format(p->arena, "unknown module %s", quoted(p, *name)),
                        "write the type's name alone, such as float64");
        take(p);
    }
}

static bool parse_named_type(Parser *p, const FrType **type)
{
    FrWord name = {0};
    if (!parse_name(p, &name))
        return false;
    const FrConstructor *constructor = fr_named_constructor(name);
    if (constructor)
        return parse_construction(p, name, constructor, type);
    *type = fr_named_type(name);
    return *type || fail_unknown(p, "type", name, fr_nearest_type_name(name));
}

static bool parse_type(Parser *p, const FrType **type)
{
    const char *start = p->token.text.start;
    if (p->depth == FR_MAX_SIGNATURE_DEPTH)
        return fail(p, p->token.text,
                    fr_format(p->arena, "types nest at most %d deep", FR_MAX_SIGNATURE_DEPTH),
                    NULL);
    p->depth++;
    bool is_parsed = parse_named_type(p, type);
    p->depth--;
    while (is_parsed && accept(p, '['))
        is_parsed = parse_array_suffix(p, start, type);
    return is_parsed;
}

static bool parse_whole(Parser *p, FrSignature *signature, FrTypeList *params)
{
    const FrType *first = NULL;
    if (p->token.kind != '(' && !parse_type(p, &first))
        return false;
    if (accept(p, ',')) {
        FR_PUSH(p->arena, *params, first);
        return parse_types(p, END, params);
    }
    signature->result = first;
    signature->is_lone_type = p->token.kind == END;
    if (signature->is_lone_type)
        return true;
    if (!accept(p, '('))
        return fail_expecting(p, "'(' or ','", NULL);
    return parse_types(p, ')', params) &&
           (p->token.kind == END || fail_expecting(p, "the end of the signature", NULL));
}

bool fr_parse_signature(FrArena *arena, const char *text, size_t size, FrSignature *signature,
                        FrSignatureError *error)
{
    Parser p = {arena, text, text + size, .token.text.start = text, .error = error};
    *signature = (FrSignature){0};
    if (size > FR_MAX_SIGNATURE_SIZE)
        return fail(&p, p.token.text,
                    fr_format(arena, "a signature has at most %d bytes", FR_MAX_SIGNATURE_SIZE),
                    NULL);
    take(&p);

    FrTypeList params = {0};
    if (!parse_whole(&p, signature, &params))
        return false;
    signature->params = params.at;
    signature->nparams = params.n;
    return true;
}
