// From pixels to the planes of samples that a decoder would get from their JPEG, in libjpeg's arithmetic.
// A block of threads converts the colours of a tile into shared memory. Each thread then takes one 8×8
// block through the transform, the quantisation and back, in registers.

constexpr u32 LUMA_BLOCKS = ROWS * COLUMNS / 64, CHROMA_BLOCKS = LUMA_BLOCKS / 4;
static_assert(THREADS == LUMA_BLOCKS + 2 * CHROMA_BLOCKS && THREADS >= 128, "a thread takes a block");

// The transpose of `transform`.
INLINE void forward(i32 (&v)[8], u32 shift) {
    const i32 half = 1 << (shift - 1), ends = v[0] + v[7], seconds = v[1] + v[6], thirds = v[2] + v[5], middles = v[3] + v[4];
    const i32 a = v[0] - v[7], b = v[1] - v[6], c = v[2] - v[5], d = v[3] - v[4];
    const i32 wide = ends - middles, narrow = seconds - thirds, turned = (wide + narrow) * 4433 + half;
    const i32 all = (a + b + c + d) * 9633 + half, outer = (a + d) * -7373, inner = (b + c) * -20995;
    const i32 high = all - (b + d) * 16069, low = all - (a + c) * 3196;
    const i32 sums[8] = {(ends + middles + seconds + thirds) * 8192 + half, a * 12299 + outer + low,
                         turned + wide * 6270,                              b * 25172 + inner + high,
                         (ends + middles - seconds - thirds) * 8192 + half, c * 16819 + inner + low,
                         turned - narrow * 15137,                           d * 2446 + outer + high};
#pragma unroll
    for (u32 n = 0; n < 8; ++n) v[n] = sums[n] >> shift;
}

struct __align__(8) Quantiser {
    f32 scale;
    i32 step;

    // The scale is a little too large, which rounds ties away from zero and changes nothing else.
    static INLINE Quantiser of(i32 step) { return {0.12500012f / step, step}; }

    // The nearest multiple of the step. Adding 1.5 × 2^23 leaves the rounded quotient in the low bits.
    INLINE i32 nearest(i32 eighths) const { return (__float_as_int(fmaf(eighths, scale, 12582912.0f)) - 0x4b400000) * step; }
};

// Converts the tile, four pixels at a time. Past the image's edges, both luma and chroma repeat their last sample.
template <bool IS_RGB> INLINE void convert(const Image& image, u32 top, u32 left, u8* samples) {
    constexpr u32 ACROSS = COLUMNS / 2, STEP = THREADS / ACROSS;
    const u32 x = threadIdx.x % ACROSS;
    const u8* columns[2];
#pragma unroll
    for (u32 n = 0; n < 2; ++n) columns[n] = (const u8*)image.address + min(left + 2 * x + n, image.width - 1) * image.channels;
#pragma unroll 4
    for (u32 y = threadIdx.x / ACROSS; y < ROWS / 2; y += STEP) {
        const u32 upper = min(top + 2 * y, (image.height - 1) / 2 * 2);
        u32 lumas[2] = {};
        // Ties of the mean go down and up in alternate columns.
        u32 blue = 1 + x % 2, red = blue;
#pragma unroll
        for (u32 n = 0; n < 4; ++n) {
            const u8* pixel = columns[n % 2] + min(upper + n / 2, image.height - 1) * image.row_stride;
            const u32 r = __ldg(pixel), g = __ldg(pixel + IS_RGB), b = __ldg(pixel + 2 * IS_RGB);
            lumas[n / 2] |= (19595 * r + 38470 * g + 7471 * b + 32768) >> 16 << n % 2 * 8;
            blue += (32768 * b - 11059 * r - 21709 * g + (128 << 16) + 32767) >> 16;
            red += (32768 * r - 27439 * g - 5329 * b + (128 << 16) + 32767) >> 16;
        }
        ((u16*)samples)[2 * y * ACROSS + x] = top + 2 * y < image.height ? lumas[0] : lumas[1];
        ((u16*)samples)[(2 * y + 1) * ACROSS + x] = lumas[1];
        samples[64 * LUMA_BLOCKS + y * ACROSS + x] = blue >> 2;
        samples[64 * (LUMA_BLOCKS + CHROMA_BLOCKS) + y * ACROSS + x] = red >> 2;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 4) run(const u8* __restrict__ table, Launch launch) {
    __shared__ uint2 samples[8 * THREADS];
    __shared__ __align__(16) Quantiser quantisers[128];
    u32 tile;
    const JpegPlanesJob& job = find_job<JpegPlanesJob>(table, launch, tile);
    const Image input = job.input;
    const u32 across = (input.width + COLUMNS - 1) / COLUMNS, top = tile / across * ROWS, left = tile % across * COLUMNS;
    if (threadIdx.x < 128) quantisers[threadIdx.x] = Quantiser::of(job.steps[threadIdx.x]);
    if (input.channels > 2) convert<true>(input, top, left, (u8*)samples);
    else convert<false>(input, top, left, (u8*)samples);
    __syncthreads();

    // Sizes count blocks from here on. A chroma plane has half as many each way.
    const u32 is_chroma = threadIdx.x >= LUMA_BLOCKS, is_red = threadIdx.x >= LUMA_BLOCKS + CHROMA_BLOCKS;
    const u32 first = is_chroma * LUMA_BLOCKS + is_red * CHROMA_BLOCKS, tile_width = COLUMNS / 8 >> is_chroma;
    const u32 mcus_down = (input.height + 15) / 16, mcus_across = (input.width + 15) / 16, width = 2 * mcus_across >> is_chroma;
    const u32 row = (threadIdx.x - first) / tile_width, column = (threadIdx.x - first) % tile_width;
    const u32 plane_row = (top / 8 >> is_chroma) + row, plane_column = (left / 8 >> is_chroma) + column;
    if (plane_row >= 2 * mcus_down >> is_chroma || plane_column >= width || (is_chroma && input.channels <= 2)) return;

    i32 columns[8][8];
#pragma unroll
    for (u32 y = 0; y < 8; ++y) {
        const uint2 bytes = samples[8 * first + (8 * row + y) * tile_width + column];
        i32 v[8];
#pragma unroll
        for (u32 x = 0; x < 8; ++x) v[x] = __byte_perm(x < 4 ? bytes.x : bytes.y, 0, 0x4440 + x % 4);
        forward(v, 11);
        // Samples count from 128, which only the sum shows.
        v[0] -= 128 * 8 * 4;
#pragma unroll
        for (u32 x = 0; x < 8; ++x) columns[x][y] = v[x];
    }
#pragma unroll
    for (u32 x = 0; x < 8; ++x) {
        forward(columns[x], 15);
#pragma unroll
        for (u32 y = 0; y < 8; ++y) columns[x][y] = quantisers[64 * is_chroma + 8 * y + x].nearest(columns[x][y]);
    }
    const u32 plane = (4 * is_chroma + is_red) * mcus_down * mcus_across;
    store_samples(columns, (uint2*)job.output + (8 * (plane + plane_row * width) + plane_column), width);
}
