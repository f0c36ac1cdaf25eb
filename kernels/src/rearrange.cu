// Copies a block of any rank, bit for bit. A thread moves a run of elements along one axis, which share their divisions.

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const RearrangeJob job = find_job<RearrangeJob>(table, launch, block);
    u32 left = block * THREADS + threadIdx.x, from = 0, to = 0, first = 0;
    if (left >= job.threads) return;
    for (u32 n = job.axes; n-- > 0;) {
        const Stride axis = in_table<Stride>(table, job.axes_at)[n];
        const u32 at = n == 0 ? left : left % axis.len;
        from += at * axis.from, to += at * axis.to;
        if (n == job.run_axis) first = at * job.spread;
        if (n != 0) left /= axis.len;
    }
    In values[RUN];
#pragma unroll
    for (u32 n = 0; n < RUN; ++n) {
        if (first + n * job.gap < job.run.len) values[n] = global<const In>(job.input)[from + n * job.gap * job.run.from];
    }
#pragma unroll
    for (u32 n = 0; n < RUN; ++n) {
        if (first + n * job.gap < job.run.len) global<In>(job.output)[to + n * job.gap * job.run.to] = values[n];
    }
}
