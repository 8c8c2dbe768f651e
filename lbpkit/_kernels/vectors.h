/* One vector type, as wide as the CPU's, for the loops that compilers do badly. vectors.pxi says
 * what each operation does, and the last section here is their portable twin. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define UNARY(name, result) static inline Vector name(Vector a) { return result; }
#define BINARY(name, result) static inline Vector name(Vector a, Vector b) { return result; }

#if defined(__AVX512BW__)
#include <immintrin.h>
typedef __m512i Vector;
#define X86(name) _mm512_##name
#define WHOLE(name) _mm512_##name##_si512
#define AS_FLOATS _mm512_castsi512_ps
#define RECIPROCALS _mm512_rcp14_ps
#define EACH_BLOCK _mm512_broadcast_i32x4
BINARY(equal8, _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b)))
BINARY(doubles_at_most, _mm512_movm_epi64(
    _mm512_cmp_pd_mask(_mm512_castsi512_pd(a), _mm512_castsi512_pd(b), _CMP_LE_OQ)))
BINARY(at_least8, _mm512_movm_epi8(_mm512_cmpge_epu8_mask(a, b)))
BINARY(greater16, _mm512_movm_epi16(_mm512_cmpgt_epi16_mask(a, b)))
BINARY(greater32, _mm512_movm_epi32(_mm512_cmpgt_epi32_mask(a, b)))
BINARY(alternate8, _mm512_mask_blend_epi8(0xAAAAAAAAAAAAAAAA, a, b))
BINARY(alternate16, _mm512_mask_blend_epi16(0xAAAAAAAA, a, b))
#define GATHER_HALVES(a) _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), a)
static inline int any_equal8(Vector a, Vector b) { return _mm512_cmpeq_epi8_mask(a, b) != 0; }
#elif defined(__AVX2__)
#include <immintrin.h>
typedef __m256i Vector;
#define X86(name) _mm256_##name
#define WHOLE(name) _mm256_##name##_si256
#define AS_FLOATS _mm256_castsi256_ps
#define RECIPROCALS _mm256_rcp_ps
#define EACH_BLOCK _mm256_broadcastsi128_si256
#define GATHER_HALVES(a) _mm256_permute4x64_epi64(a, 0xD8)
BINARY(doubles_at_most, _mm256_castpd_si256(
    _mm256_cmp_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b), _CMP_LE_OQ)))
BINARY(alternate8, _mm256_blendv_epi8(b, a, _mm256_set1_epi16(0xFF)))
BINARY(alternate16, _mm256_blend_epi16(a, b, 0xAA))
#elif defined(__SSSE3__) || (defined(_MSC_VER) && !defined(__clang__) && defined(_M_X64))
#include <tmmintrin.h>
typedef __m128i Vector;
#define X86(name) _mm_##name
#define WHOLE(name) _mm_##name##_si128
#define AS_FLOATS _mm_castsi128_ps
#define RECIPROCALS _mm_rcp_ps
#define EACH_BLOCK
#define PICK(mask) _mm_or_si128(_mm_and_si128(mask, a), _mm_andnot_si128(mask, b))
BINARY(doubles_at_most, _mm_castpd_si128(_mm_cmple_pd(_mm_castsi128_pd(a), _mm_castsi128_pd(b))))
BINARY(alternate8, PICK(_mm_set1_epi16(0xFF)))
BINARY(alternate16, PICK(_mm_set1_epi32(0xFFFF)))
#endif

#ifdef X86
#ifndef __AVX512BW__
BINARY(equal8, X86(cmpeq_epi8)(a, b))
BINARY(at_least8, equal8(X86(min_epu8)(a, b), b))
BINARY(greater16, X86(cmpgt_epi16)(a, b))
BINARY(greater32, X86(cmpgt_epi32)(a, b))
static inline int any_equal8(Vector a, Vector b) { return X86(movemask_epi8)(equal8(a, b)) != 0; }
#endif
#define load(at) WHOLE(loadu)((const Vector *)(at))
#define store(at, a) WHOLE(storeu)((Vector *)(at), a)
#define load_block(at) EACH_BLOCK(_mm_loadu_si128((const __m128i *)(at)))
#define splat32(value) X86(set1_epi32)((int32_t)(value))
#define bits_and WHOLE(and)
#define bits_or WHOLE(or)
#define bits_xor WHOLE(xor)
#define bits_without(a, b) WHOLE(andnot)(b, a)
#define add8 X86(add_epi8)
#define sub8 X86(sub_epi8)
#define add8_capped X86(adds_epu8)
#define sub8_capped X86(subs_epu8)
#define min8 X86(min_epu8)
#define average8 X86(avg_epu8)
#define look_up8 X86(shuffle_epi8)
#define interleave_low8 X86(unpacklo_epi8)
#define interleave_high8 X86(unpackhi_epi8)
#define byte_products X86(maddubs_epi16)
#define add16 X86(add_epi16)
#define sub16 X86(sub_epi16)
#define min16 X86(min_epi16)
#define max16 X86(max_epi16)
#define shift_down16 X86(srli_epi16)
#define high_products X86(mulhi_epi16)
#define word_products X86(madd_epi16)
#define narrow16 X86(packs_epi16)
#define add32 X86(add_epi32)
#define sub32 X86(sub_epi32)
#define abs32 X86(abs_epi32)
#define shift_down32 X86(srli_epi32)
#define narrow32 X86(packs_epi32)
#define shift_up32 X86(slli_epi32)
#define rough_reciprocals(a) WHOLE(castps)(RECIPROCALS(AS_FLOATS(a)))
#define truncate_floats(a) X86(cvttps_epi32)(AS_FLOATS(a))
#define to_floats(a) WHOLE(castps)(X86(cvtepi32_ps)(a))
BINARY(add_floats, WHOLE(castps)(X86(add_ps)(AS_FLOATS(a), AS_FLOATS(b))))
BINARY(sub_floats, WHOLE(castps)(X86(sub_ps)(AS_FLOATS(a), AS_FLOATS(b))))
BINARY(multiply_floats, WHOLE(castps)(X86(mul_ps)(AS_FLOATS(a), AS_FLOATS(b))))

#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
typedef uint8x16_t Vector;
#define AS(type, a) vreinterpretq_##type##_u8(a)
#define FROM(type, a) vreinterpretq_u8_##type(a)
#define ON(type, name) FROM(type, name##_##type(AS(type, a), AS(type, b)))
#define load(at) vld1q_u8((const uint8_t *)(at))
#define store(at, a) vst1q_u8((uint8_t *)(at), a)
#define load_block load
#define splat32(value) FROM(u32, vdupq_n_u32((uint32_t)(value)))
#define bits_and vandq_u8
#define bits_or vorrq_u8
#define bits_xor veorq_u8
#define bits_without vbicq_u8
#define add8 vaddq_u8
#define sub8 vsubq_u8
#define add8_capped vqaddq_u8
#define sub8_capped vqsubq_u8
#define min8 vminq_u8
#define average8 vrhaddq_u8
#define equal8 vceqq_u8
#define at_least8 vcgeq_u8
#define look_up8 vqtbl1q_u8
#define interleave_low8 vzip1q_u8
#define interleave_high8 vzip2q_u8
#define shift_down16(a, bits) FROM(u16, vshrq_n_u16(AS(u16, a), bits))
#define shift_down32(a, bits) FROM(u32, vshrq_n_u32(AS(u32, a), bits))
static inline int any_equal8(Vector a, Vector b) { return vmaxvq_u8(equal8(a, b)) != 0; }
BINARY(alternate8, vbslq_u8(splat32(0xFF00FF), a, b))
BINARY(alternate16, vbslq_u8(splat32(0xFFFF), a, b))
BINARY(add16, ON(u16, vaddq))
BINARY(sub16, ON(u16, vsubq))
BINARY(min16, ON(s16, vminq))
BINARY(max16, ON(s16, vmaxq))
BINARY(add32, ON(u32, vaddq))
BINARY(sub32, ON(u32, vsubq))
BINARY(add_floats, ON(f32, vaddq))
BINARY(sub_floats, ON(f32, vsubq))
BINARY(multiply_floats, ON(f32, vmulq))
#define shift_up32(a, bits) FROM(u32, vshlq_n_u32(AS(u32, a), bits))
UNARY(rough_reciprocals, FROM(f32, vdivq_f32(vdupq_n_f32(1), AS(f32, a))))
BINARY(doubles_at_most, FROM(u64, vcleq_f64(AS(f64, a), AS(f64, b))))
UNARY(truncate_floats, FROM(s32, vcvtq_s32_f32(AS(f32, a))))
UNARY(to_floats, FROM(f32, vcvtq_f32_s32(AS(s32, a))))
UNARY(abs32, FROM(s32, vabsq_s32(AS(s32, a))))
BINARY(greater16, FROM(u16, vcgtq_s16(AS(s16, a), AS(s16, b))))
BINARY(greater32, FROM(u32, vcgtq_s32(AS(s32, a), AS(s32, b))))
BINARY(narrow16, FROM(s8, vqmovn_high_s16(vqmovn_s16(AS(s16, a)), AS(s16, b))))
BINARY(narrow32, FROM(s16, vqmovn_high_s32(vqmovn_s32(AS(s32, a)), AS(s32, b))))
#define LOW_PRODUCTS vmull_s16(vget_low_s16(AS(s16, a)), vget_low_s16(AS(s16, b)))
#define HIGH_PRODUCTS vmull_high_s16(AS(s16, a), AS(s16, b))
BINARY(word_products, FROM(s32, vpaddq_s32(LOW_PRODUCTS, HIGH_PRODUCTS)))
BINARY(high_products, FROM(s16, vshrn_high_n_s32(vshrn_n_s32(LOW_PRODUCTS, 16), HIGH_PRODUCTS, 16)))
BINARY(byte_products, FROM(s16, vmlaq_s16(
    vmulq_s16(AS(s16, shift_down16(a, 8)), vshrq_n_s16(AS(s16, b), 8)),
    AS(s16, bits_and(a, splat32(0xFF00FF))), vshrq_n_s16(vshlq_n_s16(AS(s16, b), 8), 8))))

#else
typedef union {
    uint8_t u8[16];
    int8_t s8[16];
    uint16_t u16[8];
    int16_t s16[8];
    uint32_t u32[4];
    int32_t s32[4];
    int64_t s64[2];
    float f32[4];
    double f64[2];
} Vector;
#define EACH(type, value) { \
    Vector made; \
    for (size_t i = 0; i < 16 / sizeof(made.type[0]); i++) made.type[i] = (value); \
    return made; \
}
#define PAIRWISE(name, type, value) static inline Vector name(Vector a, Vector b) EACH(type, value)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))
#define load_block load
static inline Vector load(const void *at) EACH(u8, ((const uint8_t *)at)[i])
static inline void store(void *at, Vector a) { memcpy(at, &a, 16); }
static inline Vector splat32(uint32_t value) EACH(u32, value)
static inline Vector shift_down16(Vector a, int bits) EACH(u16, a.u16[i] >> bits)
static inline Vector shift_down32(Vector a, int bits) EACH(u32, a.u32[i] >> bits)
static inline Vector abs32(Vector a) EACH(u32, a.s32[i] < 0 ? 0 - a.u32[i] : a.u32[i])
static inline Vector shift_up32(Vector a, int bits) EACH(u32, a.u32[i] << bits)
static inline Vector rough_reciprocals(Vector a) EACH(f32, 1 / a.f32[i])
static inline Vector truncate_floats(Vector a) EACH(s32, (int32_t)a.f32[i])
static inline Vector to_floats(Vector a) EACH(f32, (float)a.s32[i])
PAIRWISE(doubles_at_most, s64, -(a.f64[i] <= b.f64[i]))
PAIRWISE(add_floats, f32, a.f32[i] + b.f32[i])
PAIRWISE(sub_floats, f32, a.f32[i] - b.f32[i])
PAIRWISE(multiply_floats, f32, a.f32[i] * b.f32[i])
PAIRWISE(bits_and, u8, a.u8[i] & b.u8[i])
PAIRWISE(bits_or, u8, a.u8[i] | b.u8[i])
PAIRWISE(bits_xor, u8, a.u8[i] ^ b.u8[i])
PAIRWISE(bits_without, u8, a.u8[i] & ~b.u8[i])
PAIRWISE(add8, u8, a.u8[i] + b.u8[i])
PAIRWISE(sub8, u8, a.u8[i] - b.u8[i])
PAIRWISE(add8_capped, u8, LEAST(a.u8[i] + b.u8[i], 255))
PAIRWISE(sub8_capped, u8, MOST(a.u8[i] - b.u8[i], 0))
PAIRWISE(min8, u8, LEAST(a.u8[i], b.u8[i]))
PAIRWISE(average8, u8, (a.u8[i] + b.u8[i] + 1) / 2)
PAIRWISE(equal8, s8, -(a.u8[i] == b.u8[i]))
PAIRWISE(at_least8, s8, -(a.u8[i] >= b.u8[i]))
PAIRWISE(look_up8, u8, a.u8[b.u8[i]])
PAIRWISE(alternate8, u8, i % 2 ? b.u8[i] : a.u8[i])
PAIRWISE(interleave_low8, u8, i % 2 ? b.u8[i / 2] : a.u8[i / 2])
PAIRWISE(interleave_high8, u8, i % 2 ? b.u8[8 + i / 2] : a.u8[8 + i / 2])
PAIRWISE(byte_products, s16, a.u8[2 * i] * b.s8[2 * i] + a.u8[2 * i + 1] * b.s8[2 * i + 1])
PAIRWISE(add16, u16, a.u16[i] + b.u16[i])
PAIRWISE(sub16, u16, a.u16[i] - b.u16[i])
PAIRWISE(min16, s16, LEAST(a.s16[i], b.s16[i]))
PAIRWISE(max16, s16, MOST(a.s16[i], b.s16[i]))
PAIRWISE(greater16, s16, -(a.s16[i] > b.s16[i]))
PAIRWISE(alternate16, u16, i % 2 ? b.u16[i] : a.u16[i])
PAIRWISE(high_products, s16, a.s16[i] * b.s16[i] >> 16)
PAIRWISE(word_products, s32, a.s16[2 * i] * b.s16[2 * i] + a.s16[2 * i + 1] * b.s16[2 * i + 1])
PAIRWISE(narrow16, s8, MOST(LEAST(i < 8 ? a.s16[i % 8] : b.s16[i % 8], INT8_MAX), INT8_MIN))
PAIRWISE(add32, u32, a.u32[i] + b.u32[i])
PAIRWISE(sub32, u32, a.u32[i] - b.u32[i])
PAIRWISE(greater32, s32, -(a.s32[i] > b.s32[i]))
PAIRWISE(narrow32, s16, MOST(LEAST(i < 4 ? a.s32[i % 4] : b.s32[i % 4], INT16_MAX), INT16_MIN))
static inline int any_equal8(Vector a, Vector b) {
    return memchr(equal8(a, b).u8, 255, 16) != NULL;
}
#endif

#ifndef GATHER_HALVES
#define GATHER_HALVES
#endif
BINARY(pack16, GATHER_HALVES(narrow16(a, b)))
BINARY(pack32, GATHER_HALVES(narrow32(a, b)))

enum {
    VECTOR_BYTES = sizeof(Vector),
    VECTOR_WORDS = VECTOR_BYTES / 2,
    VECTOR_FLOATS = VECTOR_BYTES / 4
};
#define splat16(value) splat32(0x10001u * (uint16_t)(value))
#define splat8(value) splat32(0x1010101u * (uint8_t)(value))
