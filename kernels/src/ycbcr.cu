// From a JPEG's planes of samples to the pixels of its window, with libjpeg's interpolated chroma.
// A thread goes down one column of the window, for eight rows at a time that start at an even one.

constexpr u32 DEPTH = 8, TURNS = 2;
static_assert(ROWS == THREADS / 32 * DEPTH * TURNS, "a warp takes some rows of 32 columns");

// `TALL` and `WIDE` say which way the chroma is halved.
template <bool HAS_CHROMA, bool TALL, bool WIDE> INLINE void convert(const JpegJob& job, u32 top, u32 x) {
    const u32 plane = 64 * job.rows * job.columns, pitch = 8 * job.columns, luma_pitch = pitch * job.luma_across;
    const u32 first = job.y, end = job.y + job.window_height, channels = job.channels;
    const u8* __restrict__ lumas = global<const u8>(job.planes) + (x - 8 * job.left * job.luma_across);
    const u8* __restrict__ chromas = global<const u8>(job.planes) + luma_of(job) * plane;
    const i32 row_step = job.row_step, luma_top = 8 * job.top * job.luma_down;
    u8* __restrict__ to = global<u8>(job.output) + (i32)(x - job.x) * job.column_step;

    const u32 own = (x >> WIDE) - 8 * job.left;
    const u32 other = min(max((i32)(x / 2 + x % 2 * 2) - 1, 0), (i32)(job.width - 1) / 2) - 8 * job.left;
    const i32 highest = 8 * job.top, lowest = min(8 * (job.top + job.rows) - 1, (job.height - 1) >> TALL);
#pragma unroll 1
    for (const u32 bottom = min(top + DEPTH * TURNS, end); top < bottom; top += DEPTH) {
        // Blue in the low half and red in the high one, interpolated across and four times too large.
        constexpr u32 LINES = TALL ? DEPTH / 2 + 2 : DEPTH;
        u32 lines[LINES], values[DEPTH];
#pragma unroll
        for (u32 n = 0; HAS_CHROMA && n < LINES; ++n) {
            const u8* line = chromas + (min(max((i32)((top >> TALL) + n - TALL), highest), lowest) - highest) * pitch;
            const u32 near = line[own] | line[plane + own] << 16;
            lines[n] = WIDE ? 3 * near + (line[other] | line[plane + other] << 16) : 4 * near;
        }
#pragma unroll
        for (u32 n = 0; n < DEPTH; ++n) values[n] = lumas[(min(max(top + n, first), end - 1) - luma_top) * luma_pitch];
#pragma unroll
        for (u32 n = 0; n < DEPTH; ++n) {
            if (top + n < first || top + n >= end) continue;
            u8* pixel = to + (i32)(top + n - first) * row_step;
            const i32 luma = values[n];
            if (!HAS_CHROMA) {
                pixel[0] = luma;
                if (channels == 3) pixel[1] = pixel[2] = luma;
                continue;
            }
            const u32 bias = TALL && WIDE ? 8 - x % 2 : TALL ? 4 + n % 2 * 4 : 4 + x % 2 * 4;
            const u32 both = (TALL ? 3 * lines[n / 2 + 1] + lines[n / 2 + n % 2 * 2] : 4 * lines[n % LINES]) + bias * 0x10001;
            const i32 blue = (i32)(both >> 4 & 255) - 128, red = (i32)(both >> 20) - 128, base = luma * 65536 + 32768;
            const i32 levels[3] = {base + 91881 * red, base - 22554 * blue - 46802 * red, base + 116130 * blue};
#pragma unroll
            for (u32 c = 0; c < 3; ++c) pixel[c] = clamped_byte(levels[c] >> 16);
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const JpegJob& job = find_job<JpegJob>(table, launch, block);
    const u32 across = (job.window_width + 31) / 32, column = block % across * 32 + threadIdx.x % 32;
    const u32 top = job.y / 2 * 2 + block / across * ROWS + threadIdx.x / 32 * DEPTH * TURNS, x = job.x + column;
    if ((job.status != 0 && *(const i32*)job.status != 0) || column >= job.window_width || top >= job.y + job.window_height) return;
    if (job.channels == 1 || job.components == 1) convert<false, false, false>(job, top, x);
    else if (luma_of(job) == 1) convert<true, false, false>(job, top, x);
    else if (luma_of(job) == 4) convert<true, true, true>(job, top, x);
    else if (job.luma_down == 2) convert<true, true, false>(job, top, x);
    else convert<true, false, true>(job, top, x);
}
