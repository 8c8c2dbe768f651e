/* What Cython cannot say: which CPU this is, byte table look-ups, weighted sums of 16-bit pixels,
 * unpacking color pixels, a bit scan and a prefetch. */
#include <stdint.h>
#include <stddef.h>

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

#if defined(__AVX512BW__)
#include <immintrin.h>
typedef __m512i bytes;
#define LOAD(at) _mm512_loadu_si512((const void *)(at))
#define TABLE(at) _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)(at)))
#define X86(name) _mm512_##name
#define STORE(at, value) _mm512_storeu_si512((void *)(at), value)
#define ANY_EQUAL(a, b) (_mm512_cmpeq_epi8_mask(a, b) != 0)
#define AND _mm512_and_si512
#define IN_TURN(a, b) _mm512_mask_blend_epi16(0xAAAAAAAA, a, b)
#define LESS_IN_TURN(a, b, c, d) _mm512_srai_epi16( \
    IN_TURN(_mm512_srli_epi32(_mm512_sub_epi32(a, b), 16), _mm512_sub_epi32(c, d)), 15)
#elif defined(__AVX2__)
#include <immintrin.h>
typedef __m256i bytes;
#define LOAD(at) _mm256_loadu_si256((const __m256i *)(at))
#define TABLE(at) _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(at)))
#define X86(name) _mm256_##name
#define STORE(at, value) _mm256_storeu_si256((__m256i *)(at), value)
#define ANY_EQUAL(a, b) (_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) != 0)
#define AND _mm256_and_si256
#define IN_TURN(a, b) _mm256_blend_epi16(a, b, 0xAA)
#define LESS_IN_TURN(a, b, c, d) IN_TURN(_mm256_cmpgt_epi32(b, a), _mm256_cmpgt_epi32(d, c))
#elif defined(__SSSE3__) || (defined(_MSC_VER) && !defined(__clang__) && defined(_M_X64))
#include <tmmintrin.h>
typedef __m128i bytes;
#define LOAD(at) _mm_loadu_si128((const __m128i *)(at))
#define TABLE LOAD
#define X86(name) _mm_##name
#define STORE(at, value) _mm_storeu_si128((__m128i *)(at), value)
#define ANY_EQUAL(a, b) (_mm_movemask_epi8(_mm_cmpeq_epi8(a, b)) != 0)
#define AND _mm_and_si128
#define IN_TURN(a, b) \
    _mm_or_si128(AND(a, _mm_set1_epi32(0xFFFF)), _mm_andnot_si128(_mm_set1_epi32(0xFFFF), b))
#define LESS_IN_TURN(a, b, c, d) _mm_or_si128(_mm_srli_epi32(_mm_cmpgt_epi32(b, a), 16), \
                                              _mm_slli_epi32(_mm_cmpgt_epi32(d, c), 16))
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
typedef uint8x16_t bytes;
#define LOAD vld1q_u8
#define TABLE vld1q_u8
#define STORE vst1q_u8
#define LOOK_UP vqtbl1q_u8
#define LOW_NIBBLES(a) vandq_u8(a, SPLAT(15))
#define HIGH_NIBBLES(a) vshrq_n_u8(a, 4)
#define ADD_SATURATED vqaddq_u8
#define MINIMUM vminq_u8
#define SPLAT vdupq_n_u8
#define ANY_EQUAL(a, b) (vmaxvq_u8(vceqq_u8(a, b)) != 0)
#else
typedef uint8_t bytes;
#define LOAD(at) (*(at))
#define TABLE(at) (at)
#define STORE(at, value) (*(at) = (uint8_t)(value))
#define LOOK_UP(table, index) ((table)[index])
#define LOW_NIBBLES(a) ((a) & 15)
#define HIGH_NIBBLES(a) ((a) >> 4)
#define ADD_SATURATED(a, b) ((a) + (b) > 255 ? 255 : (a) + (b))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define SPLAT(value) (value)
#define ANY_EQUAL(a, b) ((a) == (b))
#endif

#ifdef X86
#define LOOK_UP X86(shuffle_epi8)
#define LOW_NIBBLES(a) AND(a, SPLAT(15))
#define HIGH_NIBBLES(a) LOW_NIBBLES(X86(srli_epi16)(a, 4))
#define ADD_SATURATED X86(adds_epu8)
#define MINIMUM X86(min_epu8)
#define SPLAT(value) X86(set1_epi8)((char)(value))
#endif

#define EACH_VECTOR(v) for (size_t v = 0; v < BYTE_LANES / sizeof(bytes); v++)

typedef struct {
    bytes vectors[BYTE_LANES / sizeof(bytes)];
} ByteSums;

static inline void clear_sums(ByteSums *sums) {
    EACH_VECTOR(v) sums->vectors[v] = SPLAT(0);
}

/* sums[lane] += table[cells[lane]], stopping at 255. The table has 16 entries. */
static inline void add_looked_up(ByteSums *sums, const uint8_t *table, const uint8_t *cells) {
    EACH_VECTOR(v) {
        bytes terms = LOOK_UP(TABLE(table), LOAD(cells + v * sizeof(bytes)));
        sums->vectors[v] = ADD_SATURATED(sums->vectors[v], terms);
    }
}

static inline int any_at_most(const ByteSums *sums, uint8_t limit) {
    bytes least = sums->vectors[0];
    EACH_VECTOR(v) least = MINIMUM(least, sums->vectors[v]);
    return ANY_EQUAL(MINIMUM(least, SPLAT(limit)), least);
}

/* sums[x] = low[values[x] & 15] + high[values[x] >> 4], stopping at 255, for WORD_LANES bytes. */
static inline void look_up_nibbles(const uint8_t *low, const uint8_t *high, const uint8_t *values,
                                   uint8_t *sums) {
    for (size_t x = 0; x < WORD_LANES; x += sizeof(bytes)) {
        bytes each = LOAD(values + x);
        STORE(sums + x, ADD_SATURATED(LOOK_UP(TABLE(low), LOW_NIBBLES(each)),
                                      LOOK_UP(TABLE(high), HIGH_NIBBLES(each))));
    }
}

/* Between packed triples of bytes and words whose lowest byte is the first, for WORD_LANES pixels.
 * Both may touch TRIPLES_SLACK bytes beyond the last triple. */
#define TRIPLES_SLACK 16
#ifdef __AVX2__
#ifdef __AVX512BW__
#define PICK_WORDS(a, order) _mm512_permutexvar_epi32(LOAD(order), a)
#else
#define PICK_WORDS(a, order) _mm256_permutevar8x32_epi32(a, LOAD(order))
#endif
static inline void spread_triples(const uint8_t *triples, uint32_t *words) {
    static const int32_t apart[16] = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0};
    static const int8_t order[16] = {0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1};
    for (size_t x = 0; x < WORD_LANES; x += sizeof(bytes) / 4)
        STORE(words + x, LOOK_UP(PICK_WORDS(LOAD(triples + 3 * x), apart), TABLE(order)));
}

static inline void pack_triples(const uint32_t *words, uint8_t *triples) {
    static const int32_t together[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    static const int8_t order[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    for (size_t x = 0; x < WORD_LANES; x += sizeof(bytes) / 4)
        STORE(triples + 3 * x, PICK_WORDS(LOOK_UP(LOAD(words + x), TABLE(order)), together));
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

/* Whether any of WORD_LANES words is not zero. */
static inline int any_set(const uint16_t *words) {
    const uint8_t *each = (const uint8_t *)words;
    bytes sum = LOAD(each);
    for (size_t x = sizeof(bytes); x < 2 * WORD_LANES; x += sizeof(bytes))
        sum = ADD_SATURATED(sum, LOAD(each + x));
    return ANY_EQUAL(MINIMUM(sum, SPLAT(1)), SPLAT(1));
}

/* The weights of a 2x2 square of pixels, row by row. They sum to less than 2^15. */
typedef union {
    int16_t corners[4];
    int32_t rows[2];
} SquareWeights;

/* For WORD_LANES squares, whose rows start at `top` and `bottom`, the weighted sum less a level:
 * weigh_squares() gives that, held within 16 bits, and mark_squares() -1 where it is negative.
 * A square's second column lies `across` from its first. The levels are pixels times a scale, or
 * the sums of other squares. All four pixels of a square are read, whatever their weights. */
#ifdef X86
#define EACH_PART(v) for (size_t v = 0, x = 0; x < WORD_LANES; v++, x += sizeof(bytes) / 2)
/* The instruction adds adjacent products, so even and odd pixels go separately. */
#define PAIRS(at, weights) X86(madd_epi16)(LOAD(at), X86(set1_epi32)(weights))
#define FAR_PAIRS(at, weights) \
    X86(madd_epi16)(IN_TURN(LOAD(at), LOAD(at + across - 1)), X86(set1_epi32)(weights))
#define ROWS(pairs, x) \
    X86(add_epi32)(pairs(top + x, weights->rows[0]), pairs(bottom + x, weights->rows[1]))
#define SQUARES(x) (across == 1 ? ROWS(PAIRS, x) : ROWS(FAR_PAIRS, x))

typedef struct {
    bytes even[2 * WORD_LANES / sizeof(bytes)], odd[2 * WORD_LANES / sizeof(bytes)];
} Levels;

static inline void scale_levels(const int16_t *pixels, int32_t scale, Levels *levels) {
    EACH_PART(v) {
        levels->even[v] = PAIRS(pixels + x, scale);
        levels->odd[v] = PAIRS(pixels + x, scale << 16);
    }
}

static inline void square_levels(const int16_t *top, const int16_t *bottom,
                                 const SquareWeights *weights, int32_t extra, Levels *levels) {
    EACH_PART(v) {
        levels->even[v] = X86(add_epi32)(ROWS(PAIRS, x), X86(set1_epi32)(extra));
        levels->odd[v] = X86(add_epi32)(ROWS(PAIRS, x + 1), X86(set1_epi32)(extra));
    }
}

static inline void weigh_squares(const int16_t *top, const int16_t *bottom, ptrdiff_t across,
                                 const SquareWeights *weights, const Levels *levels, int16_t *out) {
    static const uint8_t in_turn[16] = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    EACH_PART(v) {
        bytes even = X86(sub_epi32)(SQUARES(x), levels->even[v]);
        bytes odd = X86(sub_epi32)(SQUARES(x + 1), levels->odd[v]);
        STORE(out + x, LOOK_UP(X86(packs_epi32)(even, odd), TABLE(in_turn)));
    }
}

static inline void mark_squares(const int16_t *top, const int16_t *bottom, ptrdiff_t across,
                                const SquareWeights *weights, const Levels *levels, int16_t *out) {
    EACH_PART(v)
        STORE(out + x, LESS_IN_TURN(SQUARES(x), levels->even[v], SQUARES(x + 1), levels->odd[v]));
}
#else
#define SQUARE(x, across) (top[x] * weights->corners[0] + top[x + across] * weights->corners[1] + \
                           bottom[x] * weights->corners[2] + bottom[x + across] * weights->corners[3])

typedef struct {
    int32_t each[WORD_LANES];
} Levels;

static inline void scale_levels(const int16_t *pixels, int32_t scale, Levels *levels) {
    for (size_t x = 0; x < WORD_LANES; x++) levels->each[x] = pixels[x] * (int16_t)scale;
}

static inline void square_levels(const int16_t *top, const int16_t *bottom,
                                 const SquareWeights *weights, int32_t extra, Levels *levels) {
    for (size_t x = 0; x < WORD_LANES; x++) levels->each[x] = SQUARE(x, 1) + extra;
}

static inline void weigh_squares(const int16_t *top, const int16_t *bottom, ptrdiff_t across,
                                 const SquareWeights *weights, const Levels *levels, int16_t *out) {
    for (size_t x = 0; x < WORD_LANES; x++) {
        int32_t excess = SQUARE(x, across) - levels->each[x];
        excess = excess < INT16_MIN ? INT16_MIN : excess;
        out[x] = (int16_t)(excess > INT16_MAX ? INT16_MAX : excess);
    }
}

static inline void mark_squares(const int16_t *top, const int16_t *bottom, ptrdiff_t across,
                                const SquareWeights *weights, const Levels *levels, int16_t *out) {
    for (size_t x = 0; x < WORD_LANES; x++) out[x] = -(SQUARE(x, across) < levels->each[x]);
}
#endif
