// What a generated pixel program stands on. It runs alone, or at the end of another kernel.

struct Program {
    Image output;
    Operand inputs[INPUTS ? INPUTS : 1];
    const f32* params;
};

INLINE Program open_program(const u8* table, const ComputeJob& job) {
    Program program;
    program.output = job.output;
#pragma unroll
    for (u32 n = 0; n != INPUTS; ++n) program.inputs[n] = in_table<Operand>(table, job.inputs_at)[n];
    program.params = in_table<f32>(table, job.params_at);
    return program;
}

INLINE u32 index(f32 position, u32 len) { return min(__float2uint_rz(position), len - 1); }

// Neighbours share one load. The table goes on past the last of them.
INLINE f32 param(const Program& program, u32 at) {
    const float4 four = ((const float4*)program.params)[at / 4];
    return at % 4 == 0 ? four.x : at % 4 == 1 ? four.y : at % 4 == 2 ? four.z : four.w;
}

template <class T> INLINE f32 element(const Image& image, u32 y, u32 x, u32 channel) {
    return to_f32(global<const T>(image.address)[y * image.row_stride + x * image.column_stride + channel * image.channel_stride]);
}

template <class T> INLINE f32 here(const Operand& input, u32 y, u32 x, u32 channel) {
    return element<T>(input.image, input.first_y + input.step_y * y, input.first_x + input.step_x * x, channel);
}

template <class T> INLINE f32 anywhere(const Operand& input, f32 y, f32 x, u32 channel) {
    return element<T>(input.image, index(y, input.image.height), index(x, input.image.width), channel);
}

template <class T> INLINE f32 converted(f32 value) { return to_f32(Convert<T>::from(value)); }

template <> INLINE f32 converted<u8>(f32 value) { return biased_byte(value) - TWO_TO_23; }

// The value, hidden from the compiler, whose own `powf` of a constant may differ from the card's. A grid has one row.
INLINE f32 opaque(f32 value) { return __uint_as_float(__float_as_uint(value) ^ blockIdx.y); }

__device__ __noinline__ f32 divide_any(f32 a, f32 b) { return a / b; }

// `a / b`, by Markstein's correction of the product with the reciprocal, which rounds correctly far from
// the ends of the range. The compiler's own division shares no reciprocal, and is slow for a dividend of 0.
INLINE f32 divide(f32 a, f32 b) {
    const f32 reciprocal = __frcp_rn(b), estimate = a * reciprocal;
    f32 quotient = fmaf(-fmaf(b, estimate, -a), reciprocal, estimate);
    if (!((b > 1e-12f) & (b < 1e12f) & (fabsf(a) < 1e18f) & ((fabsf(a) > 1e-18f) | (a == 0.0f)))) quotient = divide_any(a, b);
    return quotient;
}

// Philox, as the host has it. The compiler shares the rounds between a block's four channels.
INLINE f32 noise(const Program& program, u32 key_at, f32 y, f32 x, u32 channel) {
    u32 key[2], counter[4] = {__float2uint_rz(x), __float2uint_rz(y), channel / 4, 0};
#pragma unroll
    for (u32 n = 0; n < 2; ++n) key[n] = (u32)param(program, key_at + 2 * n) | (u32)param(program, key_at + 2 * n + 1) << 16;
#pragma unroll
    for (u32 round = 0; round < 10; ++round) {
        const u64 first = (u64)counter[0] * 0xd2511f53u, second = (u64)counter[2] * 0xcd9e8d57u;
        counter[0] = (u32)(second >> 32) ^ counter[1] ^ key[0];
        counter[1] = (u32)second;
        counter[2] = (u32)(first >> 32) ^ counter[3] ^ key[1];
        counter[3] = (u32)first;
        key[0] += 0x9e3779b9u;
        key[1] += 0xbb67ae85u;
    }
    return (f32)(counter[channel % 4] >> 8) * (1.0f / 16777216.0f);
}

#if !GENERAL
// The generated steps. `head` is the first input's pixel, where the kernel has just made it.
INLINE void evaluate(const Program& program, u32 y, u32 x, const f32* head, f32* results);

INLINE void make_pixel(const Program& program, u32 y, u32 x, const f32* head) {
    f32 results[RESULTS];
    evaluate(program, y, x, head, results);
    const Pointer<Result> pixel = array<Result>(program.output.address) + (y * program.output.row_stride + x * program.output.column_stride);
#pragma unroll
    for (u32 c = 0; c < RESULTS; ++c) pixel[c * program.output.channel_stride] = Convert<Result>::from(results[c]);
}
#endif

// An input of the user's own kernel. Past an edge it gives the nearest value.
template <class T> struct Clamped {
    Image image;
    INLINE f32 operator()(i32 y, i32 x, i32 channel) const {
        const auto within = [](i32 at, u32 len) { return min((u32)max(at, 0), len - 1); };
        return element<T>(image, within(y, image.height), within(x, image.width), within(channel, image.channels));
    }
};
