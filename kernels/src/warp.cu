// Samples an image through a projective map, with the CPU's arithmetic.
//
// A block makes a square tile, so that what it reads stays close together at any angle.

static_assert(TILE == 32, "a lane is a column");

// A position so far outside that no tap reaches the input.
constexpr f32 OUTSIDE = -2.0f;

INLINE f32 along(Vector row, f32 x, f32 y) { return row.x * x + (row.y * y + row.z); }

// The pixel at a position, and how far into it that is.
INLINE i32 locate(f32 position, f32 w, u32 side, f32& share) {
    // Dividing by 1 changes nothing, but takes as long.
    f32 at = (w == 1.0f ? position : position / w) - (LINEAR ? 0.5f : 0.0f);
    at = w > 0.0f && at > OUTSIDE ? fminf(at, (f32)side) : OUTSIDE;
    const f32 whole = floorf(at);
    share = at - whole;
    return __float2int_rz(whole);
}

INLINE const In* tap(const Image& input, const In* fill, u32 channels, i32 x, i32 y) {
    const i32 column = min(max(x, 0), (i32)input.width - 1), row = min(max(y, 0), (i32)input.height - 1);
    if (fill && (column != x || row != y)) return fill;
    return (const In*)input.address + (row * input.row_stride + column * channels);
}

INLINE f32 mix(f32 a, f32 b, f32 share) { return a + (b - a) * share; }

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const WarpJob job = find_job<WarpJob>(table, launch, block);
    const u32 channels = CHANNELS ? CHANNELS : job.output.channels;
    const In* fill = job.fills ? in_table<In>(table, job.fill_at) : nullptr;
    const u32 across = (job.output.width + TILE - 1) / TILE;
    const u32 column = block % across * TILE + threadIdx.x % TILE;
    if (column >= job.output.width) return;

#pragma unroll
    for (u32 turn = 0; turn < TILE; turn += THREADS / TILE) {
        const u32 row = block / across * TILE + turn + threadIdx.x / TILE;
        if (row >= job.output.height) return;
        const f32 centre_x = (f32)column + 0.5f, centre_y = (f32)row + 0.5f;
        const f32 w = along(job.matrix.z, centre_x, centre_y);
        f32 right, down;
        const i32 x = locate(along(job.matrix.x, centre_x, centre_y), w, job.input.width, right);
        const i32 y = locate(along(job.matrix.y, centre_x, centre_y), w, job.input.height, down);
        In* __restrict__ to = (In*)job.output.address + (row * job.output.row_stride + column * channels);
        const In* a = tap(job.input, fill, channels, x, y);
#if LINEAR
        const In* b = tap(job.input, fill, channels, x + 1, y);
        const In* c = tap(job.input, fill, channels, x, y + 1);
        const In* d = tap(job.input, fill, channels, x + 1, y + 1);
#endif
#pragma unroll
        for (u32 n = 0; n < channels; ++n) {
#if LINEAR
            const f32 top = mix(to_f32(a[n]), to_f32(b[n]), right), bottom = mix(to_f32(c[n]), to_f32(d[n]), right);
            to[n] = Convert<In>::from(mix(top, bottom, down));
#else
            to[n] = a[n];
#endif
        }
    }
}
