/* Both formats are described in CPython's InternalDocs, and date from 3.11. */
#include "frontend/tables.h"

enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_POSITION = 15 };
enum { DIGIT_BITS = 6, DIGIT_MASK = 63, MORE_DIGITS = 64 };

typedef struct {
    const uint8_t *at, *end;
} Reader;

static Reader reader_of(PyObject *bytes)
{
    const uint8_t *start = (const uint8_t *)PyBytes_AS_STRING(bytes);
    return (Reader){start, start + PyBytes_GET_SIZE(bytes)};
}

static uint32_t read_byte(Reader *r)
{
    return r->at < r->end ? *r->at++ : 0;
}

static uint32_t read_little_endian(Reader *r)
{
    uint32_t value = 0, byte = MORE_DIGITS;
    for (unsigned shift = 0; byte & MORE_DIGITS && shift < 32; shift += DIGIT_BITS) {
        byte = read_byte(r);
        value |= (byte & DIGIT_MASK) << shift;
    }
    return value;
}

static uint32_t read_big_endian(Reader *r)
{
    uint32_t value = 0, byte = MORE_DIGITS;
    while (byte & MORE_DIGITS) {
        byte = read_byte(r);
        value = value << DIGIT_BITS | (byte & DIGIT_MASK);
    }
    return value;
}

static uint32_t read_line_change(Reader *r)
{
    uint32_t value = read_little_endian(r);
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Stored plus one, so that zero is "unknown". */
static uint16_t read_long_column(Reader *r)
{
    uint32_t value = read_little_endian(r);
    if (value > UINT16_MAX)
        return UINT16_MAX - 1;
    return (uint16_t)(value ? value - 1 : 0);
}

static void read_position(Reader *r, uint32_t form, FrSpan *span)
{
    if (form < ONE_LINE) {
        uint32_t byte = read_byte(r);
        span->column = (uint16_t)(form << 3 | byte >> 4);
        span->end_column = (uint16_t)(span->column + (byte & 15));
    } else if (form < NO_COLUMNS) {
        span->line += form - ONE_LINE;
        span->column = (uint16_t)read_byte(r);
        span->end_column = (uint16_t)read_byte(r);
    } else if (form == NO_COLUMNS) {
        span->line += read_line_change(r);
        span->column = span->end_column = 0;
    } else if (form == LONG_FORM) {
        span->line += read_line_change(r);
        uint32_t further_lines = read_little_endian(r);
        span->column = read_long_column(r);
        span->end_column = read_long_column(r);
        if (further_lines)
            span->end_column = UINT16_MAX;
    }
}

FrSpan *fr_unit_spans(FrArena *arena, const PyCodeObject *code, const FrSource *source,
                      uint32_t nunits)
{
    FrSpan *spans = FR_NEW(arena, FrSpan, nunits);
    FrSpan span = {.source = source, .line = (uint32_t)code->co_firstlineno};
    Reader r = reader_of(code->co_linetable);
    for (uint32_t unit = 0; unit < nunits;) {
        uint32_t head = r.at < r.end ? read_byte(&r) : NO_POSITION << 3;
        read_position(&r, head >> 3 & 15, &span);
        for (uint32_t i = 0; i <= (head & 7) && unit < nunits; i++)
            spans[unit++] = span;
    }
    return spans;
}

FrHandler *fr_unit_handlers(FrArena *arena, const PyCodeObject *code, uint32_t nunits)
{
    FrHandler *handlers = FR_NEW(arena, FrHandler, nunits);
    for (Reader r = reader_of(code->co_exceptiontable); r.at < r.end;) {
        uint32_t start = read_big_endian(&r);
        uint32_t end = start + read_big_endian(&r);
        uint32_t handler = read_big_endian(&r);
        uint32_t depth = read_big_endian(&r) >> 1;
        for (uint32_t unit = start; unit < end && unit < nunits && handler < nunits; unit++)
            handlers[unit] = (FrHandler){handler, depth};
    }
    return handlers;
}
