// A weighted sum or the median of the pixels around each one. A thread makes one element.

#if MEDIAN

// Keys sort as unsigned integers. Only a byte's are shorter than a float's.
constexpr bool IS_BYTE = sizeof(In) == 1;

INLINE u32 key_of(In value) {
    const u32 bits = __float_as_uint(to_f32(value));
    return IS_BYTE ? (u32)to_f32(value) : bits ^ (bits >> 31 ? ~0u : 1u << 31);
}

INLINE f32 filtered(const u8*, const NeighboursJob& job, const In* input, i32 y, i32 x) {
    const i32 down = job.radius_y, across = job.radius_x, half = (2 * down + 1) * (2 * across + 1) / 2;
    u32 found = 0;
    // A bit is set if at most half the window is below it.
    for (u32 bit = IS_BYTE ? 1u << 7 : 1u << 31; bit != 0; bit >>= 1) {
        i32 below = 0;
        for (i32 row = y - down; row <= y + down; ++row) {
            const In* line = input + min(max(row, 0), (i32)job.input.height - 1) * job.input.row_stride;
            for (i32 column = x - across; column <= x + across; ++column) {
                below += key_of(line[min(max(column, 0), (i32)job.input.width - 1) * job.input.channels]) < (found | bit);
            }
        }
        if (below <= half) found |= bit;
    }
    return IS_BYTE ? (f32)found : __uint_as_float(found ^ (found >> 31 ? 1u << 31 : ~0u));
}

#else

INLINE f32 filtered(const u8* table, const NeighboursJob& job, const In* input, i32 y, i32 x) {
    f32 sum = 0.0f;
    for (u32 n = 0; n < job.taps; ++n) {
        const Tap tap = in_table<Tap>(table, job.taps_at)[n];
        const u32 row = reflect(y + tap.down, job.input.height), column = reflect(x + tap.right, job.input.width);
        sum += to_f32(input[row * job.input.row_stride + column * job.input.channels]) * tap.weight;
    }
    return sum;
}

#endif

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const NeighboursJob job = find_job<NeighboursJob>(table, launch, block);
    const u32 at = block * THREADS + threadIdx.x, y = at / job.input.row_stride, within = at % job.input.row_stride;
    if (y >= job.input.height) return;
    const In* channel = (const In*)job.input.address + within % job.input.channels;
    ((Out*)job.output)[at] = Convert<Out>::from(filtered(table, job, channel, y, within / job.input.channels));
}
