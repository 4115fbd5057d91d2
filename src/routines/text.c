#include "routines/numpy_api.h"

#include "routines/text.h"

#include <wchar.h>

/* Code points are below 2**21, so the C library's wide functions order them rightly. */
_Static_assert(sizeof(wchar_t) == sizeof(Py_UCS4), "wchar_t holds a code point");

static int64_t fr_text_compare(const wchar_t *a, int64_t n, const wchar_t *b, int64_t m)
{
    int order = wmemcmp(a, b, (size_t)(n < m ? n : m));
    return order ? order : n - m;
}

static int64_t fr_text_compare_bytes(const char *a, int64_t n, const char *b, int64_t m)
{
    int order = memcmp(a, b, (size_t)(n < m ? n : m));
    return order ? order : n - m;
}

/* How many characters of `width` bytes an array's item has before the NULs that fill it. */
static int64_t fr_text_unpadded(const char *item, int64_t size, int64_t width)
{
    while (size >= 4 && memcmp(item + size - 4, &(uint32_t){0}, 4) == 0)
        size -= 4;
    if (width > 1)
        return size / 4;
    while (size > 0 && !item[size - 1])
        size--;
    return size;
}

static void fr_text_copy(wchar_t *to, int64_t at, const wchar_t *from, int64_t count)
{
    wmemcpy(to + at, from, (size_t)count);
}

/* The first or last position of `part`, or -1. */
static int64_t fr_text_find(const wchar_t *text, int64_t n, const wchar_t *part, int64_t m,
                            int64_t from_the_end)
{
    for (int64_t i = 0; i <= n - m; i++) {
        int64_t at = from_the_end ? n - m - i : i;
        if (m == 0 || (text[at] == part[0] && wmemcmp(text + at, part, (size_t)m) == 0))
            return at;
    }
    return -1;
}

/* In the order of the prelude's table. */
enum { ALNUM, ALPHA, DECIMAL, DIGIT, NUMERIC, SPACE, LINE_BREAK };

/* CPython's tables of characters are constant, and need no GIL. */
static bool is_of_class(Py_UCS4 point, int64_t class)
{
    switch (class) {
    case ALNUM:
        return Py_UNICODE_ISALNUM(point);
    case ALPHA:
        return Py_UNICODE_ISALPHA(point);
    case DECIMAL:
        return Py_UNICODE_ISDECIMAL(point);
    case DIGIT:
        return Py_UNICODE_ISDIGIT(point);
    case NUMERIC:
        return Py_UNICODE_ISNUMERIC(point);
    case SPACE:
        return Py_UNICODE_ISSPACE(point);
    default:
        return Py_UNICODE_ISLINEBREAK(point);
    }
}

/* How many points at one end are, or are not, of the class. */
static int64_t fr_text_run(const Py_UCS4 *text, int64_t n, int64_t class, int64_t are_of_it,
                           int64_t from_the_end)
{
    int64_t count = 0;
    while (count < n && is_of_class(text[from_the_end ? n - 1 - count : count], class) == are_of_it)
        count++;
    return count;
}

/* Is there a cased character, and are all of those in this case? */
static int64_t fr_text_is_in_case(const Py_UCS4 *text, int64_t n, int64_t is_upper)
{
    bool has_lower = false, has_upper = false;
    for (int64_t i = 0; i < n; i++) {
        if (Py_UNICODE_ISTITLE(text[i]))
            return false;
        has_lower |= Py_UNICODE_ISLOWER(text[i]);
        has_upper |= Py_UNICODE_ISUPPER(text[i]);
    }
    return is_upper ? has_upper && !has_lower : has_lower && !has_upper;
}

/* Gives 0 unless the text is ASCII: other letters may change in number with their case. */
static int64_t fr_text_set_ascii_case(Py_UCS4 *to, const Py_UCS4 *from, int64_t n, int64_t is_upper)
{
    for (int64_t i = 0; i < n; i++) {
        if (from[i] > 127)
            return 0;
        to[i] = is_upper ? Py_TOUPPER(from[i]) : Py_TOLOWER(from[i]);
    }
    return 1;
}

const FrSymbol fr_text_symbols[] = {
    FR_SYMBOL(fr_text_compare),    FR_SYMBOL(fr_text_compare_bytes),  FR_SYMBOL(fr_text_unpadded),
    FR_SYMBOL(fr_text_copy),       FR_SYMBOL(fr_text_find),           FR_SYMBOL(fr_text_run),
    FR_SYMBOL(fr_text_is_in_case), FR_SYMBOL(fr_text_set_ascii_case), {0},
};
