// A weighted sum of the pixels around each one, for any taps. A thread makes one element of a few rows.

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const NeighboursJob job = find_job<NeighboursJob>(table, launch, block);
    const u32 height = job.input.height, pitch = job.input.row_stride, channels = job.input.channels;
    const u32 at = block * THREADS + threadIdx.x, top = at / pitch * ROWS, within = at % pitch;
    if (top >= height) return;
    Pointer<const In> __restrict__ input = global<const In>(job.input.address);
    f32 sums[ROWS] = {};
#pragma unroll 1
    for (u32 n = 0; n < job.taps; ++n) {
        const Tap tap = in_table<Tap>(table, job.taps_at)[n];
        const u32 column = reflect(within / channels + tap.right, job.input.width) * channels + within % channels;
        const i32 first = top + tap.down;
        if (first >= 0 && first + ROWS <= height) {
#pragma unroll
            for (u32 y = 0; y < ROWS; ++y) sums[y] += to_f32(input[(first + y) * pitch + column]) * tap.weight;
        } else {
#pragma unroll
            for (u32 y = 0; y < ROWS; ++y) sums[y] += to_f32(input[reflect(first + y, height) * pitch + column]) * tap.weight;
        }
    }
#pragma unroll
    for (u32 y = 0; y < ROWS; ++y) {
        if (top + y < height) array<Out>(job.output)[(top + y) * pitch + within] = Convert<Out>::from(sums[y]);
    }
}
