/* The Mersenne Twister (Matsumoto and Nishimura, 1998). Each thread has one for np.random and one
 * for the random module. Until it is seeded, and again after a fork, each takes the system's
 * entropy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FR_TWISTER_WORDS = 624 };

typedef struct {
    int64_t nunread; /* the last words of `tempered` */
    bool is_seeded, has_spare_normal;
    double spare_normal;
    uint32_t tempered[FR_TWISTER_WORDS], state[FR_TWISTER_WORDS];
} FrTwister;

_Static_assert(offsetof(FrTwister, nunread) == 0 && offsetof(FrTwister, tempered) == 24,
               "prelude/random_words.py reads these");

typedef enum { FR_NUMPY_TWISTER, FR_PYTHON_TWISTER, FR_TWISTER_COUNT } FrTwisterUse;

extern _Thread_local FrTwister fr_twisters[FR_TWISTER_COUNT];

void fr_twister_seed(FrTwister *twister, uint32_t seed);
void fr_twister_seed_by_key(FrTwister *twister, const uint32_t *key, int64_t length);
void fr_twister_unseed(FrTwister *twister);
void fr_twister_refill(FrTwister *twister);

static inline uint32_t fr_twister_word(FrTwister *twister)
{
    if (__builtin_expect(twister->nunread == 0, 0))
        fr_twister_refill(twister);
    return twister->tempered[FR_TWISTER_WORDS - twister->nunread--];
}

/* Takes `word >> shift & mask` of the first word for which that is at most `last`. It tries two at
 * a time, since a branch on each would often be mispredicted. False if words are running out. */
static inline bool fr_twister_accept(FrTwister *twister, unsigned shift, uint32_t mask,
                                     uint32_t last, uint64_t *value)
{
    for (; twister->nunread >= 2; twister->nunread -= 2) {
        const uint32_t *words = &twister->tempered[FR_TWISTER_WORDS - twister->nunread];
        uint32_t first = words[0] >> shift & mask, second = words[1] >> shift & mask;
        uint32_t takes_first = first <= last;
        *value = second ^ ((first ^ second) & -takes_first);
        if (*value <= last) {
            twister->nunread += (int64_t)takes_first - 2;
            return true;
        }
    }
    return false;
}

/* In [0, 1), with 53 random bits. */
static inline double fr_twister_real(FrTwister *twister)
{
    int64_t high = fr_twister_word(twister) >> 5U;
    int64_t low = fr_twister_word(twister) >> 6U;
    return (double)(high << 26U | low) * 0x1p-53;
}
