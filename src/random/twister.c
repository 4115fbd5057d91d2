#include "random/twister.h"

#include <pthread.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { WORDS = FR_TWISTER_WORDS, LAG = 397, ENTROPY_WORDS = 8 };

_Thread_local FrTwister fr_twisters[FR_TWISTER_COUNT];

void fr_twister_unseed(FrTwister *twister)
{
    twister->nunread = 0;
    twister->is_seeded = twister->has_spare_normal = false;
}

/* Only the thread that forked lives on in the child. */
static void unseed_this_thread(void)
{
    for (int use = 0; use < FR_TWISTER_COUNT; use++)
        fr_twister_unseed(&fr_twisters[use]);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, unseed_this_thread);
}

static uint32_t scrambled(uint32_t word, uint32_t factor)
{
    return (word ^ word >> 30U) * factor;
}

void fr_twister_seed(FrTwister *twister, uint32_t seed)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    fr_twister_unseed(twister);
    twister->is_seeded = true;
    twister->state[0] = seed;
    for (uint32_t i = 1; i < WORDS; i++)
        twister->state[i] = scrambled(twister->state[i - 1], 1812433253U) + i;
}

/* Mixing goes round words 1 to 623, and word 0 repeats the last of them. */
static uint32_t next_to_mix(uint32_t *state, uint32_t at)
{
    if (at + 1 < WORDS)
        return at + 1;
    state[0] = state[at];
    return 1;
}

void fr_twister_seed_by_key(FrTwister *twister, const uint32_t *key, int64_t length)
{
    fr_twister_seed(twister, 19650218U);
    uint32_t *state = twister->state, at = 1;
    for (int64_t i = 0; i < length || i < WORDS; i++, at = next_to_mix(state, at))
        state[at] = (state[at] ^ scrambled(state[at - 1], 1664525U)) + key[i % length] +
                    (uint32_t)(i % length);
    for (int i = 1; i < WORDS; i++, at = next_to_mix(state, at))
        state[at] = (state[at] ^ scrambled(state[at - 1], 1566083941U)) - at;
    state[0] = 1U << 31U;
}

static void seed_from_entropy(FrTwister *twister)
{
    uint32_t key[ENTROPY_WORDS] = {0};
    if (getrandom(key, sizeof key, GRND_NONBLOCK) != sizeof key) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        key[0] = (uint32_t)now.tv_nsec;
        key[1] = (uint32_t)now.tv_sec;
        key[2] = (uint32_t)gettid();
    }
    fr_twister_seed_by_key(twister, key, ENTROPY_WORDS);
}

static inline uint32_t twisted(uint32_t word, uint32_t next, uint32_t distant)
{
    uint32_t joined = (word & 0x80000000U) | (next & 0x7fffffffU);
    return distant ^ joined >> 1U ^ (-(next & 1U) & 0x9908b0dfU);
}

/* A whole block is tempered at once, since that vectorises. */
#if defined(__x86_64__)
__attribute__((target_clones("avx2", "default")))
#endif
static void make_block(FrTwister *twister)
{
    uint32_t *state = twister->state;
    for (int i = 0; i < WORDS - LAG; i++)
        state[i] = twisted(state[i], state[i + 1], state[i + LAG]);
    for (int i = WORDS - LAG; i < WORDS - 1; i++)
        state[i] = twisted(state[i], state[i + 1], state[i + LAG - WORDS]);
    state[WORDS - 1] = twisted(state[WORDS - 1], state[0], state[LAG - 1]);
    for (int i = 0; i < WORDS; i++) {
        uint32_t word = state[i] ^ state[i] >> 11U;
        word ^= word << 7U & 0x9d2c5680U;
        word ^= word << 15U & 0xefc60000U;
        twister->tempered[i] = word ^ word >> 18U;
    }
}

void fr_twister_refill(FrTwister *twister)
{
    if (!twister->is_seeded)
        seed_from_entropy(twister);
    make_block(twister);
    twister->nunread = WORDS;
}
