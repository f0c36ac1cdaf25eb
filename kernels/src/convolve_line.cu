// One pass of a separable filter: a weighted sum of consecutive pixels down a column, or along a row.
// A block keeps a tile in shared memory. A thread makes a run of outputs along the filter's axis and
// slides a window of registers over it, so a tap costs one load for the whole run.

constexpr u32 RUN = 16;
// Longer filters load the tile again for each chunk of this many taps.
constexpr u32 CHUNK = 32;
static_assert(ROWS * COLUMNS == THREADS * RUN && (VERTICAL || ROWS == 32), "a thread makes one run");

// Along rows, a warp's threads each take a row, and an odd pitch keeps them in different banks.
constexpr u32 PITCH = VERTICAL ? COLUMNS : COLUMNS + CHUNK * CHANNELS + 1;
constexpr u32 LINES = VERTICAL ? ROWS + CHUNK : ROWS;
// The threads that share the loading of a line.
constexpr u32 LOADERS = VERTICAL ? COLUMNS : THREADS;

INLINE void slide(const f32* values, const f32* weights, u32 taps, f32 (&sums)[RUN]) {
    constexpr u32 STRIDE = VERTICAL ? PITCH : CHANNELS;
    f32 window[RUN];
#pragma unroll
    for (u32 n = 0; n + 1 < RUN; ++n) window[n] = values[n * STRIDE];
#pragma unroll 1
    for (;; taps -= RUN, weights += RUN, values += RUN * STRIDE) {
#pragma unroll
        for (u32 tap = 0; tap < RUN; ++tap) {
            if (tap == taps) return;
            window[(tap + RUN - 1) % RUN] = values[(tap + RUN - 1) * STRIDE];
#pragma unroll
            for (u32 n = 0; n < RUN; ++n) sums[n] += window[(tap + n) % RUN] * weights[tap];
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 3) run(const u8* __restrict__ table, Launch launch) {
    __shared__ f32 tile[LINES * PITCH], weights[CHUNK];
    __shared__ __align__(16) u32 line_starts[LINES];
    u32 block;
    const NeighboursJob job = find_job<NeighboursJob>(table, launch, block);
    const Image input = job.input;
    const Tap* taps = in_table<Tap>(table, job.taps_at);
    constexpr u32 SPAN = COLUMNS / CHANNELS;
    const u32 across = (input.width + SPAN - 1) / SPAN, top = block / across * ROWS, left = block % across * SPAN;
    const u32 height = min(input.height - top, (u32)ROWS), width = min(input.width - left, SPAN);

    // Where the thread's run starts in the tile.
    const u32 warp = threadIdx.x / 32, row = VERTICAL ? threadIdx.x / COLUMNS * RUN : threadIdx.x % 32;
    const u32 column = VERTICAL ? threadIdx.x % COLUMNS : warp / CHANNELS * RUN * CHANNELS + warp % CHANNELS;
    f32* const own = tile + (row * PITCH + column);
    f32 sums[RUN] = {};
#pragma unroll 1
    for (u32 done = 0; done < job.taps; done += CHUNK) {
        const u32 count = min(job.taps - done, CHUNK), lines = VERTICAL ? height + count - 1 : height;
        const Tap first = taps[done];
        if (threadIdx.x < count) weights[threadIdx.x] = taps[done + threadIdx.x].weight;
        if (threadIdx.x < LINES) line_starts[threadIdx.x] = reflect(top + min(threadIdx.x, lines - 1) + first.down, input.height) * input.row_stride;
        __syncthreads();
        const u32 first_line = VERTICAL ? threadIdx.x / LOADERS : 0, loaded = threadIdx.x % LOADERS, pixel = loaded / CHANNELS;
        if (pixel < (VERTICAL ? width : width + count - 1)) {
            const u32 from = reflect(left + pixel + first.right, input.width) * input.column_stride + loaded % CHANNELS;
            // All loads are under way before the first is stored.
            constexpr u32 STEP = THREADS / LOADERS;
            In values[LINES / STEP];
#pragma unroll
            for (u32 n = 0; n < LINES / STEP; ++n) values[n] = global<const In>(input.address)[from + line_starts[first_line + n * STEP]];
#pragma unroll
            for (u32 n = 0; n < LINES / STEP; ++n) tile[(first_line + n * STEP) * PITCH + loaded] = to_f32(values[n]);
        }
        __syncthreads();
        if (row < height && column < width * CHANNELS) slide(own, weights, count, sums);
        if (!VERTICAL || done + CHUNK < job.taps) __syncthreads();
    }

    // Stores go along rows, so sums along rows change threads in the tile first.
    const u32 first_row = threadIdx.x / COLUMNS * RUN, stored = threadIdx.x % COLUMNS;
    if (!VERTICAL) {
#pragma unroll
        for (u32 n = 0; n < RUN; ++n) own[n * CHANNELS] = sums[n];
        __syncthreads();
#pragma unroll
        for (u32 n = 0; n < RUN; ++n) sums[n] = tile[(first_row + n) * PITCH + stored];
    }
    if (stored >= width * CHANNELS) return;
    u32 to = (top + first_row) * input.row_stride + (left + stored / CHANNELS) * input.column_stride + stored % CHANNELS;
#pragma unroll
    for (u32 n = 0; n < RUN; ++n, to += input.row_stride) {
        if (first_row + n < height) global<Out>(job.output)[to] = Convert<Out>::from(sums[n]);
    }
}
