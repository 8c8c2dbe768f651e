/* What Cython cannot say, beside vectors.h: which CPU this is, a bit scan, a prefetch, and
 * unpacking color pixels. */
#include "vectors.h"

#define BYTE_LANES 128
#ifdef __AVX512BW__
#define WORD_LANES 64
#else
#define WORD_LANES 32
#endif

/* lowest_bit() is the index of the lowest bit that is set, or 32 if none is. */
#ifdef __GNUC__
#define prefetch __builtin_prefetch
#define lowest_bit(bits) ((ptrdiff_t)__builtin_ctzll((uint64_t)(bits) | (uint64_t)1 << 32))
#else
#define prefetch(at) ((void)0)
static inline ptrdiff_t lowest_bit(uint32_t bits) {
    ptrdiff_t index = 0;
    while (index < 32 && !(bits >> index & 1)) index++;
    return index;
}
#endif

/* 0 for baseline, 1 for AVX2, 2 for AVX-512. The built-in also checks that the operating system
 * saves the registers. */
static inline int cpu_level(void) {
#ifdef LBPKIT_DISPATCH
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("popcnt")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                __builtin_cpu_supports("avx512vnni"));
#else
    return 0;
#endif
}

/* Between packed triples of bytes and words whose lowest byte is the first, for WORD_LANES pixels.
 * Both may touch TRIPLES_SLACK bytes beyond the last triple. */
#define TRIPLES_SLACK 16
#ifdef __AVX2__ /* on x86, an index of -1 looks up a zero */
#ifdef __AVX512BW__
#define PICK_WORDS(a, order) _mm512_permutexvar_epi32(load(order), a)
#else
#define PICK_WORDS(a, order) _mm256_permutevar8x32_epi32(a, load(order))
#endif
static inline void spread_triples(const uint8_t *triples, uint32_t *words) {
    static const int32_t apart[16] = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0};
    static const int8_t order[16] = {0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1};
    for (size_t x = 0; x < WORD_LANES; x += VECTOR_BYTES / 4)
        store(words + x, look_up8(PICK_WORDS(load(triples + 3 * x), apart), load_block(order)));
}

static inline void pack_triples(const uint32_t *words, uint8_t *triples) {
    static const int32_t together[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    static const int8_t order[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    for (size_t x = 0; x < WORD_LANES; x += VECTOR_BYTES / 4)
        store(triples + 3 * x, PICK_WORDS(look_up8(load(words + x), load_block(order)), together));
}
#else
static inline void spread_triples(const uint8_t *triples, uint32_t *words) {
    for (size_t x = 0; x < WORD_LANES; x++)
        words[x] = triples[3 * x] | triples[3 * x + 1] << 8 | triples[3 * x + 2] << 16;
}

static inline void pack_triples(const uint32_t *words, uint8_t *triples) {
    for (size_t x = 0; x < WORD_LANES; x++)
        for (size_t at = 0; at < 3; at++) triples[3 * x + at] = (uint8_t)(words[x] >> 8 * at);
}
#endif
