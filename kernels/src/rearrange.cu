// Copies a block of any rank, bit for bit. A thread moves one element.

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    u32 block;
    const RearrangeJob job = find_job<RearrangeJob>(table, launch, block);
    u32 left = block * THREADS + threadIdx.x, from = 0, to = 0;
    if (left >= job.elements) return;
    for (u32 n = job.axes; n-- > 0;) {
        const Stride axis = in_table<Stride>(table, job.axes_at)[n];
        from += left % axis.len * axis.from;
        to += left % axis.len * axis.to;
        left /= axis.len;
    }
    array<In>(job.output)[to] = array<const In>(job.input)[from];
}
