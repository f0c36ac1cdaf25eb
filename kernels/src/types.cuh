// Element types and the conversions between them, to the same rules as the CPU's.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;
// NVRTC alone has no cuda_fp16.h.
struct f16 { u16 bits; };
struct bf16 { u16 bits; };

#define INLINE __device__ __forceinline__

template <class T> INLINE f32 to_f32(T value) { return (f32)value; }

INLINE f32 to_f32(f16 value) {
    f32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
    return wide;
}

INLINE f32 to_f32(bf16 value) { return __uint_as_float((u32)value.bits << 16); }

// Adding the float just under one half, then truncating, rounds ties away from zero.
INLINE f32 nudged(f32 value) {
    return value != value ? 0.0f : value + copysignf(0.49999997f, value);
}

// One NaN for all. Otherwise its bits would depend on the compiler, which may drop `* 1.0f` or swap a sum's terms.
INLINE f32 canonical(f32 value) { return value != value ? __uint_as_float(0x7fffffffu) : value; }

template <class T> struct Convert;

#define NARROW_INTEGER(T, LOW, HIGH)                                                             \
    template <> struct Convert<T> {                                                              \
        static INLINE T from(f32 value) { return min(max(__float2int_rz(nudged(value)), LOW), HIGH); } \
        static INLINE T from(i64 value) { return min(max(value, (i64)LOW), (i64)HIGH); }         \
    };
NARROW_INTEGER(u16, 0, 65535)
NARROW_INTEGER(i16, -32768, 32767)
NARROW_INTEGER(i32, (-2147483647 - 1), 2147483647)

constexpr f32 TWO_TO_23 = 8388608.0f;

// 2^23 plus a value from 0 to 255 as a U8. Adding it, rounded down, drops the fraction without the slow conversion unit.
INLINE f32 biased_level(f32 level) { return __fadd_rd(level + 0.49999997f, TWO_TO_23); }

// The same for any value.
INLINE f32 biased_byte(f32 value) { return biased_level(fminf(fmaxf(value, 0.0f), 255.0f)); }

// As `to_f32`, but a byte doesn't go through the slow conversion unit.
template <class T> INLINE f32 quick_f32(T value) { return to_f32(value); }
INLINE f32 quick_f32(u8 value) { return __uint_as_float(__float_as_uint(TWO_TO_23) | value) - TWO_TO_23; }

INLINE u32 clamped_byte(i32 value) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12
    asm("min.relu.s32 %0, %0, 255;" : "+r"(value));
    return value;
#else
    return min(max(value, 0), 255);
#endif
}

template <> struct Convert<u8> {
    static INLINE u8 from(f32 value) { return __float_as_uint(biased_byte(value)); }
    static INLINE u8 from(i64 value) { return min(max(value, (i64)0), (i64)255); }
};

template <> struct Convert<i64> {
    static INLINE i64 from(f32 value) { return __float2ll_rz(nudged(value)); }
    static INLINE i64 from(i64 value) { return value; }
};

template <> struct Convert<f32> {
    static INLINE f32 from(f32 value) { return value; }
    static INLINE f32 from(i64 value) { return (f32)value; }
};

template <> struct Convert<f16> {
    static INLINE f16 from(f32 value) {
        // fminf and fmaxf would lose a NaN.
        f32 bounded = fabsf(value) > 65504.0f ? copysignf(65504.0f, value) : value;
        f16 half;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(bounded));
        return half;
    }
    static INLINE f16 from(i64 value) { return from((f32)value); }
};

// In integers, as cards before the A100 have no instruction for it.
template <> struct Convert<bf16> {
    static INLINE bf16 from(f32 value) {
        u32 bits = __float_as_uint(value), size = min(bits & 0x7fffffffu, 0x7f7f0000u);
        u32 nearest = (bits & 0x80000000u) | (size + 0x7fffu + (size >> 16 & 1u));
        return {(u16)((value != value ? bits | 0x400000u : nearest) >> 16)};
    }
    static INLINE bf16 from(i64 value) { return from((f32)value); }
};

// Integers go through i64, so they stay exact; a value of the same type keeps its bits.
template <class T> INLINE i64 widened(T value) { return value; }
INLINE f32 widened(f32 value) { return value; }
INLINE f32 widened(f16 value) { return to_f32(value); }
INLINE f32 widened(bf16 value) { return to_f32(value); }

template <class To, class From> struct Direct {
    static INLINE To of(From value) { return Convert<To>::from(widened(value)); }
};

template <class Same> struct Direct<Same, Same> {
    static INLINE Same of(Same value) { return value; }
};
