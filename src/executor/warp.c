/* What the lanes of a warp get from each other. */
#include "executor/block.h"

/* As on a GPU, only the low five bits of the operand count. */
static int source_lane(FrWarp kind, int lane, int32_t operand)
{
    int amount = operand & (FR_WARP_SIZE - 1);
    switch (kind) {
    case FR_WARP_SHUFFLE_UP:
        return lane - amount;
    case FR_WARP_SHUFFLE_DOWN:
        return lane + amount;
    case FR_WARP_SHUFFLE_XOR:
        return lane ^ amount;
    default:
        return amount;
    }
}

static uint32_t lanes_sending(const uint64_t *sent, uint32_t senders, uint64_t value)
{
    uint32_t lanes = 0;
    for (; senders; senders &= senders - 1) {
        int lane = __builtin_ctz(senders);
        lanes |= (uint32_t)(sent[lane] == value) << lane;
    }
    return lanes;
}

/* Of an operation that gives every lane the same. */
static uint64_t common_result(FrWarp kind, const uint64_t *sent, uint32_t senders)
{
    if (kind == FR_WARP_ACTIVE)
        return senders;
    if (kind == FR_WARP_SAME || kind == FR_WARP_MATCH_ALL) {
        bool agree =
            !senders || lanes_sending(sent, senders, sent[__builtin_ctz(senders)]) == senders;
        return kind == FR_WARP_SAME ? agree : agree * senders;
    }
    uint32_t ayes = lanes_sending(sent, senders, 1);
    if (kind == FR_WARP_BALLOT)
        return ayes;
    return kind == FR_WARP_ALL ? ayes == senders : ayes != 0;
}

/* A lane whose source sent nothing keeps its own value. */
static void shuffle(const FrThreadBlock *block, FrWarp kind, int64_t base, uint32_t senders,
                    uint32_t takers)
{
    const uint64_t *sent = (uint64_t *)fr_column(block, FR_SENT_COLUMN) + base;
    const int32_t *operands = (int32_t *)fr_column(block, FR_LANE_COLUMN) + base;
    uint64_t *results = (uint64_t *)fr_column(block, FR_RESULT_COLUMN) + base;
    for (; takers; takers &= takers - 1) {
        int lane = __builtin_ctz(takers), source = source_lane(kind, lane, operands[lane]);
        bool has_sent = source >= 0 && source < FR_WARP_SIZE && senders >> source & 1;
        results[lane] = sent[has_sent ? source : lane];
    }
}

void fr_exchange_in_warp(const FrThreadBlock *block, FrWarp kind, int64_t base, uint32_t senders,
                         uint32_t takers)
{
    const uint64_t *sent = (uint64_t *)fr_column(block, FR_SENT_COLUMN) + base;
    uint64_t *results = (uint64_t *)fr_column(block, FR_RESULT_COLUMN) + base;
    if (kind != FR_WARP_ACTIVE)
        fr_note_warp_sync(block, base, senders);
    switch (kind) {
    case FR_WARP_SYNC:
        break;
    case FR_WARP_SHUFFLE_INDEX:
    case FR_WARP_SHUFFLE_UP:
    case FR_WARP_SHUFFLE_DOWN:
    case FR_WARP_SHUFFLE_XOR:
        shuffle(block, kind, base, senders, takers);
        break;
    case FR_WARP_MATCH_ANY:
        for (; takers; takers &= takers - 1) {
            int lane = __builtin_ctz(takers);
            results[lane] = lanes_sending(sent, senders, sent[lane]);
        }
        break;
    default:
        for (uint64_t result = common_result(kind, sent, senders); takers; takers &= takers - 1)
            results[__builtin_ctz(takers)] = result;
        break;
    }
}
