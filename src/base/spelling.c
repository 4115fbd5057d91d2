#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 40, CASE_COST = 1, EDIT_COST = 2 };

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

static unsigned replacement_cost(unsigned char a, unsigned char b)
{
    if (a == b)
        return 0;
    return tolower(a) == tolower(b) ? CASE_COST : EDIT_COST;
}

/* Levenshtein's distance, in which swapping two neighbours is one edit. */
static unsigned edit_cost(const char *a, size_t a_size, const char *b, size_t b_size)
{
    unsigned cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (unsigned)(i + j) * EDIT_COST;
                continue;
            }
            unsigned best = least(cost[i - 1][j], cost[i][j - 1]) + EDIT_COST;
            best = least(best, cost[i - 1][j - 1] + replacement_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least(best, cost[i - 2][j - 2] + EDIT_COST);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

void fr_consider_name(FrSuggestion *suggestion, const char *name)
{
    size_t size = strlen(name);
    if (size > LONGEST || suggestion->size > LONGEST)
        return;
    unsigned cost = edit_cost(suggestion->typo, suggestion->size, name, size);
    size_t edits_allowed = (suggestion->size + 1) / 3;
    if (cost <= edits_allowed * EDIT_COST && (!suggestion->best || cost < suggestion->cost)) {
        suggestion->best = name;
        suggestion->cost = cost;
    }
}
