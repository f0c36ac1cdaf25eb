// A weighted sum of the pixels around each one, for taps that lie close together. A block keeps a tile with its
// margin in shared memory, so an element is loaded and converted once. A thread takes one column of that.

// The loads that a thread has under way at once.
constexpr u32 BATCH = 9;

extern "C" __global__ void __launch_bounds__(THREADS, 4) run(const u8* __restrict__ table, Launch launch) {
    constexpr u32 LINES = ROWS + 2 * MAX_RADIUS_Y;
    __shared__ f32 tile[LINES * THREADS];
    __shared__ u32 line_starts[LINES + BATCH];
    u32 block;
    const NeighboursJob job = find_job<NeighboursJob>(table, launch, block);
    const Image input = job.input;
    const u32 channels = input.channels, margin = job.radius_x * channels, columns = THREADS - 2 * margin;
    const u32 across = (input.row_stride + columns - 1) / columns, top = block / across * ROWS, left = block % across * columns;
    const u32 lines = ROWS + 2 * job.radius_y, own = left + threadIdx.x;
    if (threadIdx.x < LINES + BATCH) line_starts[threadIdx.x] = reflect(top + min(threadIdx.x, lines - 1) - job.radius_y, input.height) * input.row_stride;
    __syncthreads();
    if (own < input.row_stride + 2 * margin) {
        const In* column = array<const In>(input.address) + (reflect(own / channels - job.radius_x, input.width) * channels + own % channels);
#pragma unroll 1
        for (u32 first = 0; first < lines; first += BATCH) {
            In values[BATCH];
#pragma unroll
            for (u32 n = 0; n < BATCH; ++n) values[n] = column[line_starts[first + n]];
#pragma unroll
            for (u32 n = 0; n < BATCH; ++n) {
                if (first + n < lines) tile[(first + n) * THREADS + threadIdx.x] = quick_f32(values[n]);
            }
        }
    }
    __syncthreads();
    if (threadIdx.x >= columns || own >= input.row_stride) return;

    const f32* centre = tile + (job.radius_y * THREADS + margin + threadIdx.x);
    const Tap* taps = in_table<Tap>(table, job.taps_at);
    f32 sums[ROWS] = {};
#pragma unroll 2
    for (u32 n = 0; n < job.taps; ++n) {
        const Tap tap = taps[n];
        const f32* values = centre + (tap.down * THREADS + tap.right * (i32)channels);
#pragma unroll
        for (u32 y = 0; y < ROWS; ++y) sums[y] += values[y * THREADS] * tap.weight;
    }
    Out* to = array<Out>(job.output) + (top * input.row_stride + own);
#pragma unroll
    for (u32 y = 0; y < ROWS; ++y, to += input.row_stride) {
        if (top + y < input.height) *to = Convert<Out>::from(sums[y]);
    }
}
